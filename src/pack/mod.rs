//! A scene at one time, as the flat arrays that kernels read.
//!
//! A pack is the same to the byte on any host and at any number of threads, and whatever frames came before it.

mod buffer;
mod camera;
mod displacement;
mod geometry;
mod lights;
mod materials;
mod memo;
mod packed;
mod packer;
mod passes;
mod probes;
mod rays;
#[cfg(test)]
mod tests;
mod volumes;
mod world;

pub use buffer::{Buffer, ContentHash};
pub use packed::Pack;
pub use packer::{PackError, Packer};
pub use probes::glass::share_lost_in_glass;
