//! The versions of a picture: what decides whether two sets of samples belong together.

mod blend;
mod class;
mod fields;
mod fingerprint;
mod image_version;
mod keys;
mod revised;
#[cfg(test)]
mod tests;

pub use blend::export_hash;
pub use class::CLASS;
pub use fingerprint::Fingerprinter;
pub use image_version::{BLEND_IMAGE_VERSION, image_version};
