//! A grid's tree: a root, nodes of 32³ and of 16³ slots, and leaves. The leaves' values follow all the rest.

use std::collections::HashSet;

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::input::{Input, Result};
use super::values::{Encoding, Scalar, ValueType};
use crate::grid::model::{LEAF_VOXELS, LEAF_WIDTH, Leaf, Tile, Tree, is_set, place_of, widened};
use crate::grid::pack::table_over;

const ROOT_SLOT_WIDTH: i32 = 4096;
const MASK_BYTES: usize = LEAF_VOXELS / 8;

// Together these keep a packed grid within the 8 GiB that its links can span.
const MOST_LEAF_VALUES: usize = 1 << 30;
const MOST_SLOTS: usize = 3 << 26;
const MOST_BLOCKS: i64 = 1 << 24;
/// Beyond this a float cannot tell the parts of a voxel apart.
const FURTHEST_VOXEL: i32 = 1 << 22;
const CURE: &str = "resample it with larger voxels, or split it";

struct Topology {
    encoding: Encoding,
    tiles: Vec<Tile>,
    leaf_origins: Vec<IVec3>,
    /// In all the nodes so far.
    slots: usize,
}

impl Topology {
    fn add_tile(&mut self, origin: IVec3, width: i32, value: Vec3, is_active: bool) {
        if is_active || value != self.encoding.background {
            self.tiles.push(Tile { origin, width, value, is_active });
        }
    }

    fn read_node(&mut self, input: &mut Input, origin: IVec3, width: i32) -> Result<()> {
        let channels = self.encoding.value_type.channels;
        if width == LEAF_WIDTH {
            self.leaf_origins.push(origin);
            if self.leaf_origins.len() * LEAF_VOXELS * channels > MOST_LEAF_VALUES {
                return Err(input.unsupported(format!("its leaves hold more than {MOST_LEAF_VALUES} numbers"), CURE));
            }
            // The mask comes again with the values.
            return input.take(MASK_BYTES).map(drop);
        }
        let bits = if width == ROOT_SLOT_WIDTH { 5 } else { 4 };
        let (slots, slot_width) = (1 << (3 * bits), width >> bits);
        self.slots += slots;
        if self.slots > MOST_SLOTS {
            return Err(input.unsupported(format!("its nodes have more than {MOST_SLOTS} slots"), CURE));
        }
        let (children, active) = (input.take(slots / 8)?, input.take(slots / 8)?);
        let values = self.encoding.decode(&self.encoding.locate(input, active)?)?;
        for (slot, value) in values.chunks_exact(channels).enumerate() {
            let origin = origin + place_of(slot, bits) * slot_width;
            if is_set(children, slot) {
                self.read_node(input, origin, slot_width)?;
            } else {
                self.add_tile(origin, slot_width, widened(value), is_set(active, slot));
            }
        }
        Ok(())
    }

    fn read_root(&mut self, input: &mut Input) -> Result<()> {
        let (tiles, children) = (u64::from(input.u32()?), u64::from(input.u32()?));
        let mut taken = HashSet::new();
        for number in 0..tiles + children {
            let start = *input;
            let origin = IVec3::from_array(bytemuck::cast(input.array::<12>()?));
            if origin % ROOT_SLOT_WIDTH != IVec3::ZERO || !taken.insert(origin) {
                return Err(start.damaged(format!("the node at {origin} overlaps another's place")));
            }
            if origin.min_element() < -FURTHEST_VOXEL || origin.max_element() >= FURTHEST_VOXEL {
                let what = format!("the node at {origin} is more than {FURTHEST_VOXEL} voxels from the origin");
                return Err(start.unsupported(what, "move the offset into the grid's transform"));
            }
            if number < tiles {
                let value = self.encoding.value_type.read_one(input)?;
                self.add_tile(origin, ROOT_SLOT_WIDTH, value, input.u8()? != 0);
            } else {
                self.read_node(input, origin, ROOT_SLOT_WIDTH)?;
            }
        }
        Ok(())
    }

    fn read_leaves(&self, input: &mut Input) -> Result<Vec<Leaf>> {
        let origins = self.leaf_origins.iter().copied();
        let scalar = self.encoding.value_type.scalar;
        if matches!(scalar, Scalar::Bool | Scalar::Mask) {
            return origins.map(|origin| read_leaf_of_bits(input, origin, scalar)).collect();
        }
        let locate = |origin| {
            let active = input.take(MASK_BYTES)?;
            Ok((origin, bytemuck::pod_read_unaligned(active), self.encoding.locate(input, active)?))
        };
        let stored = origins.map(locate).collect::<Result<Vec<_>>>()?;
        let decoded = stored.into_par_iter().map(|(origin, active, stored)| {
            self.encoding.decode(&stored).map(|values| Leaf { origin, active, values })
        });
        // In two steps, so that the error is the first in the file whichever thread is quickest.
        decoded.collect::<Vec<_>>().into_iter().collect()
    }
}

fn read_leaf_of_bits(input: &mut Input, origin: IVec3, scalar: Scalar) -> Result<Leaf> {
    let active = input.array()?;
    let _origin = input.take(12)?;
    let bits = if scalar == Scalar::Mask { active } else { input.array()? };
    Ok(Leaf { origin, active, values: (0..LEAF_VOXELS).map(|slot| f32::from(is_set(&bits, slot))).collect() })
}

pub fn read(input: &mut Input, value_type: ValueType, compression: u32) -> Result<Tree> {
    let start = *input;
    if input.u32()? != 1 {
        return Err(start.damaged("its tree does not have one buffer"));
    }
    let background = value_type.read_one(input)?;
    let encoding = Encoding { value_type, compression, background };
    let mut topology = Topology { encoding, tiles: Vec::new(), leaf_origins: Vec::new(), slots: 0 };
    topology.read_root(input)?;
    let leaves = topology.read_leaves(input)?;
    let tree = Tree { channels: value_type.channels, background, leaves, tiles: topology.tiles };
    let (_, blocks) = table_over(tree.extent());
    if blocks.as_i64vec3().element_product() > MOST_BLOCKS {
        let what = format!("it spans {} voxels, a larger box than the limit of 32768³", blocks * 128);
        return Err(start.unsupported(what, CURE));
    }
    Ok(tree)
}
