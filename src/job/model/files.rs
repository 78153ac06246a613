//! The settings that shape a job's files but not its sums.

use super::choice::choice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileSettings {
    /// These three are for every format but EXR.
    pub view: View,
    pub channels: Channels,
    /// In codes, from the least that is added to the most.
    pub dither: f32,
    pub exr_half: bool,
    pub exr_compression: ExrCompression,
    pub exr_color_space: ColorSpace,
    /// 8 or 16.
    pub png_bits: u8,
    pub tiff_bits: u8,
    /// From 1 to 100.
    pub jpeg_quality: u8,
}

impl Default for FileSettings {
    fn default() -> Self {
        Self {
            view: View::Srgb,
            channels: Channels::Auto,
            dither: 1.0,
            exr_half: false,
            exr_compression: ExrCompression::Zip,
            exr_color_space: ColorSpace::Rec709,
            png_bits: 8,
            tiff_bits: 8,
            jpeg_quality: 92,
        }
    }
}

choice! {
    /// How radiance becomes a picture on a display.
    View { Srgb = "srgb", Agx = "agx", PbrNeutral = "pbr-neutral", Scene = "scene" }
}

choice! {
    /// `Auto` has alpha only where the film does. A format with no alpha leaves it out.
    Channels { Auto = "auto", Grey = "grey", Rgb = "rgb", Rgba = "rgba" }
}

choice! {
    /// In the order of OpenEXR's codes for them.
    ExrCompression {
        None = "none", Rle = "rle", Zips = "zips", Zip = "zip", Piz = "piz",
        Pxr24 = "pxr24", B44 = "b44", B44a = "b44a", Dwaa = "dwaa", Dwab = "dwab",
    }
}

choice! {
    /// Both are linear.
    ColorSpace { Rec709 = "rec709", AcesCg = "acescg" }
}
