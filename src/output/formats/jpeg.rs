//! JPEG files: sRGB with no chroma subsampling, tagged in Exif, with the stamp as the first comment.

use std::ops::Range;

use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;

use crate::job::FileSettings;
use crate::output::{Picture, view};

/// The start of the image, and the JFIF segment.
const HEADER_BYTES: usize = 20;
const LENGTH_BYTES: usize = 2;

/// An Exif segment that says only that the colour space is sRGB, and the marker of a comment.
const TAG_AND_COMMENT: &[u8] = b"\xFF\xE1\x00\x34Exif\0\0MM\x00\x2A\0\0\0\x08\
    \x00\x01\x87\x69\x00\x04\0\0\0\x01\0\0\0\x1A\0\0\0\0\
    \x00\x01\xA0\x01\x00\x03\0\0\0\x01\x00\x01\0\0\0\0\0\0\
    \xFF\xFE";

/// The file in parts: the header with the stamp, then the rest.
pub fn encode(picture: &Picture, settings: FileSettings, stamp: &str) -> Vec<Vec<u8>> {
    let mut rest = plain(&view::to_srgb8(picture, settings.view), picture.width, picture.height, settings.jpeg_quality);
    let mut head: Vec<_> = rest.drain(..HEADER_BYTES).collect();
    let length = u16::try_from(LENGTH_BYTES + stamp.len()).expect("a stamp fits in a comment");
    head.extend([TAG_AND_COMMENT, &length.to_be_bytes(), stamp.as_bytes()].concat());
    vec![head, rest]
}

pub fn plain(rgb: &[u8], width: u32, height: u32, quality: u8) -> Vec<u8> {
    let mut file = Vec::new();
    let written = JpegEncoder::new_with_quality(&mut file, quality).encode(rgb, width, height, ExtendedColorType::Rgb8);
    written.expect("the size is within a JPEG's, and memory takes every write");
    file
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let (length, text) = head.get(HEADER_BYTES..)?.strip_prefix(TAG_AND_COMMENT)?.split_first_chunk()?;
    let start = head.len() - text.len();
    Some(start..start + usize::from(u16::from_be_bytes(*length)).checked_sub(LENGTH_BYTES)?)
}
