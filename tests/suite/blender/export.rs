//! The exporter by itself, and what it wrote in its first version.

use std::path::Path;

use super::harness::{Tolerance, assert_matches_cycles, in_python, python};
use crate::support::{Running, Studio};

fn run(script: &str, test: &str) {
    let studio = Studio::new();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blender").join(script);
    Running::start(studio.program(python()).arg("-B").arg(script).arg(test).arg(studio.path(""))).finish().succeeds();
}

in_python!("export_contents.py":
    only_what_changes_is_stored_again,
    instances_stay_instances_with_their_attributes,
    a_frame_is_the_same_whichever_frames_came_before,
    motion_follows_each_copy_across_the_shutter,
    every_kind_of_image_is_carried,
    what_is_lost_or_left_out_is_named_before_any_frame,
);

in_python!("export_faults.py":
    exporters_share_a_folder_and_one_that_is_killed_loses_nothing,
    the_exporter_dies_with_its_parent_even_when_blender_hangs,
    a_file_that_cannot_be_opened_is_explained,
);

#[test]
#[ignore = "needs Blender"]
fn data_that_is_hard_to_reach_matches_cycles() {
    assert_matches_cycles("export", "data_that_is_hard_to_reach", Tolerance::PIXELS);
}

#[test]
fn an_export_of_version_1_renders() {
    let studio = Studio::new();
    std::os::unix::fs::symlink(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1.tfscene"),
        studio.path("v1.tfscene"),
    )
    .unwrap();
    studio.render("v1.tfscene --frames 2 --output v1.exr").succeeds();
    let [red, green, blue, _] = studio.exr("v1.exr")[4][4];
    assert!(red == 0.0 && blue == 0.0 && (green - 1.0).abs() < 1e-3, "{red} {green} {blue}");
}
