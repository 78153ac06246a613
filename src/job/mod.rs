//! Manifest text and overrides in, a validated [`Job`] out. The only module that knows YAML.
//!
//! `syntax` reads text into a tree, `overrides` writes the command line's values into it, `schema` checks it against the
//! table in `keys`, and `keys` reads it into the plain data of `model`.

mod keys;
mod load;
mod model;
mod overrides;
mod own;
mod paths;
mod schema;
mod syntax;
#[cfg(test)]
mod tests;

#[cfg(test)]
pub use keys::MANIFEST;
pub use load::{Error, Manifest, is_manifest, load, manifest_for, outline, unopened};
pub use model::clash::{clashes, latecomers, lookalikes};
pub use model::{
    BounceLimits, Channels, ColorSpace, Compositing, ExrCompression, External, ExternalKind, FileSettings, Filter,
    FrameSupply, Frames, Job, MAX_CRYPTOMATTE_LEVELS, Model, Movie, OTHER_LIGHT, Output, OutputFormat, Pass,
    PathSettings, View,
};
pub use overrides::{Override, Overrides};
pub use paths::{PathMap, has_extension, real as real_path, relative as relative_path};
pub use schema::check::parse_duration;
pub use schema::json::schema;
