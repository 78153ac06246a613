//! Files, placed in the world.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, DAffine3, DQuat, DVec3, EulerRot, Quat};

use crate::scene::Notice;
use crate::scene::error::{Context, Result};
use crate::scene::graph::{Graph, Snapshot};
use crate::scene::import::{self, Library};
use crate::scene::limits::{check_instances, check_materials};
use crate::scene::model::precision::Precision;
use crate::scene::settings::{SceneFile, Settings};
use crate::scene::source::AssetInputs;

/// A file that is placed twice has one graph.
#[derive(Clone, Debug)]
pub struct PlacedAsset {
    pub graph: Arc<Graph>,
    /// From the file's space to the world, as each precision works it out.
    transforms: (Affine3A, DAffine3),
}

impl PlacedAsset {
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
        assets.push(PlacedAsset { graph, transforms: transforms_of(file) });
        inputs.push(input);
    }
    Ok((library, assets, inputs))
}

/// The times of the first and the last animation key.
pub fn span_of(assets: &[PlacedAsset]) -> Option<[f64; 2]> {
    let spans = assets.iter().filter_map(|asset| asset.graph.span);
    spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).map(|span| span.map(f64::from))
}

fn transforms_of(file: &SceneFile) -> (Affine3A, DAffine3) {
    let z_to_y = Affine3A::from_cols_array_2d(&[[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [0.0; 3]]);
    let [scale, position] = [file.scale, file.position].map(DVec3::from);
    let [x, y, z] = file.rotation.map(|degrees| (degrees as f32 % 360.0).to_radians());
    let rotation = Quat::from_euler(EulerRot::ZYX, z, y, x);
    let single = Affine3A::from_scale_rotation_translation(scale.as_vec3(), rotation, position.as_vec3());
    let [x, y, z] = file.rotation.map(|degrees| (degrees % 360.0).to_radians());
    let double = DAffine3::from_scale_rotation_translation(scale, DQuat::from_euler(EulerRot::ZYX, z, y, x), position);
    if file.is_z_up { (single * z_to_y, double * z_to_y.as_daffine3()) } else { (single, double) }
}
