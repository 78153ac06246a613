//! What commands print: lines, progress displays and metrics.

mod bars;
pub mod console;
pub mod display;
pub mod metrics;
pub mod wording;
