use glam::Quat;

use super::*;

const SIZE: IVec3 = IVec3::new(21, 13, 18);

fn turned() -> Affine3A {
    let turn = Quat::from_axis_angle(Vec3::new(2.0, 3.0, 6.0) / 7.0, 0.7);
    Affine3A::from_scale_rotation_translation(Vec3::new(0.1, 0.2, 0.15), turn, Vec3::new(3.0, -1.0, 2.0))
}

/// One voxel in 29 has a value, and no two are alike.
fn speckle(voxel: IVec3) -> f32 {
    let scrambled = (voxel.x + SIZE.x * (voxel.y + SIZE.y * voxel.z) + 1) * 2503 % 5003;
    if scrambled % 29 == 0 { scrambled as f32 } else { 0.0 }
}

fn dense(size: IVec3, to_object: Affine3A, clipping: f32, value: impl Fn(IVec3) -> f32) -> Grid {
    let values: Vec<f32> = voxels_of(size).map(value).collect();
    Grid::from_dense(size.to_array().map(|it| it as usize), 1, &values, to_object, clipping)
}

#[test]
fn a_dense_array_keeps_its_values_above_the_clipping() {
    let values: Vec<Vec3> = voxels_of(SIZE).map(|voxel| Vec3::new(1.0, -speckle(voxel), f32::NAN)).collect();
    let words = Grid::from_dense([21, 13, 18], 3, bytemuck::cast_slice(&values), turned(), 100.0).pack();
    for voxel in voxels_of(SIZE) {
        let expected = if speckle(voxel) > 100.0 { Vec3::new(1.0, -speckle(voxel), 0.0) } else { Vec3::ZERO };
        assert_eq!(look_up(&words, turned().transform_point3(voxel.as_vec3())), expected, "at {voxel}");
    }
}

#[test]
fn a_wide_grid_with_little_in_it_is_small() {
    let grid = dense(IVec3::new(4096, 8, 8), Affine3A::IDENTITY, 0.0, |voxel| f32::from(voxel.x % 4095 == 0));
    assert_eq!(grid.tree.leaves.len(), 2);
    assert!(grid.pack().len() < 10_000);
}

#[test]
fn an_empty_grid_has_no_bounds_and_no_peaks() {
    let grid = dense(SIZE, turned(), 0.5, |_| 0.5);
    assert_eq!(grid.bounds(), None);
    assert_eq!(grid.peaks(Vec3::splat(-9.0), Vec3::splat(9.0), [2; 3]), [None; 8]);
    assert_eq!(look_up(&grid.pack(), turned().translation.into()), Vec3::ZERO);
}

#[test]
fn clipping_narrows_the_bounds_and_changes_no_value() {
    let value = |voxel: IVec3| if voxel == IVec3::new(4, 5, 6) { -1.0 } else { 0.25 };
    let grid = dense(SIZE, Affine3A::from_scale(Vec3::new(1.0, 2.0, -1.0)), 0.0, value);
    assert_eq!(grid.bounds(), Some([Vec3::new(-2.0, -4.0, -20.0), Vec3::new(23.0, 30.0, 2.0)]));
    let clipped = grid.clipped(0.25);
    assert_eq!(clipped.bounds(), Some([Vec3::new(2.0, 6.0, -9.0), Vec3::new(7.0, 16.0, -4.0)]));
    assert_eq!(look_up(&clipped.pack(), Vec3::ZERO).x, 0.25);
}

#[test]
fn a_peak_is_near_its_cell_and_no_lower_than_any_voxel_that_the_cell_sees() {
    let grid = dense(SIZE, turned(), 0.0, speckle);
    let ([least, most], words) = (grid.bounds().unwrap(), grid.pack());
    let speckles: Vec<IVec3> = voxels_of(SIZE).filter(|&voxel| speckle(voxel) > 0.0).collect();
    for cells in [IVec3::new(2, 3, 1), IVec3::new(11, 9, 10)] {
        let (peaks, step) =
            (grid.peaks(least, most, cells.to_array().map(|it| it as usize)), (most - least) / cells.as_vec3());
        assert_eq!(peaks.len(), cells.element_product() as usize);
        for (cell, peak) in voxels_of(cells).zip(peaks) {
            let height = peak.map_or(0.0, |place| look_up(&words, place).x);
            for corner in voxels_of(IVec3::splat(2)) {
                let place = turned().inverse().transform_point3(least + (cell + corner).as_vec3() * step);
                let mut seen = speckles.iter().filter(|voxel| (voxel.as_vec3() - place).abs().max_element() < 1.99);
                assert!(seen.all(|&voxel| speckle(voxel) <= height), "in {cell} of {cells}");
            }
            let middle = least + (cell.as_vec3() + 0.5) * step;
            assert!(peak.is_none_or(|place| height > 0.0 && (place - middle).abs().cmplt(0.5 * step + 0.6).all()));
        }
    }
}

#[test]
fn a_tile_has_a_peak_in_each_cell_that_it_covers() {
    let peaks = named(SHAPES, "tiles").peaks(Vec3::new(-1400.0, 0.0, 0.0), Vec3::new(-200.0, 200.0, 200.0), [4, 1, 1]);
    assert_eq!(
        peaks.iter().map(|peak| peak.map(|it| it.x.round())).collect::<Vec<_>>(),
        [None, Some(-950.0), Some(-650.0), Some(-350.0)]
    );
}
