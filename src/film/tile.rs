//! One tile's sums, and the account of where they came from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::channel::{Block, Channels};
use super::{SampleRange, SampleSet};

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
    /// Every pixel has taken exactly these samples.
    pub samples: SampleSet,
    /// Sorted, each once.
    pub contributors: Vec<Contributor>,
    /// Sorted by row and column, each pixel once.
    pub skipped: Vec<Skipped>,
    /// Row by row, each as its blocks. Empty while there are no samples, so that an untouched tile takes no memory.
    pub pixels: Vec<Block>,
}

impl Tile {
    pub(super) fn add(
        &mut self,
        channels: Channels,
        samples: &[SampleRange],
        pixels: &[Block],
        by: &[Contributor],
        skipped: &[Skipped],
    ) {
        self.samples.extend(samples.iter().copied());
        if self.pixels.is_empty() {
            self.pixels = pixels.to_vec();
        } else {
            channels.reduce(&mut self.pixels, pixels);
        }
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
