//! One block of an EXR. ZIP, the default, goes through [`deflate`], and the other methods through the `exr` crate.

use std::ops::Range;

use exr::meta::attribute::IntegerBounds;
use exr::meta::header::Header;
use exr::prelude::Compression;
use half::f16;
use half::slice::HalfFloatSliceExt;
use multiversion::multiversion;

use crate::output::formats::deflate;
use crate::output::passes::Layers;

/// Room for the number of a block's first line, and the size of its data.
pub const CHUNK_HEAD: &[u8] = &[0; 8];

/// One channel of the file.
pub struct Plane<'a> {
    pub name: String,
    pub is_half: bool,
    pub values: Values<'a>,
}

pub enum Values<'a> {
    Ones,
    Alpha(&'a [f32]),
    /// This one of a pixel's three.
    Colour(&'a [[f32; 3]], usize),
    /// This one of all the layers' channels.
    Layered(usize),
}

/// The lines that are compressed together.
pub struct Block<'a> {
    pub planes: &'a [Plane<'a>],
    pub layers: &'a Layers,
    pub rows: Range<usize>,
    pub width: usize,
}

impl Block<'_> {
    /// Its data after `CHUNK_HEAD`. Readers take data of its full size as raw, so one that will not compress is still right.
    pub fn chunk(&self, layout: &Header) -> Vec<u8> {
        let bounds = IntegerBounds::new((0, self.rows.start as i32), (self.width, self.rows.len()));
        let headed = |data: Vec<u8>| [CHUNK_HEAD, &data].concat();
        let compressed = match layout.compression {
            Compression::ZIP1 | Compression::ZIP16 => {
                Some(self.zipped()).filter(|chunk| chunk.len() < CHUNK_HEAD.len() + self.size())
            }
            other => other.compress_image_section_to_le(layout, self.raw(), bounds).ok().map(headed),
        };
        compressed.unwrap_or_else(|| headed(self.raw()))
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
        deflate::zlib(&[&even, &odd], CHUNK_HEAD.into())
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
