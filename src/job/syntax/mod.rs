//! A manifest as it is written, before any key has a meaning.

pub mod spelling;
mod tree;
pub mod yaml;

pub use tree::{Entry, Flag, Node, Origin, Problem, Value, quote};
