//! `queue`: the spool and its runners.

use std::io::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{BINARY, ENDLESS, Run, Running, Studio, wait_until};

pub fn start(studio: &Studio, flags: &str) -> Running {
    Running::start(&mut studio.command(&format!("queue run spool --devices cpu --progress json {flags}")))
}

pub fn drain(studio: &Studio, flags: &str) -> Run {
    start(studio, flags).finish()
}

pub fn list(studio: &Studio) -> Vec<Value> {
    serde_json::from_str(&studio.run("queue list spool --json").succeeds().stdout).unwrap()
}

pub fn states(studio: &Studio) -> Vec<String> {
    list(studio).iter().map(|job| job["state"].as_str().unwrap().to_owned()).collect()
}

/// The file names of the jobs that a runner began, in order.
pub fn begun(run: &Run) -> Vec<String> {
    let name = |event: &Value| event["job"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    run.events("job_started").iter().map(name).collect()
}

fn text(studio: &Studio, file: &str) -> String {
    String::from_utf8(studio.read(file)).unwrap()
}

#[test]
fn jobs_run_by_priority_and_then_in_order_with_their_own_overrides() {
    let studio = Studio::new();
    for name in ["a", "b", "urgent", "idle"] {
        studio.job(&format!("{name}.yaml"), "");
    }
    assert_eq!(studio.run("queue add spool idle.yaml --priority -1").succeeds().stdout, "1\n");
    assert_eq!(studio.run("queue add spool b.yaml a.yaml").succeeds().stdout, "2\n3\n");
    assert_eq!(studio.run("queue add spool a.yaml").succeeds().says("waiting already").stdout, "3\n");
    studio.run("queue add spool urgent.yaml --priority 5 --seed 9 --output mine/u.exr").succeeds();

    let mut elsewhere = studio.command("queue run .. --devices cpu --progress json");
    let run = Running::start(elsewhere.current_dir(studio.path("spool/tickets"))).finish().succeeds();
    assert_eq!(begun(&run), ["urgent.yaml", "b.yaml", "a.yaml", "idle.yaml"]);
    assert_eq!(states(&studio), ["done"; 4]);
    studio.render("urgent.yaml --seed 9 --output direct/u.exr").succeeds();
    assert!(studio.read("mine/u.exr") == studio.read("direct/u.exr"));
    assert!(text(&studio, "spool/logs/2.log").contains("b.yaml: frame 1 done"));
    assert_eq!(drain(&studio, "").succeeds().stdout, "");
}

#[test]
fn a_bad_or_clashing_job_is_not_added() {
    let studio = Studio::new();
    studio.job("a.yaml", "output: same.exr");
    studio.job("b.yaml", "output: same.exr");
    studio.job("typo.yaml", "sampels: 1");
    studio.run("queue add spool typo.yaml a.yaml").exits(2).says("did you mean `samples`?");
    studio.run("queue add spool b.yaml").exits(2).says("a.yaml would write");
    drain(&studio, "--only-sample 0:0:0").exits(2).says("writes no frame");
    assert_eq!(states(&studio), ["waiting"]);
    studio.run("queue cancel spool 7").exits(2).says("no job `7`");
    studio.run("queue list sploo").exits(2).says("cannot open the spool sploo");
}

#[test]
fn a_dropped_manifest_does_not_overwrite_a_job_that_is_in_line_with_it() {
    let studio = Studio::new();
    studio.job("spool/first.yaml", "output: same.exr");
    studio.job("spool/second.yaml", "output: same.exr\nseed: 2");
    studio.job("spool/third.yaml", "");
    let run = drain(&studio, "").exits(2).says("same.exr too");
    assert_eq!(run.events("frame_finished").len(), 2);
    let mut states = states(&studio);
    assert_eq!(states.pop().unwrap(), "done");
    states.sort();
    assert_eq!(states, ["done", "failed"]);
}

#[test]
fn a_runners_own_slip_fails_no_job() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    studio.job("b.yaml", "");
    studio.run("queue add spool a.yaml b.yaml").succeeds();
    for (slip, cure) in [
        ("--inject trap=1@4", "entries of --devices"),
        ("--output one.exr", "an `output` of its own"),
        ("--samples 1k", "a whole number"),
        ("--set camera=Mian", "Main"),
    ] {
        drain(&studio, &format!("{slip} --on-finish 'touch told'")).exits(2).says(cure);
        assert_eq!(states(&studio), ["waiting"; 2], "{slip}");
        assert!(!studio.run("queue list spool").stdout.contains("died"), "{slip}");
    }
    assert!(!studio.path("told").exists());
    studio.write("a.yaml", "samples: 1\n");
    drain(&studio, "--samples 2").exits(2);
    assert_eq!(states(&studio), ["failed", "done"]);
}

#[test]
fn a_dry_run_plans_the_jobs_that_wait_in_their_order() {
    let studio = Studio::new();
    studio.job("a.yaml", "frames: 1");
    studio.job("urgent.yaml", "frames: 2");
    studio.run("queue add spool a.yaml").succeeds();
    studio.run("queue add spool urgent.yaml --priority 1").succeeds();
    let plans = drain(&studio, "--dry-run").succeeds().events("frame_planned");
    assert_eq!(plans.iter().map(|plan| &plan["frame"]).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(states(&studio), ["waiting"; 2]);
    assert!(!studio.path("output").exists());
}

#[test]
fn a_watching_runner_exits_for_its_own_reason_whatever_its_jobs_came_to() {
    let studio = Studio::new();
    studio.job("broken.yaml", "");
    studio.job("good.yaml", "");
    studio.run("queue add spool broken.yaml good.yaml").succeeds();
    studio.write("broken.yaml", "samples: 1\n");
    drain(&studio, "--watch --devices cuda:GPU-0000 --device-wait 0").exits(69);
    assert_eq!(states(&studio), ["failed", "waiting"]);
}

#[test]
fn a_dropped_manifest_is_taken_once_it_is_whole_and_again_if_it_changes() {
    let studio = Studio::new();
    let mut copy = std::fs::File::options().append(true).open(studio.job("spool/shot.yaml", "")).unwrap();
    studio.job("spool/.shot.yaml.Xq3z", "");
    studio.write("spool/notes.txt", "not a job");
    assert!(begun(&drain(&studio, "").succeeds().says("still being written")).is_empty());
    copy.write_all(b"frames: 5\n").unwrap();
    drop(copy);
    assert_eq!(begun(&drain(&studio, "").succeeds()), ["shot.yaml"]);
    assert_eq!(studio.files("spool/output").into_keys().collect::<Vec<_>>(), ["shot.0005.exr", "shot.0005.png"]);
    assert_eq!([&list(&studio)[0]["id"], &list(&studio)[0]["state"]], ["shot.yaml", "done"]);
    studio.job("spool/shot.yaml", "frames: 5-6");
    assert_eq!(drain(&studio, "").succeeds().events("frame_finished").len(), 1);
}

#[test]
fn a_dropped_manifest_waits_for_the_scene_that_is_copied_with_it() {
    let studio = Studio::new();
    studio.job("spool/shot.yaml", "scene: shot.obj");
    let mut copy = std::fs::File::create(studio.path("spool/shot.obj")).unwrap();
    copy.write_all(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3\n").unwrap();
    assert!(begun(&drain(&studio, "").succeeds().says("still being written")).is_empty());
    copy.write_all(b"f 2 4 3\n").unwrap();
    drop(copy);
    assert_eq!(begun(&drain(&studio, "").succeeds()), ["shot.yaml"]);
}

#[test]
fn a_failing_job_is_retried_a_bounded_number_of_times_and_announced_once() {
    let studio = Studio::new();
    studio.job("$(touch oops) 'blocked'.yaml", "output: wall/a.exr");
    studio.job("good.yaml", "");
    studio.job("broken.yaml", "");
    studio.run(r#"queue add spool "$(touch oops) 'blocked'.yaml" good.yaml broken.yaml"#).succeeds();
    studio.write("wall", "");
    studio.write("broken.yaml", "samples: 1\n");
    let hook =
        r#"--on-finish 'echo "$TILEFARM_JOB_ID $TILEFARM_RESULT $TILEFARM_EXIT_CODE ${TILEFARM_JOB##*/}" >> told'"#;
    let run = drain(&studio, &format!("--retries 1 --retry-delay 0 --storage-wait 0 {hook}")).exits(2);
    assert_eq!(begun(&run).iter().filter(|name| name.contains("blocked")).count(), 2);
    assert_eq!(states(&studio), ["failed", "done", "failed"]);
    let told = text(&studio, "told");
    let mut told: Vec<_> = told.lines().collect();
    told.sort();
    assert_eq!(told, ["1 failed 74 $(touch oops) 'blocked'.yaml", "2 done 0 good.yaml", "3 failed 2 broken.yaml"]);
    studio.run("queue list spool").succeeds().says("`scene` is missing");

    std::fs::remove_file(studio.path("wall")).unwrap();
    studio.job("broken.yaml", "");
    studio.run("queue retry spool --failed").succeeds();
    drain(&studio, "--on-finish false").succeeds().says("the --on-finish command failed");
    assert_eq!(states(&studio), ["done"; 3]);
}

#[test]
fn a_node_with_no_device_hands_its_job_back() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    studio.job("b.yaml", "");
    studio.run("queue add spool a.yaml b.yaml --retries 0").succeeds();
    assert_eq!(begun(&drain(&studio, "--devices cuda:GPU-0000 --device-wait 0").exits(69)), ["a.yaml"]);
    assert_eq!(states(&studio), ["waiting"; 2]);
}

#[test]
fn a_damaged_ticket_costs_only_its_own_job() {
    let studio = Studio::new();
    studio.job("a.yaml", "");
    studio.job("b.yaml", "");
    studio.run("queue add spool a.yaml b.yaml").succeeds();
    studio.write("spool/tickets/1.json", "{\"vers");
    drain(&studio, "").exits(1).says("1.json");
    assert_eq!(states(&studio), ["damaged", "done"]);
}

#[test]
fn a_watching_runner_keeps_its_worker_warm_and_gives_up_a_cancelled_job() {
    let studio = Studio::new();
    for (name, keys) in [("a.yaml", ""), ("b.yaml", ""), ("endless.yaml", ENDLESS), ("c.yaml", "")] {
        studio.job(name, keys);
    }
    studio.run("queue add spool a.yaml").succeeds();
    let mut runner = start(&studio, "--watch");
    runner.wait_for("job_finished");
    let warm = runner.children();
    studio.run("queue add spool b.yaml endless.yaml c.yaml").succeeds();
    runner.wait_for("job_finished");
    runner.wait_for("frame_started");
    assert_eq!((warm.len(), &warm), (1, &runner.children()));
    assert_eq!(list(&studio)[2]["holder"]["pid"], runner.pid().as_raw_nonzero().get());

    studio.run("queue retry spool 3").exits(2).says("still running");
    studio.run("queue cancel spool 1").exits(2).says("done already");
    studio.run("queue cancel spool 3").succeeds();
    wait_until("the job after it is done", || states(&studio) == ["done", "done", "cancelled", "done"]);
    runner.signal(Signal::TERM);
    runner.finish().succeeds();
    studio.run("queue retry spool 3").succeeds();
    assert_eq!(states(&studio)[2], "waiting");
}

#[test]
fn a_second_run_on_the_same_cards_leaves_at_once() {
    let studio = Studio::new();
    studio.job("endless.yaml", ENDLESS);
    studio.job("next.yaml", "");
    studio.run("queue add spool endless.yaml next.yaml").succeeds();
    let from_cron =
        || Running::start(studio.command("queue run spool --progress json").env("CUDA_VISIBLE_DEVICES", ""));
    let mut first = from_cron();
    first.wait_for("job_started");
    assert_eq!(from_cron().finish().succeeds().stdout, "");
    first.signal(Signal::TERM);
    first.finish().exits(75);
    assert_eq!(states(&studio), ["waiting"; 2]);
}

#[test]
fn a_job_whose_runner_died_is_resumed() {
    let studio = Studio::new();
    studio.job("endless.yaml", ENDLESS);
    studio.run("queue add spool endless.yaml --checkpoint-every 0.1 --retries 0").succeeds();
    let mut runner = start(&studio, "");
    runner.wait_for("checkpoint");
    runner.kill();
    studio.run("queue list spool").says("its runner died");
    assert!(drain(&studio, "--time-limit 0.1").succeeds().total("frame_finished", "samples_resumed") > 0);
    assert_eq!(states(&studio), ["done"]);
}

#[test]
#[ignore = "needs root, to be several users"]
fn users_of_one_group_share_a_spool_whatever_their_umask() {
    let studio = Studio::new();
    studio.job("endless.yaml", ENDLESS);
    std::fs::copy(BINARY, studio.path("tilefarm")).unwrap();
    let folders = "chmod 755 ..; install -d -g 4000 -m 2775 spool; install -d -o 4002 output";
    Running::start(studio.program("sh").args(["-c", folders])).finish().succeeds();
    let as_user = |user: u32, arguments: &str| {
        let mut command = studio.program("setpriv");
        command.args([&format!("--reuid={user}"), "--regid=4000", "--clear-groups", "--pdeathsig=keep", "sh", "-c"]);
        Running::start(command.arg(format!("umask 022; exec ./tilefarm queue {arguments}")))
    };
    as_user(4001, "add spool endless.yaml").finish().succeeds();
    let mut runner = as_user(4002, "run spool --devices cpu --progress json");
    runner.wait_for("frame_started");
    as_user(4001, "cancel spool 1").finish().succeeds();
    runner.finish().succeeds();
    as_user(4001, "retry spool 1").finish().succeeds();

    let mut runner = as_user(4002, "run spool --devices cpu --progress json");
    runner.wait_for("frame_started");
    runner.kill();
    as_user(4003, "run spool --devices cpu --samples 1 --output spool/own/a.exr").finish().succeeds();
    assert_eq!(states(&studio), ["done"]);
}

#[test]
fn until_stops_a_runner_by_the_local_clock() {
    let studio = Studio::new();
    studio.job("endless.yaml", ENDLESS);
    studio.run("queue add spool endless.yaml").succeeds();
    let deadline = UNIX_EPOCH.elapsed().unwrap().as_secs() + 8;
    let local = deadline + 5 * 3600 + 30 * 60;
    let until = format!("{}:{:02}:{:02}", local / 3600 % 24, local / 60 % 60, local % 60);
    let mut command = studio.command(&format!("queue run spool --watch --devices cpu --threads 1 --until {until}"));
    Running::start(command.env("TZ", "IST-5:30")).finish().exits(75);
    assert!(SystemTime::now() >= UNIX_EPOCH + Duration::from_secs(deadline));
    assert_eq!(states(&studio), ["waiting"]);
}

#[test]
fn four_runners_killed_at_random_lose_none_of_200_jobs() {
    const JOBS: usize = 200;
    let studio = Studio::new();
    let names: Vec<_> = (0..JOBS).map(|index| format!("{index}.yaml")).collect();
    for (index, name) in names.iter().enumerate() {
        studio.job(name, &format!("resolution: [12, 8]\nframes: {index}\nfps: 100\noutput: spooled/###.exr"));
    }
    studio.run(&format!("queue add spool {} --retries 0", names.join(" "))).succeeds();

    let flags = "--threads 1 --progress none --on-finish 'echo $TILEFARM_JOB_ID >> told'";
    let mut runners: Vec<_> = (0..4).map(|_| start(&studio, flags)).collect();
    let mut dice = blake3::Hasher::new().finalize_xof();
    let written = || std::fs::read_dir(studio.path("spooled")).map_or(0, Iterator::count);
    // Kills follow the progress and not the clock, so that there are as many on any machine.
    for milestone in (1..JOBS - 10).step_by(6) {
        let mut throw = [0; 2];
        dice.fill(&mut throw);
        wait_until("more frames are written", || written() >= milestone);
        std::thread::sleep(Duration::from_micros(u64::from(throw[0]) * 100));
        runners.swap_remove(usize::from(throw[1] % 4)).kill();
        runners.push(start(&studio, flags));
    }
    runners.into_iter().for_each(|runner| drop(runner.finish().succeeds()));

    assert_eq!(states(&studio), ["done"; JOBS]);
    let told: std::collections::BTreeSet<_> = text(&studio, "told").lines().map(String::from).collect();
    assert_eq!(told.len(), JOBS);
    let is_resumed = |id: &String| text(&studio, &format!("spool/logs/{id}.log")).matches("taken by").count() > 1;
    assert!(told.iter().any(is_resumed), "no kill fell within a job");
    studio.render(&format!("0.yaml --frames 0-{} --output direct/###.exr", JOBS - 1)).succeeds();
    assert_eq!(studio.files("direct").len(), JOBS);
    assert!(studio.files("spooled") == studio.files("direct"));
}
