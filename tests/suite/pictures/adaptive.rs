//! Adaptive sampling: that it stops where it should, and at the same samples whatever happens.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::stand_in::Rig;
use crate::support::Studio;

const WIDTH: usize = 44;
const PIXELS: u64 = 44 * 28;
const JOB: &str = "resolution: [44, 28]\nsamples: 512\nmax_bounces: 1\nenvironment: {color: [1, 1, 1]}\n\
    noise_threshold: 0.03\npasses: [sample_count]\noutput: [out/a.exr, out/a.png]\n";

fn studio() -> Studio {
    let studio = Studio::new();
    studio.job("job.yaml", JOB);
    studio
}

fn counts(studio: &Studio) -> Vec<u32> {
    studio.channel("out/a.exr", "sample_count.Y").into_iter().map(|count| count as u32).collect()
}

#[test]
fn each_pixel_is_that_of_an_even_render_with_its_own_samples() {
    let studio = studio();
    let run = studio.render("job.yaml").succeeds();
    let (counts, image) = (counts(&studio), studio.exr("out/a.exr").concat());
    assert_eq!(run.total("frame_finished", "samples_rendered"), counts.iter().map(|&it| u64::from(it)).sum::<u64>());
    assert!(!run.stdout.contains("not finite"));
    assert_eq!(run.events("progress").last().unwrap()["fraction"], 1.0);
    // The sky is clean at once.
    assert_eq!(counts[0], 64);
    let kinds: BTreeSet<_> = counts.iter().copied().collect();
    assert!(kinds.len() > 2 && kinds.contains(&512), "{kinds:?}");
    studio.render("job.yaml --set noise_threshold=0 --samples 1024 --seed 1 --output clean.exr").succeeds();
    let clean = studio.exr("clean.exr").concat();
    let stopped: Vec<_> = (0..counts.len()).filter(|&at| (128..512).contains(&counts[at])).collect();
    let squared = stopped.iter().map(|&at| (image[at][1] / clean[at][1] - 1.0).powi(2));
    let error = (squared.sum::<f32>() / stopped.len() as f32).sqrt();
    assert!((0.003..0.03).contains(&error), "{error}");
    for samples in kinds {
        studio.render(&format!("job.yaml --set noise_threshold=0 --samples {samples} --output even.exr")).succeeds();
        let even = studio.exr("even.exr").concat();
        assert!((0..counts.len()).all(|at| counts[at] != samples || image[at] == even[at]), "{samples}");
    }
}

#[test]
fn files_are_identical_across_tiles_workers_faults_and_raised_samples() {
    let studio = studio();
    let samples = studio.render("job.yaml").succeeds().total("frame_finished", "samples_rendered");
    let expected = studio.files("out");
    for options in [
        "--tile-size 5 --devices cpu,cpu,cpu",
        "--tile-size 1000 --launch-samples 9000 --inject illegal-address=0.05",
        "--tile-size 24 --launch-samples 20000 --audit 1 --inject corrupt=first:1,miscompute=first:2",
    ] {
        let run = studio.render(&format!("job.yaml --restart {options}")).succeeds();
        assert_eq!(run.total("frame_finished", "samples_rendered"), samples);
        assert!(studio.files("out") == expected, "{options}");
    }
    std::fs::remove_dir_all(studio.path("out")).unwrap();
    let raise = |samples| {
        let run = studio.render(&format!("job.yaml --keep-checkpoint --tile-size 16 --samples {samples}")).succeeds();
        run.total("frame_finished", "samples_rendered")
    };
    assert_eq!([40, 64, 100, 256, 512, 512].map(raise).iter().sum::<u64>(), samples);
    assert!(studio.files("out") == expected);
}

#[test]
fn files_are_identical_after_kills_with_every_pass_and_motion_blur() {
    let studio = studio();
    let job = "job.yaml --set passes=all --set motion_blur.shutter=2 --frames 24";
    studio.render(job).succeeds();
    let expected = studio.files("out");
    std::fs::remove_dir_all(studio.path("out")).unwrap();
    let mut kills = 0;
    let last = loop {
        let options = "--tile-size 16 --threads 1 --launch-samples 8000 --checkpoint-every 10ms";
        let mut running = studio.start_render(&format!("{job} {options}"));
        let start =
            running.next_event(|event| event["event"] == "frame_started").map(|it| it["samples_resumed"].clone());
        let enough = start.and_then(|resumed| resumed.as_u64()).unwrap_or(0) + 40 * PIXELS;
        if running
            .next_event(|event| event["event"] == "checkpoint" && event["samples"].as_u64() > Some(enough))
            .is_none()
        {
            break running.finish();
        }
        running.kill();
        kills += 1;
    };
    last.succeeds();
    assert!(kills > 1 && studio.files("out") == expected);
}

#[test]
fn a_gpu_stops_at_the_same_samples_as_the_cpu() {
    let rig = Rig::with_gpus(2);
    rig.studio.job("job.yaml", JOB);
    rig.studio.render("job.yaml").succeeds();
    let expected = rig.studio.files("out");
    rig.render("--restart").succeeds();
    assert!(rig.studio.files("out") == expected);
}

#[test]
fn a_crop_stops_where_the_whole_frame_does() {
    let studio = studio();
    studio.render("job.yaml").succeeds();
    let cut = |name| -> Vec<f32> {
        studio.channel("out/a.exr", name).chunks(WIDTH).skip(11).take(15).flat_map(|row| row[13..43].to_vec()).collect()
    };
    let expected = ["G", "sample_count.Y"].map(cut);
    studio.render("job.yaml --set 'crop={x: 13, y: 11, width: 30, height: 15}'").succeeds();
    assert!(["G", "sample_count.Y"].map(|name| studio.channel("out/a.exr", name)) == expected);
    let run = studio.render("job.yaml --set 'crop={x: 14, y: 11, width: 30, height: 15}' --dry-run").succeeds();
    run.says("`crop` has changed");
}

#[test]
fn a_frame_that_is_clean_throughout_is_finished_for_any_samples() {
    let studio = studio();
    let run = studio.render("job.yaml --set noise_threshold=1").succeeds();
    assert_eq!(run.total("frame_finished", "samples_rendered"), 64 * PIXELS);
    let run = studio.render("job.yaml --set noise_threshold=1 --samples 100000").succeeds();
    assert_eq!(run.events("frame_skipped").len(), 1);
}

#[test]
fn status_counts_the_samples_that_are_spared_as_done() {
    let studio = studio();
    let fraction = || {
        let status: Value = serde_json::from_str(&studio.run("status job.yaml --json").stdout).unwrap();
        status["fraction"].as_f64().unwrap()
    };
    studio.render("job.yaml --keep-checkpoint --samples 128").succeeds();
    let early = fraction();
    studio.render("job.yaml --keep-checkpoint").succeeds();
    let shares = counts(&studio).into_iter().map(|count| if count <= 128 { 1.0 } else { 0.25 });
    assert!((early - shares.sum::<f64>() / PIXELS as f64).abs() < 1e-9 && early < 1.0, "{early}");
    std::fs::remove_file(studio.path("out/a.png")).unwrap();
    assert_eq!(fraction(), 1.0);
    studio.render("job.yaml --dry-run").succeeds().says("has every sample");
}

#[test]
fn shards_are_refused() {
    let studio = studio();
    for command in
        ["render --devices cpu --shard 1/2", "render --shard 1/2 --dry-run", "submit slurm --shards 2 --dry-run"]
    {
        studio.run(&format!("{command} job.yaml")).exits(2).says("cannot be used with shards");
    }
}
