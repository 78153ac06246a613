//! What the files of one scene add to: meshes, materials, images, notices and the record of what was read.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::DVec3;

use super::files;
use super::geometry::clean::Cleaned;
use super::geometry::surface::Surface;
use super::images::Recipe;
use crate::scene::error::Result;
use crate::scene::graph::deform::Rig;
use crate::scene::limits::{MAX_COORDINATE, check_triangles};
use crate::scene::source::ImportFeature;
use crate::scene::{Material, Mesh, Notice};

#[derive(Default)]
pub struct Library {
    pub meshes: Vec<Mesh>,
    /// One for each mesh.
    pub rigs: Vec<Rig>,
    /// For the meshes that are far from their own origins, where their positions are measured from.
    pub centres: HashMap<u32, DVec3>,
    /// Their textures index `images`.
    pub materials: Vec<Material>,
    pub images: Vec<Recipe>,
    pub notices: Vec<Notice>,
    pub features: BTreeSet<ImportFeature>,
    /// The content of each file that was read since this was last emptied, in order.
    pub reads: Vec<blake3::Hash>,
    /// Those that have been read.
    pub files: BTreeSet<PathBuf>,
    /// In all of `meshes`.
    pub triangles: usize,
    /// Whether a texture or an MTL file that is missing is left out, rather than refused.
    pub skips_missing: bool,
    /// Whether meshes keep their UVs and get tangents whatever their materials, since those may be replaced.
    pub keeps_uvs: bool,
    pub finder: files::Finder,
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
        self.reads.push(content);
        self.files.insert(path.components().collect());
    }

    pub fn notify(&mut self, notice: Notice) {
        if self.said.insert(notice.clone()) {
            self.notices.push(notice);
        }
    }

    /// `kind` is a variant of [`Notice`].
    pub fn report(&mut self, kind: fn(String) -> Notice, file: &Path, message: impl std::fmt::Display) {
        self.notify(kind(format!("{}: {message}", file.display())));
    }

    /// `None` if cleaning left nothing of it. `place` says where in `file` it is from.
    pub fn add_mesh(&mut self, cleaned: Cleaned, file: &Path, place: &str) -> Result<Option<u32>> {
        let Cleaned { surface, out_of_range } = cleaned;
        if out_of_range > 0 {
            let why = format!("a corner is not a number or is beyond {MAX_COORDINATE:e}");
            self.report(
                Notice::Unsupported,
                file,
                format_args!("{place}: left out {out_of_range} of its triangles, because {why}"),
            );
        }
        check_triangles(self.triangles + surface.mesh.triangles.len())?;
        let Surface { mesh, rig } = surface;
        if mesh.positions.is_empty() {
            return Ok(None);
        }
        self.triangles += mesh.triangles.len();
        self.meshes.push(mesh);
        self.rigs.push(rig);
        Ok(Some(self.meshes.len() as u32 - 1))
    }

    /// As [`Library::add_mesh`], for one whose positions are measured from `centre`.
    pub fn add_mesh_about(&mut self, centre: DVec3, cleaned: Cleaned, file: &Path, place: &str) -> Result<Option<u32>> {
        let mesh = self.add_mesh(cleaned, file, place)?;
        self.centres.extend(mesh.filter(|_| centre != DVec3::ZERO).map(|mesh| (mesh, centre)));
        Ok(mesh)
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
