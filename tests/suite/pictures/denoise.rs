//! Denoising: what the library is given, and that nothing it does can cost a render.

use std::process::Command;

use rustix::process::Signal;

use crate::stand_in::Rig;
use crate::support::{Running, Studio, build_library, wait_until};

const JOB: &str = "denoise: true\noutput: [out/a.exr, out/a.png]";
const RAW: [&str; 2] = ["a.raw.exr", "a.raw.png"];

/// With `job.yaml`, and tests/stand_in/oidn.cpp built where a fetched library would be.
fn studio() -> Studio {
    let studio = Studio::new();
    studio.job("job.yaml", JOB);
    install(&studio);
    studio
}

fn install(studio: &Studio) {
    let library = studio.write("data/tilefarm/oidn/libOpenImageDenoise.so.2", "");
    build_library(&library, ["tests/stand_in/oidn.cpp"]);
    // Or Blender's own library would be preferred for a card.
    studio.write("data/tilefarm/oidn/libOpenImageDenoise_device_cuda.so.2", "");
}

fn start(studio: &Studio, mut command: Command, mishap: &str) -> Running {
    Running::start(command.env("XDG_DATA_HOME", studio.path("data")).env("MISHAP", mishap))
}

#[test]
fn the_denoiser_gets_the_colour_albedo_and_normal_and_the_raw_image_is_kept() {
    let studio = studio();
    let passes = "--set 'passes=[denoising_albedo, denoising_normal]'";
    studio.render(&format!("job.yaml --set denoise=false --output plain.exr {passes}")).succeeds();
    let run = start(&studio, studio.render_command("job.yaml"), "").finish().succeeds();
    assert_eq!(run.events("frame_finished")[0]["outputs"].as_array().unwrap().len(), 4);
    assert!(studio.exr("out/a.raw.exr") == studio.exr("plain.exr"));
    let (albedo, normal) =
        (studio.channel("plain.exr", "denoising_albedo.R"), studio.channel("plain.exr", "denoising_normal.Y"));
    let blue: Vec<_> = studio.channel("plain.exr", "B").iter().map(|blue| blue / 2.0).collect();
    assert!(["R", "G", "B"].map(|name| studio.channel("out/a.exr", name)) == [albedo, normal, blue]);
    assert_eq!(std::fs::read_dir(studio.path("out/.checkpoints")).into_iter().flatten().count(), 0);

    // A shard needs no denoiser, and a merge does the denoising.
    let direct = studio.files("out");
    std::fs::remove_dir_all(studio.path("out")).unwrap();
    ["1/2", "2/2"].iter().for_each(|shard| _ = studio.render(&format!("job.yaml --shard {shard}")).succeeds());
    start(&studio, studio.command("merge job.yaml"), "crash").finish().exits(1).says("is not denoised");
    start(&studio, studio.command("merge job.yaml"), "").finish().succeeds();
    assert!(studio.files("out") == direct);
}

#[test]
fn one_process_denoises_every_frame_on_the_jobs_card_and_the_cpu_stands_in_with_a_word() {
    let (rig, card) = (Rig::with_gpus(2), Rig::uuid(1));
    install(&rig.studio);
    let (card, cpu) = (card.as_str(), "cpu");
    // The first device that is opened is for the check before the render.
    for (mishap, choice, opened, share, words) in [
        ("", "auto", vec![cpu, card], 0.25, ""),
        ("", "cpu", vec![cpu, cpu], 0.5, ""),
        ("no-card", "auto", vec![cpu, card, cpu], 0.5, "unsupported device type"),
        ("bad-card", "auto", vec![cpu, card, card, cpu, card, card, cpu], 0.5, "it crashed"),
    ] {
        let mut command = rig.render_command("--devices cuda:1 --set denoise=true --restart");
        command.env("OIDN_LOG", rig.studio.write("opened", "")).env("TILEFARM_DENOISE_ON", choice);
        let run = start(&rig.studio, command, mishap).finish().succeeds().says(words);
        assert_eq!(run.stdout.contains("another device"), !words.is_empty(), "{}", run.stdout);
        assert_eq!(String::from_utf8(rig.studio.read("opened")).unwrap().lines().collect::<Vec<_>>(), opened);
        for frame in 1..=2 {
            let raw = rig.studio.channel(&format!("out/{frame}.raw.exr"), "B");
            assert!(
                rig.studio.channel(&format!("out/{frame}.exr"), "B") == Vec::from_iter(raw.iter().map(|it| it * share))
            );
        }
    }
}

#[test]
fn a_resumed_frame_that_lacks_only_its_denoising_gets_the_card_too_unless_that_keeps_failing() {
    let (rig, card) = (Rig::with_gpus(1), Rig::uuid(0));
    install(&rig.studio);
    let render = |flags: &str, mishap| {
        let mut command = rig.render_command(&format!("--set denoise=true {flags}"));
        command.env("OIDN_LOG", rig.studio.write("opened", ""));
        let run = start(&rig.studio, command, mishap).finish();
        (run, String::from_utf8(rig.studio.read("opened")).unwrap())
    };
    render("", "crash").0.exits(1);
    let (run, opened) = render("", "");
    run.succeeds();
    assert_eq!(opened.lines().collect::<Vec<_>>(), ["cpu", &card]);

    let (run, opened) = render("--frames 1-4 --restart", "bad-card");
    run.succeeds();
    assert_eq!(opened.lines().filter(|device| *device == card).count(), 4);
}

#[test]
fn clear_pixels_stay_black() {
    let studio = studio();
    let command = studio.render_command("job.yaml --set transparent=true --set 'environment={color: [1, 1, 1]}'");
    start(&studio, command, "smear").finish().succeeds();
    let (clear, others): (Vec<_>, Vec<_>) = studio.exr("out/a.exr").concat().into_iter().partition(|it| it[3] == 0.0);
    assert!(!clear.is_empty() && clear.iter().all(|pixel| *pixel == [0.0; 4]));
    assert!(!others.is_empty() && others.iter().all(|pixel| pixel[0] == 1.0));
}

#[test]
fn a_denoiser_that_fails_crashes_hangs_or_is_stopped_costs_no_samples() {
    let studio = studio();
    for (mishap, words) in
        [("fail", "out of memory"), ("crash", "it crashed"), ("hang", "no sign of life"), ("stop", "")]
    {
        if mishap == "stop" {
            let running = start(&studio, studio.render_command("job.yaml"), "hang");
            wait_until("the raw images are written", || studio.files("out").len() == 2);
            running.signal(Signal::TERM);
            running.finish().exits(75);
        } else {
            start(&studio, studio.render_command("job.yaml --hang-timeout 2s"), mishap).finish().exits(1).says(words);
        }
        assert!(studio.files("out").into_keys().eq(RAW));
        let run = start(&studio, studio.render_command("job.yaml"), "").finish().succeeds();
        assert_eq!((run.total("frame_finished", "samples_rendered"), studio.files("out").len()), (0, 4));
        std::fs::remove_dir_all(studio.path("out")).unwrap();
    }
}

#[test]
fn a_missing_denoiser_is_reported_before_any_rendering() {
    let studio = Studio::new();
    studio.job("job.yaml", JOB);
    for mut command in [studio.command("check job.yaml"), studio.render_command("job.yaml")] {
        let run = Running::start(command.env("TILEFARM_OIDN", studio.path(""))).finish();
        assert!(!run.exits(69).says("tilefarm fetch oidn").stdout.contains("frame_started"));
    }
    studio.run("check job.yaml --output a.exr --output a.raw.exr").exits(2).says("keeps a raw image");
}

fn denoise_with_the_real_library(studio: &Studio) {
    let mut command = studio.render_command("job.yaml --set denoise=true --output a.exr");
    command.envs(
        std::env::vars_os().filter(|(name, _)| ["HOME", "XDG_DATA_HOME", "TILEFARM_OIDN"].iter().any(|it| name == it)),
    );
    Running::start(&mut command).finish().succeeds();
}

#[test]
#[ignore = "needs Open Image Denoise: run scripts/setup/get_oidn.sh"]
fn open_image_denoise_keeps_the_brightness_of_a_narrow_crop() {
    let studio = Studio::new();
    for size in ["width: 1, height: 1", "width: 2, height: 8", "width: 12, height: 3"] {
        studio.job("job.yaml", &format!("samples: 16\ncrop: {{x: 14, y: 15, {size}}}"));
        denoise_with_the_real_library(&studio);
        let [denoised, raw] = ["a.exr", "a.raw.exr"].map(|name| studio.channel(name, "R").iter().sum::<f32>());
        assert!((denoised / raw - 1.0).abs() < 0.03, "{denoised} from {raw} with {size}");
    }
}

#[test]
#[ignore = "needs Open Image Denoise: run scripts/setup/get_oidn.sh"]
fn open_image_denoise_halves_the_error() {
    let studio = Studio::new();
    studio.job("job.yaml", "resolution: [64, 48]\nenvironment: {color: [1, 1, 1]}\nfilter: box\nsamples: 2");
    studio.render("job.yaml --samples 256 --seed 1 --output reference.exr").succeeds();
    denoise_with_the_real_library(&studio);
    let reference = studio.channel("reference.exr", "G");
    let error = |name| studio.channel(name, "G").iter().zip(&reference).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
    assert!(2.0 * error("a.exr") < error("a.raw.exr"), "{} from {}", error("a.exr"), error("a.raw.exr"));
}
