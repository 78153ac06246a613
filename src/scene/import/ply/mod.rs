//! Stanford PLY: vertices with normals, colours and coordinates, and faces or strips.

mod format;

use std::path::Path;

use glam::{Affine3A, DVec3, Vec2, Vec3, Vec4};

use super::geometry::points::Points;
use super::geometry::polygon;
use super::geometry::surface::Surface;
use super::images::{Content, Recipe, Source};
use super::{Library, files};
use crate::scene::error::{Result, ensure, error};
use crate::scene::graph::Graph;
use crate::scene::limits::check_triangles;
use crate::scene::model::image::srgb_to_linear;
use crate::scene::{Material, Mesh, Texture};
use format::{Body, Element, Type};

/// The faces as the file lists them, since they may come before the vertices.
#[derive(Default)]
struct Faces {
    sizes: Vec<u32>,
    vertices: Vec<u32>,
    /// Empty, or one for each of `vertices`.
    uvs: Vec<Vec2>,
    /// Empty, or one for each of `vertices`.
    colors: Vec<Vec4>,
}

/// The shot scales the file by `scale`.
pub fn read(path: &Path, bytes: &[u8], scale: f64, library: &mut Library) -> Result<Graph> {
    let (header, mut body) = format::open(bytes)?;
    let is_surface = |element: &Element| matches!(element.name.as_str(), "face" | "tristrips") && element.count > 0;
    ensure!(header.elements.iter().any(is_surface), "it has no faces; a point cloud must be meshed first");
    let tables = |is_kind: fn(&Element) -> bool| header.elements.iter().filter(|element| is_kind(element)).count();
    ensure!(
        tables(is_surface).max(tables(|element| element.name == "vertex")) == 1,
        "it has several tables of vertices or of faces, which is not supported; export it as one mesh"
    );
    ensure!(header.textures.len() <= 1, "it has several textures, which is not supported; export it as OBJ or glTF");
    let is_textured = !header.textures.is_empty() || library.keeps_uvs;
    let (mut mesh, mut centre, mut faces) = (Mesh::default(), DVec3::ZERO, Faces::default());
    for element in &header.elements {
        match element.name.as_str() {
            "vertex" => (mesh, centre) = vertices(element, &mut body, is_textured, scale)?,
            "face" | "tristrips" if element.count > 0 => faces = Faces::read(element, &mut body, is_textured)?,
            _ => body.rows(element, |_| Ok(()))?,
        }
    }
    ensure!(!body.has_more(), "it holds more than its header declares");
    let mut mesh = faces.on(mesh)?;

    let mut material = Material::for_vertex_colors("default", !mesh.colors.is_empty());
    if let Some(name) = header.textures.first().filter(|_| !mesh.uvs[0].is_empty()) {
        let source = Source::new(path.display().to_string(), Content::File(library.finder.locate(path, name)));
        let texture = Texture::new(library.add_image(Recipe::Plain(source)));
        (material.base_color, material.base_color_texture) = (Vec3::ONE, Some(texture));
        // A scan's colours and its texture show the same thing.
        mesh.colors = Vec::new();
    }
    let material = library.add_material(material);
    let mesh = library.add_mesh_about(centre, Surface::rigid(mesh).clean(library.keeps_uvs), path, "its mesh")?;
    let mut graph = Graph::default();
    graph.add_object(&files::stem(path), Affine3A::IDENTITY, mesh.map(|mesh| (mesh, material)));
    Ok(graph)
}

impl Element {
    fn column(&self, name: &str, is_list: bool) -> Option<usize> {
        self.properties.iter().position(|property| property.name == name && property.length.is_some() == is_list)
    }

    /// The columns of the first set of names that is all there.
    fn columns<const N: usize>(&self, choices: &[[&str; N]]) -> Option<[usize; N]> {
        choices.iter().find_map(|names| {
            names.iter().map(|name| self.column(name, false)).collect::<Option<Vec<_>>>()?.try_into().ok()
        })
    }

    fn color_columns(&self) -> Option<[usize; 3]> {
        self.columns(&[["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"]])
    }

    /// Takes colours as the file has them to linear ones.
    fn decode_colors(&self, colors: &mut [Vec4]) {
        let white = match self.color_columns().map(|[red, ..]| self.properties[red].kind) {
            Some(Type::U16) => 65535.0,
            Some(Type::F32 | Type::F64) if colors.iter().all(|color| color.max_element() <= 2.0) => 1.0,
            _ => 255.0,
        };
        colors.iter_mut().for_each(|color| *color = color.map(|part| srgb_to_linear(part / white)).with_w(1.0));
    }
}

fn pick<const N: usize>(row: &[Vec<f64>], columns: [usize; N]) -> [f32; N] {
    columns.map(|column| row[column][0] as f32)
}

/// With the centre that their positions are measured from.
fn vertices(element: &Element, body: &mut Body, needs_uvs: bool, scale: f64) -> Result<(Mesh, DVec3)> {
    let position = element.columns(&[["x", "y", "z"]]).ok_or_else(|| error!("its vertices lack x, y or z"))?;
    let normal = element.columns(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
    let uv = element.columns(&[["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]]);
    let (uv, color) = (uv.filter(|_| needs_uvs), element.color_columns());
    let (mut mesh, mut points) = (Mesh::default(), Points::default());
    body.rows(element, |row| {
        points.push(position.map(|column| row[column][0]).into());
        mesh.normals.extend(normal.map(|columns| Vec3::from(pick(row, columns))));
        mesh.uvs[0].extend(uv.map(|columns| pick(row, columns)).map(|[u, v]| Vec2::new(u, 1.0 - v)));
        mesh.colors.extend(color.map(|columns| Vec3::from(pick(row, columns)).extend(1.0)));
        Ok(())
    })?;
    element.decode_colors(&mut mesh.colors);
    let centre = points.centre(scale);
    Ok((Mesh { positions: points.all_about(centre), ..mesh }, centre))
}

impl Faces {
    fn read(element: &Element, body: &mut Body, needs_uvs: bool) -> Result<Faces> {
        check_triangles(element.count)?;
        let indices = element.column("vertex_indices", true).or(element.column("vertex_index", true));
        let indices = indices.ok_or_else(|| error!("its faces have no list called vertex_indices"))?;
        let is_strips = element.name == "tristrips";
        let uvs = element.column("texcoord", true).filter(|_| needs_uvs && !is_strips);
        let color = element.color_columns();
        let mut faces = Faces::default();
        body.rows(element, |row| {
            let corners = &row[indices];
            if is_strips {
                let mut runs = corners.split(|&index| index == -1.0).flat_map(|strip| strip.windows(3).enumerate());
                runs.try_for_each(|(at, run)| faces.add(&[run[0], run[1 + at % 2], run[2 - at % 2]]))?;
            } else {
                faces.add(corners)?;
            }
            if let Some(column) = uvs {
                faces.uvs.extend(row[column].chunks_exact(2).map(|uv| Vec2::new(uv[0] as f32, 1.0 - uv[1] as f32)));
                faces.uvs.resize(faces.vertices.len(), Vec2::Y);
            }
            if let Some(columns) = color {
                faces.colors.resize(faces.vertices.len(), Vec3::from(pick(row, columns)).extend(1.0));
            }
            Ok(())
        })?;
        element.decode_colors(&mut faces.colors);
        Ok(faces)
    }

    fn add(&mut self, corners: &[f64]) -> Result<()> {
        for &index in corners {
            ensure!(f64::from(index as u32) == index, "{index} is not the number of a vertex");
            self.vertices.push(index as u32);
        }
        self.sizes.push(corners.len() as u32);
        Ok(())
    }

    /// The mesh with these faces. Where they have attributes of their own, each corner becomes a vertex.
    fn on(mut self, mut mesh: Mesh) -> Result<Mesh> {
        let count = mesh.positions.len();
        if let Some(corner) = self.vertices.iter().position(|&vertex| vertex as usize >= count) {
            let mut passed = 0;
            let face = self.sizes.iter().take_while(|&&size| {
                passed += size as usize;
                passed <= corner
            });
            let (face, vertex) = (face.count(), self.vertices[corner]);
            return Err(error!("face {face} refers to vertex {vertex}, but there are only {count}, counted from 0"));
        }
        if !self.uvs.is_empty() || (!self.colors.is_empty() && mesh.colors.is_empty()) {
            mesh = mesh.gather(&self.vertices);
            self.vertices = (0..self.vertices.len() as u32).collect();
            mesh.uvs[0] = if self.uvs.is_empty() { std::mem::take(&mut mesh.uvs[0]) } else { self.uvs };
            mesh.colors = if mesh.colors.is_empty() { self.colors } else { mesh.colors };
        }
        let mut rest = self.vertices.as_slice();
        for size in self.sizes {
            let corners;
            (corners, rest) = rest.split_at(size as usize);
            polygon::triangulate(corners, |vertex| mesh.positions[vertex as usize], &mut mesh.triangles)?;
        }
        Ok(mesh)
    }
}
