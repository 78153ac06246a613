//! OpenEXR scan-line files with ZIP compression, after "OpenEXR File Layout".
//!
//! We lay the file out ourselves, so that the stamp is the first attribute and the blocks are compressed side by side
//! with libdeflate, as OpenEXR's own library does.

use std::ops::Range;

use libdeflater::{CompressionLvl, Compressor};
use rayon::prelude::*;

use super::Picture;

const MAGIC_AND_VERSION: &[u8] = &[0x76, 0x2f, 0x31, 0x01, 2, 0, 0, 0];
const STAMP_NAME_AND_TYPE: &[u8] = b"tilefarm\0string\0";
const ZIP: u8 = 3;
const ZIP_LINES: usize = 16;
const FLOAT: u32 = 2;

/// In the file's order, which is alphabetical, each with its place in a pixel. Alpha is 1.
const CHANNELS: [(&str, Option<usize>); 4] = [("A", None), ("B", Some(2)), ("G", Some(1)), ("R", Some(0))];

/// The file in parts: the header with the table of offsets, then each block.
pub fn encode(picture: &Picture, stamp: &str) -> Vec<Vec<u8>> {
    let width = picture.width as usize;
    let blocks = picture.pixels.par_chunks(width * ZIP_LINES).enumerate();
    let mut parts: Vec<_> = blocks.map(|(index, pixels)| block(index * ZIP_LINES, pixels, width)).collect();
    let mut head = header(picture, stamp);
    let mut offset = head.len() + parts.len() * size_of::<u64>();
    for block in &parts {
        head.extend((offset as u64).to_le_bytes());
        offset += block.len();
    }
    parts.insert(0, head);
    parts
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let (length, text) =
        head.strip_prefix(MAGIC_AND_VERSION)?.strip_prefix(STAMP_NAME_AND_TYPE)?.split_first_chunk()?;
    let start = head.len() - text.len();
    Some(start..start + u32::from_le_bytes(*length) as usize)
}

fn header(picture: &Picture, stamp: &str) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let floats = |floats: &[f32]| floats.iter().flat_map(|float| float.to_le_bytes()).collect::<Vec<_>>();
    let mut channels = Vec::new();
    for (name, _) in CHANNELS {
        // After the type come a word of flags, and the sampling rates in x and y.
        channels.extend([name.as_bytes(), &[0], &words(&[FLOAT, 0, 1, 1])].concat());
    }
    channels.push(0);
    let window = words(&[0, 0, picture.width - 1, picture.height - 1]);
    let rec709 = floats(&[0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290]);
    let attributes: [(&[u8], &[u8]); 10] = [
        (STAMP_NAME_AND_TYPE, stamp.as_bytes()),
        (b"channels\0chlist\0", &channels),
        (b"chromaticities\0chromaticities\0", &rec709),
        (b"compression\0compression\0", &[ZIP]),
        (b"dataWindow\0box2i\0", &window),
        (b"displayWindow\0box2i\0", &window),
        (b"lineOrder\0lineOrder\0", &[0]),
        (b"pixelAspectRatio\0float\0", &floats(&[1.0])),
        (b"screenWindowCenter\0v2f\0", &floats(&[0.0, 0.0])),
        (b"screenWindowWidth\0float\0", &floats(&[1.0])),
    ];
    let mut header = MAGIC_AND_VERSION.to_vec();
    for (name_and_type, value) in attributes {
        header.extend([name_and_type, &words(&[value.len() as u32]), value].concat());
    }
    header.push(0);
    header
}

fn block(first_line: usize, pixels: &[[f32; 3]], width: usize) -> Vec<u8> {
    let mut raw = vec![[0; 4]; pixels.len() * CHANNELS.len()];
    let runs = pixels.chunks(width).flat_map(|line| CHANNELS.map(|(_, place)| (line, place)));
    for (values, (line, place)) in raw.chunks_mut(width).zip(runs) {
        match place {
            Some(place) => values.iter_mut().zip(line).for_each(|(value, pixel)| *value = pixel[place].to_le_bytes()),
            None => values.fill(1f32.to_le_bytes()),
        }
    }
    let raw = raw.as_flattened();
    let zipped = zip(raw);
    let data = zipped.as_deref().unwrap_or(raw);
    [&(first_line as u32).to_le_bytes(), &(data.len() as u32).to_le_bytes(), data].concat()
}

/// `None` if it is no smaller, since readers take a block of its full size as raw.
fn zip(raw: &[u8]) -> Option<Vec<u8>> {
    let mut split = vec![0; raw.len()];
    let (even, odd) = split.split_at_mut(raw.len() / 2);
    for ((even, odd), pair) in even.iter_mut().zip(odd).zip(raw.as_chunks::<2>().0) {
        [*even, *odd] = *pair;
    }
    let mut deltas = Vec::with_capacity(raw.len());
    deltas.push(split[0]);
    deltas.extend(split[1..].iter().zip(&split).map(|(byte, before)| byte.wrapping_sub(*before).wrapping_add(128)));
    // A render's low bits are noise, in which a longer search finds next to nothing.
    let level = CompressionLvl::new(1).expect("1 is a level");
    let length = Compressor::new(level).zlib_compress(&deltas, &mut split[..raw.len() - 1]).ok()?;
    split.truncate(length);
    Some(split)
}
