//! No run undoes a better frame, and exit 0 vouches for every one.

use std::fs;

use rustix::process::Signal;

use super::disk::stamp;
use crate::support::{Running, Studio, wait_until};

/// Starts a render whose writing of `frame` fails until [`unblock`], and gives it once it is trying.
fn blocked_at(studio: &Studio, frame: &str, arguments: &str) -> Running {
    studio.write(format!("output/{frame}/obstacle"), "");
    let mut running =
        Running::start(&mut studio.command(&format!("{arguments} --devices cpu --progress json --storage-wait 4m")));
    running.next_event(|event| event["message"].as_str().is_some_and(|it| it.contains("trying again"))).unwrap();
    running
}

fn unblock(studio: &Studio, frame: &str) {
    fs::remove_dir_all(studio.path("output").join(frame)).unwrap();
}

fn remove_once_written(studio: &Studio, name: &str) {
    wait_until("the frame is written", || studio.path(name).exists());
    // Until its lock is gone, the run may still be looking at it.
    wait_until("it is let go", || !studio.path("output/.checkpoints/frame-0001").exists());
    fs::remove_file(studio.path(name)).unwrap();
}

#[test]
fn a_frame_that_vanishes_during_a_render_is_rendered_again() {
    for was_finished in [false, true] {
        let studio = Studio::new();
        studio.job("job.yaml", "frames: 1-3\noutput: output/job.#.exr");
        was_finished.then(|| studio.render("job.yaml --frames 1").succeeds());
        let running = blocked_at(&studio, "job.3.exr", "render job.yaml");
        remove_once_written(&studio, "output/job.1.exr");
        unblock(&studio, "job.3.exr");
        let run = running.finish().succeeds().says("removed or damaged frame 1");
        assert_eq!(studio.files("output").len(), 3);
        assert_eq!((run.total("job_finished", "frames_finished"), run.total("job_finished", "frames_skipped")), (3, 0));
    }
}

#[test]
fn a_frame_that_vanishes_during_a_merge_or_a_later_job_is_exit_74() {
    for command in ["merge job.yaml --frames 1-3", "render job.yaml next.yaml", "merge job.yaml next.yaml"] {
        let studio = Studio::new();
        studio.job("job.yaml", "output: output/job.#.exr");
        studio.job("next.yaml", "frames: 2-3\noutput: output/job.#.exr");
        studio.render("job.yaml --frames 1-3 --shard 1/1").succeeds();
        let running = blocked_at(&studio, "job.3.exr", command);
        remove_once_written(&studio, "output/job.1.exr");
        unblock(&studio, "job.3.exr");
        running.finish().exits(74).says("removed or damaged frame 1");
    }
}

#[test]
fn an_outdated_run_leaves_a_later_runs_frames_and_renders_the_rest() {
    let repaint: fn(&Studio) = |studio| studio.paint_floor([0, 200, 0]);
    let reseed: fn(&Studio) = |studio| drop(studio.job("job.yaml", "frames: 1-40\noutput: output/job.#.exr\nseed: 7"));
    for (edit, flag) in [(repaint, ""), (reseed, "--restart")] {
        let studio = Studio::new();
        studio.job("job.yaml", "frames: 1-40\noutput: output/job.#.exr");
        let old = blocked_at(&studio, "job.2.exr", &format!("render job.yaml --resolution 8x6 {flag}"));
        old.signal(Signal::STOP);
        unblock(&studio, "job.2.exr");
        edit(&studio);
        studio.render("job.yaml --resolution 8x6 --frames 2,39").succeeds();
        let later = studio.files("output");
        old.signal(Signal::CONT);
        old.finish().exits(75).says("another run has written frames 2,39");
        let files = studio.files("output");
        assert!(files.len() == 40 && ["job.2.exr", "job.39.exr"].iter().all(|&name| files[name] == later[name]));
    }
}

#[test]
fn an_edit_alone_does_not_keep_a_run_from_replacing_older_frames() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-30\noutput: output/job.#.exr\nresolution: [8, 6]");
    studio.render("job.yaml --frames 30 --seed 1").succeeds();
    let older = studio.read("output/job.30.exr");
    let running = blocked_at(&studio, "job.2.exr", "render job.yaml");
    studio.paint_floor([0, 200, 0]);
    unblock(&studio, "job.2.exr");
    running.finish().succeeds();
    assert!(studio.read("output/job.30.exr") != older);
}

#[test]
fn a_later_run_replaces_what_an_outdated_one_writes_meanwhile() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2\noutput: output/job.#.exr");
    studio.render("job.yaml -o outdated/job.#.exr").succeeds();
    studio.paint_floor([0, 200, 0]);
    let later = blocked_at(&studio, "job.2.exr", "render job.yaml");
    later.signal(Signal::STOP);
    unblock(&studio, "job.2.exr");
    studio.write("output/job.2.exr", studio.read("outdated/job.2.exr"));
    later.signal(Signal::CONT);
    later.finish().succeeds();
    studio.run("status job.yaml").says("2 of 2");
}

#[test]
fn a_job_whose_manifest_changes_before_its_turn_is_read_again() {
    for command in ["render", "merge"] {
        let studio = Studio::new();
        studio.job("first.yaml", "frames: 1-2\noutput: output/first.#.exr");
        studio.job("job.yaml", "");
        studio.render("first.yaml job.yaml --shard 1/1").succeeds();
        let old = blocked_at(&studio, "first.2.exr", &format!("{command} first.yaml job.yaml"));
        studio.job("job.yaml", "seed: 7");
        studio.render("job.yaml").succeeds();
        unblock(&studio, "first.2.exr");
        old.finish().succeeds();
        studio.run("status job.yaml").says("1 of 1");
    }
}

#[test]
fn a_job_that_is_edited_to_write_an_earlier_jobs_frames_is_refused_at_its_turn() {
    let studio = Studio::new();
    studio.job("first.yaml", "frames: 1-2\noutput: output/first.#.exr");
    studio.job("job.yaml", "");
    let running = blocked_at(&studio, "first.2.exr", "render first.yaml job.yaml");
    studio.job("job.yaml", "seed: 7\noutput: output/first.#.exr");
    unblock(&studio, "first.2.exr");
    running.finish().exits(2).says("first.yaml would write");
    studio.run("status first.yaml").says("2 of 2");
}

#[test]
fn a_run_that_lacked_a_texture_leaves_the_frames_of_a_later_one_that_has_it() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2\noutput: output/job.#.exr\nmissing_textures: skip");
    fs::remove_file(studio.path("floor.png")).unwrap();
    let old = blocked_at(&studio, "job.2.exr", "render job.yaml");
    old.signal(Signal::STOP);
    unblock(&studio, "job.2.exr");
    studio.paint_floor([0, 200, 0]);
    studio.render("job.yaml --frames 2").succeeds();
    let later = studio.read("output/job.2.exr");
    old.signal(Signal::CONT);
    old.finish().exits(75);
    assert!(studio.read("output/job.2.exr") == later);
}

#[test]
fn a_frame_that_is_no_image_by_the_end_is_rendered_again_and_a_retouched_one_is_left() {
    let zeroed: fn(&[u8]) -> Vec<u8> = |frame| vec![0; frame.len()];
    let cut: fn(&[u8]) -> Vec<u8> = |frame| frame[..10].to_vec();
    let retouched: fn(&[u8]) -> Vec<u8> = |frame| [frame, b"more"].concat();
    for (change, is_left) in [(zeroed, false), (cut, false), (retouched, true)] {
        let studio = Studio::new();
        studio.job("job.yaml", "frames: 1-3\noutput: output/job.#.exr");
        studio.render("job.yaml --frames 1").succeeds();
        let whole = studio.read("output/job.1.exr");
        let running = blocked_at(&studio, "job.3.exr", "render job.yaml");
        studio.write("output/job.1.exr", change(&whole));
        unblock(&studio, "job.3.exr");
        running.finish().succeeds();
        assert!(studio.read("output/job.1.exr") == if is_left { change(&whole) } else { whole });
    }
}

#[test]
fn a_frame_is_moved_aside_for_one_of_the_same_scene_with_fewer_samples() {
    let studio = Studio::new();
    studio.job("job.yaml", "output: output/job.exr");
    studio.render("job.yaml").succeeds();
    studio.render("job.yaml --set exposure=1").succeeds();
    let finished = studio.files("output");
    assert_eq!(finished.len(), 1);
    studio.render("job.yaml --samples 1").succeeds().says("has 4 samples, and the new one 1");
    assert!(studio.read("output/job.exr.bak") == finished["job.exr"]);
    assert_eq!(stamp(&studio.read("output/job.exr")).samples, 1);
}
