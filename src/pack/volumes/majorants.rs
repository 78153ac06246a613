//! A coarse lattice of majorants for each volume that varies, found by running its graph at a few points of each cell.
//!
//! They may be too low, which costs noise and no bias. But one that is 0 must be right.

use std::io;

use bytemuck::Zeroable;
use glam::{Affine3A, UVec3, Vec2, Vec3};
use rayon::prelude::*;

use crate::kernel::host::HostScene;
use crate::kernel::layout::{self, Frame, Volume};
use crate::pack::buffer::ContentHash;
use crate::pack::memo::Memo;
use crate::pack::{Buffer, Pack};
use crate::scene::{Bounds, Interior};

/// Runs of the graph: for one volume with grids, for one without, and for all of a frame's.
const MOST_POINTS: [usize; 3] = [128 * 128 * 128, 48 * 48 * 48, 1 << 22];
/// A cell of a grid's lattice has at least this many voxels each way.
const LEAST_VOXELS: f32 = 4.0;
/// For what lies between the points, and for what may reach in from the next cell.
const MARGIN: f32 = 1.3;
const NEIGHBOURS_SHARE: f32 = 0.15;
/// The fewest collisions across a whole volume where it may not be empty, and where it glows.
const LEAST_COLLISIONS: [f32; 2] = [1.0, 24.0];

/// By all that the graphs may read.
pub type MajorantsMemo = Memo<(Frame, Vec<ContentHash>), Buffer>;

pub struct Lattice<'a> {
    /// Its volume's place in `SLOT_VOLUMES`.
    pub number: u32,
    /// In its object's space.
    pub bounds: Bounds,
    pub to_world: Affine3A,
    pub interior: Option<&'a Interior>,
}

/// Gives the pack its records, each with its lattice if it has one.
pub fn add(
    pack: &mut Pack,
    mut records: Vec<Volume>,
    lattices: &[Lattice],
    memo: &mut MajorantsMemo,
) -> io::Result<()> {
    let (mut end, share) = (0, (MOST_POINTS[2] / lattices.len().max(1)).max(1));
    let cells: Vec<_> = lattices.iter().map(|lattice| lattice.cells(share)).collect();
    for (lattice, cells) in lattices.iter().zip(&cells) {
        let record = &mut records[lattice.number as usize];
        (record.first_cell, record.cells, record.least) = (end, cells.to_array(), lattice.bounds.min.into());
        record.cells_per_unit = (cells.as_vec3() / lattice.size()).into();
        end += cells.element_product();
    }
    pack.buffers[layout::SLOT_VOLUMES as usize] = Buffer::new(&records)?;

    // They get no camera, so that they serve for as long as the rest stands still.
    let features = pack.frame.features & !layout::FEATURE_CAMERA_MOTION & !layout::FEATURE_CAMERA_IN_VOLUME;
    let alone = Pack {
        frame: Frame { features, shutter: pack.frame.shutter, ..Frame::zeroed() },
        buffers: pack.buffers.clone(),
    };
    let read = (0..layout::SLOT_COUNT).filter(|&slot| slot != layout::SLOT_CAMERAS);
    let key = (alone.frame, read.map(|slot| alone.buffers[slot as usize].hash()).collect());
    pack.buffers[layout::SLOT_MAJORANTS as usize] = memo.get(key, || {
        let measure = |(lattice, &cells): (&Lattice, &UVec3)| lattice.measure(&alone.on_host(), cells);
        Buffer::joined(lattices.par_iter().zip(&cells).map(measure).collect::<Vec<_>>())
    })?;
    Ok(())
}

/// Of a lattice of this size, with x running fastest.
fn places(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.element_product())
        .map(move |index| UVec3::new(index % size.x, index / size.x % size.y, index / size.x / size.y))
}

fn index_of(place: UVec3, size: UVec3) -> usize {
    ((place.z * size.y + place.y) * size.x + place.x) as usize
}

impl Lattice<'_> {
    fn size(&self) -> Vec3 {
        let size = self.bounds.max - self.bounds.min;
        size.max(Vec3::splat((size.max_element() * 1e-4).max(1e-12)))
    }

    /// How many points apart a cell's corners are. A pattern is dear to run at a collision, so its cells are as fine as can be.
    fn points_across(&self) -> u32 {
        if self.interior.is_some() { 2 } else { 1 }
    }

    /// About as long each way in the world, and with no more than `share` points in all.
    fn cells(&self, share: usize) -> UVec3 {
        let most = MOST_POINTS[usize::from(self.interior.is_none())].min(share) as u32 / self.points_across().pow(3);
        let scale =
            Vec3::from([self.to_world.x_axis, self.to_world.y_axis, self.to_world.z_axis].map(|axis| axis.length()));
        let voxel = self.interior.iter().flat_map(|it| &it.grids).map(|(_, grid)| grid.voxel_size()).reduce(f32::min);
        let finest = voxel.map_or(Vec3::MAX, |voxel| self.size() / (voxel * LEAST_VOXELS));
        let shape = self.size() * scale / (self.size() * scale).max_element();
        let with_side = |side: u32| (shape * side as f32).min(finest).ceil().as_uvec3().max(UVec3::ONE);
        (1..=256).map(with_side).take_while(|cells| cells.element_product() <= most).last().unwrap_or(UVec3::ONE)
    }

    fn measure(&self, scene: &HostScene, cells: UVec3) -> Vec<f32> {
        let at = |points: &[Vec3]| -> Vec<Vec2> {
            // SAFETY: the pack has this volume's record.
            points
                .par_chunks(1024)
                .flat_map_iter(|points| unsafe { scene.measure_volume(self.number, points) })
                .collect()
        };
        let across = self.points_across();
        let (points, step) = (cells * across + 1, self.size() / (cells * across).as_vec3());
        let found = at(&Vec::from_iter(places(points).map(|place| self.bounds.min + place.as_vec3() * step)));
        let in_cell = |cell: UVec3| {
            places(UVec3::splat(across + 1))
                .map(|it| found[index_of(cell * across + it, points)])
                .fold(Vec2::ZERO, Vec2::max)
        };
        let mut most: Vec<_> = places(cells).map(in_cell).collect();
        let mut may_be_filled: Vec<_> =
            most.iter().map(|&most| self.interior.is_none() || most != Vec2::ZERO).collect();
        for (_, grid) in self.interior.iter().flat_map(|interior| &interior.grids) {
            let peaks =
                grid.peaks(self.bounds.min, self.bounds.min + self.size(), cells.to_array().map(|it| it as usize));
            let filled = (0..peaks.len()).filter(|&cell| peaks[cell].is_some());
            for (cell, found) in filled.zip(at(&Vec::from_iter(peaks.iter().flatten().copied()))) {
                (most[cell], may_be_filled[cell]) = (most[cell].max(found), true);
            }
        }

        let across = self.to_world.transform_vector3(self.size()).length().max(1e-12);
        let majorant = |cell: UVec3| {
            let beside =
                UVec3::AXES.into_iter().flat_map(|axis| [cell.saturating_sub(axis), (cell + axis).min(cells - 1)]);
            let (own, near) =
                (index_of(cell, cells), beside.map(|it| most[index_of(it, cells)]).fold(Vec2::ZERO, Vec2::max));
            let least = LEAST_COLLISIONS[usize::from(most[own].y.max(near.y) > 0.0)] / across;
            if may_be_filled[own] {
                (most[own].x * MARGIN).max(near.x * NEIGHBOURS_SHARE).max(least).min(1e12)
            } else {
                0.0
            }
        };
        places(cells).map(majorant).collect()
    }
}
