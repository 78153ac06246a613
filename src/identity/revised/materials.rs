//! Glass, coats and alpha.

use glam::Vec3;

use super::start::at_start;
use crate::job::Job;
use crate::scene::{AlphaMode, Material, Scene, StagedScene};

fn any_drawn(staged: &StagedScene, test: fn(&Material) -> bool) -> bool {
    staged.extreme_materials().iter().any(test)
        || at_start(staged, |scene| scene.instances.iter().any(|it| test(&scene.materials[it.material as usize])))
}

pub fn has_glowing_coat(_: &Job, staged: &StagedScene) -> bool {
    any_drawn(staged, |material| material.emits() && material.clearcoat > 0.0)
}

pub fn has_iridescence(_: &Job, staged: &StagedScene) -> bool {
    any_drawn(staged, |material| material.iridescence > 0.0)
}

pub fn has_see_through_glass(_: &Job, staged: &StagedScene) -> bool {
    any_drawn(staged, Material::is_see_through)
}

pub fn has_absorbing_solid(_: &Job, staged: &StagedScene) -> bool {
    any_drawn(staged, |it| it.is_solid() && it.attenuation_distance.is_finite() && it.attenuation_color != Vec3::ONE)
}

pub fn has_nested_solids(_: &Job, staged: &StagedScene) -> bool {
    staged.extreme_materials().iter().any(Material::is_solid) || at_start(staged, Scene::has_nested_solids)
}

pub fn has_blended_depth(job: &Job, staged: &StagedScene) -> bool {
    job.has_centre_passes() && any_drawn(staged, |material| material.alpha_mode == AlphaMode::Blend)
}
