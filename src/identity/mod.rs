//! The versions of a picture: what decides whether two sets of samples belong together.

mod fingerprint;
mod class;
mod image_version;
#[cfg(test)]
mod tests;

pub use fingerprint::Fingerprinter;
pub use class::CLASS;
pub use image_version::image_version;
