//! The life of worker processes: they go with their coordinator, and nothing else ends them.

use std::fs;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{BINARY, Running, Studio, wait_until};

/// A process's state and parent, or `None` once it has gone.
fn state_of(pid: i32) -> Option<(char, i32)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?)).filter(|&(state, _)| state != 'Z')
}

/// Waits for this many workers to have started.
fn workers_of(running: &Running, count: usize) -> Vec<Pid> {
    let is_worker = |&pid: &i32| {
        state_of(pid).is_some_and(|(_, parent)| parent == running.pid().as_raw_pid())
            && fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name.trim() == "tilefarm-worker")
    };
    let mut workers = Vec::new();
    wait_until("the workers have started", || {
        let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        workers = all.filter(is_worker).filter_map(Pid::from_raw).collect();
        workers.len() == count
    });
    workers
}

fn studio() -> Studio {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 1000000\noutput: out/frame.exr");
    studio
}

/// Waits until more has been rendered, and asserts that no fault came first.
#[track_caller]
fn assert_advances(running: &mut Running) {
    let mut seen = Vec::new();
    while seen.len() < 4 {
        let event = running.next_event(|event| event["event"] == "progress" || event["event"] == "fault").unwrap();
        assert_eq!(event["event"], "progress", "{event}");
        seen.push(event["fraction"].clone());
        seen.dedup();
    }
}

#[test]
fn no_worker_outlives_a_killed_coordinator_even_if_it_is_hung_or_stopped() {
    let studio = studio();
    let running = studio.start_render("job.yaml --devices cpu,cpu,cpu --threads 1 --inject hang=1@0");
    let workers = workers_of(&running, 3);
    kill_process(workers[2], Signal::STOP).unwrap();
    // This returns only when nothing holds the coordinator's output open.
    running.kill();
    wait_until("the workers have gone", || workers.iter().all(|worker| state_of(worker.as_raw_pid()).is_none()));
}

#[test]
fn a_worker_holds_none_of_the_coordinators_pipes() {
    let studio = studio();
    let (mut reader, writer) = std::io::pipe().unwrap();
    let (mut command, inherited) = (studio.render_command("job.yaml --threads 1"), writer.as_raw_fd());
    // SAFETY: `fcntl` is async-signal-safe. It leaves the pipe open across `exec`, as a shell's `9>` would.
    unsafe { command.pre_exec(move || Ok(_ = libc::fcntl(inherited, libc::F_SETFD, 0))) };
    let running = Running::start(&mut command);
    drop(writer);
    let pipes = |pid: Pid| {
        let links = fs::read_dir(format!("/proc/{}/fd", pid.as_raw_pid())).unwrap().flatten();
        links
            .filter_map(|link| fs::read_link(link.path()).ok())
            .filter(|to| to.to_string_lossy().starts_with("pipe:"))
            .count()
    };
    assert_eq!(pipes(workers_of(&running, 1)[0]), 0);
    assert!(pipes(running.pid()) >= 2);
    running.kill();
    assert_eq!(reader.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_worker_ignores_the_stop_signals() {
    let studio = studio();
    let mut running = studio.start_render("job.yaml --threads 1");
    let worker = workers_of(&running, 1)[0];
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::USR1] {
        kill_process(worker, signal).unwrap();
    }
    assert_advances(&mut running);
    assert_eq!(workers_of(&running, 1), [worker]);
}

#[test]
fn a_worker_that_was_suspended_with_its_coordinator_is_not_hung() {
    let studio = studio();
    let mut running = studio.start_render("job.yaml --threads 1 --hang-timeout 2s");
    assert_advances(&mut running);
    running.signal_group(Signal::STOP);
    std::thread::sleep(Duration::from_secs(3));
    running.signal_group(Signal::CONT);
    assert_advances(&mut running);
}

#[test]
fn a_worker_that_is_stopped_or_killed_alone_is_replaced_by_the_same_build() {
    let studio = studio();
    // A link, since a copy that was just written may still be open in another test's child.
    let upgraded = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let binary = upgraded.path().join("tilefarm");
    fs::hard_link(BINARY, &binary).unwrap();
    let arguments = "render job.yaml --devices cpu --threads 1 --progress json --hang-timeout 2s";
    let mut running = Running::start(studio.program(&binary).args(arguments.split(' ')));
    drop(upgraded);
    for (signal, kind) in [(Signal::STOP, "hang"), (Signal::KILL, "crash")] {
        assert_advances(&mut running);
        kill_process(workers_of(&running, 1)[0], signal).unwrap();
        assert_eq!(running.wait_for("fault")["kind"], kind);
        assert_eq!(running.wait_for("recovered")["by"], "process");
    }
}

#[test]
fn sums_too_large_for_a_file_size_limit_come_back_all_the_same() {
    let studio = Studio::new();
    studio.job("job.yaml", "resolution: [256, 256]\nsamples: 1\ntile_size: 256");
    studio.render("job.yaml --output free/frame.png").succeeds();
    let mut limited = studio.render_command("job.yaml --output limited/frame.png");
    let limit = rustix::process::Rlimit { current: Some(1 << 20), maximum: Some(1 << 20) };
    // SAFETY: `setrlimit` is async-signal-safe.
    unsafe { limited.pre_exec(move || Ok(rustix::process::setrlimit(rustix::process::Resource::Fsize, limit)?)) };
    Running::start(&mut limited).finish().succeeds();
    assert!(studio.files("limited") == studio.files("free"));
}
