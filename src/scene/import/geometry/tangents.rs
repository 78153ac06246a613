//! MikkTSpace tangents, which normal maps are baked against (Mikkelsen 2008).

use std::collections::HashMap;

use bevy_mikktspace::{Geometry, Ops, TangentSpace};
use glam::Vec4;

use super::surface::Surface;
use crate::scene::Mesh;

/// Gives a surface tangents along its first set of coordinates, splitting vertices whose triangles disagree.
pub fn generate(mut surface: Surface) -> Surface {
    if surface.mesh.normals.is_empty() {
        surface = with_flat_normals(&surface);
    }
    let mut corners = Corners { mesh: &surface.mesh, tangents: vec![[0.0; 4]; surface.mesh.triangles.len() * 3] };
    bevy_mikktspace::generate_tangents(&mut corners).expect("the error type has no values");

    let (mut sources, mut tangents, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    let mut triangles = surface.mesh.triangles.clone();
    for (vertex, tangent) in triangles.as_flattened_mut().iter_mut().zip(corners.tangents) {
        *vertex = *numbers.entry((*vertex, tangent.map(f32::to_bits))).or_insert_with(|| {
            sources.push(*vertex);
            tangents.push(Vec4::from(tangent));
            sources.len() as u32 - 1
        });
    }
    let mut split = surface.gather(&sources, triangles);
    split.mesh.tangents = tangents;
    split.mesh.sanitize_attributes();
    split
}

fn with_flat_normals(surface: &Surface) -> Surface {
    let triangles = &surface.mesh.triangles;
    let apart = (0..triangles.len() as u32).map(|index| [0, 1, 2].map(|corner| 3 * index + corner));
    let mut flat = surface.gather(triangles.as_flattened(), apart.collect());
    flat.mesh.normals = bytemuck::zeroed_vec(flat.mesh.positions.len());
    flat.mesh.sanitize_attributes();
    flat
}

struct Corners<'a> {
    mesh: &'a Mesh,
    tangents: Vec<[f32; 4]>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.mesh.triangles[face][corner] as usize
    }
}

/// Gives the same bits on any host.
pub struct Portable;

impl Ops for Portable {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}

impl Geometry<Portable> for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.triangles.len()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.normals[self.vertex(face, corner)].into()
    }

    /// A normal map's green points up the image, against V.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.mesh.uvs[0][self.vertex(face, corner)];
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[3 * face + corner] = space.map_or([0.0; 4], |space| space.tangent_encoded());
    }
}
