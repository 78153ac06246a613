//! From radiance to a display's codes, with the same bits on every host.

use std::sync::LazyLock;

use rayon::prelude::*;

use super::Picture;

const STEPS: usize = 4096;

/// The sRGB curve of IEC 61966-2-1 at the squares of evenly spaced values, where it is nearly straight.
static SRGB: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let curve =
        |linear: f64| if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055 };
    (0..STEPS + 2).map(|step| curve((step * step) as f64 / (STEPS * STEPS) as f64) as f32).collect()
});

/// Clips a picture at 1, and encodes it.
pub fn to_srgb8(picture: &Picture) -> Vec<u8> {
    let width = picture.width as usize;
    let mut codes = vec![[0; 3]; picture.pixels.len()];
    let rows = codes.par_chunks_mut(width).zip(picture.pixels.par_chunks(width));
    rows.enumerate().for_each(|(y, (codes, row))| encode_row(row, y as u32, codes));
    codes.into_flattened()
}

fn encode_row(row: &[[f32; 3]], y: u32, codes: &mut [[u8; 3]]) {
    let curve = SRGB.as_slice();
    for (x, (code, pixel)) in (0..).zip(codes.iter_mut().zip(row)) {
        let threshold = dither(x, y);
        *code = pixel.map(|linear| {
            let place = linear.clamp(0.0, 1.0).sqrt() * STEPS as f32;
            let step = place as usize;
            let encoded = curve[step] + (curve[step + 1] - curve[step]) * (place - step as f32);
            (encoded * 255.0 + threshold) as u8
        });
    }
}

/// Evenly spread between 0 and 1, from the R2 sequence (Roberts 2018). Added before rounding down, it keeps the mean
/// of a gradient, and never moves a pixel by a whole code: black stays black.
fn dither(x: u32, y: u32) -> f32 {
    let phase = x.wrapping_mul(0xC13F_A9A9).wrapping_add(y.wrapping_mul(0x91E1_0DA5)).wrapping_add(1 << 31);
    ((phase >> 26) as f32 + 0.5) / 64.0
}
