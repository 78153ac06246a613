//! All that the scheduler knows of one worker.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::audit::Audit;
use super::bisection::Bisection;
use super::ladder::History;
use super::pace::Pace;
use super::work::Launch;
use crate::device::Fault;
use crate::node::Recovery;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It has no process, and gets one no sooner than `until`.
    Resting {
        until: Duration,
    },
    Starting,
    Ready,
    /// Told to end its process. It is `Resting` once it has.
    Halting {
        until: Duration,
    },
}

/// Why a worker takes no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutOfService {
    /// Until its `Resting` phase ends.
    Quarantined,
    /// Until the next job.
    Retired,
}

/// A launch that a worker has, and what the scheduler must remember about it.
#[derive(Debug)]
pub struct InFlight {
    pub launch: Arc<Launch>,
    /// One for each audited task, in order.
    pub audits: Vec<Audit>,
    /// How often its work has failed before.
    pub failures: u32,
    /// It belongs to the worker's bisection.
    pub probe: bool,
}

#[derive(Debug)]
pub struct WorkerState {
    pub phase: Phase,
    pub out: Option<OutOfService>,
    /// The CPU, whose arithmetic is the reference that a GPU must match.
    pub is_reference: bool,
    /// It counts towards the N of `auto:N`.
    pub pooled: bool,
    pub class: String,
    /// It has been told to compile for this job and upload a frame of it.
    pub primed: bool,
    /// Whether its process has opened the device. `Starting` alone does not say, since a first load is that too.
    pub has_opened: bool,
    pub history: History,
    pub pace: Pace,
    pub in_flight: VecDeque<InFlight>,
    /// Launches that have ended, and are being merged.
    pub merging: VecDeque<InFlight>,
    /// When the oldest of `in_flight` began to run.
    pub running_since: Duration,
    /// During a bisection the worker runs nothing else, and one launch at a time, so that every fault has one possible cause.
    pub bisection: Option<Bisection>,
    /// It has lost an audit, so all its work is audited.
    pub distrusted: bool,
    /// When it last failed, and the cure, until it renders again.
    pub recovering: Option<(Duration, Recovery)>,
    pub last_fault: Option<Fault>,
}

impl WorkerState {
    pub fn new(is_reference: bool, pooled: bool, pace: Pace) -> Self {
        Self {
            phase: Phase::Resting { until: Duration::ZERO },
            out: None,
            is_reference,
            pooled,
            class: String::new(),
            primed: false,
            has_opened: false,
            history: History::default(),
            pace,
            in_flight: VecDeque::new(),
            merging: VecDeque::new(),
            running_since: Duration::ZERO,
            bisection: None,
            distrusted: false,
            recovering: None,
            last_fault: None,
        }
    }

    /// A card of `auto:N` that has not been called on.
    pub fn is_standby(&self) -> bool {
        self.pooled && self.phase == Phase::Resting { until: Duration::ZERO }
    }

    /// It works, or is expected to in a moment.
    pub fn in_service(&self) -> bool {
        self.out.is_none() && !self.history.is_waiting() && !self.is_standby()
    }

    /// It takes ordinary work now, or as soon as a launch ends.
    pub fn is_available(&self) -> bool {
        self.phase == Phase::Ready && self.bisection.is_none() && !self.history.on_probation()
    }

    pub fn needs_control(&self) -> bool {
        self.history.on_probation() || self.bisection.as_ref().is_some_and(Bisection::awaits_control)
    }

    /// How long it will take over the launches that it has.
    pub fn queued_seconds(&self, now: Duration) -> f64 {
        let paths: u64 = self.in_flight.iter().map(|flight| flight.launch.paths()).sum();
        let elapsed = now.saturating_sub(self.running_since).as_secs_f64();
        if self.pace.rate() > 0.0 { (paths as f64 / self.pace.rate() - elapsed).max(0.0) } else { 0.0 }
    }

    /// The word for it in progress events.
    pub fn state(&self) -> &'static str {
        match (self.out, self.phase) {
            (Some(OutOfService::Quarantined), _) => "quarantined",
            (Some(OutOfService::Retired), _) => "unusable",
            (None, Phase::Ready) if self.in_flight.is_empty() => "idle",
            (None, Phase::Ready) => "rendering",
            _ if self.is_standby() => "standby",
            _ if self.history.is_waiting() => "waiting",
            _ if self.recovering.is_some() => "recovering",
            _ => "starting",
        }
    }
}
