//! The images that a library's materials still use once all files are read.

use std::collections::HashMap;

use rayon::prelude::*;

use super::convert::Conversion;
use super::recipe::Recipe;
use super::source::{Content, Reading, Source};
use crate::scene::error::{Result, ensure};
use crate::scene::import::Library;
use crate::scene::model::Role;
use crate::scene::{AlphaMode, Image, Material, Notice};

/// Refuses the textures whose files are missing or, if the library skips those, takes them from their materials.
///
/// Returns the image of each texture that was taken, once for each file that it lacks, but 0 after the first.
pub fn drop_missing(library: &mut Library) -> Result<Vec<u32>> {
    let (mut warnings, mut dropped, skip) = (Vec::new(), Vec::new(), library.skips_missing);
    for slot in library.materials.iter_mut().flat_map(Material::texture_slots) {
        let sources = slot.map_or(Vec::new(), |texture| library.images[texture.image as usize].sources());
        for Source { place, content, .. } in sources {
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
///
/// Each is read once. It becomes several only if its slots need it converted in different ways.
pub fn decode_used(library: &mut Library) -> Result<Vec<Image>> {
    let mut used: Vec<(&Recipe, Vec<Conversion>)> = Vec::new();
    let (mut numbers, mut slots) = (HashMap::new(), Vec::new());
    for material in &mut library.materials {
        let has_alpha = material.alpha_mode != AlphaMode::Opaque;
        for (role, texture) in material.texture_roles().into_iter().filter_map(|(role, it)| Some((role, it.as_mut()?)))
        {
            let recipe = &library.images[texture.image as usize];
            let number = *numbers.entry(recipe.identity().ok_or(texture.image)).or_insert_with(|| {
                used.push((recipe, Vec::new()));
                used.len() - 1
            });
            let conversion = Conversion {
                color: matches!(role, Role::BaseColor | Role::Color),
                // Where alpha cuts nothing out, the colour is as it would be over black.
                straight_alpha: role == Role::BaseColor && has_alpha,
                blue: role == Role::Normal,
            };
            slots.push((texture, number, place_in(&mut used[number].1, conversion)));
        }
    }
    let results: Vec<_> = used.par_iter().map(|(recipe, wanted)| variants(recipe, wanted)).collect();
    let (mut images, mut places, mut readings) = (Vec::new(), Vec::new(), Vec::new());
    for result in results {
        let (variants, chosen, reading) = result?;
        places.push(chosen.iter().map(|variant| (images.len() + variant) as u32).collect::<Vec<_>>());
        images.extend(variants);
        readings.push(reading);
    }
    slots.into_iter().for_each(|(texture, number, conversion)| texture.image = places[number][conversion]);
    for Reading { files, notices, features } in readings {
        files.into_iter().for_each(|(path, content)| library.note_file(&path, content));
        notices.into_iter().for_each(|notice| library.notify(notice));
        library.features.extend(features);
    }
    Ok(images)
}

/// The different images that these conversions make of a recipe's, and which of them each one makes.
fn variants(recipe: &Recipe, wanted: &[Conversion]) -> Result<(Vec<Image>, Vec<usize>, Reading)> {
    let mut reading = Reading::default();
    let decoded = recipe.decode(&mut reading)?;
    if wanted.iter().any(|conversion| conversion.color) {
        decoded.tiles().into_iter().for_each(|tile| reading.note_use_as_color(tile));
    }
    let mut needed = Vec::new();
    let chosen =
        wanted.iter().map(|conversion| place_in(&mut needed, conversion.needed_by(&decoded.tiles()))).collect();
    let copies = std::iter::repeat_n(decoded, needed.len());
    let images = copies.zip(needed).map(|(copy, conversion)| copy.map(|tile| conversion.apply(tile)));
    Ok((images.collect(), chosen, reading))
}

/// Adds it if it is not there.
fn place_in(list: &mut Vec<Conversion>, conversion: Conversion) -> usize {
    list.iter().position(|&known| known == conversion).unwrap_or_else(|| {
        list.push(conversion);
        list.len() - 1
    })
}
