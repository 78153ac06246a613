//! Lights and the environment, with the tables that sample them.

pub mod glow;
pub mod list;
pub mod sky;
mod tree;
