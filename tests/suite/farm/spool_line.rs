//! Jobs in one line keep off each other's files, and a cancel off every run but its own.

use super::spool::{begun, drain, list, start, states};
use crate::support::{ENDLESS, Running, Studio, wait_until};

/// A runner that has rendered a job, and is held in its `--on-finish` until the file `go` is there.
fn held_in_hook(studio: &Studio) -> Running {
    let runner = start(studio, "--on-finish 'touch held; until [ -e go ]; do sleep 0.02; done'");
    wait_until("the hook runs", || studio.path("held").exists());
    runner
}

#[test]
fn one_manifest_is_in_line_twice_only_for_other_files_or_the_same_picture() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    studio.run("queue add spool a.yaml").succeeds();
    for other_picture in ["--seed 2", "--set exposure=1", "--set resolution=8x8", "--frames 1-2 --set max_bounces=1"] {
        studio.run(&format!("queue add spool a.yaml {other_picture}")).exits(2).says("a.0001.exr too, as job 1");
    }
    for harmless in ["--samples 8", "--seed 2 --frames 2", "--seed 2 --output other.exr"] {
        studio.run(&format!("queue add spool a.yaml {harmless}")).succeeds();
    }
    drain(&studio, "").succeeds();
    assert_eq!(states(&studio), ["done"; 4]);
}

#[test]
fn two_frames_of_one_manifest_are_not_in_line_for_one_name() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    for (outputs, second) in [("-o look.png", 3), ("-o a.#.exr -o b.png", 4)] {
        studio.run(&format!("queue add spool a.yaml {outputs} --frames 1")).succeeds();
        studio.run(&format!("queue add spool a.yaml {outputs} --frames {second}")).exits(2).says(".png too, as job");
        studio.run(&format!("queue add spool a.yaml {outputs} --frames 1 --samples 8")).succeeds();
    }
}

#[test]
fn retrying_all_that_failed_replaces_no_frames_of_a_job_that_is_done() {
    let studio = Studio::new();
    for (name, keys) in [("first.yaml", "output: same.exr"), ("edited.yaml", ""), ("mended.yaml", "")] {
        studio.job(name, keys);
        studio.run(&format!("queue add spool {name}")).succeeds();
    }
    studio.job("edited.yaml", "output: same.exr\nseed: 1");
    studio.job("mended.yaml", "output: same.exr\nseed: 2");
    drain(&studio, "").exits(2);
    studio.job("mended.yaml", "");
    studio.run("queue retry spool --failed").exits(2).says("retry job 2 by its id").says("3: waiting");
    assert_eq!(begun(&drain(&studio, "").succeeds()), ["mended.yaml"]);
    assert_eq!(states(&studio), ["done", "failed", "done"]);
}

#[test]
fn a_job_whose_scene_is_away_keeps_its_files() {
    let studio = Studio::new();
    studio.write("away.gltf", studio.read("scene.gltf"));
    studio.job("a.yaml", "scene: away.gltf\noutput: same.exr");
    studio.job("b.yaml", "output: same.exr");
    studio.run("queue add spool a.yaml").succeeds();
    std::fs::remove_file(studio.path("away.gltf")).unwrap();
    studio.run("queue add spool b.yaml").exits(2).says("a.yaml would write");
}

#[test]
fn a_retry_does_not_rejoin_a_line_in_which_its_files_are_taken() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    for (seed, id) in [(5, 1), (6, 2)] {
        studio.run(&format!("queue add spool a.yaml --seed {seed}")).succeeds();
        studio.run(&format!("queue cancel spool {id}")).succeeds();
    }
    studio.run("queue retry spool 2 1").exits(2).says("2: waiting").says("too, as job 2");
    studio.run("queue retry spool 1").exits(2).says("too, as job 2");
    studio.run("queue retry spool 2").succeeds();
    assert_eq!(states(&studio), ["cancelled", "waiting"]);
}

#[test]
fn of_adders_that_race_for_one_file_one_wins_with_locks_or_without() {
    for has_locks in [true, false] {
        let studio = Studio::new();
        crate::support::build_library(&studio.path("../no_locks.so"), ["tests/stand_in/no_locks.cpp"]);
        studio.job("a.yaml", "");
        let add = |flags: String| {
            let mut command = studio.command(&format!("queue add spool a.yaml {flags}"));
            Running::start(command.envs((!has_locks).then_some(("LD_PRELOAD", "../no_locks.so"))))
        };
        let flags = (0..6).flat_map(|it| [format!("--seed {it}"), format!("--output {it}.exr")]);
        let adders: Vec<_> = flags.map(add).collect();
        let added = adders.into_iter().map(Running::finish).filter(|run| run.code == Some(0)).count();
        assert_eq!((added, list(&studio).len()), (7, 7));
    }
}

#[test]
fn a_drop_or_an_edit_loses_to_the_job_that_was_there_first_whichever_runs_first() {
    let studio = Studio::new();
    studio.job("first.yaml", "output: same.exr");
    studio.job("edited.yaml", "");
    studio.job("urgent.yaml", "");
    studio.run("queue add spool first.yaml edited.yaml").succeeds();
    studio.run("queue add spool urgent.yaml --priority 9").succeeds();
    studio.job("edited.yaml", "output: same.exr\nseed: 1");
    studio.job("urgent.yaml", "output: same.exr\nseed: 2");
    studio.job("spool/dropped.yaml", "output: ../same.exr\nseed: 3");
    assert_eq!(begun(&drain(&studio, "").exits(2).says("too, as job 1")), ["first.yaml"]);
    assert_eq!(states(&studio), ["done", "failed", "failed", "failed"]);
}

#[test]
fn a_drop_that_comes_while_a_job_runs_does_not_overwrite_it_afterwards() {
    let studio = Studio::new();
    studio.job("first.yaml", "output: same.exr");
    studio.run("queue add spool first.yaml").succeeds();
    let runner = held_in_hook(&studio);
    studio.job("spool/dropped.yaml", "output: ../same.exr\nseed: 3");
    studio.write("go", "");
    assert_eq!(begun(&runner.finish().exits(2).says("too, as job 1")), ["first.yaml"]);

    studio.run("queue retry spool dropped.yaml").succeeds();
    assert_eq!(begun(&drain(&studio, "").succeeds()), ["dropped.yaml"]);
}

#[test]
fn a_drop_has_its_files_once_its_rival_is_cancelled() {
    let studio = Studio::new();
    studio.job("first.yaml", &format!("output: same.exr\n{ENDLESS}"));
    studio.job("spool/dropped.yaml", "");
    studio.run("queue add spool first.yaml --priority 1").succeeds();
    studio.job("spool/dropped.yaml", "output: ../same.exr\nseed: 3");
    let mut runner = start(&studio, "--threads 1");
    runner.wait_for("frame_started");
    studio.run("queue list spool").says("too, as job 1");
    studio.run("queue cancel spool 1").succeeds();
    assert_eq!(begun(&runner.finish().succeeds()), ["first.yaml", "dropped.yaml"]);
}

#[test]
fn a_runners_flags_do_not_make_two_jobs_write_one_file() {
    let studio = Studio::new();
    studio.job("a.yaml", "output: same.#.exr\nframes: 1");
    studio.job("b.yaml", "output: same.#.exr\nframes: 2\nseed: 1");
    studio.job("c.yaml", "");
    studio.run("queue add spool a.yaml b.yaml c.yaml").succeeds();
    drain(&studio, "--frames 7").exits(2).says("same.7.exr too");
    assert_eq!(states(&studio), ["waiting", "waiting", "done"]);
}

#[test]
fn a_cancel_or_a_hold_that_comes_too_late_says_so_and_leaves_nothing() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    studio.run("queue add spool a.yaml").succeeds();
    let runner = held_in_hook(&studio);
    studio.run("queue cancel spool 1").exits(2).says("done already");
    studio.run("queue hold spool 1").exits(2).says("done");
    studio.write("go", "");
    runner.finish().succeeds();
    assert_eq!(studio.files("spool/tickets").into_keys().collect::<Vec<_>>(), ["1.json"]);
}

#[test]
fn a_cancel_that_is_left_behind_touches_no_retry_no_new_version_and_no_new_job() {
    let studio = Studio::new();
    for (id, manifest) in [("1", "a.yaml"), ("b.yaml", "spool/b.yaml")] {
        studio.job(manifest, ENDLESS);
        if id == "1" {
            studio.run("queue add spool a.yaml").succeeds();
        }
        let mut runner = start(&studio, "--threads 1");
        runner.wait_for("frame_started");
        runner.signal(rustix::process::Signal::STOP);
        studio.run(&format!("queue cancel spool {id}")).succeeds();
        runner.kill();
        let (file, state) = (format!("spool/tickets/{id}.cancel"), || states(&studio).pop().unwrap());
        let request = studio.read(&file);
        assert_eq!(state(), "cancelled");
        if id == "1" {
            studio.run("queue retry spool 1").succeeds();
            studio.write(&file, &request);
            assert_eq!(state(), "waiting");
            std::fs::remove_file(studio.path("spool/tickets/1.json")).unwrap();
            assert_eq!(studio.run("queue add spool a.yaml --samples 2").succeeds().stdout, "1\n");
            studio.write(&file, &request);
        } else {
            studio.job(manifest, "");
        }
        drain(&studio, "").succeeds();
        assert_eq!((state().as_str(), studio.path(&file).exists()), ("done", false));
    }
}
