//! A spooled job's record, and the rules by which its state changes. Nothing here touches the spool.

use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::inbox::FileVersion;
use crate::job::{self, Job, Override, Overrides};
use crate::node::{Failure, FlaggedFrames, Status, Work};

/// Release 0.1.0 passes over fields that it does not know, so one that can be done without needs no new version.
const VERSION: u32 = 1;

/// After this many runners in a row have died or had no device, with nothing saved, a job goes to the back of the line.
const SETBACKS_BEFORE_YIELDING: u32 = 3;

/// After this many runners in a row have died with nothing saved, the job is the likely cause, and it fails.
const DEATHS_BEFORE_FAILING: u32 = 10;

/// How many tries cost no retry because the job's files were seen to be on their way. By default, an hour's worth.
const MOST_FREE_TRIES: u32 = 120;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Waiting,
    Running,
    /// It would be waiting, but for a hold. It is never saved so.
    Held,
    Done,
    Failed,
    Cancelled,
    /// The ticket cannot be read. It is never saved so.
    Damaged,
}

impl State {
    pub const ALL: [State; 7] =
        [Self::Done, Self::Running, Self::Waiting, Self::Held, Self::Failed, Self::Cancelled, Self::Damaged];

    pub fn is_pending(self) -> bool {
        matches!(self, State::Waiting | State::Running | State::Held)
    }

    pub fn name(self) -> &'static str {
        match self {
            State::Waiting => "waiting",
            State::Running => "running",
            State::Held => "held",
            State::Done => "done",
            State::Failed => "failed",
            State::Cancelled => "cancelled",
            State::Damaged => "damaged",
        }
    }
}

/// Times are in seconds since the Unix epoch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ticket {
    pub(super) version: u32,
    /// The manifest or scene. It is read when the job runs.
    pub job: PathBuf,
    pub overrides: Vec<Override>,
    /// Higher goes first.
    pub priority: i32,
    /// `None` leaves it to the runner.
    pub retries: Option<u32>,
    pub added: u64,
    /// The version of a dropped manifest that this ticket is about.
    pub(super) stamp: Option<FileVersion>,
    pub state: State,
    /// Why it failed, or waits again.
    pub message: Option<String>,
    pub ended: Option<u64>,
    pub not_before: Option<u64>,
    /// Runs that failed.
    pub failures: u32,
    /// Since it last saved anything: the runners that died with it, and those that had no device for it.
    pub(super) deaths: u32,
    pub(super) refusals: u32,
    /// As its last run left them.
    #[serde(skip_serializing_if = "is_default")]
    pub frames_flagged: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flagged: Vec<FlaggedFrames>,
    /// Random, and new with each `add` and `retry`.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) turn: u32,
    /// The id of a job that was in line first, and would write one of this job's files.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) rival: Option<String>,
    /// Tries that found its files still arriving.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) free_tries: u32,
    /// Its frames are written, and only `--on-finish` is still running.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) is_rendered: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(super) fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Ticket {
    pub fn new(job: PathBuf, overrides: Vec<Override>, priority: i32, retries: Option<u32>) -> Ticket {
        let turn = RandomState::new().hash_one(UNIX_EPOCH.elapsed().ok()) as u32;
        Ticket { version: VERSION, job, overrides, priority, retries, added: now(), turn, ..Ticket::default() }
    }

    pub(super) fn dropped(job: PathBuf, stamp: FileVersion) -> Ticket {
        Ticket { version: VERSION, job, added: stamp.seconds(), stamp: Some(stamp), ..Ticket::default() }
    }

    pub(super) fn damaged(path: &Path, why: &str) -> Ticket {
        let message = format!("cannot read {}: {why}", path.display());
        Ticket { state: State::Damaged, message: Some(message), ..Ticket::default() }
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Ticket, String> {
        match serde_json::from_slice(bytes) {
            Ok(ticket @ Ticket { version: VERSION, .. }) => Ok(ticket),
            Ok(Ticket { version: 0, .. }) => Err("it is not a ticket; remove it".into()),
            Ok(_) => Err("a later release wrote it; upgrade tilefarm on this machine".into()),
            Err(error) => Err(format!("{error}; remove it, and queue the job again")),
        }
    }

    /// The job's own overrides, and then `more`.
    pub fn overrides(&self, more: &Overrides) -> Overrides {
        Overrides { values: [&self.overrides[..], &more.values].concat(), path_map: more.path_map.clone() }
    }

    pub fn work(&self, more: &Overrides) -> Result<Work, Failure> {
        Work::load(&self.job, &self.overrides(more))
    }

    /// The job as its manifest alone gives it, whether or not its scene is there.
    pub fn outline(&self, more: &Overrides) -> Option<Job> {
        job::outline(&self.job, &self.overrides(more)).ok()
    }

    /// Tells this time in line from every other under the same id.
    pub(super) fn run_name(&self) -> String {
        format!("{} {:x} {}", self.added, self.turn, self.stamp.map(|stamp| stamp.to_string()).unwrap_or("-".into()))
    }

    pub(super) fn is_same_work(&self, other: &Ticket) -> bool {
        (&self.job, &self.overrides, self.priority) == (&other.job, &other.overrides, other.priority)
    }

    /// The sort key of the line: the lowest runs first.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.deaths + self.refusals >= SETBACKS_BEFORE_YIELDING, Reverse(self.priority))
    }

    /// Puts a job back in line if its runner died. Call it only when nobody holds the job's lock.
    pub(super) fn recover(&mut self) {
        if self.state == State::Running {
            (self.deaths, self.is_rendered) = (self.deaths + 1, false);
            (self.state, self.message) = (State::Waiting, Some("its runner died; it will be resumed".into()));
        }
    }

    /// Why no further runner should try it, if none should.
    pub(super) fn kills_runners(&self) -> Option<String> {
        let (deaths, cure) = (self.deaths, "it may need more memory than they have");
        (deaths >= DEATHS_BEFORE_FAILING).then(|| format!("{deaths} runners died before it saved anything; {cure}"))
    }

    /// Forgets earlier setbacks, since the job has saved something. Returns whether there were any.
    pub(super) fn note_progress(&mut self) -> bool {
        std::mem::take(&mut self.deaths) + std::mem::take(&mut self.refusals) > 0
    }

    pub(super) fn cancel(&mut self) {
        if !matches!(self.state, State::Done | State::Damaged) {
            (self.state, self.message, self.not_before) = (State::Cancelled, None, None);
        }
    }

    pub(super) fn renew(&mut self) {
        let Ticket { job, overrides, priority, retries, added, stamp, .. } = std::mem::take(self);
        *self = Ticket { added, stamp, ..Ticket::new(job, overrides, priority, retries) };
    }

    /// Records a run that found files missing or damaged. They may be late or half copied, so it is tried again.
    /// While what is wrong with them keeps changing, they are on their way, and that costs no retry.
    pub(super) fn wait_for_files(&mut self, message: String, retries: u32, delay: Duration, now: u64) {
        let has_changed = self.failures > 0 && self.message.as_ref() != Some(&message);
        if !(has_changed && self.try_again_for_free(&message, delay, now)) {
            self.settle(Status::FrameFailed, Some(message), retries, delay, now);
        }
    }

    /// Puts it back in line, unless it has had its share of such tries.
    pub(super) fn try_again_for_free(&mut self, message: &str, delay: Duration, now: u64) -> bool {
        let may = self.free_tries < MOST_FREE_TRIES;
        if may {
            self.free_tries += 1;
            (self.state, self.message, self.not_before) =
                (State::Waiting, Some(message.into()), Some(now + delay.as_secs()));
        }
        may
    }

    /// Records how a run ended. The delay doubles with each failure.
    pub(super) fn settle(&mut self, status: Status, message: Option<String>, retries: u32, delay: Duration, now: u64) {
        (self.message, self.not_before) = (message, None);
        self.state = match status {
            Status::Done => State::Done,
            Status::Interrupted => State::Waiting,
            // The node is at fault, and a broken one must not use up the retries of job after job.
            Status::NoDevice => {
                self.refusals += 1;
                State::Waiting
            }
            Status::FrameFailed | Status::CannotWrite if self.failures < self.retries.unwrap_or(retries) => {
                self.not_before = Some(now + (delay.as_secs() << self.failures.min(10)));
                self.failures += 1;
                State::Waiting
            }
            Status::FrameFailed | Status::CannotWrite | Status::BadInput => {
                self.failures += 1;
                State::Failed
            }
        };
        self.ended = (!self.state.is_pending()).then_some(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket(priority: i32) -> Ticket {
        Ticket::new("/show/shot.yaml".into(), Vec::new(), priority, None)
    }

    fn after(ticket: &mut Ticket, status: Status) -> (State, Option<u64>) {
        ticket.settle(status, None, 2, Duration::from_secs(30), 1000);
        (ticket.state, ticket.not_before)
    }

    #[test]
    fn a_failing_job_is_retried_a_bounded_number_of_times_ever_later() {
        let mut ticket = ticket(0);
        assert_eq!(after(&mut ticket, Status::CannotWrite), (State::Waiting, Some(1030)));
        assert_eq!(after(&mut ticket, Status::FrameFailed), (State::Waiting, Some(1060)));
        assert_eq!(after(&mut ticket, Status::FrameFailed), (State::Failed, None));
        ticket.renew();
        assert_eq!(after(&mut ticket, Status::FrameFailed), (State::Waiting, Some(1030)));
        assert_eq!(after(&mut ticket, Status::BadInput), (State::Failed, None));
    }

    #[test]
    fn files_are_waited_for_while_they_keep_arriving_but_not_for_ever() {
        let tries_until_failed = |message: fn(u32) -> String| {
            let mut ticket = ticket(0);
            (1..).find(|&attempt| {
                ticket.wait_for_files(message(attempt), 2, Duration::from_secs(30), 1000);
                ticket.state == State::Failed
            })
        };
        assert_eq!(tries_until_failed(|_| "a.png is missing".into()), Some(3));
        assert_eq!(tries_until_failed(|attempt| format!("{}.png is missing", attempt.min(10))), Some(12));
        assert_eq!(tries_until_failed(|attempt| format!("{attempt}.png is missing")), Some(3 + MOST_FREE_TRIES));
    }

    #[test]
    fn a_stop_or_a_broken_node_never_fails_a_job() {
        let mut urgent = ticket(9);
        assert!(urgent.rank() < ticket(0).rank());
        for status in [Status::Interrupted, Status::NoDevice].repeat(50) {
            assert_eq!(after(&mut urgent, status), (State::Waiting, None));
        }
        assert_eq!((urgent.failures, urgent.kills_runners()), (0, None));
        assert!(urgent.rank() > ticket(0).rank());
    }

    #[test]
    fn only_deaths_without_progress_add_up() {
        let mut ticket = ticket(0);
        let die = |ticket: &mut Ticket, times| {
            for _ in 0..times {
                ticket.state = State::Running;
                ticket.recover();
            }
        };
        die(&mut ticket, DEATHS_BEFORE_FAILING - 1);
        assert!(ticket.note_progress());
        die(&mut ticket, DEATHS_BEFORE_FAILING - 1);
        assert_eq!((ticket.state, ticket.kills_runners()), (State::Waiting, None));
        die(&mut ticket, 1);
        assert!(ticket.kills_runners().is_some());
    }

    #[test]
    fn a_ticket_keeps_its_flags_even_those_of_a_later_release() {
        let stored = br#"{"version": 1, "frames_flagged": 3, "flagged": [{"flag": "upside_down", "frames": "1-3"}]}"#;
        let Ticket { frames_flagged, flagged, .. } = Ticket::parse(stored).unwrap();
        assert_eq!((frames_flagged, &*flagged[0].flag, &*flagged[0].frames), (3, "upside_down", "1-3"));
    }

    #[test]
    fn a_ticket_of_version_1_opens() {
        let stored = br#"{"version": 1, "job": "/show/shot.yaml", "priority": 5, "retries": 1, "added": 1798200000,
            "overrides": [{"key": "samples", "value": "64", "flag": "--samples", "folder": "/show"}],
            "stamp": {"bytes": 20, "modified": [1798200000, 5]}, "state": "waiting", "message": "disk full",
            "ended": null, "not_before": 1798200030, "failures": 1, "deaths": 2, "refusals": 3}"#;
        let ticket = Ticket::parse(stored).unwrap();
        assert_eq!(ticket.overrides(&Overrides::default()).words(), ["--set=samples=64"]);
        let (ours, theirs) = (serde_json::to_value(ticket), serde_json::from_slice::<serde_json::Value>(stored));
        assert_eq!(ours.unwrap(), theirs.unwrap());
        assert!(Ticket::parse(br#"{"version": 2}"#).unwrap_err().contains("upgrade"));
    }
}
