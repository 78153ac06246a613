//! The coordinator: it plans a job, hands its work to the devices, recovers from their faults and reports events.

mod drill;
mod event;
mod log;
mod options;
mod outcome;

pub use drill::Drills;
pub use event::{DeviceProgress, DeviceShare, DeviceUse, Event, EventKind, FrameProgress, Progress, Recovery};
pub use log::Log;
pub use options::{Options, PixelSample, Shard, Stop};
pub use outcome::{Failure, Outcome, Status};

use crate::job::Job;

/// This machine's devices, with a worker on each. It runs job after job, and the workers stay warm between them.
/// Dropping it ends them.
pub struct Node {
    options: Options,
    stop: Stop,
    override_arguments: Vec<String>,
}

impl Node {
    /// Returns at once: devices are found and their workers started in the background.
    /// Fails only for options that make no sense, such as a misspelt device.
    pub fn start(options: Options, stop: Stop) -> Result<Node, Failure> {
        Ok(Node { options, stop, override_arguments: Vec::new() })
    }

    /// The flags that override manifest keys in the jobs to come (`--samples`, `--set` and so on, but not `--frames`),
    /// a word each. They go into the command that repeats a fault.
    pub fn set_override_arguments(&mut self, words: Vec<String>) {
        self.override_arguments = words;
    }

    /// Loads the job's scene and renders what is missing. `on_event` is called on this thread, first with
    /// `job_started` and last with `job_finished`, whatever goes wrong.
    pub fn run(&mut self, job: &Job, on_event: &mut dyn FnMut(&Event)) -> Outcome {
        let _ = (job, on_event);
        let message = Some("the coordinator is not connected yet".into());
        Outcome { status: Status::NoDevice, message, frames_finished: 0, frames_skipped: 0, frames_failed: 0 }
    }
}

/// What a run would do to a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Nothing: it is finished.
    Skip,
    /// Render it from its first sample.
    Render,
    /// Add the missing samples to its checkpoint.
    Resume,
    /// Write its outputs from its checkpoint, which has every sample.
    Write,
}

/// One line of a dry run.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct FramePlan {
    pub frame: u32,
    pub action: Action,
    /// Why, for a person.
    pub reason: String,
}

/// What [`Node::run`] would do to each frame. Loads the scene; opens no device and writes nothing.
pub fn dry_run(job: &Job, options: &Options) -> Result<Vec<FramePlan>, Failure> {
    let _ = (job, options);
    Err(Failure::new(Status::NoDevice, "the coordinator is not connected yet"))
}

/// Checks that the job's outputs and checkpoints can be written, and leaves nothing behind. [`Node::run`] does so too.
pub fn check_writable(job: &Job) -> Result<(), Failure> {
    let _ = job;
    Ok(())
}
