//! One tile of an export's image, as Cycles holds it for filtering.
//!
//! Cycles reads a file on disk itself, and multiplies by alpha in the file's own encoding. A packed file goes through
//! Blender, which believes the image's alpha mode, and makes anything deeper than eight bits linear first.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use crate::export::{self, ColorSpace, Scalar};
use crate::scene::error::Result;
use crate::scene::import::images::formats::{self, Decoded};
use crate::scene::limits::check_image;
use crate::scene::model::image::{Depth, srgb_to_linear};
use crate::scene::{Bitmap, Texels};

/// What becomes of the colour of a texel that is not opaque.
#[derive(Clone, Copy, PartialEq)]
enum Association {
    Keep,
    Multiply,
    /// It was multiplied already. Blender divides it, and multiplies again after rounding or decoding it.
    Redo,
}

/// The outer error is the export's. The inner is of a file that cannot be decoded, and the text is a warning.
pub fn read(
    image: &export::Image,
    tile: &export::Tile,
    arrays: &export::Arrays,
    size_limit: Option<u32>,
) -> Result<Result<(Bitmap, Option<String>)>> {
    let (decoded, association) = if let Some(file) = &tile.file {
        let bytes: Vec<u8> = arrays.read(&file.bytes)?;
        let decoded = match formats::decode(&bytes, &file.extension, true) {
            Ok(decoded) => decoded,
            Err(cause) => return Ok(Err(cause)),
        };
        // Cycles is not told that the alpha of WebP and BMP is straight, and passes over that of grey.
        let is_overlooked = bytes.starts_with(b"RIFF") || bytes.starts_with(b"BM") || decoded.bitmap.is_grey();
        let association = match image.packed {
            true if image.data.text("alpha_mode") == Some("PREMUL") => Association::Redo,
            false if decoded.is_premultiplied || is_overlooked => Association::Keep,
            _ => Association::Multiply,
        };
        (decoded, association)
    } else {
        let pixels = tile.pixels.as_ref().expect("an export's reader checks that a tile has a file or pixels");
        (from_pixels(pixels, arrays)?, if pixels.premultiplied { Association::Keep } else { Association::Multiply })
    };
    let association = if image.alpha_is_coverage() { association } else { Association::Keep };
    let Decoded { mut bitmap, warning, .. } = decoded;
    if image.data.text("alpha_mode") == Some("NONE") && bitmap.has_alpha() {
        bitmap = changed(&bitmap, bitmap.channels - 1, bitmap.depth(), |texel| texel.with_w(1.0));
    }
    // A shader decodes all the integers of an image from sRGB, or none of them.
    let is_srgb = match tile.color_space {
        ColorSpace::Auto => bitmap.depth() == Depth::U8 && !bitmap.is_grey(),
        space => space == ColorSpace::Srgb,
    };
    let must_be_linear = match bitmap.depth() {
        Depth::Half | Depth::Float if !is_srgb && association == Association::Keep => false,
        _ if !is_srgb => image.may_be_srgb(),
        Depth::U8 => false,
        Depth::U16 => image.packed,
        Depth::Half | Depth::Float => true,
    };
    bitmap = if must_be_linear { linear(&bitmap, is_srgb, association) } else { associated(bitmap, association) };
    Ok(Ok((shrunk(bitmap, size_limit.unwrap_or(u32::MAX)), warning)))
}

fn from_pixels(pixels: &export::Pixels, arrays: &export::Arrays) -> Result<Decoded> {
    fn top_first<T: Copy>(values: &[T], width: u32) -> Vec<T> {
        values.rchunks_exact(4 * width as usize).collect::<Vec<_>>().concat()
    }
    let export::Pixels { width, height, values, .. } = pixels;
    check_image(*width as usize, *height as usize)?;
    let texels = match values.scalar {
        Scalar::U8 => Texels::U8(top_first(&arrays.read::<u8>(values)?, *width)),
        _ => Texels::Float(top_first(&arrays.read::<f32>(values)?, *width)),
    };
    let mut decoded = Decoded::from(Bitmap::new(*width, *height, 4, texels));
    decoded.make_finite();
    Ok(decoded)
}

fn changed(bitmap: &Bitmap, channels: usize, depth: Depth, change: impl Fn(Vec4) -> Vec4 + Sync) -> Bitmap {
    Bitmap::from_fn(bitmap.size(), channels, depth, |index| change(bitmap.texel(index)))
}

fn linear(bitmap: &Bitmap, is_srgb: bool, association: Association) -> Bitmap {
    let decode = |color: Vec3| if is_srgb { color.map(srgb_to_linear) } else { color };
    let depth = if bitmap.depth() == Depth::Float { Depth::Float } else { Depth::Half };
    changed(bitmap, bitmap.channels, depth, |texel| {
        let (color, alpha) = (texel.truncate(), texel.w);
        match association {
            Association::Multiply => decode(color) * alpha,
            Association::Redo if alpha >= 1e-6 => decode(color / alpha) * alpha,
            _ => decode(color),
        }
        .extend(alpha)
    })
}

/// Integers are rounded down, as Cycles rounds them.
fn associated(mut bitmap: Bitmap, association: Association) -> Bitmap {
    fn in_place<T: Copy + Send>(values: &mut [T], channels: usize, change: impl Fn(T, T) -> T + Sync) {
        values.par_chunks_exact_mut(channels).with_min_len(1 << 16).for_each(|texel| {
            let alpha = texel[channels - 1];
            texel[..channels - 1].iter_mut().for_each(|value| *value = change(*value, alpha));
        });
    }
    let channels = bitmap.channels;
    match (&mut bitmap.texels, association) {
        _ if !channels.is_multiple_of(2) => {}
        (Texels::U8(values), Association::Redo) => in_place(values, channels, u8::min),
        (_, Association::Keep | Association::Redo) => {}
        (Texels::U8(values), _) => in_place(values, channels, |a, b| (u16::from(a) * u16::from(b) / 255) as u8),
        (Texels::U16(values), _) => in_place(values, channels, |a, b| (u32::from(a) * u32::from(b) / 65535) as u16),
        _ => return linear(&bitmap, false, association),
    }
    bitmap
}

/// Halved until it fits, each texel being the mean of those that it covers.
fn shrunk(bitmap: Bitmap, limit: u32) -> Bitmap {
    let step = bitmap.width.max(bitmap.height).div_ceil(limit).next_power_of_two();
    if step == 1 {
        return bitmap;
    }
    let [width, height] = bitmap.size().map(|side| (side / step).max(1));
    let [across, down] = bitmap.size().map(|side| side.min(step));
    // Rows that are left over are at the top.
    let top = bitmap.height - height * down;
    Bitmap::from_fn([width, height], bitmap.channels, bitmap.depth(), |index| {
        let (x, y) = (index as u32 % width * across, top + index as u32 / width * down);
        let covered = (y..y + down).flat_map(|y| (x..x + across).map(move |x| (x as usize, y as usize)));
        covered.map(|(x, y)| bitmap.texel(y * bitmap.width as usize + x)).sum::<Vec4>() / (across * down) as f32
    })
}
