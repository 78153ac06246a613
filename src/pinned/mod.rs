//! Tiny scenes that between them use every feature, and the hash of the sums that each must give on any device.
//!
//! The tests hold the CPU and the GPU's queue logic to these hashes, and `devices --self-check` holds a real card to
//! them. scenes.yaml describes the scenes, and pins.txt has their hashes.

mod catalogue;
mod files;
mod shapes;
mod sums;
#[cfg(test)]
mod tests;

pub use catalogue::{PinnedScene, pack_first_frame, scenes};
pub use files::Result;
pub use sums::{hash, render_on_host, units};
