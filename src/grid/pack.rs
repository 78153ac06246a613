//! A grid as the run of words that kernels/volume/grid.h reads.
//!
//! After the header comes a dense table with a link for each block of 128³ voxels. A block has a link for each of its
//! 16³ leaves. A link is twice an offset from the header, plus 1 if a block or leaf lies there and not a lone value.

use std::collections::HashMap;

use glam::{DAffine3, IVec3, Vec3};

use super::model::{Grid, LEAF_WIDTH, VoxelBox, widened};

const BLOCK_BITS: i32 = 7;
const BLOCK_LINKS: usize = 4096;
const HEADER_WORDS: usize = 24;

/// The first block, and how many there are along each axis.
pub(super) fn table_over(extent: Option<VoxelBox>) -> (IVec3, IVec3) {
    extent.map_or((IVec3::ZERO, IVec3::ZERO), |VoxelBox { least, most }| {
        (least >> BLOCK_BITS, (most >> BLOCK_BITS) - (least >> BLOCK_BITS) + 1)
    })
}

struct Packer {
    words: Vec<u32>,
    channels: usize,
    first_block: IVec3,
    blocks: IVec3,
    constants: HashMap<[u32; 3], u32>,
}

impl Packer {
    fn next_link(&self) -> u32 {
        u32::try_from(2 * self.words.len()).expect("the limits on a grid keep it below 8 GiB")
    }

    fn constant(&mut self, value: Vec3) -> u32 {
        let (bits, link) = (value.to_array().map(f32::to_bits), self.next_link());
        *self.constants.entry(bits).or_insert_with(|| {
            self.words.extend(&bits[..self.channels]);
            link
        })
    }

    fn table_slot(&self, block: IVec3) -> usize {
        let place = block - self.first_block;
        HEADER_WORDS + ((place.x * self.blocks.y + place.y) * self.blocks.z + place.z) as usize
    }

    /// Where the link to the leaf at `origin` belongs. The first leaf of a block makes the block.
    fn leaf_slot(&mut self, origin: IVec3) -> usize {
        let slot = self.table_slot(origin >> BLOCK_BITS);
        let background = self.words[slot];
        if background & 1 == 0 {
            self.words[slot] = self.next_link() | 1;
            self.words.resize(self.words.len() + BLOCK_LINKS, background);
        }
        let place: IVec3 = origin >> 3 & 15;
        (self.words[slot] / 2) as usize + (place.x << 8 | place.y << 4 | place.z) as usize
    }

    fn fill(&mut self, origin: IVec3, width: i32, value: Vec3) {
        let link = self.constant(value);
        if width == LEAF_WIDTH {
            let slot = self.leaf_slot(origin);
            self.words[slot] = link;
            return;
        }
        let blocks = width >> BLOCK_BITS;
        for row in 0..blocks * blocks {
            let slot = self.table_slot((origin >> BLOCK_BITS) + IVec3::new(row / blocks, row % blocks, 0));
            self.words[slot..][..blocks as usize].fill(link);
        }
    }
}

impl Grid {
    /// The words may lie anywhere that is aligned to 16 bytes, and their number is a multiple of 4.
    pub fn pack(&self) -> Vec<u32> {
        let tree = &*self.tree;
        let (first_block, blocks) = table_over(tree.extent());
        let words = vec![0; HEADER_WORDS + blocks.element_product() as usize];
        let mut packer = Packer { words, channels: tree.channels, first_block, blocks, constants: HashMap::new() };
        let table = HEADER_WORDS..packer.words.len();
        let background = packer.constant(tree.background);
        packer.words[table].fill(background);

        for tile in tree.tiles.iter().filter(|tile| tile.value != tree.background) {
            packer.fill(tile.origin, tile.width, tile.value);
        }
        for leaf in &tree.leaves {
            let first = &leaf.values[..tree.channels];
            if leaf.values.chunks_exact(tree.channels).any(|value| value != first) {
                let slot = packer.leaf_slot(leaf.origin);
                packer.words[slot] = packer.next_link() | 1;
                packer.words.extend_from_slice(bytemuck::cast_slice(&leaf.values));
            } else if widened(first) != tree.background {
                packer.fill(leaf.origin, LEAF_WIDTH, widened(first));
            }
        }

        // The kernels count voxels from the table's corner.
        let corner = first_block << BLOCK_BITS;
        let to_table = DAffine3::from_translation(-corner.as_dvec3()) * self.to_object.as_daffine3().inverse();
        let active =
            self.active.map_or([Vec3::MAX, Vec3::MIN], |it| [it.least, it.most].map(|v| (v - corner).as_vec3()));
        let mut words = packer.words;
        words[..12].copy_from_slice(&to_table.to_cols_array().map(|number| (number as f32).to_bits()));
        words[12..15].copy_from_slice(&blocks.as_uvec3().to_array());
        words[15] = tree.channels as u32;
        words[16..22].copy_from_slice(bytemuck::cast_slice(&active));
        words[22] = background;
        words.resize(words.len().next_multiple_of(4), 0);
        words
    }
}
