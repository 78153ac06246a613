//! No ordinary command costs saved samples, and a render uses all that it can.

use super::disk::{Saved, kill_after_saving, saved};
use crate::support::Studio;

const PIXELS: u64 = 32 * 24;

fn render_shards(studio: &Studio, shards: &[&str]) {
    shards.iter().for_each(|shard| drop(studio.render(&format!("job.yaml --shard {shard}")).succeeds()));
}

/// Runs `commands`, and checks that every tile of every checkpoint has at least the samples that it had.
#[track_caller]
fn loses_nothing(studio: &Studio, commands: &[&str]) {
    for command in commands {
        let before = saved(studio);
        assert!(!before.is_empty());
        studio.run(&format!("{command} --devices cpu")).succeeds();
        let after = saved(studio);
        for (folder, old) in before {
            let has_as_many = |new: &Saved| old.tiles.keys().all(|&tile| new.count(tile) >= old.count(tile));
            assert!(after.get(&folder).is_some_and(has_as_many), "`{command}` cost {}", folder.display());
        }
    }
}

#[test]
fn a_run_that_renders_nothing_leaves_a_killed_top_up() {
    for command in ["render job.yaml", "merge job.yaml", "render job.yaml --seed 3 --keep-finished"] {
        let studio = Studio::new();
        studio.job("job.yaml", "");
        studio.render("job.yaml").succeeds();
        kill_after_saving(&studio, if command.contains("seed") { "job.yaml --seed 3" } else { "job.yaml" });
        loses_nothing(&studio, &[command]);
    }
}

#[test]
fn a_quick_look_of_any_kind_leaves_the_long_renders_checkpoint() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    kill_after_saving(&studio, "job.yaml");
    let more = format!("render job.yaml --samples {}", saved(&studio).values().next().unwrap().end() + 1);
    loses_nothing(&studio, &["render job.yaml --samples 1", &more, "render job.yaml --resolution 8x6"]);
    loses_nothing(&studio, &["render job.yaml --seed 2 --restart", "render job.yaml --shard 1/1"]);
    loses_nothing(&studio, &["merge job.yaml --keep-checkpoint"]);
    studio.paint_floor([0, 0, 200]);
    loses_nothing(&studio, &["render job.yaml"]);
}

#[test]
fn a_job_with_the_same_stem_borrows_a_checkpoint_and_never_changes_it() {
    let studio = Studio::new();
    studio.job("final.yaml", "output: output/shot.#.exr");
    studio.job("dailies.yaml", "output: output/shot.#.jpg\nsamples: 6");
    studio.render("final.yaml --keep-checkpoint").succeeds();
    let finals = saved(&studio);
    assert_eq!(studio.render("dailies.yaml").succeeds().total("frame_finished", "samples_resumed"), PIXELS * 4);
    studio.render("dailies.yaml --resolution 8x6").succeeds();
    studio.render("dailies.yaml --restart --keep-checkpoint").succeeds();
    assert_eq!(saved(&studio).len(), 2);
    let top_up = studio.render("dailies.yaml --samples 7").succeeds();
    assert_eq!(top_up.total("frame_finished", "samples_resumed"), PIXELS * 6);
    assert_eq!(saved(&studio), finals);
}

#[test]
fn shards_of_two_sample_counts_lie_side_by_side_and_each_set_merges() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 12");
    studio.render("job.yaml -o alone/job.####.exr -o alone/job.####.png").succeeds();
    render_shards(&studio, &["1/2", "2/2"]);
    let few = ["render job.yaml --shard 1/2 --samples 4", "render job.yaml --shard 2/2 --samples 4"];
    loses_nothing(&studio, &[few[0], few[1], "render job.yaml --shard 2/3 --samples 1"]);
    studio.run("merge job.yaml --samples 4").succeeds();
    assert_eq!(saved(&studio).len(), 2);
    studio.run("merge job.yaml").succeeds();
    assert!(studio.files("output") == studio.files("alone") && saved(&studio).is_empty());
}

#[test]
fn a_render_takes_up_shards_to_the_bytes_of_one_run_and_then_removes_them() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 12\npasses: [depth, normal, cryptomatte_object]");
    studio.render("job.yaml -o alone/job.####.exr -o alone/job.####.png").succeeds();
    render_shards(&studio, &["1/4 --tile-size 5", "2/3 --tile-size 16", "6/6"]);
    studio.render("job.yaml --dry-run").succeeds().says("resume").says("75%");
    let run = studio.render("job.yaml").succeeds();
    assert_eq!(run.total("frame_finished", "samples_rendered"), PIXELS * 3);
    assert!(studio.files("output") == studio.files("alone") && saved(&studio).is_empty());
}

#[test]
fn a_shard_takes_up_the_shards_of_a_finer_split() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 8");
    render_shards(&studio, &["1/4", "2/4", "2/2"]);
    assert_eq!(studio.render("job.yaml --shard 1/2").succeeds().events("frame_started").len(), 0);
    studio.run("merge job.yaml").succeeds();
}

#[test]
fn a_restart_discards_the_frames_shards_so_that_they_do_not_come_back() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    render_shards(&studio, &["2/2"]);
    let mut restarted = studio.start_render("job.yaml --restart --inject busy=1");
    restarted.wait_for("frame_started");
    restarted.kill();
    assert_eq!(studio.render("job.yaml").succeeds().total("frame_finished", "samples_resumed"), 0);
}
