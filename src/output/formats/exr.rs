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
use multiversion::multiversion;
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
    Alpha(&'a [f32]),
    /// This one of a pixel's three.
    Colour(&'a [[f32; 3]], usize),
    /// This one of all the layers' channels.
    Layered(usize),
}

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
        let data = Block { planes: &planes, layers, rows, width }.compressed(&layout);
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

/// The lines that are compressed together.
struct Block<'a> {
    planes: &'a [Plane<'a>],
    layers: &'a Layers,
    rows: Range<usize>,
    width: usize,
}

impl Block<'_> {
    /// Readers take a block of its full size as raw, so one that will not compress is still right.
    fn compressed(&self, layout: &Header) -> Vec<u8> {
        let bounds = IntegerBounds::new((0, self.rows.start as i32), (self.width, self.rows.len()));
        let compressed = match layout.compression {
            Compression::ZIP1 | Compression::ZIP16 => Some(self.zipped()).filter(|zipped| zipped.len() < self.size()),
            other => other.compress_image_section_to_le(layout, self.raw(), bounds).ok(),
        };
        compressed.unwrap_or_else(|| self.raw())
    }

    fn size(&self) -> usize {
        let value_bytes = |plane: &Plane| if plane.is_half { size_of::<f16>() } else { size_of::<f32>() };
        self.rows.len() * self.width * self.planes.iter().map(value_bytes).sum::<usize>()
    }

    fn raw(&self) -> Vec<u8> {
        let mut raw = Vec::with_capacity(self.size());
        self.for_each_line(|line| raw.extend_from_slice(line));
        raw
    }

    /// ZIP compresses the even bytes and then the odd ones, each less the one before it, plus 128.
    fn zipped(&self) -> Vec<u8> {
        let (mut halves, mut last) = ([(); 2].map(|()| Vec::with_capacity(self.size() / 2)), [128, 0]);
        self.for_each_line(|line| append_differences(line.as_chunks().0, &mut last, &mut halves));
        let [even, mut odd] = halves;
        odd[0] = odd[0].wrapping_sub(last[0]);
        deflate::zlib(&[&even, &odd])
    }

    /// Its bytes: line by line, and within a line channel by channel.
    #[cfg(target_endian = "little")]
    fn for_each_line(&self, mut take: impl FnMut(&[u8])) {
        let Self { planes, layers, width, .. } = *self;
        let (mut layered, mut own) = (vec![0.0; layers.channel_count() * width], vec![0.0; width]);
        let mut halves = vec![f16::ZERO; width];
        for y in self.rows.clone() {
            layers.fill_row(y, width, &mut layered);
            for plane in planes {
                let line = match plane.values {
                    Values::Layered(place) => &mut layered[place * width..][..width],
                    Values::Ones => {
                        own.fill(1.0);
                        &mut own
                    }
                    Values::Alpha(values) => {
                        own.copy_from_slice(&values[y * width..][..width]);
                        &mut own
                    }
                    Values::Colour(pixels, channel) => {
                        pick_channel(&pixels[y * width..], channel, &mut own);
                        &mut own
                    }
                };
                if plane.is_half {
                    // An infinity would spread through every filter of a composite.
                    line.iter_mut().for_each(|value| *value = value.min(f16::MAX.to_f32_const()));
                    halves.convert_from_f32_slice(line);
                    take(bytemuck::cast_slice(halves.reinterpret_cast()));
                } else {
                    take(bytemuck::cast_slice(line));
                }
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn pick_channel(pixels: &[[f32; 3]], channel: usize, line: &mut [f32]) {
    for (value, &[r, g, b]) in line.iter_mut().zip(pixels) {
        *value = if channel == 0 {
            r
        } else if channel == 1 {
            g
        } else {
            b
        };
    }
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn append_differences(pairs: &[[u8; 2]], last: &mut [u8; 2], [even, odd]: &mut [Vec<u8>; 2]) {
    let less = |pair: [u8; 2], before: [u8; 2]| [0, 1].map(|byte| pair[byte].wrapping_sub(before[byte]) ^ 128);
    let start = even.len();
    even.resize(start + pairs.len(), 0);
    odd.resize(start + pairs.len(), 0);
    [even[start], odd[start]] = less(pairs[0], *last);
    let places = even[start + 1..].iter_mut().zip(&mut odd[start + 1..]);
    for ((even, odd), (&pair, &before)) in places.zip(pairs[1..].iter().zip(pairs)) {
        [*even, *odd] = less(pair, before);
    }
    *last = pairs[pairs.len() - 1];
}
