use super::*;

fn refusal(file: &[u8]) -> String {
    read_vdb(file, &|_| true).unwrap_err().to_string()
}

fn find(file: &[u8], text: &str) -> usize {
    file.windows(text.len()).position(|window| window == text.as_bytes()).unwrap()
}

fn patched(file: &[u8], place: usize, bytes: &[u8]) -> Vec<u8> {
    [&file[..place], bytes, &file[place + bytes.len()..]].concat()
}

#[test]
fn every_type_of_grid_gives_the_values_that_were_written() {
    let grids = read_vdb(TYPES, &|_| true).unwrap();
    assert_eq!(grids.len(), 11);
    for (name, grid) in grids {
        let (words, is_vector) = (grid.pack(), name.contains("vec3"));
        assert_eq!(grid.channels(), if is_vector { 3 } else { 1 });
        for voxel in voxels_of(IVec3::new(18, 10, 10)).map(|voxel| (voxel - 1).as_vec3()) {
            let ramp = 1.0 + voxel.dot(Vec3::new(1.0, 16.0, 128.0));
            let expected = match name.as_str() {
                _ if voxel.clamp(Vec3::ZERO, Vec3::new(11.0, 7.0, 7.0)) != voxel => Vec3::ZERO,
                _ if is_vector => Vec3::new(ramp, -voxel.x, voxel.y),
                "bool" => Vec3::splat(f32::from(voxel.x > voxel.y)),
                _ => Vec3::splat(ramp),
            };
            assert_eq!(look_up(&words, voxel), expected, "{name} at {voxel}");
        }
    }
}

#[test]
fn inactive_voxels_keep_their_values() {
    let words = named(SHAPES, "tiles").pack();
    let patterns: [&[f32]; 7] = [&[0.5], &[-0.5], &[7.0], &[0.5, -0.5], &[0.5, 7.0], &[7.0, 8.0], &[7.0, 8.0, 9.0]];
    for voxel in voxels_of(IVec3::new(56, 8, 8)) {
        let (leaf, pattern) = (voxel.x / 8, patterns[voxel.x as usize / 8]);
        let expected =
            if voxel % 8 == IVec3::ZERO { 10.0 + leaf as f32 } else { pattern[voxel.z as usize % pattern.len()] };
        assert_eq!(look_up(&words, 0.25 * voxel.as_vec3()).x, expected, "at {voxel}");
    }
}

#[test]
fn tiles_stay_tiles() {
    let words = named(SHAPES, "tiles").pack();
    assert!(words.len() < 45_000 && words.len().is_multiple_of(4), "{} words", words.len());
    for (origin, width, value) in
        [([-4096, 0, 0], 4096, 2.0), ([0, 128, 0], 128, 3.0), ([0, 8, 0], 8, 4.0), ([0, 16, 0], 8, 5.0)]
    {
        let at = |offset: IVec3| look_up(&words, 0.25 * (IVec3::from(origin) + offset).as_vec3()).x;
        assert!(voxels_of(IVec3::splat(2)).all(|corner| at(corner * (width - 1)) == value));
        assert_eq!([at(IVec3::NEG_Z), at(IVec3::Z * width)], [0.5; 2]);
    }
}

#[test]
fn an_instance_has_its_own_transform_and_needs_no_other_grid_to_be_wanted() {
    let grid = named(SHAPES, "instance");
    assert_eq!(grid.voxel_size(), 0.25);
    // Voxel (16, 0, 0), and then (0, 8, 1).
    assert_eq!(look_up(&grid.pack(), Vec3::new(5.8, 8.4, 3.0)).x, 12.0);
    assert_eq!(look_up(&grid.pack(), Vec3::new(-0.6, 3.2, 5.0)).x, 4.0);
}

#[test]
fn a_zipped_cache_of_smoke_is_read() {
    let grid = named(ZIPPED, "density");
    let active = grid.tree.leaves.iter().flat_map(|leaf| leaf.voxels()).filter(|voxel| voxel.2);
    let (count, sum) = active.fold((0, 0.0), |(count, sum), (_, value, _)| (count + 1, sum + value.x));
    assert_eq!(count, 45);
    assert!((sum - 29.151_f32).abs() < 0.01, "{sum}");
}

#[test]
fn a_file_without_offsets_gives_the_same_grids() {
    for file in [SHAPES, TYPES] {
        assert_eq!(read_vdb(&patched(file, 20, &[0]), &|_| true).unwrap(), read_vdb(file, &|_| true).unwrap());
    }
}

#[test]
fn a_refusal_has_the_place_and_the_cure() {
    assert_eq!(refusal(b"P6 1 1 255 rgb"), "byte 0: this is not an OpenVDB file; choose a .vdb file");
    assert!(refusal(&patched(SHAPES, 8, &[200])).contains("version 200 of the format is not read; save it again"));
    let place = find(FRUSTUM, "NonlinearFrustumMap") - 4;
    assert!(refusal(FRUSTUM).starts_with(&format!("grid `frustum`, byte {place}: it is in a frustum; resample")));
    assert!(
        refusal(&patched(SHAPES, find(SHAPES, "Tree_float"), b"Tree_vec2s")).contains("`Tree_vec2s_5_4_3`; convert")
    );
    let scale = find(SHAPES, "UniformScaleMap") + 15;
    assert!(refusal(&patched(SHAPES, scale, &[0; 8])).contains("its transform is flat"));
    // The root's tile follows the transform and four numbers.
    let moved = |origin: [i32; 3]| refusal(&patched(SHAPES, scale + 136, bytemuck::cast_slice(&origin)));
    assert!(moved([0; 3]).contains("overlaps"));
    assert!(moved([i32::MIN; 3]).contains("voxels from the origin; move"));
    assert!(moved([1 << 20; 3]).contains("a larger box than the limit"));
}

#[test]
fn a_grid_that_cannot_be_read_matters_only_if_it_is_wanted() {
    assert_eq!(read_vdb(FRUSTUM, &|name| name == "density").unwrap(), []);
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for length in (8..SHAPES.len()).step_by(97) {
        assert!(refusal(&SHAPES[..length]).ends_with("copy it or write it again"), "at {length}");
    }
}
