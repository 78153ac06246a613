//! A launch under way. It has a thread of its own, which queues round after round until its paths have ended.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::Sender;

use super::api::Event;
use super::checks::Checks;
use super::library::Kernels;
use super::queue::{BorrowedQueue, Queue};
use crate::device::Fault;
use crate::device::backend::{Finished, Pending, Pulse};
use crate::kernel::Stage;
use crate::kernel::layout::Wave;
use crate::kernel::wavefront::{self, Waves};

/// A queue's stream, running one set of kernels.
pub struct KernelStream<'a> {
    pub queue: &'a Queue,
    pub kernels: &'a Kernels,
    /// Dropped halfway, which lets the next launch start.
    pub first_half: Option<Sender<()>>,
}

impl wavefront::Stream for KernelStream<'_> {
    type Error = Fault;
    type Mark = Event;

    fn enqueue(&mut self, stage: Stage, wave: &Wave) -> Result<(), Fault> {
        // SAFETY: each stage takes a wave, whose memory the borrowed queue holds until its stream is idle.
        unsafe { self.queue.stream.launch(self.kernels.of(stage), wave) }
    }

    fn mark(&mut self) -> Result<Event, Fault> {
        self.queue.stream.mark()
    }

    fn paths_left(&mut self, after: Event) -> Result<u32, Fault> {
        after.wait().map(|()| self.queue.paths_left.latest_u32())
    }

    fn halfway(&mut self) {
        self.first_half = None;
    }
}

/// A launch with all that it needs on the card.
pub struct Prepared {
    pub queue: BorrowedQueue,
    pub kernels: Kernels,
    /// What its waves share.
    pub blank: Wave,
    pub waves: Waves,
    /// The address of the waves' spans.
    pub spans: u64,
    pub checks: Checks,
}

/// A launch whose kernels and download are all queued.
struct Queued {
    queue: BorrowedQueue,
    end: Event,
    downloaded: Event,
    checks: Checks,
}

pub struct Running {
    start: Event,
    thread: JoinHandle<Result<Queued, Fault>>,
    clock: Arc<Mutex<Clock>>,
}

impl Prepared {
    /// Its time on the card counts from `start`.
    pub fn run(self, start: Event, first_half: Sender<()>, clock: &Arc<Mutex<Clock>>) -> Result<Running, Fault> {
        let Self { mut queue, kernels, waves, spans, checks, .. } = self;
        let run = move || {
            queue.context.bind()?;
            let mut stream = KernelStream { queue: queue.queue(), kernels: &kernels, first_half: Some(first_half) };
            checks.before_waves(&mut stream)?;
            waves.run(spans, &mut stream)?;
            checks.after_waves(&mut stream)?;
            drop(stream);
            let (end, downloaded) = (queue.queue().stream.mark()?, queue.queue().download(checks.words_to_download())?);
            Ok(Queued { queue, end, downloaded, checks })
        };
        let thread = std::thread::Builder::new().name("launch".into()).spawn(run);
        let thread = thread.map_err(|error| Fault::crash(format!("cannot start a thread: {error}")))?;
        Ok(Running { start, thread, clock: Arc::clone(clock) })
    }
}

impl Pending for Running {
    fn finish(self: Box<Self>, sums: &mut [u64], _: Pulse) -> Result<Finished, Fault> {
        let Queued { mut queue, end, downloaded, checks } = self.thread.join().expect("a panic ends the process")?;
        queue.context.bind()?;
        downloaded.wait()?;
        let downloaded = queue.queue().downloaded(checks.words_to_download());
        sums.copy_from_slice(&downloaded[..sums.len()]);
        let (checksums, guide) = checks.read(downloaded)?;
        let busy = self.clock.lock().expect("a panic ends the process").share(&self.start, end)?;
        Ok(Finished { busy, checksums, guide })
    }
}

/// Shares the card's busy time among launches that overlap, so that their shares add up to it.
#[derive(Default)]
pub struct Clock {
    latest_end: Option<Event>,
    /// Time given to launches that were hidden behind others, to be taken from later ones.
    owed: f64,
}

impl Clock {
    fn share(&mut self, start: &Event, end: Event) -> Result<Duration, Fault> {
        let span = end.seconds_since(start)?;
        let beyond = self.latest_end.as_ref().map_or(Ok(span), |latest| end.seconds_since(latest))?;
        if beyond >= 0.0 {
            self.latest_end = Some(end);
        }
        // A launch shares the card with one other at most, so it had at least half of its span.
        let unshared = beyond.min(span).max(0.0);
        let share = (unshared - self.owed).max(span / 2.0);
        self.owed += share - unshared;
        Ok(Duration::from_secs_f64(share.max(0.0)))
    }
}
