//! Building the compressed eight-wide trees that kernels/trace/bvh.h walks.

mod binary;
mod bounds;
mod build;
mod split;
mod wide;

pub use bounds::Bounds;
pub use split::Reference;
pub use wide::Tree;
