//! The scene model: what a job's files describe, whatever their format, and how it stands at a given time.
//!
//! `load` reads and checks everything once, so that nothing after it can meet bad input. The world is glTF's:
//! right-handed, Y up, metres, linear Rec. 709.

mod animation;
mod assembly;
mod bounds;
mod camera;
mod deform;
mod error;
mod graph;
mod hash;
mod image;
mod import;
mod lens;
mod light;
mod limits;
mod load;
mod material;
mod mesh;
mod pose;
mod repaint;
mod roles;
mod slate;
mod stage;
mod sweep;
#[cfg(test)]
pub mod tests;
mod wildcard;

use std::path::PathBuf;

pub use self::image::{Image, Texels};
pub use camera::{Camera, Projection};
pub use error::{Error, Notice};
pub use lens::Lens;
pub use light::{Environment, EnvironmentMap, Light};
pub use load::{load, settle_frames};
pub use material::{AlphaMode, Material, Texture, UvTransform, Wrap};
pub use mesh::Mesh;
pub use pose::{Instance, Pose};
pub use roles::{Names, Roles};
pub use slate::FrameMetadata;
pub use sweep::{Track, Tracks};

/// Everything that a job's frames are made from. What changes with time is in a [`Pose`].
#[derive(Debug)]
pub struct Scene {
    /// Each has at least one triangle.
    pub meshes: Vec<Mesh>,
    /// Only those that some material uses.
    pub images: Vec<Image>,
    /// The name of each thing that a user would call an object. It may have several instances, one for each material.
    pub objects: Vec<String>,
    /// The name of each camera in the scene's files, or its number if it has none.
    pub cameras: Vec<String>,
    pub roles: Roles,
    pub environment: Environment,
    /// Every file that was read, sorted.
    pub files: Vec<PathBuf>,
    /// What the user should be told, each said once.
    pub notices: Vec<Notice>,
    /// Covers the content of every file that was read, and every key of the job that shapes the scene, its camera or
    /// its environment. It leaves out paths and file times, and a key at its default adds nothing.
    pub hash: blake3::Hash,
    motion: pose::Motion,
}
