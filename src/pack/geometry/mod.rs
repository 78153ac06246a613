//! Meshes, the instances that place them, and the trees over both.

pub mod arrangement;
pub mod bvh;
pub mod cache;
pub mod instances;
pub mod meshes;
pub mod objects;
pub mod places;
mod rounds;
