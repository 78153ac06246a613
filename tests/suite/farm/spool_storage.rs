//! A spool on storage as it is: files that come late, locks that do not work, and what an earlier release left.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::spool::{begun, drain, list, start, states};
use crate::support::{ENDLESS, Running, Studio, build_library, files_under, scene, wait_until};

const OBJ: &str = "mtllib b.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
const MTL: [&str; 2] = ["newmtl red\n", "Kd 1 0 0\n"];

/// A job, `late.yaml`, with a file of each kind. Gives their names.
fn job_of_many_files(studio: &Studio) -> [&'static str; 7] {
    use base64::Engine;
    let mut gltf = scene();
    let uri = std::mem::replace(&mut gltf["buffers"][0]["uri"], "a.bin".into());
    let data = uri.as_str().unwrap().split_once(',').unwrap().1;
    studio.write("a.bin", base64::prelude::BASE64_STANDARD.decode(data).unwrap());
    gltf["images"][0]["uri"] = "a.png".into();
    studio.write("a.gltf", gltf.to_string());
    ["a.png", "sky.png"].iter().for_each(|name| drop(studio.write(name, studio.read("floor.png"))));
    studio.write("b.obj", OBJ);
    studio.write("b.mtl", MTL.concat());
    studio.job("late.yaml", "scene: [a.gltf, b.obj]\nenvironment: sky.png");
    ["late.yaml", "a.gltf", "a.bin", "a.png", "sky.png", "b.obj", "b.mtl"]
}

fn append(studio: &Studio, name: &str, text: &str) {
    File::options().append(true).open(studio.path(name)).unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_job_is_tried_again_whichever_of_its_files_is_missing_or_cut_short() {
    let studio = Studio::new();
    let names = job_of_many_files(&studio);
    studio.run("queue add spool late.yaml").succeeds();
    let contents = names.map(|name| studio.read(name));
    names.iter().for_each(|name| fs::remove_file(studio.path(name)).unwrap());
    drain(&studio, "--retries 9 --retry-delay 0").exits(2);
    assert_eq!(list(&studio)[0]["failures"], 10);

    for missing in 0..names.len() {
        // An OBJ or MTL file that is cut short may load, which the tests below are about.
        let half = (0..5).contains(&missing).then(|| contents[missing].len() / 2);
        for length in [None].into_iter().chain(half.map(Some)) {
            for (index, name) in names.iter().enumerate() {
                if fs::read(studio.path(name)).ok().as_ref() != Some(&contents[index]) {
                    studio.write(name, &contents[index]);
                }
            }
            match length {
                Some(length) => drop(studio.write(names[missing], &contents[missing][..length])),
                None => fs::remove_file(studio.path(names[missing])).unwrap(),
            }
            studio.run("queue retry spool 1").succeeds();
            let _runner = start(&studio, "--retry-delay 1h");
            wait_until("it has been tried", || list(&studio)[0]["failures"] == 1);
            let job = list(&studio).remove(0);
            assert_eq!(job["state"], "waiting", "{job}");
            assert!(job["message"].as_str().unwrap().contains(names[missing]), "{job}");
        }
    }
}

#[test]
fn a_late_texture_holds_up_no_other_job_and_one_that_never_comes_fails_its_own() {
    let studio = Studio::new();
    for name in ["late", "never"] {
        studio.write(format!("{name}.png"), studio.read("floor.png"));
        studio.write(format!("{name}.gltf"), scene().to_string().replace("floor.png", &format!("{name}.png")));
        studio.job(&format!("{name}.yaml"), &format!("scene: {name}.gltf"));
    }
    studio.job("good.yaml", "");
    studio.run("queue add spool late.yaml never.yaml good.yaml").succeeds();
    ["late.png", "never.png"].iter().for_each(|name| fs::remove_file(studio.path(name)).unwrap());
    let hook = "cp floor.png late.png; echo $TILEFARM_JOB_ID $TILEFARM_RESULT >> told";
    drain(&studio, &format!("--retry-delay 2 --on-finish '{hook}'")).exits(2);
    assert_eq!(studio.read("told"), b"3 done\n1 done\n2 failed\n");
    assert!(list(&studio)[1]["message"].as_str().unwrap().contains("never.png is missing"));
}

#[test]
fn a_half_copied_mtl_file_is_waited_for_and_what_was_made_of_one_is_made_again() {
    let studio = Studio::new();
    studio.write("b.obj", OBJ);
    studio.job("a.yaml", &format!("scene: b.obj\n{ENDLESS}"));
    let mut copy = File::create(studio.path("b.mtl")).unwrap();
    copy.write_all(MTL[0].as_bytes()).unwrap();
    studio.run("queue add spool a.yaml").succeeds();
    assert!(begun(&drain(&studio, "").succeeds().says("still being written")).is_empty());

    // As if the copy were from another machine, and had stalled.
    drop(copy);
    let mut runner = start(&studio, "--threads 1 --time-limit 3");
    runner.wait_for("frame_started");
    runner.signal(rustix::process::Signal::STOP);
    append(&studio, "b.mtl", MTL[1]);
    runner.signal(rustix::process::Signal::CONT);
    assert_eq!(runner.finish().succeeds().events("frame_finished").len(), 2);
    let pixels = studio.exr("output/a.0001.exr").concat();
    assert!(pixels.iter().any(|[red, green, ..]| *red > 3.0 * green));
}

#[test]
fn status_of_a_folder_that_no_runner_has_used_says_so() {
    let studio = Studio::new();
    studio.job("spool/a.yaml", "");
    studio.render("spool/a.yaml").succeeds();
    let is_used = || serde_json::from_str::<Value>(&studio.run("status spool --json").stdout).unwrap()["used"].take();
    assert!(!studio.run("status spool").succeeds().says("no runner has used this folder").stdout.contains("waiting"));
    studio.run("status spool --verify").succeeds().says("a.yaml    1 done");
    assert_eq!(is_used(), false);
    drain(&studio, "").succeeds();
    studio.run("status spool").says("spool: 1 done");
    assert_eq!(is_used(), true);
}

#[test]
fn without_locks_runners_say_so_and_take_up_only_the_jobs_of_the_dead() {
    let studio = Studio::new();
    build_library(&studio.path("../no_locks.so"), ["tests/stand_in/no_locks.cpp"]);
    let without_locks = |words: &str| Running::start(studio.command(words).env("LD_PRELOAD", "../no_locks.so"));
    let runner = |flags| without_locks(&format!("queue run spool --devices cpu --threads 1 --progress json {flags}"));
    studio.job("endless.yaml", ENDLESS);
    studio.job("next.yaml", "");
    studio.run("queue add spool endless.yaml next.yaml").succeeds();
    let mut first = runner("");
    first.wait_for("frame_started");
    assert_eq!(begun(&runner("").finish().succeeds().says("has no file locks")), ["next.yaml"]);
    assert!(begun(&drain(&studio, "").succeeds()).is_empty(), "a runner with locks took it");
    without_locks("queue list spool").finish().says(&format!("process {} on", first.pid().as_raw_nonzero()));
    without_locks("queue retry spool 1").finish().exits(2).says("still running");
    first.kill();
    assert_eq!(begun(&runner("--time-limit 0.1").finish().succeeds()), ["endless.yaml"]);
}

#[test]
fn a_runner_on_a_machine_whose_locks_we_do_not_see_is_dead_only_when_it_falls_silent() {
    let studio = Studio::new();
    studio.job("a.yaml", ENDLESS);
    studio.run("queue add spool a.yaml").succeeds();
    let mut far = start(&studio, "--threads 1");
    far.wait_for("frame_started");
    far.kill();
    let mut lease: Value = serde_json::from_slice(&studio.read("spool/tickets/1.lease")).unwrap();
    lease["boot"] = "another".into();
    let lease = File::open(studio.write("spool/tickets/1.lease", lease.to_string())).unwrap();

    let (beating, ended) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let lease = &lease;
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(50)) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                lease.set_modified(SystemTime::now()).unwrap();
            }
        });
        let _beating = beating;
        assert!(begun(&drain(&studio, "").succeeds().says("locks that other machines do not see")).is_empty());
    });
    assert_eq!(states(&studio), ["running"]);
    lease.set_modified(SystemTime::now() - Duration::from_secs(118)).unwrap();
    assert_eq!(begun(&drain(&studio, "--time-limit 0.1").succeeds()), ["a.yaml"]);
}

/// tests/samples/v1-spool is as the first release left it in /tmp/show. Never make it again.
#[test]
fn a_spool_of_the_first_release_opens_whole_and_goes_on() {
    let (studio, sample) = (Studio::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1-spool"));
    for file in files_under(&sample) {
        studio.write(file.strip_prefix(&sample).unwrap(), fs::read(&file).unwrap());
    }
    let dropped = File::open(studio.path("spool/dropped.yaml")).unwrap();
    dropped.set_modified(UNIX_EPOCH + Duration::new(1_798_233_990, 563_922_867)).unwrap();
    assert_eq!(states(&studio), ["done", "failed", "cancelled", "done", "waiting", "waiting"]);
    studio.run("queue list spool").says("its runner died").says("there is no such file");

    studio.run("queue retry spool --failed").succeeds();
    let rule = json!({"source_path_format": "POSIX", "source_path": "/tmp/show", "destination_path": studio.path("")});
    studio.write("map.json", json!({"path_mapping_rules": [rule]}).to_string());
    let run = drain(&studio, "--path-mapping map.json").succeeds();
    assert_eq!(begun(&run), ["waiting.yaml", "failed.yaml", "killed.yaml"]);
    assert_eq!(run.events("job_started")[0]["samples"], 4);

    // Its cancel is an empty file.
    studio.run("queue retry spool 5").succeeds();
    let cancel = File::open(studio.write("spool/tickets/5.cancel", "")).unwrap();
    for (time, state) in [(1_798_240_000, "cancelled"), (1_798_230_000, "waiting")] {
        cancel.set_modified(UNIX_EPOCH + Duration::from_secs(time)).unwrap();
        assert_eq!(states(&studio)[5], state);
    }
}
