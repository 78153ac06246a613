//! One reader for each file format, and what they share. A reader adds meshes, materials and images to the
//! [`Library`], and returns the [`Graph`] that places them.

pub mod environment;
mod files;
mod gltf;
pub mod images;
mod library;
pub mod surface;
mod tangents;

pub use library::Library;

use super::error::{Context, Result, error};
use super::graph::Graph;
use crate::job::{LightUnits, SceneFile};

pub fn read(file: &SceneFile, units: LightUnits, library: &mut Library) -> Result<Graph> {
    let SceneFile { path, selection, .. } = file;
    let graph = match files::extension(path).as_str() {
        "gltf" | "glb" => gltf::read(path, &library.read(path)?, selection, units, library),
        _ => Err(error!("it is not a .gltf or .glb file; export it as one")),
    };
    graph.at(|| path.display())
}
