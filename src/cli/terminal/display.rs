//! `--progress`: shows events as bars, plain lines, JSON, or the lines that a queue listens for.
//!
//! It runs on a thread of its own, so that a pipe that nobody reads does not hold up the render.

use std::io::IsTerminal;
use std::thread::JoinHandle;

use crossbeam_channel::Sender;

use super::bars::Bars;
use super::console;
use super::metrics::MetricsFile;
use super::wording::{self, Line};
use crate::node::{Event, EventKind, Failure, Progress, Status};

/// Often enough for a queue that kills a task whose log is silent.
const SECONDS_BETWEEN_LINES: f64 = 10.0;

/// With more events than this unshown, progress is dropped. Other events never are.
const BACKLOG: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Bars on a terminal, and else plain lines
    Auto,
    Bar,
    /// A line for each frame, and one on progress every ten seconds
    Plain,
    /// An object a line on standard output, and nothing else there
    Json,
    /// Plain lines, and those that Open Job Description reads
    Openjd,
    /// Plain lines, and both Tractor's `ALF_PROGRESS n%` and Deadline's `Progress: n%`
    Alfred,
    /// Only warnings and errors
    None,
}

/// Dropping it waits until every event has been shown.
pub struct Display {
    events: Option<Sender<Event>>,
    thread: Option<JoinHandle<()>>,
    metrics: Option<MetricsFile>,
}

impl Display {
    /// A queue is told the progress of all `jobs` together, or of each in turn if their number is not known.
    pub fn start(mode: Mode, jobs: Option<usize>, metrics: Option<MetricsFile>) -> Display {
        let (events, to_show) = crossbeam_channel::unbounded();
        let thread = std::thread::spawn(move || {
            let mut screen = Screen::new(mode, jobs);
            to_show.iter().for_each(|event| screen.show(&event));
        });
        Display { events: Some(events), thread: Some(thread), metrics }
    }

    pub fn show(&self, event: &Event) {
        self.metrics.iter().for_each(|metrics| metrics.record(event));
        let can_wait = matches!(event.kind, EventKind::Progress(_));
        if let Some(events) = self.events.as_ref().filter(|events| !can_wait || events.len() < BACKLOG) {
            let _ = events.send(event.clone());
        }
    }

    /// Shows the end of a job that never reached a node, and gives its status.
    pub fn refuse(&self, job: &str, failure: Failure) -> Status {
        self.show(&Event::refusal(job, &failure));
        failure.status
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.metrics = None;
        self.events = None;
        self.thread.take().map(JoinHandle::join);
    }
}

struct Screen {
    mode: Mode,
    bars: Option<Bars>,
    jobs: Option<usize>,
    jobs_ended: usize,
    last_line_time: f64,
    last_percent: Option<u32>,
}

impl Screen {
    fn new(mode: Mode, jobs: Option<usize>) -> Screen {
        let is_capable = std::io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|term| term != "dumb");
        let mode = match mode {
            Mode::Auto | Mode::Bar if is_capable => Mode::Bar,
            Mode::Auto => Mode::Plain,
            Mode::Bar => {
                console::warning("bars need a terminal; showing progress as plain lines");
                Mode::Plain
            }
            other => other,
        };
        Screen {
            mode,
            bars: (mode == Mode::Bar).then(Bars::new),
            jobs,
            jobs_ended: 0,
            last_line_time: 0.0,
            last_percent: None,
        }
    }

    fn show(&mut self, event: &Event) {
        if self.mode == Mode::Json {
            console::json(event);
        }
        match &event.kind {
            EventKind::JobStarted { .. } => self.last_line_time = event.time,
            EventKind::Progress(progress) => self.progress(event, progress),
            EventKind::JobFinished { status, message, .. } => self.job_ended(*status, message.as_deref()),
            _ => {}
        }
        if let Some(line) = wording::event(event) {
            match &self.bars {
                Some(bars) => bars.suspend(|| self.print(&line)),
                None => self.print(&line),
            }
        }
    }

    fn print(&self, line: &Line) {
        let (Line::Info(text) | Line::Warning(text) | Line::Error(text)) = line;
        // Deadline finds its word anywhere in a line, even in a job's name.
        let text = if self.mode == Mode::Alfred { &text.replace("Progress:", "Progress :") } else { text };
        match (line, self.mode) {
            (Line::Error(_), _) => console::error(text),
            (Line::Warning(_) | Line::Info(_), Mode::Json) | (Line::Info(_), Mode::None) => {}
            (Line::Warning(_), _) => console::warning(text),
            // A queue obeys only lines that start at column 0, where a job's name must not stand.
            (Line::Info(_), Mode::Openjd | Mode::Alfred) => console::out(format_args!("tilefarm: {text}")),
            (Line::Info(_), _) => console::out(text),
        }
    }

    fn progress(&mut self, event: &Event, progress: &Progress) {
        if let Some(bars) = &mut self.bars {
            return bars.update(&event.job, progress);
        }
        let is_due = (event.time - self.last_line_time).abs() >= SECONDS_BETWEEN_LINES;
        let has_advanced = self.report_to_queue(progress.fraction);
        if self.mode == Mode::Openjd && (is_due || has_advanced) {
            console::out(format_args!("openjd_status: {}", wording::progress(progress)));
        } else if is_due {
            self.print(&Line::Info(format!("{}: {}", event.job, wording::progress(progress))));
        }
        if is_due {
            self.last_line_time = event.time;
        }
    }

    fn job_ended(&mut self, status: Status, message: Option<&str>) {
        if let Some(bars) = &mut self.bars {
            bars.clear();
        }
        match (status, message) {
            (Status::Done, _) => drop(self.report_to_queue(1.0)),
            (_, Some(message)) if self.mode == Mode::Openjd => console::out(format_args!("openjd_fail: {message}")),
            _ => {}
        }
        self.jobs_ended += 1;
    }

    /// Prints the queue's progress line if the whole percentage has changed, and returns whether it has.
    fn report_to_queue(&mut self, fraction_of_job: f64) -> bool {
        let fraction =
            self.jobs.map_or(fraction_of_job, |jobs| (self.jobs_ended as f64 + fraction_of_job) / jobs as f64);
        let percent = wording::percent(fraction);
        let has_changed = self.last_percent.replace(percent) != Some(percent);
        match self.mode {
            Mode::Openjd if has_changed => console::out(format_args!("openjd_progress: {percent}")),
            Mode::Alfred if has_changed => console::text(&format!("ALF_PROGRESS {percent}%\nProgress: {percent}%\n")),
            _ => {}
        }
        has_changed
    }
}
