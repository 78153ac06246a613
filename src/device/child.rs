//! Child processes, in which every call to the NVIDIA driver is made: starting one, ending it, and being one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use rustix::process::{Resource, Rlimit, Signal};

use super::{Fault, FaultClass, FaultKind};

/// Ctrl-C and queues send these to every process of a job. Only the coordinator acts on them.
const STOP_SIGNALS: [i32; 6] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGUSR1, libc::SIGUSR2, libc::SIGXFSZ];

/// Carries the coordinator's process id, so that a child can tell that it was orphaned before it began.
const PARENT_VARIABLE: &str = "TILEFARM_PARENT";

/// How much of a crashed child's standard error is quoted.
const LAST_WORDS_BYTES: u64 = 400;

type Errand = Box<dyn FnOnce(&UnixStream) -> io::Result<()> + Send>;

/// This program under a hidden subcommand, with a socket as its standard input. Dropping it kills the process.
///
/// Whatever can block (starting the process, writing to it, reaping it) is done by a supervisor thread, so a child that
/// is stuck in the driver holds up nobody. The thread outlives the child, as it must: `PDEATHSIG` follows it.
pub struct Child {
    socket: Arc<UnixStream>,
    errands: Option<Sender<Errand>>,
    ended: Receiver<io::Result<ExitStatus>>,
    stderr: File,
}

impl Child {
    pub fn spawn(subcommand: &str, environment: &[(&str, &str)]) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        // Not our own standard error: a queue may wait for every holder of that pipe.
        let stderr = File::from(rustix::fs::memfd_create("stderr", rustix::fs::MemfdFlags::CLOEXEC)?);
        let mut command = own_command(subcommand);
        command.envs(environment.iter().copied());
        command.env(PARENT_VARIABLE, std::process::id().to_string()).env("RUST_BACKTRACE", "0");
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(stderr.try_clone()?);

        let socket = Arc::new(socket);
        let (errands, to_do) = crossbeam_channel::unbounded();
        let (report, ended) = crossbeam_channel::bounded(1);
        let for_supervisor = Arc::clone(&socket);
        std::thread::Builder::new()
            .name("supervisor".into())
            .spawn(move || report.send(supervise(command, for_supervisor, to_do)).is_ok())?;
        Ok(Self { socket, errands: Some(errands), ended, stderr })
    }

    /// For reading. It ends when the child does.
    pub fn socket(&self) -> Arc<UnixStream> {
        Arc::clone(&self.socket)
    }

    /// Queues a write. If it fails, the child is ended.
    pub fn send(&self, write: impl FnOnce(&UnixStream) -> io::Result<()> + Send + 'static) {
        if let Some(errands) = &self.errands {
            // The supervisor leaves only when the child has gone, which the reader finds out.
            let _ = errands.send(Box::new(write));
        }
    }

    /// Kills the process, and waits at most `patience` to learn how it ended.
    pub fn kill(&mut self, patience: Duration) -> Option<io::Result<ExitStatus>> {
        self.errands = None;
        // Frees a supervisor that is blocked in a write. It fails only if the socket is closed already.
        let _ = self.socket.shutdown(Shutdown::Both);
        self.ended.recv_timeout(patience).ok()
    }

    /// Why the socket ended. With `runs_kernels`, a signal is read as a fault of the kernels' host build.
    pub fn post_mortem(&mut self, runs_kernels: bool) -> Fault {
        let ended = self.kill(Duration::from_secs(1));
        let words = self.last_words().unwrap_or_default();
        let fault = match ended {
            None => Fault::crash("the process closed its socket"),
            Some(Err(error)) => Fault::crash(format!("cannot start a process: {error}")),
            Some(Ok(status)) => cause_of_death(status, &words, runs_kernels),
        };
        if words.is_empty() { fault } else { fault.with_detail(words) }
    }

    fn last_words(&mut self) -> io::Result<String> {
        let start = self.stderr.metadata()?.len().saturating_sub(LAST_WORDS_BYTES);
        self.stderr.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::new();
        self.stderr.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill(Duration::ZERO);
    }
}

fn own_command(subcommand: &str) -> Command {
    // Not the path of the binary, which an upgrade may have replaced.
    let mut command = Command::new("/proc/self/exe");
    command.arg0("tilefarm").arg(subcommand);
    command
}

/// Runs a hidden subcommand that goes on if this process ends first. It must begin with [`detach`].
pub fn run_detached(subcommand: &str, input: File) -> io::Result<ExitStatus> {
    own_command(subcommand).stdin(input).stdout(Stdio::null()).stderr(Stdio::null()).status()
}

/// Leaves the job's session and its files. Unlike a worker, the process then ends on a queue's signals.
pub fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    // SAFETY: no other thread runs yet, nothing in this process owns a descriptor above 2, and the set is initialised.
    unsafe {
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        for signal in STOP_SIGNALS {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        libc::prctl(libc::PR_SET_NAME, c"tilefarm-nvrtc".as_ptr());
    }
    Ok(())
}

fn cause_of_death(status: ExitStatus, last_words: &str, runs_kernels: bool) -> Fault {
    // What Rust and C++ say before they abort.
    let had_no_memory = ["memory allocation of", "bad_alloc"].iter().any(|words| last_words.contains(words));
    let (kind, class, meaning) = match status.signal() {
        Some(libc::SIGSEGV | libc::SIGBUS) if runs_kernels => {
            (FaultKind::IllegalAddress, FaultClass::Sticky, "illegal address")
        }
        Some(libc::SIGILL | libc::SIGTRAP) if runs_kernels => (FaultKind::Trap, FaultClass::Sticky, "trap"),
        Some(libc::SIGABRT) if had_no_memory => (FaultKind::OutOfMemory, FaultClass::Starved, "out of host memory"),
        Some(libc::SIGKILL) => {
            (FaultKind::Crash, FaultClass::Starved, "the process was killed, perhaps for want of host memory")
        }
        _ => return Fault::crash(format!("the process ended with {status}")),
    };
    Fault::new(kind, class, meaning)
}

fn supervise(mut command: Command, socket: Arc<UnixStream>, errands: Receiver<Errand>) -> io::Result<ExitStatus> {
    // The child inherits this thread's mask, which covers it until it can ignore the signals itself.
    // SAFETY: the set is initialised by `sigemptyset` before use, and only this thread's mask changes.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in STOP_SIGNALS {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
    }
    let spawned = command.spawn();
    // It holds the child's end of the socket, which must close when the child ends.
    drop(command);
    let mut process = spawned?;
    let _ = errands.into_iter().try_for_each(|write| write(&socket));
    drop(socket);
    process.kill()?;
    process.wait()
}

/// The first thing a child does. Ties its life to the coordinator's, and returns the socket to it.
pub fn attach() -> io::Result<UnixStream> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if std::env::var(PARENT_VARIABLE).ok() != Some(std::os::unix::process::parent_id().to_string()) {
        return Err(io::Error::other("this subcommand is for tilefarm's own use"));
    }
    rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // A core pattern that is a pipe ignores that limit. With this, its dump is at least empty.
    let _ = std::fs::write("/proc/self/coredump_filter", "0");
    // SAFETY: no other thread runs yet, and nothing in this process owns a descriptor above 2.
    unsafe {
        for signal in STOP_SIGNALS {
            libc::signal(signal, libc::SIG_IGN);
        }
        // Pipes and locks that the coordinator inherited from its own parent.
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        // `ps` would show "exe".
        libc::prctl(libc::PR_SET_NAME, c"tilefarm-worker".as_ptr());
    }
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Ends a child at once. Tidying up could block for ever in a sick driver, and the kernel frees everything anyway.
pub fn leave(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_want_of_memory_is_told_from_other_deaths() {
        let class = |signal, words| cause_of_death(ExitStatus::from_raw(signal), words, true).class;
        assert_eq!(class(libc::SIGKILL, ""), FaultClass::Starved);
        assert_eq!(class(libc::SIGABRT, "memory allocation of 210763920 bytes failed"), FaultClass::Starved);
        assert_eq!(class(libc::SIGABRT, "double free or corruption"), FaultClass::Sticky);
        assert_eq!(class(libc::SIGSEGV, ""), FaultClass::Sticky);
    }
}
