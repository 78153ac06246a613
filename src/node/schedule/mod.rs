//! The scheduler: who renders what next, and what is done about each fault.
//!
//! It does no I/O and reads no clock. It is told of frames and given the devices' [`Report`]s, and answers with
//! [`Order`]s. So the same code runs under real threads and in a simulation.

mod audit;
mod backlog;
mod bisection;
mod dispatch;
mod guide_audit;
mod ladder;
mod pace;
mod recover;
mod results;
#[cfg(test)]
mod tests;
mod work;
mod worker_state;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

pub use backlog::Backlog;
pub use ladder::Step;
pub use work::{
    Command, Digest, FIRST_VERDICT, Findings, FrameKey, Handling, Launch, Piece, Report, Task, Verdict, WorkerId,
};

use super::{PixelSample, Recovery};
use crate::device::{Fault, FaultKind};
use crate::film::{Patches, Rect, SampleRange, TileId, Unit};
use audit::Audit;
use bisection::Bisection;
use guide_audit::GuideAudit;
use ladder::History;
use pace::Pace;
use worker_state::{OutOfService, Phase, WorkerState};

/// How long a quarantine lasts.
pub const QUARANTINE: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub audit: f64,
    pub device_wait: Duration,
    pub time_limit: Option<Duration>,
    pub skip_bad_samples: bool,
    pub launch_samples: Option<u64>,
}

/// What the scheduler wants done or told. Orders must be carried out in turn.
#[derive(Debug)]
pub enum Order {
    Device(WorkerId, Command),
    /// Drop all that these tiles hold, and refuse their pieces of earlier epochs.
    Clear(FrameKey, Vec<TileId>),
    /// The frame needs no more work, and the scheduler has forgotten it.
    Rendered(FrameKey, FrameSummary),
    /// The frame cannot be rendered, and the scheduler has forgotten it. `sample` is the culprit, if there is one.
    Failed {
        frame: FrameKey,
        sample: Option<PixelSample>,
        fault: Fault,
    },
    /// A sample that always faults is left out, and if `whole_pixel` then so are the rest of that pixel's.
    Skipped {
        frame: FrameKey,
        sample: PixelSample,
        whole_pixel: bool,
        fault: Fault,
    },
    Faulted {
        worker: WorkerId,
        frame: Option<FrameKey>,
        fault: Fault,
        step: Step,
    },
    Recovered {
        worker: WorkerId,
        by: Recovery,
        after: Duration,
    },
    Quarantined {
        worker: WorkerId,
        fault: Fault,
    },
}

#[derive(Clone, Debug)]
pub struct FrameSummary {
    /// False if the time limit ended it.
    pub complete: bool,
    /// The pixel samples that each worker added.
    pub shares: Vec<(WorkerId, u64)>,
    /// From its first dispatch to its last sum merged.
    pub took: Duration,
}

/// Work that was in a launch that failed.
#[derive(Debug)]
struct RetryBatch {
    pieces: Vec<Piece>,
    failures: u32,
    failed_on: WorkerId,
}

#[derive(Debug)]
struct Frame {
    backlog: Backlog,
    retries: VecDeque<RetryBatch>,
    /// Audits that need another rendering before two agree.
    audits: VecDeque<Audit>,
    guides: GuideAudit,
    /// Launches that are running or being merged.
    launches: usize,
    started: Option<Duration>,
    /// Samples that are left out.
    skipped: Vec<Unit>,
    /// Bisections since the last merge in which one sample of a tile failed, but no part of it.
    inconclusive: u32,
    /// The one sample that is to be tried, until a worker takes it.
    lone_sample: Option<Piece>,
}

/// An open frame, for progress displays.
pub struct FrameState {
    pub key: FrameKey,
    pub done: u64,
    /// It falls as adaptive sampling stops patches.
    pub total: u64,
    /// What it will probably end with.
    pub likely: u64,
    /// How long it has been rendering.
    pub age: Option<Duration>,
}

/// Its times are durations since any fixed moment. It forgets frames between jobs, but keeps each worker's history.
#[derive(Debug)]
pub struct Scheduler {
    policy: Policy,
    workers: Vec<WorkerState>,
    pool_limit: usize,
    frames: BTreeMap<FrameKey, Frame>,
    /// No frame will follow those that are open, so the devices should finish together.
    ending: bool,
    /// Faults that may yet turn out to be the work's. They are held against their cards once no work is suspect.
    unsettled: Vec<(WorkerId, FaultKind)>,
    /// How many more failures than usual it takes to start a bisection, and to blame a sample. It rises whenever a fault
    /// turns out to be random, so that chance blames no sample.
    tolerance: u32,
    /// Since when no device has been in service.
    starved_since: Option<Duration>,
    draws: u64,
    orders: Vec<Order>,
}

impl Scheduler {
    /// `seed` picks the pieces that are audited.
    pub fn new(policy: Policy, seed: u64) -> Self {
        Self {
            policy,
            workers: Vec::new(),
            pool_limit: usize::MAX,
            frames: BTreeMap::new(),
            ending: false,
            unsettled: Vec::new(),
            tolerance: 0,
            starved_since: None,
            draws: seed,
            orders: Vec::new(),
        }
    }

    /// Between jobs, each of which may have its own.
    pub fn set_time_limit(&mut self, limit: Option<Duration>) {
        self.policy.time_limit = limit;
    }

    /// Adds the next worker. `pooled` ones count towards `limit_pool`.
    pub fn add_worker(&mut self, is_cpu: bool, pooled: bool, quarantined_until: Option<Duration>) {
        let mut state = WorkerState::new(is_cpu, pooled, Pace::new(self.policy.launch_samples, !is_cpu));
        if let Some(until) = quarantined_until {
            (state.phase, state.out) = (Phase::Resting { until }, Some(OutOfService::Quarantined));
        }
        self.workers.push(state);
    }

    /// At most this many pooled workers have a process at once.
    pub fn limit_pool(&mut self, limit: usize) {
        self.pool_limit = limit;
    }

    /// Forgets every frame, and what only held for the last job.
    pub fn reset_job(&mut self) {
        self.frames.clear();
        self.unsettled.clear();
        // A run that is stopped leaves orders behind. Those for devices still hold.
        let is_for_frame = |order: &Order| {
            matches!(order, Order::Clear(..) | Order::Rendered(..) | Order::Failed { .. } | Order::Skipped { .. })
        };
        self.orders.retain(|order| !is_for_frame(order));
        (self.ending, self.starved_since) = (false, None);
        for state in &mut self.workers {
            state.out.take_if(|out| *out == OutOfService::Retired);
            (state.pace, state.bisection, state.primed) =
                (Pace::new(self.policy.launch_samples, !state.is_reference), None, false);
        }
    }

    pub fn open(&mut self, key: FrameKey, backlog: Backlog) {
        let (retries, audits, guides, skipped) = Default::default();
        let frame = Frame {
            backlog,
            retries,
            audits,
            guides,
            launches: 0,
            started: None,
            skipped,
            inconclusive: 0,
            lone_sample: None,
        };
        self.frames.insert(key, frame);
    }

    /// Makes an open frame try one sample, whose result is dropped. It is `Rendered` if the sample passes.
    pub fn try_sample(&mut self, key: FrameKey, PixelSample { x, y, sample }: PixelSample) {
        let Some(frame) = self.frames.get_mut(&key) else { return };
        let samples = SampleRange { start: sample, end: sample + 1 };
        let unit = Unit { rect: Rect { x, y, width: 1, height: 1 }, samples };
        frame.lone_sample =
            Some(Piece { tile: frame.backlog.grid().tile_at(x, y), epoch: 0, unit, stopped: Patches::NONE });
    }

    /// Says whether the open frames are the job's last.
    pub fn set_ending(&mut self, ending: bool) {
        self.ending = ending;
    }

    pub fn report(&mut self, now: Duration, worker: WorkerId, report: Report) {
        match report {
            Report::Ready { class } => self.on_ready(worker, class),
            Report::Ended { seconds } => self.on_ended(now, worker, seconds),
            Report::Merged(findings) => self.on_merged(now, worker, findings),
            Report::Failed(fault) => self.on_failed(now, worker, fault),
            Report::Halted => self.on_halted(worker),
        }
    }

    /// Decides what to do now. Call it after any change, and by [`Self::next_wake`] at the latest.
    pub fn plan(&mut self, now: Duration) -> Vec<Order> {
        self.settle_faults(now);
        self.close_frames(now);
        self.start_workers(now);
        self.dispatch(now);
        let starved = !self.workers.is_empty() && !self.workers.iter().any(WorkerState::in_service);
        self.starved_since = starved.then(|| self.starved_since.unwrap_or(now));
        std::mem::take(&mut self.orders)
    }

    /// When a pause ends.
    pub fn next_wake(&self, now: Duration) -> Option<Duration> {
        let rests = self.workers.iter().filter_map(|state| match state.phase {
            Phase::Resting { until } => Some(until),
            _ => None,
        });
        let patience = self.starved_since.map(|since| since.saturating_add(self.policy.device_wait));
        rests.chain(patience).filter(|&time| time > now).min()
    }

    /// Whether there is work, but no device is left or worth waiting for.
    pub fn is_stranded(&self, now: Duration) -> bool {
        let Some(since) = self.starved_since.filter(|_| !self.frames.is_empty()) else { return false };
        let hopeful = |state: &WorkerState| {
            state.out.is_none() && (state.phase == Phase::Ready || now - since < self.policy.device_wait)
        };
        !self.workers.iter().any(|state| hopeful(state) || !state.merging.is_empty())
    }

    /// Whether the open frames will keep the devices busy for less than `lead`, so that another should be prepared.
    pub fn wants_frame(&self, now: Duration, lead: Duration) -> bool {
        let rate = self.rate();
        let supply = |(&key, frame): (&FrameKey, &Frame)| {
            let pending = if self.is_bisected(key) { 0.0 } else { frame.backlog.pending() as f64 };
            let age = now - frame.started.unwrap_or(now);
            let allowed = self.policy.time_limit.filter(|_| rate > 0.0).map(|limit| limit.saturating_sub(age));
            allowed.map_or(pending, |left| pending.min(left.as_secs_f64() * rate))
        };
        self.frames.iter().map(supply).sum::<f64>() <= lead.as_secs_f64() * rate
    }

    /// Pixel samples a second, of all devices in service.
    pub fn rate(&self) -> f64 {
        (0..self.workers.len()).map(|worker| self.rate_of(worker)).sum()
    }

    pub fn rate_of(&self, worker: WorkerId) -> f64 {
        if self.workers[worker].in_service() { self.workers[worker].pace.rate() } else { 0.0 }
    }

    pub fn state_of(&self, worker: WorkerId) -> &'static str {
        self.workers[worker].state()
    }

    pub fn last_fault_of(&self, worker: WorkerId) -> Option<&Fault> {
        self.workers[worker].last_fault.as_ref()
    }

    pub fn frames(&self, now: Duration) -> impl Iterator<Item = FrameState> {
        self.frames.iter().map(move |(&key, Frame { backlog, started, .. })| FrameState {
            key,
            done: backlog.done(),
            total: backlog.total(),
            likely: backlog.likely(),
            age: started.map(|started| now - started),
        })
    }

    /// A frame under bisection gets no other work, which would only fail too.
    fn is_bisected(&self, key: FrameKey) -> bool {
        self.workers.iter().any(|state| state.bisection.as_ref().is_some_and(|bisection| bisection.frame == key))
    }

    fn close_frames(&mut self, now: Duration) {
        let mut rendered = Vec::new();
        for (&key, frame) in &mut self.frames {
            if frame.started.zip(self.policy.time_limit).is_some_and(|(started, limit)| now - started >= limit) {
                frame.backlog.cut_short();
            }
            let idle = frame.launches == 0 && frame.retries.is_empty() && frame.audits.is_empty();
            if idle && frame.backlog.pending() == 0 && frame.lone_sample.is_none() {
                rendered.push(key);
            }
        }
        rendered.retain(|&key| !self.is_bisected(key));
        for (key, Frame { backlog, started, .. }) in self.frames.extract_if(.., |key, _| rendered.contains(key)) {
            let took = now - started.unwrap_or(now);
            let summary = FrameSummary { complete: backlog.done() == backlog.total(), shares: backlog.shares(), took };
            self.orders.push(Order::Rendered(key, summary));
        }
    }

    fn start_workers(&mut self, now: Duration) {
        let holds_place = |state: &WorkerState| state.in_service() || !matches!(state.phase, Phase::Resting { .. });
        let mut places =
            self.pool_limit.saturating_sub(self.workers.iter().filter(|l| l.pooled && holds_place(l)).count());
        let due = |(worker, state): (WorkerId, &WorkerState)| match state.phase {
            Phase::Resting { until } if until <= now && state.out != Some(OutOfService::Retired) => {
                Some((until, worker))
            }
            _ => None,
        };
        // Those that have waited longest go first, so that a pool tries all its cards.
        let mut due: Vec<_> = self.workers.iter().enumerate().filter_map(due).collect();
        due.sort_unstable();
        for (_, worker) in due {
            let state = &mut self.workers[worker];
            if state.pooled && !holds_place(state) {
                let Some(fewer) = places.checked_sub(1) else { continue };
                places = fewer;
            }
            if state.out.take().is_some() {
                state.history = History::after_quarantine();
            }
            (state.phase, state.has_opened) = (Phase::Starting, false);
            self.orders.push(Order::Device(worker, Command::Start));
        }
    }

    fn open_bisection_into_lone_sample(&mut self, worker: WorkerId) {
        let state = &mut self.workers[worker];
        if state.is_available() && state.in_flight.is_empty() {
            let lone =
                |(&key, frame): (&FrameKey, &mut Frame)| Some(Bisection::of_sample(key, frame.lone_sample.take()?));
            state.bisection = self.frames.iter_mut().find_map(lone);
        }
    }
}
