//! Cycles' BSDFs.

use super::harness::{Tolerance, assert_matches_cycles, build};

/// A patch is a quarter of a ball.
const CLOSE: Tolerance = Tolerance { block: 8, median: 0.01, patch: 0.05 };

#[test]
#[ignore = "needs Blender"]
fn every_layer_of_the_principled_bsdf_matches_cycles() {
    assert_matches_cycles("lobes", "principled", CLOSE);
}

#[test]
#[ignore = "needs Blender"]
fn every_other_bsdf_matches_cycles() {
    // A part of the very rough glass ball is 5% off at any number of samples.
    assert_matches_cycles("lobes", "others", Tolerance { patch: 0.07, ..CLOSE });
}

#[test]
#[ignore = "needs Blender"]
fn a_mix_of_more_lobes_than_the_list_holds_matches_cycles() {
    assert_matches_cycles("lobes", "crowded", CLOSE);
}

#[test]
#[ignore = "needs Blender"]
fn an_approximated_lobe_is_named_with_its_material() {
    let run = build("lobes", "approximated").render("shot.blend --output ours.exr");
    assert!(run.stdout.lines().any(|line| line.contains("Tile 0") && line.contains("Huang")), "{}", run.stdout);
}
