//! Reading a finished frame's picture back.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use ::exr::math::Vec2;
use glam::{Mat3, Vec3};
use image::{ImageReader, RgbImage, RgbaImage};
use tiff::decoder::{Decoder, DecodingResult};

use super::Picture;
use super::color::TO_ACES_CG;
use super::view::Display;
use crate::job::{Channels, ColorSpace, Job, Output, OutputFormat};

/// A job's outputs, from the best for a viewer to the worst. A file for a display has the frame's own view and is
/// quicker to read, but a JPEG has lost detail.
pub fn by_preference(job: &Job) -> impl Iterator<Item = &Output> {
    let mut outputs: Vec<_> = job.outputs.iter().collect();
    outputs.sort_by_key(|it| {
        (it.is_denoised != job.denoise, it.format == OutputFormat::Exr, it.format == OutputFormat::Jpeg)
    });
    outputs.into_iter()
}

/// As a display shows it, over black.
pub fn shown(job: &Job, output: &Output, frame: i64) -> Option<RgbImage> {
    let path = output.path(frame);
    let straight = match output.format {
        OutputFormat::Exr => return show(job, &read_exr(&path, job.files.exr_color_space)?),
        OutputFormat::Tiff => read_tiff(&path)?,
        OutputFormat::Png | OutputFormat::Jpeg | OutputFormat::Bmp => {
            let mut reader = ImageReader::open(path).ok()?;
            reader.no_limits();
            reader.decode().ok()?.into_rgba8()
        }
    };
    let over_black =
        |&[r, g, b, alpha]: &[u8; 4]| [r, g, b].map(|it| ((u16::from(it) * u16::from(alpha) + 127) / 255) as u8);
    RgbImage::from_raw(
        straight.width(),
        straight.height(),
        straight.as_chunks().0.iter().flat_map(over_black).collect(),
    )
}

pub fn show(job: &Job, picture: &Picture) -> Option<RgbImage> {
    let mut display = Display::of(job, None);
    display.channels = Channels::Rgb;
    RgbImage::from_raw(picture.width, picture.height, display.encode(picture, 8).bytes)
}

/// The picture in a frame's first EXR.
pub fn linear(job: &Job, frame: i64) -> Option<Picture> {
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

fn read_tiff(path: &Path) -> Option<RgbaImage> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path).ok()?)).ok()?;
    let (width, height) = decoder.dimensions().ok()?;
    let codes = match decoder.read_image().ok()? {
        DecodingResult::U8(codes) => codes,
        DecodingResult::U16(codes) => codes.into_iter().map(|code| code.to_be_bytes()[0]).collect(),
        _ => return None,
    };
    let channels = codes.len().checked_div(width as usize * height as usize).filter(|&channels| channels > 0)?;
    let rgba = |pixel: &[u8]| [pixel[0], pixel[1 % channels], pixel[2 % channels], *pixel.get(3).unwrap_or(&u8::MAX)];
    RgbaImage::from_raw(width, height, codes.chunks_exact(channels).flat_map(rgba).collect())
}
