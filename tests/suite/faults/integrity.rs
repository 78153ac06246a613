//! Wrong bits with no error from the driver: damage on the way, wrong arithmetic, and a wrong guide.

use std::collections::BTreeMap;

use crate::stand_in::Rig;
use crate::support::{Run, Running};

const DEVICES: [&str; 2] = ["cpu", "cuda:0"];

/// A node whose job is one frame in two launches, and its faultless files.
struct Rehearsal {
    rig: Rig,
    expected: BTreeMap<String, Vec<u8>>,
}

impl Rehearsal {
    fn new() -> Self {
        let rig = Rig::with_gpus(1);
        rig.studio.job("job.yaml", "samples: 2\ntile_size: 16\noutput: out/#.exr");
        rig.render("--devices cpu").succeeds();
        Self { expected: rig.studio.files("out"), rig }
    }

    fn render(&self, arguments: &str) -> Run {
        self.rig.render(&format!("--restart {arguments}")).succeeds()
    }

    #[track_caller]
    fn catches(&self, arguments: &str, what: &str) {
        let faults = self.render(arguments).says(what).events("fault");
        assert!(faults.iter().all(|fault| fault["kind"] == "corrupt"), "{arguments}: {faults:?}");
        assert!(self.rig.studio.files("out") == self.expected, "{arguments}");
    }

    #[track_caller]
    fn misses(&self, arguments: &str) {
        assert!(self.render(arguments).events("fault").is_empty(), "{arguments}");
        assert!(self.rig.studio.files("out") != self.expected, "{arguments}");
    }
}

#[test]
fn damage_on_the_way_is_caught_with_any_audit_or_none() {
    let rehearsal = Rehearsal::new();
    for device in DEVICES {
        for options in
            ["--inject corrupt=first:1", "--audit 0 --inject corrupt=first:3", "--audit 1 --inject corrupt=first:2"]
        {
            rehearsal.catches(&format!("--devices {device} {options}"), "damaged on its way");
        }
    }
}

#[test]
fn a_device_whose_every_result_is_damaged_finishes_no_frame() {
    let rig = Rig::with_gpus(1);
    rig.render("--devices cpu --audit 0 --inject corrupt=1").exits(69).says("damaged on its way");
    assert!(rig.studio.files("out").is_empty());
}

#[test]
fn a_download_that_never_arrives_does_not_pass_as_the_one_before_it() {
    let rig = Rig::with_gpus(1);
    rig.set("lost-download", 6);
    rig.render("--frames 1 --samples 8 --audit 0").succeeds().says("damaged on its way");
    rig.assert_right_pixels("--frames 1 --samples 8");
}

#[test]
fn wrong_arithmetic_and_a_wrong_training_are_caught_only_by_an_audit() {
    let rehearsal = Rehearsal::new();
    for device in DEVICES {
        for (drill, what) in [("miscompute", "wrong result"), ("mistrain", "two trainings of the guide differ")] {
            rehearsal.catches(&format!("--devices {device} --audit 1 --inject {drill}=first:1"), what);
            rehearsal.misses(&format!("--devices {device} --audit 0 --inject {drill}=first:1"));
        }
    }
}

#[test]
fn a_guide_that_changes_in_memory_is_caught_on_a_gpu_with_no_audit() {
    let rehearsal = Rehearsal::new();
    for options in ["cuda:0 --audit 0", "cpu --audit 1"] {
        rehearsal.catches(&format!("--devices {options} --inject corrupt-guide=first:1"), "guide has changed");
    }
}

#[test]
fn a_guide_is_trained_twice_only_for_an_audit() {
    let trainings = |audit| {
        let rig = Rig::with_gpus(1);
        assert!(rig.render(&format!("--frames 1 --samples 2 --audit {audit}")).succeeds().events("fault").is_empty());
        rig.log("training").len()
    };
    assert_eq!(trainings(1), trainings(0) + 1);
}

/// Their cells are numbered in different orders, so it also shows that the checksum ignores the numbers.
#[test]
fn a_gpu_and_the_cpu_agree_on_a_guide_and_the_one_that_does_not_is_named() {
    let rig = Rig::with_gpus(1);
    let start = |drill: &str| {
        let job = "job.yaml --frames 1 --resolution 96x72 --samples 100000 --launch-samples 1024";
        let command =
            format!("render {job} --devices cuda:0,cpu --threads 1 --audit 0 --progress json --restart {drill}");
        Running::start(&mut rig.command(&command))
    };
    let mut sound = start("");
    let has_rate = |device: &serde_json::Value| device["samples_per_second"].as_f64() > Some(0.0);
    for _ in 0..2 {
        sound
            .next_event(|event| {
                event["event"] == "progress"
                    && event["devices"].as_array().is_some_and(|all| all.len() == 2 && all.iter().all(has_rate))
            })
            .unwrap();
    }
    assert!(sound.kill().events("fault").is_empty());
    assert_eq!(rig.log("context"), [0]);

    let fault = start("--inject mistrain=first:1@0").wait_for("fault");
    assert!(fault["device"] == "cuda:0" && fault["message"].as_str().unwrap().contains("wrong guide"), "{fault}");
}
