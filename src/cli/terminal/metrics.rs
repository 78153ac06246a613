//! `--metrics`: keeps a Prometheus textfile current, on a thread of its own so that a slow disk holds up nothing.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::console;
use crate::farm::Metrics;
use crate::node::{Event, Failure, Status};
use crate::storage;

const INTERVAL: Duration = Duration::from_secs(1);

/// Dropping it writes the file one last time.
pub struct MetricsFile {
    events: Option<Sender<Event>>,
    thread: Option<JoinHandle<()>>,
}

impl MetricsFile {
    /// Writes the file at once, so that a wrong path is found before any rendering.
    pub fn create(path: PathBuf) -> Result<Self, Failure> {
        // The file is replaced, which must befall neither a device such as /dev/null nor a link to the real file.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            let message = format!("--metrics: {} is not a plain file; name one, such as tilefarm.prom", path.display());
            return Err(Failure::new(Status::BadInput, message));
        }
        let path = path.canonicalize().unwrap_or(path);
        storage::write(&path, &[Metrics::default().to_string()])?;
        storage::sweep(storage::folder_of(&path));
        let (events, received) = crossbeam_channel::unbounded();
        Ok(Self { events: Some(events), thread: Some(std::thread::spawn(move || keep_current(&path, &received))) })
    }

    pub fn record(&self, event: &Event) {
        self.events.iter().for_each(|events| _ = events.send(event.clone()));
    }
}

impl Drop for MetricsFile {
    fn drop(&mut self) {
        self.events = None;
        self.thread.take().map(JoinHandle::join);
    }
}

fn keep_current(path: &Path, events: &Receiver<Event>) {
    let mut metrics = Metrics::default();
    let mut is_failing = false;
    while let Ok(first) = events.recv() {
        metrics.record(&first);
        let due = Instant::now() + INTERVAL;
        std::iter::from_fn(|| events.recv_deadline(due).ok()).for_each(|event| metrics.record(&event));
        let written = storage::write(path, &[metrics.to_string()]);
        if let (Err(error), false) = (&written, is_failing) {
            console::warning(format_args!("{error}; the render goes on"));
        }
        is_failing = written.is_err();
    }
}
