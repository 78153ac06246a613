//! `crop`: the part of the frame that a job renders.

use std::fmt;

use super::tree::{Node, Problem};
use super::{Job, Resolution};

/// Adaptive sampling stops squares of this many pixels a side, on a grid that starts at the frame's corner.
pub const PATCH_SIDE: u32 = 8;

/// Pixels of a frame, counted from its top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub size: Resolution,
}

impl Region {
    pub fn whole(size: Resolution) -> Self {
        Self { x: 0, y: 0, size }
    }

    pub fn pixels(self) -> u64 {
        self.size.pixels()
    }
}

/// As `WIDTHxHEIGHT+X+Y`. Outputs record it so.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}+{}+{}", self.size.width, self.size.height, self.x, self.y)
    }
}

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

/// `None` if it is the whole frame.
pub(super) fn read(node: &Node, frame: Resolution) -> Result<Option<Region>, Problem> {
    let span = |start_key, length_key, side: u32| {
        let start = node.integer(start_key).unwrap_or(0u32);
        let length = node.integer(length_key).unwrap_or(side.saturating_sub(start).max(1));
        if start + length <= side {
            return Ok((start, length));
        }
        let (end, Resolution { width, height }) = (start + length, frame);
        Err(node.problem(format!(
            "`crop` reaches outside the frame, which is {width}x{height}: `{start_key}` and `{length_key}` add up to \
             {end}, and may add up to {side}"
        )))
    };
    let ((x, width), (y, height)) = (span("x", "width", frame.width)?, span("y", "height", frame.height)?);
    Ok(Some(Region { x, y, size: Resolution { width, height } }).filter(|crop| crop.size != frame))
}
