//! A unit of work: a rectangle of pixels and a range of sample indices.

use serde::{Deserialize, Serialize};

/// Sums are unsigned 64-bit fixed point. They add with saturation, which no order can change.
pub const FRACTION_BITS: u32 = 24;

/// The most samples a pixel takes in one unit, so that its paths always fit in a device's work buffers.
pub const MAX_UNIT_SAMPLES: u32 = 4096;

/// Pixels of a frame, counted from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Rect {
    pub fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }

    pub fn contains(self, x: u32, y: u32) -> bool {
        (self.x..self.x + self.width).contains(&x) && (self.y..self.y + self.height).contains(&y)
    }

    /// Each pixel's column and row, row by row.
    pub fn coordinates(self) -> impl Iterator<Item = (u32, u32)> {
        (self.y..self.y + self.height).flat_map(move |y| (self.x..self.x + self.width).map(move |x| (x, y)))
    }

    /// The name that the first release gave [`Rect::coordinates`].
    pub fn places(self) -> impl Iterator<Item = (u32, u32)> {
        self.coordinates()
    }

    /// Where a pixel of the frame comes among the rectangle's own, row by row.
    pub fn index_of(self, x: u32, y: u32) -> usize {
        (y - self.y) as usize * self.width as usize + (x - self.x) as usize
    }
}

/// Sample indices from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SampleRange {
    pub start: u32,
    pub end: u32,
}

impl SampleRange {
    pub fn count(self) -> u32 {
        self.end - self.start
    }
}

/// Its result holds the rectangle's pixels row by row, each as the blocks of the film's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub rect: Rect,
    pub samples: SampleRange,
}

impl Unit {
    pub fn paths(self) -> u64 {
        self.rect.pixels() as u64 * u64::from(self.samples.count())
    }
}
