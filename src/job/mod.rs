//! Manifest text and overrides in, a validated [`Job`] out. The only module that knows YAML.

mod frames;
mod model;
mod pattern;

pub use frames::Frames;
pub use model::{Camera, CheckpointSettings, Environment, Filter, Job, LightUnits, Resolution};
pub use pattern::{Output, OutputFormat};
