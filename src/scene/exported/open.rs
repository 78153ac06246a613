//! Opening an export: what its settings may not ask for, and the summary that one frame gives of them all.

use std::f64::consts::TAU;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::evaluate::Evaluated;
use super::overrides;
use crate::scene::error::{Context, Result, ensure, no_such};
use crate::scene::model::precision::{NEAR, reach};
use crate::scene::settings::{SceneFile, Settings, Shot};
use crate::scene::source::{Spin, Summary};
use crate::scene::{Bounds, Instance, Material, Names, Notice};
use crate::shader::Role;

/// Refuses what only files of meshes can be given.
pub fn check_shot(shot: &Shot) -> Result<()> {
    const SHOT: &str = "a .blend or a stage";
    ensure!(shot.files.len() <= 1, "`scene`: {SHOT} must be the only file; link or reference the others in it");
    ensure!(shot.turntable.is_none(), "`turntable` cannot turn {SHOT}; animate the turn in it");
    for file in &shot.files {
        let plain = SceneFile::of(file.path.clone());
        let is_in_place = (file.scale, file.rotation, file.position) == (plain.scale, plain.rotation, plain.position);
        ensure!(is_in_place, "`scene`: {SHOT} cannot be scaled, rotated or moved; do that in the file");
        let cure = "do that in the file; `views` frame it at any size";
        // One of many models is rendered all the same, and flagged.
        ensure!(!file.is_normalized || file.must_draw, "`normalize` cannot centre and scale {SHOT}; {cure}");
        let has_choices = file.selection.clips.is_some() || file.selection.variant.is_some();
        ensure!(
            !has_choices,
            "`scene`: `clip` and `variant` are for glTF; remove them, or give a stage its `variants`"
        );
    }
    Ok(())
}

pub fn check_overrides(shot: &Shot, names: &Names) -> Result<()> {
    let counts = overrides::counts(&shot.materials, &names.materials);
    match shot.materials.iter().zip(counts).find(|&(_, count)| count == 0) {
        Some((change, _)) => {
            Err(no_such("material", &change.name, names.materials.iter().map(String::as_str))).at(|| "`materials`")
        }
        None => Ok(()),
    }
}

/// `first` is at the time `start`, about the user's origin.
pub fn summary(first: &Evaluated, settings: &Settings, start: f64, mut dependencies: Vec<PathBuf>) -> Summary {
    let Evaluated { frame, scene, .. } = first;
    dependencies.extend(settings.looks.iter().flatten().flat_map(|look| look.dependencies.clone()));
    dependencies.sort_unstable();
    dependencies.dedup();
    // A stage with no light is an asset, which expects to be lit by whatever shows it.
    let has_light = frame.settings.scene.flag("has_lights").unwrap_or(true);
    let glows = |material: &Material| material.shader.as_ref().is_some_and(|shader| shader.has(Role::Emission));
    let glowing_materials: Vec<bool> = scene.materials.iter().map(glows).collect();
    let mut glowing_objects = vec![false; scene.names.objects.len()];
    for instance in &scene.instances {
        glowing_objects[instance.object as usize] |= glowing_materials[instance.material as usize];
    }
    let drawn = scene.instances.iter().filter(|instance| instance.deformed.is_none());
    let corners = |instance: &Instance| scene.meshes[instance.mesh as usize].bounds.corners(instance.transform);
    let bounds = Bounds::of(drawn.flat_map(corners)).unwrap_or(Bounds { min: Vec3::NEG_ONE, max: Vec3::ONE });
    let is_far = !frame.cameras.is_empty() && reach(scene.camera.position.as_dvec3()) > NEAR;
    let origin = if is_far { bounds.center().round() } else { Vec3::ZERO };
    let unscaled = "`normalize` cannot scale a .blend or a stage, so its poses and depths are in its own units";
    let is_unscaled = settings.shot.files.iter().any(|file| file.is_normalized);
    Summary {
        dependencies,
        notices: first
            .notices
            .iter()
            .cloned()
            .chain(is_unscaled.then(|| Notice::Unsupported(unscaled.into())))
            .collect(),
        import_features: Default::default(),
        cameras: frame.cameras.iter().map(|camera| camera.name.clone()).collect(),
        up: settings.shot.up_axis(),
        is_authored: true,
        names: Arc::clone(&scene.names),
        glowing_objects,
        glowing_materials,
        has_light,
        has_environment: frame.settings.scene.flag("has_dome").unwrap_or(true),
        bounds: Bounds { min: bounds.min - origin, max: bounds.max - origin },
        model_bounds: None,
        origin: origin.as_dvec3() + DVec3::ZERO,
        is_far,
        camera_travel: 0.0,
        // Only a frame's own steps tell.
        deforms: true,
        spin: spin(first),
        has_fixed_materials: !frame.prototypes.iter().any(|prototype| prototype.changes),
        start,
    }
}

/// Later frames cannot be measured, so it allows for a quarter of a turn. It asks for no fewer steps than were exported.
fn spin(first: &Evaluated) -> Spin {
    let movers = first.scene.instances.iter().filter(|instance| !instance.is_static()).count();
    let for_own_steps = first.exposure.steps() as f64 * TAU / 64.0;
    Spin { radians: for_own_steps.max(TAU / 4.0), joint_radians: for_own_steps, movers }
}
