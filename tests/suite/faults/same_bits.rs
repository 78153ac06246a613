//! The CPU and a GPU give the same bits: on a real card, and with the GPU's kernels run by the stand-in driver.

use serde_json::{Value, json};

use crate::stand_in::Rig;
use crate::support::{Run, Running, Studio};

fn verdicts(run: &Run) -> Vec<Value> {
    serde_json::from_str(&run.stdout).unwrap()
}

/// Renders the studio's job on each list of devices, and asserts that the files are equal and the frames exact.
fn assert_same_files(studio: &Studio, render: impl Fn(&str) -> Run) {
    let files = ["cpu", "cuda:0", "cuda:0,cpu"].map(|devices| {
        let run = render(&format!("--devices {devices} --output out/#.exr --restart")).succeeds();
        let finished = run.events("frame_finished");
        assert!(!finished.is_empty() && finished.iter().all(|frame| frame["exact"] == true), "{finished:?}");
        studio.files("out")
    });
    assert!(files[0] == files[1] && files[1] == files[2]);
}

#[test]
fn the_wavefront_gives_every_pinned_hash() {
    let rig = Rig::with_gpus(1);
    let run = Running::start(&mut rig.command("devices --self-check --json")).finish().succeeds();
    let pins = include_str!("../../../src/pinned/pins.txt").lines().count();
    assert_eq!(json!([verdicts(&run)[0]["scenes"], verdicts(&run)[0]["wrong"]]), json!([pins, []]));
}

#[test]
fn a_wave_runs_until_its_paths_have_ended_and_no_longer() {
    let rig = Rig::with_gpus(1);
    rig.set("count-rounds", 1);
    rig.render("--frames 1 --set max_bounces=1000").succeeds();
    // The scene is open, so a path soon leaves it.
    assert!((3..40).contains(rig.log("round").iter().max().unwrap()));
    rig.assert_right_pixels("--frames 1 --set max_bounces=1000");
}

#[test]
fn a_card_that_is_always_wrong_alike_fails_the_burn_in_and_the_self_check() {
    let rig = Rig::with_gpus(1);
    rig.set("memory", 32 << 20);
    rig.set("miscounts-0", 1);
    let run = |test| verdicts(&Running::start(&mut rig.command(&format!("devices {test} --json"))).finish().exits(69));
    let burnt = &run("--test --duration 0s")[0];
    assert_eq!(json!([burnt["mismatches"], burnt["fault"]]), json!([burnt["renders"], null]));
    assert_eq!(run("--self-check")[0]["wrong"][0], "matte");
}

#[test]
fn a_gpu_that_agrees_with_the_cpu_makes_exact_frames_with_it() {
    let rig = Rig::with_gpus(1);
    assert_same_files(&rig.studio, |arguments| rig.render(arguments));
}

/// The CPU renders a frame's first samples, and the GPU the rest.
fn top_up_on_the_gpu(rig: &Rig) -> Run {
    rig.render("--frames 1 --devices cpu --samples 4 --set checkpoint.keep=true").succeeds();
    rig.render("--frames 1 --audit 0").succeeds()
}

#[test]
fn a_gpu_shares_the_class_of_the_cpu_only_if_it_gives_the_same_sums() {
    let rig = Rig::with_gpus(1);
    let run = top_up_on_the_gpu(&rig);
    assert!(run.events("frame_finished")[0]["exact"] == true && !run.stdout.contains("--self-check"), "{run:?}");

    let rig = Rig::with_gpus(1);
    rig.set("miscounts-0", 1);
    let run = top_up_on_the_gpu(&rig).says("cuda:0").says("--self-check");
    assert_eq!(run.events("frame_finished")[0]["exact"], false);
}

#[test]
fn a_gpu_that_disagrees_with_itself_gets_no_work() {
    let rig = Rig::with_gpus(2);
    rig.set("flaky-1", 1);
    let mut running = rig.start("--samples 1000000 --devices cuda:1,cuda:0");
    let fault = running.wait_for("fault");
    assert_eq!(json!([fault["device"], fault["kind"]]), json!(["cuda:1", "corrupt"]));
    assert_eq!(running.wait_for("quarantined")["uuid"], Rig::uuid(1));
}

/// With the tester's own environment, which says where the driver and NVRTC are.
fn on_a_real_card(studio: &Studio, arguments: &str) -> Run {
    Running::start(studio.command(arguments).envs(std::env::vars_os())).finish()
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_only_every_pinned_scene_gives_its_hash() {
    on_a_real_card(&Studio::new(), "devices --self-check --devices cuda:0").succeeds().says("passed");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_only_the_burn_in_passes_and_finds_a_flipped_bit() {
    let studio = Studio::new();
    on_a_real_card(&studio, "devices --test --devices cuda:0").succeeds().says("passed");
    on_a_real_card(&studio, "devices --test --devices cuda:0 --inject corrupt=first:1").exits(69);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_only_a_frame_of_the_gpu_and_the_cpu_is_that_of_either() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2\nresolution: [320, 240]\nsamples: 256\npasses: all");
    assert_same_files(&studio, |arguments| {
        on_a_real_card(&studio, &format!("render job.yaml --progress json {arguments}"))
    });
}
