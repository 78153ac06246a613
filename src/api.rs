//! The library's public face. It wraps the crate's own types, so that those stay free to change.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::node::{Event, Failure, Options, Outcome, Status, Stop};
use crate::{job, node, output, worker};

static CAN_START_WORKERS: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`.
///
/// A worker is your own program, started again with a hidden first argument. In such a process this call does the
/// worker's job and never returns. In any other it returns at once.
pub fn serve_if_worker() {
    worker::serve_if_child(output::DENOISER_COMMAND, output::serve_denoiser);
    CAN_START_WORKERS.store(true, Ordering::Relaxed);
}

/// A validated manifest.
#[derive(Clone, Debug)]
pub struct Job(job::Job);

impl Job {
    /// Reads a manifest, or makes the job of a bare scene file. It refuses negative frames: see [`Job::load_signed`].
    pub fn load(path: impl AsRef<Path>) -> Result<Job, Failure> {
        Job::load_with(path, &[])
    }

    /// The same with keys replaced, as by `--set KEY=VALUE`.
    pub fn load_with(path: impl AsRef<Path>, keys: &[(&str, &str)]) -> Result<Job, Failure> {
        let job = Job::load_signed(path, keys)?;
        let first = job.0.frames.first();
        if first < 0 {
            let cure = "start at 0, or have it call `Job::load_signed`";
            let message =
                format!("{}: this program does not take negative frames, such as {first}; {cure}", job.name());
            return Err(Failure::new(Status::BadInput, message));
        }
        Ok(job)
    }

    /// As [`Job::load_with`], for a program that takes negative frames: one that reads `signed_frame` in events, and
    /// calls [`Job::outputs_signed`].
    pub fn load_signed(path: impl AsRef<Path>, keys: &[(&str, &str)]) -> Result<Job, Failure> {
        let mut overrides = job::Overrides::default();
        keys.iter().for_each(|(key, value)| overrides.set(key, value));
        node::load_job(path.as_ref(), &overrides).map(Job)
    }

    /// What its events call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The files that it writes for `frame`.
    pub fn outputs(&self, frame: u32) -> Vec<PathBuf> {
        self.outputs_signed(frame.into())
    }

    /// The same for a frame that may be negative.
    pub fn outputs_signed(&self, frame: i64) -> Vec<PathBuf> {
        self.0.outputs.iter().map(|output| output.path(frame)).collect()
    }
}

/// This machine's devices, with a worker process on each. The workers stay warm from job to job, until it is dropped.
pub struct Node(node::Node);

impl Node {
    /// Starts the workers in the background. The library handles no signals: call [`Stop::request`] to make
    /// [`Node::run`] save and return, now and in every later run. [`Node::run_cancellable`] stops one run alone.
    pub fn start(options: Options, stop: Stop) -> Result<Node, Failure> {
        // Without this check, each worker would run the program's own `main` and start workers in turn.
        if !CAN_START_WORKERS.load(Ordering::Relaxed) {
            return Err(Failure::new(Status::BadInput, "call `tilefarm::serve_if_worker()` first in `main`"));
        }
        node::Node::start(options, stop).map(Node)
    }

    /// Renders whatever the job still lacks. `on_event` is called on this thread, and should return promptly.
    pub fn run(&mut self, job: &Job, mut on_event: impl FnMut(&Event)) -> Outcome {
        self.0.run(&job.0, &mut on_event)
    }

    /// Like [`Node::run`], but raising `cancel` makes this run save and return with [`Status::Interrupted`]. The node
    /// goes on: its workers stay warm, and its next run is like any other.
    ///
    /// Give each run a `Stop` of its own. Then a cancel that comes too late does nothing, and one that comes before
    /// the run begins still ends it.
    ///
    /// ```no_run
    /// # use tilefarm::{Job, Node, Options, Stop};
    /// # fn main() -> Result<(), tilefarm::Failure> {
    /// # let (slow, urgent) = (Job::load("slow.yaml")?, Job::load("urgent.yaml")?);
    /// let mut node = Node::start(Options::default(), Stop::default())?;
    /// let cancel = Stop::default();
    /// let timer = cancel.clone();
    /// std::thread::spawn(move || {
    ///     std::thread::sleep(std::time::Duration::from_secs(60));
    ///     timer.request();
    /// });
    /// node.run_cancellable(&slow, &cancel, |_| {});
    /// node.run(&urgent, |_| {});
    /// # Ok(())
    /// # }
    /// ```
    pub fn run_cancellable(&mut self, job: &Job, cancel: &Stop, mut on_event: impl FnMut(&Event)) -> Outcome {
        self.0.run_cancellable(&job.0, cancel, &mut on_event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_that_asks_for_negative_frames_gets_them() {
        let scene = concat!(env!("CARGO_MANIFEST_DIR"), "/jobs/still.glb");
        let keys = [("frames", "-3-2"), ("output", "[/a.####.exr, /b.%04d.png]")];
        assert!(Job::load_with(scene, &keys).unwrap_err().message.contains("`Job::load_signed`"));
        let job = Job::load_signed(scene, &keys).unwrap();
        assert_eq!(job.outputs_signed(-3), ["/a.-0003.exr", "/b.-003.png"].map(PathBuf::from));
        assert_eq!(job.outputs(2), ["/a.0002.exr", "/b.0002.png"].map(PathBuf::from));
    }

    #[test]
    fn a_program_that_cannot_be_a_worker_starts_none() {
        let refusal = Node::start(Options::default(), Stop::default()).err().unwrap();
        assert!(refusal.message.contains("serve_if_worker"));
    }
}
