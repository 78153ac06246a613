//! Tiny scenes that between them use every feature, and the hash of the sums that each must give on any device.
//!
//! The tests hold the CPU and the GPU's queue logic to these hashes, and `devices --self-check` holds a real card to
//! them. scenes.yaml describes the scenes, and pins.txt has their hashes.

mod files;
mod shapes;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::film::{Rect, SampleRange, Unit};
use crate::job::{self, Job, Overrides};
use crate::kernel::pixel_words;
use crate::pack::{Pack, Packer};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const PINS: &str = include_str!("pins.txt");
/// Every scene is rendered in these two ranges, since a kernel treats the one that starts at 0 differently.
const ROUNDS: [SampleRange; 2] = [SampleRange { start: 0, end: 5 }, SampleRange { start: 5, end: 16 }];
/// It divides no scene's width, so units differ in shape.
const UNIT_WIDTH: u32 = 13;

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
        manifest: job.clone().into_iter().chain(variation.job).collect(),
    };
    scenes.into_iter().map(apply).collect()
}

impl PinnedScene {
    /// What [`hash`] must give.
    pub fn pin(&self) -> Option<&'static str> {
        PINS.lines().filter_map(|line| line.split_once(' ')).find(|(name, _)| *name == self.name).map(|(_, pin)| pin)
    }

    /// Goes through files in a temporary folder, so that the importers are pinned too.
    pub fn pack(&self) -> Result<Arc<Pack>> {
        let folder = tempfile::tempdir()?;
        let manifest = files::write(folder.path(), &self.gltf, &self.manifest)?;
        pack_first_frame(&job::load(&manifest, &Overrides::default())?)
    }
}

pub fn pack_first_frame(job: &Job) -> Result<Arc<Pack>> {
    let scene = Arc::new(job.load_scene()?);
    Ok(Arc::new(Packer::new(scene, job).pack(job.frames.first())?))
}

/// The work whose results are hashed.
pub fn units(pack: &Pack) -> Vec<Unit> {
    let (width, height) = (pack.frame.width, pack.frame.height);
    let strip = move |x| Rect { x, y: 0, width: UNIT_WIDTH.min(width - x), height };
    let strips = (0..width).step_by(UNIT_WIDTH as usize).map(strip);
    ROUNDS.into_iter().flat_map(|samples| strips.clone().map(move |rect| Unit { rect, samples })).collect()
}

/// Of the results of [`units`], one after another.
pub fn hash(sums: &[u64]) -> String {
    let bytes: Vec<u8> = sums.iter().flat_map(|word| word.to_le_bytes()).collect();
    blake3::hash(&bytes).to_hex()[..16].to_owned()
}

/// The results of `units` from the kernels' CPU build, in this process.
pub fn render_on_host(pack: &Pack, units: &[Unit]) -> Vec<u64> {
    let scene = pack.on_host();
    let guide = scene.train(&|| ());
    let render = |&unit: &Unit| {
        let mut sums = vec![0; unit.rect.pixels() * pixel_words(&pack.frame)];
        scene.render(&guide, unit, 0, bytemuck::Zeroable::zeroed(), &mut sums);
        sums
    };
    units.iter().flat_map(render).collect()
}
