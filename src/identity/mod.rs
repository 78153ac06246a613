//! The versions of a picture: what decides whether two sets of samples belong together.

mod image_version;

pub use image_version::image_version;
