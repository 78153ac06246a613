//! Where a texture image comes from, and decoding it.

use std::borrow::Cow;
use std::io::Cursor;
use std::mem::{Discriminant, discriminant};
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::import::files;
use crate::scene::limits::check_image;
use crate::scene::{Image, Texels};

#[derive(Clone, Debug)]
pub struct Source {
    /// The file and the element that want the image.
    pub place: String,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    File(PathBuf),
    /// Part of a file that is hashed already.
    Embedded(Arc<[u8]>),
}

/// How to get an image that the one material can use.
#[derive(Clone, Debug)]
pub enum Recipe {
    Plain(Source),
    /// Roughness in G, from glossiness in A times a factor.
    Glossiness(Source, f32),
    /// A colour image, or white, with another image's alpha or else its brightness as alpha.
    Cutout {
        color: Option<Source>,
        mask: Source,
    },
    /// A normal map as it is, or one made from a grey map of heights. MTL files use one keyword for both.
    Bump(Source),
    /// White, with the alpha of another.
    Alpha(Box<Recipe>),
}

impl Recipe {
    pub(super) fn sources(&self) -> Vec<&Source> {
        match self {
            Recipe::Plain(source) | Recipe::Bump(source) | Recipe::Glossiness(source, _) => vec![source],
            Recipe::Cutout { color, mask } => color.iter().chain([mask]).collect(),
            Recipe::Alpha(recipe) => recipe.sources(),
        }
    }

    /// What makes two recipes the same, where many materials name one file.
    pub(super) fn identity(&self) -> Option<(Vec<Discriminant<Recipe>>, Vec<&Content>)> {
        let mut steps = match self {
            Recipe::Glossiness(..) => return None,
            Recipe::Alpha(recipe) => recipe.identity()?.0,
            _ => Vec::new(),
        };
        steps.push(discriminant(self));
        let contents: Vec<&Content> = self.sources().into_iter().map(|source| &source.content).collect();
        contents.iter().all(|content| matches!(content, Content::File(_))).then_some((steps, contents))
    }

    pub(super) fn decode(&self, read: &mut Vec<(PathBuf, blake3::Hash)>) -> Result<Image> {
        Ok(match self {
            Recipe::Plain(source) => source.decode(read)?,
            Recipe::Glossiness(source, factor) => {
                let gloss = source.decode(read)?;
                Image::from_fn(gloss.width, gloss.height, |u, v| Vec4::splat(1.0 - factor * gloss.nearest(u, v).w))
            }
            Recipe::Cutout { color, mask } => {
                let color = color.as_ref().map(|color| color.decode(read)).transpose()?;
                cutout(&color.unwrap_or_else(|| Image::from_fn(1, 1, |_, _| Vec4::ONE)), &mask.decode(read)?)?
            }
            Recipe::Bump(source) => {
                let image = source.decode(read)?;
                let is_grey = every(&image, |[r, g, b, _]| r.max(g).max(b) - r.min(g).min(b) < 0.1);
                if is_grey { normals_from_heights(&image) } else { image }
            }
            Recipe::Alpha(recipe) => {
                let mut image = recipe.decode(read)?;
                match &mut image.texels {
                    Texels::Rgba8(texels) => texels.iter_mut().for_each(|texel| texel[..3].fill(u8::MAX)),
                    Texels::Rgba16(texels) => texels.iter_mut().for_each(|texel| texel[..3].fill(u16::MAX)),
                }
                image
            }
        })
    }
}

impl Source {
    fn decode(&self, read: &mut Vec<(PathBuf, blake3::Hash)>) -> Result<Image> {
        let (bytes, place, extension) = match &self.content {
            Content::Embedded(bytes) => (Cow::Borrowed(&bytes[..]), self.place.clone(), String::new()),
            Content::File(path) => {
                let (bytes, hash) = files::read(path).at(|| &self.place)?;
                read.push((path.clone(), hash));
                (Cow::Owned(bytes), format!("{}: {}", self.place, path.display()), files::extension(path))
            }
        };
        let image = decode(&bytes, &extension).at(|| place)?;
        let (width, height, color) = (image.width(), image.height(), image.color());
        let texels = if color.bytes_per_pixel() == color.channel_count() {
            Texels::Rgba8(grouped(image.into_rgba8().into_raw()))
        } else {
            Texels::Rgba16(grouped(image.into_rgba16().into_raw()))
        };
        Ok(Image { width, height, texels })
    }
}

/// Goes by the content, since names often lie. Only TGA needs the extension.
pub fn decode(bytes: &[u8], extension: &str) -> Result<DynamicImage> {
    /// A JPEG spends at least a bit on each block of 8 by 8.
    const MOST_JPEG_PIXELS_PER_BYTE: usize = 8 * 64;
    // A Radiance file opens with the name of its writer, and the decoder knows only one.
    if let Some(rest) = bytes.strip_prefix(b"#?RGBE") {
        return decode(&[b"#?RADIANCE", rest].concat(), extension);
    }
    let format = image::guess_format(bytes).ok().or((extension == "tga").then_some(ImageFormat::Tga));
    let format = format
        .filter(ImageFormat::reading_enabled)
        .ok_or_else(|| error!("it is not a PNG, JPEG, WebP, BMP, TGA or HDR image; convert it to one"))?;
    if format == ImageFormat::Jpeg && is_cut_short_jpeg(bytes) {
        return Err(error!("the JPEG image is cut short; copy it again"));
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let damaged = || "the image is damaged";
    let decoder = reader.into_decoder().at(damaged)?;
    let (width, height) = decoder.dimensions();
    check_image(width as usize, height as usize)?;
    ensure!(
        format != ImageFormat::Jpeg || width as usize * height as usize <= bytes.len() * MOST_JPEG_PIXELS_PER_BYTE,
        "the image is damaged: {} bytes of JPEG cannot hold {width} x {height} pixels",
        bytes.len()
    );
    DynamicImage::from_decoder(decoder).at(damaged)
}

/// The decoder fills in missing rows without a word, so look for the end marker after the last scan's start.
fn is_cut_short_jpeg(bytes: &[u8]) -> bool {
    let mut at = 2;
    // Segments before the first scan carry their lengths, and may hold a thumbnail with an end marker of its own.
    while let Some(&[0xff, marker, high, low]) = bytes.get(at..at + 4) {
        match marker {
            0xda => break,
            0xff => at += 1,
            _ => at += 2 + usize::from(u16::from_be_bytes([high, low])),
        }
    }
    !bytes.get(at..).is_some_and(|scans| scans.windows(2).rev().any(|pair| pair == [0xff, 0xd9]))
}

fn grouped<T: bytemuck::Pod>(channels: Vec<T>) -> Vec<[T; 4]> {
    bytemuck::allocation::cast_slice_box(channels.into_boxed_slice()).into_vec()
}

fn every(image: &Image, test: impl Fn([f32; 4]) -> bool) -> bool {
    match &image.texels {
        Texels::Rgba8(texels) => texels.iter().all(|texel| test(texel.map(|value| f32::from(value) / 255.0))),
        Texels::Rgba16(texels) => texels.iter().all(|texel| test(texel.map(|value| f32::from(value) / 65535.0))),
    }
}

fn cutout(color: &Image, mask: &Image) -> Result<Image> {
    let channel = if every(mask, |[.., alpha]| alpha == 1.0) { 1 } else { 3 };
    let (width, height) = (color.width.max(mask.width), color.height.max(mask.height));
    check_image(width as usize, height as usize)?;
    Ok(Image::from_fn(width, height, |u, v| color.nearest(u, v).with_w(mask.nearest(u, v)[channel])))
}

fn normals_from_heights(heights: &Image) -> Image {
    /// How far white stands above black, as a share of the image's side.
    const DEPTH: f32 = 0.005;
    let (du, dv) = (1.0 / heights.width as f32, 1.0 / heights.height as f32);
    let height = |u, v| heights.nearest(u, v).y * DEPTH;
    Image::from_fn(heights.width, heights.height, |u, v| {
        let right = (height(u + du, v) - height(u - du, v)) / (2.0 * du);
        let up = (height(u, v - dv) - height(u, v + dv)) / (2.0 * dv);
        (Vec3::new(-right, -up, 1.0).normalize() * 0.5 + 0.5).extend(1.0)
    })
}
