//! Environment maps: OpenEXR, Radiance HDR, and ordinary sRGB images.

use std::io::Cursor;
use std::path::Path;

use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers};
use glam::{Mat3, Vec3};
use image::DynamicImage;

use super::{primaries, recipe};
use crate::scene::EnvironmentMap;
use crate::scene::error::{Context, Result};
use crate::scene::import::files;
use crate::scene::limits::{MAX_FACTOR, check_image};
use crate::scene::model::image::srgb_to_linear;

/// The map, and the hash of its file.
pub fn read(path: &Path) -> Result<(EnvironmentMap, blake3::Hash)> {
    let (bytes, hash) = files::read(path)?;
    let map = match bytes.starts_with(&exr::meta::magic_number::BYTES) {
        true => from_exr(&bytes),
        false => recipe::decode(&bytes, &files::extension(path)).map(|image| (from_image(image), None)),
    };
    let (mut map, to_rec709) = map.at(|| path.display())?;
    // Lossy compression leaves negative texels beside the sun, and half floats overflow to infinity inside it.
    let brightest = map.texels.iter().flat_map(Vec3::to_array).filter(|value| value.is_finite()).fold(0.0, f32::max);
    for texel in &mut map.texels {
        *texel = texel.map(|value| if value > 0.0 { value.min(brightest).min(MAX_FACTOR) } else { 0.0 });
        if let Some(matrix) = to_rec709 {
            *texel = (matrix * *texel).clamp(Vec3::ZERO, Vec3::splat(MAX_FACTOR));
        }
    }
    Ok((map, hash))
}

/// The map as it is stored, and the way to Rec. 709 if it has other primaries.
fn from_exr(bytes: &[u8]) -> Result<(EnvironmentMap, Option<Mat3>)> {
    let unreadable = || "cannot read R, G and B channels from the OpenEXR image";
    for header in MetaData::read_from_buffered(bytes, false).at(unreadable)?.headers {
        check_image(header.layer_size.width(), header.layer_size.height())?;
    }
    let blank = |size: exr::math::Vec2<usize>, _: &_| EnvironmentMap {
        width: size.width() as u32,
        height: size.height() as u32,
        texels: bytemuck::zeroed_vec(size.area()),
    };
    let set = |map: &mut EnvironmentMap, at: exr::math::Vec2<usize>, rgb: (f32, f32, f32)| {
        map.texels[at.y() * map.width as usize + at.x()] = rgb.into();
    };
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().rgb_channels(blank, set);
    let image = reader.first_valid_layer().all_attributes().from_buffered(Cursor::new(bytes)).at(unreadable)?;
    let to_rec709 = image
        .attributes
        .chromaticities
        .map(|it| primaries::to_rec709([it.red, it.green, it.blue, it.white].map(|point| [point.x(), point.y()])));
    Ok((image.layer_data.channel_data.pixels, to_rec709.transpose()?.flatten()))
}

fn from_image(image: DynamicImage) -> EnvironmentMap {
    let (width, height) = (image.width(), image.height());
    let texels = match image {
        DynamicImage::ImageRgb32F(linear) => linear.pixels().map(|pixel| Vec3::from(pixel.0)).collect(),
        encoded => {
            let linear: Vec<f32> = (0..=u16::MAX).map(|code| srgb_to_linear(f32::from(code) / 65535.0)).collect();
            encoded.into_rgb16().pixels().map(|pixel| pixel.0.map(|code| linear[usize::from(code)]).into()).collect()
        }
    };
    EnvironmentMap { width, height, texels }
}
