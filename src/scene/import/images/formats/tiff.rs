//! TIFF, and the `.tx` files that hold one: the first image, which is a mip map's largest level.

use std::borrow::Cow;
use std::io::Cursor;

use glam::{Mat3, Vec3, Vec4};
use half::vec::HalfBitsVecExt;
use tiff::TiffError;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;

use super::decoded::Decoded;
use crate::scene::error::{Error, Result, ensure, error};
use crate::scene::import::images::color::tags;
use crate::scene::limits::{MAX_IMAGE_SIDE, check_image};
use crate::scene::model::image::Depth;
use crate::scene::{Bitmap, Texels};

/// Either byte order, of TIFF and of BigTIFF.
pub const MAGIC: [&[u8]; 4] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];

// Photometric interpretations.
const WHITE_IS_ZERO: u16 = 0;
const BLACK_IS_ZERO: u16 = 1;
const RGB: u16 = 2;
const PALETTE: u16 = 3;
const YCBCR: u16 = 6;

const CURE: &str = "save it again as RGB or grey, with ZIP or LZW compression";

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

/// How a file stores its samples.
struct Layout {
    size: [usize; 2],
    samples: usize,
    /// The first few of the samples: its colours, and alpha.
    kept: usize,
    bits: usize,
    is_planar: bool,
}

pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    /// More than any of its compressions reaches.
    const GREATEST_RATIO: usize = 8192;
    let mut reader = open(bytes)?;
    let (width, height) = reader.dimensions().map_err(unreadable)?;
    check_image(width as usize, height as usize)?;
    let mut number = |tag, default| numbers(&mut reader, tag).map(|list| list.first().copied().unwrap_or(default));
    let (model, orientation) = (number(Tag::PhotometricInterpretation, RGB)?, number(Tag::Orientation, 1)?);
    let (samples, bits) = (number(Tag::SamplesPerPixel, 1)?.into(), number(Tag::BitsPerSample, 1)?.into());
    let (format, is_planar) = (number(Tag::SampleFormat, 1)?, number(Tag::PlanarConfiguration, 1)? == 2);
    let is_premultiplied = number(Tag::ExtraSamples, 0)? == 1;

    let colors = match model {
        WHITE_IS_ZERO | BLACK_IS_ZERO | PALETTE => 1,
        RGB | YCBCR => 3,
        _ => return Err(error!("the TIFF image is in CMYK, Lab or another model that is not read; {CURE}")),
    };
    ensure!(samples >= colors, "the image is damaged: it has {samples} channels of {colors}");
    let layout =
        Layout { size: [width as usize, height as usize], samples, kept: samples.min(colors + 1), bits, is_planar };
    let (chunk_width, _) = reader.chunk_dimensions();
    let area = (chunk_width.max(width) as usize) * height as usize;
    ensure!(
        chunk_width as usize <= MAX_IMAGE_SIDE && area * samples * bits / 8 <= bytes.len() * GREATEST_RATIO,
        "the image is damaged: {} bytes of TIFF cannot hold {width} x {height} pixels",
        bytes.len()
    );

    // The library has no palettes, and garbles RGB when it drops an extra channel. As grey, it gives every sample.
    let is_misread = model == PALETTE || (model == RGB && samples > 3);
    let raw = if is_misread { Cow::Owned(relabelled_as_grey(bytes)?) } else { Cow::Borrowed(bytes) };
    let mut raw = open(&raw)?;
    let texels = match (format, bits) {
        (1, 1 | 2 | 4 | 8) => Texels::U8(read(&mut raw, &layout)?),
        (1, 16) => Texels::U16(read(&mut raw, &layout)?),
        (1, 32) => Texels::U16(read::<u32>(&mut raw, &layout)?.into_iter().map(|code| (code >> 16) as u16).collect()),
        (3, 16) => Texels::Half(read::<u16>(&mut raw, &layout)?.reinterpret_into()),
        (3, 32) => Texels::Float(read(&mut raw, &layout)?),
        (3, 64) => Texels::Float(read::<f64>(&mut raw, &layout)?.into_iter().map(|value| value as f32).collect()),
        _ => return Err(error!("the TIFF image has signed or {bits}-bit samples; save it with 8, 16 or 32 bits")),
    };
    let mut bitmap = Bitmap::new(width, height, layout.kept, texels);
    if model == PALETTE {
        bitmap = through_palette(&bitmap, &numbers(&mut reader, Tag::ColorMap)?, bits)?;
    } else if model == YCBCR {
        bitmap = from_ycbcr(&bitmap);
    }
    let profile = reader.find_tag(Tag::IccProfile).ok().flatten().and_then(|value| value.into_u8_vec().ok());
    let space = profile.map(|profile| tags::of_icc(&profile)).unwrap_or_default();
    Ok(Decoded { space, is_premultiplied, ..upright(bitmap, orientation).into() })
}

fn open(bytes: &[u8]) -> Result<Reader<'_>> {
    let mut limits = Limits::default();
    // A whole image may be one strip, which the sizes checked here bound.
    limits.intermediate_buffer_size = bytes.len();
    Ok(Decoder::new(Cursor::new(bytes)).map_err(unreadable)?.with_limits(limits))
}

fn unreadable(cause: TiffError) -> Error {
    match cause {
        TiffError::UnsupportedError(what) => error!("the TIFF image cannot be read: {what}; {CURE}"),
        cause => error!("the image is damaged: {cause}"),
    }
}

fn numbers(reader: &mut Reader, tag: Tag) -> Result<Vec<u16>> {
    Ok(reader.find_tag_unsigned_vec(tag).map_err(unreadable)?.unwrap_or_default())
}

/// A copy whose first directory gives the photometric interpretation as grey.
fn relabelled_as_grey(bytes: &[u8]) -> Result<Vec<u8>> {
    let is_little_endian = bytes[0] == b'I';
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..at.checked_add(length)?)?.iter().map(|&digit| usize::from(digit));
        let append = |number: usize, digit| number << 8 | digit;
        Some(if is_little_endian { digits.rev().fold(0, append) } else { digits.fold(0, append) })
    };
    let place = || {
        let (word, count_length) = if number(2, 2)? == 43 { (8, 8) } else { (4, 2) };
        let directory = number(word, word)?;
        let entries =
            (0..number(directory, count_length)?).map(|entry| directory + count_length + entry * (4 + 2 * word));
        let mut tags = entries.map_while(|entry| Some((entry, number(entry, 2)?)));
        let (entry, _) = tags.find(|&(_, tag)| tag == usize::from(Tag::PhotometricInterpretation.to_u16()))?;
        let length = if number(entry + 2, 2)? == 4 { 4 } else { 2 };
        number(entry + 4 + word, length).map(|_| entry + 4 + word + if is_little_endian { 0 } else { length - 1 })
    };
    let mut copy = bytes.to_vec();
    copy[place().ok_or_else(|| error!("the image is damaged: its first directory is incomplete"))?] =
        BLACK_IS_ZERO as u8;
    Ok(copy)
}

/// Puts the strips or tiles together here, since the library misplaces the tiles of separate planes.
fn read<T: bytemuck::Pod>(reader: &mut Reader, layout: &Layout) -> Result<Vec<T>> {
    let &Layout { size: [width, height], samples, kept, bits, is_planar } = layout;
    let (chunk_width, chunk_height) = reader.chunk_dimensions();
    let [chunk_width, chunk_height] = [chunk_width as usize, chunk_height as usize];
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    let (planes, stored, wanted) = if is_planar { (kept, 1, 1) } else { (1, samples, kept) };
    let mut values: Vec<T> = bytemuck::zeroed_vec(width * height * kept);
    let largest_chunk = (width * height * samples * size_of::<T>()).max(1 << 26);
    for index in 0..planes * down * across {
        let (plane, top, left) =
            (index / (down * across), index / across % down * chunk_height, index % across * chunk_width);
        let chunk = reader.image_chunk_buffer_layout(index as u32).map_err(unreadable)?;
        ensure!(chunk.len <= largest_chunk, "the image is damaged: its tiles are larger than it is");
        let row_bytes = chunk.row_stride.map_or(1, usize::from);
        let mut buffer: Vec<T> = bytemuck::zeroed_vec(chunk.len.div_ceil(size_of::<T>()));
        reader.read_chunk_bytes(index as u32, bytemuck::cast_slice_mut(&mut buffer)).map_err(unreadable)?;
        for (y, row) in (top..height).zip(bytemuck::cast_slice::<T, u8>(&buffer).chunks_exact(row_bytes)) {
            let row = if bits < 8 { Cow::Owned(unpacked(row, bits)) } else { Cow::Borrowed(row) };
            let places = values[(y * width + left) * kept..][..chunk_width.min(width - left) * kept].chunks_mut(kept);
            for (place, texel) in places.zip(bytemuck::cast_slice::<u8, T>(&row).chunks_exact(stored)) {
                place[plane..plane + wanted].copy_from_slice(&texel[..wanted]);
            }
        }
    }
    Ok(values)
}

/// Samples of 1, 2 or 4 bits, stretched to 8.
fn unpacked(row: &[u8], bits: usize) -> Vec<u8> {
    let white = (1_u8 << bits) - 1;
    let samples = |&byte: &u8| (0..8 / bits).rev().map(move |at| (byte >> (at * bits) & white) * (u8::MAX / white));
    row.iter().flat_map(samples).collect()
}

/// The palette has all the reds, then the greens, then the blues.
fn through_palette(indices: &Bitmap, palette: &[u16], bits: usize) -> Result<Bitmap> {
    ensure!(bits <= 16 && palette.len() == 3 << bits, "the image is damaged: its palette has the wrong length");
    let count = palette.len() / 3;
    Ok(Bitmap::from_fn(indices.size(), 4, Depth::U8, |index| {
        let texel = indices.texel(index);
        let entry = ((texel.x * (count - 1) as f32 + 0.5) as usize).min(count - 1);
        (Vec3::from([0, 1, 2].map(|channel| f32::from(palette[channel * count + entry]))) / 65535.0).extend(texel.w)
    }))
}

/// As JPEG has it.
fn from_ycbcr(stored: &Bitmap) -> Bitmap {
    const TO_RGB: Mat3 = Mat3::from_cols_array(&[1.0, 1.0, 1.0, 0.0, -0.344_136, 1.772, 1.402, -0.714_136, 0.0]);
    const GREY: Vec4 = Vec4::new(0.0, 128.0 / 255.0, 128.0 / 255.0, 0.0);
    Bitmap::from_fn(stored.size(), stored.channels, stored.depth(), |index| {
        let texel = stored.texel(index) - GREY;
        (TO_RGB * texel.truncate()).extend(texel.w)
    })
}

fn upright(stored: Bitmap, orientation: u16) -> Bitmap {
    if !(2..=8).contains(&orientation) {
        return stored;
    }
    let is_transposed = orientation > 4;
    let (flips_x, flips_y) = (matches!(orientation, 2 | 3 | 7 | 8), matches!(orientation, 3 | 4 | 6 | 7));
    let [width, height] = stored.size().map(|side| side as usize);
    let size = if is_transposed { [stored.height, stored.width] } else { stored.size() };
    Bitmap::from_fn(size, stored.channels, stored.depth(), |index| {
        let (x, y) = if is_transposed { (index / height, index % height) } else { (index % width, index / width) };
        stored.texel(if flips_y { height - 1 - y } else { y } * width + if flips_x { width - 1 - x } else { x })
    })
}
