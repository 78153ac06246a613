//! Blender's world, as the environment.

use std::sync::Arc;

use glam::Vec3;
use serde::Deserialize;

use super::quoted;
use crate::export;
use crate::scene::error::Result;
use crate::scene::limits::{MAX_COORDINATE, MAX_FACTOR};
use crate::scene::{Environment, EnvironmentSampling, FastGi, Lamp, Notice, RayKinds};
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

/// `shader` is its tree's, if it has one.
pub fn environment(world: &export::Shaded, shader: Option<Arc<Shader>>, portals: Vec<Lamp>) -> Result<Environment> {
    let WorldRecord { color, cycles } = world.data.parse()?;
    let constant = shader.as_ref().map_or(Some(color.into()), |shader| shader.constant_emission());
    // Only a graph is sampled through portals.
    let constant = constant.filter(|_| portals.is_empty() || shader.is_none());
    let kinds = [
        ("camera", RayKinds::CAMERA),
        ("diffuse", RayKinds::DIFFUSE),
        ("glossy", RayKinds::GLOSSY),
        ("transmission", RayKinds::TRANSMISSION),
    ];
    let hidden = kinds.iter().filter(|(name, _)| world.data.flag(&format!("cycles_visibility.{name}")) == Some(false));
    let color = constant.unwrap_or(Vec3::ONE).map(|part| if part > 0.0 { part.min(MAX_FACTOR) } else { 0.0 });
    Ok(Environment {
        volume: shader.clone().filter(|shader| shader.has_volume()),
        shader: shader.filter(|_| constant.is_none()),
        sampling: EnvironmentSampling {
            is_allowed: constant.is_none() && (cycles.sampling_method != SamplingMethod::None || !portals.is_empty()),
            resolution: if cycles.sampling_method == SamplingMethod::Manual { cycles.sample_map_resolution } else { 0 },
            max_bounces: cycles.max_bounces.unwrap_or(u32::MAX),
        },
        hidden_from: hidden.fold(RayKinds::NONE, |all, &(_, kind)| all | kind),
        portals,
        ..Environment::uniform(color)
    })
}

/// The scene has the switch, and its world the amounts.
pub fn fast_gi(frame: &export::Frame, notices: &mut Vec<Notice>) -> FastGi {
    let scene = &frame.settings.scene;
    let Some(world) = frame.world.as_ref().filter(|_| scene.flag("cycles.use_fast_gi") == Some(true)) else {
        return FastGi::default();
    };
    let amount = |name: &str| world.data.number(&format!("light_settings.{name}")).unwrap_or(0.0) as f32;
    let (factor, distance) =
        (amount("ao_factor").clamp(0.0, MAX_FACTOR), amount("distance").clamp(1e-6, MAX_COORDINATE));
    if scene.text("cycles.fast_gi_method") == Some("ADD") {
        return FastGi { distance, ambient: factor, ..FastGi::default() };
    }
    let own =
        frame.objects.iter().filter(|object| object.data.number("cycles.ao_distance").is_some_and(|it| it != 0.0));
    notices.extend(own.map(|object| {
        Notice::Unsupported(format!("object {}: its AO Distance is taken as the world's", quoted(&object.name)))
    }));
    let bounces = scene.number("cycles.ao_bounces_render").filter(|_| factor > 0.0).unwrap_or(0.0);
    FastGi { first_bounce: u32::from(bounces as u16), distance, sky_factor: factor, ambient: 0.0 }
}
