//! The own settings of a `.blend`, a stage or an export, as the defaults of a job.

mod blend;
mod defaults;
mod read;
mod usd;

pub use read::{Depth, OwnSettings};
