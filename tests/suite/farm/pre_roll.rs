//! Negative frames, through every command that stores or shows a frame's number.

use std::collections::BTreeSet;

use crate::support::{Run, Studio};

fn finished(run: &Run) -> BTreeSet<i64> {
    run.events("frame_finished").iter().map(|event| event["frame"].as_i64().unwrap()).collect()
}

#[test]
fn pre_roll_is_rendered_named_and_recognised() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: -2-1\nturntable: {frames: 3}\noutput: out/a.####.exr\nsamples: 1\nfps: 1e5");
    assert_eq!(finished(&studio.render("shot.yaml --frames -2--1").succeeds()), [-2, -1].into());
    assert_eq!(finished(&studio.render("shot.yaml").succeeds()), [0, 1].into());
    let names: Vec<_> = studio.files("out").into_keys().collect();
    assert_eq!(names, ["a.-0001.exr", "a.-0002.exr", "a.0000.exr", "a.0001.exr"]);
    studio.run("status shot.yaml").succeeds().says("-2-1");
    studio.run("report shot.yaml --to page.html").succeeds();
    let page = String::from_utf8(studio.read("page.html")).unwrap();
    assert!(page.contains("data-frame=\"-2\"") && page.contains("Frame -2: ") && !page.contains("42949"));

    // Frame -2 is one whole turn before frame 1.
    studio.render("shot.yaml --set passes=depth").succeeds();
    let depths = |frame: &str| studio.channel(&format!("out/a.{frame}.exr"), "depth.Z");
    let is_alike = |a, b| depths(a).iter().zip(depths(b)).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(is_alike("-0002", "0001") && !is_alike("-0001", "0001"));
}

#[test]
fn a_negative_frames_shards_merge_into_the_whole_frame() {
    let studio = Studio::new();
    studio.job("whole.yaml", "frames: -7\noutput: whole/a.%04d.exr");
    studio.job("parts.yaml", "frames: [-7]\noutput: parts/a.%04d.exr");
    studio.render("whole.yaml").succeeds();
    for shard in ["1/2", "2/2"] {
        studio.render(&format!("parts.yaml --shard {shard}")).succeeds();
    }
    assert_eq!(finished(&studio.run("merge parts.yaml --progress json").succeeds()), [-7].into());
    assert_eq!(studio.exr("parts/a.-007.exr"), studio.exr("whole/a.-007.exr"));
}
