//! Adaptive sampling: which of a tile's patches are clean enough to stop.
//!
//! A patch is judged by its own sums alone, when its tile has exactly the samples up to a power of two. So the verdict
//! depends on no tile size and no order of work, and a tile that was lost comes to the same verdicts again.

use glam::Vec3;

use crate::film::{Channel, Film, PATCH_SIDE, Patches, SampleRange, TileId};
use crate::job::Job;
use crate::node::schedule::{FIRST_VERDICT, Verdict};

/// Added to a pixel's exposed radiance, so that noise too dark to see does not count.
const DARK: f32 = 0.01;
/// Before this many samples a patch must be cleaner than the threshold. Samples remove the most noise while they are
/// few, and few of them often miss the rare bright path.
const FULL_THRESHOLD: u32 = 1024;

#[derive(Clone, Copy)]
pub struct ConvergenceTest {
    threshold: f64,
    /// `DARK`, before exposure.
    dark: f32,
    most_samples: u32,
}

impl ConvergenceTest {
    pub fn of(job: &Job) -> Option<Self> {
        let dark = DARK / libm::exp2f(job.exposure);
        job.noise_threshold.map(|threshold| Self { threshold: threshold.into(), dark, most_samples: job.samples })
    }

    pub fn is_due(film: &Film, tile: TileId) -> bool {
        matches!(*film.tile(tile).samples.ranges(), [SampleRange { start: 0, end }] if end >= FIRST_VERDICT && end.is_power_of_two())
    }

    /// Stops the tile's clean patches if a verdict is due, and says how it stands.
    pub fn judge(self, film: &mut Film, tile: TileId, epoch: u32) -> Verdict {
        let (rect, held) = (film.grid().rect(tile), &film.tile(tile).samples);
        let (count, samples) = (held.count(), held.ranges().first().filter(|it| it.start == 0).map_or(0, |it| it.end));
        let variances = self.variances(film, tile);
        if Self::is_due(film, tile) {
            let clean = Patches::cutting(rect).zip(&variances).filter(|&(_, &variance)| self.passes(variance, count));
            film.stop(tile, clean.map(|(patch, _)| patch).collect());
        }
        let (mut most, mut likely) = (0, 0);
        for ((patch, stop), variance) in film.tile(tile).patches(rect).zip(variances) {
            let paths = |end: u32| patch.pixels() as u64 * u64::from(end.min(self.most_samples));
            most += paths(stop.unwrap_or(u32::MAX));
            likely += paths(stop.unwrap_or_else(|| self.forecast(variance, count)));
        }
        Verdict { tile, epoch, samples, stopped: film.tile(tile).stopped(rect), most, likely }
    }

    fn passes(self, variance: f64, samples: u32) -> bool {
        let share = f64::from(samples.min(FULL_THRESHOLD)) / f64::from(FULL_THRESHOLD);
        variance <= self.threshold * self.threshold * share
    }

    /// Where a patch will stop, if its variance falls as its samples rise.
    fn forecast(self, variance: f64, samples: u32) -> u32 {
        let mut end = (samples + 1).next_power_of_two();
        while end < self.most_samples
            && (samples < FIRST_VERDICT || !self.passes(variance * f64::from(samples) / f64::from(end), end))
        {
            end *= 2;
        }
        end
    }

    /// Of each patch that has not stopped: the mean square of its pixels' errors, each relative to the pixel's own
    /// brightness. So one firefly can count for no more than one wrong pixel.
    fn variances(self, film: &Film, tile: TileId) -> Vec<f64> {
        let rect = film.grid().rect(tile);
        let patches: Vec<_> = film.tile(tile).patches(rect).collect();
        let mut sums = vec![0.0; patches.len()];
        for (index, pixel) in (0..).zip(film.pixels_of(tile)) {
            let (column, row) = (index % rect.width / PATCH_SIDE, index / rect.width / PATCH_SIDE);
            let patch = (row * rect.width.div_ceil(PATCH_SIDE) + column) as usize;
            if patches[patch].1.is_none() {
                let brightness = Vec3::from(pixel.mean(Channel::Image)).element_sum() / 3.0 + self.dark;
                sums[patch] += f64::from((Vec3::from(pixel.error()) / brightness).length_squared());
            }
        }
        sums.into_iter().zip(patches).map(|(sum, (patch, _))| sum / (3 * patch.pixels()) as f64).collect()
    }
}
