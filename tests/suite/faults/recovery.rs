//! Faults of every kind, staged on real workers, cost time and nothing else.

use std::collections::BTreeMap;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Run, Running, Studio, wait_until};

/// A studio with `job.yaml`, and the files of a faultless run of it, which are removed again.
fn rehearsed(keys: &str) -> (Studio, BTreeMap<String, Vec<u8>>) {
    let studio = Studio::new();
    studio.job("job.yaml", keys);
    studio.render("job.yaml").succeeds();
    let files = studio.files("output");
    std::fs::remove_dir_all(studio.path("output")).unwrap();
    (studio, files)
}

fn field(run: &Run, event: &str, name: &str) -> Vec<Value> {
    run.events(event).iter().map(|event| event[name].clone()).collect()
}

fn wait_for_samples(running: &mut Running) -> u64 {
    let done = |event: &Value| event["frames"][0]["samples_done"].as_u64().filter(|&done| done > 0);
    running.next_event(|event| done(event).is_some()).and_then(|event| done(&event)).unwrap()
}

#[test]
fn each_kind_of_fault_is_cured_on_its_own_rung_with_identical_files() {
    let (studio, expected) = rehearsed("frames: 1-2\nsamples: 40");
    for (kind, rung) in [
        ("illegal-address", "process"),
        ("trap", "process"),
        ("hang", "process"),
        ("out-of-memory", "retry"),
        ("context-lost", "context"),
        ("busy", "process"),
    ] {
        let timeout = if kind == "hang" { "3s" } else { "1m" };
        let run =
            studio.render(&format!("job.yaml --restart --hang-timeout {timeout} --inject {kind}=first:1")).succeeds();
        assert_eq!(field(&run, "fault", "kind"), [kind]);
        assert_eq!(field(&run, "recovered", "by"), [rung], "{kind}");
        assert!(studio.files("output") == expected, "{kind}");
    }
}

#[test]
fn a_storm_of_mixed_faults_changes_no_byte() {
    let (studio, expected) = rehearsed("frames: 1-40");
    let drills =
        "illegal-address=0.1,trap=0.05,out-of-memory=0.1,context-lost=0.1,busy=0.1,corrupt=0.05,miscompute=0.1";
    let run = studio.render(&format!("job.yaml --devices cpu,cpu --threads 1 --audit 1 --inject {drills}")).succeeds();
    assert!(run.events("fault").len() >= 10);
    assert_eq!(run.total("frame_finished", "samples_rendered"), 40 * 32 * 24 * 4);
    assert!(studio.files("output") == expected);
}

#[test]
fn a_device_that_always_fails_is_quarantined_and_the_site_is_told() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 1000000");
    let hook = r#"'echo "$TILEFARM_DEVICE: $TILEFARM_REASON" | tee drained'"#;
    let mut running = studio
        .start_render(&format!("job.yaml --devices cpu,cpu --threads 1 --inject trap=1@1 --on-quarantine {hook}"));
    assert_eq!(running.wait_for("quarantined")["worker"], 1);
    let before = wait_for_samples(&mut running);
    wait_until("the other device has gone on", || wait_for_samples(&mut running) > before);
    running.signal(Signal::TERM);
    let run = running.finish().exits(75);
    assert!(field(&run, "fault", "worker").iter().all(|worker| worker == 1));
    assert!(studio.read("drained").starts_with(b"cpu: "));
}

#[test]
fn with_no_device_left_the_job_is_handed_back() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    let run = studio.render("job.yaml --inject illegal-address=1").exits(69).says("cpu is quarantined");
    assert!(run.events("frame_failed").is_empty());
    let run = studio.render("job.yaml --inject busy=1 --device-wait 300ms").exits(69).says("busy");
    assert!(run.events("quarantined").is_empty() && studio.files("output").is_empty());
}

#[test]
fn a_busy_device_does_not_hold_up_the_others() {
    let (studio, expected) = rehearsed("frames: 1-3");
    studio.render("job.yaml --devices cpu,cpu --inject busy=1@0 --device-wait 0s").succeeds();
    assert!(studio.files("output") == expected);
}

#[test]
fn a_poisoned_pixel_is_named_with_a_command_that_repeats_it() {
    let studio = Studio::new();
    studio.job("my job.yaml", "frames: 1-2\ntile_size: 8");
    let run = studio.render("'my job.yaml' --seed 5 --devices cpu,cpu --inject poison=21:13").exits(1);
    assert!(run.events("quarantined").is_empty() && studio.files("output").is_empty());
    let messages = field(&run, "frame_failed", "message");
    assert_eq!(messages.len(), 2);
    let (verdict, command) = messages[0].as_str().unwrap().split_once("To repeat the fault: tilefarm ").unwrap();
    assert!(verdict.contains("pixel 21:13") && command.contains("seed"), "{verdict}{command}");
    studio.run(command).exits(1).says("pixel 21:13");
    studio.run(&command.replace("poison=21:13", "poison=20:13")).succeeds().says("without a fault");
    assert!(studio.files("output").is_empty());
}

#[test]
fn a_frame_can_be_finished_without_its_bad_samples_and_says_so() {
    let studio = Studio::new();
    studio.job("job.yaml", "tile_size: 8");
    studio.render("job.yaml").succeeds();
    let mut expected = studio.exr("output/job.0001.exr");
    studio.render("job.yaml --restart --inject poison=21:20 --skip-bad-samples").succeeds().says("left out");
    assert!(expected[20][21][0] > 0.0);
    expected[20][21] = [0.0, 0.0, 0.0, 1.0];
    assert!(studio.exr("output/job.0001.exr") == expected);
    assert!(String::from_utf8_lossy(&studio.read("output/job.0001.exr")).contains(r#""skipped_samples":4"#));
}

#[test]
fn a_worker_that_is_killed_or_frozen_is_replaced_but_not_one_suspended_with_its_coordinator() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 1000000");
    let mut running = studio.start_render("job.yaml --threads 1 --hang-timeout 3s");
    wait_for_samples(&mut running);
    running.signal_group(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(4));
    running.signal_group(Signal::CONT);
    for (signal, kind) in [(Signal::KILL, "crash"), (Signal::STOP, "hang")] {
        let before = wait_for_samples(&mut running);
        wait_until("it renders", || wait_for_samples(&mut running) > before);
        rustix::process::kill_process(running.children()[0], signal).unwrap();
        assert_eq!(running.wait_for("fault")["kind"], kind);
        running.wait_for("recovered");
    }
    assert_eq!(running.kill().events("fault").len(), 2);
}

#[test]
fn workers_stay_warm_from_job_to_job() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    studio.job("b.yaml", "samples: 1000000");
    let mut running = studio.start_render("a.yaml b.yaml --threads 1");
    running.wait_for("frame_finished");
    let workers = running.children();
    running.wait_for("job_started");
    wait_for_samples(&mut running);
    assert_eq!((workers.len(), running.children()), (1, workers));
}
