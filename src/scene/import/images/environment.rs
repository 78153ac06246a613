//! Environment maps, from an image of any format.

use std::path::Path;

use glam::Vec3;
use rayon::prelude::*;

use super::formats;
use super::source::Reading;
use crate::scene::EnvironmentMap;
use crate::scene::error::{Context, Result};
use crate::scene::import::files;
use crate::scene::limits::MAX_FACTOR;
use crate::scene::source::ImportFeature;

/// Alpha is left out.
pub fn read(path: &Path) -> Result<(EnvironmentMap, Reading)> {
    let (bytes, hash) = files::read(path)?;
    let decoded = formats::decode(&bytes, &files::extension(path), false).at(|| path.display())?;
    drop(bytes);
    let mut reading = Reading { files: vec![(path.to_owned(), hash)], ..Reading::default() };
    let decoded = reading.note_warnings(decoded, &path.display().to_string());
    reading.note_use_as_color(&decoded);
    reading.features.extend(decoded.overflowed.then_some(ImportFeature::InfiniteEnvironment));

    let (bitmap, decode) = (&decoded.bitmap, decoded.space.decoder(decoded.bitmap.depth()));
    let texel = |index| decode(bitmap.texel(index)).min(Vec3::splat(MAX_FACTOR));
    let texels = (0..bitmap.texel_count()).into_par_iter().map(texel).collect();
    Ok((EnvironmentMap { width: bitmap.width, height: bitmap.height, texels }, reading))
}
