//! All that the scheduler knows of one worker.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::audit::Trial;
use super::bisection::Inquiry;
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
    /// Told to end its process. It rests once it has.
    Halting {
        until: Duration,
    },
}

/// Why a worker takes no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Out {
    /// Until its rest ends.
    Quarantined,
    /// Until the next job.
    Retired,
}

/// A launch that a worker has, and what the scheduler must remember about it.
#[derive(Debug)]
pub struct Flight {
    pub launch: Arc<Launch>,
    /// One for each audited task, in order.
    pub trials: Vec<Trial>,
    /// How often its work has failed before.
    pub strikes: u32,
    /// It belongs to the worker's inquiry.
    pub probe: bool,
}

#[derive(Debug)]
pub struct Lane {
    pub phase: Phase,
    pub out: Option<Out>,
    /// It counts towards the N of `auto:N`.
    pub pooled: bool,
    pub class: String,
    /// It has been told to load a frame of this job.
    pub primed: bool,
    pub history: History,
    pub pace: Pace,
    pub flights: VecDeque<Flight>,
    /// Launches that have ended, and are being merged.
    pub merging: VecDeque<Flight>,
    /// When the oldest of `flights` began to run.
    pub running_since: Duration,
    /// While it has one it runs nothing else, a launch at a time, so that every fault has one possible cause.
    pub inquiry: Option<Inquiry>,
    /// It has lost an audit, so all its work is audited.
    pub distrusted: bool,
    /// When it last failed, and the cure, until it renders again.
    pub recovering: Option<(Duration, Recovery)>,
    pub last_fault: Option<Fault>,
}

impl Lane {
    pub fn new(pooled: bool, pace: Pace) -> Self {
        Self {
            phase: Phase::Resting { until: Duration::ZERO },
            out: None,
            pooled,
            class: String::new(),
            primed: false,
            history: History::default(),
            pace,
            flights: VecDeque::new(),
            merging: VecDeque::new(),
            running_since: Duration::ZERO,
            inquiry: None,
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
        self.phase == Phase::Ready && self.inquiry.is_none() && !self.history.on_probation()
    }

    pub fn needs_control(&self) -> bool {
        self.history.on_probation() || self.inquiry.as_ref().is_some_and(Inquiry::awaits_control)
    }

    /// How long it will take over the launches that it has.
    pub fn queued_seconds(&self, now: Duration) -> f64 {
        let paths: u64 = self.flights.iter().map(|flight| flight.launch.paths()).sum();
        let elapsed = now.saturating_sub(self.running_since).as_secs_f64();
        if self.pace.rate() > 0.0 { (paths as f64 / self.pace.rate() - elapsed).max(0.0) } else { 0.0 }
    }

    /// The word for it in progress events.
    pub fn state(&self) -> &'static str {
        match (self.out, self.phase) {
            (Some(Out::Quarantined), _) => "quarantined",
            (Some(Out::Retired), _) => "unusable",
            (None, Phase::Ready) if self.flights.is_empty() => "idle",
            (None, Phase::Ready) => "rendering",
            _ if self.is_standby() => "standby",
            _ if self.history.is_waiting() => "waiting",
            _ if self.recovering.is_some() => "recovering",
            _ => "starting",
        }
    }
}
