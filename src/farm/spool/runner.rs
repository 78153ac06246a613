//! `queue run`: takes a spool's jobs one after another, on workers that stay warm between them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use super::clash::{self, Cleared};
use super::hook::{self, Ran};
use super::inbox::{Arrival, Inbox, Stamp};
use super::log::Log;
use super::ticket::now;
use super::{Entry, Spool, State, Ticket, unwritable};
use crate::job::{self, Job, Overrides};
use crate::node::{self, Event, EventKind, Failure, Node, Options, Outcome, Status, Stop};
use crate::storage::{self, Lock};

/// Between looks at the spool. inotify would miss what other machines write.
const POLL: Duration = Duration::from_millis(500);

/// Between looks at the reasons to stop.
const GLANCE: Duration = Duration::from_millis(50);

/// After so long without work, the workers end and the GPUs' memory is free for others.
const KEEP_WARM: Duration = Duration::from_secs(120);

/// Listing a large spool may take at most one part in so many of a runner's time.
const LISTING_SHARE: u32 = 20;

pub struct Policy {
    /// Stay when the spool is empty.
    pub watch: bool,
    pub until: Option<SystemTime>,
    /// For jobs that do not say.
    pub retries: u32,
    pub retry_delay: Duration,
    pub on_finish: Option<String>,
}

pub struct Runner<'a> {
    pub spool: &'a Spool,
    pub policy: Policy,
    pub options: Options,
    /// They apply to every job, after its own.
    pub overrides: Overrides,
    pub stop: Stop,
    pub on_event: &'a mut dyn FnMut(&Event),
    /// The line that an event leaves in the job's log, if any.
    pub describe: fn(&Event) -> Option<String>,
}

/// What a runner carries from job to job.
#[derive(Default)]
struct Shift {
    /// With the flag that stops it, which cannot be lowered again.
    node: Option<(Node, Stop)>,
    inbox: Inbox,
    cleared: Cleared,
    /// Jobs that are sound, but not with this runner's overrides.
    unsuited: HashSet<(String, Option<Stamp>)>,
    /// Jobs that this run has said it cannot take.
    left_alone: HashSet<String>,
    statuses: Vec<Status>,
}

/// What came of a look at one job.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Passed,
    /// It will be ready soon.
    NotYet,
    Ran,
}

impl Runner<'_> {
    /// Gives the gravest of the reason that it stopped early and, unless it watches, the failures of its jobs.
    pub fn run(mut self) -> Result<Status, Failure> {
        clash::refuse_shared_output(self.spool, &self.overrides)?;
        self.spool.prepare()?;
        let Some(_seat) = self.take_seat()? else { return Ok(Status::Done) };
        storage::sweep(&self.spool.tickets());
        let mut shift = Shift::default();
        let mut last_work = Instant::now();
        loop {
            let start = Instant::now();
            let mut entries = self.spool.list()?;
            let listing_time = start.elapsed();
            if self.must_stop() {
                let has_work = entries.iter().any(|entry| entry.ticket.state == State::Waiting);
                shift.statuses.extend(has_work.then_some(Status::Interrupted));
                break;
            }
            entries.sort_by_key(|entry| entry.ticket.rank());
            match self.work_through(&entries, &mut shift, start + listing_time * LISTING_SHARE)? {
                _ if shift.statuses.contains(&Status::NoDevice) => break,
                Turn::Ran => last_work = Instant::now(),
                Turn::Passed if !self.policy.watch && !self.must_stop() => break,
                Turn::Passed | Turn::NotYet => self.pause(POLL.max(listing_time * LISTING_SHARE)),
            }
            if last_work.elapsed() > KEEP_WARM {
                shift.node = None;
            }
        }
        // Last week's bad manifest must not tell systemd that a restart is no use.
        shift.statuses.retain(|status| !self.policy.watch || matches!(status, Status::Interrupted | Status::NoDevice));
        Ok(shift.statuses.into_iter().fold(Status::Done, Ord::max))
    }

    /// Keeps cron from piling runner upon runner on the same cards. `None` if one is there already, and this one is
    /// not needed. The CPU can be shared, and `auto:N` finds cards that are free, so neither needs a seat.
    fn take_seat(&mut self) -> Result<Option<Option<Lock>>, Failure> {
        let devices = &self.options.devices;
        if devices.split(',').all(|device| device == "cpu" || device.starts_with("auto:")) {
            return Ok(Some(None));
        }
        let cards = (rustix::system::uname().nodename().to_owned(), devices, std::env::var_os("CUDA_VISIBLE_DEVICES"));
        let path =
            self.spool.tickets().join(format!(".seat-{:.16}", blake3::hash(format!("{cards:?}").as_bytes()).to_hex()));
        loop {
            match Lock::try_acquire(&path).map_err(unwritable)? {
                Some(seat) => return Ok(Some(Some(seat))),
                None if self.policy.watch && !self.must_stop() => self.pause(POLL),
                None => return Ok(None),
            }
        }
    }

    fn must_stop(&self) -> bool {
        must_stop(&self.stop, &self.policy)
    }

    fn pause(&self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time && !self.must_stop() {
            std::thread::sleep(GLANCE);
        }
    }

    /// Runs jobs in order, until the list is so old that a more urgent one may have come.
    fn work_through(&mut self, entries: &[Entry], shift: &mut Shift, stale: Instant) -> Result<Turn, Failure> {
        let mut most = Turn::Passed;
        for entry in entries {
            if self.must_stop()
                || shift.statuses.contains(&Status::NoDevice)
                || (most == Turn::Ran && Instant::now() > stale)
            {
                break;
            }
            most = most.max(self.consider(entry, shift)?);
        }
        Ok(most)
    }

    fn consider(&mut self, Entry { id, ticket, .. }: &Entry, shift: &mut Shift) -> Result<Turn, Failure> {
        if ticket.state == State::Damaged && self.leave_alone(id, ticket.message.as_deref().unwrap_or_default(), shift)
        {
            shift.statuses.push(Status::FrameFailed);
        }
        if ticket.state != State::Waiting
            || shift.unsuited.contains(&(id.clone(), ticket.stamp))
            || (!self.policy.watch && shift.left_alone.contains(id))
        {
            return Ok(Turn::Passed);
        }
        let is_early = |ticket: &Ticket| ticket.not_before.is_some_and(|time| now() < time);
        if is_early(ticket) {
            return Ok(Turn::NotYet);
        }
        let scenes = || {
            let job = job::load(&ticket.job, &ticket.overrides(&self.overrides)).ok()?;
            Some(job.shot.files.into_iter().map(|file| file.path).collect())
        };
        match ticket.stamp.map(|stamp| shift.inbox.arrival(&ticket.job, stamp, scenes)) {
            Some(Arrival::Settling) => return Ok(Turn::NotYet),
            Some(Arrival::Unfinished) => {
                self.leave_alone(
                    id,
                    "it is left for later: it is empty, or it or its scene is still being written",
                    shift,
                );
                return Ok(Turn::Passed);
            }
            Some(Arrival::Whole) | None => {}
        }
        match self.spool.claim(id)? {
            Some((_, current)) if current.state != State::Waiting => Ok(Turn::Passed),
            Some((_, current)) if current.stamp != ticket.stamp || is_early(&current) => Ok(Turn::NotYet),
            Some((_lock, current)) => self.see_through(id, current, shift).map(|()| Turn::Ran),
            None => Ok(Turn::Passed),
        }
    }

    /// Says why, and gives true, the first time.
    fn leave_alone(&mut self, id: &str, why: &str, shift: &mut Shift) -> bool {
        let is_news = shift.left_alone.insert(id.into());
        if is_news {
            (self.on_event)(&Event::now(id, EventKind::Warning { message: why.into() }));
        }
        is_news
    }

    /// Runs a job whose lock is held, and records how it ended.
    fn see_through(&mut self, id: &str, mut ticket: Ticket, shift: &mut Shift) -> Result<(), Failure> {
        let log = Log::open(&self.spool.log(id)).map_err(unwritable)?;
        let doom = match ticket.kills_runners() {
            Some(why) => Some(Failure::new(Status::BadInput, why)),
            None => shift.cleared.objection(self.spool, &ticket)?,
        };
        let is_doomed = doom.is_some();
        ticket.state = State::Running;
        self.spool.save(id, &ticket)?;
        log.write(&format!("taken by {}", Lock::holder(&self.spool.file(id, "lock")).unwrap_or_default()));

        let job = doom.map_or_else(|| ticket.load(&self.overrides), Err);
        let outcome = match &job {
            Ok(job) => self.render(id, job, &mut ticket, &log, shift)?,
            Err(failure) => {
                self.report(&Event::refusal(&ticket.job.display().to_string(), failure), &log);
                let (status, message) = (failure.status, Some(failure.message.clone()));
                Outcome { status, message, frames_finished: 0, frames_skipped: 0, frames_failed: 0 }
            }
        };
        let mut status = outcome.status;
        let mut settled = ticket.clone();
        if status == Status::BadInput && !is_doomed && self.has_spoilt(&ticket) {
            let why = outcome.message.as_deref().unwrap_or_default();
            (settled.state, settled.message) =
                (State::Waiting, Some(format!("a runner's flags do not suit it: {why}")));
            shift.unsuited.insert((id.into(), ticket.stamp));
        } else {
            settled.settle(status, outcome.message.clone(), self.policy.retries, self.policy.retry_delay, now());
        }
        let is_cancelled = self.spool.is_cancelled(id);
        if is_cancelled {
            settled.cancel();
        }
        // Before the ticket says so, so that a runner's death cannot lose the announcement.
        if matches!(settled.state, State::Done | State::Failed)
            && !self.announce(id, &settled, job.ok(), &outcome, &log)
        {
            (settled, status) = (Ticket { state: State::Waiting, ..ticket }, Status::Interrupted);
        }
        match (settled.state, status) {
            (State::Waiting, Status::Interrupted) if !self.must_stop() => {
                // Another run holds its last frames.
                settled.not_before = Some(now() + self.policy.retry_delay.as_secs().max(1));
                shift.left_alone.insert(id.into());
                shift.statuses.extend((!self.policy.watch).then_some(status));
            }
            (State::Failed, _) | (State::Waiting, Status::NoDevice | Status::BadInput) => shift.statuses.push(status),
            _ => {}
        }
        self.spool.save(id, &settled)?;
        log.write(&format!("the job is now {}", settled.state.name()));
        if is_cancelled {
            storage::remove(&self.spool.file(id, "cancel")).map_err(unwritable)?;
        }
        Ok(())
    }

    /// Whether a job that was refused is sound without this runner's overrides. One slip in a crontab must not fail
    /// every job in the spool.
    fn has_spoilt(&self, ticket: &Ticket) -> bool {
        !self.overrides.values.is_empty() && ticket.load(&Overrides::default()).and_then(|job| node::keys(&job)).is_ok()
    }

    fn render(
        &mut self,
        id: &str,
        job: &Job,
        ticket: &mut Ticket,
        log: &Log,
        shift: &mut Shift,
    ) -> Result<Outcome, Failure> {
        let (mut node, halt) = match shift.node.take() {
            Some(warm) => warm,
            None => {
                let halt = Stop::default();
                (Node::start(self.options.clone(), halt.clone())?, halt)
            }
        };
        node.set_override_arguments(ticket.overrides(&self.overrides).words());
        let Runner { spool, policy, stop, on_event, describe, .. } = self;
        let (running, ended) = mpsc::channel::<()>();
        let outcome = std::thread::scope(|scope| {
            let (spool, policy, stop, halt) = (&**spool, &*policy, &*stop, &halt);
            scope.spawn(move || {
                while ended.recv_timeout(GLANCE) == Err(RecvTimeoutError::Timeout) {
                    if must_stop(stop, policy) || spool.is_cancelled(id) {
                        halt.request();
                    }
                }
            });
            let _running = running;
            node.run(job, &mut |event| {
                if matches!(event.kind, EventKind::Checkpoint { .. } | EventKind::FrameFinished { .. })
                    && ticket.note_progress()
                {
                    // If this is lost, the save at the job's end carries it, or reports the fault.
                    let _ = spool.save(id, ticket);
                }
                describe(event).inspect(|line| log.write(line));
                on_event(event);
            })
        });
        shift.node = (!halt.requested()).then_some((node, halt));
        Ok(outcome)
    }

    fn report(&mut self, event: &Event, log: &Log) {
        (self.describe)(event).inspect(|line| log.write(line));
        (self.on_event)(event);
    }

    /// Runs `--on-finish`. False if the runner had to stop first.
    fn announce(&mut self, id: &str, ticket: &Ticket, job: Option<Job>, outcome: &Outcome, log: &Log) -> bool {
        let Some(command) = &self.policy.on_finish else { return true };
        let number = |number: u64| OsString::from(number.to_string());
        let first_output = job.as_ref().map(|job| &job.outputs[0]);
        let facts = vec![
            ("TILEFARM_SPOOL", self.spool.folder.clone().into()),
            ("TILEFARM_JOB_ID", id.into()),
            ("TILEFARM_JOB", ticket.job.clone().into()),
            ("TILEFARM_RESULT", ticket.state.name().into()),
            ("TILEFARM_EXIT_CODE", number(outcome.status.exit_code().into())),
            ("TILEFARM_MESSAGE", outcome.message.as_deref().unwrap_or_default().replace('\0', " ").into()),
            ("TILEFARM_FRAMES_DONE", number(outcome.frames_finished + outcome.frames_skipped)),
            ("TILEFARM_FRAMES_FAILED", number(outcome.frames_failed)),
            ("TILEFARM_OUTPUT", first_output.map(|output| output.pattern()).unwrap_or_default().into()),
            ("TILEFARM_LOG", self.spool.log(id).into()),
        ];
        match hook::run(command, facts, log, || self.must_stop()) {
            Ran::Succeeded => {}
            Ran::CutShort => return false,
            Ran::Failed(why) => {
                let message = format!("the --on-finish command failed: {why}; see {}", self.spool.log(id).display());
                self.report(&Event::now(&ticket.job.display().to_string(), EventKind::Warning { message }), log);
            }
        }
        true
    }
}

fn must_stop(stop: &Stop, policy: &Policy) -> bool {
    stop.requested() || policy.until.is_some_and(|until| SystemTime::now() >= until)
}
