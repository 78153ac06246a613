//! Node graphs for materials, lights and the world: one typed [`Graph`] that every format is lowered to, and the
//! [`Shader`] that it compiles to, which kernels/shader/interpreter.h runs.

mod arithmetic;
pub mod blender;
mod bump;
mod closure;
mod compile;
mod error;
mod graph;
mod hair;
mod ies;
mod images;
mod inputs;
mod lowered;
pub mod materialx;
mod numbers;
mod resources;
mod schedule;
mod spectrum;
mod surroundings;
#[cfg(test)]
mod tests;
mod value;

pub use closure::{Closure, Role};
pub use compile::Shader;
pub use error::{Error, Result};
pub use graph::Graph;
pub use ies::Photometry;
pub use inputs::Quantity;
pub use lowered::Lowered;
pub(crate) use numbers::Numbers;
pub use resources::{Attribute, ImageUse, MeshAttribute, Property};
pub use surroundings::{Carrier, DisplacementMethod, Surroundings};
pub use value::{Float, Vector};
