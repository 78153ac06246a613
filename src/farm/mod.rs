//! Many jobs and many machines: the spool, other people's queues, where jobs stand and what their logs add up to.

mod clock;
mod history;
mod metrics;
pub mod openjd;
pub mod slurm;
pub mod spool;
mod status;
mod tasks;

pub use clock::TimeOfDay;
pub use history::{DeviceHistory, History, Incident, Run};
pub use metrics::Metrics;
pub use status::{FrameStatus, JobStatus, State};
pub use tasks::{Shares, Tasks};
