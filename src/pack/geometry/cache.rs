//! Reusing one frame's set of meshes, or else its trees, for the next.

use std::collections::HashMap;
use std::io;

use rayon::prelude::*;

use super::meshes::{GeometrySet, Piece};
use crate::scene::{ContentId, Mesh};

/// The last set that was built. Its trees are read back from its buffers, so they take no memory of their own.
#[derive(Default)]
pub struct GeometryCache(Option<(Key, GeometrySet)>);

/// All that a set is made from.
#[derive(PartialEq)]
struct Key {
    /// For each shape, the hash of its meshes, transforms and deformations, which is all that its tree is made from.
    trees: Vec<blake3::Hash>,
    /// The rest of each piece.
    surfaces: Vec<(u32, bool, bool)>,
}

impl GeometryCache {
    pub fn get(&mut self, shapes: &[Vec<Piece>]) -> io::Result<GeometrySet> {
        let key = Key {
            trees: shapes.par_iter().map(|pieces| tree_key(pieces)).collect(),
            surfaces: shapes.iter().flatten().map(|it| (it.material, it.has_lights, it.textured)).collect(),
        };
        let set = match self.0.take() {
            Some((known, set)) if known == key => set,
            last => {
                let known: HashMap<_, _> = last.iter().flat_map(|(key, _)| &key.trees).zip(0..).collect();
                let reused = |tree| Some(last.as_ref()?.1.tree_of(*known.get(tree)?));
                let trees = key.trees.par_iter().map(reused).collect();
                // Before the new set takes its memory.
                drop(last);
                GeometrySet::build(shapes, trees)?
            }
        };
        self.0 = Some((key, set.clone()));
        Ok(set)
    }
}

fn tree_key(pieces: &[Piece]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for piece in pieces {
        hasher.update(&piece.id.0).update(bytemuck::bytes_of(&piece.transform.to_cols_array()));
        piece.deformation.iter().for_each(|deformation| _ = hasher.update(&deformation.id.0));
    }
    hasher.finalize()
}

/// The id of a mesh that was made for one frame.
pub fn content_id(mesh: &Mesh) -> ContentId {
    // Strands, spheres and the boxes round grids are never made for one frame.
    let Mesh { positions, triangles, normals, tangents, uvs, colors, attributes, round: _, interior: _ } = mesh;
    use bytemuck::cast_slice as bytes;
    let arrays: [&[u8]; _] = [
        bytes(positions),
        bytes(triangles),
        bytes(normals),
        bytes(tangents),
        bytes(&uvs[0]),
        bytes(&uvs[1]),
        bytes(colors),
    ];
    let arrays: Vec<&[u8]> = arrays.into_iter().chain(attributes.iter().map(|it| bytes(&it.values))).collect();
    let hashes: Vec<[u8; 32]> = arrays.par_iter().map(|array| blake3::hash(array).into()).collect();
    ContentId(blake3::hash(hashes.as_flattened()).into())
}
