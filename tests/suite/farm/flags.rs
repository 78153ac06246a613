//! A bad night is never called good, and a good one makes no noise.

use std::fs;
use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Run, Studio, files_under, scene};

const SMALL: &str = "resolution: [16, 12]\nfps: 1";

fn printed(studio: &Studio, arguments: &str) -> Value {
    serde_json::from_str(&studio.run(arguments).succeeds().stdout).unwrap()
}

fn flags_in_status(studio: &Studio, arguments: &str) -> Value {
    let status = printed(studio, &format!("status --json {arguments}"));
    status["frames"].as_array().unwrap().iter().map(|frame| frame["flags"].clone()).collect()
}

fn each(run: &Run, event: &str, field: &str) -> Value {
    run.events(event).iter().map(|event| event[field].clone()).collect()
}

/// A studio whose lamp has these intensities in the frames of `job.yaml`, from frame 1.
fn lit_by(intensities: &[f32]) -> Studio {
    let (studio, mut gltf, count) = (Studio::new(), scene(), intensities.len());
    let values = (0..count).map(|time| time as f32 + 0.5).chain(intensities.iter().copied());
    let bytes: Vec<u8> = values.flat_map(f32::to_le_bytes).collect();
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    let mut add = |list: &str, item: Value| gltf[list].as_array_mut().unwrap().push(item);
    add("buffers", json!({"byteLength": bytes.len(), "uri": uri}));
    add("bufferViews", json!({"buffer": 1, "byteLength": bytes.len()}));
    for offset in [0, 4 * count] {
        add(
            "accessors",
            json!({"bufferView": 4, "byteOffset": offset, "componentType": 5126, "count": count, "type": "SCALAR"}),
        );
    }
    add("extensionsUsed", json!("KHR_animation_pointer"));
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/extensions/KHR_lights_punctual/lights/0/intensity"}});
    gltf["animations"] = json!([{
        "samplers": [{"input": 4, "output": 5, "interpolation": "STEP"}],
        "channels": [{"sampler": 0, "target": {"path": "pointer", "extensions": pointer}}],
    }]);
    gltf["scenes"][0]["nodes"] = json!([0, 2, 3]);
    studio.write("scene.gltf", gltf.to_string());
    studio.job("job.yaml", &format!("{SMALL}\nframes: 1-{count}\nlight_units: unitless\noutput: out/#.exr"));
    studio
}

#[test]
fn black_frames_stay_flagged_through_a_skip_and_without_the_log() {
    let (studio, black) = (lit_by(&[0.0, 0.0, 6.0]), json!([["black"], ["black"], []]));
    let run = studio.render("job.yaml --threads 1").succeeds();
    let mut finished = run.events("frame_finished");
    finished.sort_by_key(|event| event["frame"].as_u64());
    assert_eq!(finished.iter().map(|event| event["flags"].clone()).collect::<Value>(), black);
    assert_eq!(each(&run, "warning", "message").as_array().unwrap().len(), 2);
    fs::remove_dir_all(studio.path("out/.logs")).unwrap();

    let again = studio.render("job.yaml").succeeds();
    assert_eq!(each(&again, "frame_skipped", "flags"), black);
    for run in [run, again] {
        assert_eq!(each(&run, "job_finished", "flagged"), json!([[{"flag": "black", "frames": "1-2"}]]));
        assert_eq!(run.total("job_finished", "frames_flagged"), 2);
    }
    assert_eq!(flags_in_status(&studio, "job.yaml"), black);
    assert_eq!(flags_in_status(&studio, "job.yaml --seed 9"), json!([[], [], []]));
    studio.run("status job.yaml").succeeds().says("3 of 3 frames done, 100%, 2 flagged").says("1-2     black");
    studio.run("report job.yaml --to page.html").succeeds();
    let page = String::from_utf8(studio.read("page.html")).unwrap();
    assert!(page.split_once("</header>").unwrap().0.contains("2 frames flagged"));
    assert_eq!(["flagged", "done"].map(|class| page.contains(&format!("<rect class=\"{class}\""))), [true, true]);
}

/// tests/samples/v1-black is as the first release left it. Never make it again.
#[test]
fn the_report_of_the_first_releases_black_frames_is_not_green() {
    let (studio, sample) = (Studio::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1-black"));
    for file in files_under(&sample) {
        studio.write(file.strip_prefix(&sample).unwrap(), fs::read(&file).unwrap());
    }
    assert_eq!(flags_in_status(&studio, "black.yaml --verify"), json!([["black"], ["black"], ["black"]]));
    studio.run("report black.yaml --to page.html").succeeds();
    let page = String::from_utf8(studio.read("page.html")).unwrap();
    assert!(page.split_once("</header>").unwrap().0.contains("3 frames flagged"));
}

#[test]
fn a_spool_tells_of_flagged_frames_in_its_list_its_status_and_its_hook() {
    let studio = lit_by(&[6.0, 6.0]);
    studio.job("glare.yaml", &format!("{SMALL}\nframes: 1-2\nexposure: 20"));
    studio.run("queue add spool job.yaml glare.yaml").succeeds();
    let hook = r#"'echo "$TILEFARM_RESULT $TILEFARM_FRAMES_FLAGGED $TILEFARM_FLAGS" >> told'"#;
    studio.run(&format!("queue run spool --devices cpu --on-finish {hook}")).succeeds();
    assert_eq!(String::from_utf8(studio.read("told")).unwrap(), "done 0 \ndone 2 blown_out\n");
    let listed = printed(&studio, "queue list spool --json");
    assert_eq!(
        json!([listed[0]["frames_flagged"], listed[1]["flagged"]]),
        json!([0, [{"flag": "blown_out", "frames": "1-2"}]])
    );
    studio.run("queue list spool").succeeds().says("2 frames flagged: blown_out 1-2");
    studio.run("status spool").succeeds().says("2 done, 1 flagged").says("blown_out 1-2");
}

#[test]
fn a_jump_is_flagged_in_whatever_order_and_by_whichever_run_its_neighbours_come() {
    let jump = json!([[], [], ["brightness_jump"], [], []]);
    for runs in [&["1-5"][..], &["3", "1", "5", "2", "4"], &["1,2,4,5", "3"], &["3-5", "1-2"]] {
        let studio = lit_by(&[6.0, 6.0, 2.0, 6.0, 6.0]);
        let mut told: Vec<_> =
            runs.iter().map(|frames| studio.render(&format!("job.yaml --frames {frames}"))).collect();
        let last = told.pop().unwrap().succeeds();
        assert!(told.iter().all(|run| run.events("frame_flagged").is_empty()));
        assert_eq!(each(&last, "frame_flagged", "frame"), json!([3]), "{runs:?}");
        assert_eq!(each(&last, "job_finished", "flagged"), json!([[{"flag": "brightness_jump", "frames": "3"}]]));
        assert_eq!(flags_in_status(&studio, "job.yaml"), jump);
        assert_eq!(flags_in_status(&studio, "job.yaml --frames 3"), json!([["brightness_jump"]]));
        let again = studio.render("job.yaml").succeeds();
        assert_eq!(each(&again, "frame_skipped", "flags"), jump);
        assert!(again.events("frame_flagged").is_empty());
    }
}

#[test]
fn a_job_on_twos_has_neighbours_too() {
    let studio = lit_by(&[6.0, 6.0, 2.0, 6.0, 6.0]);
    let run = studio.render("job.yaml --frames 1,3,5").succeeds().says("frames 1 and 5");
    assert_eq!(each(&run, "frame_flagged", "frame"), json!([3]));
}

#[test]
fn a_cut_a_fade_a_clear_film_and_a_dark_crop_raise_no_flag() {
    let studio = lit_by(&[6.0, 6.0, 1.0, 1.0, 9.0, 6.0, 3.0, 0.3, 3.0, 6.0]);
    for arguments in ["", "--set transparent=true", "--set 'crop={x: 0, y: 0, width: 4, height: 2}'"] {
        let run = studio.render(&format!("job.yaml {arguments}")).succeeds();
        assert_eq!((run.total("job_finished", "frames_flagged"), run.events("warning")), (0, vec![]), "{arguments}");
        assert_eq!(printed(&studio, &format!("status job.yaml --json {arguments}"))["flagged"], 0);
    }
}

#[test]
fn samples_that_one_shard_dropped_flag_the_merged_frame() {
    let studio = Studio::new();
    studio.job("job.yaml", &format!("{SMALL}\nsamples: 2\ntile_size: 8"));
    let shard = studio.render("job.yaml --shard 1/2 --inject poison=3:3 --skip-bad-samples").succeeds();
    assert_eq!(shard.total("job_finished", "frames_flagged"), 0);
    studio.render("job.yaml --shard 2/2").succeeds();
    let merged = studio.run("merge job.yaml --progress json").succeeds();
    assert_eq!(each(&merged, "frame_finished", "flags"), json!([["dropped_samples"]]));
    assert_eq!(flags_in_status(&studio, "job.yaml"), json!([["dropped_samples"]]));
}

#[test]
fn what_is_left_out_of_the_scene_flags_its_frames_and_is_named() {
    let (studio, mut gltf) = (Studio::new(), scene());
    studio.job("job.yaml", &format!("{SMALL}\nmissing_textures: skip"));
    for (extension, flags) in [("KHR_xmp_json_ld", json!([[]])), ("ACME_fur", json!([["unsupported"]]))] {
        gltf["extensionsUsed"].as_array_mut().unwrap().push(json!(extension));
        studio.write("scene.gltf", gltf.to_string());
        assert_eq!(each(&studio.render("job.yaml").succeeds(), "frame_finished", "flags"), flags);
    }
    fs::remove_file(studio.path("floor.png")).unwrap();
    studio.render("job.yaml").succeeds();
    fs::remove_dir_all(studio.path("output/.logs")).unwrap();
    assert_eq!(flags_in_status(&studio, "job.yaml"), json!([["unsupported", "missing_asset"]]));
    studio.run("status job.yaml").succeeds().says("ACME_fur is not supported").says("floor.png is missing");
}

#[test]
fn a_healthy_job_gives_cron_nothing_to_mail() {
    let studio = Studio::new();
    studio.job("job.yaml", SMALL);
    let run = |arguments: &str| {
        let mut command = studio.command(arguments);
        crate::support::Running::start(command.env("CUDA_VISIBLE_DEVICES", "")).finish().succeeds()
    };
    run("queue add spool job.yaml");
    for arguments in ["queue run spool --progress none", "render job.yaml --restart --progress none"] {
        let run = run(arguments);
        assert_eq!(run.stdout + &run.stderr, "");
    }
    let plain = run("render job.yaml --restart");
    assert!(
        plain.stderr.is_empty()
            && plain.stdout.contains("note: job.yaml: ")
            && plain.stdout.contains("lights are read as")
    );
    let events = run("render job.yaml --restart --progress json");
    assert_eq!(["note", "warning"].map(|name| events.events(name).len()), [2, 0]);
}
