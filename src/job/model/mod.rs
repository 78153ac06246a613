//! A job as plain data: every default is resolved, every value is in range and every path is absolute.

mod channels;
mod choice;
pub mod clash;
mod compositing;
mod crop;
mod exported;
mod external;
mod files;
mod frames;
mod job;
mod looks;
mod order;
mod output;
mod scene;

pub use compositing::{Compositing, MAX_CRYPTOMATTE_LEVELS, OTHER_LIGHT, Pass};
pub use compositing::{MAX_AOVS, Mist};
pub use exported::FrameSupply;
pub use external::{External, ExternalKind};
pub use files::{Channels, ColorSpace, ExrCompression, FileSettings, View};
pub use frames::{Frames, MAX_FRAMES};
#[cfg(test)]
pub use job::CheckpointSettings;
pub use job::{BounceLimits, Filter, Job, Model, Movie, PathSettings};
pub use order::Order;
pub use output::{JOB_NAME, Output, OutputFormat, runs_into_number, with_job_name};
