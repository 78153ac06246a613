//! The kernel launches that render some units on a GPU, as plain data.
//!
//! Units are cut into waves of as many paths as the workspace holds. A wave's paths start together, go through trace,
//! shade and shadow once for each bounce, and are then summed into their pixels. The host never waits in between.

use bytemuck::Zeroable;

use super::layout::{self, Drill, Frame, MAX_SPANS, Span, Wave};
use super::pixel_words;
use crate::film::{MAX_UNIT_SAMPLES, Unit};

/// Paths in a workspace where memory is plentiful, and the fewest that hold any one pixel's.
pub const BEST_CAPACITY: u32 = 1 << 23;
pub const LEAST_CAPACITY: u32 = MAX_UNIT_SAMPLES;
pub const MOST_CAPACITY: u32 = 1 << layout::HOME_BITS;

/// The size of the one allocation that a stream's waves work in. It needs no clearing.
pub fn workspace_bytes(frame: &Frame, capacity: u32) -> usize {
    let notes = if has_passes(frame) { frame.passes.noted } else { 0 };
    let path_bytes = layout::WORKSPACE_PATH_BYTES + notes * layout::NOTE_BYTES;
    layout::WORKSPACE_HEADER_BYTES as usize + capacity as usize * path_bytes as usize
}

fn has_passes(frame: &Frame) -> bool {
    frame.features & layout::FEATURE_PASSES != 0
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
    Resolve,
    Train,
    Tend,
    Survey,
    Gather,
}

impl Stage {
    pub const ALL: [Self; 9] = [
        Self::Start,
        Self::Trace,
        Self::Shade,
        Self::Shadow,
        Self::Resolve,
        Self::Train,
        Self::Tend,
        Self::Survey,
        Self::Gather,
    ];

    pub fn kernel_name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Trace => "trace",
            Self::Shade => "shade",
            Self::Shadow => "shadow",
            Self::Resolve => "resolve",
            Self::Train => "train",
            Self::Tend => "tend",
            Self::Survey => "survey",
            Self::Gather => "gather",
        }
    }
}

/// A launch, with every address on the device.
pub struct Launch<'a> {
    pub scene: layout::Scene,
    pub units: &'a [Unit],
    pub drill: Drill,
    /// An allocation of `workspace_bytes` for `capacity`.
    pub workspace: u64,
    pub capacity: u32,
    /// Room for the units' results, one after another. Every word is overwritten.
    pub sums: u64,
}

impl Launch<'_> {
    /// Calls `enqueue` for each kernel to be launched, in order, on one stream.
    pub fn steps<E>(&self, mut enqueue: impl FnMut(Stage, &Wave) -> Result<(), E>) -> Result<(), E> {
        for mut wave in self.waves() {
            enqueue(Stage::Start, &wave)?;
            let last = self.scene.frame.max_bounces;
            for bounce in 0..=last {
                wave.bounce = bounce;
                enqueue(Stage::Trace, &wave)?;
                if bounce == 0 && has_passes(&self.scene.frame) {
                    enqueue(Stage::Survey, &wave)?;
                }
                enqueue(Stage::Shade, &wave)?;
                if bounce < last {
                    enqueue(Stage::Shadow, &wave)?;
                }
            }
            enqueue(Stage::Resolve, &wave)?;
            if has_passes(&self.scene.frame) {
                enqueue(Stage::Gather, &wave)?;
            }
        }
        Ok(())
    }

    /// Likewise for the kernels that fill `scene.guide`, which must have run before any of a frame's launches.
    pub fn training_steps<E>(&self, mut enqueue: impl FnMut(Stage, &Wave) -> Result<(), E>) -> Result<(), E> {
        super::training::steps(self.scene.frame.guiding).into_iter().try_for_each(|guide_step| {
            let stage = if guide_step.kind == layout::GUIDE_TRACE { Stage::Train } else { Stage::Tend };
            enqueue(stage, &Wave { scene: self.scene, guide_step, ..Wave::zeroed() })
        })
    }

    fn waves(&self) -> Vec<Wave> {
        let empty = |sums| Wave {
            scene: self.scene,
            drill: self.drill,
            workspace: self.workspace,
            capacity: self.capacity,
            sums,
            ..Wave::zeroed()
        };
        let mut waves = Vec::new();
        let mut wave = empty(self.sums);
        for &unit in self.units {
            let (pixels, samples) = (unit.rect.pixels() as u32, unit.samples.count());
            assert!((1..=LEAST_CAPACITY).contains(&samples));
            let mut done = 0;
            while done < pixels {
                let taken = ((self.capacity - wave.paths) / samples).min(pixels - done);
                if taken == 0 || wave.span_count == MAX_SPANS {
                    let sums =
                        wave.sums + u64::from(wave.pixels) * (pixel_words(&self.scene.frame) * size_of::<u64>()) as u64;
                    waves.push(std::mem::replace(&mut wave, empty(sums)));
                    continue;
                }
                wave.spans[wave.span_count as usize] =
                    Span { first_pixel: wave.pixels, first_path: wave.paths, ..span_of(unit, done) };
                wave.span_count += 1;
                wave.pixels += taken;
                wave.paths += taken * samples;
                done += taken;
            }
        }
        waves.extend((wave.paths > 0).then_some(wave));
        waves
    }
}

pub(super) fn span_of(unit: Unit, skipped_pixels: u32) -> Span {
    Span {
        x: unit.rect.x,
        y: unit.rect.y,
        width: unit.rect.width,
        skipped_pixels,
        first_sample: unit.samples.start,
        samples: unit.samples.count(),
        first_pixel: 0,
        first_path: 0,
    }
}
