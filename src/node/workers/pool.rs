//! The node's devices, which outlive its jobs: finding them, their drivers, and the scheduler that knows their history.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::driver::{self, DriverShared, EXIT_GRACE, Message, RenderTarget};
use super::health;
use crate::device::{Device, DeviceList, NoDevice, Selection};
use crate::node::schedule::{Command, FrameKey, Policy, Report, Scheduler, WorkerId};
use crate::node::{EventKind, Options, threads};

/// NVIDIA's driver, if merely slow to start, may take this long to list its cards, whatever `--hang-timeout` says.
const LEAST_LISTING_TIMEOUT: Duration = Duration::from_secs(10);
const LISTING_PAUSE: Duration = Duration::from_millis(500);

pub type Found = Result<Selection, NoDevice>;

pub struct WorkerPool {
    pub scheduler: Scheduler,
    pub devices: Vec<Device>,
    pub reports: Receiver<(WorkerId, Report)>,
    /// Gives one answer for each search.
    pub found: Receiver<Found>,
    /// Why the last search found nothing.
    pub missing: Option<String>,
    list: DeviceList,
    drivers: Vec<Sender<Message>>,
    /// `None` only while it is dropped.
    shared: Option<DriverShared>,
    options: Arc<Options>,
    finder: Sender<Found>,
    epoch: Instant,
    frames_opened: u64,
    /// The tokens of runs that may still have threads, with the current one last.
    runs: Vec<Weak<()>>,
}

impl WorkerPool {
    pub fn start(list: DeviceList, options: Arc<Options>) -> Self {
        let Options { audit, device_wait, time_limit, skip_bad_samples, .. } = *options;
        let ((sender, reports), (finder, found)) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        let drills = Arc::new(Mutex::new(options.inject.clone()));
        let pool = Self {
            // Each run audits other pieces, or short runs would all check the same ones.
            scheduler: Scheduler::new(
                Policy { audit, device_wait, time_limit, skip_bad_samples, launch_samples: options.launch_samples },
                RandomState::new().hash_one(0),
            ),
            devices: Vec::new(),
            reports,
            found,
            missing: None,
            list,
            drivers: Vec::new(),
            shared: Some(DriverShared { options: Arc::clone(&options), drills, reports: sender }),
            options,
            finder,
            epoch: Instant::now(),
            frames_opened: 0,
            runs: Vec::new(),
        };
        pool.search();
        pool
    }

    /// The scheduler's clock.
    pub fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    pub fn next_key(&mut self) -> FrameKey {
        self.frames_opened += 1;
        FrameKey(self.frames_opened)
    }

    /// Gives a token for the run's threads to keep while they live. After a stop, some may outlive their run.
    pub fn begin_job(&mut self) -> Arc<()> {
        let alive = Arc::new(());
        self.runs.retain(|run| run.strong_count() > 0);
        self.runs.push(Arc::downgrade(&alive));
        self.scheduler.reset_job();
        if self.missing.take().is_some() {
            self.search();
        }
        alive
    }

    pub fn earlier_runs_have_ended(&self) -> bool {
        self.runs.iter().rev().skip(1).all(|run| run.strong_count() == 0)
    }

    /// Takes on the devices that a search found, and gives what the user should be told.
    pub fn add_devices(&mut self, found: Found) -> Vec<EventKind> {
        let Selection { devices, pool_limit, mut notices, note } = match found {
            Ok(selection) => selection,
            Err(none) => {
                self.missing = Some(none.message);
                return Vec::new();
            }
        };
        self.scheduler.limit_pool(pool_limit.unwrap_or(usize::MAX));
        for (id, device) in devices.iter().enumerate() {
            let quarantine = device.gpu.as_ref().and_then(|gpu| health::quarantine_of(&gpu.uuid));
            notices
                .extend(quarantine.iter().map(|it| format!("{device} is {it}; `tilefarm devices --clear` lifts that")));
            self.scheduler.add_worker(
                device.gpu.is_none(),
                device.pooled,
                quarantine.map(|it| self.now() + it.remaining()),
            );
            self.drivers.extend(self.shared.clone().map(|shared| driver::spawn(id, device.clone(), shared)));
        }
        self.devices = devices;
        let warnings = notices.into_iter().map(|message| EventKind::Warning { message });
        warnings.chain(note.map(|message| EventKind::Note { message })).collect()
    }

    pub fn send(&self, worker: WorkerId, command: Command, target: Option<RenderTarget>) {
        self.drivers[worker].send((command, target)).ok();
    }

    /// Why no device can be used, if there is work and that is so.
    pub fn stranded(&self) -> Option<String> {
        let now = self.now();
        if let Some(why) = self.missing.as_ref().filter(|_| self.scheduler.frames(now).next().is_some()) {
            return Some(format!("no usable device: {why}"));
        }
        let describe = |(worker, device): (WorkerId, &Device)| {
            let fault = self.scheduler.last_fault_of(worker).map(|fault| format!(": {fault}")).unwrap_or_default();
            match self.scheduler.state_of(worker) {
                state @ ("quarantined" | "unusable") => format!("{device} is {state}{fault}"),
                _ => format!(
                    "{device} was not to be had for {}{fault}",
                    humantime::format_duration(self.options.device_wait)
                ),
            }
        };
        let each = || self.devices.iter().enumerate().map(describe).collect::<Vec<_>>().join("; ");
        self.scheduler.is_stranded(now).then(|| format!("no usable device: {}", each()))
    }

    fn search(&self) {
        let (list, finder, started) = (self.list.clone(), self.finder.clone(), Instant::now());
        let (timeout, patience) = (self.options.hang_timeout.max(LEAST_LISTING_TIMEOUT), self.options.device_wait);
        threads::spawn("finder", move || {
            let mut found = list.discover(timeout);
            while found.as_ref().is_err_and(|none| none.passing) && started.elapsed() < patience {
                std::thread::sleep(LISTING_PAUSE);
                found = list.discover(timeout);
            }
            finder.send(found).ok();
        });
    }
}

impl Drop for WorkerPool {
    /// Waits a moment for the workers to go, but not for one that cannot be killed.
    fn drop(&mut self) {
        (self.drivers, self.shared) = Default::default();
        let deadline = Instant::now() + 3 * EXIT_GRACE;
        while self.reports.recv_deadline(deadline).is_ok() {}
    }
}
