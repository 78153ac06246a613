//! An `.mp4` among the outputs, and the order of frames.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{AWKWARD, Running, Studio, files_under, wait_until};

fn probe(studio: &Studio, movie: &str) -> Value {
    let mut ffprobe = studio.tool("ffprobe");
    ffprobe.args(["-v", "error", "-count_frames", "-show_streams", "-of", "json"]).arg(studio.path(movie));
    serde_json::from_str::<Value>(&Running::start(&mut ffprobe).finish().succeeds().stdout).unwrap()["streams"][0]
        .take()
}

/// Renders with a script in place of ffmpeg. It passes the check, and then does `body`.
fn render_with(studio: &Studio, body: &str, arguments: &str) -> Running {
    let script = format!("#!/bin/bash\nif [[ ${{*: -1}} == - ]]; then exec cat >/dev/null; fi\n{body}\n");
    std::fs::set_permissions(studio.write("encoder", script), PermissionsExt::from_mode(0o755)).unwrap();
    Running::start(studio.render_command(arguments).env("TILEFARM_FFMPEG", "./encoder"))
}

#[test]
fn a_spread_renders_the_first_the_last_and_the_middle_frame_first_also_on_a_farm() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: 1-7\norder: spread");
    let begun = studio.render("shot.yaml").succeeds().events("frame_started");
    assert_eq!(begun.iter().map(|event| event["frame"].clone()).collect::<Value>(), json!([1, 7, 4, 2, 3, 5, 6]));
    let script = studio.run("submit slurm shot.yaml --dry-run").succeeds().stdout;
    let tasks: Vec<_> = script.lines().filter_map(|line| line.trim().strip_prefix("'--frames=")).collect();
    assert_eq!(tasks, ["1'", "7'", "4'", "2-3,5-6'"]);
}

#[test]
fn a_missing_ffmpeg_is_found_before_any_frame_is_rendered() {
    let studio = Studio::new();
    studio.job("plain.yaml", "");
    studio.job("shot.yaml", "output: [out/#.png, out/shot.mp4]");
    for (arguments, program) in
        [("check shot.yaml", "/nowhere"), ("render shot.yaml", "false"), ("render plain.yaml shot.yaml", "/nowhere")]
    {
        let run = Running::start(studio.command(arguments).env("TILEFARM_FFMPEG", program)).finish().exits(69);
        assert!(run.says("install an ffmpeg").stderr.contains("shot.yaml") && !studio.path("out/1.png").exists());
    }
    studio.render("shot.yaml -o a.mp4 -o b.MP4").exits(2).says("one movie");
    studio.render("shot.yaml -o a.##.mp4").exits(2).says("remove the `#`");
    studio.job("twin.yaml", "output: [twin/#.png, out/shot.mp4]");
    studio.render("shot.yaml twin.yaml").exits(2).says("shot.mp4 too");
}

#[test]
fn an_ffmpeg_that_fails_hangs_or_is_stopped_leaves_the_frames_and_no_movie() {
    let studio = Studio::new();
    studio.job("shot.yaml", "frames: 1-2\noutput: [out/#.png, out/shot.mp4]");
    let half = "out=${*: -1}; cat >/dev/null; echo half >\"${out#file:}\"";
    for (body, code, cause) in [
        ("echo 'no such codec' >&2; exit 3", 1, "no such codec"),
        (half, 1, "cut short"),
        ("echo 'No space left on device' >&2; exit 1", 74, "free some space"),
    ] {
        render_with(&studio, body, "shot.yaml").finish().exits(code).says(cause);
    }
    render_with(&studio, "exec sleep 600", "shot.yaml --hang-timeout 0.1").finish().exits(1).says("no sign of life");
    let running = render_with(&studio, &format!("{half}; touch begun; exec sleep 600"), "shot.yaml");
    wait_until("it encodes", || studio.path("begun").exists());
    running.signal(Signal::TERM);
    running.finish().exits(75);
    studio.render("shot.yaml -o out/#.png").succeeds();
    let mut left = files_under(&studio.path("out"));
    left.sort();
    assert_eq!(left, ["out/1.png", "out/2.png"].map(|name| studio.path(name)));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_movie_has_the_frames_colours_and_says_which_they_are() {
    for (outputs, sky) in [
        ("[f.#.exr, shot.mp4]", [0.8, 0.05, 0.1]),
        ("[f.#.tif, shot.mp4]", [0.02, 0.6, 0.1]),
        ("shot.mp4", [0.0, 0.01, 1.0]),
    ] {
        let studio = Studio::new();
        let away = "camera: {position: [9, 9, 0], look_at: [10, 9, 0]}\nresolution: [33, 25]\nfps: 23.976024";
        studio.job("shot.yaml", &format!("frames: 1-5\n{away}\nenvironment: {{color: {sky:?}}}\noutput: {outputs}"));
        assert_eq!(studio.render("shot.yaml").succeeds().events("movie_finished")[0]["frames"], 5);
        let stream = probe(&studio, "shot.mp4");
        let keys = "codec_name pix_fmt width height nb_read_frames r_frame_rate color_range color_space color_primaries color_transfer";
        let expected = json!(["h264", "yuv420p", 34, 26, "5", "24000/1001", "tv", "bt709", "bt709", "iec61966-2-1"]);
        assert_eq!(keys.split(' ').map(|key| stream[key].clone()).collect::<Value>(), expected);

        // As a player would, by the tags alone.
        let decode = "-v error -i shot.mp4 -frames:v 1 -f rawvideo -pix_fmt yuv420p planes";
        Running::start(studio.tool("ffmpeg").args(decode.split(' '))).finish().succeeds();
        let planes = studio.read("planes");
        let [y, u, v] =
            [8 * 34 + 8, 34 * 26 + 4 * 17 + 4, 34 * 26 + 17 * 13 + 4 * 17 + 4].map(|at| f64::from(planes[at]));
        let (y, u, v) = ((y - 16.0) / 219.0, (u - 128.0) / 224.0, (v - 128.0) / 224.0);
        let shown = [y + 1.5748 * v, y - 0.1873 * u - 0.4681 * v, y + 1.8556 * u];
        let srgb = sky.map(|linear: f64| (1.055 * linear.powf(1.0 / 2.4) - 0.055).max(0.0));
        assert!(shown.iter().zip(srgb).all(|(shown, wanted)| (shown - wanted).abs() < 0.012), "{shown:?} for {srgb:?}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_movie_is_made_once_by_the_run_that_finishes_its_frames_and_again_when_they_change() {
    let studio = Studio::new();
    let movie = &format!("-a:b {}.mp4", AWKWARD);
    studio.job("shot.yaml", &format!("frames: 1-4\noutput: {}", json!(["f.#.png", movie])));
    let made = |flags: &str| studio.render(&format!("shot.yaml {flags}")).succeeds().events("movie_finished").len();
    studio.write(movie, "somebody's own");
    studio.render("shot.yaml --frames 3-4").succeeds().says("waits for 2 of its 4 frames");
    studio.render("shot.yaml --frames 1-2").succeeds().says("was not written by tilefarm");
    assert_eq!(studio.read(format!("{movie}.bak")), b"somebody's own");
    let inode = || studio.path(movie).metadata().unwrap().ino();
    let first = inode();
    assert_eq!((made("--frames 2"), made(""), inode()), (0, 0, first));
    assert_eq!(probe(&studio, movie)["nb_read_frames"], "4");

    let whole = studio.read(movie);
    studio.run("status shot.yaml").succeeds().says(".mp4 is made");
    studio.write(movie, &whole[..whole.len() - 9]);
    assert_eq!(studio.run("status shot.yaml --json").succeeds().all_events()[0]["movie"]["made"], false);
    assert_eq!((made(""), made("--samples 5"), made("--samples 5 --set movie.crf=30")), (1, 1, 1));
    assert!(!studio.path(format!("{movie}.bak.2")).exists());
    assert_eq!(made("--frames 1,3 -o f.#.png -o part.mp4"), 1);
    assert_eq!(probe(&studio, "part.mp4")["r_frame_rate"], "12/1");
}

#[test]
#[ignore = "needs ffmpeg and openjd"]
fn a_farm_makes_one_movie_of_all_its_tasks_frames() {
    let studio = Studio::new();
    studio.job("shot.yaml", "");
    let flags = "shot.yaml --frames 1-5 --chunk 2 --devices cpu -o f.#.exr -o shot.mp4";
    studio.run(&format!("submit slurm {flags} --dry-run")).succeeds().says("--job-name=shot-movie");
    studio.run(&format!("submit openjd {flags} --bundle bundle")).succeeds();
    let run = Running::start(studio.tool("openjd").args(["run", "bundle/template.yaml"])).finish().succeeds();
    assert_eq!(run.says("Chunks run: 4").stdout.matches("made a movie").count(), 1);
    assert_eq!(probe(&studio, "shot.mp4")["nb_read_frames"], "5");
}
