//! Catmull-Clark subdivision surfaces, diced into watertight triangles as finely as each place needs.
//!
//! `layout` decides where on each face the points go, `surface` says where in space that is, and `triangles` joins
//! them. The rules are OpenSubdiv's, and the density is that of Cycles.

mod cage;
mod camera;
mod layout;
mod ring;
mod segments;
mod surface;
mod topology;
mod triangles;

#[cfg(test)]
mod tests;

pub use cage::{Cage, Primvar, Rule, Scheme};
pub use camera::{DicingCamera, DicingProjection};
pub use segments::Rate;
pub use triangles::Diced;

use layout::Layout;
use surface::Surface;
use topology::Topology;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("its subdivision cage is damaged: {0}")]
    Damaged(String),
    #[error(
        "subdividing it would make about {count} triangles, and there is room for {most}; \
         raise its dicing rate, or lower its subdivision levels"
    )]
    TooManyTriangles { count: u64, most: usize },
}

/// Loose points, and faces with fewer than three corners, are left out.
pub fn dice(cage: &Cage, rate: &Rate, most_triangles: usize) -> Result<Diced, Error> {
    cage.check().map_err(Error::Damaged)?;
    let topology = Topology::new(cage);
    let positions = Surface::of_positions(cage, &topology);
    // Each corner of each triangle must have a 32-bit index.
    let most = most_triangles.min(u32::MAX as usize / 3);
    match Layout::new(&positions, rate, 0, most) {
        Some(layout) => Ok(triangles::build(cage, &positions, &layout)),
        None => Err(Error::TooManyTriangles { count: layout::estimate(&positions, rate).max(most as u64 + 1), most }),
    }
}
