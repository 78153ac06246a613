//! A scene's images as one buffer of texels, and the list of ways in which a frame's materials use them.

use std::collections::HashMap;
use std::io;
use std::ops::BitOr;
use std::sync::OnceLock;

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};
use half::slice::HalfFloatSliceExt;

use crate::kernel::layout::{self, Features, TexelGrid, UdimTile};
use crate::pack::Buffer;
use crate::scene::{Bitmap, Image, Shared, Texels, Texture, Tiled, UvTransform, Wrap};
use crate::shader::ImageUse;

/// The bytes of a [`layout::Tables`], from scripts/generate/material_tables.cpp.
const TABLES: &[u8; size_of::<layout::Tables>()] = include_bytes!("tables.bin");
/// The bytes of a [`layout::LobeTables`], from scripts/generate/lobe_tables.cpp.
const LOBE_TABLES: &[u8; size_of::<layout::LobeTables>()] = include_bytes!("lobe_tables.bin");

/// What the materials read beside their own values.
#[derive(Debug)]
pub struct Textures {
    /// For `SLOT_TEXELS`: every bitmap, and then the tables of the UDIM sets.
    pub texels: Buffer,
    /// For `SLOT_TABLES`.
    pub tables: Buffer,
    images: Vec<PackedImage>,
}

#[derive(Clone, Debug)]
struct PackedImage {
    image: Shared<Image>,
    /// Of its texels, or of its table of tiles.
    grid: TexelGrid,
    /// The `TEXTURE_` flags that say how it is stored.
    flags: u32,
    /// Those of all its tiles.
    tile_flags: u32,
    mean_colour: OnceLock<Vec3>,
}

impl Textures {
    pub fn new(images: &[Shared<Image>]) -> io::Result<Self> {
        // Blender's files often have several copies of an image, as `wood.png.001`.
        let mut places = HashMap::new();
        let mut distinct = Vec::new();
        for image in images {
            places.entry(image.id()).or_insert_with(|| {
                distinct.push(image);
                distinct.len() - 1
            });
        }
        let bitmaps = || distinct.iter().flat_map(|image| image.tiles());
        let words = |bitmap: &Bitmap| bytes_of(bitmap).len().div_ceil(4);
        let texel_words: usize = bitmaps().map(words).sum();
        let tables_start = texel_words.next_multiple_of(align_of::<UdimTile>() / 4);
        let (mut offset, mut tables, mut packed) = (0, Vec::new(), Vec::new());
        let mut place = |bitmap: &Bitmap| {
            let grid = TexelGrid { offset: offset as u64, width: bitmap.width, height: bitmap.height };
            offset += words(bitmap);
            UdimTile { grid, flags: storage_flags(bitmap), unused: [0; 3] }
        };
        for &image in &distinct {
            let (grid, flags) = match &**image {
                Tiled::Single(bitmap) => (place(bitmap).grid, storage_flags(bitmap)),
                Tiled::Udim(tiles) => {
                    let (first, width) = (tables.len(), layout::UDIM_COLUMNS);
                    let height = tiles.keys().last().map_or(0, |last| last / width + 1);
                    tables.extend((0..width * height).map(|at| tiles.get(&at).map_or(UdimTile::zeroed(), &mut place)));
                    let offset = (tables_start + first * size_of::<UdimTile>() / 4) as u64;
                    (TexelGrid { offset, width, height }, layout::TEXTURE_UDIM)
                }
            };
            let tile_flags = image.tiles().into_iter().map(storage_flags).fold(0, BitOr::bitor);
            packed.push(PackedImage { image: image.clone(), grid, flags, tile_flags, mean_colour: OnceLock::new() });
        }
        let zeros = |count: usize| &[0_u8; align_of::<UdimTile>()][..count];
        let texels = bitmaps().flat_map(|it| [bytes_of(it), zeros(4 * words(it) - bytes_of(it).len())]);
        let tail = [zeros(4 * (tables_start - texel_words)), bytemuck::cast_slice(&tables)];
        let texels = Buffer::joined(texels.chain(tail.into_iter().filter(|_| !tables.is_empty())))?;
        let images = images.iter().map(|image| packed[places[&image.id()]].clone()).collect();
        Ok(Self { images, texels, tables: Buffer::joined::<u8>([&TABLES[..], &LOBE_TABLES[..]])? })
    }

    /// The mean of a colour image in linear light, over its whole range; of a set, the mean of its tiles'. A channel is
    /// 0 only if no texel has any light in it.
    pub(super) fn mean_colour(&self, image: u32) -> Vec3 {
        let PackedImage { image, mean_colour, .. } = &self.images[image as usize];
        *mean_colour.get_or_init(|| {
            let mean = image.tiles().into_iter().map(mean_of).sum::<DVec3>() / image.tiles().len() as f64;
            mean.map(|mean| if mean > 0.0 { mean.max(f32::MIN_POSITIVE.into()) } else { 0.0 }).as_vec3()
        })
    }
}

fn bytes_of(bitmap: &Bitmap) -> &[u8] {
    match &bitmap.texels {
        Texels::U8(values) => values,
        Texels::U16(values) => bytemuck::cast_slice(values),
        Texels::Half(values) => bytemuck::cast_slice(values.reinterpret_cast()),
        Texels::Float(values) => bytemuck::cast_slice(values),
    }
}

fn storage_flags(bitmap: &Bitmap) -> u32 {
    let depth = match bitmap.texels {
        Texels::U8(_) => 0,
        Texels::U16(_) => layout::TEXTURE_16_BIT,
        Texels::Half(_) => layout::TEXTURE_HALF,
        Texels::Float(_) => layout::TEXTURE_FLOAT,
    };
    depth | bits_where([(layout::TEXTURE_GREY, bitmap.is_grey()), (layout::TEXTURE_NO_ALPHA, !bitmap.has_alpha())])
}

fn mean_of(bitmap: &Bitmap) -> DVec3 {
    let start = std::mem::offset_of!(layout::Tables, srgb);
    let linear: [f32; 256] = bytemuck::pod_read_unaligned(&TABLES[start..start + size_of::<[f32; 256]>()]);
    let light = |at: usize| match &bitmap.texels {
        Texels::U8(codes) => linear[usize::from(codes[at])],
        Texels::U16(codes) => linear[usize::from(codes[at].div_ceil(257))],
        Texels::Half(values) => values[at].to_f32().max(0.0),
        Texels::Float(values) => values[at].max(0.0),
    };
    let channels = if bitmap.is_grey() { [0; 3] } else { [0, 1, 2] };
    let texel = |index: usize| Vec3::from(channels.map(|it| light(index * bitmap.channels + it))).as_dvec3();
    (0..bitmap.texel_count()).map(texel).sum::<DVec3>() / bitmap.texel_count() as f64
}

/// What a map's values may be, and what they are where a UDIM set has no tile.
#[derive(Clone, Copy)]
pub(super) struct MapRange {
    flag: u32,
    fallback: [f32; 4],
}

impl MapRange {
    /// `map` is a `MAP_` place. Only what shines may exceed 1, so that no bounce gains energy.
    pub fn of(map: u32, is_unlit: bool) -> Self {
        let unit = |fallback| Self { flag: layout::TEXTURE_UNIT_RANGE, fallback };
        let radiance = |fallback| Self { flag: layout::TEXTURE_NOT_NEGATIVE, fallback };
        match map {
            layout::MAP_EMISSION => radiance([0.0, 0.0, 0.0, 1.0]),
            layout::MAP_COLOUR if is_unlit => radiance([1.0; 4]),
            layout::MAP_NORMAL | layout::MAP_COAT_NORMAL => unit([0.5, 0.5, 1.0, 1.0]),
            layout::MAP_ANISOTROPY => unit([1.0, 0.5, 1.0, 1.0]),
            _ => unit([1.0; 4]),
        }
    }
}

/// The contents of `SLOT_TEXTURES`. Equal uses share an entry, which lets a kernel read two maps in one look-up.
#[derive(Default)]
pub(super) struct TextureList {
    pub entries: Vec<layout::Texture>,
    places: HashMap<[u8; size_of::<layout::Texture>()], u32>,
    /// Of all the entries and their tiles.
    flags: u32,
}

impl TextureList {
    /// For an image that a shader reads. Its instruction says how to filter it.
    pub fn place_of_use(&mut self, image: &ImageUse, textures: &Textures) -> u32 {
        self.place_of(&Texture::new(image.image), MapRange { flag: 0, fallback: [0.0; 4] }, textures)
    }

    pub fn place_of(&mut self, texture: &Texture, range: MapRange, textures: &Textures) -> u32 {
        let image = &textures.images[texture.image as usize];
        let entry = pack_texture(texture, range, image);
        self.flags |= entry.flags | image.tile_flags;
        *self.places.entry(bytemuck::cast(entry)).or_insert_with(|| {
            self.entries.push(entry);
            self.entries.len() as u32 - 1
        })
    }

    pub fn features(&self) -> Features {
        let features = [
            (layout::FEATURE_TEXTURE_FLAGS, layout::TEXTURE_BASIC_FLAGS),
            (layout::FEATURE_GREY_TEXTURES, layout::TEXTURE_GREY),
            (layout::FEATURE_FLOAT_TEXTURES, layout::TEXTURE_HALF | layout::TEXTURE_FLOAT),
            (layout::FEATURE_UDIM, layout::TEXTURE_UDIM),
        ];
        bits_where(features.map(|(feature, flags)| (feature, self.flags & flags != 0)))
    }
}

fn pack_texture(texture: &Texture, range: MapRange, image: &PackedImage) -> layout::Texture {
    let (matrix, is_set) = (texture.transform.matrix(), image.flags & layout::TEXTURE_UDIM != 0);
    // A tile's edges do not meet each other.
    let wrap = if is_set { [Wrap::Clamp; 2] } else { texture.wrap };
    layout::Texture {
        grid: image.grid,
        flags: image.flags
            | bits_where([
                (range.flag, image.tile_flags & (layout::TEXTURE_HALF | layout::TEXTURE_FLOAT) != 0),
                (layout::TEXTURE_NEAREST, texture.nearest),
                (layout::TEXTURE_SECOND_UVS, texture.uv_set == 1),
                (layout::TEXTURE_TRANSFORMED, texture.transform != UvTransform::IDENTITY),
                (layout::TEXTURE_CLAMP_U, wrap[0] == Wrap::Clamp),
                (layout::TEXTURE_MIRROR_U, wrap[0] == Wrap::Mirror),
                (layout::TEXTURE_CLAMP_V, wrap[1] == Wrap::Clamp),
                (layout::TEXTURE_MIRROR_V, wrap[1] == Wrap::Mirror),
            ]),
        unused: 0,
        along_u: matrix.x_axis.into(),
        along_v: matrix.y_axis.into(),
        origin: matrix.translation.into(),
        fallback: if is_set { range.fallback } else { [0.0; 4] },
    }
}

/// The union of the bits whose conditions hold.
pub(super) fn bits_where<T: BitOr<Output = T> + Default>(choices: impl IntoIterator<Item = (T, bool)>) -> T {
    choices.into_iter().filter(|&(_, holds)| holds).fold(T::default(), |all, (bits, _)| all | bits)
}
