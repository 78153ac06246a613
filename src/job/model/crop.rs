//! The part of the frame that a job renders.

use super::Job;
use crate::film::{PATCH_SIDE, Region, Resolution};

impl Job {
    /// The pixels that are rendered. A film holds only these, and counts its own from their corner.
    ///
    /// Adaptive sampling needs the whole of each patch that the crop touches, to stop it where the whole frame does.
    pub fn region(&self) -> Region {
        let Some(crop) = self.crop else { return Region::whole(self.resolution) };
        let step = if self.noise_threshold.is_some() { PATCH_SIDE } else { 1 };
        let widen = |start: u32, length: u32, side: u32| {
            let first = start - start % step;
            (first, (start + length).next_multiple_of(step).min(side) - first)
        };
        let (x, width) = widen(crop.x, crop.size.width, self.resolution.width);
        let (y, height) = widen(crop.y, crop.size.height, self.resolution.height);
        Region { x, y, size: Resolution { width, height } }
    }

    /// The pixels that are written.
    pub fn window(&self) -> Region {
        self.crop.unwrap_or(Region::whole(self.resolution))
    }

    /// Cuts the rows of the region down to those of the window. Each pixel may have several values.
    pub fn trim<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        let (region, window) = (self.region(), self.window());
        if region == window {
            return values;
        }
        let length = |pixels: u32| pixels as usize * (values.len() / region.pixels() as usize);
        let rows = values.chunks(length(region.size.width)).skip((window.y - region.y) as usize);
        let rows = rows.take(window.size.height as usize);
        rows.flat_map(|row| &row[length(window.x - region.x)..][..length(window.size.width)]).copied().collect()
    }
}
