//! One reader for each file format, and what they share. A reader adds meshes, materials and images to the
//! [`Library`], and returns the [`Graph`] that places them.

mod files;
mod geometry;
mod gltf;
pub mod images;
mod library;
mod obj;
mod ply;
mod stl;
mod text;

pub use library::Library;

use super::error::{Context, Result, ensure, error};
use super::graph::Graph;
use crate::scene::settings::{LightUnits, SceneFile, Selection};

pub fn read(file: &SceneFile, units: LightUnits, library: &mut Library) -> Result<Graph> {
    let SceneFile { path, selection, .. } = file;
    let content = |library: &mut Library| {
        let bytes = library.read(path)?;
        ensure!(!bytes.is_empty(), "{}: the file is empty; copy or export it again", path.display());
        Ok(bytes)
    };
    let read_plain = match files::extension(path).as_str() {
        "gltf" | "glb" => {
            return gltf::read(path, &content(library)?, selection, units, library).at(|| path.display());
        }
        "obj" => obj::read,
        "ply" => ply::read,
        "stl" => stl::read,
        _ => {
            return Err(error!(
                "{}: it is not a .gltf, .glb, .obj, .ply or .stl file; export it as one",
                path.display()
            ));
        }
    };
    let keys = "`gltf_scene`, `clip`, `variant` and `ignore_extensions`";
    ensure!(*selection == Selection::default(), "{}: {keys} are only for glTF files", path.display());
    read_plain(path, &content(library)?, library).at(|| path.display())
}
