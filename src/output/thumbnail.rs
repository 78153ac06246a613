//! Small JPEGs of frames, for reports.

use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, RgbImage};

use super::{Picture, view};
use crate::job::{Job, OutputFormat};

const QUALITY: u8 = 85;

/// A JPEG no larger than `side` either way, from whichever of a frame's outputs can be read.
pub fn of_outputs(job: &Job, frame: u32, side: u32) -> Option<Vec<u8>> {
    let mut outputs: Vec<_> = job.outputs.iter().collect();
    // Files for a display show the frame as the job meant it, and are quicker to read.
    outputs.sort_by_key(|output| output.format == OutputFormat::Exr);
    outputs.into_iter().find_map(|output| match output.format {
        OutputFormat::Exr => of_picture(&read_exr(&output.path(frame))?, side),
        OutputFormat::Png => jpeg(image::open(output.path(frame)).ok()?, side),
    })
}

pub fn of_picture(picture: &Picture, side: u32) -> Option<Vec<u8>> {
    jpeg(RgbImage::from_raw(picture.width, picture.height, view::to_srgb8(picture))?.into(), side)
}

fn read_exr(path: &Path) -> Option<Picture> {
    let blank = |size: exr::math::Vec2<usize>, _: &_| Picture {
        width: size.width() as u32,
        height: size.height() as u32,
        pixels: vec![[0.0; 3]; size.area()],
    };
    let image = exr::prelude::read_first_rgba_layer_from_file(
        path,
        blank,
        |picture, at, (r, g, b, _): (f32, f32, f32, f32)| {
            picture.pixels[at.y() * picture.width as usize + at.x()] = [r, g, b];
        },
    );
    Some(image.ok()?.layer_data.channel_data.pixels)
}

fn jpeg(image: DynamicImage, side: u32) -> Option<Vec<u8>> {
    let image = if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image };
    let mut file = Vec::new();
    JpegEncoder::new_with_quality(&mut file, QUALITY).encode_image(&image.into_rgb8()).ok()?;
    Some(file)
}
