//! Blender's lamps, worlds and emitting meshes, against Cycles.

use super::harness::{Tolerance, assert_matches_cycles, compare};

#[test]
#[ignore = "needs Blender"]
fn every_shape_of_lamp_has_cycles_units() {
    assert_matches_cycles("lights", "every_shape", Tolerance { block: 4, median: 0.015, patch: 0.05 });
}

#[test]
#[ignore = "needs Blender"]
fn the_camera_and_mirrors_see_lamps_with_their_textures() {
    assert_matches_cycles("lights", "coordinates_in_a_mirror", Tolerance { block: 2, median: 0.015, patch: 0.05 });
}

#[test]
#[ignore = "needs Blender"]
fn linked_lights_reach_and_shadow_only_their_objects() {
    assert_matches_cycles("lights", "linking", Tolerance { block: 8, median: 0.015, patch: 0.05 });
}

#[test]
#[ignore = "needs Blender"]
fn samples_find_one_bright_texel_of_the_world() {
    assert_matches_cycles("lights", "one_bright_texel_in_the_world", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn samples_find_the_bright_part_of_a_mesh() {
    let tolerance = Tolerance { block: 8, median: 0.05, patch: 0.15 };
    let (studio, _) =
        assert_matches_cycles("lights", "one_bright_patch_of_a_mesh", Tolerance { block: 16, ..tolerance });
    studio.render("shot.blend --output few.exr --samples 16").succeeds();
    assert_eq!(compare(&studio.exr("ours.exr"), &studio.exr("few.exr"), tolerance), Ok(()));
}
