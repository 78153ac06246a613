//! The scene source of glTF, OBJ, PLY and STL files. It reads them once, and evaluates their animation itself.

mod asset;
mod bounds;
mod evaluate;
mod far;
mod looks;
mod open;
mod overrides;
mod source;
mod spin;
mod turntable;

pub use source::{FileSource, animated_span};
