//! Timing a launch one kernel at a time.

use std::time::{Duration, Instant};

use bytemuck::Zeroable;

use super::api::{Event, Kernel};
use super::launch::{KernelStream, Prepared};
use crate::device::Fault;
use crate::kernel::Stage;
use crate::kernel::layout::{TraceCounts, Wave};
use crate::kernel::wavefront::Stream;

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
    times: [Duration; Stage::ALL.len()],
}

impl Stream for TimedStream<'_> {
    type Error = Fault;
    type Mark = Event;

    fn enqueue(&mut self, stage: Stage, wave: &Wave) -> Result<(), Fault> {
        let started = Instant::now();
        self.inner.enqueue(stage, wave)?;
        self.inner.queue.stream.synchronize().map(|()| self.times[stage as usize] += started.elapsed())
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
    queue.clear_counts()?;
    let mut stream =
        TimedStream { inner: KernelStream { queue, kernels, first_half: None }, times: Default::default() };
    launch.checks.train(&launch.blank, &mut stream, &|| ())?;
    launch.waves.run(launch.spans, &mut stream)?;
    launch.checks.after_waves(&mut stream)?;
    let (times, [of_paths, of_shadows]) = (stream.times, queue.read_counts()?);
    let report = |stage: Stage| {
        let &Kernel { registers, local_bytes, blocks, .. } = kernels.of(stage);
        let counts = match stage {
            Stage::Trace => of_paths,
            Stage::Shadow => of_shadows,
            _ => Zeroable::zeroed(),
        };
        KernelReport { name: stage.kernel_name(), registers, local_bytes, blocks, time: times[stage as usize], counts }
    };
    Ok(Stage::needed_by(launch.blank.scene.frame.features).map(report).collect())
}
