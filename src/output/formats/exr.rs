//! OpenEXR scan-line files, after "OpenEXR File Layout".
//!
//! We lay the file out ourselves, so that the stamp is the first attribute and the blocks are compressed side by side.
//! ZIP, the default, goes through [`deflate`], and the other methods through the `exr` crate.

use std::ops::Range;

use exr::meta::attribute::{ChannelDescription, IntegerBounds, LineOrder, SampleType};
use exr::meta::{BlockDescription, header::Header};
use exr::prelude::Compression;
use glam::Vec3;
use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;

use super::deflate;
use crate::job::{ColorSpace, ExrCompression, FileSettings};
use crate::output::Picture;
use crate::output::color::TO_ACES_CG;
use crate::output::passes::Layers;

const MAGIC_AND_VERSION: &[u8] = &[0x76, 0x2f, 0x31, 0x01, 2];
/// The flags that follow, for a file whose names are all within 31 bytes and for one with a longer.
const FLAGS: [[u8; 3]; 2] = [[0, 0, 0], [4, 0, 0]];
const STAMP_NAME_AND_TYPE: &[u8] = b"tilefarm\0string\0";

/// One channel of the file.
struct Plane<'a> {
    name: String,
    is_half: bool,
    values: Values<'a>,
}

enum Values<'a> {
    Ones,
    /// From the first pixel's on, with the stride from one to the next.
    Of(&'a [f32], usize),
    /// This one of all the layers' channels.
    Layered(usize),
}

/// The file in parts: the header with the table of offsets, then each block.
pub fn encode(picture: &Picture, layers: &Layers, settings: FileSettings, stamp: &str) -> Vec<Vec<u8>> {
    let convert = |&pixel: &[f32; 3]| (TO_ACES_CG * Vec3::from(pixel)).min(Vec3::MAX).into();
    let converted: Option<Vec<[f32; 3]>> =
        (settings.exr_color_space == ColorSpace::AcesCg).then(|| picture.pixels.par_iter().map(convert).collect());
    let image = converted.as_ref().unwrap_or(&picture.pixels).as_flattened();
    let planes = planes(image, picture.alpha.as_deref(), layers, settings.exr_half);
    let layout = layout(picture, &planes, settings);
    let (width, height) = (picture.width as usize, picture.height as usize);
    let lines = layout.compression.scan_lines_per_block();
    let block = |top: usize| {
        let rows = top..height.min(top + lines);
        let bounds = IntegerBounds::new((0, top as i32), (width, rows.len()));
        let data = compress(&layout, bounds, interleave(&planes, layers, rows, width));
        [&(picture.corner[1] + top as u32).to_le_bytes(), &(data.len() as u32).to_le_bytes(), &data[..]].concat()
    };
    let mut parts: Vec<_> = (0..height).into_par_iter().step_by(lines).map(block).collect();
    let mut head = header(picture, &planes, layers, settings, stamp);
    let mut offset = head.len() + parts.len() * size_of::<u64>();
    for block in &parts {
        head.extend((offset as u64).to_le_bytes());
        offset += block.len();
    }
    parts.insert(0, head);
    parts
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let (length, text) = head
        .strip_prefix(MAGIC_AND_VERSION)?
        .get(FLAGS[0].len()..)?
        .strip_prefix(STAMP_NAME_AND_TYPE)?
        .split_first_chunk()?;
    let start = head.len() - text.len();
    Some(start..start + u32::from_le_bytes(*length) as usize)
}

/// In the file's order, which is alphabetical.
fn planes<'a>(image: &'a [f32], alpha: Option<&'a [f32]>, layers: &Layers, is_half: bool) -> Vec<Plane<'a>> {
    let alpha = alpha.map_or(Values::Ones, |alpha| Values::Of(alpha, 1));
    let mut planes = vec![Plane { name: "A".into(), is_half, values: alpha }];
    for (place, name) in ["R", "G", "B"].into_iter().enumerate() {
        planes.push(Plane { name: name.into(), is_half, values: Values::Of(&image[place..], 3) });
    }
    let channels = layers.layers.iter().flat_map(|layer| layer.channels.iter().map(move |channel| (layer, channel)));
    planes.extend(channels.enumerate().map(|(place, (layer, channel))| Plane {
        name: format!("{}.{channel}", layer.name),
        is_half: is_half && !layer.needs_floats,
        values: Values::Layered(place),
    }));
    planes.sort_by(|a, b| a.name.cmp(&b.name));
    planes
}

fn header(picture: &Picture, planes: &[Plane], layers: &Layers, settings: FileSettings, stamp: &str) -> Vec<u8> {
    const HALF: u32 = 1;
    const FLOAT: u32 = 2;
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let floats = |floats: &[f32]| floats.iter().flat_map(|float| float.to_le_bytes()).collect::<Vec<_>>();
    let mut channels = Vec::new();
    for Plane { name, is_half, .. } in planes {
        // After the type come a word of flags, and the sampling rates in x and y.
        channels.extend([name.as_bytes(), &[0], &words(&[if *is_half { HALF } else { FLOAT }, 0, 1, 1])].concat());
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
        (b"pixelAspectRatio\0float\0", &floats(&[layers.pixel_aspect.unwrap_or(1.0)])),
        (b"screenWindowCenter\0v2f\0", &floats(&[0.0, 0.0])),
        (b"screenWindowWidth\0float\0", &floats(&[1.0])),
    ];
    let has_long_name = planes.iter().any(|plane| plane.name.len() > 31);
    let mut header = [MAGIC_AND_VERSION, &FLAGS[usize::from(has_long_name)]].concat();
    for &(name_and_type, value) in attributes {
        header.extend([name_and_type, &words(&[value.len() as u32]), value].concat());
    }
    for (name, matrix) in &layers.matrices {
        header.extend([name.as_bytes(), b"\0m44f\0", &words(&[size_of_val(matrix) as u32]), &floats(matrix)].concat());
    }
    for (name, text) in &layers.attributes {
        header.extend([name.as_bytes(), b"\0string\0", &words(&[text.len() as u32]), text.as_bytes()].concat());
    }
    header.push(0);
    header
}

/// What the `exr` crate must know of a file to compress its blocks.
fn layout(picture: &Picture, planes: &[Plane], settings: FileSettings) -> Header {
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
    let sample_type = |plane: &Plane| if plane.is_half { SampleType::F16 } else { SampleType::F32 };
    // The crate would take a string for Latin-1, and names are UTF-8.
    let name = |plane: &Plane| exr::meta::attribute::Text::from_slice_unchecked(plane.name.as_bytes());
    let channels = planes.iter().map(|plane| ChannelDescription::new(name(plane), sample_type(plane), false)).collect();
    let header = Header::new("".into(), (picture.width as usize, picture.height as usize), channels);
    header.with_encoding(compression, BlockDescription::ScanLines, LineOrder::Increasing)
}

/// A block's bytes: line by line, and within a line channel by channel.
#[cfg(target_endian = "little")]
fn interleave(planes: &[Plane], layers: &Layers, rows: Range<usize>, width: usize) -> Vec<u8> {
    let line_bytes = |plane: &Plane| width * if plane.is_half { size_of::<f16>() } else { size_of::<f32>() };
    let mut raw = Vec::with_capacity(rows.len() * planes.iter().map(line_bytes).sum::<usize>());
    let (mut layered, mut own) = (vec![0.0; layers.channel_count() * width], vec![0.0; width]);
    let mut halves = vec![f16::ZERO; width];
    for y in rows {
        layers.fill_row(y, width, &mut layered);
        for plane in planes {
            let line = match plane.values {
                Values::Layered(place) => &mut layered[place * width..][..width],
                Values::Ones => {
                    own.fill(1.0);
                    &mut own
                }
                Values::Of(values, stride) => {
                    let pixels = values[y * width * stride..].iter().step_by(stride);
                    own.iter_mut().zip(pixels).for_each(|(place, value)| *place = *value);
                    &mut own
                }
            };
            if plane.is_half {
                // An infinity would spread through every filter of a composite.
                line.iter_mut().for_each(|value| *value = value.min(f16::MAX.to_f32_const()));
                halves.convert_from_f32_slice(line);
                raw.extend_from_slice(bytemuck::cast_slice(halves.reinterpret_cast()));
            } else {
                raw.extend_from_slice(bytemuck::cast_slice(line));
            }
        }
    }
    raw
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
    // The even bytes and then the odd ones, each less the one before it.
    let (pairs, mut deltas) = (raw.as_chunks::<2>().0, vec![0; raw.len()]);
    let (even, odd) = deltas.split_at_mut(pairs.len());
    (even[0], odd[0]) = (pairs[0][0], pairs[0][1].wrapping_sub(pairs[pairs.len() - 1][0]) ^ 128);
    for ((even, odd), (pair, before)) in even[1..].iter_mut().zip(&mut odd[1..]).zip(pairs[1..].iter().zip(pairs)) {
        let (pair, before) = (u16::from_le_bytes(*pair), u16::from_le_bytes(*before));
        (*even, *odd) = (pair.wrapping_sub(before) as u8 ^ 128, (pair >> 8).wrapping_sub(before >> 8) as u8 ^ 128);
    }
    let zipped = deflate::zlib(&deltas);
    (zipped.len() < raw.len()).then_some(zipped)
}
