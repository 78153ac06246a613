//! Sparse grids of voxels, for volumes: read from OpenVDB files or dense arrays, bounded, and packed for a device.

mod model;
mod pack;
mod peaks;
#[cfg(test)]
mod tests;
mod vdb;

pub use model::Grid;
pub use vdb::read_vdb;
