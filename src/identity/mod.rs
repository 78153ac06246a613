//! The versions of a picture: what decides whether two sets of samples belong together.

mod class;
mod external;
mod fields;
mod fingerprint;
mod image_version;
mod keys;
mod revised;
#[cfg(test)]
mod tests;

pub use class::CLASS;
pub use external::export_hash;
pub use fingerprint::Fingerprinter;
pub use image_version::{EXTERNAL_IMAGE_VERSION, image_version};
