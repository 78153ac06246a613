//! Lights and the environment, with the tables that sample them.

pub mod list;
pub mod sky;
mod tree;
