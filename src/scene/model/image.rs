//! Decoded texture images.

use std::collections::BTreeMap;

use glam::{Vec2, Vec4};
use half::f16;
use half::vec::HalfBitsVecExt;
use rayon::prelude::*;

use crate::scene::limits::MAX_FACTOR;

/// What a texture shows.
pub type Image = Tiled<Bitmap>;

#[derive(Clone, Debug, PartialEq)]
pub enum Tiled<T> {
    Single(T),
    /// At least one tile, by its [`udim_index`]. Each covers one unit square of texture coordinates.
    Udim(BTreeMap<u32, T>),
}

/// Rows from the top. In a colour slot, integers are sRGB and floats are linear Rec. 709. In any other, both are data.
#[derive(Clone, Debug, PartialEq)]
pub struct Bitmap {
    /// At least 1.
    pub width: u32,
    /// At least 1.
    pub height: u32,
    /// Grey, grey and alpha, RGB or RGBA. Only floats come in threes.
    pub channels: usize,
    pub texels: Texels,
}

/// The channels of each texel in turn. Floats are finite, and within [`MAX_FACTOR`].
#[derive(Clone, Debug, PartialEq)]
pub enum Texels {
    U8(Vec<u8>),
    U16(Vec<u16>),
    Half(Vec<f16>),
    Float(Vec<f32>),
}

/// The type of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    U8,
    U16,
    Half,
    Float,
}

/// The number of the tile whose index is 0.
pub const FIRST_UDIM: u32 = 1001;
pub const UDIM_COLUMNS: u32 = 10;
pub const UDIM_ROWS: u32 = 100;

/// The tile that has these coordinates. Tiles count to the right and then up, while V points down.
pub fn udim_index(uv: Vec2) -> Option<u32> {
    let (column, row) = (uv.x, 1.0 - uv.y);
    let is_inside = (0.0..UDIM_COLUMNS as f32).contains(&column) && (0.0..UDIM_ROWS as f32).contains(&row);
    is_inside.then(|| row as u32 * UDIM_COLUMNS + column as u32)
}

impl<T> Tiled<T> {
    pub fn tiles(&self) -> Vec<&T> {
        match self {
            Tiled::Single(tile) => vec![tile],
            Tiled::Udim(tiles) => tiles.values().collect(),
        }
    }

    /// A single image repeats in every tile.
    pub(in crate::scene) fn tile(&self, index: u32) -> Option<&T> {
        match self {
            Tiled::Single(tile) => Some(tile),
            Tiled::Udim(tiles) => tiles.get(&index),
        }
    }

    pub(in crate::scene) fn map<U>(self, mut change: impl FnMut(T) -> U) -> Tiled<U> {
        match self {
            Tiled::Single(tile) => Tiled::Single(change(tile)),
            Tiled::Udim(tiles) => Tiled::Udim(tiles.into_iter().map(|(index, tile)| (index, change(tile))).collect()),
        }
    }
}

impl Depth {
    pub fn is_float(self) -> bool {
        matches!(self, Depth::Half | Depth::Float)
    }
}

impl Bitmap {
    /// Gives integer RGB an alpha, so that a kernel loads whole words.
    pub fn new(width: u32, height: u32, channels: usize, texels: Texels) -> Bitmap {
        fn with_alpha<T: Copy>(rgb: &[T], opaque: T) -> Vec<T> {
            rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, opaque]).collect::<Vec<_>>().into_flattened()
        }
        let (channels, texels) = match (channels, texels) {
            (3, Texels::U8(rgb)) => (4, Texels::U8(with_alpha(&rgb, u8::MAX))),
            (3, Texels::U16(rgb)) => (4, Texels::U16(with_alpha(&rgb, u16::MAX))),
            other => other,
        };
        Bitmap { width, height, channels, texels }
    }

    /// From the RGBA of each texel's index. Grey is taken from green.
    pub(in crate::scene) fn from_fn(
        [width, height]: [u32; 2],
        channels: usize,
        depth: Depth,
        texel: impl Fn(usize) -> Vec4 + Sync,
    ) -> Bitmap {
        fn fill<T: bytemuck::Pod + Send>(
            count: usize,
            kept: &[usize],
            texel: impl Fn(usize) -> Vec4 + Sync,
            encode: fn(f32) -> T,
        ) -> Vec<T> {
            let mut values = bytemuck::zeroed_vec(count * kept.len());
            values.par_chunks_mut(kept.len()).enumerate().with_min_len(4096).for_each(|(index, values)| {
                let rgba = texel(index);
                values.iter_mut().zip(kept).for_each(|(value, &channel)| *value = encode(rgba[channel]));
            });
            values
        }
        let (count, kept) = (width as usize * height as usize, [&[1][..], &[1, 3], &[0, 1, 2], &[0, 1, 2, 3]]);
        let kept = kept[channels - 1];
        let half = |value: f32| f16::from_f32(value).clamp(f16::MIN, f16::MAX).to_bits();
        let float = |value: f32| value.clamp(-MAX_FACTOR, MAX_FACTOR);
        let texels = match depth {
            Depth::U8 => Texels::U8(fill(count, kept, texel, |value| (value * 255.0 + 0.5) as u8)),
            Depth::U16 => Texels::U16(fill(count, kept, texel, |value| (value * 65535.0 + 0.5) as u16)),
            Depth::Half => Texels::Half(fill(count, kept, texel, half).reinterpret_into()),
            Depth::Float => Texels::Float(fill(count, kept, texel, float)),
        };
        Bitmap::new(width, height, channels, texels)
    }

    pub fn depth(&self) -> Depth {
        match self.texels {
            Texels::U8(_) => Depth::U8,
            Texels::U16(_) => Depth::U16,
            Texels::Half(_) => Depth::Half,
            Texels::Float(_) => Depth::Float,
        }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub fn texel_count(&self) -> usize {
        self.width as usize * self.height as usize
    }

    pub fn is_grey(&self) -> bool {
        self.channels < 3
    }

    pub fn has_alpha(&self) -> bool {
        self.channels.is_multiple_of(2)
    }

    /// RGBA as it is stored, with integers from 0 to 1.
    pub fn texel(&self, index: usize) -> Vec4 {
        let value = |channel: usize| {
            let at = index * self.channels + channel;
            match &self.texels {
                Texels::U8(values) => f32::from(values[at]) / 255.0,
                Texels::U16(values) => f32::from(values[at]) / 65535.0,
                Texels::Half(values) => values[at].to_f32(),
                Texels::Float(values) => values[at],
            }
        };
        let alpha = if self.has_alpha() { value(self.channels - 1) } else { 1.0 };
        if self.is_grey() {
            Vec4::splat(value(0)).with_w(alpha)
        } else {
            Vec4::new(value(0), value(1), value(2), alpha)
        }
    }

    /// The texel at these fractions of the width and height. The image repeats.
    pub(in crate::scene) fn nearest(&self, at: Vec2) -> Vec4 {
        let cell = |at: f32, size: u32| (libm::floorf(at * size as f32) as i64).rem_euclid(size.into()) as usize;
        self.texel(cell(at.y, self.height) * self.width as usize + cell(at.x, self.width))
    }
}

pub(in crate::scene) fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) }
}
