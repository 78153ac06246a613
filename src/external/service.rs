//! The exporter as a service that outlasts its processes: it stays up between frames, and a crash or a hang costs one try.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use serde_json::json;

use super::error::{Error, ErrorKind, Result};
use super::process::{Event, Process};
use super::program;
use super::scratch::Scratch;
use crate::export::{Application, Export, Options};

const TRIES: u32 = 3;
/// How often a wait looks for a stop.
const TICK: Duration = Duration::from_millis(50);
const TICKS_BETWEEN_PULSES: u32 = 10;
/// How long a process that has only told a file's settings waits to be asked for its frames.
const IDLE_TIME: Duration = Duration::from_secs(30);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static HANG_TIMEOUT: OnceLock<Duration> = OnceLock::new();
/// Opening a large file takes long, and a job is read before it is run. At most one process waits so.
static IDLE: Mutex<Option<Idle>> = Mutex::new(None);

struct Idle {
    process: Process,
    source: OpenSource,
    since: Instant,
}

/// All that a process cannot change once it has opened its file.
#[derive(PartialEq)]
struct OpenSource(PathBuf, String, Options);

/// A `.blend` or a stage, and what is wanted of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub application: Application,
    pub source: PathBuf,
    pub options: Options,
    /// The longest that the exporter may work on one frame, or on opening the file.
    pub timeout: Duration,
}

/// Whoever waits for the exporter.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// How long it may neither speak nor compute.
    pub hang_timeout: Duration,
    pub is_unwanted: &'a dyn Fn() -> bool,
    /// Hears of each fault after which it is tried again.
    pub warn: &'a dyn Fn(String),
}

impl Default for Watch<'_> {
    fn default() -> Self {
        let hang_timeout = HANG_TIMEOUT.get().copied().unwrap_or(Duration::from_secs(30));
        Watch { hang_timeout, is_unwanted: &|| false, warn: &|_| {} }
    }
}

/// Sets that of the default [`Watch`], once. A source is opened as its job is read, before there is a run with options.
pub fn set_hang_timeout(timeout: Duration) {
    HANG_TIMEOUT.get_or_init(|| timeout);
}

/// Ends every wait for the exporter, now and later. It is for a signal, which may come before there is a run to stop.
pub fn interrupt_all() {
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
}

/// For a program's end. A stopped run does not wait for its threads, so this gives them a moment to clear up.
pub fn wind_up() {
    const PATIENCE: Duration = Duration::from_secs(1);
    interrupt_all();
    dismiss_idle();
    let started = Instant::now();
    while Scratch::is_any_owned() && started.elapsed() < PATIENCE {
        std::thread::sleep(TICK / 10);
    }
}

pub fn dismiss_idle() {
    take_idle(|_| true);
}

fn take_idle(is_it: impl FnOnce(&mut Idle) -> bool) -> Option<Idle> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner).take_if(is_it)
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Starting,
    Opening,
    Over,
}

/// It starts the exporter only when it is asked for something.
pub struct Exporter {
    request: Request,
    /// That of the source, which must not change under a new process.
    hash: String,
    folder: PathBuf,
    process: Option<Process>,
    /// How far the process has yet to be followed through its start.
    start: Start,
    /// The frame that the process is working on.
    begun: Option<i32>,
}

impl Exporter {
    pub fn new(request: Request, hash: String, folder: PathBuf) -> Exporter {
        Exporter { request, hash, folder, process: None, start: Start::Over, begun: None }
    }

    /// Makes sure that the folder has its header.
    pub fn open(&mut self, watch: Watch) -> Result<()> {
        self.persist("open it", watch, |exporter| exporter.running(watch).map(drop))
    }

    /// Returns when the folder holds the frame.
    pub fn export(&mut self, frame: i32, watch: Watch) -> Result<()> {
        self.persist(&format!("export frame {frame}"), watch, |exporter| {
            exporter.running(watch)?;
            exporter.begin(frame);
            exporter.begun = None;
            exporter.answer(watch)
        })
    }

    pub fn has_opened(&self) -> bool {
        self.process.is_some() && self.start == Start::Over
    }

    pub fn begun(&self) -> Option<i32> {
        self.begun
    }

    /// What its process holds of the node's memory, if it has one.
    pub fn resident_bytes(&self) -> Option<u64> {
        self.process.as_ref().map(Process::resident_bytes)
    }

    /// Starts its process, if it has none, and does not wait. A fault is met again when a frame is asked for.
    pub fn start_ahead(&mut self) {
        if self.process.is_none() && self.launch().is_err() {
            self.close();
        }
    }

    /// Sets an idle process to work on a frame that will be asked for later.
    pub fn begin(&mut self, frame: i32) {
        if let (Some(process), None) = (&self.process, self.begun) {
            process.send(&json!({"request": "frame", "frame": frame}));
            self.begun = Some(frame);
        }
    }

    /// Waits out the frame that it has begun, unless that is `wanted`. A fault there is met again if that frame is asked for.
    pub fn settle(&mut self, wanted: i32, watch: Watch) {
        if self.begun.take_if(|frame| *frame != wanted).is_some()
            && self.running(watch).and_then(|()| self.answer(watch)).is_err()
        {
            self.process = None;
        }
    }

    /// Gives the exporter's memory back. It is started again if it is needed.
    pub fn close(&mut self) {
        (self.process, self.begun) = (None, None);
    }

    /// Leaves its process for the next exporter of the same file.
    pub fn park(mut self) {
        let Some(process) = self.process.take() else { return };
        let (source, since) = (self.open_source(), Instant::now());
        *IDLE.lock().unwrap_or_else(PoisonError::into_inner) = Some(Idle { process, source, since });
        let expire = move || {
            std::thread::sleep(IDLE_TIME);
            take_idle(|idle| idle.since == since);
        };
        if std::thread::Builder::new().name("exporter idle".into()).spawn(expire).is_err() {
            dismiss_idle();
        }
    }

    fn open_source(&self) -> OpenSource {
        let options = Options { shutter: None, neighbours: false, ..self.request.options.clone() };
        OpenSource(self.request.source.clone(), self.hash.clone(), options)
    }

    fn persist(&mut self, task: &str, watch: Watch, attempt: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        let name = self.request.source.file_name().unwrap_or_default().display().to_string();
        let application = self.request.application;
        for tries in 1.. {
            let Err(Error { kind, message }) = attempt(self) else { break };
            self.close();
            match kind {
                // A queue sends its signal to every process of a job.
                _ if is_stopped(watch) => return Err(ErrorKind::Interrupted.because("stopped")),
                ErrorKind::Fault if tries < TRIES => {
                    (watch.warn)(format!("{name}: {application} failed to {task}, and is started again: {message}"))
                }
                ErrorKind::Fault => {
                    let cure = match application {
                        Application::Blender => "see whether Blender itself can render it",
                        Application::Usd => "see whether usdcat can flatten it",
                    };
                    return Err(kind
                        .because(format!("{name}: {application} failed {TRIES} times to {task}: {message}; {cure}")));
                }
                _ => return Err(kind.because(message)),
            }
        }
        Ok(())
    }

    fn launch(&mut self) -> Result<()> {
        let source = self.open_source();
        let idle = take_idle(|_| true).filter(|idle| idle.source == source).map(|idle| idle.process);
        self.start = if idle.is_some() { Start::Opening } else { Start::Starting };
        let process = self.process.insert(idle.map_or_else(|| Process::start(self.request.application), Ok)?);
        let Request { source, options, .. } = &self.request;
        let (source, folder) = (text(source)?, text(&self.folder)?);
        process.send(&json!({"request": "open", "source": source, "folder": folder, "options": options}));
        Ok(())
    }

    fn running(&mut self, watch: Watch) -> Result<()> {
        if self.process.is_none() {
            self.launch()?;
        }
        match std::mem::replace(&mut self.start, Start::Over) {
            Start::Over => return Ok(()),
            Start::Starting => self.wait(watch, true)?,
            Start::Opening => {}
        }
        self.answer(watch)?;
        match Export::open(&self.folder)?.header.source.hash {
            Some(hash) if hash == self.hash => Ok(()),
            _ => Err(changed(&self.request.source)),
        }
    }

    fn answer(&mut self, watch: Watch) -> Result<()> {
        self.wait(watch, false)
    }

    /// Time is counted in ticks, so that a job that was suspended is not taken for a hung one.
    fn wait(&mut self, watch: Watch, is_starting: bool) -> Result<()> {
        let Some(process) = &mut self.process else { return Ok(()) };
        let application = self.request.application;
        let (mut waited, mut quiet, mut pulse, mut place) = (0, 0, None, String::new());
        loop {
            match process.events.recv_timeout(TICK) {
                Ok(Event::Ready | Event::Opened | Event::Exported) => return Ok(()),
                Ok(Event::Progress { doing }) => (quiet, place) = (0, format!(" at {doing}")),
                Ok(Event::Failed { kind, message }) => return Err(refusal(application, &kind, message)),
                Err(RecvTimeoutError::Disconnected) => return Err(death(application, process, &place, is_starting)),
                Err(RecvTimeoutError::Timeout) => (waited, quiet) = (waited + 1, quiet + 1),
            }
            if is_stopped(watch) {
                return Err(ErrorKind::Interrupted.because("stopped"));
            }
            if waited % TICKS_BETWEEN_PULSES != TICKS_BETWEEN_PULSES - 1 {
                continue;
            }
            let now = Some(process.ticks());
            if std::mem::replace(&mut pulse, now) != now {
                quiet = 0;
            }
            for (ticks, most, what, setting) in [
                (quiet, watch.hang_timeout, "gave no sign of life", "--hang-timeout"),
                (waited, self.request.timeout, "had not finished", "`export_timeout`"),
            ] {
                if TICK * ticks >= most {
                    let most = humantime::format_duration(most);
                    return Err(ErrorKind::Fault.because(format!("it {what} in {most} ({setting}){place}")));
                }
            }
        }
    }
}

fn is_stopped(watch: Watch) -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst) || (watch.is_unwanted)()
}

pub fn changed(file: &Path) -> Error {
    let message =
        format!("{} has changed since the job was read; run it again to render it as it stands", file.display());
    ErrorKind::Interrupted.because(message)
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| ErrorKind::Input.because(format!("{} is not UTF-8; rename it", path.display())))
}

fn refusal(application: Application, kind: &str, message: String) -> Error {
    match kind {
        "input" | "conflict" => ErrorKind::Input.because(message),
        "unavailable" => ErrorKind::Unavailable.because(format!("{message}; {}", program::cure(application))),
        "storage" => ErrorKind::Storage.because(message),
        _ => ErrorKind::Fault.because(message),
    }
}

fn death(application: Application, process: &mut Process, place: &str, is_starting: bool) -> Error {
    let (status, words) = (process.kill(), process.last_words());
    let words = if words.is_empty() { words } else { format!(", after saying \"{words}\"") };
    let how = match status {
        Some(status) if status.signal() == Some(libc::SIGKILL) => {
            return ErrorKind::Fault.because(format!("it was killed{place}, perhaps for want of memory{words}"));
        }
        Some(status) => format!("ended with {status}"),
        None => "closed its socket".into(),
    };
    let is_unfit = is_starting && status.is_none_or(|status| status.signal() != Some(libc::SIGTERM));
    match program::find(application) {
        Ok(program) if is_unfit => {
            let (program, cure) = (program.display(), program::cure(application));
            ErrorKind::Unavailable.because(format!("{program} {how} before the exporter began{words}; {cure}"))
        }
        _ => ErrorKind::Fault.because(format!("it {how}{place}{words}")),
    }
}
