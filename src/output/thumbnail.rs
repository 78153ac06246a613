//! Small JPEGs of frames, for reports.

use image::{DynamicImage, RgbImage};

use super::formats::jpeg;
use super::{Picture, read};
use crate::job::Job;

const QUALITY: u8 = 85;

/// A JPEG no larger than `side` either way, from whichever of a frame's outputs can be read.
pub fn of_outputs(job: &Job, frame: i64, side: u32) -> Option<Vec<u8>> {
    read::by_preference(job).find_map(|output| read::shown(job, output, frame)).map(|image| shrunk(image, side))
}

pub fn of_picture(job: &Job, picture: &Picture, side: u32) -> Option<Vec<u8>> {
    read::show(job, picture).map(|image| shrunk(image, side))
}

fn shrunk(image: RgbImage, side: u32) -> Vec<u8> {
    let is_large = image.width().max(image.height()) > side;
    let image = if is_large { DynamicImage::from(image).thumbnail(side, side).into_rgb8() } else { image };
    jpeg::plain(&image, image.width(), image.height(), QUALITY)
}
