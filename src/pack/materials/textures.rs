//! A scene's images as one buffer of texels, and the list of ways in which a frame's materials use them.

use std::collections::HashMap;
use std::io;
use std::ops::BitOr;
use std::sync::OnceLock;

use glam::Vec3;

use crate::kernel::layout::{self, TexelGrid};
use crate::pack::Buffer;
use crate::scene::{Image, Shared, Texels, Texture, UvTransform, Wrap};

/// The bytes of a [`layout::Tables`], from scripts/generate/material_tables.cpp.
const TABLES: &[u8; size_of::<layout::Tables>()] = include_bytes!("tables.bin");

/// What the materials read beside their own values.
#[derive(Debug)]
pub struct Textures {
    /// For `SLOT_TEXELS`.
    pub texels: Buffer,
    /// For `SLOT_TABLES`.
    pub tables: Buffer,
    images: Vec<PackedImage>,
}

#[derive(Debug)]
struct PackedImage {
    grid: TexelGrid,
    is_16_bit: bool,
    mean_colour: OnceLock<Vec3>,
}

impl Textures {
    pub fn new(images: &[Shared<Image>]) -> io::Result<Self> {
        let mut offset = 0;
        let packed = images.iter().map(|image| {
            let grid = TexelGrid { offset, width: image.width, height: image.height };
            offset += bytes_of(image).len() as u64 / 4;
            PackedImage { grid, is_16_bit: matches!(image.texels, Texels::Rgba16(_)), mean_colour: OnceLock::new() }
        });
        Ok(Self {
            images: packed.collect(),
            texels: Buffer::joined(images.iter().map(|image| bytes_of(image)))?,
            tables: Buffer::new(TABLES)?,
        })
    }

    /// The mean of an sRGB image, in linear light. A channel is 0 only if it is 0 in every texel.
    pub(super) fn mean_colour(&self, image: u32) -> Vec3 {
        let image = &self.images[image as usize];
        *image.mean_colour.get_or_init(|| {
            let count = image.grid.width as usize * image.grid.height as usize;
            let bytes = &self.texels.bytes()[image.grid.offset as usize * 4..];
            if image.is_16_bit {
                let texels: &[[u16; 4]] = bytemuck::cast_slice(&bytes[..count * 8]);
                mean_of_srgb(texels.iter().map(|texel| texel.map(|code| code.div_ceil(257) as u8)))
            } else {
                mean_of_srgb(bytes[..count * 4].as_chunks().0.iter().copied())
            }
        })
    }
}

fn bytes_of(image: &Image) -> &[u8] {
    match &image.texels {
        Texels::Rgba8(texels) => bytemuck::cast_slice(texels),
        Texels::Rgba16(texels) => bytemuck::cast_slice(texels),
    }
}

fn mean_of_srgb(texels: impl ExactSizeIterator<Item = [u8; 4]>) -> Vec3 {
    let start = std::mem::offset_of!(layout::Tables, srgb);
    let linear: [f32; 256] = bytemuck::pod_read_unaligned(&TABLES[start..start + size_of::<[f32; 256]>()]);
    let count = texels.len() as f64;
    let mut sums = [0.0; 3];
    for texel in texels {
        for (sum, code) in sums.iter_mut().zip(texel) {
            *sum += f64::from(linear[usize::from(code)]);
        }
    }
    Vec3::from(sums.map(|sum| (sum / count) as f32))
}

/// The contents of `SLOT_TEXTURES`. Equal uses share an entry, which lets a kernel read two maps in one look-up.
#[derive(Default)]
pub(super) struct TextureList {
    pub entries: Vec<layout::Texture>,
    places: HashMap<[u8; size_of::<layout::Texture>()], u32>,
}

impl TextureList {
    pub fn place_of(&mut self, texture: &Texture, textures: &Textures) -> u32 {
        let entry = pack_texture(texture, &textures.images[texture.image as usize]);
        *self.places.entry(bytemuck::cast(entry)).or_insert_with(|| {
            self.entries.push(entry);
            self.entries.len() as u32 - 1
        })
    }
}

fn pack_texture(texture: &Texture, image: &PackedImage) -> layout::Texture {
    let matrix = texture.transform.matrix();
    layout::Texture {
        grid: image.grid,
        flags: bits_where([
            (layout::TEXTURE_16_BIT, image.is_16_bit),
            (layout::TEXTURE_NEAREST, texture.nearest),
            (layout::TEXTURE_SECOND_UVS, texture.uv_set == 1),
            (layout::TEXTURE_TRANSFORMED, texture.transform != UvTransform::IDENTITY),
            (layout::TEXTURE_CLAMP_U, texture.wrap[0] == Wrap::Clamp),
            (layout::TEXTURE_MIRROR_U, texture.wrap[0] == Wrap::Mirror),
            (layout::TEXTURE_CLAMP_V, texture.wrap[1] == Wrap::Clamp),
            (layout::TEXTURE_MIRROR_V, texture.wrap[1] == Wrap::Mirror),
        ]),
        unused: 0,
        along_u: matrix.x_axis.into(),
        along_v: matrix.y_axis.into(),
        origin: matrix.translation.into(),
    }
}

/// The union of the bits whose conditions hold.
pub(super) fn bits_where<T: BitOr<Output = T> + Default>(choices: impl IntoIterator<Item = (T, bool)>) -> T {
    choices.into_iter().filter(|&(_, holds)| holds).fold(T::default(), |all, (bits, _)| all | bits)
}
