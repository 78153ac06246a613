//! Lights and the environment, with the tables that sample them.

pub mod glow;
pub mod graphs;
mod lamps;
pub mod links;
pub mod list;
pub mod refit;
pub mod sky;
mod tree;
pub mod world;
