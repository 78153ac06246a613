//! An image as its file has it.

use half::f16;

use crate::scene::error::Result;
use crate::scene::import::images::color::ColorSpace;
use crate::scene::limits::MAX_FACTOR;
use crate::scene::{Bitmap, Texels};

#[derive(Clone, Debug)]
pub struct Decoded {
    pub bitmap: Bitmap,
    pub space: ColorSpace,
    pub is_premultiplied: bool,
    /// The file has only red and green, as some normal maps do.
    pub lacks_blue: bool,
    /// Some texel was infinite.
    pub overflowed: bool,
    /// What the reader had to guess.
    pub warning: Option<String>,
    /// The same, where it matters only if the image is used as a colour.
    pub color_warning: Option<String>,
}

impl From<Bitmap> for Decoded {
    fn from(bitmap: Bitmap) -> Decoded {
        Decoded {
            bitmap,
            space: ColorSpace::default(),
            is_premultiplied: false,
            lacks_blue: false,
            overflowed: false,
            warning: None,
            color_warning: None,
        }
    }
}

impl Decoded {
    /// A colour space that cannot be followed is no reason to refuse the image.
    pub(super) fn in_space(self, space: Result<ColorSpace>) -> Decoded {
        let usual = if self.bitmap.depth().is_float() { "linear Rec. 709" } else { "sRGB" };
        match space {
            Ok(space) => Decoded { space, ..self },
            Err(why) => {
                let warning = format!("{why}, but it is read as {usual}; if its colours are wrong, convert it to that");
                Decoded { color_warning: Some(warning), ..self }
            }
        }
    }

    /// NaN becomes 0, and infinity the largest half float, or the image's largest value if that is more. An infinite
    /// float is nearly always a half that overflowed, and the largest float would drown every other light.
    pub fn make_finite(&mut self) {
        match &mut self.bitmap.texels {
            Texels::U8(_) | Texels::U16(_) => {}
            Texels::Half(values) => {
                for value in values.iter_mut().filter(|value| !value.is_finite()) {
                    self.overflowed |= *value == f16::INFINITY;
                    *value = if value.is_nan() { f16::ZERO } else { f16::MAX.copysign(*value) };
                }
            }
            Texels::Float(values) => {
                let finite = values.iter().filter(|value| value.is_finite());
                let largest = finite.fold(f16::MAX.to_f32(), |largest, value| largest.max(value.abs())).min(MAX_FACTOR);
                for value in values {
                    self.overflowed |= *value == f32::INFINITY;
                    // A GPU may flush what is subnormal.
                    *value = if value.abs() >= f32::MIN_POSITIVE { value.clamp(-largest, largest) } else { 0.0 };
                }
            }
        }
    }
}

pub(super) fn damaged() -> &'static str {
    "the image is damaged"
}
