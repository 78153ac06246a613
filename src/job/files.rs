//! The keys that shape a job's files but not its sums: `view`, `exr`, `png` and `jpeg`.

use super::tree::{Node, Problem};
use super::{Job, OutputFormat};

/// The most that common readers take.
const JPEG_SIDE: u32 = 65_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileSettings {
    /// For PNG and JPEG.
    pub view: View,
    pub exr_half: bool,
    pub exr_compression: ExrCompression,
    pub exr_color_space: ColorSpace,
    /// 8 or 16.
    pub png_bits: u8,
    /// From 1 to 100.
    pub jpeg_quality: u8,
}

impl Default for FileSettings {
    fn default() -> Self {
        Self {
            view: View::Srgb,
            exr_half: false,
            exr_compression: ExrCompression::Zip,
            exr_color_space: ColorSpace::Rec709,
            png_bits: 8,
            jpeg_quality: 92,
        }
    }
}

/// An enum, with the word for each variant. Outputs record these words, so they never change.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const WORDS: [&str; Self::ALL.len()] = [$($word),*];
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }
    };
}

pub(super) use choice;

choice! {
    /// How radiance becomes a picture on a display.
    View { Srgb = "srgb", Agx = "agx", PbrNeutral = "pbr-neutral" }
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

pub(super) const PRECISIONS: [&str; 2] = ["float", "half"];

/// `job` has its outputs and its resolution already.
pub(super) fn read(root: &Node, job: &Job) -> Result<FileSettings, Problem> {
    let size = job.window().size;
    let is_too_large = size.width.max(size.height) > JPEG_SIDE;
    if is_too_large && job.outputs.iter().any(|output| output.format == OutputFormat::Jpeg) {
        let message = format!("a JPEG may be at most {JPEG_SIDE} pixels a side; write a PNG instead");
        return Err(root.get("output").unwrap_or(root).problem(message));
    }
    let (exr, default) = (root.get("exr"), FileSettings::default());
    let compression = exr.and_then(|exr| exr.choice("compression", ExrCompression::WORDS, ExrCompression::ALL));
    let color_space = exr.and_then(|exr| exr.choice("color_space", ColorSpace::WORDS, ColorSpace::ALL));
    let bits = root.get("png").and_then(|png| png.get("bits"));
    if let Some(bits) = bits.filter(|bits| !matches!(bits.as_integer::<u8>(), Some(8 | 16))) {
        return Err(bits.problem("`png.bits` must be 8 or 16"));
    }
    Ok(FileSettings {
        view: root.choice("view", View::WORDS, View::ALL).unwrap_or(default.view),
        exr_half: exr.and_then(|exr| exr.choice("precision", PRECISIONS, [false, true])).unwrap_or(default.exr_half),
        exr_compression: compression.unwrap_or(default.exr_compression),
        exr_color_space: color_space.unwrap_or(default.exr_color_space),
        png_bits: bits.and_then(Node::as_integer).unwrap_or(default.png_bits),
        jpeg_quality: root.get("jpeg").and_then(|jpeg| jpeg.integer("quality")).unwrap_or(default.jpeg_quality),
    })
}
