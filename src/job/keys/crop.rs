//! `crop`: the part of the frame that a job renders.

use crate::film::{Region, Resolution};
use crate::job::syntax::{Node, Problem};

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
