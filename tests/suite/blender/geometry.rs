//! Objects, their meshes and their motion, and the nodes that ask about them.

use super::harness::{Tolerance, assert_matches_cycles};

/// Edges are noisy, and these charts have many.
const FIGURES: Tolerance = Tolerance { block: 2, ..Tolerance::PIXELS };

#[test]
#[ignore = "needs Blender"]
fn coordinates_and_spaces_are_those_of_cycles_on_mirrored_objects_too() {
    assert_matches_cycles("geometry", "coordinates", FIGURES);
}

#[test]
#[ignore = "needs Blender"]
fn attributes_pointiness_and_islands_are_those_of_cycles() {
    assert_matches_cycles("geometry", "attributes", FIGURES);
}

#[test]
#[ignore = "needs Blender"]
fn a_copy_takes_from_its_instancer_what_it_does_in_cycles() {
    assert_matches_cycles("geometry", "instances", FIGURES);
}

#[test]
#[ignore = "needs Blender"]
fn the_sky_and_a_lamp_have_the_coordinates_that_cycles_gives_them() {
    assert_matches_cycles("geometry", "sky_and_lamp", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn empty_slots_flat_faces_and_squashed_objects_look_as_in_cycles() {
    assert_matches_cycles("geometry", "surfaces", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn objects_instances_and_shapes_blur_as_in_cycles() {
    assert_matches_cycles("geometry", "motion", Tolerance { block: 4, ..Tolerance::BLOCKS });
}

#[test]
#[ignore = "needs Blender"]
fn the_slots_of_an_instanced_mesh_keep_their_materials_and_their_light() {
    assert_matches_cycles("geometry", "assemblies", Tolerance::BLOCKS);
}
