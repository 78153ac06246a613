//! Timing a launch one kernel at a time.

use std::time::{Duration, Instant};

use bytemuck::Zeroable;

use super::api::{Event, Kernel};
use super::launch::{KernelStream, Prepared};
use crate::device::Fault;
use crate::kernel::layout::{TraceCounts, Wave};
use crate::kernel::wavefront::{Stage, Stream};

/// What one kernel needs of the card, and the time it took in a launch.
#[derive(Clone, Debug)]
pub struct KernelReport {
    pub name: &'static str,
    pub registers: u32,
    pub local_bytes: u32,
    pub blocks: u32,
    pub time: Duration,
    /// Zero unless it traces rays and was compiled with `COUNT_STEPS`.
    pub counts: TraceCounts,
}

struct TimedStream<'a> {
    inner: KernelStream<'a>,
    reports: &'a mut [KernelReport],
}

impl Stream for TimedStream<'_> {
    type Error = Fault;
    type Mark = Event;

    fn enqueue(&mut self, stage: Stage, wave: &Wave) -> Result<(), Fault> {
        let started = Instant::now();
        self.inner.enqueue(stage, wave)?;
        self.inner.queue.stream.synchronize().map(|()| self.reports[stage as usize].time += started.elapsed())
    }

    fn mark(&mut self) -> Result<Event, Fault> {
        self.inner.mark()
    }

    fn paths_left(&mut self, after: Event) -> Result<u32, Fault> {
        self.inner.paths_left(after)
    }
}

/// Trains the scene's guide, runs the launch, and throws its sums away.
pub fn profile(mut launch: Prepared) -> Result<Vec<KernelReport>, Fault> {
    let (queue, kernels) = (launch.queue.queue(), &launch.kernels);
    let report = |stage: Stage| {
        let (name, Kernel { registers, local_bytes, blocks, .. }) = (stage.kernel_name(), &kernels[stage as usize]);
        let (registers, local_bytes, blocks) = (*registers, *local_bytes, *blocks);
        KernelReport { name, registers, local_bytes, blocks, time: Duration::ZERO, counts: Zeroable::zeroed() }
    };
    let mut reports = Stage::ALL.map(report).to_vec();
    queue.clear_counts()?;
    let mut stream = TimedStream { inner: KernelStream { queue, kernels, first_half: None }, reports: &mut reports };
    launch.checks.train(&mut stream)?;
    launch.waves.run(launch.spans, &mut stream)?;
    launch.checks.after_waves(&mut stream)?;
    [reports[Stage::Trace as usize].counts, reports[Stage::Shadow as usize].counts] = queue.read_counts()?;
    Ok(reports)
}
