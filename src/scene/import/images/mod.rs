//! Textures and environment maps. Readers only say which textures they want; those still wanted at the end are decoded
//! together, and converted for the slots that they are in.

mod color;
mod convert;
pub mod environment;
pub(in crate::scene) mod formats;
mod recipe;
mod source;
pub mod udim;
mod used;

pub use recipe::Recipe;
pub use source::{Content, Reading, Source};
pub use used::{decode_used, drop_missing};
