//! The encoders. Each puts the stamp at a fixed place near the file's start, and can find it there again.

pub mod bmp;
mod deflate;
pub mod exr;
pub mod jpeg;
pub mod png;
pub mod tiff;
