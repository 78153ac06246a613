//! `clean`, and the disk use that `status` reports.

use std::fs;

use serde_json::Value;

use super::disk::{kill_after_saving, saved};
use crate::support::{Studio, files_under};

fn json(studio: &Studio, command: &str) -> Value {
    serde_json::from_str(&studio.run(&format!("{command} --json")).succeeds().stdout).unwrap()
}

/// The kinds that it removed and those that it left, each in the order of their frames.
fn clean(studio: &Studio, arguments: &str) -> [String; 2] {
    let cleaned = json(studio, &format!("clean {arguments}"));
    [true, false].map(|removed| {
        let items = cleaned["saved"].as_array().unwrap().iter().filter(|item| item["removed"] == removed);
        items.map(|item| item["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    })
}

/// Frames 1 to 7 have one each: superseded, stale, unfinished, ahead, orphaned, another job's, and orphaned.
fn one_of_each_kind() -> Studio {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-6\nresolution: [8, 6]\noutput: output/shot.#.exr");
    studio.job("other.yaml", "frames: 6\nresolution: [4, 3]\noutput: output/shot.#.jpg");
    studio.render("job.yaml --frames 4").succeeds();
    kill_after_saving(&studio, "job.yaml --frames 4");
    for arguments in ["--frames 1,7", "--frames 2 --seed 1", "--frames 3 --shard 1/2", "--frames 5 -o output/old.#.exr"]
    {
        studio.render(&format!("job.yaml --keep-checkpoint {arguments}")).succeeds();
    }
    studio.render("other.yaml --keep-checkpoint").succeeds();
    studio
}

#[test]
fn clean_removes_what_is_superseded_or_stale_and_the_rest_only_when_it_is_named() {
    let studio = one_of_each_kind();
    let (frames, before) = (studio.files("output"), saved(&studio));
    let by_default = ["superseded stale", "unfinished ahead orphaned other-job orphaned"];
    assert_eq!(clean(&studio, "job.yaml --dry-run"), by_default);
    assert_eq!(clean(&studio, "job.yaml --dry-run --keep-checkpoint --frames 1"), ["", "kept"]);
    studio.run("clean job.yaml --dry-run").succeeds().says("would remove").says("--also ahead removes it");
    assert_eq!(saved(&studio), before);
    assert_eq!(clean(&studio, "job.yaml"), by_default);
    assert_eq!(saved(&studio).len(), 5);
    assert_eq!(clean(&studio, "job.yaml --frames 4 --also AHEAD,orphaned"), ["ahead", ""]);
    assert_eq!(clean(&studio, "job.yaml --all"), ["unfinished", "orphaned other-job orphaned"]);
    assert_eq!(clean(&studio, "job.yaml --also orphaned"), ["orphaned orphaned", "other-job"]);
    assert_eq!(clean(&studio, "other.yaml"), ["superseded", ""]);
    assert_eq!(fs::read_dir(studio.path("output/.checkpoints")).unwrap().count(), 0);
    assert!(studio.files("output") == frames);
    studio.run("clean job.yaml --also other-job").exits(2);
}

#[test]
fn status_counts_the_bytes_of_the_jobs_own_work_and_what_clean_frees() {
    let studio = one_of_each_kind();
    let bytes = |frames: &[u32]| {
        let files =
            frames.iter().flat_map(|frame| files_under(&studio.path(format!("output/.checkpoints/frame-{frame:04}"))));
        let segments = files.filter(|file| file.parent().unwrap().extension().is_some());
        segments.map(|file| file.metadata().unwrap().len()).sum::<u64>()
    };
    let (status, unwanted) = (json(&studio, "status job.yaml"), bytes(&[1, 2]));
    assert_eq!(status["saved_bytes"], bytes(&[1, 2, 3, 4, 5, 7]));
    assert_eq!(status["unwanted_bytes"], unwanted);
    studio.run("status job.yaml").says("Checkpoints and shards take").says("`tilefarm clean` frees");
    assert_eq!(json(&studio, "clean job.yaml")["removed_bytes"], unwanted);
}

#[test]
fn clean_leaves_what_a_run_holds_and_takes_a_dead_runs_lock() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    studio.render("job.yaml --shard 1/2").succeeds();
    let mut holder = studio.start_render("job.yaml --inject busy=1 --device-wait 10m");
    holder.wait_for("frame_started");
    studio.paint_floor([0, 200, 0]);
    studio.run("clean job.yaml --all").succeeds().says(&format!("process {}", holder.pid().as_raw_nonzero()));
    assert_eq!(saved(&studio).len(), 1);
    holder.kill();
    studio.run("clean job.yaml").succeeds();
    assert!(files_under(&studio.path("output")).is_empty());
}

#[test]
fn work_whose_frame_is_short_or_damaged_or_whose_manifest_is_another_is_wanted() {
    let studio = Studio::new();
    studio.job("job.yaml", "output: output/job.exr");
    studio.job("draft.yaml", "output: output/job.exr\nseed: 1");
    studio.render("job.yaml --keep-checkpoint").succeeds();
    assert_eq!(clean(&studio, "job.yaml --samples 5"), ["", "unfinished"]);
    studio.write("output/job.exr", &studio.read("output/job.exr")[..900]);
    assert_eq!(clean(&studio, "job.yaml"), ["", "unfinished"]);
    assert_eq!(clean(&studio, "draft.yaml --all --also orphaned"), ["", "other-job"]);
    fs::remove_file(studio.path("job.yaml")).unwrap();
    assert_eq!(clean(&studio, "draft.yaml"), ["stale", ""]);
}

#[test]
fn clean_does_not_call_work_stale_for_a_texture_that_is_out_of_reach() {
    let studio = Studio::new();
    studio.job("job.yaml", "missing_textures: skip");
    studio.render("job.yaml --shard 1/2").succeeds();
    fs::remove_file(studio.path("floor.png")).unwrap();
    assert_eq!(json(&studio, "status job.yaml")["unwanted_bytes"], 0);
    assert_eq!(clean(&studio, "job.yaml"), ["", "missing-asset"]);
    assert_eq!(clean(&studio, "job.yaml --also missing-asset"), ["missing-asset", ""]);
}
