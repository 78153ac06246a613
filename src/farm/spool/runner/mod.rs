//! `queue run`: takes a spool's jobs one after another, on workers that stay warm between them.

mod hook;
mod job;
mod log;
mod readiness;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant, SystemTime};

use self::readiness::Beginnings;
use super::clash::{self, Reviewed};
use super::inbox::{Arrival, FileVersion, Inbox};
use super::store::{Entry, Spool, unwritable};
use super::ticket::{State, Ticket, now};
use crate::job::Overrides;
use crate::node::{Event, EventKind, Failure, Node, Options, Status, Stop};
use crate::storage::{self, LEASE_TIME, Lease, Lock};

/// How often the spool is listed. inotify would miss what other machines write.
const POLL: Duration = Duration::from_millis(500);

/// How often signals, `--until` and cancellations are checked.
const STOP_POLL: Duration = Duration::from_millis(50);

/// After so long without work, the workers end and the GPUs' memory is free for others.
const KEEP_WARM: Duration = Duration::from_secs(120);

/// The next listing waits this many times as long as the last one took, so that a large spool costs 5% at most.
const LISTING_BACKOFF: u32 = 20;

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
struct Session {
    node: Option<Node>,
    inbox: Inbox,
    reviewed: Reviewed,
    /// When the last listing is too old to go by, and when the spool's folder had last changed before it.
    listed: Option<(Instant, Option<SystemTime>)>,
    /// Jobs that clash with one whose ticket was in other hands at the last listing.
    undecided: HashSet<String>,
    /// The first heartbeat that was seen of each holder that only a second one shows to be alive.
    heartbeats: HashMap<(String, String), SystemTime>,
    has_warned_of_locks: bool,
    /// Jobs that are sound, but not with this runner's overrides.
    unsuited: HashSet<(String, Option<FileVersion>)>,
    /// Jobs that this run has said it cannot take.
    left_alone: HashSet<String>,
    statuses: Vec<Status>,
}

impl Session {
    fn is_listing_old(&self) -> bool {
        self.listed.is_none_or(|(stale, _)| Instant::now() > stale)
    }
}

/// What keeps other runners off this one's cards.
#[derive(Default)]
struct Seat {
    _lock: Option<Lock>,
    /// Only where there are no locks, since a lease would outlast a reboot.
    _lease: Option<Lease>,
}

/// What came of trying to take one job.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Attempt {
    Skipped,
    /// It will be ready soon.
    NotYet,
    Ran,
}

impl Runner<'_> {
    /// Gives the worst status among the reason for an early stop and, without `--watch`, the jobs that failed.
    pub fn run(mut self) -> Result<Status, Failure> {
        clash::refuse_shared_output(self.spool, &self.overrides)?;
        self.spool.prepare()?;
        let Some(_devices) = self.lock_devices()? else { return Ok(Status::Done) };
        storage::sweep(&self.spool.tickets());
        self.spool.sweep_orders();
        let mut session = Session::default();
        if !self.has_locks()? {
            self.warn_of_locks("has no file locks", &mut session);
        }
        let mut last_work = Instant::now();
        loop {
            let start = Instant::now();
            let mut entries = self.list(&mut session)?;
            let listing_time = start.elapsed();
            if self.must_stop() {
                let has_work = entries.iter().any(|entry| entry.ticket.state == State::Waiting);
                session.statuses.extend(has_work.then_some(Status::Interrupted));
                break;
            }
            entries.sort_by_key(|entry| entry.ticket.rank());
            match self.run_in_order(&entries, &mut session)? {
                _ if session.statuses.contains(&Status::NoDevice) => break,
                Attempt::Ran => last_work = Instant::now(),
                Attempt::Skipped if !self.policy.watch && !self.must_stop() => break,
                Attempt::Skipped | Attempt::NotYet => self.pause(POLL.max(listing_time * LISTING_BACKOFF)),
            }
            if last_work.elapsed() > KEEP_WARM {
                session.node = None;
            }
        }
        // Last week's bad manifest must not tell systemd that a restart is no use.
        session
            .statuses
            .retain(|status| !self.policy.watch || matches!(status, Status::Interrupted | Status::NoDevice));
        Ok(session.statuses.into_iter().fold(Status::Done, Ord::max))
    }

    /// Keeps cron from piling runner upon runner on the same cards. `None` if one is there already, and this one is
    /// not needed. The CPU can be shared, and `auto:N` finds cards that are free, so neither needs the lock.
    fn lock_devices(&mut self) -> Result<Option<Seat>, Failure> {
        let devices = &self.options.devices;
        if devices.split(',').all(|device| device == "cpu" || device.starts_with("auto:")) {
            return Ok(Some(Seat::default()));
        }
        let cards = (rustix::system::uname().nodename().to_owned(), devices, std::env::var_os("CUDA_VISIBLE_DEVICES"));
        let path =
            self.spool.tickets().join(format!(".seat-{:.16}", blake3::hash(format!("{cards:?}").as_bytes()).to_hex()));
        let take = || match Lock::try_acquire(&path)? {
            Some(lock) if !lock.is_enforced() => {
                Lease::try_acquire(&path).map(|lease| lease.map(|it| Seat { _lease: Some(it), ..Seat::default() }))
            }
            lock => Ok(lock.map(|it| Seat { _lock: Some(it), ..Seat::default() })),
        };
        loop {
            match take().map_err(unwritable)? {
                Some(seat) => return Ok(Some(seat)),
                None if self.policy.watch && !self.must_stop() => self.pause(POLL),
                None => return Ok(None),
            }
        }
    }

    fn has_locks(&self) -> Result<bool, Failure> {
        Ok(Lock::try_acquire(&self.spool.tickets().join(".probe"))
            .map_err(unwritable)?
            .is_none_or(|it| it.is_enforced()))
    }

    fn warn_of_locks(&mut self, fault: &str, session: &mut Session) {
        if !std::mem::replace(&mut session.has_warned_of_locks, true) {
            let wait = humantime::format_duration(LEASE_TIME);
            let message = format!(
                "the spool {fault}, so the job of a runner that dies is taken up only after {wait}; mount it with locks"
            );
            (self.on_event)(&Event::now(&self.spool.folder.display().to_string(), EventKind::Warning { message }));
        }
    }

    /// Lists the spool, and settles which job has the files that two would write.
    fn list(&mut self, session: &mut Session) -> Result<Vec<Entry>, Failure> {
        let (start, changed) = (Instant::now(), self.last_drop());
        let entries = self.spool.list()?;
        let review = session.reviewed.review(self.spool, &entries, &self.overrides)?;
        for Entry { id, ticket, .. } in entries.iter().filter(|entry| entry.ticket.state == State::Waiting) {
            if let Some(why) = review.unsuited.get(id)
                && session.unsuited.insert((id.clone(), ticket.stamp))
            {
                self.leave_alone(id, &format!("it is left for a runner with other flags: {why}"), session);
                session.statuses.push(Status::BadInput);
            }
        }
        (session.undecided, session.listed) =
            (review.undecided, Some((start + start.elapsed() * LISTING_BACKOFF, changed)));
        Ok(entries)
    }

    fn last_drop(&self) -> Option<SystemTime> {
        self.spool.folder.metadata().and_then(|folder| folder.modified()).ok()
    }

    fn must_stop(&self) -> bool {
        must_stop(&self.stop, &self.policy)
    }

    fn pause(&self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time && !self.must_stop() {
            std::thread::sleep(STOP_POLL);
        }
    }

    /// Runs jobs in order, until the list is so old that a more urgent one may have come.
    fn run_in_order(&mut self, entries: &[Entry], session: &mut Session) -> Result<Attempt, Failure> {
        let mut best = Attempt::Skipped;
        for entry in entries {
            if self.must_stop()
                || session.statuses.contains(&Status::NoDevice)
                || (best == Attempt::Ran && session.is_listing_old())
            {
                break;
            }
            best = best.max(self.consider(entry, session)?);
        }
        Ok(best)
    }

    fn consider(&mut self, entry: &Entry, session: &mut Session) -> Result<Attempt, Failure> {
        let Entry { id, ticket, .. } = entry;
        if let Some(beat) = entry.unconfirmed.filter(|_| ticket.state == State::Running) {
            // Nobody else may come for the job of a holder that has died, so stay until it beats or its lease ends.
            if *session.heartbeats.entry((id.clone(), format!("{:?}", entry.holder))).or_insert(beat) == beat {
                return Ok(Attempt::NotYet);
            }
            self.warn_of_locks("has locks that other machines do not see", session);
        }
        if ticket.state == State::Damaged
            && self.leave_alone(id, ticket.message.as_deref().unwrap_or_default(), session)
        {
            session.statuses.push(Status::FrameFailed);
        }
        if ticket.state != State::Waiting
            || session.unsuited.contains(&(id.clone(), ticket.stamp))
            || (!self.policy.watch && session.left_alone.contains(id))
        {
            return Ok(Attempt::Skipped);
        }
        let is_early = |ticket: &Ticket| ticket.not_before.is_some_and(|time| now() < time);
        if is_early(ticket) || session.undecided.contains(id) {
            return Ok(Attempt::NotYet);
        }
        let files = match readiness::arrived_files(ticket, &self.overrides, &mut session.inbox) {
            Ok(files) => files,
            Err(Arrival::Settling) => return Ok(Attempt::NotYet),
            Err(_) => {
                let why = "it is left for later: it is empty, or it or its scene is still being written";
                self.leave_alone(id, why, session);
                return Ok(Attempt::Skipped);
            }
        };
        let Some((lease, current)) = self.spool.claim(id)? else {
            // A review or a command has it only for a moment, and a runner is seen by the next listing.
            return Ok(Attempt::NotYet);
        };
        if current.state != State::Waiting || self.spool.is_held(id) {
            return Ok(Attempt::Skipped);
        }
        if current.run_name() != ticket.run_name() || is_early(&current) {
            return Ok(Attempt::NotYet);
        }
        let clash = clash::with_rival(self.spool, id, &current, &self.overrides);
        if current.rival.is_some() && clash.is_none() {
            // It has yet to be reviewed against the others.
            return self.spool.save(id, &Ticket { rival: None, message: None, ..current }).map(|()| Attempt::NotYet);
        }
        let refusal = clash.or_else(|| Some(Failure::new(Status::BadInput, current.kills_runners()?)));
        session.inbox.forget(files.iter().chain([&current.job]));
        self.run_job(id, current, refusal, &Beginnings::of(files), &lease, session).map(|()| Attempt::Ran)
    }

    /// Warns once that a job cannot be taken. Returns whether this was the first time.
    fn leave_alone(&mut self, id: &str, why: &str, session: &mut Session) -> bool {
        let is_news = session.left_alone.insert(id.into());
        if is_news {
            (self.on_event)(&Event::now(id, EventKind::Warning { message: why.into() }));
        }
        is_news
    }
}

fn must_stop(stop: &Stop, policy: &Policy) -> bool {
    stop.requested() || policy.until.is_some_and(|until| SystemTime::now() >= until)
}
