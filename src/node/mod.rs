//! The coordinator: it plans a job, hands its work to the devices, recovers from their faults and reports events.
//!
//! Every decision is made in [`schedule`], which does no I/O. The other folders carry them out: [`run`] has the loop
//! of one job and its threads, [`workers`] the devices, [`frames`] the films and files, and [`events`] the reports.

mod events;
mod frames;
mod options;
mod outcome;
mod run;
mod schedule;
mod series;
mod stop;
mod threads;
mod work;
mod workers;

use std::sync::Arc;

pub use events::event::{DeviceProgress, DeviceShare, DeviceUse, Event, EventKind, FrameProgress, Progress, Recovery};
pub use events::log::Log;
pub use frames::ledger::{FileVersion, check_still_there};
pub use frames::merge::{dry_merge, keys, keys_and_metadata, keys_and_review, merge};
pub use frames::plan::{
    Action, FramePlan, check_ahead, check_shardable, check_tools, check_writable, checkpoint_spec, dry_run,
};
pub use frames::saved_work::SavedFrames;
pub use frames::source::load_scene;
pub use options::{Options, PixelSample, Shard};
pub use outcome::{Failure, FlaggedFrames, Outcome, Status};
pub use stop::Stop;
pub use work::{Pending, Work, load_job};
pub use workers::health::{Quarantine, clear_quarantine, quarantine_of};

use crate::device::DeviceList;
use crate::job::Job;
use events::flagger::Flagger;
use run::context::Preloaded;
use run::run_loop::Run;
use workers::pool::WorkerPool;

/// This machine's devices, with a worker on each. It runs job after job, and the workers stay warm between them.
/// Dropping it ends them.
pub struct Node {
    pool: WorkerPool,
    options: Arc<Options>,
    stop: Stop,
    override_arguments: Vec<String>,
}

impl Node {
    /// Returns at once: devices are found in the background, and their workers start while the first scene loads.
    /// Fails only for options that make no sense, such as a misspelt device.
    pub fn start(options: Options, stop: Stop) -> Result<Node, Failure> {
        let bad = |why: String| Failure::new(Status::BadInput, why);
        let list: DeviceList = options.devices.parse().map_err(bad)?;
        options.inject.check(list.entries()).map_err(bad)?;
        if !(0.0..=1.0).contains(&options.audit) {
            return Err(bad(format!("the share of units to audit is from 0 to 1, not {}", options.audit)));
        }
        let options = Arc::new(options);
        Ok(Node { pool: WorkerPool::start(list, Arc::clone(&options)), options, stop, override_arguments: Vec::new() })
    }

    /// The flags that override manifest keys in the jobs to come (`--samples`, `--set` and so on, but not `--frames`),
    /// a word each. They go into the command that repeats a fault.
    pub fn set_override_arguments(&mut self, words: Vec<String>) {
        self.override_arguments = words;
    }

    /// Loads the job's scene and renders what is missing. `on_event` is called on this thread, first with
    /// `job_started` and last with `job_finished`, whatever goes wrong. Rendering never waits for it.
    pub fn run(&mut self, job: &Job, on_event: &mut dyn FnMut(&Event)) -> Outcome {
        self.run_cancellable(job, &Stop::default(), on_event)
    }

    /// Likewise, and `cancel` stops this run alone.
    pub fn run_cancellable(&mut self, job: &Job, cancel: &Stop, on_event: &mut dyn FnMut(&Event)) -> Outcome {
        self.run_loaded(job, None, cancel, on_event)
    }

    /// Likewise for all that a job's file stands for.
    pub fn run_work(&mut self, work: &Work, cancel: &Stop, on_event: &mut dyn FnMut(&Event)) -> Outcome {
        match work {
            Work::One(job) => self.run_cancellable(job, cancel, on_event),
            Work::Models(models) => self.run_each(&models.manifest.name, work.pending(), cancel, on_event),
        }
    }

    /// Runs jobs in turn, and loads each while those before it render. A last note or warning, under `name`, sums them up.
    pub fn run_each(
        &mut self,
        name: &str,
        jobs: Vec<Pending>,
        cancel: &Stop,
        on_event: &mut dyn FnMut(&Event),
    ) -> Outcome {
        let (options, stop) = (Arc::clone(&self.options), Stop::either([&self.stop, cancel]));
        series::run_each(name, jobs, &options, &stop, on_event, |job, preloaded, on_event| {
            self.run_loaded(job, preloaded, cancel, on_event)
        })
    }

    fn run_loaded(
        &mut self,
        job: &Job,
        preloaded: Option<Preloaded>,
        cancel: &Stop,
        on_event: &mut dyn FnMut(&Event),
    ) -> Outcome {
        let stop = Stop::either([&self.stop, cancel]);
        let (sender, events) = crossbeam_channel::unbounded();
        let mut log = self.options.only_sample.is_none().then(|| Log::new(job));
        let (mut flagger, review) = Flagger::new();
        // A shard that is cut short cannot be merged.
        let time_limit = self.options.time_limit.or(job.time_limit.filter(|_| self.options.shard.is_none()));
        let options = Arc::new(Options { time_limit, ..Options::clone(&self.options) });
        self.pool.scheduler.set_time_limit(time_limit);
        let run =
            Run::begin(&mut self.pool, (job, preloaded), &options, &self.override_arguments, &stop, sender, review);
        std::thread::scope(|scope| {
            let scheduler = scope.spawn(|| run.finish());
            for event in events.into_iter().flat_map(|event| flagger.flag(event)) {
                match &mut log {
                    Some(log) => log.pass_on(&event, on_event),
                    None => on_event(&event),
                }
            }
            let outcome = scheduler.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let (frames_flagged, flagged) = flagger.totals();
            Outcome { frames_flagged, flagged, ..outcome }
        })
    }
}
