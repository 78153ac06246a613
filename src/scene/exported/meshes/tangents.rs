//! MikkTSpace over a mesh's triangles, before it is cut by material.

use std::f32::consts::{FRAC_1_PI, TAU};

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::Vec3;

use crate::export::{Domain, MeshData};
use crate::scene::import::Portable;
use crate::scene::model::mesh::is_in_range;

/// For each corner of each triangle, a unit tangent and the sign of the bitangent. `uvs` are by the mesh's corners.
pub fn generate(data: &MeshData, uvs: &[[f32; 2]]) -> Vec<[f32; 4]> {
    let mut corners = Corners { data, uvs, tangents: vec![[1.0, 0.0, 0.0, 1.0]; 3 * data.triangles.len()] };
    if !data.triangles.is_empty() {
        bevy_mikktspace::generate_tangents(&mut corners).expect("the error type has no values");
    }
    corners.tangents
}

/// What stands in for the map of a mesh that has none: the longitude and latitude of its points.
pub fn spherical_uvs(data: &MeshData) -> Vec<[f32; 2]> {
    let uv = |&point: &u32| {
        let Some(Vec3 { x, y, z }) = data.positions[point as usize].try_normalize() else { return [0.0; 2] };
        let u = if x == 0.0 && y == 0.0 { 0.0 } else { 0.5 - libm::atan2f(x, y) / TAU };
        [u, 1.0 - libm::acosf(z.clamp(-1.0, 1.0)) * FRAC_1_PI]
    };
    data.corner_verts.iter().map(uv).collect()
}

struct Corners<'a> {
    data: &'a MeshData,
    uvs: &'a [[f32; 2]],
    tangents: Vec<[f32; 4]>,
}

impl Corners<'_> {
    fn corner(&self, triangle: usize, place: usize) -> usize {
        self.data.triangles[triangle][place] as usize
    }

    fn point(&self, triangle: usize, place: usize) -> usize {
        self.data.corner_verts[self.corner(triangle, place)] as usize
    }

    fn sound_position(&self, triangle: usize, place: usize) -> Vec3 {
        Some(self.data.positions[self.point(triangle, place)]).filter(|&it| is_in_range(it)).unwrap_or(Vec3::ZERO)
    }
}

impl Geometry<Portable> for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.data.triangles.len()
    }

    fn num_vertices_of_face(&self, _triangle: usize) -> usize {
        3
    }

    fn position(&self, triangle: usize, place: usize) -> [f32; 3] {
        self.sound_position(triangle, place).into()
    }

    fn normal(&self, triangle: usize, place: usize) -> [f32; 3] {
        let is_smooth = self.data.flat_triangles.get(triangle).is_none_or(|&flag| flag == 0);
        let normal = match self.data.normals.as_ref().filter(|_| is_smooth) {
            Some(normals) => {
                let by_corner = normals.domain == Domain::Corner;
                let index = if by_corner { self.corner(triangle, place) } else { self.point(triangle, place) };
                Vec3::from_slice(&normals.values[3 * index..])
            }
            None => {
                let [a, b, c] = [0, 1, 2].map(|place| self.sound_position(triangle, place));
                (b - a).cross(c - a)
            }
        };
        normal.normalize_or(Vec3::Z).into()
    }

    fn tex_coord(&self, triangle: usize, place: usize) -> [f32; 2] {
        self.uvs[self.corner(triangle, place)].map(|part| if is_in_range(Vec3::splat(part)) { part } else { 0.0 })
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, triangle: usize, place: usize) {
        if let Some(space) = space {
            self.tangents[3 * triangle + place] = space.tangent_encoded();
        }
    }
}
