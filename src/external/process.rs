//! One process that runs an exporter, and the lines of JSON that pass to and from it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use rustix::fs::{MemfdFlags, OFlags};
use rustix::process::{Pid, Resource, Rlimit, Signal};
use serde::Deserialize;

use super::error::{ErrorKind, Result};
use super::program;
use super::scratch::Scratch;
use crate::export::Application;

/// How much of what a dead exporter printed is quoted.
const LAST_WORDS_BYTES: u64 = 400;

#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Ready,
    Opened,
    Progress { doing: String },
    Exported,
    Failed { kind: String, message: String },
}

/// Dropping it kills the process, with any that it has started.
pub struct Process {
    /// It ends when the process does.
    pub events: Receiver<Event>,
    socket: UnixStream,
    group: Pid,
    output: File,
    /// The supervisor thread ends the process once this is dropped.
    wanted: Option<Sender<()>>,
    ended: Receiver<ExitStatus>,
}

impl Process {
    pub fn start(application: Application) -> Result<Process> {
        let (program, scratch) = (program::find(application)?, Scratch::temporary()?);
        let command = program::command(application, &program, scratch.path())?;
        Process::spawn(command, scratch).map_err(|cause| {
            ErrorKind::Unavailable.because(format!(
                "cannot run {}: {cause}; {}",
                program.display(),
                program::cure(application)
            ))
        })
    }

    fn spawn(mut command: Command, scratch: Scratch) -> io::Result<Process> {
        let (socket, theirs) = UnixStream::pair()?;
        // Not our own standard error: the exporter says much, and a queue may wait for every holder of that pipe.
        let output = File::from(rustix::fs::memfd_create("exporter", MemfdFlags::CLOEXEC)?);
        rustix::fs::fcntl_setfl(&output, OFlags::APPEND)?;
        // In a group of its own, it is spared Ctrl-C, and a wrapper script is killed with what it runs.
        command.stdin(OwnedFd::from(theirs)).stdout(output.try_clone()?).stderr(output.try_clone()?).process_group(0);
        let tie = || {
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Ok(rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
        };
        // SAFETY: it makes two system calls, and allocates nothing.
        unsafe { command.pre_exec(tie) };

        let (report_start, started) = crossbeam_channel::bounded(1);
        let ((wanted, unwanted), (report_end, ended)) = (crossbeam_channel::bounded(0), crossbeam_channel::bounded(1));
        // The signal of a parent's death follows the thread that started the process, so that one must outlive it.
        let supervise = move || {
            let status = supervise(command, &report_start, &unwanted);
            drop(scratch);
            status.map(|status| report_end.send(status).is_ok())
        };
        thread::Builder::new().name("exporter".into()).spawn(supervise)?;
        let group = started.recv().map_err(io::Error::other)??;

        let (lines, (pass_on, events)) = (BufReader::new(socket.try_clone()?).lines(), crossbeam_channel::unbounded());
        let listen = move || {
            let mut parsed = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
            parsed.all(|event| pass_on.send(event).is_ok())
        };
        thread::Builder::new().name("exporter events".into()).spawn(listen)?;
        Ok(Process { events, socket, group, output, wanted: Some(wanted), ended })
    }

    /// If the process has gone, its events say so.
    pub fn send(&self, request: &serde_json::Value) {
        self.output.set_len(0).ok();
        (&self.socket).write_all(format!("{request}\n").as_bytes()).ok();
    }

    /// The processor time of its whole group, in ticks. It is the only sign of life in a long evaluation.
    pub fn ticks(&self) -> u64 {
        self.sum_of_fields(&[11, 12])
    }

    pub fn resident_bytes(&self) -> u64 {
        // SAFETY: it has no preconditions.
        let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        self.sum_of_fields(&[21]) * page_bytes
    }

    /// Over its group, from /proc/PID/stat, counted from the field after the name.
    fn sum_of_fields(&self, wanted: &[usize]) -> u64 {
        let of_member = |folder: &Path| {
            let stat = fs::read_to_string(folder.join("stat")).ok()?;
            let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
            let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
            (number(2)? == self.group.as_raw_pid() as u64)
                .then(|| wanted.iter().copied().filter_map(number).sum::<u64>())
        };
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| of_member(&entry.path())).sum()
    }

    /// `None` if it is stuck where no signal reaches it.
    pub fn kill(&mut self) -> Option<ExitStatus> {
        self.wanted.take()?;
        self.ended.recv_timeout(Duration::from_secs(2)).ok()
    }

    /// The end of what it has printed since the last request, on one line.
    pub fn last_words(&self) -> String {
        let start = self.output.metadata().map_or(0, |file| file.len()).saturating_sub(LAST_WORDS_BYTES);
        let mut bytes = [0; LAST_WORDS_BYTES as usize];
        let length = self.output.read_at(&mut bytes, start).unwrap_or(0);
        String::from_utf8_lossy(&bytes[..length]).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn supervise(mut command: Command, started: &Sender<io::Result<Pid>>, unwanted: &Receiver<()>) -> Option<ExitStatus> {
    let spawned = command.spawn();
    // It holds the child's end of the socket, which must close when the child ends.
    drop(command);
    let mut child = spawned.map_err(|cause| started.send(Err(cause))).ok()?;
    let group = Pid::from_child(&child);
    started.send(Ok(group)).ok();
    unwanted.recv().ok();
    // Until it is reaped, its number can be nobody else's.
    rustix::process::kill_process_group(group, Signal::KILL).ok();
    child.wait().ok()
}
