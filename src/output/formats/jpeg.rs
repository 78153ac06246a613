//! JPEG files: no chroma subsampling, tagged in Exif if they are sRGB, with the stamp as the first comment.

use std::ops::Range;

use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;

use crate::output::view::Codes;

/// The start of the image, and the JFIF segment.
const HEADER_BYTES: usize = 20;
const LENGTH_BYTES: usize = 2;

/// An Exif segment that says only that the colour space is sRGB.
const SRGB_TAG: &[u8] = b"\xFF\xE1\x00\x34Exif\0\0MM\x00\x2A\0\0\0\x08\
    \x00\x01\x87\x69\x00\x04\0\0\0\x01\0\0\0\x1A\0\0\0\0\
    \x00\x01\xA0\x01\x00\x03\0\0\0\x01\x00\x01\0\0\0\0\0\0";
const COMMENT: &[u8] = b"\xFF\xFE";

/// The file in parts: the header with the stamp, then the rest.
pub fn encode(codes: &Codes, quality: u8, stamp: &str) -> Vec<Vec<u8>> {
    let mut rest = plain(&codes.bytes, codes.width, codes.height, quality);
    let mut head: Vec<_> = rest.drain(..HEADER_BYTES).collect();
    let length = u16::try_from(LENGTH_BYTES + stamp.len()).expect("a stamp fits in a comment");
    let tag = if codes.is_srgb { SRGB_TAG } else { &[] };
    head.extend([tag, COMMENT, &length.to_be_bytes(), stamp.as_bytes()].concat());
    vec![head, rest]
}

/// `codes` are of grey, or of red, green and blue.
pub fn plain(codes: &[u8], width: u32, height: u32, quality: u8) -> Vec<u8> {
    let mut file = Vec::new();
    let is_grey = codes.len() == width as usize * height as usize;
    let channels = if is_grey { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 };
    let written = JpegEncoder::new_with_quality(&mut file, quality).encode(codes, width, height, channels);
    written.expect("the size is within a JPEG's, and memory takes every write");
    file
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let segments = head.get(HEADER_BYTES..)?;
    let (length, text) =
        segments.strip_prefix(SRGB_TAG).unwrap_or(segments).strip_prefix(COMMENT)?.split_first_chunk()?;
    let start = head.len() - text.len();
    Some(start..start + usize::from(u16::from_be_bytes(*length)).checked_sub(LENGTH_BYTES)?)
}
