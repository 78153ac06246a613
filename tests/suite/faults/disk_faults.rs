//! Disks that fail: what was saved stays, a short outage is ridden out, and the next run gives the same files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::{BINARY, Run, Running, Studio, build_library, files_under};

/// tests/stand_in/disk.cpp, built.
static DISK: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap().into_temp_path();
    build_library(&built, ["tests/stand_in/disk.cpp"]);
    let library = built.with_file_name("libdisk.so");
    built.persist(&library).unwrap();
    library
});

/// One tile's worth of pixels is one block of an EXR, which keeps the number of writes small.
const JOB: &str = "resolution: [8, 8]\ntile_size: 8";

fn on_failing_disk(studio: &Studio, arguments: &str, settings: &[(&str, &str)]) -> Running {
    let mut command = studio.render_command(arguments);
    command.env("LD_PRELOAD", &*DISK).env("DISK_FOLDER", studio.path("output")).envs(settings.iter().copied());
    Running::start(&mut command)
}

fn reference(studio: &Studio, arguments: &str) -> BTreeMap<String, Vec<u8>> {
    studio.render(arguments).succeeds();
    let files = studio.files("output");
    fs::remove_dir_all(studio.path("output")).unwrap();
    files
}

/// Fails each write, sync and rename of a run in turn. The run tops up a kept checkpoint, and so replaces segments
/// and outputs that must not be lost.
fn fail_each_call(mode: &str, check: impl Fn(&Run)) {
    const TOP_UP: &str = "job.yaml --samples 4 --keep-checkpoint --storage-wait";
    let studio = Studio::new();
    studio.job("job.yaml", JOB);
    let expected = reference(&studio, "job.yaml");
    studio.render("job.yaml --samples 2 --keep-checkpoint").succeeds();
    let earlier = studio.files("output");
    let start: Vec<_> = files_under(&studio.path("output")).into_iter().map(|it| (studio.read(&it), it)).collect();

    let trace = studio.path("trace");
    on_failing_disk(&studio, &format!("{TOP_UP} 0s"), &[("DISK_TRACE", trace.to_str().unwrap())]).finish().succeeds();
    let trace = fs::read_to_string(trace).unwrap();
    for (call, least) in [("write", 5), ("sync", 6), ("rename", 3)] {
        assert!(trace.lines().filter(|line| line.starts_with(call)).count() >= least, "{trace}");
    }

    for (index, call) in trace.lines().enumerate() {
        println!("{mode}: call {index}, {call}");
        fs::remove_dir_all(studio.path("output")).unwrap();
        start.iter().for_each(|(bytes, path)| drop(studio.write(path, bytes)));
        let arguments = format!("{TOP_UP} {}", if mode == "once" { "60s" } else { "0s" });
        check(
            &on_failing_disk(&studio, &arguments, &[("DISK_MODE", mode), ("DISK_FAIL", &(index + 1).to_string())])
                .finish(),
        );
        let left = studio.files("output");
        assert!(expected.keys().all(|name| left[name] == earlier[name] || left[name] == expected[name]));

        let next = studio.render(&format!("{TOP_UP} 0s")).succeeds();
        assert!(next.total("frame_finished", "samples_rendered") <= 8 * 8 * 2, "saved samples were lost");
        assert!(studio.files("output") == expected);
        let litter = |path: &PathBuf| path.extension().is_some_and(|it| it == "tmp" || it == "lock");
        assert!(!files_under(&studio.path("output")).iter().any(litter));
    }
}

#[test]
fn any_one_failed_write_sync_or_rename_is_ridden_out() {
    fail_each_call("once", |run| assert_eq!(run.code, Some(0), "{run:?}"));
}

#[test]
fn a_disk_that_fails_for_good_at_any_call_gives_exit_74_and_loses_nothing() {
    fail_each_call("lasting", |run| {
        // The last calls only write the log, by when the frame is on disk.
        let is_written = run.events("frame_finished").len() == 1;
        assert_eq!(run.code, Some(if is_written { 0 } else { 74 }), "{run:?}");
        assert!(run.stdout.contains("cannot "), "{run:?}");
    });
}

#[test]
fn a_kill_in_any_write_sync_or_rename_loses_nothing() {
    fail_each_call("kill", |run| assert_eq!(run.code, None, "{run:?}"));
}

#[test]
fn a_full_or_read_only_disk_is_waited_for() {
    for (errno, cure) in [(libc::ENOSPC, "free some space"), (libc::EROFS, "allow access")] {
        let studio = Studio::new();
        studio.job("job.yaml", "frames: 1-3");
        let expected = reference(&studio, "job.yaml");
        let (outage, errno) = (studio.write("outage", ""), errno.to_string());
        let settings = [("DISK_OUTAGE", outage.to_str().unwrap()), ("DISK_ERRNO", &errno)];
        on_failing_disk(&studio, "job.yaml --storage-wait 200ms", &settings).finish().exits(74).says(cure);
        let mut running = on_failing_disk(&studio, "job.yaml --storage-wait 10m", &settings);
        running.next_event(|event| event["message"].as_str().is_some_and(|it| it.contains("trying again"))).unwrap();
        fs::remove_file(&outage).unwrap();
        running.finish().succeeds();
        assert!(studio.files("output") == expected);
    }
}

#[test]
fn a_signal_during_an_outage_ends_the_wait() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    let outage = studio.write("outage", "");
    let settings = [("DISK_OUTAGE", outage.to_str().unwrap()), ("DISK_ERRNO", &libc::ENOSPC.to_string())];
    let mut running = on_failing_disk(&studio, "job.yaml --storage-wait 1h", &settings);
    running.next_event(|event| event["message"].as_str().is_some_and(|it| it.contains("trying again"))).unwrap();
    running.signal(rustix::process::Signal::TERM);
    running.finish().exits(74);
}

#[test]
fn a_frame_that_cannot_be_written_is_kept_in_its_checkpoint() {
    let studio = Studio::new();
    studio.job("job.yaml", "checkpoint: {dir: safe}");
    let outage = studio.write("outage", "");
    let settings = [("DISK_OUTAGE", outage.to_str().unwrap()), ("DISK_ERRNO", &libc::ENOSPC.to_string())];
    on_failing_disk(&studio, "job.yaml --storage-wait 0s", &settings).finish().exits(74);
    let next = studio.render("job.yaml").succeeds();
    assert_eq!(next.total("frame_finished", "samples_resumed"), 32 * 24 * 4);
}

/// `script` runs the render as `"$@"`.
fn in_shell(studio: &Studio, launcher: &[&str], script: &str, arguments: &str) -> Run {
    let mut command = studio.program(launcher[0]);
    command.args(&launcher[1..]).args(["-c", script, "sh", BINARY, "render", "--devices=cpu", "--progress=json"]);
    Running::start(command.args(arguments.split(' '))).finish()
}

#[test]
fn a_file_size_limit_gives_exit_74_and_no_partial_file() {
    let studio = Studio::new();
    studio.job("job.yaml", "resolution: [640, 400]\nsamples: 1\nmax_bounces: 0\nenvironment: {color: [1, 1, 1]}");
    // From below the scene's shared memory to above it, in blocks of 512 bytes.
    for blocks in [1, 2000] {
        let script = format!("ulimit -f {blocks} && exec \"$@\"");
        in_shell(&studio, &["sh"], &script, "job.yaml --keep-checkpoint").exits(74).says("ulimit -f");
        assert!(files_under(&studio.path("output")).iter().all(|path| path.extension().unwrap() == "tiles"));
    }
    studio.render("job.yaml").succeeds();
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_really_full_or_read_only_file_system_gives_exit_74_and_then_the_same_files() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-12");
    let expected = reference(&studio, "job.yaml");
    let script = r#"set -e; mkdir output; mount -t tmpfs -o size=64k disk output
        "$@" || echo "full: $?" >&2
        mount -o remount,ro,size=8m output; "$@" || echo "read-only: $?" >&2
        mount -o remount,rw output; "$@"; cp -r output kept"#;
    let run = in_shell(&studio, &["unshare", "-rm", "sh"], script, "job.yaml --storage-wait=0s");
    let run = run.succeeds().says("full: 74").says("read-only: 74");
    assert!(!run.events("frame_skipped").is_empty());
    assert!(studio.files("kept") == expected);
    assert_eq!(files_under(&studio.path("kept")).len(), expected.len());
}

#[test]
fn two_thousand_frames_need_few_descriptors() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2000\nfps: 1000\nresolution: [2, 2]\nsamples: 1\noutput: output/f.####.exr");
    let run = in_shell(&studio, &["sh"], "ulimit -n 256 && exec \"$@\"", "job.yaml").succeeds();
    assert_eq!((run.events("frame_finished").len(), run.events("fault").len()), (2000, 0));
    assert_eq!(files_under(&studio.path("output")).len(), 2000);
}
