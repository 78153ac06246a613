//! The texture nodes against Cycles, pixel for pixel.

use std::path::Path;

use super::harness::{Tolerance, assert_matches_cycles, python};
use crate::support::{Running, Studio};

/// These charts have too many tiles for a patch to show one, and no noise, so each tile is judged by itself.
fn assert_each_tile_matches(chart: &str) {
    const SIDE: usize = 8;
    let (studio, _) = assert_matches_cycles("textures", chart, Tolerance::PIXELS);
    let (expected, actual) = (studio.exr("cycles.exr"), studio.exr("ours.exr"));
    let columns = expected.len() / SIDE;
    let mut wrong_pixels = vec![0; columns * columns];
    for (y, x) in (0..expected.len()).flat_map(|y| (0..expected.len()).map(move |x| (y, x))) {
        let differs = (0..3).any(|channel| (expected[y][x][channel] - actual[y][x][channel]).abs() > 0.002);
        wrong_pixels[y / SIDE * columns + x / SIDE] += usize::from(differs);
    }
    // A point on the edge of a step may fall to either side.
    let wrong: Vec<_> = wrong_pixels.into_iter().enumerate().filter(|&(_, pixels)| pixels > 1).collect();
    assert!(wrong.is_empty(), "these tiles have so many wrong pixels: {wrong:?}");
}

#[test]
#[ignore = "needs Blender"]
fn every_mode_of_every_pattern_is_cycles() {
    assert_each_tile_matches("patterns");
}

#[test]
#[ignore = "needs Blender"]
fn images_and_lamp_profiles_are_read_as_cycles_reads_them() {
    assert_each_tile_matches("images");
}

#[test]
#[ignore = "needs Blender"]
fn random_trees_of_nodes_match_cycles() {
    let studio = Studio::new();
    let mut command = studio.program(python());
    command.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/verify/random_graphs.py"));
    command
        .args(["--tilefarm", env!("CARGO_BIN_EXE_tilefarm"), "--trees", "100", "--output"])
        .arg(studio.path("charts"));
    let run = Running::start(&mut command).finish().succeeds();
    assert!(run.stdout.contains("100 of 100 trees match"), "{}", run.stdout);
}
