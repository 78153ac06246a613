//! Materials, their textures, and the tables of their albedos.

mod programs;
pub mod surfaces;
pub mod textures;
