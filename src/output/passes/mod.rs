//! What an EXR holds beside its image: passes, Cryptomatte and the camera's matrices.

mod cryptomatte;
mod cycles;
mod layer;
mod layers;
pub mod matrices;

pub use cryptomatte::attribute_name;
pub use layer::Layers;
pub use layers::{DEPTH_OF_SKY, OBJECT_MATTES};
