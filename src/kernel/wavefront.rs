//! The order in which a GPU's kernels render some units.
//!
//! Units are cut into waves of as many paths as the workspace holds. A wave's paths start together, and go round
//! through trace, shade and shadow until none is left. They are then summed into their pixels.

use std::collections::VecDeque;
use std::sync::LazyLock;

use bytemuck::Zeroable;

use super::launch::{pixel_words, span_of};
use super::layout::{self, Frame, Span, Wave};
use super::{host, training};
use crate::film::{MAX_UNIT_SAMPLES, Unit};

/// Paths in a workspace where memory is plentiful, and the fewest that hold any one pixel's.
pub const BEST_CAPACITY: u32 = 1 << 23;
pub const LEAST_CAPACITY: u32 = MAX_UNIT_SAMPLES;
pub const MOST_CAPACITY: u32 = 1 << 27;

/// The rounds that are queued beyond the one that the host waits for, so that the card has work meanwhile. As many run
/// on empty queues at a wave's end, which takes microseconds.
const ROUNDS_AHEAD: usize = 2;

/// `TILEFARM_GROUPING=off` shades hits in the order of their queue, to measure what grouping gains. It changes no bit.
static MAY_GROUP: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TILEFARM_GROUPING").is_none_or(|it| it != "off"));

/// The size of the one allocation that a stream's waves work in. It needs no clearing.
pub fn workspace_bytes(frame: &Frame, capacity: u32) -> usize {
    layout::WORKSPACE_HEADER_BYTES as usize + capacity as usize * host::path_bytes(frame)
}

/// A kernel of gpu.cu. Each takes one `Wave`, and loops over its work, so it is launched with as many blocks of
/// `BLOCK_THREADS` threads as the device runs at once (`cuOccupancyMaxActiveBlocksPerMultiprocessor` times the
/// multiprocessors), and no dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Start,
    Trace,
    Shade,
    Shadow,
    Filter,
    Resolve,
    Train,
    UpdateGuide,
    FirstHit,
    Gather,
    Checksum,
    Group,
    Inside,
}

impl Stage {
    pub const ALL: [Self; 13] = [
        Self::Start,
        Self::Trace,
        Self::Shade,
        Self::Shadow,
        Self::Filter,
        Self::Resolve,
        Self::Train,
        Self::UpdateGuide,
        Self::FirstHit,
        Self::Gather,
        Self::Checksum,
        Self::Group,
        Self::Inside,
    ];

    pub fn kernel_name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Trace => "trace",
            Self::Shade => "shade",
            Self::Shadow => "shadow",
            Self::Filter => "filter",
            Self::Resolve => "resolve",
            Self::Train => "train",
            Self::UpdateGuide => "update",
            Self::FirstHit => "first_hit",
            Self::Gather => "gather",
            Self::Checksum => "checksum",
            Self::Group => "group",
            Self::Inside => "inside",
        }
    }
}

/// Runs kernels one after another, behind the host's back.
pub trait Stream {
    type Error;
    type Mark;

    fn enqueue(&mut self, stage: Stage, wave: &Wave) -> Result<(), Self::Error>;

    /// Marks the end of what is queued so far.
    fn mark(&mut self) -> Result<Self::Mark, Self::Error>;

    /// Waits for the mark, and reads what `Wave::paths_left` points to.
    fn paths_left(&mut self, after: Self::Mark) -> Result<u32, Self::Error>;

    /// Called when about half of the work is done, and perhaps again later.
    fn halfway(&mut self) {}
}

/// Queues the kernels that fill `scene.guide`, which must have run before any of a frame's waves.
pub fn train<S: Stream>(scene: layout::Scene, stream: &mut S) -> Result<(), S::Error> {
    training::steps(scene.frame.guiding).into_iter().try_for_each(|guide_step| {
        let stage = if guide_step.kind == layout::GUIDE_TRACE { Stage::Train } else { Stage::UpdateGuide };
        stream.enqueue(stage, &Wave { scene, guide_step, ..Wave::zeroed() })
    })
}

/// Some units, cut into waves.
pub struct Waves {
    /// Of all the waves, to be copied to the device.
    pub spans: Vec<Span>,
    /// Their `spans` are offsets into those.
    waves: Vec<Wave>,
}

impl Waves {
    /// `blank` has what the waves share. Its `sums` has room for the units' results, one after another, of which
    /// every word is overwritten.
    pub fn new(blank: Wave, units: &[Unit]) -> Self {
        assert!(blank.capacity.is_multiple_of(4));
        let pixel_bytes = (pixel_words(&blank.scene.frame) * size_of::<u64>()) as u64;
        let (mut spans, mut waves, mut wave) = (Vec::new(), Vec::new(), blank);
        for &unit in units {
            let (pixels, samples) = (unit.rect.pixels() as u32, unit.samples.count());
            assert!((1..=LEAST_CAPACITY).contains(&samples));
            let mut done = 0;
            while done < pixels {
                let taken = ((wave.capacity - wave.paths) / samples).min(pixels - done);
                if taken == 0 {
                    let sums = wave.sums + u64::from(wave.pixels) * pixel_bytes;
                    let next = Wave { spans: size_of_val(&spans[..]) as u64, sums, ..blank };
                    waves.push(std::mem::replace(&mut wave, next));
                    continue;
                }
                spans.push(Span { first_pixel: wave.pixels, first_path: wave.paths, ..span_of(unit, done) });
                wave.span_count += 1;
                wave.pixels += taken;
                wave.paths += taken * samples;
                done += taken;
            }
        }
        waves.extend((wave.paths > 0).then_some(wave));
        Self { spans, waves }
    }

    /// Returns when the last kernel is queued, which is shortly before it ends. `spans` is where their copy is.
    pub fn run<S: Stream>(&self, spans: u64, stream: &mut S) -> Result<(), S::Error> {
        for (index, wave) in self.waves.iter().enumerate() {
            let mut wave = Wave { spans: spans + wave.spans, ..*wave };
            let has_passes = wave.scene.frame.features & layout::FEATURE_PASSES != 0;
            let groups = *MAY_GROUP && wave.scene.frame.features & layout::FEATURE_GRAPHS != 0;
            if 2 * index >= self.waves.len() {
                stream.halfway();
            }
            stream.enqueue(Stage::Start, &wave)?;
            let mut marks = VecDeque::new();
            loop {
                stream.enqueue(Stage::Trace, &wave)?;
                if wave.round == 0 && has_passes {
                    stream.enqueue(Stage::FirstHit, &wave)?;
                }
                if wave.scene.frame.features & (layout::FEATURE_VOLUMES | layout::FEATURE_SUBSURFACE) != 0 {
                    stream.enqueue(Stage::Inside, &wave)?;
                }
                if wave.scene.frame.features & layout::FEATURE_VOLUMES != 0 {
                    stream.enqueue(Stage::Shadow, &Wave { is_inside: 1, ..wave })?;
                    stream.enqueue(Stage::Filter, &Wave { is_inside: 1, ..wave })?;
                }
                // Camera rays are in order already, since a pixel's samples are neighbours.
                wave.is_grouped = (groups && wave.round > 0).into();
                if wave.is_grouped != 0 {
                    stream.enqueue(Stage::Group, &wave)?;
                }
                stream.enqueue(Stage::Shade, &wave)?;
                stream.enqueue(Stage::Shadow, &wave)?;
                let filtered = layout::FEATURE_TRANSPARENT_SURFACES | layout::FEATURE_WORLD_GRAPH;
                if wave.scene.frame.features & filtered != 0 {
                    stream.enqueue(Stage::Filter, &wave)?;
                }
                wave.round += 1;
                marks.push_back(stream.mark()?);
                if marks.len() > ROUNDS_AHEAD {
                    let left = stream.paths_left(marks.pop_front().expect("there are several"))?;
                    if 2 * index + 1 == self.waves.len() && left <= wave.paths / 2 {
                        stream.halfway();
                    }
                    if left == 0 {
                        break;
                    }
                }
            }
            stream.enqueue(Stage::Resolve, &wave)?;
            if has_passes {
                stream.enqueue(Stage::Gather, &wave)?;
            }
        }
        Ok(())
    }
}
