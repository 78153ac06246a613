//! What becomes of a run when Blender crashes, hangs or gives another answer the second time.

use std::collections::BTreeSet;
use std::fs;

use rustix::process::Signal;

use super::harness::build;
use super::jobs::{exports_left, without_blender, write_program};
use crate::support::{Running, Studio, files_under, wait_until};

const TRUSTED: &str = "shot.blend --set trust_scripts=true";
const KILL: &str = "os.kill(os.getpid(), signal.SIGKILL)";
const SPIN: &str = "while True: pass";

/// Whether the Blender that last met a mishap has ended.
fn has_ended(studio: &Studio) -> bool {
    is_gone(&String::from_utf8(studio.read("pid")).unwrap())
}

fn is_gone(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
#[ignore = "needs Blender"]
fn no_script_runs_unasked_and_a_killed_or_hung_blender_changes_no_pixel() {
    let studio = build("jobs", "mishaps");
    studio.write("mishap", KILL);
    studio.render("shot.blend -o calm/#.exr").succeeds().says("trust_scripts");
    assert!(!studio.path("ran").exists());

    studio.write("once", "");
    for (mishap, flags, report) in
        [(KILL, "", "it was killed"), ("os.kill(os.getpid(), signal.SIGSTOP)", "--hang-timeout 5s", "no sign of life")]
    {
        studio.write("mishap", mishap);
        studio.render(&format!("{TRUSTED} --restart -o out/#.exr {flags}")).succeeds().says(report).says("frame 2");
        assert!(has_ended(&studio) && studio.path("ran").exists());
        (1..=3).for_each(|frame| {
            assert!(studio.exr(&format!("out/{frame}.exr")) == studio.exr(&format!("calm/{frame}.exr")))
        });
    }
}

#[test]
#[ignore = "needs Blender, and two cores"]
fn a_blender_that_falls_behind_is_joined_by_another_and_no_pixel_changes() {
    let studio = build("jobs", "sluggish");
    studio.render("shot.blend -o calm/#.exr").succeeds();
    studio.write("once", "");
    studio.render(&format!("{TRUSTED} -o out/#.exr")).succeeds().says("failed to export frame 10");
    for frame in 1..=12 {
        assert!(studio.exr(&format!("out/{frame}.exr")) == studio.exr(&format!("calm/{frame}.exr")), "{frame}");
    }
    let evaluated = String::from_utf8(studio.read("evaluated")).unwrap();
    let rows = evaluated.lines().filter_map(|line| line.split_once(' '));
    let before_the_crash = rows.filter(|(_, frame)| (2..10).contains(&frame.parse().unwrap()));
    let processes: BTreeSet<_> = before_the_crash.map(|(process, _)| process).collect();
    assert!(processes.len() > 1, "{evaluated}");
    assert!(processes.iter().all(|process| is_gone(process)));
    assert_eq!(exports_left(&studio, "out"), 0);
}

#[test]
#[ignore = "needs Blender"]
fn a_frame_that_always_crashes_blender_fails_alone() {
    let studio = build("jobs", "mishaps");
    studio.write("mishap", "print('out of luck', flush=True); os._exit(3)");
    let run = studio.render(TRUSTED).exits(1).says("failed 3 times to export frame 2").says("out of luck");
    assert_eq!(run.events("frame_failed").len(), 1);
    assert_eq!(studio.files("out").keys().collect::<Vec<_>>(), ["f_01.exr", "f_03.exr"]);
}

#[test]
#[ignore = "needs Blender"]
fn an_error_inside_the_exporter_is_one_line_with_its_place() {
    let studio = build("jobs", "mishaps");
    studio.write("mishap", "import sys; sys.modules['common.writer'].encode = None");
    studio.write("once", "");
    let run = studio.render(TRUSTED).succeeds().says("the exporter met TypeError").says("at writer.py:");
    assert!(!(run.stdout + &run.stderr).contains("Traceback"));
}

#[test]
fn the_hang_timeout_holds_while_a_file_is_first_opened() {
    let studio = Studio::new();
    studio.write("shot.blend", "BLENDER");
    let asleep = write_program(&studio, "blender", "exec sleep 600");
    for command in ["render shot.blend", "export shot.blend --to shot.tfscene"] {
        let mut command = studio.command(&format!("{command} --hang-timeout 0.2s"));
        Running::start(command.env("TILEFARM_BLENDER", &asleep)).finish().exits(1).says("no sign of life in 200ms");
    }
}

#[test]
#[ignore = "needs Blender"]
fn a_shot_with_changing_topology_gives_identical_files_through_faults_and_sigkill() {
    let studio = build("jobs", "growing");
    let job = "shot.blend --frames 1-3 --samples 96 --launch-samples 4096 --checkpoint-every 0.01s";
    studio.render(job).succeeds();
    let expected = studio.files("out");
    fs::remove_dir_all(studio.path("out")).unwrap();

    let mut running = studio.start_render(job);
    running.wait_for("checkpoint");
    running.kill();
    assert!(exports_left(&studio, "out") > 0);
    let resumed = studio.render(&format!("{job} --inject illegal-address=first:2")).succeeds();
    assert_eq!(resumed.events("fault").len(), 2);
    assert!(studio.files("out") == expected);
}

#[test]
#[ignore = "needs Blender"]
fn a_busy_blender_ends_with_its_run() {
    let studio = build("jobs", "mishaps");
    studio.write("mishap", SPIN);
    for (signal, code) in [(Signal::KILL, None), (Signal::TERM, Some(75))] {
        studio.write("pid", "");
        let running = studio.start_render(&format!("{TRUSTED} --frames 2"));
        wait_until("Blender is stuck", || !studio.read("pid").is_empty());
        running.signal(signal);
        assert_eq!(running.finish().code, code);
        wait_until("Blender has ended", || has_ended(&studio));
    }
    assert_eq!(exports_left(&studio, "out"), 0);
}

#[test]
#[ignore = "needs Blender"]
fn shards_read_one_export_and_samples_of_two_are_never_mixed() {
    let studio = build("jobs", "unrepeatable");
    let job = format!("{TRUSTED} --keep-checkpoint");
    studio.render(&format!("{job} --shard 1/2")).succeeds();
    without_blender(&studio, &format!("preview {job}")).succeeds();
    without_blender(&studio, &format!("render --devices cpu {job} --shard 2/2")).succeeds();
    without_blender(&studio, &format!("merge {job}")).succeeds();
    let merged = studio.read("out/f_01.exr");
    without_blender(&studio, &format!("render --devices cpu {job} --restart")).succeeds();
    assert!(studio.read("out/f_01.exr") == merged);

    let folder = studio.path("out/.checkpoints/frame-0001");
    let kept = fs::read_dir(&folder).unwrap().flatten().map(|it| it.path()).find(|it| it.join("export.json").exists());
    for pack in files_under(&kept.unwrap().join("packs")) {
        let mut bytes = fs::read(&pack).unwrap();
        bytes[0] ^= 1;
        fs::write(pack, bytes).unwrap();
    }
    let again =
        studio.render(&format!("{job} --samples 8")).succeeds().says("is exported again").says("another export");
    assert_eq!(again.total("frame_finished", "samples_resumed"), 0);

    assert!(exports_left(&studio, "out") > 0);
    without_blender(&studio, &format!("clean {job} --all")).succeeds();
    assert!(!folder.exists());
}
