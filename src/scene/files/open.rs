//! Opening a shot's files: reading and checking all of them once, and placing whatever does not move.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};

use super::asset::{PlacedAsset, camera_named, import_all};
use super::evaluate::AnimatedScene;
use super::overrides::override_materials;
use super::turntable::Turntable;
use super::{FileSource, bounds, far, looks, spin};
use crate::scene::error::{Context, Result};
use crate::scene::graph::animation::Target;
use crate::scene::import::{Library, images};
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::model::precision::Precision;
use crate::scene::settings::{CameraSetting, SceneFile, Settings};
use crate::scene::source::{Inputs, Summary};
use crate::scene::{
    Camera, Environment, Image, Instance, LightVisibility, Material, Mesh, Names, Notice, Objects, PersistentId,
    Projection, RayKinds, Scene, Shared, SharedMesh, Variability,
};
use crate::shader::Role;

impl FileSource {
    /// It takes from the settings what can only be done to the files themselves: their places, the turntable, the
    /// material overrides, the units of the lights and the choice among their cameras.
    pub fn open(settings: &Settings) -> Result<FileSource> {
        let origin = || &settings.origin;
        let (mut library, mut assets, asset_inputs) = import_all(settings)?;
        let overridden_materials =
            override_materials(&settings.shot.materials, &mut assets, &mut library).at(origin)?;
        let camera = choose_camera(&settings.camera, &assets).at(origin)?;
        let missing_images = images::drop_missing(&mut library)?;
        let images = images::decode_used(&mut library)?;
        let Library { meshes, rigs, centres, materials, mut notices, reads: mut textures, mut files, features, .. } =
            library;

        let mut rest = unplaced(&assets, meshes, materials, images);
        looks::apply(&mut rest, settings, &mut notices).at(origin)?;
        for look in settings.looks.iter().flatten() {
            textures.push(look.content);
            files.extend(look.dependencies.iter().cloned());
        }
        let (precision, translations) = (Precision::Single, Vec::new());
        let still_at = settings.views.as_ref().map(|(_, seconds)| *seconds);
        let mut animated =
            AnimatedScene { rest, assets, rigs, camera, turntable: None, still_at, precision, centres, translations };
        normalize(&mut animated, &settings.shot.files);
        animated.precision = far::choose_precision(&mut animated);
        notices.extend(place_static_instances(&mut animated));
        notices.extend(images::udim::missing_tiles(&animated.rest));
        animated.translations = animated.translations_at_rest();
        let (mut bounds, bounds_origin) = far::bounds_and_origin(&animated);
        let model_bounds = settings.shot.surrounds_model.then(|| bounds::of_first_file(&animated, bounds_origin));
        if let Some(frames) = settings.shot.turntable {
            let turntable = Turntable::new(bounds_origin + bounds.center().as_dvec3(), frames, settings.fps);
            (animated.turntable, bounds) = (Some(turntable), Turntable::swept(bounds));
            let parts = animated.assets.iter().flat_map(|asset| &asset.graph.parts);
            animated.rest.instances.iter_mut().zip(parts).for_each(|(it, part)| it.variability = moving(part.skin));
        }

        let AnimatedScene { rest, assets, .. } = &animated;
        let emits = emitting_materials(&animated);
        let glowing_materials: Vec<_> =
            emits.iter().zip(&rest.materials).map(|(emits, it)| *emits || it.unlit).collect();
        let mut glowing_objects = vec![false; rest.names.objects.len()];
        for instance in &rest.instances {
            glowing_objects[instance.object as usize] |= glowing_materials[instance.material as usize];
        }
        let cameras = assets.iter().flat_map(|asset| &asset.graph.cameras).enumerate().map(|(number, camera)| {
            camera.names.iter().find(|name| !name.is_empty()).cloned().unwrap_or_else(|| number.to_string())
        });
        let exposure = settings.motion_blur.map(|blur| f64::from(blur.shutter) / settings.fps);
        let summary = Summary {
            dependencies: files.into_iter().collect(),
            notices,
            import_features: features,
            cameras: cameras.collect(),
            up: Default::default(),
            is_authored: false,
            names: Arc::clone(&rest.names),
            glowing_objects,
            glowing_materials,
            has_light: !rest.light_ids.is_empty() || rest.instances.iter().any(|it| emits[it.material as usize]),
            has_environment: false,
            bounds,
            model_bounds,
            origin: bounds_origin,
            is_far: animated.precision == Precision::Double,
            camera_travel: far::camera_travel(&animated, bounds_origin, settings.fps),
            deforms: assets.iter().any(|asset| asset.graph.deforming_parts().contains(&true)),
            spin: exposure.map(|seconds| spin::of(&animated, seconds)).unwrap_or_default(),
            has_fixed_materials: true,
            start: 0.0,
        };
        let inputs = Inputs { assets: asset_inputs, overridden_materials, missing_images, textures, evaluated: None };
        Ok(FileSource { animated, inputs: Arc::new(inputs), summary })
    }
}

/// Measures each file that is to be normalised as if it were the only one, and places it accordingly.
fn normalize(animated: &mut AnimatedScene, files: &[SceneFile]) {
    let (mut end, mut measured) = (0, HashMap::new());
    for (index, file) in files.iter().enumerate() {
        let graph = Arc::clone(&animated.assets[index].graph);
        end += graph.parts.len();
        if !file.is_normalized {
            continue;
        }
        let measure = || {
            let upright = SceneFile { is_z_up: file.is_z_up, ..SceneFile::of(file.path.clone()) };
            let instances = animated.rest.instances[end - graph.parts.len()..end].to_vec();
            let mut alone = AnimatedScene {
                rest: Scene { instances, ..animated.rest.clone() },
                assets: vec![PlacedAsset::new(Arc::clone(&graph), &upright)],
                rigs: std::mem::take(&mut animated.rigs),
                camera: None,
                turntable: None,
                still_at: animated.still_at,
                precision: Precision::Double,
                centres: animated.centres.clone(),
                translations: Vec::new(),
            };
            place_static_instances(&mut alone);
            alone.translations = alone.translations_at_rest();
            let found = far::bounds_and_origin(&alone);
            animated.rigs = alone.rigs;
            found
        };
        let (bounds, origin) = *measured.entry((&file.path, &file.selection, file.is_z_up)).or_insert_with(measure);
        animated.assets[index].normalize(file, bounds, origin);
    }
}

fn moving(skin: Option<u32>) -> Variability {
    if skin.is_some() { Variability::Skinned } else { Variability::Animated }
}

/// The assets' instances, all at the origin. Their lights are named, but not yet there.
fn unplaced(assets: &[PlacedAsset], meshes: Vec<Mesh>, materials: Vec<Material>, images: Vec<Image>) -> Scene {
    let (mut instances, mut names) = (Vec::new(), Names::default());
    for PlacedAsset { graph, .. } in assets {
        let parts = (instances.len() as u64..).zip(graph.parts.iter().zip(graph.animated_parts()));
        instances.extend(parts.map(|(id, (part, is_animated))| Instance {
            id: PersistentId(id),
            mesh: part.mesh,
            deformed: None,
            material: part.material,
            transform: Affine3A::IDENTITY,
            object: names.objects.len() as u32 + part.object,
            copy: Instance::NO_COPY,
            variability: if is_animated { moving(part.skin) } else { Variability::Static },
            hidden_from: RayKinds::NONE,
        }));
        names.objects.extend_from_slice(&graph.objects);
        names.lights.extend_from_slice(&graph.light_names);
    }
    let name = |(index, it): (usize, &Material)| match it.name.is_empty() {
        true => format!("material {index}"),
        false => it.name.clone(),
    };
    names.materials = materials.iter().enumerate().map(name).collect();
    let share = |mesh| SharedMesh::new(Shared::new(mesh)).expect("a library has no empty mesh");
    Scene {
        origin: DVec3::ZERO,
        meshes: meshes.into_iter().map(share).collect(),
        images: images.into_iter().map(Shared::new).collect(),
        materials,
        instances,
        objects: Objects::default(),
        lights: Vec::new(),
        light_ids: (0..names.lights.len() as u64).map(PersistentId).collect(),
        light_visibility: vec![LightVisibility::default(); names.lights.len()],
        environment: Environment::uniform(Vec3::ZERO),
        camera: Camera::on(Affine3A::IDENTITY, Projection::perspective(1.0)),
        lens: None,
        names: Arc::new(names),
    }
}

/// A static instance that is deformed gets that shape as a mesh of its own. One with nothing left to draw is removed,
/// and the notice says so.
fn place_static_instances(animated: &mut AnimatedScene) -> Option<Notice> {
    let mut instances = animated.evaluate(0.0, DVec3::ZERO, Instance::is_static).instances.into_iter();
    let (rest, mut lost) = (&mut animated.rest, Vec::new());
    rest.instances.clear();
    for asset in &mut animated.assets {
        let mut is_kept = Vec::new();
        for mut instance in instances.by_ref().take(asset.graph.parts.len()) {
            let baked = instance.deformed.take().map(|mesh| SharedMesh::new(Shared::new(*mesh)));
            is_kept.push(!matches!(baked, Some(None)));
            match baked {
                None => {}
                Some(Some(mesh)) => {
                    instance.mesh = rest.meshes.len() as u32;
                    rest.meshes.push(mesh);
                }
                Some(None) => {
                    lost.push(instance.object);
                    continue;
                }
            }
            rest.instances.push(instance);
        }
        if is_kept.contains(&false) {
            let mut is_kept = is_kept.into_iter();
            Arc::make_mut(&mut asset.graph).parts.retain(|_| is_kept.next() == Some(true));
        }
    }
    lost.dedup();
    let name = &rest.names.objects[*lost.first()? as usize];
    let others = if lost.len() > 1 { format!(" and {} more", lost.len() - 1) } else { String::new() };
    Some(Notice::Info(format!("not drawn, being scaled to nothing or beyond {MAX_COORDINATE:e}: `{name}`{others}")))
}

/// For each material, whether it emits at any time.
fn emitting_materials(AnimatedScene { rest, assets, .. }: &AnimatedScene) -> Vec<bool> {
    let glows = |it: &Material| it.shader.as_ref().map_or(it.emits(), |shader| shader.has(Role::Emission));
    let mut emits: Vec<bool> = rest.materials.iter().map(glows).collect();
    for track in assets.iter().flat_map(|asset| &asset.graph.tracks) {
        if let Target::Material(index, set) = track.target {
            let mut material = rest.materials[index].clone();
            for &time in &track.curve.times {
                set(&mut material, &track.curve.at(time));
                emits[index] |= material.emits();
            }
        }
    }
    emits
}

/// An asset and one of its cameras, unless the settings give a camera or the files have none.
fn choose_camera(camera: &CameraSetting, assets: &[PlacedAsset]) -> Result<Option<(usize, usize)>> {
    match camera {
        CameraSetting::Auto => Ok(assets.iter().position(|it| !it.graph.cameras.is_empty()).map(|asset| (asset, 0))),
        CameraSetting::LookAt { .. } => Ok(None),
        CameraSetting::Named(name) => camera_named(name, assets).map(Some),
    }
}
