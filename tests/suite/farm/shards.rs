//! One frame on many nodes: `--shard` and `merge`.

use crate::support::{Running, Studio, files_under};

#[test]
fn merged_shards_are_the_files_of_a_single_run() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2\nsamples: 7");
    studio.render("job.yaml -o alone/job.####.exr -o alone/job.####.png").succeeds();
    for (shard, tile_size) in [(3, 5), (1, 32), (2, 16)] {
        studio.render(&format!("job.yaml --shard {shard}/3 --tile-size {tile_size}")).succeeds();
    }
    assert!(studio.files("output").is_empty());
    studio.run("status job.yaml").succeeds().says("ready to merge");
    studio.run("merge job.yaml --dry-run").succeeds().says("frames 1-2: write");
    let merged = studio.run("merge job.yaml --devices cpu --progress json").succeeds();
    assert_eq!(merged.total("frame_finished", "samples_resumed"), 2 * 32 * 24 * 7);
    assert!(studio.files("output") == studio.files("alone"));
    assert_eq!(files_under(&studio.path("output")).len(), 4);
    assert_eq!(studio.run("merge job.yaml --progress json").succeeds().events("frame_skipped").len(), 2);
}

#[test]
fn more_shards_than_samples_still_merge() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 2");
    (1..=3).for_each(|shard| drop(studio.render(&format!("job.yaml --shard {shard}/3")).succeeds()));
    studio.run("merge job.yaml").succeeds();
    assert_eq!(studio.render("job.yaml").succeeds().events("frame_skipped").len(), 1);
}

#[test]
fn a_missing_doubled_or_foreign_shard_is_named_and_the_other_frames_are_merged() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2");
    studio.run("merge job.yaml").exits(1).says("every shard is missing");
    for arguments in ["1/2", "2/2 --frames 2", "2/2 --frames 1 --seed 9", "1/4 --frames 1"] {
        studio.render(&format!("job.yaml --shard {arguments}")).succeeds();
    }
    let run = studio.run("merge job.yaml").exits(1);
    run.says("frame 1: shard 2/2 is missing").says("shard-1-of-4 doubles").says("shard-2-of-2 is foreign");
    assert_eq!(studio.files("output").into_keys().collect::<Vec<_>>(), ["job.0002.exr", "job.0002.png"]);
    studio.render("job.yaml --shard 2/2").succeeds();
    studio.run("merge job.yaml").succeeds();
}

#[test]
fn a_kept_merge_can_be_topped_up_by_a_plain_render() {
    let studio = Studio::new();
    studio.job("job.yaml", "checkpoint: {keep: true}");
    studio.render("job.yaml --samples 6 -o alone/job.####.exr -o alone/job.####.png").succeeds();
    studio.render("job.yaml --shard 1/2").succeeds();
    studio.render("job.yaml --shard 2/2").succeeds();
    studio.run("merge job.yaml").succeeds();
    let run = studio.render("job.yaml --samples 6").succeeds();
    assert_eq!(run.total("frame_finished", "samples_rendered"), 32 * 24 * 2);
    assert!(studio.files("output") == studio.files("alone"));
}

#[test]
fn the_shards_of_a_merge_that_died_after_writing_are_cleared_away() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    studio.render("job.yaml --shard 1/1").succeeds();
    studio.run("merge job.yaml --keep-checkpoint").succeeds();
    let frame = studio.path("output/.checkpoints/frame-0001");
    studio.run("merge job.yaml").succeeds();
    let whole = std::fs::read_dir(&frame).unwrap().map(|entry| entry.unwrap().path()).min().unwrap();
    // A lock's name lacks the image version that the folder's ends with.
    assert!(whole.extension().unwrap().to_string_lossy().starts_with("image-"));
    studio.write(whole.with_extension("lock"), "");
    studio.run("merge job.yaml").succeeds();
    assert!(!frame.exists());
}

#[test]
fn a_merge_comes_back_to_a_frame_that_was_held() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2");
    studio.render("job.yaml --shard 1/1").succeeds();
    let mut holder = studio.start_render("job.yaml --frames 1 --threads 1 --samples 16000000");
    holder.wait_for("frame_started");
    // The merge waits at frame 2, which cannot be written, until the holder of frame 1 has gone.
    studio.write("output/job.0002.exr/obstacle", "");
    let mut merge = Running::start(&mut studio.command("merge job.yaml --progress json --storage-wait 4m"));
    merge.wait_for("warning");
    holder.kill();
    std::fs::remove_dir_all(studio.path("output/job.0002.exr")).unwrap();
    assert_eq!(merge.finish().succeeds().total("frame_finished", "frame"), 1 + 2);
}
