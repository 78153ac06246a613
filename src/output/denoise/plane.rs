//! An image as the denoiser takes it.

/// Width and height.
pub type Size = [u32; 2];

/// A colour, an albedo or a normal for each pixel, row by row.
pub type Plane = Vec<[f32; 3]>;
