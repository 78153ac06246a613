//! The keys that shape a job's files but not its sums: the view, the channels and each format's own.

use crate::job::model::{Channels, ColorSpace, ExrCompression, FileSettings, Job, OutputFormat, View};
use crate::job::syntax::{Node, Problem};

/// The most that common readers take.
const JPEG_SIDE: u32 = 65_500;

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
    let bits = |format: &str| {
        let read = |node: &Node| {
            let bits = node.as_integer::<u8>().filter(|bits| matches!(bits, 8 | 16));
            bits.ok_or_else(|| node.problem(format!("`{format}.bits` must be 8 or 16")))
        };
        root.get(format).and_then(|settings| settings.get("bits")).map(read).transpose()
    };
    Ok(FileSettings {
        view: root.choice("view", View::WORDS, View::ALL).unwrap_or(default.view),
        channels: root.choice("channels", Channels::WORDS, Channels::ALL).unwrap_or(default.channels),
        dither: root.number("dither").unwrap_or(default.dither),
        exr_half: exr.and_then(|exr| exr.choice("precision", PRECISIONS, [false, true])).unwrap_or(default.exr_half),
        exr_compression: compression.unwrap_or(default.exr_compression),
        exr_color_space: color_space.unwrap_or(default.exr_color_space),
        png_bits: bits("png")?.unwrap_or(default.png_bits),
        tiff_bits: bits("tiff")?.unwrap_or(default.tiff_bits),
        jpeg_quality: root.get("jpeg").and_then(|jpeg| jpeg.integer("quality")).unwrap_or(default.jpeg_quality),
    })
}
