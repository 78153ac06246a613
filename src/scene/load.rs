//! From settings to a staged scene.

use super::error::Result;
use super::files::FileSource;
use super::settings::Settings;
use super::staging::{LoadedEnvironment, StagedScene};

/// Reads and checks the shot's files and its environment.
pub fn load(settings: Settings) -> Result<StagedScene> {
    let read_environment = || settings.environment.as_ref().map(LoadedEnvironment::read).transpose();
    let (source, environment) = rayon::join(|| FileSource::open(&settings), read_environment);
    StagedScene::new(Box::new(source?), settings, environment?)
}
