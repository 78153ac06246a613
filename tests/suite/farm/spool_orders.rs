//! What a wrangler does to a spool's jobs: holding, releasing, reordering, forgetting, and asking by id.

use rustix::process::Signal;
use serde_json::json;

use super::spool::{begun, drain, list, start, states};
use crate::support::{ENDLESS, Studio, wait_until};

#[test]
fn a_held_job_is_passed_over_keeps_its_files_and_runs_once_released() {
    let studio = Studio::new();
    for name in ["a.yaml", "b.yaml", "spool/drop.yaml"] {
        studio.job(name, "");
    }
    studio.run("queue add spool a.yaml b.yaml").succeeds();
    studio.run("queue hold spool 1 drop.yaml 9").exits(2).says("1: held").says("has no job `9`");
    studio.job("spool/drop.yaml", "seed: 1");
    assert_eq!(begun(&drain(&studio, "").succeeds()), ["b.yaml"]);
    assert_eq!(states(&studio), ["held", "done", "held"]);
    studio.run("status spool").succeeds().says("1 done, 2 held");
    studio.run("queue add spool a.yaml --seed 5").exits(2).says("as job 1");
    studio.run("queue hold spool 2").exits(2).says("has ended");

    studio.run("queue cancel spool drop.yaml").succeeds();
    studio.run("queue retry spool drop.yaml").succeeds();
    studio.run("queue release spool 1").succeeds();
    assert_eq!(begun(&drain(&studio, "").succeeds()), ["a.yaml", "drop.yaml"]);
}

#[test]
fn a_running_job_that_is_held_saves_and_makes_way_and_later_resumes() {
    let studio = Studio::new();
    studio.job("long.yaml", ENDLESS);
    studio.job("short.yaml", "");
    studio.run("queue add spool long.yaml short.yaml").succeeds();
    let mut runner = start(&studio, "--watch");
    runner.wait_for_samples(0);
    studio.run("queue priority spool 1 3").succeeds();
    studio.run("queue hold spool 1").succeeds();
    wait_until("the other is done", || states(&studio) == ["held", "done"]);
    assert_eq!(json!([list(&studio)[0]["failures"], list(&studio)[0]["priority"]]), json!([0, 3]));
    studio.run("queue release spool 1").succeeds();
    runner
        .next_event(|event| event["event"] == "frame_started" && event["samples_resumed"].as_u64() > Some(0))
        .unwrap();
    runner.signal(Signal::TERM);
    runner.finish().exits(75);
}

#[test]
fn a_hold_does_not_outlive_a_dropped_manifest_that_was_removed() {
    let studio = Studio::new();
    for name in ["gone.yaml", "kept.yaml"] {
        studio.job(&format!("spool/{name}"), "");
        studio.run(&format!("queue hold spool {name}")).succeeds();
        let order = std::fs::File::open(studio.path(format!("spool/tickets/{name}.hold"))).unwrap();
        order.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    std::fs::remove_file(studio.path("spool/gone.yaml")).unwrap();
    drain(&studio, "").succeeds();
    studio.job("spool/gone.yaml", "");
    let state = |id: &str| list(&studio).into_iter().find(|job| job["id"] == id).unwrap()["state"].clone();
    assert_eq!(["gone.yaml", "kept.yaml"].map(state), ["waiting", "held"]);
}

#[test]
fn a_new_priority_reorders_the_line() {
    let studio = Studio::new();
    for name in ["a.yaml", "b.yaml", "spool/drop.yaml"] {
        studio.job(name, "");
    }
    studio.run("queue add spool a.yaml b.yaml --priority 2").succeeds();
    studio.run("queue priority spool 1 -1").succeeds();
    studio.run("queue priority spool drop.yaml 7").succeeds().says("drop.yaml: priority 7");
    // A runner passes over a drop until it has settled.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    assert_eq!(begun(&drain(&studio, "").succeeds()), ["drop.yaml", "b.yaml", "a.yaml"]);
}

#[test]
fn a_forgotten_job_leaves_its_frames_and_its_manifest_and_nobody_gets_its_number() {
    let studio = Studio::new();
    for (name, keys) in [("black.yaml", "exposure: -60"), ("a.yaml", ""), ("spool/drop.yaml", "")] {
        studio.job(name, keys);
    }
    studio.run("queue add spool black.yaml a.yaml").succeeds();
    studio.run("queue forget spool 2").exits(2).says("cancel it first");
    drain(&studio, "").succeeds();
    studio.run("queue priority spool 2 9").succeeds();
    studio.run("queue forget spool 2 --done").succeeds().says("drop.yaml: forgotten");
    assert_eq!(list(&studio).iter().map(|job| &job["id"]).collect::<Vec<_>>(), ["1"]);
    assert_eq!(studio.files("spool/logs").into_keys().collect::<Vec<_>>(), ["1.log"]);
    assert_eq!(studio.files("spool/tickets").into_keys().collect::<Vec<_>>(), ["1.json"]);
    assert!(studio.path("spool/forgotten/drop.yaml").exists() && studio.path("output/a.0001.exr").exists());
    assert_eq!(studio.run("queue add spool a.yaml").succeeds().stdout, "3\n");
    studio.write("spool/tickets/3.json", "{");
    studio.run("queue forget spool 3 1").succeeds();
    assert_eq!(drain(&studio, "").succeeds().stdout, "");
}

#[test]
fn status_preview_and_report_take_a_jobs_id_with_the_overrides_that_it_was_queued_with() {
    let studio = Studio::new();
    studio.job("shot.yaml", ENDLESS);
    studio
        .run("queue add spool shot.yaml --frames 3-4 -o 'my frames/#.exr' --set exposure=1 --checkpoint-every 0.1")
        .succeeds();
    let words = ["--set", "exposure=1", "--frames", "3-4", "--output", "my frames/#.exr", "--checkpoint-every", "0.1"];
    assert_eq!(list(&studio)[0]["overrides"], json!(words));
    studio
        .run("queue list spool")
        .succeeds()
        .says("shot.yaml --set exposure=1 --frames 3-4 --output 'my frames/#.exr'");
    let mut runner = start(&studio, "");
    runner.wait_for("checkpoint");
    studio.run("status spool 1").succeeds().says("0 of 2 frames done").says("partial");
    studio.run("status spool 1 --frames 4").succeeds().says("0 of 1 frame done");
    studio.run("preview spool 1").succeeds().says("my frames/3.preview.png");
    studio.run("report spool 1").succeeds().says("my frames/shot.report.html");
    studio.run("preview spool").exits(2).says("add the id");
    studio.run("report spool 2").exits(2).says("has no job `2`");
    studio.run("status shot.yaml 1").exits(2).says("is not a spool");
}
