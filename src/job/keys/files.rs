//! The keys that shape a job's files but not its sums: `view`, `exr`, `png` and `jpeg`.

use crate::job::model::{ColorSpace, ExrCompression, FileSettings, Job, OutputFormat, View};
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
