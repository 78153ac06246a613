//! Small JPEGs of frames, for reports.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use ::exr::math::Vec2;
use glam::{Mat3, Vec3};
use image::{DynamicImage, RgbImage};
use tiff::decoder::{Decoder, DecodingResult};

use super::Picture;
use super::color::TO_ACES_CG;
use super::formats::jpeg;
use super::view::Display;
use crate::job::{Channels, ColorSpace, Job, OutputFormat};

const QUALITY: u8 = 85;

/// A JPEG no larger than `side` either way, from whichever of a frame's outputs can be read.
pub fn of_outputs(job: &Job, frame: i64, side: u32) -> Option<Vec<u8>> {
    let mut outputs: Vec<_> = job.outputs.iter().collect();
    // Files for a display are quicker to read.
    outputs.sort_by_key(|output| output.format == OutputFormat::Exr);
    outputs.into_iter().find_map(|output| match output.format {
        OutputFormat::Exr => of_picture(job, &read_exr(&output.path(frame), job.files.exr_color_space)?, side),
        OutputFormat::Tiff => Some(shrunk(read_tiff(&output.path(frame))?.into(), side)),
        OutputFormat::Png | OutputFormat::Jpeg | OutputFormat::Bmp => {
            Some(shrunk(image::open(output.path(frame)).ok()?, side))
        }
    })
}

pub fn of_picture(job: &Job, picture: &Picture, side: u32) -> Option<Vec<u8>> {
    let mut display = Display::of(job, None);
    display.channels = Channels::Rgb;
    let codes = display.encode(picture, 8).bytes;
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

fn read_tiff(path: &Path) -> Option<RgbImage> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path).ok()?)).ok()?;
    let (width, height) = decoder.dimensions().ok()?;
    let codes = match decoder.read_image().ok()? {
        DecodingResult::U8(codes) => codes,
        DecodingResult::U16(codes) => codes.into_iter().map(|code| code.to_be_bytes()[0]).collect(),
        _ => return None,
    };
    let channels = codes.len().checked_div(width as usize * height as usize).filter(|&channels| channels > 0)?;
    let colours = codes.chunks_exact(channels).flat_map(|pixel| [0, 1, 2].map(|at| pixel[at % channels]));
    RgbImage::from_raw(width, height, colours.collect())
}

fn shrunk(image: DynamicImage, side: u32) -> Vec<u8> {
    let image = if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image }.into_rgb8();
    jpeg::plain(&image, image.width(), image.height(), QUALITY)
}
