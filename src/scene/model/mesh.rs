//! Indexed triangle meshes, and what can be worked out from one alone.

use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::Shared;
use crate::export::RoundForm;
use crate::grid::Grid;
use crate::scene::limits::MAX_COORDINATE;
use crate::shader::MeshAttribute;

/// Triangles that share one material, in their own space. The front of a triangle is where its corners run
/// anticlockwise *in this space*, so a mirroring transform does not turn a mesh inside out.
///
/// Every index is in range and every number is finite. Each attribute is empty, or has one value for each position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    /// Triangles may coincide, and those of a deformed mesh may have no area.
    pub triangles: Vec<[u32; 3]>,
    /// Unit vectors. Without them the mesh is shaded flat.
    pub normals: Vec<Vec3>,
    /// Unit vectors in `xyz`, and `w` is 1 or -1: the bitangent is `cross(normal, xyz) * w`. Present, with normals,
    /// whenever the material has a normal map or anisotropy and the mesh has coordinates to derive them from.
    pub tangents: Vec<Vec4>,
    /// Texture coordinates, with (0, 0) at an image's top left. A missing set reads as (0, 0).
    pub uvs: [Vec<Vec2>; 2],
    /// Linear RGBA, which multiplies the material's base colour and alpha.
    pub colors: Vec<Vec4>,
    /// Those that its material's shader reads. They go by triangle, not by position.
    pub attributes: Vec<TriangleValues>,
    /// With it, the triangles stand for round primitives.
    pub round: Option<Round>,
    /// What its material's volume reads.
    pub interior: Option<Interior>,
}

/// A triangle `[a, b, a]` is then a straight piece of a strand, which goes on from the one before if that ends at `a`.
/// The mesh's normals are the strands' tangents. A triangle `[a, a, a]` is a sphere.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    pub form: RoundForm,
    /// One for each position.
    pub radii: Vec<f32>,
    /// Otherwise a strand is cut off square, and a tube is open there.
    pub has_round_ends: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Interior {
    pub grids: Vec<(String, Shared<Grid>)>,
    /// Whether its density is for a unit of the mesh's own space.
    pub is_in_object_space: bool,
}

/// An attribute over the triangles of a mesh, in their order.
#[derive(Clone, Debug, PartialEq)]
pub struct TriangleValues {
    pub name: MeshAttribute,
    /// The numbers in a value: from 1 to 4.
    pub width: u32,
    /// Whether a triangle has one value, rather than one for each corner.
    pub is_flat: bool,
    pub values: Vec<f32>,
}

impl Mesh {
    /// A mesh without triangles whose vertices are copies of these ones.
    pub(in crate::scene) fn gather(&self, vertices: &[u32]) -> Mesh {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            if values.is_empty() { Vec::new() } else { vertices.iter().map(|&at| values[at as usize]).collect() }
        }
        Mesh {
            positions: pick(&self.positions, vertices),
            triangles: Vec::new(),
            normals: pick(&self.normals, vertices),
            tangents: pick(&self.tangents, vertices),
            uvs: self.uvs.each_ref().map(|uvs| pick(uvs, vertices)),
            colors: pick(&self.colors, vertices),
            ..Mesh::default()
        }
    }

    pub(in crate::scene) fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|vertex| self.positions[vertex as usize])
    }

    /// Points out of the triangle's front, and is as long as twice its area.
    pub(in crate::scene) fn area_vector(&self, triangle: [u32; 3]) -> glam::DVec3 {
        let [a, b, c] = self.corners(triangle).map(|corner| corner.as_dvec3());
        (b - a).cross(c - a)
    }

    /// Gives it those of these attributes that its vertices have. Its UVs and colours have USD's names.
    pub(in crate::scene) fn derive_attributes(&mut self, names: &[MeshAttribute]) {
        let upwards = |set: usize| self.uvs[set].iter().flat_map(|uv| [uv.x, 1.0 - uv.y]).collect();
        let derive = |name: &MeshAttribute| {
            let (width, by_vertex): (usize, Vec<f32>) = match name {
                MeshAttribute::Uv => (2, upwards(0)),
                MeshAttribute::Tangent(None) => (4, bytemuck::pod_collect_to_vec(&self.tangents)),
                MeshAttribute::Undisplaced => (3, bytemuck::pod_collect_to_vec(&self.positions)),
                MeshAttribute::SmoothNormal => (3, bytemuck::pod_collect_to_vec(&self.normals)),
                MeshAttribute::Named(name) => match name.as_str() {
                    "st" | "st0" => (2, upwards(0)),
                    "st1" => (2, upwards(1)),
                    "displayColor" => (4, bytemuck::pod_collect_to_vec(&self.colors)),
                    _ => return None,
                },
                _ => return None,
            };
            let corners =
                self.triangles.as_flattened().iter().map(|&it| by_vertex.get(it as usize * width..)?.get(..width));
            let values = corners.collect::<Option<Vec<_>>>()?.concat();
            Some(TriangleValues { name: name.clone(), width: width as u32, is_flat: false, values })
        };
        self.attributes = names.iter().filter_map(derive).collect();
    }

    /// Makes normals and tangents unit vectors, and replaces attributes that are not numbers. A normal with no
    /// direction takes that of a triangle that uses it.
    pub(in crate::scene) fn sanitize_attributes(&mut self) {
        let mut all_sound = true;
        for normal in &mut self.normals {
            *normal = normal.normalize_or_zero();
            all_sound &= *normal != Vec3::ZERO;
        }
        if !all_sound {
            for &triangle in &self.triangles {
                let flat = self.area_vector(triangle).normalize_or_zero().as_vec3();
                for vertex in triangle {
                    let normal = &mut self.normals[vertex as usize];
                    *normal = if *normal == Vec3::ZERO { flat } else { *normal };
                }
            }
            self.normals.iter_mut().filter(|normal| **normal == Vec3::ZERO).for_each(|normal| *normal = Vec3::Y);
        }
        for (tangent, normal) in self.tangents.iter_mut().zip(&self.normals) {
            let direction = tangent.truncate().try_normalize().unwrap_or_else(|| normal.any_orthonormal_vector());
            *tangent = direction.extend(if tangent.w < 0.0 { -1.0 } else { 1.0 });
        }
        for uv in self.uvs.iter_mut().flatten() {
            *uv = if is_in_range(uv.extend(0.0)) { *uv } else { Vec2::ZERO };
        }
        for color in &mut self.colors {
            *color = if color.is_finite() { color.clamp(Vec4::ZERO, Vec4::ONE) } else { Vec4::ONE };
        }
    }
}

/// Whether a point is a number, and near enough to the origin for the renderer's arithmetic.
pub(in crate::scene) fn is_in_range(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(MAX_COORDINATE)).all()
}

/// Whether rays can be taken into a space with this transform.
pub(in crate::scene) fn is_invertible(transform: Affine3A) -> bool {
    let volume = transform.matrix3.determinant();
    let volume_if_square = transform.x_axis.length() * transform.y_axis.length() * transform.z_axis.length();
    volume.is_normal() && volume.abs() > 1e-6 * volume_if_square && transform.inverse().is_finite()
}
