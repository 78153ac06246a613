//! Changing a mesh's shape: morph targets, skins, and transforms that an instance cannot hold.

use std::ops::{AddAssign, Mul};

use glam::{Affine3A, DVec3, Mat3A, Vec3A};

use crate::scene::Mesh;
use crate::scene::model::mesh::is_in_range;

/// What lets a mesh change shape. Most meshes have an empty one.
#[derive(Clone, Debug, Default)]
pub struct Rig {
    /// Offsets to the mesh's attributes. Those that a target leaves alone are empty.
    pub morphs: Vec<Mesh>,
    pub influences: Vec<Influences>,
}

/// Four joints and their weights, for every vertex.
pub type Influences = Vec<[(u16, f32); 4]>;

impl Rig {
    /// The rig of [`Mesh::gather`].
    pub fn gather(&self, vertices: &[u32]) -> Rig {
        let pick = |set: &Vec<_>| vertices.iter().map(|&vertex| set[vertex as usize]).collect();
        Rig {
            morphs: self.morphs.iter().map(|morph| morph.gather(vertices)).collect(),
            influences: self.influences.iter().map(pick).collect(),
        }
    }

    /// How many joints a skin needs to have.
    pub fn joints(&self) -> usize {
        let used = self.influences.iter().flatten().flatten().filter(|(_, weight)| *weight > 0.0);
        used.map(|&(joint, _)| usize::from(joint) + 1).max().unwrap_or(0)
    }

    /// The mesh morphed by `weights`, then skinned if there are `joints`. `None` if that changes nothing.
    pub fn deform(&self, mesh: &Mesh, weights: &[f32], joints: &[Affine3A]) -> Option<Mesh> {
        let mut morphs = self.morphs.iter().zip(weights).filter(|(_, weight)| **weight != 0.0).peekable();
        if morphs.peek().is_none() && joints.is_empty() {
            return None;
        }
        let mut mesh = mesh.clone();
        for (morph, &weight) in morphs {
            add(&mut mesh.positions, &morph.positions, weight);
            add(&mut mesh.normals, &morph.normals, weight);
            add(&mut mesh.tangents, &morph.tangents, weight);
            add(&mut mesh.colors, &morph.colors, weight);
            mesh.uvs.iter_mut().zip(&morph.uvs).for_each(|(uvs, offsets)| add(uvs, offsets, weight));
        }
        if let Some(first) = joints.first() {
            transform(&mut mesh, |vertex| self.blend(vertex, joints), first.matrix3.determinant() < 0.0);
        }
        Some(sanitized(mesh))
    }

    /// A vertex that no joint holds follows the first.
    fn blend(&self, vertex: usize, joints: &[Affine3A]) -> Affine3A {
        let (mut matrix3, mut translation, mut total) = (Mat3A::ZERO, Vec3A::ZERO, 0.0);
        for (joint, weight) in self.influences.iter().flat_map(|set| set[vertex]).filter(|(_, weight)| *weight > 0.0) {
            let joint = joints[usize::from(joint)];
            matrix3 += joint.matrix3 * weight;
            translation += joint.translation * weight;
            total += weight;
        }
        if total > 0.0 { Affine3A { matrix3: matrix3 / total, translation: translation / total } } else { joints[0] }
    }
}

/// The mesh under a transform that has no inverse, without the triangles that this squashes to nothing.
pub fn flatten(mesh: &Mesh, by: Affine3A) -> Mesh {
    let mut flat = mesh.clone();
    transform(&mut flat, |_| by, false);
    flat.triangles = mesh.triangles.iter().copied().filter(|&each| flat.area_vector(each) != DVec3::ZERO).collect();
    sanitized(flat)
}

fn add<T: Copy + AddAssign + Mul<f32, Output = T>>(values: &mut [T], offsets: &[T], weight: f32) {
    values.iter_mut().zip(offsets).for_each(|(value, &offset)| *value += offset * weight);
}

/// Where the transforms mirror, the triangles are wound the other way to keep their fronts outside.
fn transform(mesh: &mut Mesh, of_vertex: impl Fn(usize) -> Affine3A, mirrors: bool) {
    let sign = if mirrors { -1.0 } else { 1.0 };
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        let by = of_vertex(vertex);
        *position = by.transform_point3(*position);
        if let Some(normal) = mesh.normals.get_mut(vertex) {
            // The cofactors point as the inverse transpose does, and exist even where that does not.
            let (x, y, z) = (by.x_axis, by.y_axis, by.z_axis);
            *normal = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * *normal * sign;
        }
        if let Some(tangent) = mesh.tangents.get_mut(vertex) {
            *tangent = by.transform_vector3(tangent.truncate()).extend(tangent.w * sign);
        }
    }
    if mirrors {
        mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
}

/// A mesh that has been moved beyond the limit on coordinates is not drawn.
fn sanitized(mut mesh: Mesh) -> Mesh {
    if mesh.triangles.is_empty() || !mesh.positions.iter().all(|&position| is_in_range(position)) {
        return Mesh::default();
    }
    mesh.sanitize_attributes();
    let names: Vec<_> = mesh.attributes.iter().map(|it| it.name.clone()).collect();
    mesh.derive_attributes(&names);
    mesh
}
