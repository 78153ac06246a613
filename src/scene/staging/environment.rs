//! The environment that settings give in place of a source's own.

use std::sync::LazyLock;

use glam::Vec3;

use crate::scene::error::Result;
use crate::scene::import::images::{self, Reading};
use crate::scene::settings::EnvironmentSetting;
use crate::scene::{Environment, EnvironmentMap, Shared};

/// It is read apart from the source, so that the two can be read at once.
pub struct LoadedEnvironment {
    pub environment: Environment,
    /// Of its file, if it has one.
    pub reading: Reading,
}

impl LoadedEnvironment {
    pub fn read(setting: &EnvironmentSetting) -> Result<Self> {
        let (environment, reading) = match setting {
            EnvironmentSetting::Color(color) => (Environment::uniform(Vec3::from(*color)), Reading::default()),
            EnvironmentSetting::Neutral { intensity, rotation } => (neutral(*intensity, *rotation), Reading::default()),
            EnvironmentSetting::Map { file, intensity, rotation } => {
                let (map, reading) = images::environment::read(file)?;
                (adjusted(Shared::new(map), *intensity, *rotation), reading)
            }
        };
        Ok(Self { environment, reading })
    }
}

pub fn neutral(intensity: f32, degrees: f32) -> Environment {
    static STUDIO: LazyLock<Shared<EnvironmentMap>> = LazyLock::new(|| Shared::new(EnvironmentMap::neutral()));
    adjusted(STUDIO.clone(), intensity, degrees)
}

pub fn adjusted(map: Shared<EnvironmentMap>, intensity: f32, degrees: f32) -> Environment {
    let rotation = (degrees % 360.0).to_radians();
    Environment { map: Some(map), rotation, ..Environment::uniform(Vec3::splat(intensity)) }
}
