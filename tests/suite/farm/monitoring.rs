//! The morning after: `status`, `preview`, `report` and `--metrics`.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Running, Studio, wait_until};

pub const HOSTILE: &str = r#"<img src=x onerror="window.pwned=1"><script>window.pwned=1;\&amp;'.yaml"#;

fn status(studio: &Studio, arguments: &str) -> Value {
    serde_json::from_str(&studio.run(&format!("status --json {arguments}")).succeeds().stdout).unwrap()
}

/// Frames 1 and 2 are done, and 3 to 7 are damaged, stale, partial, failed and missing.
fn bad_night(name: &str) -> (Studio, String) {
    let (studio, job) = (Studio::new(), shlex::try_quote(name).unwrap().into_owned());
    studio.job(name, "frames: 1-7\noutput: [output/f.#.exr, output/f.#.png]");
    studio.render(&format!("{job} --frames 1-3 --inject trap=first:1")).succeeds();
    studio.write("output/f.3.png", "");
    studio.render(&format!("{job} --frames 4 --seed 5")).succeeds();
    studio.render(&format!("{job} --frames 5 --shard 1/4")).succeeds();
    studio.render(&format!("{job} --frames 6 --inject poison=3:3")).exits(1);
    (studio, job)
}

#[test]
fn status_tells_every_state_and_the_faults_of_each_device() {
    let (studio, job) = bad_night("job.yaml");
    let found = status(&studio, &job);
    let frames = found["frames"].as_array().unwrap();
    let states: Vec<_> = frames.iter().map(|frame| frame["state"].as_str().unwrap()).collect();
    assert_eq!(states, ["done", "done", "damaged", "stale", "partial", "failed", "missing"]);
    assert_eq!([&found["total"], &found["done"], &frames[4]["fraction"]], [&json!(7), &json!(2), &json!(0.25)]);
    assert_eq!((&found["devices"][0]["device"], &found["devices"][0]["faults"]["trap"]), (&json!("cpu"), &json!(1)));
    let table = studio.run("status job.yaml").succeeds();
    table.says("2 of 7 frames done").says("not running").says("f.3.png is damaged: it is empty").says("1 trap");

    studio.render("job.yaml").succeeds();
    assert_eq!(status(&studio, &job)["done"], 7);
}

#[test]
fn status_of_a_job_that_never_ran_writes_nothing() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-3");
    assert_eq!(status(&studio, "job.yaml")["missing"], 3);
    studio.run("preview job.yaml").exits(1).says("no unfinished frame has a checkpoint");
    assert!(!studio.path("output").exists());
}

#[test]
fn a_running_frame_has_a_holder_an_eta_a_preview_and_metrics() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 1000000\ncheckpoint: {every: 50ms}");
    let mut running = studio.start_render("job.yaml --metrics live.prom");
    running
        .next_event(|event| event["event"] == "checkpoint" && event["samples"].as_u64() > Some(32 * 24 * 16))
        .unwrap();
    let found = status(&studio, "job.yaml");
    assert_eq!(found["frames"][0]["holders"][0]["pid"], running.pid().as_raw_nonzero().get());
    assert!(found["eta_seconds"].as_f64().unwrap() > 0.0 && found["runs"][0]["alive"] == true);
    let metrics = || String::from_utf8(studio.read("live.prom")).unwrap();
    wait_until("the metrics show progress", || metrics().contains("tilefarm_job_eta_seconds{"));
    assert!(metrics().contains("tilefarm_running 1\n"));

    studio.run("preview job.yaml").succeeds().says("output/job.0001.preview.png");
    assert_eq!(image::open(studio.path("output/job.0001.preview.png")).unwrap().width(), 32);
    studio.run("preview job.yaml --to output/job.0001.png").exits(2);
    running.signal(Signal::TERM);
    running.finish().exits(75);
    assert!(
        metrics().contains("tilefarm_running 0\n") && metrics().contains("tilefarm_jobs_total{exit_code=\"75\"} 1\n")
    );
    let found = status(&studio, "job.yaml");
    assert!(found["partial"] == 1 && found["eta_seconds"].is_null() && found["frames"][0]["holders"].is_null());
}

#[test]
fn status_of_a_spool_counts_its_jobs_and_looks_into_those_that_run_or_failed() {
    let studio = Studio::new();
    studio.job("good.yaml", "frames: 1-2");
    studio.job("bad.yaml", "frames: 1-2");
    studio.job("long.yaml", "samples: 1000000\ncheckpoint: {every: 50ms}");
    studio.job("later.yaml", "");
    let runner = |flags| studio.command(&format!("queue run spool --devices cpu --progress json --retries 0 {flags}"));
    studio.run("queue add spool good.yaml").succeeds();
    Running::start(&mut runner("--inject trap=first:1")).finish().succeeds();
    studio.render("bad.yaml --frames 1 --inject context-lost=first:1").succeeds();
    studio.run("queue add spool bad.yaml").succeeds();
    Running::start(&mut runner("--inject poison=3:3")).finish().exits(1);
    studio.run("queue add spool long.yaml later.yaml").succeeds();
    studio.run("status spool").succeeds().says("spool: 1 done, 2 waiting, 1 failed, and no runner is at work");

    let mut running = Running::start(&mut runner(""));
    running.next_event(|event| event["event"] == "checkpoint" && event["samples"].as_u64() > Some(0)).unwrap();
    let found = status(&studio, "spool");
    assert_eq!(["total", "done", "failed", "running", "waiting"].map(|count| &found[count]), [4, 1, 1, 1, 1]);
    let (failed, long, faults) = (&found["jobs"][1], &found["jobs"][2], &found["devices"][0]["faults"]);
    assert_eq!([&failed["frames"]["done"], &failed["frames"]["failed"], &long["frames"]["partial"]], [1, 1, 1]);
    assert_eq!(long["holder"]["pid"], running.pid().as_raw_nonzero().get());
    assert!(found["eta_seconds"].as_f64().unwrap() > long["eta_seconds"].as_f64().unwrap());
    assert_eq!([&faults["trap"], &faults["context-lost"]], [1, 1]);
    studio.run("status spool").succeeds().says("1 done, 1 failed  ").says("1 partial").says("1 trap");

    studio.write("output/good.0002.png", "");
    assert!(found["jobs"][0]["frames"].is_null());
    studio.run("status spool --verify").succeeds().says("1 done, 1 damaged");
}

#[test]
fn ten_thousand_jobs_or_frames_are_all_accounted_for() {
    let studio = Studio::new();
    let manifest = studio.job("job.yaml", "frames: 1-10000");
    fs::create_dir(studio.path("spool")).unwrap();
    (0..10_000).for_each(|job| fs::hard_link(&manifest, studio.path(format!("spool/{job}.yaml"))).unwrap());
    assert_eq!(studio.run("queue list spool").succeeds().stdout.matches("waiting").count(), 10_000);
    assert_eq!(status(&studio, "spool")["waiting"], 10_000);
    studio.render("job.yaml --frames 5000").succeeds();
    studio.run("status job.yaml").succeeds().says("1-4999,5001-10000");
}

#[test]
fn a_preview_is_the_picture_of_the_samples_so_far() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 6");
    studio.render("job.yaml --samples 4 -o four/a.exr").succeeds();
    studio.render("job.yaml --shard 1/3").succeeds();
    studio.render("job.yaml --shard 2/3").succeeds();
    studio.run("preview job.yaml --to look.exr").succeeds().says("frame 1 at 66%");
    assert_eq!(studio.exr("look.exr"), studio.exr("four/a.exr"));
}

#[test]
fn a_metrics_file_that_cannot_be_written_is_refused_before_rendering() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    studio.render("job.yaml --metrics floor.png/a.prom").exits(74).says("a.prom");
    assert!(!studio.path("output").exists());
}

#[test]
fn a_metrics_file_replaces_neither_a_pipe_nor_a_link() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    assert!(studio.program("mkfifo").arg("pipe").status().unwrap().success());
    studio.render("job.yaml --metrics pipe").exits(2).says("not a plain file");
    assert!(!studio.path("pipe").is_file());
    std::os::unix::fs::symlink(studio.write("textfiles/real.prom", ""), studio.path("link.prom")).unwrap();
    studio.render("job.yaml --metrics link.prom").succeeds();
    assert!(studio.path("link.prom").is_symlink() && studio.read("textfiles/real.prom").starts_with(b"# HELP"));
}

#[test]
fn a_report_is_one_file_in_which_names_stay_text() {
    let (studio, job) = bad_night(HOSTILE);
    studio.run(&format!("report {job} --to page.html")).succeeds();
    let page = fs::read_to_string(studio.path("page.html")).unwrap();
    assert!(page.contains("<h1>&lt;img src=x") && !page.contains("<img src=x") && !page.contains("://"));
    assert!(page.matches("src=\"data:image/jpeg").count() >= 4);
    studio.run(&format!("report {job} --to scene.gltf")).exits(2);
}

/// Opens a page in Chromium with `visitor` added, which ends by making the body some JSON in Base64.
pub fn visit(studio: &Studio, page: &str, visitor: &str) -> Value {
    let page = studio.write("visited.html", fs::read_to_string(studio.path(page)).unwrap() + visitor);
    let mut browser = studio.tool("chromium");
    browser.args(["--headless", "--disable-gpu", "--no-first-run", "--virtual-time-budget=2000", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]);
    // Chromium refuses to start as root otherwise.
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let dom = Running::start(browser.env("HOME", studio.path("")).arg(page)).finish().succeeds().stdout;
    let body = dom.split_once("<body").unwrap().1.split(['<', '>']).nth(1).unwrap();
    serde_json::from_slice(&base64::Engine::decode(&base64::prelude::BASE64_STANDARD, body).unwrap()).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn the_report_works_in_a_browser() {
    const VISITOR: &str = r##"<script>onload = () => {
        const $ = (selector) => document.querySelector(selector);
        const seen = { name: $("h1").textContent, first: $("output").textContent };
        $("figure[data-frame='2'] button").click();
        seen.clicked = $("output").textContent;
        document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
        seen.stepped = $("output").textContent;
        $(".controls button").click();
        setTimeout(() => {
            seen.played = $("output").textContent != seen.stepped;
            seen.broken = [...document.querySelectorAll(".sheet img")].filter((it) => it.naturalWidth != 32).length;
            seen.charts = ["#times rect", "#devices .meter", "#faults circle"].every((it) => $(it).getBoundingClientRect().width > 0);
            seen.pwned = "pwned" in window;
            document.body.textContent = btoa(JSON.stringify(seen));
        }, 100);
    }</script>"##;
    let (studio, job) = bad_night(HOSTILE);
    studio.run(&format!("report {job} --to page.html")).succeeds();
    let seen = visit(&studio, "page.html", VISITOR);
    let expected = json!({
        "name": HOSTILE, "first": "Frame 1", "clicked": "Frame 2", "stepped": "Frame 1",
        "played": true, "broken": 0, "charts": true, "pwned": false,
    });
    assert_eq!(seen, expected);
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics_of_a_running_and_of_an_ended_job() {
    let studio = Studio::new();
    studio.job("short.yaml", "");
    studio.job(HOSTILE, "samples: 1000000");
    let job = shlex::try_quote(HOSTILE).unwrap();
    let running = studio.start_render(&format!("short.yaml {job} --metrics m.prom --inject trap=first:1"));
    let accept = || {
        let mut promtool = studio.tool("promtool");
        promtool.args(["check", "metrics"]).stdin(fs::File::open(studio.path("m.prom")).unwrap());
        Running::start(&mut promtool).finish().succeeds();
    };
    let metrics = || fs::read_to_string(studio.path("m.prom")).unwrap_or_default();
    wait_until("the second job runs", || metrics().contains("job_eta_seconds{render_job=\"<img"));
    assert!(metrics().contains(r#"tilefarm_faults_total{device="cpu",kind="trap"} 1"#));
    accept();
    running.signal(Signal::TERM);
    running.finish().exits(75);
    accept();
}

#[test]
fn status_names_a_frames_holder_where_a_locked_file_cannot_be_read() {
    let studio = Studio::new();
    crate::support::build_library(&studio.path("../smb.so"), ["tests/stand_in/smb.cpp"]);
    studio.job("shot.yaml", crate::support::ENDLESS);
    let mut running = studio.start_render("shot.yaml");
    running.wait_for("frame_started");
    // The loader splits its list at spaces, which the studio's path has.
    let on_smb = |mut command: std::process::Command| Running::start(command.env("LD_PRELOAD", "../smb.so")).finish();
    let mut reader = studio.program("sh");
    reader.args(["-c", "head output/.checkpoints/*/*.lock"]);
    on_smb(reader).exits(1).says("Permission denied");
    on_smb(studio.command("status shot.yaml"))
        .succeeds()
        .says(&format!("process {} on", running.pid().as_raw_nonzero()));
}
