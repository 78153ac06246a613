//! Blender's world, as the environment.

use std::sync::Arc;

use glam::Vec3;
use serde::Deserialize;

use crate::export;
use crate::scene::error::Result;
use crate::scene::limits::MAX_FACTOR;
use crate::scene::{Environment, EnvironmentSampling, RayKinds};
use crate::shader::Shader;

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorldRecord {
    color: [f32; 3],
    cycles: CyclesRecord,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CyclesRecord {
    sampling_method: SamplingMethod,
    sample_map_resolution: u32,
    max_bounces: Option<u32>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum SamplingMethod {
    None,
    #[default]
    Automatic,
    Manual,
}

/// `shader` is its tree's, if it has one. With no world at all the sky is black.
pub fn environment(world: Option<&export::Shaded>, shader: Option<Arc<Shader>>) -> Result<Environment> {
    let Some(world) = world else { return Ok(Environment::uniform(Vec3::ZERO)) };
    let WorldRecord { color, cycles } = world.data.parse()?;
    let constant = shader.as_ref().map_or(Some(color.into()), |shader| shader.constant_emission());
    let kinds = [
        ("camera", RayKinds::CAMERA),
        ("diffuse", RayKinds::DIFFUSE),
        ("glossy", RayKinds::GLOSSY),
        ("transmission", RayKinds::TRANSMISSION),
    ];
    let hidden = kinds.iter().filter(|(name, _)| world.data.flag(&format!("cycles_visibility.{name}")) == Some(false));
    let color = constant.unwrap_or(Vec3::ONE).map(|part| if part > 0.0 { part.min(MAX_FACTOR) } else { 0.0 });
    Ok(Environment {
        shader: shader.filter(|_| constant.is_none()),
        sampling: EnvironmentSampling {
            is_allowed: constant.is_none() && cycles.sampling_method != SamplingMethod::None,
            resolution: if cycles.sampling_method == SamplingMethod::Manual { cycles.sample_map_resolution } else { 0 },
            max_bounces: cycles.max_bounces.unwrap_or(u32::MAX),
        },
        hidden_from: hidden.fold(RayKinds::NONE, |all, &(_, kind)| all | kind),
        ..Environment::uniform(color)
    })
}
