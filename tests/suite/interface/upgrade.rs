//! A project as the first release left it. In tests/samples/v1-project, plain.yaml and frame 1 of staged.yaml are
//! finished, frame 2 has a checkpoint of 100 samples, and frame 3 is in two shards. Never make it again.

use std::path::Path;

use crate::support::{Studio, files_under};

const PIXELS: u64 = 8 * 6;

fn old_project() -> Studio {
    let (studio, sample) = (Studio::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1-project"));
    for file in files_under(&sample) {
        studio.write(file.strip_prefix(&sample).unwrap(), std::fs::read(&file).unwrap());
    }
    studio
}

#[test]
fn an_upgrade_keeps_finished_frames_checkpoints_and_shards() {
    let studio = old_project();
    let merged = studio.run("merge staged.yaml --frames 3 --progress json").succeeds();
    assert_eq!(merged.total("frame_finished", "samples_resumed"), PIXELS * 256);
    let rendered = studio.render("plain.yaml staged.yaml").succeeds();
    assert_eq!(rendered.events("frame_skipped").len(), 3);
    assert_eq!(rendered.total("frame_finished", "samples_resumed"), PIXELS * 100);
    assert_eq!(rendered.total("frame_finished", "samples_rendered"), PIXELS * 156);
}

#[test]
fn a_render_takes_up_the_first_releases_shards_and_then_removes_them() {
    let studio = old_project();
    let rendered = studio.render("staged.yaml --frames 3").succeeds();
    assert_eq!(rendered.total("frame_finished", "samples_resumed"), PIXELS * 256);
    assert!(!studio.path("saved/frame-0003").exists());
}

#[test]
fn the_first_releases_stale_work_is_cleaned_only_by_name_since_it_may_be_another_jobs() {
    let studio = old_project();
    studio.run("clean staged.yaml").succeeds().says("unfinished");
    studio.run("clean staged.yaml --seed 99").succeeds().says("unattributed");
    assert_eq!(files_under(&studio.path("saved")).len(), 3);
    studio.run("clean staged.yaml --seed 99 --also unattributed").succeeds();
    assert!(files_under(&studio.path("saved")).is_empty());
}

/// If this fails for a good reason, the image version must rise, or old and new samples would be mixed.
#[test]
fn an_upgrade_converges_to_the_same_picture() {
    let studio = old_project();
    studio.render("staged.yaml --frames 1 --samples 1024 -o new.exr").succeeds();
    for channel in ["R", "G", "B"] {
        let (old, new) = (studio.channel("frames/staged.1.exr", channel), studio.channel("new.exr", channel));
        let difference: f32 = old.iter().zip(&new).map(|(old, new)| (old - new).abs()).sum();
        assert!(difference < 0.03 * old.iter().sum::<f32>(), "{channel} differs by {difference}");
    }
}
