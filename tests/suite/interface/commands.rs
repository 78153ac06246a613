//! `render`, `check` and `devices`: arguments, refusals, progress, signals and exit codes.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{BINARY, ENDLESS, Running, Studio, wait_until};

#[test]
fn a_bare_scene_renders_as_exr_and_png_with_nothing_in_the_environment() {
    let studio = Studio::new();
    let mut command = studio.command("render scene.gltf --resolution 16x8 --samples 2 --devices cpu");
    let run = Running::start(command.env_clear()).finish().succeeds();
    assert_eq!(studio.files("output").into_keys().collect::<Vec<_>>(), ["scene.0001.exr", "scene.0001.png"]);
    let pixels = studio.exr("output/scene.0001.exr");
    assert_eq!((pixels[0].len(), pixels.len()), (16, 8));
    assert!(pixels.concat().iter().any(|pixel| pixel[0] > 0.05));
    run.says("scene.gltf: frame 1 done").says("output/scene.0001.exr, output/scene.0001.png");
}

#[test]
fn flags_give_the_files_that_the_same_keys_do() {
    let studio = Studio::new();
    let keys = "frames: 2-4:2\nsamples: 3\nresolution: [8, 6]\nseed: 5\nexposure: 1\noutput: [a/x.#.exr, a/x.#.png]";
    studio.job("keys.yaml", keys);
    studio.job("shots/flags.yaml", "");
    studio.render("keys.yaml").succeeds();
    let flags = "--frames 2-4x2 --samples 1 --samples 3 --resolution 8x6 --seed 5 --set exposure=1 --tile-size 4 \
                 --output b/x.#.exr -o b/x.#.png --checkpoint-dir saved --keep-checkpoint";
    studio.render(&format!("shots/flags.yaml {flags}")).succeeds();
    assert_eq!(studio.files("a").len(), 4);
    assert!(studio.files("a") == studio.files("b"));
    let again = studio.render(&format!("shots/flags.yaml {flags} --samples 4")).succeeds();
    assert_eq!(again.total("frame_finished", "samples_resumed"), 2 * 8 * 6 * 3);
    assert!(studio.path("saved").is_dir());
}

#[test]
fn printf_numbers_and_backward_ranges_name_the_same_files() {
    let studio = Studio::new();
    studio.job("shot.yaml", "");
    studio.render("shot.yaml --frames 10-1x-4 -o out/x.%04d.png -o out/%d.exr").succeeds();
    let names = ["10.exr", "2.exr", "6.exr", "x.0002.png", "x.0006.png", "x.0010.png"];
    assert_eq!(Vec::from_iter(studio.files("out").into_keys()), names);
    let again = studio.render("shot.yaml --frames 2,6,10 -o out/x.####.png -o out/#.exr").succeeds();
    assert_eq!(again.events("frame_skipped").len(), 3);
    studio.render("shot.yaml -o text/100%done.png -o text/%02d.#.png -o text/%20d.png").succeeds();
    assert_eq!(Vec::from_iter(studio.files("text").into_keys()), ["%02d.1.png", "%20d.png", "100%done.png"]);
}

#[test]
fn every_bad_job_is_reported_before_any_rendering_and_the_good_ones_go_on() {
    let studio = Studio::new();
    studio.job("good.yaml", "");
    studio.write("typo.yaml", "scene: scene.gltf\nsampels: 4\n");
    studio.write("bare/scene.gltf", studio.read("scene.gltf"));
    let run = studio.render("good.yaml typo.yaml bare/scene.gltf missing.yaml").exits(2);
    let events = run.all_events();
    for (event, job) in events.iter().zip(["typo.yaml", "bare/scene.gltf", "missing.yaml"]) {
        assert_eq!([&event["job"], &event["event"], &event["status"]], [job, "job_finished", "bad_input"]);
    }
    assert!(run.stderr.contains("error: typo.yaml:2:1: unknown key `sampels`; did you mean `samples`?\n"));
    assert!(run.stderr.contains("floor.png"), "{}", run.stderr);
    assert_eq!(studio.files("output").len(), 2);
}

#[test]
fn two_jobs_with_one_output_are_both_refused() {
    let studio = Studio::new();
    studio.job("a.yaml", "output: out/same.exr");
    studio.job("b.yaml", "output: out/same.exr\nseed: 1");
    studio.render("a.yaml b.yaml").exits(2).says("a.yaml: b.yaml would write");
    studio.run("check a.yaml b.yaml").exits(2).says("b.yaml: a.yaml would write");
    assert!(!studio.path("out").exists());
}

#[test]
fn a_bad_argument_is_exit_2_with_its_cure() {
    let studio = Studio::new();
    studio.job("shot.yaml", "");
    for (arguments, cure) in [
        ("--samples 0", "--samples: `samples` must be a whole number from 1"),
        ("--samples -3", "from 1"),
        ("--resolution 1080p", "a width and a height"),
        ("--frames 5-1", "did you mean 1-5?"),
        ("--frames 1-2 --output one.exr", "one.####.exr"),
        ("--set samples", "KEY=VALUE"),
        ("--devices gpu", "cuda:N"),
        ("--time-limit soon", "30s, 2m"),
        ("--audit 2", "from 0 to 1"),
        ("--threads 0", "from 1"),
        ("--shard 3/2", "I/N"),
        ("--inject fire=1", "illegal-address"),
        ("--restart --keep-finished", "cannot be used with"),
        ("--sampels 4", "--samples"),
    ] {
        studio.render(&format!("shot.yaml {arguments}")).exits(2).says(cure);
    }
    studio.render("shot.yml").exits(2).says("did you mean `shot.yaml`?");
    assert!(studio.files("output").is_empty());
}

#[test]
fn the_gravest_failure_gives_the_exit_code() {
    let studio = Studio::new();
    studio.job("good.yaml", "");
    studio.job("blocked.yaml", "output: floor.png/a.exr");
    studio.write("bad.yaml", "samples: 1");
    let no_device = "--devices cuda:GPU-0000 --device-wait 0";
    studio.render(&format!("good.yaml {no_device}")).exits(69);
    studio.render(&format!("good.yaml blocked.yaml {no_device}")).exits(74);
    studio.render(&format!("good.yaml blocked.yaml bad.yaml {no_device}")).exits(2);
}

#[test]
fn a_finished_job_needs_no_folder_to_write_in_wherever_it_comes_in_the_list() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    studio.job("b.yaml", "");
    studio.render("a.yaml b.yaml").succeeds();
    studio.render("a.yaml b.yaml --checkpoint-dir floor.png/saved").succeeds();
    std::fs::remove_file(studio.path("output/b.0001.png")).unwrap();
    let run = studio.render("a.yaml b.yaml --checkpoint-dir floor.png/saved").exits(74);
    assert_eq!(run.all_events()[0]["status"], "cannot_write");
}

#[test]
fn a_drill_that_can_stage_nothing_says_so() {
    let studio = Studio::new();
    studio.job("shot.yaml", "");
    studio.render("shot.yaml --inject poison=32:0").succeeds().says("lies outside the frame, which is 32x24");
    studio.render("shot.yaml --inject trap=1@1 --dry-run").exits(2).says("entries of --devices");
}

#[test]
fn check_finds_what_render_would_and_leaves_nothing_behind() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: 1-3");
    studio.run("check shot.yaml").succeeds().says("shot.yaml: ok: frames 1-3 at 32x24, 4 samples");
    studio.run("check shot.yaml --set camera=Mian").exits(2).says("Main");
    studio.run("check shot.yaml --output floor.png/a.#.exr").exits(74).says("floor.png");
    studio.write("takes/2", "");
    studio.run("check shot.yaml --output takes/#/a.exr").exits(74).says("takes/2");
    studio.write("takes/a.3.exr/notes", "");
    studio.run("check shot.yaml --output takes/a.#.exr").exits(74).says("a.3.exr");
    std::fs::remove_file(studio.path("floor.png")).unwrap();
    studio.run("check shot.yaml").exits(2).says("floor.png");
    assert!(!studio.path("output").exists());
}

#[test]
fn a_dry_run_says_what_would_be_done_and_does_nothing() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: 1-4");
    studio.run("render shot.yaml --dry-run").succeeds().says("shot.yaml: frames 1-4: render (shot.####.exr is");
    assert!(!studio.path("output").exists());
    studio.render("shot.yaml --frames 2").succeeds();
    let plans = studio.render("shot.yaml --dry-run").succeeds().events("frame_planned");
    assert_eq!(plans.iter().map(|plan| &plan["action"]).collect::<Vec<_>>(), ["render", "skip", "render", "render"]);
}

#[test]
fn each_progress_mode_prints_only_its_own_lines() {
    let studio = Studio::new();
    studio.job("openjd_fail: one.yaml", "frames: 1-2");
    studio.job("two\nALF_PROGRESS 7% Progress: 7%.yaml", "");
    let run = |mode: &str| {
        let jobs = "'openjd_fail: one.yaml' 'two\nALF_PROGRESS 7% Progress: 7%.yaml'";
        studio.render(&format!("{jobs} --restart --progress {mode}")).succeeds()
    };
    assert_eq!(run("none").stdout, "");
    assert_eq!(run("plain").stdout.matches(" done in ").count(), 3 + 2);
    for event in run("json").all_events() {
        assert!(event["job"].is_string() && event["time"].is_number() && event["event"].is_string(), "{event}");
    }
    for (mode, prefix) in [("openjd", "openjd_progress: "), ("alfred", "ALF_PROGRESS "), ("alfred", "Progress: ")] {
        let stdout = run(mode).stdout;
        let percent = |line: &str| Some(line.strip_prefix(prefix)?.trim_end_matches('%').parse::<u32>().unwrap());
        let percents: Vec<_> = stdout.lines().filter_map(percent).collect();
        assert!(percents.is_sorted() && percents.contains(&50) && percents.ends_with(&[100]), "{stdout}");
        assert!(mode != "alfred" || stdout.lines().all(|line| line.find("Progress: ").is_none_or(|at| at == 0)));
        let own = if mode == "alfred" { ["ALF_PROGRESS ", "Progress: "] } else { [prefix, "openjd_status: "] };
        let known = [own[0], own[1], "tilefarm: "];
        assert!(stdout.lines().all(|line| known.iter().any(|start| line.starts_with(start))), "{stdout}");
    }
    studio.render("missing.yaml --progress openjd").exits(2).says("openjd_fail: missing.yaml");
}

#[test]
fn a_terminal_gets_bars_for_the_job_its_frames_and_its_devices() {
    let studio = Studio::new();
    studio.job("shot.yaml", &format!("{ENDLESS}\nframes: 1-2"));
    let mut terminal = studio.program("script");
    terminal.args(["--quiet", "--flush", "--command", r#"exec "$TILEFARM" render shot.yaml --devices cpu"#, "screen"]);
    let _running = Running::start(terminal.env("TERM", "xterm").env("TILEFARM", BINARY).stdin(Stdio::piped()));
    wait_until("the bars are drawn", || {
        let shown = std::fs::read_to_string(studio.path("screen")).unwrap_or_default();
        ["0/2 frames", "frame 1", "─", "ETA", "cpu", "samples/s"].iter().all(|text| shown.contains(text))
    });
}

#[test]
fn each_stop_signal_saves_and_exits_75_however_often_it_comes() {
    let studio = Studio::new();
    studio.job("shot.yaml", ENDLESS);
    studio.job("next.yaml", "");
    let mut saved = 0;
    for signal in [Signal::TERM, Signal::INT, Signal::USR1, Signal::HUP] {
        let mut running = studio.start_render("shot.yaml next.yaml");
        assert_eq!(running.wait_for("frame_started")["samples_resumed"], saved);
        running.wait_for_samples(saved);
        running.signal_group(signal);
        running.signal_group(signal);
        let run = running.finish().exits(75);
        assert!(run.events("fault").is_empty() && run.events("frame_finished").is_empty());
        let now_saved = run.events("checkpoint").pop().unwrap()["samples"].as_u64().unwrap();
        assert!(now_saved > saved);
        saved = now_saved;
    }
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let studio = Studio::new();
    studio.job("shot.yaml", ENDLESS);
    let arguments = [BINARY, "render", "shot.yaml", "--devices=cpu", "--progress=json", "--time-limit=2s"];
    let mut running = Running::start(studio.program("nohup").args(arguments));
    running.wait_for("job_started");
    running.signal_group(Signal::HUP);
    assert_eq!(running.finish().succeeds().events("frame_finished").len(), 1);
}

#[test]
fn a_closed_or_full_standard_output_does_not_lose_the_render() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: 1-3");
    for mode in ["json", "plain"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = studio.render_command(&format!("shot.yaml --progress {mode} --output {mode}/#.exr"));
        assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
        assert_eq!(studio.files(mode).len(), 3);
    }

    let (reader, mut writer) = UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    while writer.write(b"\n").is_ok() {}
    writer.set_nonblocking(false).unwrap();
    let writer = OwnedFd::from(writer);
    let mut child = studio.render_command("shot.yaml --output stalled/#.exr").stdout(writer).spawn().unwrap();
    wait_until("the frames are written", || studio.files("stalled").len() == 3);
    drop(reader);
    assert!(child.wait().unwrap().success());
}

#[test]
fn devices_lists_the_cpu_and_auto_falls_back_to_it_with_a_notice() {
    let studio = Studio::new();
    studio.job("shot.yaml", "");
    let without_gpus = |arguments| Running::start(studio.command(arguments).env("CUDA_VISIBLE_DEVICES", "")).finish();
    let listed: Value = serde_json::from_str(&without_gpus("devices --json").succeeds().stdout).unwrap();
    assert_eq!(listed.as_array().unwrap().iter().map(|device| &device["device"]).collect::<Vec<_>>(), ["cpu"]);
    without_gpus("devices").succeeds().says("threads");
    without_gpus("render shot.yaml").succeeds().says("rendering on the CPU");
}

#[test]
fn the_manual_has_every_flag() {
    let studio = Studio::new();
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap().flatten();
    let manual: String = pages.filter_map(|page| std::fs::read_to_string(page.path()).ok()).collect();
    for command in
        ["render", "bench", "devices", "queue add", "queue run", "queue retry", "submit slurm", "submit openjd"]
    {
        let help = studio.run(&format!("{command} --help")).succeeds().stdout;
        let flags: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next()).collect();
        assert!(!flags.is_empty());
        flags.iter().for_each(|flag| assert!(manual.contains(&format!("--{flag}")), "{command} --{flag}"));
    }
}

#[test]
fn every_source_file_that_the_guides_name_exists() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|page| page.unwrap().path());
    let mut checked = 0;
    for page in docs.filter(|page| page.is_file()).chain(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name))) {
        let text = std::fs::read_to_string(&page).unwrap();
        let is_path =
            |word: &&str| ["src/", "kernels/", "tests/", "scripts/", "docs/"].iter().any(|it| word.starts_with(it));
        for path in text.split(|c: char| c.is_whitespace() || "`()[]".contains(c)).filter(is_path) {
            assert!(
                root.join(path.split('#').next().unwrap().trim_end_matches(['.', ','])).exists(),
                "{}: no {path}",
                page.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn what_is_left_out_is_named_in_json_and_can_refuse_a_job() {
    let (studio, mut scene) = (Studio::new(), crate::support::scene());
    scene["asset"]["generator"] = "Khronos glTF Blender I/O".into();
    scene["materials"][0] = serde_json::json!({"name": "Tiles", "doubleSided": true, "pbrMetallicRoughness": {}});
    scene["extensionsUsed"] = serde_json::json!(["KHR_lights_punctual", "ACME_fur"]);
    studio.write("scene.gltf", scene.to_string());
    let found = studio.run("check scene.gltf --json --samples 3").succeeds().all_events().remove(0);
    assert!(found["ok"] == true && found["settings"]["samples"] == 3 && found["cameras"][0] == "Main");
    assert_eq!(found["bounds"]["min"], serde_json::json!([-2.0, 0.0, -2.0]));
    assert!(found["unsupported"][0].as_str().unwrap().contains("ACME_fur"));
    assert_eq!(found["warnings"].to_string().matches("is empty").count(), 1);

    studio.render("scene.gltf --set unsupported=error").exits(2).says("ACME_fur").says("unsupported: warn");
    let refused = studio.run("check scene.gltf gone.gltf --json --set unsupported=error").exits(2).all_events();
    assert!(refused[0]["ok"] == false && refused[0]["unsupported"] == found["unsupported"]);
    assert!(refused[1]["error"].as_str().unwrap().contains("no such file"));
}

#[test]
fn a_manifests_time_limit_ends_its_own_frames_alone() {
    let studio = Studio::new();
    studio.job("hurried.yaml", &format!("time_limit: 0.05\n{}", crate::support::ENDLESS));
    studio.job("calm.yaml", "samples: 2000");
    let finished = studio.render("hurried.yaml calm.yaml").succeeds().events("frame_finished");
    assert_eq!([&finished[0]["complete"], &finished[1]["complete"]], [false, true]);
}
