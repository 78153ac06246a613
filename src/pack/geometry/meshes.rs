//! Meshes as a set of buffers: trees, triangles in the trees' order, and what shading needs of each triangle.

use std::io;

use bytemuck::Zeroable;
use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::bvh::{Bounds, Tree};
use super::rounds;
use crate::kernel::layout::{
    self, Features, KeyedTriangle, NONE, Node, Triangle, TriangleExtras, TriangleShading, VertexKey,
};
use crate::pack::Buffer;
use crate::scene::{ContentId, Deformation, Mesh};

/// A mesh as part of a shape.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub mesh: &'a Mesh,
    /// Of `mesh`.
    pub id: ContentId,
    /// Applied once and for all.
    pub transform: Affine3A,
    /// What stands in for the transformed vertices while the shutter is open. Such a piece is alone in its shape.
    pub deformation: Option<&'a Deformation>,
    /// As `Triangle::material`, less the flags that depend on the mesh.
    pub material: u32,
    /// Whether its triangles take places among its shape's lights.
    pub has_lights: bool,
    /// Whether any material that it is drawn with reads texture coordinates.
    pub textured: bool,
}

/// Pieces under one tree, which instances can refer to.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub root: u32,
    pub first_primitive: u32,
    pub bounds: Bounds,
    first_leaf: u32,
    depth: u32,
}

#[derive(Clone, Debug)]
pub struct GeometrySet {
    pub shapes: Vec<Shape>,
    /// For `SLOT_NODES`, `SLOT_TRIANGLES`, `SLOT_SHADING` and `SLOT_EXTRAS`.
    pub buffers: [Buffer; 4],
    /// For `SLOT_KEYED_TRIANGLES` and `SLOT_VERTEX_KEYS`.
    pub keys: [Buffer; 2],
    pub features: Features,
}

impl Piece<'_> {
    pub fn triangle_count(&self) -> usize {
        self.mesh.triangles.len()
    }

    pub fn flags(&self) -> u32 {
        let mesh = self.mesh;
        let has_extras = !mesh.colors.is_empty() || (self.textured && !mesh.uvs[1].is_empty());
        let flags = [
            (!mesh.normals.is_empty(), layout::TRIANGLE_HAS_NORMALS),
            (self.textured && !mesh.uvs[0].is_empty(), layout::TRIANGLE_HAS_UVS),
            (!mesh.tangents.is_empty(), layout::TRIANGLE_HAS_TANGENTS),
            (has_extras, layout::TRIANGLE_HAS_EXTRAS),
        ];
        flags.iter().filter(|(present, _)| *present).fold(self.material, |all, (_, flag)| all | flag)
    }

    /// Each triangle's vertices, in the order that keeps its front in front if the transform mirrors.
    fn vertices(&self) -> impl IndexedParallelIterator<Item = [usize; 3]> {
        let mirrored = mirrors(&self.transform);
        let reorder = move |&[a, b, c]: &[u32; 3]| if mirrored { [a, c, b] } else { [a, b, c] }.map(|i| i as usize);
        self.mesh.triangles.par_iter().with_min_len(4096).map(reorder)
    }

    pub fn corners(&self) -> impl IndexedParallelIterator<Item = [Vec3; 3]> {
        self.vertices().map(|vertices| vertices.map(|i| self.transform.transform_point3(self.mesh.positions[i])))
    }

    fn shading(&self) -> impl IndexedParallelIterator<Item = TriangleShading> {
        let (mesh, linear) = (self.mesh, self.transform.matrix3);
        let for_normals = unit_sized(linear).inverse().transpose();
        let mirrored = mirrors(&self.transform);
        let normal = move |i: usize| mesh.normals.get(i).map_or(0, |&normal| pack_direction(for_normals * normal));
        let tangent = move |i: usize| {
            let pack = |t: &Vec4| pack_direction(linear * t.truncate()) & !1 | u32::from((t.w < 0.0) != mirrored);
            mesh.tangents.get(i).map_or(0, pack)
        };
        self.vertices().map(move |vertices| TriangleShading {
            normals: vertices.map(normal),
            tangents: vertices.map(tangent),
            uvs: uvs_of(&mesh.uvs[0], vertices),
        })
    }

    fn extras(&self) -> impl IndexedParallelIterator<Item = TriangleExtras> {
        let colour =
            |i: usize| self.mesh.colors.get(i).unwrap_or(&Vec4::ONE).to_array().map(|c| (c * 65535.0 + 0.5) as u16);
        self.vertices().map(move |vertices| TriangleExtras {
            uvs: uvs_of(&self.mesh.uvs[1], vertices),
            colours: bytemuck::cast(vertices.map(colour)),
        })
    }
}

fn uvs_of(uvs: &[Vec2], vertices: [usize; 3]) -> [[f32; 2]; 3] {
    vertices.map(|i| uvs.get(i).map_or([0.0; 2], |uv| uv.to_array()))
}

/// Scaled so that its determinant and inverse stay within range.
fn unit_sized(matrix: Mat3A) -> Mat3A {
    matrix * (1.0 / matrix.to_cols_array().iter().fold(0.0, |most, entry| entry.abs().max(most)))
}

pub fn mirrors(transform: &Affine3A) -> bool {
    unit_sized(transform.matrix3).determinant() < 0.0
}

/// The inverse of `unpack_direction` in kernels/geometry/surface.h.
fn pack_direction(direction: Vec3) -> u32 {
    let on_octahedron = direction / direction.abs().element_sum();
    let mut flat = on_octahedron.truncate();
    if on_octahedron.z < 0.0 {
        flat = (Vec2::ONE - Vec2::new(flat.y, flat.x).abs()).copysign(flat);
    }
    let half = |value: f32| u32::from((value * 32767.0 + 0.5f32.copysign(value)) as i16 as u16);
    half(flat.x) | half(flat.y) << 16
}

/// A shape's tree, which is built unless it is given, and its triangles. Primitives are numbered from `first_primitive`.
fn build_shape(pieces: &[Piece], first_primitive: u32, tree: Option<Tree>) -> (Tree, Vec<Triangle>) {
    if pieces.iter().any(|piece| piece.mesh.round.is_some()) {
        let pieces =
            pieces.iter().map(|it| rounds::Piece { mesh: it.mesh, deformation: it.deformation, flags: it.flags() });
        return rounds::build_shape(&Vec::from_iter(pieces), first_primitive, tree);
    }
    let mut corners = Vec::with_capacity(pieces.iter().map(Piece::triangle_count).sum());
    // For each piece: its first triangle, its first light and its flags.
    let mut starts = Vec::new();
    let mut lights = 0;
    for piece in pieces {
        starts.push((corners.len() as u32, piece.has_lights.then_some(lights), piece.flags()));
        lights += if piece.has_lights { piece.triangle_count() as u32 } else { 0 };
        corners.par_extend(piece.corners());
    }
    let tree = tree.unwrap_or_else(|| match pieces {
        [piece @ Piece { deformation: Some(deformation), .. }] => {
            let swept = |vertices: [usize; 3]| {
                Bounds::around(deformation.keys.iter().flat_map(|key| vertices.map(|i| key.positions[i])))
            };
            Tree::over_deforming_triangles(&piece.vertices().map(swept).collect::<Vec<_>>())
        }
        _ => Tree::over_triangles(&corners),
    });
    let triangle = |&index: &u32| {
        let (first, first_light, material) = starts[starts.partition_point(|start| start.0 <= index) - 1];
        let [x, y, z] = [0, 1, 2].map(|axis| corners[index as usize].map(|corner| corner[axis]));
        let light = first_light.map_or(NONE, |light| light + index - first);
        Triangle { x, y, z, primitive: first_primitive + index, material, light }
    };
    let triangles = tree.order.par_iter().with_min_len(4096).map(triangle).collect();
    (tree, triangles)
}

/// As `GeometrySet::keys`, for a set in which something deforms.
fn pack_keys<'a>(pieces: impl Iterator<Item = &'a Piece<'a>> + Clone) -> io::Result<[Buffer; 2]> {
    let count = |deformation: &Deformation| deformation.keys.len() * deformation.keys[0].positions.len();
    let deformations = pieces.clone().filter_map(|piece| piece.deformation);
    if u32::try_from(deformations.clone().map(count).sum::<usize>()).is_err() {
        return Err(io::Error::other("too many vertices deform in one exposure; lower `motion_blur.steps`"));
    }
    let mut next = 0;
    let triangles = pieces.map(|piece| {
        let Some(deformation) = piece.deformation else { return vec![KeyedTriangle::zeroed(); piece.triangle_count()] };
        let (first, steps) = (next, deformation.steps());
        next += count(deformation);
        let keyed = |vertices: [usize; 3]| KeyedTriangle {
            corners: vertices.map(|i| (first + i * (steps + 1)) as u32),
            steps: steps as u32,
        };
        piece.vertices().map(keyed).collect()
    });
    let vertices = deformations.map(|deformation @ Deformation { keys, .. }| {
        let vertex_key = |at: usize| {
            let (key, i) = (&keys[at % keys.len()], at / keys.len());
            VertexKey {
                position: key.positions[i].into(),
                normal: key.normals.get(i).map_or(0, |&it| pack_direction(it)),
            }
        };
        (0..count(deformation)).into_par_iter().with_min_len(4096).map(vertex_key).collect::<Vec<_>>()
    });
    Ok([Buffer::joined(triangles)?, Buffer::joined(vertices)?])
}

impl GeometrySet {
    /// A shape's tree as it was before it was joined to the others.
    pub fn tree_of(&self, index: usize) -> Tree {
        let nodes: &[Node] = self.buffers[0].items();
        let triangles: &[Triangle] = self.buffers[1].items();
        let (Shape { root, first_primitive, bounds, first_leaf, depth }, next) =
            (self.shapes[index], self.shapes.get(index + 1));
        let nodes = &nodes[root as usize..next.map_or(nodes.len(), |next| next.root as usize)];
        let leaves = &triangles[first_leaf as usize..next.map_or(triangles.len(), |next| next.first_leaf as usize)];
        let alone = |node: &Node| Node {
            first_child: node.first_child - root,
            first_leaf: node.first_leaf - first_leaf,
            ..*node
        };
        let order = leaves.iter().map(|triangle| triangle.primitive - first_primitive).collect();
        Tree { nodes: nodes.iter().map(alone).collect(), order, bounds, depth }
    }

    /// `trees` has an entry for each shape: its tree, if that is known.
    pub fn build(shapes: &[Vec<Piece>], trees: Vec<Option<Tree>>) -> io::Result<Self> {
        let mut primitives = 0;
        let count = |pieces: &Vec<Piece>| pieces.iter().map(Piece::triangle_count).sum::<usize>() as u32;
        let firsts: Vec<u32> = shapes.iter().map(|pieces| (primitives, primitives += count(pieces)).0).collect();
        let mut built: Vec<_> = shapes
            .par_iter()
            .zip(&firsts)
            .zip(trees)
            .map(|((pieces, &first), tree)| build_shape(pieces, first, tree))
            .collect();

        let (mut root, mut first_leaf) = (0, 0);
        let mut placed = Vec::new();
        for ((tree, triangles), first_primitive) in built.iter_mut().zip(firsts) {
            for node in &mut tree.nodes {
                node.first_child += root;
                node.first_leaf += first_leaf;
            }
            placed.push(Shape { root, first_primitive, bounds: tree.bounds, first_leaf, depth: tree.depth });
            root += tree.nodes.len() as u32;
            first_leaf += triangles.len() as u32;
        }

        let pieces = || shapes.iter().flatten();
        let flags = pieces().fold(0, |all, piece| all | piece.flags());
        let has = |flag: u32| flags & flag != 0;
        let nodes = Buffer::joined(built.iter().map(|(tree, _)| &tree.nodes))?;
        let triangles = Buffer::joined(built.into_iter().map(|(_, triangles)| triangles))?;
        let shaded = pieces().filter(|_| has(layout::TRIANGLE_HAS_NORMALS | layout::TRIANGLE_HAS_UVS));
        let shading = Buffer::joined(shaded.map(|piece| piece.shading().collect::<Vec<_>>()))?;
        let with_extras = pieces().filter(|_| has(layout::TRIANGLE_HAS_EXTRAS));
        let extras = Buffer::joined(with_extras.map(|piece| piece.extras().collect::<Vec<_>>()))?;

        let deforms = pieces().any(|piece| piece.deformation.is_some());
        let keys = if deforms { pack_keys(pieces())? } else { [Buffer::empty(), Buffer::empty()] };
        let features = Features::from(deforms) * layout::FEATURE_DEFORMATION
            + Features::from(pieces().any(|piece| piece.mesh.round.is_some())) * layout::FEATURE_ROUND_PRIMITIVES
            + Features::from(has(layout::TRIANGLE_HAS_TANGENTS)) * layout::FEATURE_TANGENTS
            + Features::from(has(layout::TRIANGLE_HAS_EXTRAS)) * layout::FEATURE_VERTEX_EXTRAS;
        Ok(Self { shapes: placed, buffers: [nodes, triangles, shading, extras], keys, features })
    }
}
