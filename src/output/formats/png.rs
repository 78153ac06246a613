//! PNG files: sRGB in 8 or 16 bits, dithered and tagged, with the stamp as the first chunk after the header.

use std::ops::Range;

use crate::job::FileSettings;
use crate::output::{Picture, view};

/// The signature and the IHDR chunk.
const HEADER_BYTES: usize = 33;
const STAMP_TYPE_AND_KEYWORD: &[u8] = b"tEXttilefarm\0";
const TYPE_BYTES: usize = 4;
const CRC_BYTES: usize = 4;

/// The file in parts: the header with the stamp, whose CRC is left for the seal to mend, then the rest.
pub fn encode(picture: &Picture, settings: FileSettings, stamp: &str) -> Vec<Vec<u8>> {
    let mut rest = unstamped(picture, settings);
    let mut head: Vec<_> = rest.drain(..HEADER_BYTES).collect();
    head.extend(((STAMP_TYPE_AND_KEYWORD.len() - TYPE_BYTES + stamp.len()) as u32).to_be_bytes());
    head.extend([STAMP_TYPE_AND_KEYWORD, stamp.as_bytes(), &[0; CRC_BYTES]].concat());
    vec![head, rest]
}

fn unstamped(picture: &Picture, settings: FileSettings) -> Vec<u8> {
    let straight = picture.alpha.as_ref().map(|alpha| unpremultiplied(picture, alpha));
    let (depth, mut codes) = match settings.png_bits {
        16 => (png::BitDepth::Sixteen, view::to_srgb16(straight.as_ref().unwrap_or(picture), settings.view)),
        _ => (png::BitDepth::Eight, view::to_srgb8(straight.as_ref().unwrap_or(picture), settings.view)),
    };
    if let Some(alpha) = &picture.alpha {
        codes = with_alpha(&codes, alpha, settings.png_bits);
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width, picture.height);
    encoder.set_color(if picture.alpha.is_some() { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_depth(depth);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&codes)?;
        writer.finish()
    });
    written.expect("the size is right, and memory takes every write");
    file
}

/// A PNG's colours are not premultiplied.
fn unpremultiplied(picture: &Picture, alpha: &[f32]) -> Picture {
    let divide =
        |(pixel, &alpha): (&[f32; 3], &f32)| pixel.map(|it| if alpha > 0.0 { (it / alpha).min(f32::MAX) } else { 0.0 });
    Picture { pixels: picture.pixels.iter().zip(alpha).map(divide).collect(), alpha: None, ..*picture }
}

fn with_alpha(codes: &[u8], alpha: &[f32], bits: u8) -> Vec<u8> {
    let (bytes, opaque) = (usize::from(bits / 8), ((1 << bits) - 1) as f32);
    let mut all = Vec::with_capacity(4 * bytes * alpha.len());
    for (colour, alpha) in codes.chunks(3 * bytes).zip(alpha) {
        all.extend_from_slice(colour);
        all.extend_from_slice(&((alpha * opaque + 0.5) as u16).to_be_bytes()[2 - bytes..]);
    }
    all
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let (length, chunk) = head.get(HEADER_BYTES..)?.split_first_chunk()?;
    let start = head.len() - chunk.strip_prefix(STAMP_TYPE_AND_KEYWORD)?.len();
    Some(start..head.len() - chunk.len() + TYPE_BYTES + u32::from_be_bytes(*length) as usize)
}

pub fn mend_stamp_crc(head: &mut [u8], span: Range<usize>) {
    let crc = crc32fast::hash(&head[span.start - STAMP_TYPE_AND_KEYWORD.len()..span.end]);
    head[span.end..].iter_mut().zip(crc.to_be_bytes()).for_each(|(stored, byte)| *stored = byte);
}
