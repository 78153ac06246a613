//! `crop`: the part of the frame that a job renders.

use std::fmt;

use super::tree::{Node, Problem};
use super::{Job, Resolution};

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
    pub fn region(&self) -> Region {
        self.crop.unwrap_or(Region::whole(self.resolution))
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
