//! Grids against what OpenVDB wrote. scripts/generate/make_test_grids.py makes the samples.

mod fuzz;
mod lattice;
mod reading;

use glam::{Affine3A, IVec3, UVec3, Vec3};

use super::model::widened;
use super::*;

const TYPES: &[u8] = include_bytes!("../samples/types.vdb");
const SHAPES: &[u8] = include_bytes!("../samples/shapes.vdb");
const ZIPPED: &[u8] = include_bytes!("../samples/zipped.vdb");
const FRUSTUM: &[u8] = include_bytes!("../samples/frustum.vdb");

fn named(file: &[u8], name: &str) -> Grid {
    let mut grids = read_vdb(file, &|it| it == name).unwrap();
    assert_eq!(grids.len(), 1);
    grids.remove(0).1
}

/// The nearest voxel of a packed grid, found as the kernels find it.
fn look_up(words: &[u32], position: Vec3) -> Vec3 {
    let to_voxels = Affine3A::from_cols_slice(bytemuck::cast_slice(&words[..12]));
    let voxel = to_voxels.transform_point3(position).round().as_ivec3().as_uvec3();
    let (block, blocks, channels) = (voxel / 128, UVec3::from_slice(&words[12..]), words[15]);
    let slot = |place: UVec3, size: UVec3| (place.x * size.y + place.y) * size.z + place.z;
    let mut link = if block.cmplt(blocks).all() { words[24 + slot(block, blocks) as usize] } else { words[22] };
    if link & 1 == 1 {
        link = words[(link / 2 + slot(voxel / 8 % 16, UVec3::splat(16))) as usize];
    }
    let first = link / 2 + (link & 1) * channels * slot(voxel % 8, UVec3::splat(8));
    widened(bytemuck::cast_slice(&words[first as usize..][..channels as usize]))
}

/// With x fastest.
fn voxels_of(size: IVec3) -> impl Iterator<Item = IVec3> {
    (0..size.element_product()).map(move |n| IVec3::new(n % size.x, n / size.x % size.y, n / (size.x * size.y)))
}
