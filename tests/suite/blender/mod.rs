//! Tests that need Blender. TILEFARM_BLENDER must be a Python that has `bpy`, which also builds their scenes: the
//! functions of tests/blender/AREA.py.

mod export;
mod extension;
mod film;
mod geometry;
pub mod harness;
pub mod jobs;
mod layers;
mod lights;
mod lobes;
mod paths;
mod shapes;
mod supervision;
mod textures;
mod volumes;
