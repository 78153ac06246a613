//! Strands, subdivision, displacement and subsurface scattering.

use super::harness::{Tolerance, assert_matches_cycles, build};

#[test]
#[ignore = "needs Blender"]
fn a_strand_knows_its_intercept_its_thickness_and_its_random_number() {
    assert_matches_cycles("shapes", "what_a_strand_knows", Tolerance { block: 4, median: 0.02, patch: 0.08 });
}

#[test]
#[ignore = "needs Blender"]
fn tubes_are_lit_and_blurred() {
    assert_matches_cycles("shapes", "tubes_that_move", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn light_passes_through_hair() {
    assert_matches_cycles("shapes", "fair_hair_against_the_light", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn subsurface_scattering_has_cycles_radius_and_colour() {
    assert_matches_cycles("shapes", "each_way_of_scattering_beneath", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn a_creased_cage_is_diced_and_displaced() {
    assert_matches_cycles("shapes", "creased_and_displaced", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn a_flat_mesh_is_displaced_along_its_smooth_normals() {
    assert_matches_cycles("shapes", "flat_and_displaced", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn no_light_gets_into_a_displaced_solid() {
    let studio = build("shapes", "inside_a_displaced_solid");
    studio.render("shot.blend --output ours.exr --set transparent=true").succeeds();
    assert!(studio.exr("ours.exr").concat().iter().all(|&pixel| pixel == [0.0, 0.0, 0.0, 1.0]));
}

#[test]
#[ignore = "needs Blender"]
fn dicing_that_would_exhaust_memory_is_refused() {
    let studio = build("shapes", "diced_beyond_memory");
    studio.render("shot.blend --output ours.exr").exits(2).says("mesh `Sphere`").says("raise its dicing rate");
}
