//! Tiles, sums and units of work.

mod unit;

pub use unit::{FRACTION_BITS, MAX_UNIT_SAMPLES, Rect, SampleRange, Unit};
