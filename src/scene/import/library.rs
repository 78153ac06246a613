//! What the files of one job add to: meshes, materials, images, notices and the content hash.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::files;
use super::images::Recipe;
use super::surface::{Cleaned, Surface};
use crate::scene::bounds::Bounds;
use crate::scene::error::Result;
use crate::scene::hash::ContentHash;
use crate::scene::limits::{MAX_COORDINATE, check_triangles};
use crate::scene::pose::Shape;
use crate::scene::{Material, Mesh, Notice};

#[derive(Default)]
pub struct Library {
    pub meshes: Vec<Mesh>,
    /// One for each mesh.
    pub shapes: Vec<Shape>,
    /// Their textures count `images`.
    pub materials: Vec<Material>,
    pub images: Vec<Recipe>,
    pub notices: Vec<Notice>,
    pub hash: ContentHash,
    /// Those that have been read.
    pub files: BTreeSet<PathBuf>,
    /// In all of `meshes`.
    pub triangles: usize,
    /// Whether a texture or an MTL file that is missing is left out, rather than refused.
    pub skips_missing: bool,
    said: HashSet<Notice>,
}

impl Library {
    pub fn new(skips_missing: bool) -> Library {
        Library { skips_missing, ..Library::default() }
    }

    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let (bytes, hash) = files::read(path)?;
        self.note_file(path, hash);
        Ok(bytes)
    }

    pub fn note_file(&mut self, path: &Path, content: blake3::Hash) {
        self.hash.file(content);
        self.files.insert(path.components().collect());
    }

    pub fn notify(&mut self, notice: Notice) {
        if self.said.insert(notice.clone()) {
            self.notices.push(notice);
        }
    }

    pub fn warn(&mut self, file: &Path, message: impl std::fmt::Display) {
        self.notify(Notice::Warning(format!("{}: {message}", file.display())));
    }

    /// `None` if cleaning left nothing of it. `place` says where in `file` it is from.
    pub fn add_mesh(&mut self, cleaned: Cleaned, file: &Path, place: &str) -> Result<Option<u32>> {
        let Cleaned { surface, unreachable } = cleaned;
        if unreachable > 0 {
            let why = format!("a corner is not a number or is beyond {MAX_COORDINATE:e}");
            self.warn(file, format_args!("{place}: left out {unreachable} of its triangles, because {why}"));
        }
        check_triangles(self.triangles + surface.mesh.triangles.len())?;
        Ok(self.add_sound_mesh(surface))
    }

    /// `None` if it is empty.
    pub fn add_sound_mesh(&mut self, Surface { mesh, rig }: Surface) -> Option<u32> {
        self.shapes.push(Shape { bounds: Bounds::of(mesh.positions.iter().copied())?, rig });
        self.triangles += mesh.triangles.len();
        self.meshes.push(mesh);
        Some(self.meshes.len() as u32 - 1)
    }

    pub fn add_material(&mut self, mut material: Material) -> u32 {
        material.clamp();
        self.materials.push(material);
        self.materials.len() as u32 - 1
    }

    pub fn add_image(&mut self, recipe: Recipe) -> u32 {
        self.images.push(recipe);
        self.images.len() as u32 - 1
    }
}
