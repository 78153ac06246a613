//! Whether a finished frame looks like a mistake: by itself, and beside its neighbours.

mod exposure;
mod findings;
mod flag;
mod jump;

pub use findings::{Assessment, Findings};
pub use flag::Flag;
pub use jump::is_jump;
