//! Blender's shader nodes, lowered to a graph with the meaning that Cycles gives them.

mod closures;
mod color;
mod context;
mod images;
mod inputs;
mod lower;
mod math;
mod node;
mod normals;
mod paths;
mod patterns;
mod sky;
mod tables;
mod texture_mapping;
mod tree;
mod value;
mod vector;
mod wiring;

pub use context::{Context, Owner};
pub use lower::lower;
pub use tree::Trees;
