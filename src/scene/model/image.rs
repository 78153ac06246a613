//! Decoded texture images.

use glam::Vec4;

/// Rows from the top, as the file stores them: whether RGB is sRGB or linear depends on the use. Alpha is straight.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// At least 1.
    pub width: u32,
    /// At least 1.
    pub height: u32,
    pub texels: Texels,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Texels {
    Rgba8(Vec<[u8; 4]>),
    Rgba16(Vec<[u16; 4]>),
}

impl Image {
    /// The texel at these fractions of the width and height, from 0 to 1 in each channel. The image repeats.
    pub(in crate::scene) fn nearest(&self, u: f32, v: f32) -> Vec4 {
        let cell = |at: f32, size: u32| (libm::floorf(at * size as f32) as i64).rem_euclid(size.into()) as usize;
        let index = cell(v, self.height) * self.width as usize + cell(u, self.width);
        match &self.texels {
            Texels::Rgba8(texels) => Vec4::from(texels[index].map(f32::from)) / 255.0,
            Texels::Rgba16(texels) => Vec4::from(texels[index].map(f32::from)) / 65535.0,
        }
    }

    /// An 8-bit image of a function of each texel's centre.
    pub(in crate::scene) fn from_fn(width: u32, height: u32, texel: impl Fn(f32, f32) -> Vec4) -> Image {
        let centers = |size: u32| (0..size).map(move |at| (at as f32 + 0.5) / size as f32);
        let texels = centers(height).flat_map(|v| centers(width).map(move |u| (u, v)));
        let texels = texels.map(|(u, v)| texel(u, v).to_array().map(|value| (value * 255.0 + 0.5) as u8));
        Image { width, height, texels: Texels::Rgba8(texels.collect()) }
    }
}

pub(in crate::scene) fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) }
}
