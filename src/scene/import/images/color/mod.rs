//! What a file says of its colours.

pub mod primaries;
mod space;
pub mod tags;

pub use space::{ColorSpace, Curve};
