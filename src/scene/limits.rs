//! The largest scenes that are accepted. Each is checked against what a file declares, before memory is spent on it.

use super::error::{Result, ensure};

/// Not counting the copies that instances make.
pub const MAX_TRIANGLES: usize = 250_000_000;
/// Vertices times morph targets, in a file. A sparse target takes no room there, but all of it does in memory.
pub const MAX_MORPHED_VERTICES: usize = 500_000_000;
pub const MAX_INSTANCES: usize = 10_000_000;
/// A packed triangle has 19 bits for its material.
pub const MAX_MATERIALS: usize = 500_000;
/// Cutting a concave polygon into triangles takes time that grows with the square of this.
pub const MAX_POLYGON_CORNERS: usize = 20_000;
pub const MAX_IMAGE_SIDE: usize = 32_768;
/// A 32K equirectangular map.
pub const MAX_IMAGE_TEXELS: usize = 1 << 29;
/// Beyond this, the square of a triangle's area overflows an `f32`.
pub const MAX_COORDINATE: f32 = 1e9;
/// Colours and strengths are held below this, so that the product of two is finite.
pub const MAX_FACTOR: f32 = 1e15;

pub fn check_triangles(count: usize) -> Result<()> {
    ensure!(count <= MAX_TRIANGLES, "{count} triangles are over the limit of {MAX_TRIANGLES}; use instances");
    Ok(())
}

pub fn check_morphed_vertices(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_MORPHED_VERTICES,
        "vertices times morph targets come to {count}, over the limit of {MAX_MORPHED_VERTICES}; remove unused targets"
    );
    Ok(())
}

pub fn check_instances(count: usize) -> Result<()> {
    ensure!(count <= MAX_INSTANCES, "{count} instances are over the limit of {MAX_INSTANCES}");
    Ok(())
}

pub fn check_materials(count: usize) -> Result<()> {
    ensure!(count <= MAX_MATERIALS, "{count} materials are over the limit of {MAX_MATERIALS}; share them");
    Ok(())
}

/// Over the files of a shot that have been counted so far.
#[derive(Default)]
pub struct Totals {
    instances: usize,
    materials: usize,
}

impl Totals {
    pub fn add_instances(&mut self, count: usize) -> Result<()> {
        self.instances = self.instances.saturating_add(count);
        check_instances(self.instances)
    }

    pub fn add_materials(&mut self, count: usize) -> Result<()> {
        self.materials += count;
        check_materials(self.materials)
    }
}

pub fn check_image(width: usize, height: usize) -> Result<()> {
    ensure!(width > 0 && height > 0, "the image has no pixels");
    ensure!(
        width.max(height) <= MAX_IMAGE_SIDE && width * height <= MAX_IMAGE_TEXELS,
        "{width} x {height} pixels are over the limit of {MAX_IMAGE_SIDE} a side and {MAX_IMAGE_TEXELS} in all; \
         scale the image down"
    );
    Ok(())
}
