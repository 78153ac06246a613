//! A unit of work and its result, as the kernels of every device see them.

use super::SUM_WORDS;
use super::layout::{Frame, Span};
use crate::film::Unit;

/// The length of one pixel's result.
pub fn pixel_words(frame: &Frame) -> usize {
    frame.passes.blocks as usize * SUM_WORDS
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
