//! Tests that need USD. TILEFARM_USD must be a Python that has `pxr` and `MaterialX`.

mod geometry;
mod harness;
mod jobs;
mod lights;
mod materials;
mod shot;
