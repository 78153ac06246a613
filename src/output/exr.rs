//! OpenEXR scan-line files, after "OpenEXR File Layout".
//!
//! We lay the file out ourselves, so that the stamp is the first attribute and the blocks are compressed side by side.
//! ZIP, the default, goes through libdeflate as in OpenEXR's own library, and the other methods through the `exr` crate.

use std::ops::Range;

use exr::meta::attribute::{ChannelDescription, IntegerBounds, LineOrder, SampleType};
use exr::meta::{BlockDescription, header::Header};
use exr::prelude::Compression;
use glam::{Mat3, Vec3};
use half::f16;
use libdeflater::{CompressionLvl, Compressor};
use rayon::prelude::*;

use super::Picture;
use crate::job::{ColorSpace, ExrCompression, FileSettings};

const MAGIC_AND_VERSION: &[u8] = &[0x76, 0x2f, 0x31, 0x01, 2, 0, 0, 0];
const STAMP_NAME_AND_TYPE: &[u8] = b"tilefarm\0string\0";

/// In the file's order, which is alphabetical, each with its place in a pixel. Alpha is 1.
const CHANNELS: [(&str, Option<usize>); 4] = [("A", None), ("B", Some(2)), ("G", Some(1)), ("R", Some(0))];

/// From Rec. 709, with Bradford's adaptation from its white to that of ACES.
pub const TO_ACES_CG: Mat3 = Mat3::from_cols(
    Vec3::new(0.613_097_4, 0.070_193_72, 0.020_615_593),
    Vec3::new(0.339_523_14, 0.916_353_9, 0.109_569_77),
    Vec3::new(0.047_379_45, 0.013_452_398, 0.869_814_63),
);

/// The file in parts: the header with the table of offsets, then each block.
pub fn encode(picture: &Picture, settings: FileSettings, stamp: &str) -> Vec<Vec<u8>> {
    let layout = layout(picture, settings);
    let (width, lines) = (picture.width as usize, layout.compression.scan_lines_per_block());
    let block = |(index, pixels): (usize, &[[f32; 3]])| {
        let bounds = IntegerBounds::new((0, (index * lines) as i32), (width, pixels.len() / width));
        let data = compress(&layout, bounds, interleave(pixels, width, settings));
        let first_line = picture.corner[1] + (index * lines) as u32;
        [&first_line.to_le_bytes(), &(data.len() as u32).to_le_bytes(), &data[..]].concat()
    };
    let mut parts: Vec<_> = picture.pixels.par_chunks(width * lines).enumerate().map(block).collect();
    let mut head = header(picture, settings, stamp);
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

fn header(picture: &Picture, settings: FileSettings, stamp: &str) -> Vec<u8> {
    const HALF: u32 = 1;
    const FLOAT: u32 = 2;
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let floats = |floats: &[f32]| floats.iter().flat_map(|float| float.to_le_bytes()).collect::<Vec<_>>();
    let mut channels = Vec::new();
    for (name, _) in CHANNELS {
        // After the type come a word of flags, and the sampling rates in x and y.
        channels
            .extend([name.as_bytes(), &[0], &words(&[if settings.exr_half { HALF } else { FLOAT }, 0, 1, 1])].concat());
    }
    channels.push(0);
    let [left, top] = picture.corner;
    let data_window = words(&[left, top, left + picture.width - 1, top + picture.height - 1]);
    let display_window = words(&[0, 0, picture.frame.width - 1, picture.frame.height - 1]);
    let (chromaticities, color_space) = match settings.exr_color_space {
        ColorSpace::Rec709 => ([0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290], "lin_rec709_scene"),
        ColorSpace::AcesCg => ([0.713, 0.293, 0.165, 0.830, 0.128, 0.044, 0.32168, 0.33767], "lin_ap1_scene"),
    };
    let attributes: &[(&[u8], &[u8])] = &[
        (STAMP_NAME_AND_TYPE, stamp.as_bytes()),
        (b"channels\0chlist\0", &channels),
        (b"chromaticities\0chromaticities\0", &floats(&chromaticities)),
        (b"colorInteropID\0string\0", color_space.as_bytes()),
        (b"compression\0compression\0", &[settings.exr_compression as u8]),
        (b"dataWindow\0box2i\0", &data_window),
        (b"displayWindow\0box2i\0", &display_window),
        (b"lineOrder\0lineOrder\0", &[0]),
        (b"pixelAspectRatio\0float\0", &floats(&[1.0])),
        (b"screenWindowCenter\0v2f\0", &floats(&[0.0, 0.0])),
        (b"screenWindowWidth\0float\0", &floats(&[1.0])),
    ];
    let mut header = MAGIC_AND_VERSION.to_vec();
    for &(name_and_type, value) in attributes {
        header.extend([name_and_type, &words(&[value.len() as u32]), value].concat());
    }
    header.push(0);
    header
}

/// What the `exr` crate must know of a file to compress its blocks.
fn layout(picture: &Picture, settings: FileSettings) -> Header {
    let compression = match settings.exr_compression {
        ExrCompression::None => Compression::Uncompressed,
        ExrCompression::Rle => Compression::RLE,
        ExrCompression::Zips => Compression::ZIP1,
        ExrCompression::Zip => Compression::ZIP16,
        ExrCompression::Piz => Compression::PIZ,
        ExrCompression::Pxr24 => Compression::PXR24,
        ExrCompression::B44 => Compression::B44,
        ExrCompression::B44a => Compression::B44A,
        ExrCompression::Dwaa => Compression::DWAA(None),
        ExrCompression::Dwab => Compression::DWAB(None),
    };
    let sample_type = if settings.exr_half { SampleType::F16 } else { SampleType::F32 };
    let channels = CHANNELS.iter().map(|&(name, _)| ChannelDescription::new(name, sample_type, false)).collect();
    let header = Header::new("".into(), (picture.width as usize, picture.height as usize), channels);
    header.with_encoding(compression, BlockDescription::ScanLines, LineOrder::Increasing)
}

/// A block's bytes: line by line, and within a line channel by channel.
fn interleave(pixels: &[[f32; 3]], width: usize, settings: FileSettings) -> Vec<u8> {
    fn arrange<const N: usize>(pixels: &[[f32; 3]], width: usize, bytes: impl Fn(f32) -> [u8; N]) -> Vec<u8> {
        let mut raw = vec![[0; N]; pixels.len() * CHANNELS.len()];
        let runs = pixels.chunks(width).flat_map(|line| CHANNELS.map(|(_, place)| (line, place)));
        for (values, (line, place)) in raw.chunks_mut(width).zip(runs) {
            match place {
                Some(place) => values.iter_mut().zip(line).for_each(|(value, pixel)| *value = bytes(pixel[place])),
                None => values.fill(bytes(1.0)),
            }
        }
        raw.into_flattened()
    }
    let convert = |&pixel: &[f32; 3]| (TO_ACES_CG * Vec3::from(pixel)).min(Vec3::MAX).into();
    let converted: Option<Vec<_>> =
        (settings.exr_color_space == ColorSpace::AcesCg).then(|| pixels.iter().map(convert).collect());
    let pixels = converted.as_deref().unwrap_or(pixels);
    if settings.exr_half {
        // An infinity would spread through every filter of a composite.
        arrange(pixels, width, |value| f16::from_f32(value.min(f16::MAX.to_f32_const())).to_le_bytes())
    } else {
        arrange(pixels, width, f32::to_le_bytes)
    }
}

fn compress(layout: &Header, bounds: IntegerBounds, raw: Vec<u8>) -> Vec<u8> {
    match layout.compression {
        Compression::ZIP1 | Compression::ZIP16 => zip(&raw).unwrap_or(raw),
        // Readers take a block of its full size as raw, so one that will not compress is still right.
        other => other.compress_image_section_to_le(layout, raw.clone(), bounds).unwrap_or(raw),
    }
}

/// `None` if it is no smaller.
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
