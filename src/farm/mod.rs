//! What a farm needs around a render: where jobs stand, and what their logs and events add up to.

mod history;
mod metrics;
mod standing;

pub use history::{DeviceHistory, History, Incident, Run};
pub use metrics::Metrics;
pub use standing::{FrameStanding, Standing, State};
