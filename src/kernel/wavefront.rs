//! The order in which a GPU's kernels render some units.
//!
//! Units are cut into waves of as many paths as the workspace holds. A wave's paths start together, and go round
//! through trace, shade and shadow until none is left. They are then summed into their pixels.

use std::collections::VecDeque;
use std::sync::LazyLock;

use bytemuck::Zeroable;

use super::launch::{pixel_words, span_of};
use super::layout::{self, Frame, Span, Wave};
use super::{Stage, host, training};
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
    let mut wave = Wave { scene: layout::Scene { frame: *frame, ..Zeroable::zeroed() }, ..Wave::zeroed() };
    layout::WORKSPACE_HEADER_BYTES as usize + capacity as usize * host::lay_out(&mut wave)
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

/// Queues the kernels that fill the scene's guide, which must have run before any of a frame's waves. `blank` has the
/// scene and the workspace. In a small one it takes long, so `pulse` is called after each wave.
pub fn train<S: Stream>(blank: &Wave, stream: &mut S, pulse: &dyn Fn()) -> Result<(), S::Error> {
    let room = workspace_bytes(&blank.scene.frame, blank.capacity) - layout::WORKSPACE_HEADER_BYTES as usize;
    for guide_step in training::steps(blank.scene.frame.guiding) {
        let mut wave = Wave { guide_step, drill: Zeroable::zeroed(), ..*blank };
        if guide_step.kind != layout::GUIDE_TRACE {
            stream.enqueue(Stage::UpdateGuide, &wave)?;
            continue;
        }
        // A training path keeps its vertices, so fewer fit.
        wave.capacity = (room / host::lay_out(&mut wave)).min(blank.capacity as usize) as u32 / 4 * 4;
        host::lay_out(&mut wave);
        for first in (guide_step.first_item..guide_step.end_item).step_by(wave.capacity as usize) {
            (wave.guide_step.first_item, wave.paths) = (first, wave.capacity.min(guide_step.end_item - first));
            stream.enqueue(Stage::Start, &wave)?;
            for round in 0..layout::TRAINED_VERTICES {
                run_round(&Wave { round, ..wave }, Stage::Explore, stream)?;
            }
            stream.enqueue(Stage::Learn, &wave)?;
            pulse();
        }
    }
    Ok(())
}

/// Takes each of the wave's paths one ray further. `shading` is the stage for their hits.
fn run_round<S: Stream>(wave: &Wave, shading: Stage, stream: &mut S) -> Result<(), S::Error> {
    let features = wave.scene.frame.features;
    let mut run = |stages: &[Stage], wave: &Wave| {
        stages.iter().filter(|stage| stage.is_needed(features)).try_for_each(|&stage| stream.enqueue(stage, wave))
    };
    let shadows = [Stage::Shadow, Stage::Filter, Stage::TrackShadow];
    // The camera's rays are in order already, since a pixel's samples are neighbours.
    let is_in_order = wave.round == 0 && shading == Stage::Shade;
    run(&[Stage::Trace], wave)?;
    if is_in_order {
        run(&[Stage::FirstHit], wave)?;
    }
    run(&[Stage::Divert, Stage::Walk, Stage::Track, Stage::CrossVolume], wave)?;
    if Stage::CrossVolume.is_needed(features) {
        run(&shadows, &Wave { is_inside: 1, ..*wave })?;
    }
    let is_grouped = *MAY_GROUP && !is_in_order && Stage::Group.is_needed(features);
    if is_grouped {
        run(&[Stage::Group], wave)?;
    }
    run(&[shading], &Wave { is_grouped: is_grouped.into(), ..*wave })?;
    run(&shadows, wave)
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
    pub fn new(mut blank: Wave, units: &[Unit]) -> Self {
        assert!(blank.capacity.is_multiple_of(4));
        host::lay_out(&mut blank);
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

    /// Queues a round with no paths.
    pub fn rehearse<S: Stream>(blank: Wave, stream: &mut S) -> Result<(), S::Error> {
        stream.enqueue(Stage::Start, &blank)?;
        run_round(&blank, Stage::Shade, stream)
    }

    /// Returns when the last kernel is queued, which is shortly before it ends. `spans` is where their copy is.
    pub fn run<S: Stream>(&self, spans: u64, stream: &mut S) -> Result<(), S::Error> {
        for (index, wave) in self.waves.iter().enumerate() {
            let mut wave = Wave { spans: spans + wave.spans, ..*wave };
            if 2 * index >= self.waves.len() {
                stream.halfway();
            }
            stream.enqueue(Stage::Start, &wave)?;
            let mut marks = VecDeque::new();
            loop {
                run_round(&wave, Stage::Shade, stream)?;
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
            if Stage::Gather.is_needed(wave.scene.frame.features) {
                stream.enqueue(Stage::Gather, &wave)?;
            }
        }
        Ok(())
    }
}
