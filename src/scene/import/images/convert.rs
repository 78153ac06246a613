//! From an image as its file has it to what a slot of a material expects.

use glam::{Vec2, Vec3, Vec4};

use super::formats::Decoded;
use crate::scene::Bitmap;
use crate::scene::model::image::Depth;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conversion {
    /// To sRGB if it stays in integers, and else to linear Rec. 709.
    pub color: bool,
    /// From premultiplied alpha.
    pub straight_alpha: bool,
    /// The Z of a normal, from its X and Y.
    pub blue: bool,
}

impl Conversion {
    /// The part of it that would change any of these. Slots for which this is equal share their texels.
    pub fn needed_by(self, tiles: &[&Decoded]) -> Conversion {
        let any = |test: fn(&Decoded) -> bool| tiles.iter().any(|tile| test(tile));
        Conversion {
            color: self.color && any(|tile| !tile.space.is_usual(tile.bitmap.depth())),
            straight_alpha: self.straight_alpha && any(|tile| tile.is_premultiplied && tile.bitmap.has_alpha()),
            blue: self.blue && any(|tile| tile.lacks_blue),
        }
    }

    pub fn apply(self, decoded: Decoded) -> Bitmap {
        let needed = self.needed_by(&[&decoded]);
        let Decoded { mut bitmap, space, .. } = decoded;
        // Integers were multiplied as they are stored, and so before their curve is undone.
        if needed.straight_alpha {
            bitmap = with_straight_alpha(&bitmap);
        }
        if needed.color {
            let depth = if bitmap.depth() == Depth::Float { Depth::Float } else { Depth::Half };
            let is_opaque = (0..bitmap.texel_count()).all(|index| bitmap.texel(index).w == 1.0);
            let channels = if bitmap.is_grey() { 1 } else { 3 } + usize::from(!is_opaque);
            let decode = space.decoder(bitmap.depth());
            bitmap = Bitmap::from_fn(bitmap.size(), channels, depth, |index| {
                let texel = bitmap.texel(index);
                decode(texel).extend(texel.w)
            });
        }
        if needed.blue {
            bitmap = Bitmap::from_fn(bitmap.size(), bitmap.channels, bitmap.depth(), |index| {
                let texel = bitmap.texel(index);
                let slope = Vec2::new(texel.x, texel.y) * 2.0 - 1.0;
                texel.with_z((1.0 - slope.length_squared()).max(0.0).sqrt() * 0.5 + 0.5)
            });
        }
        bitmap
    }
}

/// A clear texel has no colour left, so it takes its neighbours'. Otherwise filtering would darken every edge.
fn with_straight_alpha(premultiplied: &Bitmap) -> Bitmap {
    let [width, height] = premultiplied.size().map(|side| side as usize);
    Bitmap::from_fn(premultiplied.size(), premultiplied.channels, premultiplied.depth(), |index| {
        let (own, x, y) = (premultiplied.texel(index), index % width, index / width);
        let around = |at: usize, size: usize| [(at + size - 1) % size, at, (at + 1) % size];
        let neighbours = around(y, height).into_iter().flat_map(|y| around(x, width).map(|x| y * width + x));
        let covered = neighbours.map(|index| premultiplied.texel(index)).filter(|texel| texel.w > 0.0);
        let source: Vec4 = if own.w > 0.0 { own } else { covered.sum() };
        if source.w > 0.0 { source.truncate() / source.w } else { Vec3::ZERO }.extend(own.w)
    })
}
