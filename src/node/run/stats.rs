//! A run's counts of frames, launches and faults, and the progress that they add up to.

use std::collections::HashSet;
use std::time::Duration;

use crate::device::Device;
use crate::node::events::frame::unsigned;
use crate::node::schedule::{FrameKey, WorkerId};
use crate::node::workers::pool::WorkerPool;
use crate::node::{DeviceProgress, DeviceUse, EventKind, Failure, FrameProgress, Outcome, Progress, Status};

#[derive(Clone, Default)]
struct Usage {
    launches: u64,
    samples: u64,
    busy_seconds: f64,
    first_launch: Option<Duration>,
    faults: u64,
}

pub struct RunStats {
    /// On the pool's clock.
    started: Duration,
    frames_total: u64,
    /// The pixel samples of one frame.
    frame_samples: u64,
    /// Those of the frame that was finished last, which are fewer with adaptive sampling.
    latest_samples: Option<u64>,
    time_limit: Option<Duration>,
    finished: HashSet<i64>,
    skipped: u64,
    failed: u64,
    usage: Vec<Usage>,
    /// The failure with the highest status so far.
    failure: Option<Failure>,
}

impl RunStats {
    pub fn new(started: Duration, frames_total: u64, frame_samples: u64, time_limit: Option<Duration>) -> Self {
        let (finished, skipped, failed, usage, failure) = Default::default();
        Self {
            started,
            frames_total,
            frame_samples,
            latest_samples: None,
            time_limit,
            finished,
            skipped,
            failed,
            usage,
            failure,
        }
    }

    pub fn note(&mut self, event: &EventKind) {
        match *event {
            EventKind::FrameFinished { signed_frame: frame, samples_rendered, samples_resumed, complete, .. } => {
                self.finished.insert(frame);
                self.latest_samples = complete.then_some(samples_rendered + samples_resumed);
            }
            EventKind::FrameSkipped { .. } => self.skipped += 1,
            EventKind::FrameFailed { .. } => self.failed += 1,
            EventKind::Fault { worker, .. } => self.usage(worker).faults += 1,
            _ => {}
        }
    }

    /// Takes back frames that were counted as finished or skipped.
    pub fn note_lost(&mut self, frames: impl Iterator<Item = i64>) {
        self.skipped -= frames.filter(|frame| !self.finished.remove(frame)).count() as u64;
    }

    pub fn note_launch(&mut self, now: Duration, worker: WorkerId, samples: u64) {
        let since_start = now - self.started;
        let usage = self.usage(worker);
        usage.launches += 1;
        usage.samples += samples;
        usage.first_launch.get_or_insert(since_start);
    }

    pub fn note_busy(&mut self, worker: WorkerId, seconds: f64) {
        self.usage(worker).busy_seconds += seconds;
    }

    pub fn note_failure(&mut self, failure: Failure) {
        if self.failure.as_ref().is_none_or(|worst| worst.status < failure.status) {
            self.failure = Some(failure);
        }
    }

    /// `number` gives an open frame's number, and `writing` is how many are rendered but not yet written.
    pub fn progress(&self, pool: &WorkerPool, number: impl Fn(FrameKey) -> Option<i64>, writing: u64) -> Progress {
        let (scheduler, now) = (&pool.scheduler, pool.now());
        let rate = scheduler.rate();
        let seconds = |samples: u64, age: Option<Duration>| {
            let allowed = self.time_limit.map(|limit| limit.saturating_sub(age.unwrap_or_default()).as_secs_f64());
            (samples as f64 / rate).min(allowed.unwrap_or(f64::INFINITY))
        };
        let (mut frames, mut eta, mut partial) = (Vec::new(), 0.0, 0.0);
        for open in scheduler.frames(now) {
            let Some(frame) = number(open.key) else { continue };
            eta += seconds(open.likely - open.done, open.age);
            let spent = open.age.zip(self.time_limit).map_or(0.0, |(age, limit)| age.div_duration_f64(limit).min(1.0));
            partial += spent.max(open.done as f64 / open.total.max(1) as f64);
            let eta_seconds = (rate > 0.0).then_some(eta);
            frames.push(FrameProgress {
                frame: unsigned(frame),
                signed_frame: frame,
                samples_done: open.done,
                samples_total: open.total,
                eta_seconds,
            });
        }
        let frames_done = self.finished.len() as u64 + self.skipped + self.failed;
        let behind = (frames_done + writing).min(self.frames_total);
        let unopened = self.frames_total.saturating_sub(behind + frames.len() as u64);
        let usual = self.latest_samples.or_else(|| Some(scheduler.frames(now).next()?.likely));
        let usual = usual.unwrap_or(u64::MAX).min(self.frame_samples);
        let device = |(worker, device): (WorkerId, &Device)| DeviceProgress {
            device: device.label.clone(),
            worker,
            name: name(device),
            state: scheduler.state_of(worker).into(),
            samples_per_second: scheduler.rate_of(worker),
        };
        Progress {
            fraction: ((behind as f64 + partial) / self.frames_total as f64).min(1.0),
            frames_done,
            frames_total: self.frames_total,
            samples_per_second: rate,
            eta_seconds: (rate > 0.0).then(|| eta + unopened as f64 * seconds(usual, None)),
            frames,
            devices: pool.devices.iter().enumerate().map(device).collect(),
        }
    }

    /// The job's last event, and its outcome.
    pub fn close(mut self, pool: &WorkerPool) -> (EventKind, Outcome) {
        if self.failed > 0 {
            let message = format!("{} of {} frames cannot be rendered", self.failed, self.frames_total);
            self.note_failure(Failure::new(Status::FrameFailed, message));
        }
        self.usage.resize(pool.devices.len(), Usage::default());
        let device = |(worker, (device, usage)): (WorkerId, (&Device, &Usage))| DeviceUse {
            device: device.label.clone(),
            worker,
            name: name(device),
            launches: usage.launches,
            samples: usage.samples,
            busy_seconds: usage.busy_seconds,
            first_launch_seconds: usage.first_launch.map(|time| time.as_secs_f64()),
            faults: usage.faults,
        };
        let devices = pool.devices.iter().zip(&self.usage).enumerate().map(device).collect();
        let (status, message) = self.failure.map_or((Status::Done, None), |it| (it.status, Some(it.message)));
        let (frames_finished, frames_skipped, frames_failed) = (self.finished.len() as u64, self.skipped, self.failed);
        let outcome = Outcome {
            status,
            message: message.clone(),
            frames_finished,
            frames_skipped,
            frames_failed,
            frames_flagged: 0,
            flagged: Vec::new(),
        };
        let seconds = (pool.now() - self.started).as_secs_f64();
        (
            EventKind::JobFinished {
                status,
                frames_finished,
                frames_skipped,
                frames_failed,
                frames_flagged: 0,
                flagged: Vec::new(),
                seconds,
                message,
                devices,
            },
            outcome,
        )
    }

    fn usage(&mut self, worker: WorkerId) -> &mut Usage {
        self.usage.resize(self.usage.len().max(worker + 1), Usage::default());
        &mut self.usage[worker]
    }
}

fn name(device: &Device) -> String {
    device.gpu.as_ref().map_or("CPU", |gpu| &gpu.name).into()
}
