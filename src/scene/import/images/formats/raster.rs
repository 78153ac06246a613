//! PNG, JPEG, WebP, BMP, TGA and Radiance HDR.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::decoded::{Decoded, damaged};
use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::import::images::color::{ColorSpace, tags};
use crate::scene::limits::check_image;
use crate::scene::{Bitmap, Texels};

pub fn decode(bytes: &[u8], extension: &str, ignores_tags: bool) -> Result<Decoded> {
    /// A JPEG spends at least a bit on each block of 8 by 8.
    const MOST_JPEG_PIXELS_PER_BYTE: usize = 8 * 64;
    // A Radiance file opens with the name of its writer, and the decoder knows only one.
    if let Some(rest) = bytes.strip_prefix(b"#?RGBE") {
        return decode(&[b"#?RADIANCE", rest].concat(), extension, ignores_tags);
    }
    let format = image::guess_format(bytes).ok().or((extension == "tga").then_some(ImageFormat::Tga));
    let known = "PNG, JPEG, WebP, BMP, TGA, HDR, OpenEXR, TIFF or KTX2";
    let format = format
        .filter(ImageFormat::reading_enabled)
        .ok_or_else(|| error!("it is not a {known} image; convert it to one"))?;
    if format == ImageFormat::Jpeg && is_cut_short_jpeg(bytes) {
        return Err(error!("the JPEG image is cut short; copy it again"));
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let mut decoder = reader.into_decoder().at(damaged)?;
    let (width, height) = decoder.dimensions();
    check_image(width as usize, height as usize)?;
    ensure!(
        format != ImageFormat::Jpeg || width as usize * height as usize <= bytes.len() * MOST_JPEG_PIXELS_PER_BYTE,
        "the image is damaged: {} bytes of JPEG cannot hold {width} x {height} pixels",
        bytes.len()
    );
    let space = match format {
        _ if ignores_tags => Ok(ColorSpace::default()),
        ImageFormat::Png => match png::Decoder::new(Cursor::new(bytes)).read_info() {
            Ok(reader) => tags::of_png(reader.info()),
            Err(cause) => Err(error!("its colour space cannot be read ({cause})")),
        },
        _ => Ok(decoder.icc_profile().ok().flatten().map(|profile| tags::of_icc(&profile)).unwrap_or_default()),
    };
    let (channels, texels) = match DynamicImage::from_decoder(decoder).at(damaged)? {
        DynamicImage::ImageLuma8(image) => (1, Texels::U8(image.into_raw())),
        DynamicImage::ImageLumaA8(image) => (2, Texels::U8(image.into_raw())),
        DynamicImage::ImageRgb8(image) => (3, Texels::U8(image.into_raw())),
        DynamicImage::ImageRgba8(image) => (4, Texels::U8(image.into_raw())),
        DynamicImage::ImageLuma16(image) => (1, Texels::U16(image.into_raw())),
        DynamicImage::ImageLumaA16(image) => (2, Texels::U16(image.into_raw())),
        DynamicImage::ImageRgb32F(image) => (3, Texels::Float(image.into_raw())),
        image => (4, Texels::U16(image.into_rgba16().into_raw())),
    };
    Ok(Decoded::from(Bitmap::new(width, height, channels, texels)).in_space(space))
}

/// The decoder fills in missing rows without a word, so look for the end marker after the last scan's start.
fn is_cut_short_jpeg(bytes: &[u8]) -> bool {
    let mut at = 2;
    // Segments before the first scan carry their lengths, and may hold a thumbnail with an end marker of its own.
    while let Some(&[0xff, marker, high, low]) = bytes.get(at..at + 4) {
        match marker {
            0xda => break,
            0xff => at += 1,
            _ => at += 2 + usize::from(u16::from_be_bytes([high, low])),
        }
    }
    !bytes.get(at..).is_some_and(|scans| scans.windows(2).rev().any(|pair| pair == [0xff, 0xd9]))
}
