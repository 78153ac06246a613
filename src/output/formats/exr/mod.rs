//! OpenEXR scan-line files, after "OpenEXR File Layout".
//!
//! We lay the file out ourselves, so that the stamp is the first attribute and the blocks are compressed side by side.

mod block;

use std::ops::Range;

use exr::meta::attribute::{ChannelDescription, LineOrder, SampleType};
use exr::meta::{BlockDescription, header::Header};
use exr::prelude::Compression;
use glam::Vec3;
use rayon::prelude::*;

use self::block::{Block, CHUNK_HEAD, Plane, Values};
use crate::job::{ColorSpace, ExrCompression, FileSettings};
use crate::output::Picture;
use crate::output::color::TO_ACES_CG;
use crate::output::passes::Layers;

const MAGIC_AND_VERSION: &[u8] = &[0x76, 0x2f, 0x31, 0x01, 2];
/// The flags that follow, for a file whose names are all within 31 bytes and for one with a longer.
const FLAGS: [[u8; 3]; 2] = [[0, 0, 0], [4, 0, 0]];
const STAMP_NAME_AND_TYPE: &[u8] = b"tilefarm\0string\0";

/// The file in parts: the header with the table of offsets, then each block.
pub fn encode(picture: &Picture, layers: &Layers, settings: FileSettings, stamp: &str) -> Vec<Vec<u8>> {
    let convert = |&pixel: &[f32; 3]| (TO_ACES_CG * Vec3::from(pixel)).min(Vec3::MAX).into();
    let converted: Option<Vec<[f32; 3]>> =
        (settings.exr_color_space == ColorSpace::AcesCg).then(|| picture.pixels.par_iter().map(convert).collect());
    let image = converted.as_ref().unwrap_or(&picture.pixels);
    let planes = planes(image, picture.alpha.as_deref(), layers, settings.exr_half);
    let layout = layout(picture, &planes, settings);
    let (width, height) = (picture.width as usize, picture.height as usize);
    let lines = layout.compression.scan_lines_per_block();
    let block = |top: usize| {
        let rows = top..height.min(top + lines);
        let mut chunk = Block { planes: &planes, layers, rows, width }.chunk(&layout);
        let head = [picture.corner[1] + top as u32, (chunk.len() - CHUNK_HEAD.len()) as u32];
        chunk[..CHUNK_HEAD.len()].copy_from_slice(head.map(u32::to_le_bytes).as_flattened());
        chunk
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
fn planes<'a>(image: &'a [[f32; 3]], alpha: Option<&'a [f32]>, layers: &Layers, is_half: bool) -> Vec<Plane<'a>> {
    let alpha = alpha.map_or(Values::Ones, Values::Alpha);
    let mut planes = vec![Plane { name: "A".into(), is_half, values: alpha }];
    for (place, name) in ["R", "G", "B"].into_iter().enumerate() {
        planes.push(Plane { name: name.into(), is_half, values: Values::Colour(image, place) });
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
