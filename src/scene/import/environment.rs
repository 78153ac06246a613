//! Environment maps: OpenEXR, Radiance HDR, and ordinary sRGB images.

use std::io::Cursor;
use std::path::Path;

use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers};
use glam::Vec3;
use image::DynamicImage;

use super::{files, images};
use crate::scene::EnvironmentMap;
use crate::scene::error::{Context, Result};
use crate::scene::image::srgb_to_linear;
use crate::scene::limits::{MAX_FACTOR, check_image};

/// The map, and the hash of its file.
pub fn read(path: &Path) -> Result<(EnvironmentMap, blake3::Hash)> {
    let (bytes, hash) = files::read(path)?;
    let is_exr = bytes.starts_with(&exr::meta::magic_number::BYTES);
    let map = if is_exr { from_exr(&bytes) } else { images::decode(&bytes, &files::extension(path)).map(from_image) };
    let mut map = map.at(|| path.display())?;
    // Lossy compression leaves negative texels beside the sun, and half floats overflow to infinity inside it.
    let brightest = map.texels.iter().flat_map(Vec3::to_array).filter(|value| value.is_finite()).fold(0.0, f32::max);
    for texel in &mut map.texels {
        *texel = texel.map(|value| if value > 0.0 { value.min(brightest).min(MAX_FACTOR) } else { 0.0 });
    }
    Ok((map, hash))
}

fn from_exr(bytes: &[u8]) -> Result<EnvironmentMap> {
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
    Ok(image.layer_data.channel_data.pixels)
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
