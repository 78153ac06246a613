//! Files, placed in the world.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, DAffine3, DQuat, DVec3, EulerRot, Quat};

use crate::scene::error::{Context, Result, ensure, no_such};
use crate::scene::graph::{Graph, Snapshot};
use crate::scene::import::{self, Library};
use crate::scene::limits::{check_instances, check_materials};
use crate::scene::model::precision::Precision;
use crate::scene::settings::{Naming, SceneFile, Settings};
use crate::scene::source::AssetInputs;
use crate::scene::{Bounds, Notice};

/// A file that is placed twice has one graph.
#[derive(Clone, Debug)]
pub struct PlacedAsset {
    pub graph: Arc<Graph>,
    /// From the file's space to the world, as each precision works it out.
    transforms: (Affine3A, DAffine3),
}

impl PlacedAsset {
    pub fn new(graph: Arc<Graph>, file: &SceneFile) -> Self {
        Self { graph, transforms: transforms_of(file, None) }
    }

    /// `bounds` are of the file when it stands upright, measured from `origin`.
    pub fn normalize(&mut self, file: &SceneFile, bounds: Bounds, origin: DVec3) {
        let [least, most] = [bounds.min, bounds.max].map(|corner| corner.as_dvec3());
        let factor = Some((most - least).max_element().recip()).filter(|it| it.is_finite()).unwrap_or(1.0);
        let centring = DAffine3::from_translation(-(origin + least.midpoint(most)));
        self.transforms = transforms_of(file, Some(DAffine3::from_scale(DVec3::splat(factor)) * centring));
    }

    pub fn transform(&self, precision: Precision) -> DAffine3 {
        if precision == Precision::Single { self.transforms.0.as_daffine3() } else { self.transforms.1 }
    }

    pub fn transforms_at(&self, seconds: f64, precision: Precision) -> Snapshot {
        self.graph.transforms_at(seconds as f32, self.transform(precision), precision)
    }
}

/// Reads the shot's files, but not yet their textures.
pub fn import_all(settings: &Settings) -> Result<(Library, Vec<PlacedAsset>, Vec<AssetInputs>)> {
    let mut library = Library::new(settings.shot.skips_missing_textures);
    library.keeps_uvs = settings.shot.materials.iter().any(|change| change.materialx.is_some());
    let (mut assets, mut inputs) = (Vec::<PlacedAsset>::new(), Vec::new());
    let (files, mut first_use) = (&settings.shot.files, HashMap::new());
    let firsts: Vec<usize> = (0..)
        .zip(files)
        .map(|(index, file)| *first_use.entry((&file.path, &file.selection)).or_insert(index))
        .collect();
    let mut placements = vec![0; files.len()];
    firsts.iter().for_each(|&first| placements[first] += 1);
    import::check_declared(files.iter().zip(placements).filter(|(_, placements)| *placements > 0))?;
    let mut instances = 0;
    for ((index, file), first) in files.iter().enumerate().zip(firsts) {
        let (graph, input) = if first == index {
            let graph = import::read(file, settings.light_units, &mut library)?;
            (Arc::new(graph), AssetInputs::Read(std::mem::take(&mut library.reads)))
        } else {
            (Arc::clone(&assets[first].graph), AssetInputs::CopyOf(first))
        };
        instances += graph.parts.len();
        check_instances(instances).and(check_materials(library.materials.len())).at(|| &settings.origin)?;
        if graph.parts.is_empty() && graph.light_nodes.is_empty() && graph.cameras.is_empty() {
            library.report(Notice::Warning, &file.path, "it has nothing to draw");
        }
        ensure!(!file.must_draw || !graph.parts.is_empty(), "{}: it has no surface to draw", file.path.display());
        assets.push(PlacedAsset::new(graph, file));
        inputs.push(input);
    }
    for (PlacedAsset { graph, .. }, file) in assets.iter_mut().zip(files) {
        if file.naming != Naming::AsInFile {
            Arc::make_mut(graph).objects.iter_mut().for_each(|name| *name = file.naming.of(name));
        }
        let is_namesake = |name: &String| matches!(&files[0].naming, Naming::Whole(model) if model == name);
        if settings.shot.surrounds_model && file.naming == Naming::AsInFile && graph.objects.iter().any(is_namesake) {
            let namesakes = Arc::make_mut(graph).objects.iter_mut().filter(|name| is_namesake(name));
            namesakes.for_each(|name| *name = Naming::Numbered(2).of(name));
        }
        if !file.keeps_lights && !graph.light_nodes.is_empty() {
            let graph = Arc::make_mut(graph);
            (graph.light_nodes, graph.light_names) = Default::default();
        }
    }
    Ok((library, assets, inputs))
}

/// An asset, and which of its cameras has this name or this number.
pub fn camera_named(name: &str, assets: &[PlacedAsset]) -> Result<(usize, usize)> {
    let all = assets.iter().enumerate().flat_map(|(asset, PlacedAsset { graph, .. })| {
        graph.cameras.iter().enumerate().map(move |(index, camera)| ((asset, index), &camera.names))
    });
    ensure!(all.clone().next().is_some(), "there is no camera called `{name}`, nor any other; remove `camera`");
    let by_name = |which: usize| all.clone().find(|(_, names)| names[which] == name);
    let found = by_name(0).or_else(|| by_name(1)).or_else(|| all.clone().nth(name.parse().ok()?));
    let unknown = || no_such("camera", name, all.flat_map(|(_, names)| names).map(String::as_str));
    found.map(|(place, _)| place).ok_or_else(unknown)
}

/// The times of the first and the last animation key.
pub fn span_of(assets: &[PlacedAsset]) -> Option<[f64; 2]> {
    let spans = assets.iter().filter_map(|asset| asset.graph.span);
    spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).map(|span| span.map(f64::from))
}

fn transforms_of(file: &SceneFile, normalizing: Option<DAffine3>) -> (Affine3A, DAffine3) {
    let z_to_y = Affine3A::from_cols_array_2d(&[[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [0.0; 3]]);
    let [scale, position] = [file.scale, file.position].map(DVec3::from);
    let [x, y, z] = file.rotation.map(|degrees| (degrees as f32 % 360.0).to_radians());
    let rotation = Quat::from_euler(EulerRot::ZYX, z, y, x);
    let single = Affine3A::from_scale_rotation_translation(scale.as_vec3(), rotation, position.as_vec3());
    let [x, y, z] = file.rotation.map(|degrees| (degrees % 360.0).to_radians());
    let double = DAffine3::from_scale_rotation_translation(scale, DQuat::from_euler(EulerRot::ZYX, z, y, x), position);
    let (single, double) =
        normalizing.map_or((single, double), |first| ((double * first).as_affine3a(), double * first));
    if file.is_z_up { (single * z_to_y, double * z_to_y.as_daffine3()) } else { (single, double) }
}
