//! Tiles, sums and units of work.
//!
//! A [`Film`] is one frame's sums. Every channel is reduced in a way that no order of work can change, and every tile
//! knows the set of samples that it holds, so a unit is counted once or not at all.

mod blocks;
mod channel;
mod fingerprint;
mod grid;
pub mod ids;
mod image_version;
mod patches;
mod pixel;
mod region;
mod samples;
mod shard;
mod sums;
#[cfg(test)]
pub mod tests;
mod tile;
mod unit;

pub use blocks::TileBlocks;
pub use channel::{BLOCK_WORDS, Block, Channel, Channels};
pub use fingerprint::Fingerprint;
pub use grid::{Grid, TileId};
pub use image_version::ImageVersion;
pub use patches::{PATCH_SIDE, Patches};
pub use pixel::Pixel;
pub use region::{Region, Resolution};
pub use samples::SampleSet;
pub use shard::Shard;
pub use sums::Film;
pub use tile::{Contributor, Skipped, Tile};
pub use unit::{FRACTION_BITS, MAX_UNIT_SAMPLES, Rect, SampleRange, Unit};
