//! Materials, their textures, and the tables of their albedos.

pub mod surfaces;
pub mod textures;
