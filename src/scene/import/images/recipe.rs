//! Images that are made from those of files, where a format's maps are not the one material's.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};

use glam::{Vec2, Vec3, Vec4};

use super::convert::Conversion;
use super::formats::Decoded;
use super::source::{Content, Reading, Source};
use crate::scene::error::{Context, Result};
use crate::scene::limits::check_image;
use crate::scene::model::image::Depth;
use crate::scene::{Bitmap, Image, Texels, Tiled};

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
        contents.iter().all(|content| !matches!(content, Content::Embedded(_))).then_some((steps, contents))
    }

    pub(super) fn decode(&self, reading: &mut Reading) -> Result<Tiled<Decoded>> {
        Ok(match self {
            Recipe::Plain(source) => source.decode(reading)?,
            Recipe::Glossiness(source, factor) => source.decode(reading)?.map(|Decoded { bitmap: gloss, .. }| {
                let roughness = |index| Vec4::splat(1.0 - factor * gloss.texel(index).w);
                Bitmap::from_fn(gloss.size(), if gloss.is_grey() { 1 } else { 4 }, Depth::U8, roughness).into()
            }),
            Recipe::Cutout { color, mask } => {
                let color = color.as_ref().map(|color| color.decode(reading)).transpose()?;
                color.iter().flat_map(Tiled::tiles).for_each(|tile| reading.note_use_as_color(tile));
                let conversion = Conversion { color: true, straight_alpha: true, blue: false };
                let color = color.map_or(Tiled::Single(white()), |color| color.map(|tile| conversion.apply(tile)));
                cutouts(&color, &mask.decode(reading)?.map(|tile| tile.bitmap)).at(|| &mask.place)?.map(Decoded::from)
            }
            Recipe::Bump(source) => {
                let is_set = matches!(source.content, Content::Udim(_));
                source.decode(reading)?.map(|tile| {
                    let is_grey = |texel: Vec4| texel.truncate().max_element() - texel.truncate().min_element() < 0.1;
                    if every(&tile.bitmap, is_grey) { normals_from_heights(&tile.bitmap, !is_set).into() } else { tile }
                })
            }
            Recipe::Alpha(recipe) => recipe.decode(reading)?.map(|Decoded { bitmap, .. }| {
                let alpha = |index| Vec4::ONE.with_w(bitmap.texel(index).w);
                Bitmap::from_fn(bitmap.size(), if bitmap.is_grey() { 2 } else { 4 }, bitmap.depth(), alpha).into()
            }),
        })
    }
}

fn white() -> Bitmap {
    Bitmap::new(1, 1, 1, Texels::U8(vec![u8::MAX]))
}

fn every(bitmap: &Bitmap, test: impl Fn(Vec4) -> bool) -> bool {
    (0..bitmap.texel_count()).all(|index| test(bitmap.texel(index)))
}

/// As fractions of the width and height.
fn center([width, height]: [u32; 2], index: usize) -> Vec2 {
    let (x, y) = (index % width as usize, index / width as usize);
    (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(width as f32, height as f32)
}

/// A tile that only one of the two has is white, or opaque, in the other.
fn cutouts(color: &Image, mask: &Image) -> Result<Image> {
    let white = white();
    let tile = |index| cutout(color.tile(index).unwrap_or(&white), mask.tile(index).unwrap_or(&white));
    let mut indices = BTreeSet::new();
    for image in [color, mask] {
        if let Tiled::Udim(tiles) = image {
            indices.extend(tiles.keys().copied());
        }
    }
    if indices.is_empty() {
        return tile(0).map(Tiled::Single);
    }
    indices.into_iter().map(|index| Ok((index, tile(index)?))).collect::<Result<_>>().map(Tiled::Udim)
}

fn cutout(color: &Bitmap, mask: &Bitmap) -> Result<Bitmap> {
    let channel = if every(mask, |texel| texel.w == 1.0) { 1 } else { 3 };
    let size = [color.width.max(mask.width), color.height.max(mask.height)];
    check_image(size[0] as usize, size[1] as usize)?;
    let channels = if color.is_grey() && mask.is_grey() { 2 } else { 4 };
    let depth = if color.depth().is_float() { color.depth() } else { Depth::U8 };
    Ok(Bitmap::from_fn(size, channels, depth, |index| {
        let at = center(size, index);
        color.nearest(at).with_w(mask.nearest(at)[channel])
    }))
}

/// A tile of a set does not repeat, so its slopes stop at its edges.
fn normals_from_heights(heights: &Bitmap, repeats: bool) -> Bitmap {
    /// How far white stands above black, as a share of the image's side.
    const DEPTH: f32 = 0.005;
    let size = heights.size();
    let (du, dv) = (1.0 / heights.width as f32, 1.0 / heights.height as f32);
    let (first, last) = (center(size, 0), center(size, heights.texel_count() - 1));
    let height = |at: Vec2| heights.nearest(if repeats { at } else { at.clamp(first, last) }).y * DEPTH;
    Bitmap::from_fn(size, 4, Depth::U8, |index| {
        let at = center(size, index);
        let right = (height(at + Vec2::X * du) - height(at - Vec2::X * du)) / (2.0 * du);
        let up = (height(at - Vec2::Y * dv) - height(at + Vec2::Y * dv)) / (2.0 * dv);
        (Vec3::new(-right, -up, 1.0).normalize() * 0.5 + 0.5).extend(1.0)
    })
}
