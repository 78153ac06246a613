//! What is known of a frame without its meshes and images.

use std::sync::Arc;

use glam::DVec3;

use crate::export;
use crate::scene::{Camera, Names};

/// What a frame's fingerprint is made from, and what its files say of its scene.
///
/// It holds no meshes or images, so those can be freed before the frame is written.
#[derive(Clone)]
pub struct FrameMetadata {
    /// Frames that have the same inputs should share one `Arc`, and likewise their names, so each is hashed once.
    pub inputs: Arc<Inputs>,
    pub names: Arc<Names>,
    /// The [`Scene::origin`](crate::scene::Scene::origin) that the frame is rendered about. Staging sets it.
    pub origin: DVec3,
    /// The camera about an origin. It may take a walk of the whole scene graph, so it waits until it is needed.
    pub camera: Arc<dyn Fn(DVec3) -> Camera + Send + Sync>,
    /// Its view transform, where that is keyed and so differs from the scene's own.
    pub view: Option<Arc<export::View>>,
}

/// What a source made a scene from. It leaves out paths and file times.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// One for each file of the shot, in order.
    pub assets: Vec<AssetInputs>,
    /// For each material override, how many materials it changed.
    pub overridden_materials: Vec<usize>,
    /// The images that were left out because their files are missing.
    pub missing_images: Vec<u32>,
    /// The content of each texture file, in the order of first use.
    pub textures: Vec<blake3::Hash>,
    /// The hash of all that the scene holds at this time, unless the fields above and the time decide that.
    pub evaluated: Option<blake3::Hash>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssetInputs {
    /// The content of the file, and then of the buffers and material libraries that it names.
    Read(Vec<blake3::Hash>),
    /// Another copy of the asset with this index.
    CopyOf(usize),
}
