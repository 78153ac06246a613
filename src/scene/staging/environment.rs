//! The environment that settings give in place of a source's own.

use glam::Vec3;

use crate::scene::error::Result;
use crate::scene::import::images;
use crate::scene::settings::EnvironmentSetting;
use crate::scene::{Environment, EnvironmentMap, Shared};

/// It is read apart from the source, so that the two can be read at once.
pub struct LoadedEnvironment {
    pub environment: Environment,
    /// Of its file, if it has one.
    pub content: Option<blake3::Hash>,
}

impl LoadedEnvironment {
    pub fn read(setting: &EnvironmentSetting) -> Result<Self> {
        let (environment, content) = match setting {
            EnvironmentSetting::Color(color) => (Environment::uniform(Vec3::from(*color)), None),
            EnvironmentSetting::Neutral { intensity, rotation } => (neutral(*intensity, *rotation), None),
            EnvironmentSetting::Map { file, intensity, rotation } => {
                let (map, content) = images::environment::read(file)?;
                (adjusted(map, *intensity, *rotation), Some(content))
            }
        };
        Ok(Self { environment, content })
    }
}

pub fn neutral(intensity: f32, degrees: f32) -> Environment {
    adjusted(EnvironmentMap::neutral(), intensity, degrees)
}

fn adjusted(map: EnvironmentMap, intensity: f32, degrees: f32) -> Environment {
    Environment { color: Vec3::splat(intensity), map: Some(Shared::new(map)), rotation: (degrees % 360.0).to_radians() }
}
