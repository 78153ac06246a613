//! The scenes of scenes.yaml, and their pins.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::files::{self, Result};
use crate::job::{self, Job, Overrides};
use crate::pack::{Pack, Packer};

pub(super) const PINS: &str = include_str!("pins.txt");

#[derive(Deserialize)]
struct Catalogue {
    gltf: Value,
    job: Map<String, Value>,
    scenes: Vec<Variation>,
}

/// How one scene differs from the catalogue's own glTF and job.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Variation {
    name: String,
    /// By JSON pointer.
    #[serde(default)]
    gltf: Map<String, Value>,
    #[serde(default)]
    job: Map<String, Value>,
}

pub struct PinnedScene {
    pub name: String,
    gltf: Value,
    manifest: Map<String, Value>,
}

pub fn scenes() -> Vec<PinnedScene> {
    let Catalogue { gltf, job, scenes } =
        serde_yaml::from_str(include_str!("scenes.yaml")).expect("the tests read the same text");
    let apply = |variation: Variation| PinnedScene {
        name: variation.name,
        gltf: files::patched(gltf.clone(), variation.gltf),
        manifest: merged(job.clone(), variation.job),
    };
    scenes.into_iter().map(apply).collect()
}

/// A null takes a key out.
fn merged(mut job: Map<String, Value>, changes: Map<String, Value>) -> Map<String, Value> {
    job.extend(changes);
    job.retain(|_, value| !value.is_null());
    job
}

impl PinnedScene {
    /// What [`super::hash`] must give.
    pub fn pin(&self) -> Option<&'static str> {
        PINS.lines().filter_map(|line| line.split_once(' ')).find(|(name, _)| *name == self.name).map(|(_, pin)| pin)
    }

    /// Goes through files in a temporary folder, so that the importers are pinned too.
    pub fn pack(&self) -> Result<Arc<Pack>> {
        pack_first_frame(&self.job_in(tempfile::tempdir()?.path())?)
    }

    pub fn job_in(&self, folder: &Path) -> Result<Job> {
        Ok(job::load(&files::write(folder, &self.gltf, &self.manifest)?, &Overrides::default())?)
    }
}

pub fn pack_first_frame(job: &Job) -> Result<Arc<Pack>> {
    let scene = Arc::new(job.load_scene()?);
    Ok(Arc::new(Packer::new(scene, job).pack(job.frames.first())?))
}
