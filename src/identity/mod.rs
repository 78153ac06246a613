//! The versions of a picture: what decides whether two sets of samples belong together.

mod class;
mod fingerprint;
mod image_version;
mod revised;
#[cfg(test)]
mod tests;

pub use class::CLASS;
pub use fingerprint::Fingerprinter;
pub use image_version::image_version;
