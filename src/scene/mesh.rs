//! Indexed triangle meshes, and what can be worked out from one alone.

use glam::{Vec2, Vec3, Vec4};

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
}
