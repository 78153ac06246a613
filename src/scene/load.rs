//! From settings to a staged scene.

use super::error::Result;
use super::exported::{ExportedSource, Frames};
use super::files::FileSource;
use super::settings::Settings;
use super::staging::{LoadedEnvironment, StagedScene};

/// Reads and checks the shot's files and its environment.
pub fn load(settings: Settings) -> Result<StagedScene> {
    let read_environment = || settings.environment.as_ref().map(LoadedEnvironment::read).transpose();
    let (source, environment) = rayon::join(|| FileSource::open(&settings), read_environment);
    StagedScene::new(Box::new(source?), settings, environment?)
}

/// The same for a scene that another program evaluates. It waits for one of its frames.
pub fn load_exported(frames: Box<dyn Frames>, settings: Settings) -> Result<StagedScene> {
    let environment = settings.environment.as_ref().map(LoadedEnvironment::read).transpose()?;
    StagedScene::new(Box::new(ExportedSource::open(frames, &settings)?), settings, environment)
}
