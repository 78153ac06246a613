//! From the polygons of a file to clean triangle meshes.

pub mod clean;
pub mod points;
pub mod polygon;
pub mod surface;
mod tangents;

pub use tangents::Portable;
