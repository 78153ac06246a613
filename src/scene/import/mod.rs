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

pub use geometry::Portable;
pub use geometry::polygon::triangulate;
pub use library::Library;
pub use obj::material_libraries;

use std::path::Path;

use super::error::{Context, Result, ensure, error};
use super::graph::Graph;
use super::limits::Totals;
use crate::scene::settings::{LightUnits, SceneFile, Selection};

/// Whether a file of this format would load if its end were missing. The same goes for its [`material_libraries`].
pub fn is_open_ended(path: &Path) -> bool {
    files::extension(path) == "obj"
}

/// Refuses files that together declare too many instances or materials. Each comes with how often it is placed.
pub fn check_declared<'a>(files: impl Iterator<Item = (&'a SceneFile, usize)>) -> Result<()> {
    let mut totals = Totals::default();
    for (file, placements) in files {
        let count = match files::extension(&file.path).as_str() {
            "gltf" | "glb" => gltf::count,
            "obj" => obj::count,
            _ => continue,
        };
        count(file, placements, &mut totals).at(|| file.path.display())?;
    }
    Ok(())
}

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
                "{}: it is not a .blend, .usd, .gltf, .glb, .obj, .ply or .stl file; export it as one",
                path.display()
            ));
        }
    };
    let keys = "`gltf_scene`, `clip`, `variant` and `ignore_extensions`";
    let asks_nothing = Selection { ignored_extensions: Vec::new(), ..selection.clone() } == Selection::default()
        && selection.ignored_extensions.iter().all(|pattern| pattern == "*");
    ensure!(asks_nothing, "{}: {keys} are only for glTF files", path.display());
    let scale = file.scale.into_iter().map(f64::abs).fold(0.0, f64::max);
    read_plain(path, &content(library)?, scale, library).at(|| path.display())
}
