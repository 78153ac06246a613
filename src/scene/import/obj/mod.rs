//! Wavefront OBJ: polygons in named objects, with materials from MTL files.

mod census;
mod mtl;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use glam::{Affine3A, DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

pub use census::count;

use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::graph::Graph;
use crate::scene::import::geometry::points::Points;
use crate::scene::import::geometry::polygon;
use crate::scene::import::geometry::surface::Surface;
use crate::scene::import::text::{self, on_line, quoted};
use crate::scene::import::{Library, files};
use crate::scene::limits::check_triangles;
use crate::scene::model::image::srgb_to_linear;
use crate::scene::{Material, Mesh, Notice};

/// Statements that mean nothing to a path tracer.
const IGNORED: [&str; 11] =
    ["vp", "mg", "bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj", "ctech", "stech", "maplib"];
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    position: u32,
    uv: u32,
    normal: Normal,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Normal {
    Given(u32),
    /// Shared with the faces of the same smoothing group.
    Smooth(u32),
    /// The face's own, by the face's number.
    Flat(u32),
}

/// The faces of one object that have one material.
#[derive(Default)]
struct Batch {
    object: String,
    material: Option<String>,
    triangles: Vec<[Corner; 3]>,
}

impl Batch {
    fn has_uvs(&self) -> bool {
        self.triangles.as_flattened().iter().any(|corner| corner.uv != ABSENT)
    }
}

#[derive(Default)]
struct Obj {
    positions: Points,
    /// Empty until some position has a colour.
    colors: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    libraries: Vec<String>,
    batches: Vec<Batch>,
    batch_numbers: HashMap<(String, Option<String>), usize>,
    /// Where the next face goes, unless a name has changed since the last.
    batch: Option<usize>,
    object: String,
    /// Without `o` statements, groups stand for objects.
    has_objects: bool,
    material: Option<String>,
    smoothing_group: u32,
    faces: u32,
    triangles: usize,
    face: Vec<Corner>,
}

/// The shot scales the file by `scale`.
pub fn read(path: &Path, bytes: &[u8], scale: f64, library: &mut Library) -> Result<Graph> {
    let mut obj = Obj { object: files::stem(path), ..Obj::default() };
    let mut unknown = Vec::new();
    for (number, line) in text::statements(&text::decode(bytes)?) {
        let (keyword, rest) = text::split_word(&line);
        if !obj.statement(keyword, rest).at(|| on_line(number))? && !unknown.iter().any(|known| known == keyword) {
            ensure!(unknown.len() < 20, "{}: it does not read as OBJ", on_line(number));
            unknown.push(keyword.to_owned());
            let what = match keyword {
                "p" | "l" => "points and lines have no surface, and are not drawn".to_owned(),
                _ => format!("{} statements are not supported, and are ignored", quoted(keyword)),
            };
            library.report(Notice::Unsupported, path, format_args!("{}: {what}", on_line(number)));
        }
    }
    ensure!(obj.triangles > 0, "it has no faces; export it as polygons");
    // Colours run from 0 to 1, but some scanners write them up to 255.
    let white = if obj.colors.iter().any(|color| color.max_element() > 2.0) { 255.0 } else { 1.0 };
    obj.colors.iter_mut().for_each(|color| *color = color.map(|part| srgb_to_linear(part / white)));
    obj.build(path, scale, library)
}

/// The MTL files that an OBJ file names. There are none if it cannot be read.
pub fn material_libraries(path: &Path) -> Vec<PathBuf> {
    let bytes = files::read(path).map(|(bytes, _)| bytes).unwrap_or_default();
    let text = text::decode(&bytes).unwrap_or_default();
    let named = text::statements(&text).filter_map(|(_, line)| {
        let (keyword, rest) = line.starts_with(['m', 'M']).then(|| text::split_word(&line))?;
        keyword.eq_ignore_ascii_case("mtllib").then(|| rest.to_owned())
    });
    mtl::paths(path, &named.collect::<Vec<_>>(), &mut Library::default())
}

impl Obj {
    /// Whether the keyword is known.
    fn statement(&mut self, keyword: &str, rest: &str) -> Result<bool> {
        match keyword {
            "v" => self.position(rest)?,
            "vn" => self.normals.push(text::numbers::<3>(rest, 3)?.0.into()),
            "vt" => {
                let ([u, v, _], _) = text::numbers(rest, 1)?;
                self.uvs.push(Vec2::new(u, 1.0 - v));
            }
            "f" | "fo" => self.face(rest)?,
            "s" => {
                self.smoothing_group = match text::words(rest).next().unwrap_or("off").to_lowercase().as_str() {
                    "off" | "null" => 0,
                    group => group.parse().unwrap_or(1),
                };
            }
            "o" | "g" => {
                self.has_objects |= keyword == "o";
                if !rest.is_empty() && (keyword == "o" || !self.has_objects) {
                    (self.object, self.batch) = (rest.to_owned(), None);
                }
            }
            "usemtl" => {
                let is_named = !matches!(rest, "" | "(null)");
                (self.material, self.batch) = (is_named.then(|| rest.to_owned()), None);
            }
            "mtllib" => self.libraries.push(rest.to_owned()),
            _ if keyword.contains(char::is_uppercase) && keyword.is_ascii() => {
                return self.statement(&keyword.to_ascii_lowercase(), rest);
            }
            _ => return Ok(IGNORED.contains(&keyword)),
        }
        Ok(true)
    }

    /// Three coordinates, and then a weight that only curves use, or a colour.
    fn position(&mut self, rest: &str) -> Result<()> {
        let (values, count) = text::numbers_as::<f64, 7>(rest, 3)?;
        if count >= 6 || !self.colors.is_empty() {
            self.colors.resize(self.positions.len(), Vec3::ONE);
            self.colors.push(if count >= 6 { DVec3::from_slice(&values[3..]).as_vec3() } else { Vec3::ONE });
        }
        self.positions.push(DVec3::from_slice(&values));
        Ok(())
    }

    fn face(&mut self, rest: &str) -> Result<()> {
        self.face.clear();
        for word in text::words(rest) {
            let corner = self.corner(word)?;
            self.face.push(corner);
        }
        ensure!(
            self.face.len() >= 3,
            "a face needs three corners, and this has {}; is the file cut short?",
            self.face.len()
        );
        let batch = *self.batch.get_or_insert_with(|| {
            *self.batch_numbers.entry((self.object.clone(), self.material.clone())).or_insert_with(|| {
                let (object, material) = (self.object.clone(), self.material.clone());
                self.batches.push(Batch { object, material, ..Batch::default() });
                self.batches.len() - 1
            })
        });
        let centre = self.positions.centre_near(self.face[0].position as usize);
        let position = |corner: Corner| self.positions.about(corner.position as usize, centre);
        polygon::triangulate(&self.face, position, &mut self.batches[batch].triangles)?;
        self.faces = self.faces.wrapping_add(1);
        self.triangles += self.face.len() - 2;
        check_triangles(self.triangles)
    }

    fn corner(&self, word: &str) -> Result<Corner> {
        let mut parts = word.splitn(3, '/');
        let position = index(parts.next().unwrap_or_default(), self.positions.len(), "vertex")?;
        // Some writers refer to coordinates and normals whether or not they wrote any, or write 0 for none.
        let mut optional = |count: usize, kind| {
            let part = parts.next().filter(|part| count > 0 && !matches!(*part, "" | "0"));
            part.map(|part| index(part, count, kind)).transpose()
        };
        let uv = optional(self.uvs.len(), "texture coordinate")?.unwrap_or(ABSENT);
        let normal = match (optional(self.normals.len(), "normal")?, self.smoothing_group) {
            (Some(normal), _) => Normal::Given(normal),
            (None, 0) => Normal::Flat(self.faces),
            (None, group) => Normal::Smooth(group),
        };
        Ok(Corner { position, uv, normal })
    }

    fn build(&self, path: &Path, scale: f64, library: &mut Library) -> Result<Graph> {
        let mut defined = mtl::Definitions::default();
        if self.batches.iter().any(|batch| batch.material.is_some()) {
            defined = mtl::read_all(path, &self.libraries, library)?;
        }
        let mapped: HashSet<_> =
            self.batches.iter().filter(|batch| batch.has_uvs()).map(|batch| batch.material.as_deref()).collect();
        let mut numbers = HashMap::new();
        let number = |name| {
            *numbers.entry(name).or_insert_with(|| self.material(name, mapped.contains(&name), &defined, path, library))
        };
        let materials: Vec<u32> = self.batches.iter().map(|batch| batch.material.as_deref()).map(number).collect();
        let of_file = self.positions.centre(scale);
        let clean = |(batch, &material): (&Batch, &u32)| {
            let mut material = library.materials[material as usize].clone();
            let used = batch.triangles.as_flattened().iter().map(|corner| corner.position as usize);
            let centre = self.positions.centre_of(used, of_file, scale);
            let needs_tangents = material.needs_tangents() || library.keeps_uvs;
            let mesh = self.mesh(batch, centre, material.textures_mut().next().is_some() || needs_tangents);
            (centre, Surface::rigid(mesh).clean(needs_tangents))
        };
        let cleaned: Vec<_> = self.batches.par_iter().zip(&materials).map(clean).collect();
        let (mut objects, mut surfaces) = (Numbering::default(), Vec::new());
        for ((batch, material), (centre, cleaned)) in self.batches.iter().zip(materials).zip(cleaned) {
            let object = objects.number(batch.object.as_str()) as usize;
            surfaces.resize_with(objects.keys.len(), Vec::new);
            let mesh = library.add_mesh_about(centre, cleaned, path, &quoted(&batch.object))?;
            surfaces[object].extend(mesh.map(|mesh| (mesh, material)));
        }
        let mut graph = Graph::default();
        for (name, surfaces) in objects.keys.iter().zip(surfaces) {
            graph.add_object(name, Affine3A::IDENTITY, surfaces);
        }
        Ok(graph)
    }

    fn material(
        &self,
        name: Option<&str>,
        has_uvs: bool,
        defined: &mtl::Definitions,
        path: &Path,
        library: &mut Library,
    ) -> u32 {
        let found = name.and_then(|name| defined.get(name));
        if let Some(name) = name.filter(|_| found.is_none() && !self.libraries.is_empty()) {
            library.report(
                Notice::Missing,
                path,
                format_args!("no MTL file defines the material {}, so it is plain", quoted(name)),
            );
        }
        if !has_uvs && found.is_some_and(mtl::Definition::has_maps) {
            let notice = "materials whose faces have no texture coordinates (`vt`) are drawn without their maps";
            library.notify(Notice::Info(format!("{}: {notice}", path.display())));
        }
        let plain = || Material::for_vertex_colors(name.unwrap_or("default"), !self.colors.is_empty());
        let material = found.map_or_else(plain, |definition| definition.material(has_uvs, library));
        library.add_material(material)
    }

    /// One vertex for each different corner.
    fn mesh(&self, batch: &Batch, centre: DVec3, needs_uvs: bool) -> Mesh {
        let all = batch.triangles.as_flattened();
        let has_normals = all.iter().any(|corner| !matches!(corner.normal, Normal::Flat(_)));
        let has_uvs = needs_uvs && batch.has_uvs();
        let essential = |corner: Corner| Corner {
            uv: if has_uvs { corner.uv } else { ABSENT },
            normal: if has_normals { corner.normal } else { Normal::Flat(0) },
            ..corner
        };
        let mut vertices = Numbering::default();
        let triangles = batch.triangles.iter().map(|corners| corners.map(|corner| vertices.number(essential(corner))));
        let mut mesh = Mesh { triangles: triangles.collect(), ..Mesh::default() };
        let corners = vertices.keys;
        mesh.positions = corners.iter().map(|corner| self.positions.about(corner.position as usize, centre)).collect();
        if !self.colors.is_empty() {
            mesh.colors =
                corners.iter().map(|corner| Vec4::from((self.colors[corner.position as usize], 1.0))).collect();
        }
        if has_uvs {
            mesh.uvs[0] =
                corners.iter().map(|corner| self.uvs.get(corner.uv as usize).map_or(Vec2::Y, |uv| *uv)).collect();
        }
        if has_normals {
            mesh.normals = self.normals(&corners, &mesh);
        }
        mesh
    }

    /// A normal that is not given is the mean of those of the faces that share it, weighted by their angles there.
    fn normals(&self, corners: &[Corner], mesh: &Mesh) -> Vec<Vec3> {
        let mut sums: HashMap<(u32, Normal), Vec3> = HashMap::new();
        for &triangle in &mesh.triangles {
            for (at, corner) in triangle.map(|vertex| corners[vertex as usize]).into_iter().enumerate() {
                if !matches!(corner.normal, Normal::Given(_)) {
                    let points = mesh.corners(triangle);
                    let [u, v] = [1, 2].map(|step| (points[(at + step) % 3] - points[at]).normalize_or_zero());
                    let share = u.cross(v).normalize_or_zero() * libm::acosf(u.dot(v).clamp(-1.0, 1.0));
                    *sums.entry((corner.position, corner.normal)).or_default() += share;
                }
            }
        }
        let normal = |corner: &Corner| match corner.normal {
            Normal::Given(index) => self.normals[index as usize],
            shared => sums[&(corner.position, shared)],
        };
        corners.iter().map(normal).collect()
    }
}

/// OBJ counts from 1, or back from the latest with negative numbers.
fn index(word: &str, count: usize, kind: &str) -> Result<u32> {
    let written: i64 = text::number(word)?;
    let index = if written < 0 { count as i64 + written } else { written - 1 };
    let index = u32::try_from(index).ok().filter(|&index| (index as usize) < count);
    index.ok_or_else(|| error!("it refers to {kind} {written}, but {count} come before it, counted from 1"))
}

/// Gives keys numbers in the order that they are met.
struct Numbering<K> {
    keys: Vec<K>,
    numbers: HashMap<K, u32>,
}

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Numbering { keys: Vec::new(), numbers: HashMap::new() }
    }
}

impl<K: Copy + Eq + Hash> Numbering<K> {
    fn number(&mut self, key: K) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }
}
