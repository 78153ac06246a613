//! Textures and environment maps. Readers only say which textures they want; those still wanted at the end are decoded
//! together.

pub mod environment;
mod primaries;
mod recipe;
mod used;

pub use recipe::{Content, Recipe, Source};
pub use used::{decode_used, drop_missing};
