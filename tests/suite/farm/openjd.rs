//! `submit openjd`, judged by the reference runner.

use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{AWKWARD, ENDLESS, Running, Studio};

fn openjd(studio: &Studio, arguments: &[&str]) -> Command {
    let mut command = studio.tool("openjd");
    command.env("PYTHONUNBUFFERED", "1").args(arguments);
    command
}

fn submit(studio: &Studio, job: &str, flags: &str) {
    let mut command = studio.command(&format!("submit openjd --bundle bundle {flags}"));
    Running::start(command.arg(job)).finish().succeeds();
}

fn yaml(studio: &Studio, file: &str) -> Value {
    serde_yaml::from_slice(&studio.read(file)).unwrap()
}

#[test]
fn a_bundle_names_every_frame_once_and_every_file_that_the_job_needs() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: 1-2500");
    submit(&studio, "shot.yaml", "--chunk 1 --gpus 2");
    let template = yaml(&studio, "bundle/template.yaml");
    let steps = template["steps"].as_array().unwrap();
    let ranges =
        steps.iter().map(|step| step["parameterSpace"]["taskParameterDefinitions"][0]["range"].as_array().unwrap());
    assert!(ranges.clone().all(|range| range.len() <= 1024));
    assert!(ranges.flatten().map(|frame| frame.as_str().unwrap().parse::<u32>().unwrap()).eq(1..=2500));
    assert_eq!(steps[2]["hostRequirements"]["amounts"], json!([{"name": "amount.worker.gpu", "min": 2}]));
    let assets = &yaml(&studio, "bundle/asset_references.yaml")["assetReferences"];
    assert_eq!(assets["outputs"]["directories"], json!([studio.path("output")]));
    assert_eq!(
        assets["inputs"]["filenames"],
        json!(["floor.png", "scene.gltf", "shot.yaml"].map(|file| studio.path(file)))
    );
}

#[test]
#[ignore = "needs openjd (pip install openjd-cli)"]
fn openjd_renders_a_sharded_bundle_through_path_mapping_with_the_pixels_of_a_local_run() {
    let studio = Studio::new();
    let job = format!("{AWKWARD}/{AWKWARD}.yaml");
    studio.job(&job, "frames: 1-3");
    Running::start(studio.render_command("--seed 3 --output local/#.exr").arg(&job)).finish().succeeds();
    submit(&studio, &job, "--devices cpu --chunk 2 --shards 2 --seed 3 --output '{{farm}}/#.exr'");

    // The worker sees it all under another folder, the scene's absolute path too.
    let worker = Studio::new();
    std::fs::remove_dir_all(worker.path("")).unwrap();
    std::fs::rename(studio.path(""), worker.path("")).unwrap();
    let rule =
        json!({"source_path_format": "POSIX", "source_path": studio.path(""), "destination_path": worker.path("")});
    let rules = json!({"version": "pathmapping-1.0", "path_mapping_rules": [rule]}).to_string();
    Running::start(&mut openjd(&worker, &["check", "bundle/template.yaml"])).finish().succeeds();
    let mut run = openjd(&worker, &["run", "bundle/template.yaml", "--path-mapping-rules", &rules]);
    Running::start(&mut run).finish().succeeds().says("openjd_progress: 100").says("Chunks run: 6");
    assert_eq!(worker.files("local").len(), 3);
    assert!(worker.files("{{farm}}") == worker.files("local"));
}

#[test]
#[ignore = "needs openjd (pip install openjd-cli)"]
fn openjd_shows_progress_and_a_cancelled_task_saves_its_work() {
    let studio = Studio::new();
    studio.job("shot.yaml", ENDLESS);
    submit(&studio, "shot.yaml", "--devices cpu --checkpoint-every 1h");
    let mut running = Running::start(&mut openjd(&studio, &["run", "bundle/template.yaml"]));
    let is_rendering = |line: &str| line.contains("openjd_status: ") && !line.contains(" 0 samples/s");
    while !is_rendering(&running.next_line().unwrap()) {}
    running.signal(Signal::INT);
    running.finish().says("exited with code: 75");
    assert!(studio.render("shot.yaml --time-limit 0.1").succeeds().total("frame_finished", "samples_resumed") > 0);
}
