//! Small JPEGs of frames, for reports.

use std::path::Path;

use ::exr::math::Vec2;
use glam::{Mat3, Vec3};
use image::{DynamicImage, RgbImage};

use super::color::TO_ACES_CG;
use super::formats::jpeg;
use super::{Picture, view};
use crate::job::{ColorSpace, Job, OutputFormat};

const QUALITY: u8 = 85;

/// A JPEG no larger than `side` either way, from whichever of a frame's outputs can be read.
pub fn of_outputs(job: &Job, frame: i64, side: u32) -> Option<Vec<u8>> {
    let mut outputs: Vec<_> = job.outputs.iter().collect();
    // Files for a display are quicker to read.
    outputs.sort_by_key(|output| output.format == OutputFormat::Exr);
    outputs.into_iter().find_map(|output| match output.format {
        OutputFormat::Exr => of_picture(job, &read_exr(&output.path(frame), job.files.exr_color_space)?, side),
        OutputFormat::Png | OutputFormat::Jpeg => Some(shrunk(image::open(output.path(frame)).ok()?, side)),
    })
}

pub fn of_picture(job: &Job, picture: &Picture, side: u32) -> Option<Vec<u8>> {
    let codes = view::to_srgb8(picture, job.files.view);
    Some(shrunk(RgbImage::from_raw(picture.width, picture.height, codes)?.into(), side))
}

/// The picture in a frame's first EXR.
pub fn read_linear(job: &Job, frame: i64) -> Option<Picture> {
    let exr = job.outputs.iter().find(|output| output.format == OutputFormat::Exr)?;
    read_exr(&exr.path(frame), job.files.exr_color_space)
}

fn read_exr(path: &Path, color_space: ColorSpace) -> Option<Picture> {
    let to_rec709 = if color_space == ColorSpace::AcesCg { TO_ACES_CG.inverse() } else { Mat3::IDENTITY };
    let blank = |size: Vec2<usize>, _: &_| {
        Picture::whole(size.width() as u32, size.height() as u32, vec![[0.0; 3]; size.area()])
    };
    let set = move |picture: &mut Picture, at: Vec2<usize>, (r, g, b, _): (f32, f32, f32, f32)| {
        picture.pixels[at.y() * picture.width as usize + at.x()] = (to_rec709 * Vec3::new(r, g, b)).into();
    };
    Some(::exr::prelude::read_first_rgba_layer_from_file(path, blank, set).ok()?.layer_data.channel_data.pixels)
}

fn shrunk(image: DynamicImage, side: u32) -> Vec<u8> {
    let image = if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image }.into_rgb8();
    jpeg::plain(&image, image.width(), image.height(), QUALITY)
}
