//! MaterialX's primitive nodes, lowered to a graph. The exporter has flattened all others into these, the shading
//! models and UsdPreviewSurface among them.

mod bsdf;
mod colors;
mod context;
mod frame;
mod geometry;
mod hextiles;
mod images;
mod layers;
mod lobes;
mod lower;
mod math;
mod matrices;
mod media;
mod medium;
mod node;
mod patterns;
mod physics;
mod shaders;
mod surface;
#[cfg(test)]
mod tests;
mod tree;

pub use context::Context;
pub use lower::lower;
pub use surface::Surface;
pub use tree::Tree;
