//! What an EXR holds beside its image: passes, Cryptomatte and the camera's matrices.

mod cryptomatte;
mod cycles;
mod layer;
mod layers;
mod matrices;

pub use layer::Layers;
