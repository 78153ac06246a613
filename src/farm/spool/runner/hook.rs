//! `--on-finish`: the site's own command, run when a job is done or has failed for good.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::log::Log;

/// Time to encode a film. A command that hangs must not cost the rest of the night.
const TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub enum HookResult {
    Succeeded,
    Failed(String),
    /// The runner is stopping, so it was ended.
    CutShort,
}

/// The facts reach the command through its environment only, where they stay text.
pub fn run(command: &str, facts: Vec<(&str, OsString)>, log: &Log, must_stop: impl Fn() -> bool) -> HookResult {
    let attempt = || -> io::Result<HookResult> {
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(command).envs(facts).process_group(0);
        let mut child = shell.stdin(Stdio::null()).stdout(log.stream()?).stderr(log.stream()?).spawn()?;
        let start = Instant::now();
        let ran = loop {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(HookResult::Succeeded),
                Some(status) => return Ok(HookResult::Failed(format!("it ended with {status}"))),
                None if must_stop() => break HookResult::CutShort,
                None if start.elapsed() > TIMEOUT => {
                    break HookResult::Failed(format!("it was killed after {}", humantime::format_duration(TIMEOUT)));
                }
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        };
        kill_process_group(Pid::from_child(&child), Signal::KILL)?;
        child.wait().map(|_| ran)
    };
    attempt().unwrap_or_else(|error| HookResult::Failed(error.to_string()))
}
