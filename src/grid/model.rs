//! A grid as OpenVDB holds one: leaves of 8³ voxels, and tiles of one value, over a background.
//!
//! A voxel's value lies at its whole coordinates. Being active only decides the extent: every value is interpolated.

use std::sync::Arc;

use glam::{Affine3A, BVec3, IVec3, Vec3};
use rayon::prelude::*;

pub(super) const LEAF_WIDTH: i32 = 8;
pub(super) const LEAF_VOXELS: usize = 512;
/// How many voxels away cubic interpolation sees one.
pub(super) const REACH: i32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Instances share it.
    pub(super) tree: Arc<Tree>,
    pub(super) to_object: Affine3A,
    /// Round the active voxels.
    pub(super) active: Option<VoxelBox>,
}

/// No two of its leaves and tiles overlap. Where there is one channel, a `Vec3` holds it three times.
#[derive(Debug, PartialEq)]
pub(super) struct Tree {
    pub channels: usize,
    pub background: Vec3,
    pub leaves: Vec<Leaf>,
    pub tiles: Vec<Tile>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Leaf {
    pub origin: IVec3,
    /// A bit for each voxel.
    pub active: [u8; LEAF_VOXELS / 8],
    /// The channels of each voxel, with z fastest.
    pub values: Vec<f32>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Tile {
    /// A multiple of the width, which is 8, 128 or 4,096.
    pub origin: IVec3,
    pub width: i32,
    pub value: Vec3,
    pub is_active: bool,
}

/// Both ends are inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct VoxelBox {
    pub least: IVec3,
    pub most: IVec3,
}

impl VoxelBox {
    pub fn cube(origin: IVec3, width: i32) -> Self {
        Self { least: origin, most: origin + (width - 1) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }
}

/// The coordinates of a slot in a cube that is `1 << bits` wide, with z fastest.
pub(super) fn place_of(slot: usize, bits: u32) -> IVec3 {
    IVec3::new(slot as i32 >> (2 * bits), slot as i32 >> bits, slot as i32) & ((1 << bits) - 1)
}

pub(super) fn is_set(mask: &[u8], slot: usize) -> bool {
    mask[slot / 8] >> (slot % 8) & 1 != 0
}

/// A value that interpolation cannot turn into an infinity or NaN.
pub(super) fn tamed(value: f32) -> f32 {
    if value.is_finite() { value.clamp(-1e30, 1e30) } else { 0.0 }
}

pub(super) fn widened(channels: &[f32]) -> Vec3 {
    if let [value] = channels { Vec3::splat(*value) } else { Vec3::from_slice(channels) }
}

impl Leaf {
    /// The coordinates and value of each, and whether it is active.
    pub fn voxels(&self) -> impl Iterator<Item = (IVec3, Vec3, bool)> {
        let values = self.values.chunks_exact(self.values.len() / LEAF_VOXELS).enumerate();
        values.map(|(slot, value)| (self.origin + place_of(slot, 3), widened(value), is_set(&self.active, slot)))
    }
}

impl Tree {
    /// Round all that is not plain background.
    pub fn extent(&self) -> Option<VoxelBox> {
        let leaves = self.leaves.iter().map(|leaf| VoxelBox::cube(leaf.origin, LEAF_WIDTH));
        leaves.chain(self.tiles.iter().map(|tile| VoxelBox::cube(tile.origin, tile.width))).reduce(VoxelBox::union)
    }

    fn active_extent(&self, counts: impl Fn(Vec3) -> bool + Sync) -> Option<VoxelBox> {
        let leaves = self.leaves.par_iter().filter_map(|leaf| {
            let active = leaf.voxels().filter(|&(_, value, is_active)| is_active && counts(value));
            active.map(|(voxel, ..)| VoxelBox::cube(voxel, 1)).reduce(VoxelBox::union)
        });
        let tiles = self.tiles.iter().filter(|tile| tile.is_active && counts(tile.value));
        let tiles = tiles.map(|tile| VoxelBox::cube(tile.origin, tile.width));
        tiles.chain(leaves.reduce_with(VoxelBox::union)).reduce(VoxelBox::union)
    }
}

impl Grid {
    pub(super) fn new(tree: Tree, to_object: Affine3A) -> Self {
        Self { active: tree.active_extent(|_| true), tree: Arc::new(tree), to_object }
    }

    /// `values` has 1 or 3 channels for every voxel, with x fastest. A voxel within `clipping` of 0 becomes 0.
    pub fn from_dense(size: [usize; 3], channels: usize, values: &[f32], to_object: Affine3A, clipping: f32) -> Self {
        assert!(matches!(channels, 1 | 3) && values.len() == size.iter().product::<usize>() * channels);
        let [across, along, up] = size.map(|voxels| voxels.div_ceil(LEAF_WIDTH as usize));
        let leaf = |number: usize| {
            let place = [number % across, number / across % along, number / (across * along)];
            let origin = IVec3::from_array(place.map(|leaves| leaves as i32 * LEAF_WIDTH));
            let mut leaf = Leaf { origin, active: [0; _], values: vec![0.0; LEAF_VOXELS * channels] };
            for (slot, kept) in leaf.values.chunks_exact_mut(channels).enumerate() {
                let [x, y, z] = (origin + place_of(slot, 3)).to_array().map(|coordinate| coordinate as usize);
                if x >= size[0] || y >= size[1] || z >= size[2] {
                    continue;
                }
                let value = widened(&values[((z * size[1] + y) * size[0] + x) * channels..][..channels]).map(tamed);
                if value.abs().max_element() > clipping {
                    kept.copy_from_slice(&value.to_array()[..channels]);
                    leaf.active[slot / 8] |= 1 << (slot % 8);
                }
            }
            leaf.active.iter().any(|&bits| bits != 0).then_some(leaf)
        };
        let leaves = (0..across * along * up).into_par_iter().filter_map(leaf).collect();
        Self::new(Tree { channels, background: Vec3::ZERO, leaves, tiles: Vec::new() }, to_object)
    }

    /// As Cycles clips a volume object: voxels within `clipping` of 0 keep their values, but no longer widen it.
    pub fn clipped(mut self, clipping: f32) -> Self {
        if clipping > 0.0 {
            self.active = self.tree.active_extent(|value| value.abs().max_element() > clipping);
        }
        self
    }

    /// The same voxels, where `by` takes them.
    pub fn placed(self, by: Affine3A) -> Self {
        Self { to_object: by * self.to_object, ..self }
    }

    pub fn channels(&self) -> usize {
        self.tree.channels
    }

    /// The shortest edge of a voxel, in object space.
    pub fn voxel_size(&self) -> f32 {
        (0..3).map(|axis| self.to_object.matrix3.col(axis).length()).fold(f32::INFINITY, f32::min)
    }

    /// An object-space box round all that interpolation can see of the active values, and all that the kernels'
    /// `is_near_active` accepts. As in Cycles, that reaches a voxel further on the far side.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let active = self.active?;
        let (least, most) = ((active.least - REACH).as_vec3(), (active.most + REACH + 1).as_vec3());
        let corners = (0..8).map(|bits| BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0));
        let corners = corners.map(|is_far| self.to_object.transform_point3(Vec3::select(is_far, most, least)));
        Some(corners.fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[least, most], it| [least.min(it), most.max(it)]))
    }
}
