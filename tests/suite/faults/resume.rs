//! The same bytes however a job is cut up, killed or resumed, and no work done twice.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Run, Studio};

/// Far more than can be rendered before a test stops it.
const ENDLESS: &str = "samples: 1000000";

fn frames(run: &Run, event: &str) -> Vec<u64> {
    let mut frames: Vec<_> = run.events(event).iter().map(|event| event["frame"].as_u64().unwrap()).collect();
    frames.sort_unstable();
    frames
}

#[test]
fn files_are_identical_across_tile_sizes_and_workers() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1,24\nresolution: [70, 45]\nsamples: 70");
    studio.render("job.yaml").succeeds();
    let expected = studio.files("output");
    assert_eq!(expected.len(), 4);
    assert_ne!(expected["job.0001.exr"], expected["job.0024.exr"]);
    for options in
        ["--tile-size 7", "--tile-size 1000", "--tile-size 16 --devices cpu,cpu,cpu", "--audit 1 --threads 1"]
    {
        let run = studio.render(&format!("job.yaml --restart {options}")).succeeds();
        assert_eq!(run.total("frame_finished", "samples_rendered"), 2 * 70 * 45 * 70);
        assert!(studio.files("output") == expected, "{options}");
    }
}

#[test]
fn resume_after_twenty_sigkills_gives_identical_files() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-3\nresolution: [48, 32]\nsamples: 600");
    studio.render("job.yaml").succeeds();
    let expected = studio.files("output");
    std::fs::remove_dir_all(studio.path("output")).unwrap();

    let (mut kills, mut resumed, mut random) = (0, 0, 12345u64);
    while kills < 20 {
        random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let options = ["--tile-size 9", "--devices cpu,cpu,cpu", ""][kills % 3];
        let mut running = studio.start_render(&format!("job.yaml --threads 1 --checkpoint-every 20ms {options}"));
        // Some are killed as they start, and the others once they are under way, on a machine of any speed.
        running.wait_for("job_started");
        if kills % 4 > 0 {
            running.next_event(|event| event["event"] == "checkpoint");
        }
        std::thread::sleep(Duration::from_millis((random >> 33) % 100));
        let run = running.kill();
        resumed += run.total("frame_started", "samples_resumed");
        assert!(studio.files("output").iter().all(|(name, bytes)| *bytes == expected[name]), "after {kills} kills");
        match run.code {
            None => kills += 1,
            Some(_) => std::fs::remove_dir_all(studio.path("output")).unwrap(),
        }
    }
    studio.render("job.yaml").succeeds();
    assert!(resumed > 0 && studio.files("output") == expected);
    assert_eq!(std::fs::read_dir(studio.path("output/.checkpoints")).into_iter().flatten().count(), 0);
}

#[test]
fn a_second_run_renders_only_what_is_missing_or_has_changed() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-3");
    let first = studio.render("job.yaml").succeeds();
    assert_eq!(frames(&first, "frame_finished"), [1, 2, 3]);
    assert!(first.events("checkpoint").is_empty());

    std::fs::remove_file(studio.path("output/job.0002.png")).unwrap();
    let second = studio.render("job.yaml").succeeds();
    assert_eq!((frames(&second, "frame_skipped"), frames(&second, "frame_finished")), (vec![1, 3], vec![2]));

    studio.paint_floor([0, 200, 0]);
    assert_eq!(frames(&studio.render("job.yaml --keep-finished").succeeds(), "frame_skipped"), [1, 2, 3]);
    assert_eq!(frames(&studio.render("job.yaml").succeeds(), "frame_finished"), [1, 2, 3]);
}

#[test]
fn raising_the_samples_adds_only_the_missing_ones() {
    let studio = Studio::new();
    studio.job("job.yaml", "checkpoint: {keep: true}");
    studio.render("job.yaml").succeeds();
    studio.render("job.yaml --samples 10 --dry-run").succeeds().says("resume").says("40%");
    let run = studio.render("job.yaml --samples 10").succeeds();
    assert_eq!(run.total("frame_finished", "samples_resumed"), 32 * 24 * 4);
    assert_eq!(run.total("frame_finished", "samples_rendered"), 32 * 24 * 6);
    let topped_up = studio.files("output");
    studio.render("job.yaml --samples 10 --restart").succeeds();
    assert!(studio.files("output") == topped_up);

    // A new exposure needs no device.
    let run = studio.render("job.yaml --samples 10 --set exposure=1 --inject busy=1").succeeds();
    assert_eq!(run.total("frame_finished", "samples_rendered"), 0);
    assert!(studio.files("output") != topped_up);
}

#[test]
fn a_time_limit_writes_the_frame_and_a_later_run_tops_it_up() {
    let studio = Studio::new();
    studio.job("job.yaml", ENDLESS);
    let first = studio.render("job.yaml --time-limit 100ms").succeeds();
    assert_eq!(first.events("frame_finished")[0]["complete"], false);
    assert_eq!(studio.files("output").len(), 2);
    let second = studio.render("job.yaml --time-limit 100ms").succeeds();
    assert_eq!(second.total("frame_finished", "samples_resumed"), first.total("frame_finished", "samples_rendered"));
    assert!(second.total("frame_finished", "samples_rendered") > 0);
}

#[test]
fn a_stop_signal_saves_what_was_rendered() {
    let studio = Studio::new();
    studio.job("job.yaml", ENDLESS);
    let mut running = studio.start_render("job.yaml --threads 1");
    let progress = running.next_event(|event| event["frames"][0]["samples_done"].as_u64() > Some(0)).unwrap();
    running.signal_group(Signal::TERM);
    let run = running.finish().exits(75);
    assert!(run.events("fault").is_empty() && studio.files("output").is_empty());
    assert!(run.total("checkpoint", "samples") >= progress["frames"][0]["samples_done"].as_u64().unwrap());
    assert_eq!(
        studio.start_render("job.yaml").wait_for("frame_started")["samples_resumed"],
        run.total("checkpoint", "samples")
    );
}

#[test]
fn two_runs_share_a_job_and_a_dead_one_keeps_no_frame() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-3");
    // It holds the first frame, and gets nowhere with it.
    let mut holder = studio.start_render("job.yaml --inject busy=1 --device-wait 10m");
    holder.wait_for("frame_started");
    let other = studio.render("job.yaml").exits(75).says("holds frame 1");
    assert_eq!(frames(&other, "frame_finished"), [2, 3]);
    holder.kill();
    assert_eq!(frames(&studio.render("job.yaml").succeeds(), "frame_finished"), [1]);
}

#[test]
fn a_frame_that_cannot_be_written_keeps_its_samples_and_does_not_stop_the_rest() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-30");
    std::fs::create_dir_all(studio.path("output/job.0002.png")).unwrap();
    let run = studio.render("job.yaml --storage-wait 0s").exits(74).says("job.0002.png");
    assert_eq!((frames(&run, "frame_failed"), run.events("frame_finished").len()), (vec![2], 29));
    std::fs::remove_dir(studio.path("output/job.0002.png")).unwrap();
    let run = studio.render("job.yaml").succeeds();
    assert_eq!((frames(&run, "frame_finished"), run.total("frame_finished", "samples_rendered")), (vec![2], 0));
}

#[test]
fn a_shard_saves_its_own_samples_and_writes_no_image() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 10");
    let rendered =
        |shard| studio.render(&format!("job.yaml --shard {shard}")).succeeds().total("checkpoint", "samples");
    assert_eq!(["1/3", "2/3", "3/3", "3/3", "1/20"].map(rendered), [3, 3, 4, 0, 0].map(|samples| samples * 32 * 24));
    assert!(studio.files("output").is_empty());
}
