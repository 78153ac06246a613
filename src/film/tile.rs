//! One tile's sums, and the account of where they came from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Patches, Rect, SampleRange, SampleSet, TileBlocks};

/// A device that added samples to a tile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Contributor {
    /// A name that outlives the run, such as a card's UUID.
    pub device: Arc<str>,
    /// Devices of one class give the same bits.
    pub class: Arc<str>,
}

/// Samples of one pixel of the frame that were left out, since they fault wherever they run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub x: u32,
    pub y: u32,
    pub samples: SampleSet,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tile {
    /// Every pixel has taken exactly these samples, unless its patch has stopped.
    pub samples: SampleSet,
    /// For each patch, row by row, the samples at which adaptive sampling stopped it, or 0. Empty until one stops.
    pub stops: Vec<u32>,
    /// Sorted, each once.
    pub contributors: Vec<Contributor>,
    /// Sorted by row and column, each pixel once.
    pub skipped: Vec<Skipped>,
    pub pixels: TileBlocks,
}

/// `rect` is the tile's own.
impl Tile {
    /// Each patch, with the samples at which it stopped.
    pub fn patches(&self, rect: Rect) -> impl Iterator<Item = (Rect, Option<u32>)> {
        let stop = |index: usize| self.stops.get(index).copied().filter(|&stop| stop > 0);
        Patches::cutting(rect).enumerate().map(move |(index, patch)| (patch, stop(index)))
    }

    pub fn stopped(&self, rect: Rect) -> Patches {
        self.stopped_patches(rect).map(|(patch, _)| patch).collect()
    }

    /// Whether every patch has stopped.
    pub fn has_converged(&self) -> bool {
        !self.stops.is_empty() && !self.stops.contains(&0)
    }

    /// How many pixel samples adaptive sampling saves, out of `samples` for each pixel.
    pub(super) fn samples_saved(&self, rect: Rect, samples: u32) -> u64 {
        let of_patch = |(patch, stop): (Rect, u32)| patch.pixels() as u64 * u64::from(samples.saturating_sub(stop));
        self.stopped_patches(rect).map(of_patch).sum()
    }

    pub(super) fn pixel_samples(&self, rect: Rect) -> u64 {
        rect.pixels() as u64 * u64::from(self.samples.count()) - self.samples_saved(rect, self.samples.count())
    }

    fn stopped_patches(&self, rect: Rect) -> impl Iterator<Item = (Rect, u32)> {
        Patches::cutting(rect).zip(self.stops.iter().copied()).filter(|&(_, stop)| stop > 0)
    }

    /// Notes the samples that have been added to its pixels.
    pub(super) fn count(&mut self, samples: &[SampleRange], by: &[Contributor], skipped: &[Skipped]) {
        self.samples.extend(samples.iter().copied());
        for contributor in by {
            if let Err(place) = self.contributors.binary_search(contributor) {
                self.contributors.insert(place, contributor.clone());
            }
        }
        for new in skipped {
            match self.skipped.binary_search_by_key(&(new.y, new.x), |known| (known.y, known.x)) {
                Ok(place) => self.skipped[place].samples.extend(new.samples.ranges().iter().copied()),
                Err(place) => self.skipped.insert(place, new.clone()),
            }
        }
    }
}
