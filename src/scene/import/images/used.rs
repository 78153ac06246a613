//! The images that a library's materials still use once all files are read.

use std::collections::HashMap;

use rayon::prelude::*;

use super::recipe::{Content, Recipe, Source};
use crate::scene::error::{Result, ensure};
use crate::scene::import::Library;
use crate::scene::{Image, Material, Notice};

/// Refuses the textures whose files are missing or, if the library skips those, takes them from their materials.
///
/// Returns the image of each texture that was taken, once for each file that it lacks, but 0 after the first.
pub fn drop_missing(library: &mut Library) -> Result<Vec<u32>> {
    let (mut warnings, mut dropped, skip) = (Vec::new(), Vec::new(), library.skips_missing);
    for slot in library.materials.iter_mut().flat_map(Material::texture_slots) {
        let sources = slot.map_or(Vec::new(), |texture| library.images[texture.image as usize].sources());
        for Source { place, content } in sources {
            if let Content::File(path) = content
                && path.try_exists().is_ok_and(|exists| !exists)
            {
                let missing = format!("{place}: {} is missing", path.display());
                ensure!(skip, "{missing}; put it there, or set `missing_textures: skip` to render without it");
                warnings.push(Notice::Missing(format!("{missing}, and is left out")));
                dropped.push(slot.map_or(0, |texture| texture.image));
                *slot = None;
            }
        }
    }
    warnings.into_iter().for_each(|warning| library.notify(warning));
    Ok(dropped)
}

/// Decodes the images that the materials use, and renumbers the materials' textures to match.
pub fn decode_used(library: &mut Library) -> Result<Vec<Image>> {
    let (mut used, mut numbers) = (Vec::new(), HashMap::new());
    for texture in library.materials.iter_mut().flat_map(Material::textures_mut) {
        let recipe = &library.images[texture.image as usize];
        texture.image = *numbers.entry(recipe.identity().ok_or(texture.image)).or_insert_with(|| {
            used.push(recipe);
            used.len() as u32 - 1
        });
    }
    let decode = |recipe: &&Recipe| {
        let mut read = Vec::new();
        recipe.decode(&mut read).map(|image| (image, read))
    };
    let mut images = Vec::new();
    for decoded in used.par_iter().map(decode).collect::<Vec<_>>() {
        let (image, read) = decoded?;
        read.into_iter().for_each(|(path, content)| library.note_file(&path, content));
        images.push(image);
    }
    Ok(images)
}
