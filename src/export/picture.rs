//! The images of a frame.

use serde::Deserialize;

use super::arrays::{Array, Scalar};
use super::error::Fault;
use super::rna::Rna;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Image {
    pub name: String,
    pub hash: String,
    pub data: Rna,
    /// Whether the tiles' numbers are UDIMs.
    pub tiled: bool,
    /// Whether it was inside the source.
    pub packed: bool,
    /// Empty if the image is missing.
    pub tiles: Vec<Tile>,
}

/// It has either a file or pixels.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Tile {
    pub number: u32,
    pub color_space: ColorSpace,
    pub file: Option<ImageFile>,
    pub pixels: Option<Pixels>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColorSpace {
    Srgb,
    Linear,
    /// Not colour, so its alpha is a channel like the others.
    Data,
    /// sRGB if it has colours of eight bits, and else linear.
    Auto,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ImageFile {
    pub bytes: Array,
    pub extension: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pixels {
    pub width: u32,
    pub height: u32,
    /// RGBA, in bytes or floats, with the bottom row first.
    pub values: Array,
    pub premultiplied: bool,
}

impl Image {
    /// Whether a shader decodes the texels that are held as integers.
    pub fn may_be_srgb(&self) -> bool {
        self.tiles.iter().any(|tile| matches!(tile.color_space, ColorSpace::Srgb | ColorSpace::Auto))
    }

    /// Otherwise alpha is ignored, or is a channel like the others.
    pub fn alpha_is_coverage(&self) -> bool {
        !matches!(self.data.text("alpha_mode"), Some("NONE" | "CHANNEL_PACKED"))
            && self.tiles.iter().all(|tile| tile.color_space != ColorSpace::Data)
    }
}

impl Tile {
    pub(super) fn check(&self) -> Fault {
        match (&self.file, &self.pixels) {
            (Some(file), None) => file.bytes.check("bytes", Scalar::U8, 1, None),
            (None, Some(Pixels { width, height, values, .. })) => {
                let scalar = if values.scalar == Scalar::U8 { Scalar::U8 } else { Scalar::F32 };
                values.check("values", scalar, 4, Some(*width as usize * *height as usize))
            }
            _ => Err(format!("tile {} needs either `file` or `pixels`", self.number)),
        }
    }
}
