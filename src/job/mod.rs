//! Manifest text and overrides in, a validated [`Job`] out. The only module that knows YAML.
//!
//! `yaml` reads text into a tree, `overrides` writes the command line's values into it, `check` holds it against the
//! table in `keys`, and `build` turns it into a job.

mod build;
mod check;
mod clash;
mod compositing;
mod files;
mod frames;
mod keys;
mod lights;
mod load;
mod model;
mod optics;
mod overrides;
mod path_map;
mod paths;
mod pattern;
mod region;
mod schema;
mod shot;
mod suggest;
mod template;
#[cfg(test)]
mod tests;
mod tree;
mod yaml;

pub use check::parse_duration;
pub use clash::clashes;
pub use compositing::{Compositing, LightGroup, MAX_CRYPTOMATTE_LEVELS, OTHER_LIGHT, Pass};
pub use files::{ColorSpace, ExrCompression, FileSettings, View};
pub use frames::{Frames, MAX_FRAMES};
pub use lights::{LightKind, ShotLight};
pub use load::{is_manifest, load};
pub use model::{Camera, Environment, Filter, Job, LightUnits, Resolution};
pub use optics::{DepthOfField, Focus, MotionBlur};
pub use overrides::{Override, Overrides};
pub use path_map::PathMap;
pub use paths::real as real_path;
pub use pattern::{Output, OutputFormat};
pub use region::{PATCH_SIDE, Region};
pub use schema::schema;
pub use shot::{Ground, MaterialOverride, SceneFile, Selection, Shot};
pub use template::template;
