//! Material overrides. They come before images are decoded, so a texture that is replaced is never read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::Vec4;

use super::asset::PlacedAsset;
use crate::scene::error::{Result, no_such};
use crate::scene::graph::animation::{Target, Track};
use crate::scene::import::Library;
use crate::scene::import::images::Recipe;
use crate::scene::settings::MaterialOverride;
use crate::scene::wildcard::select;
use crate::scene::{AlphaMode, Material, Texture};

/// Each value replaces all that the files say of it: the factor, its texture and its animation.
///
/// Returns how many materials each one changed.
pub fn override_materials(
    changes: &[MaterialOverride],
    assets: &mut [PlacedAsset],
    library: &mut Library,
) -> Result<Vec<usize>> {
    let names = library.materials.iter().map(|each| each.name.as_str());
    let named = select(changes.iter().map(|change| &change.name), names.clone());
    if let Some(change) = changes.iter().find(|change| named[&change.name].is_empty()) {
        return Err(no_such("material", &change.name, names));
    }
    let mut tracks: HashMap<usize, Vec<_>> = HashMap::new();
    for (asset, PlacedAsset { graph, .. }) in assets.iter().enumerate().filter(|_| !changes.is_empty()) {
        for (track, Track { target, .. }) in graph.tracks.iter().enumerate() {
            if let Target::Material(index, set) = *target {
                tracks.entry(index).or_default().push((asset, track, set));
            }
        }
    }
    let (mut whitened, mut is_colored) = (HashMap::new(), vec![false; library.materials.len()]);
    let mut overruled = vec![HashSet::new(); assets.len()];
    for change in changes {
        for &index in &named[&change.name] {
            let cutout = cutout(change, index, &mut whitened, library);
            let material = &mut library.materials[index];
            apply(change, material);
            material.base_color_texture = cutout.or(material.base_color_texture).filter(|_| change.materialx.is_none());
            is_colored[index] |= change.color.is_some();
            for &(asset, track, set) in tracks.get(&index).into_iter().flatten() {
                overruled[asset].extend(overrules(change, material, set).then_some(track));
            }
        }
    }
    for (asset, overruled) in assets.iter_mut().zip(overruled).filter(|(_, overruled)| !overruled.is_empty()) {
        let mut numbers = 0..;
        Arc::make_mut(&mut asset.graph).tracks.retain(|_| numbers.next().is_some_and(|it| !overruled.contains(&it)));
    }
    if is_colored.contains(&true) {
        whiten_vertices(assets, &is_colored, library);
    }
    Ok(changes.iter().map(|change| named[&change.name].len()).collect())
}

/// What is left of a texture whose colour is replaced: leaves and fences keep their holes.
fn cutout(
    change: &MaterialOverride,
    index: usize,
    whitened: &mut HashMap<u32, u32>,
    library: &mut Library,
) -> Option<Texture> {
    let Material { base_color_texture, alpha_mode, .. } = library.materials[index];
    let texture = base_color_texture.filter(|_| change.color.is_some() && alpha_mode != AlphaMode::Opaque)?;
    let whiten = || library.add_image(Recipe::Alpha(library.images[texture.image as usize].clone().into()));
    Some(Texture { image: *whitened.entry(texture.image).or_insert_with(whiten), ..texture })
}

/// Whether a change would undo what a track sets.
fn overrules(change: &MaterialOverride, material: &Material, set: fn(&mut Material, &[f32])) -> bool {
    let changed = |mut material: Material| {
        apply(change, &mut material);
        material
    };
    let mut animated = changed(material.clone());
    // No change can ask for this value.
    set(&mut animated, &[-1.0; 4]);
    changed(animated.clone()) != animated
}

fn whiten_vertices(assets: &[PlacedAsset], is_named: &[bool], library: &mut Library) {
    let mut is_overridden = vec![false; library.meshes.len()];
    for part in assets.iter().flat_map(|asset| &asset.graph.parts) {
        is_overridden[part.mesh as usize] |= is_named[part.material as usize];
    }
    for mesh in (0..is_overridden.len()).filter(|&mesh| is_overridden[mesh]) {
        library.meshes[mesh].colors.iter_mut().for_each(|color| *color = Vec4::ONE.with_w(color.w));
        let offsets = library.rigs[mesh].morphs.iter_mut().flat_map(|morph| &mut morph.colors);
        offsets.for_each(|offset| *offset *= Vec4::W);
    }
}

fn apply(change: &MaterialOverride, m: &mut Material) {
    if change.materialx.is_some() {
        return *m = Material::plain(&m.name);
    }
    let colors = [
        (change.color, &mut m.base_color, &mut m.base_color_texture),
        (change.emission, &mut m.emissive, &mut m.emissive_texture),
    ];
    for (value, factor, texture) in colors {
        if let Some(value) = value {
            (*factor, *texture) = (value.into(), None);
        }
    }
    let numbers = [
        (change.alpha, &mut m.alpha, &mut None),
        (change.ior, &mut m.ior, &mut None),
        (change.metallic, &mut m.metallic, &mut m.metallic_texture),
        (change.roughness, &mut m.roughness, &mut m.roughness_texture),
        (change.specular, &mut m.specular, &mut m.specular_texture),
        (change.transmission, &mut m.transmission, &mut m.transmission_texture),
        (change.clearcoat, &mut m.clearcoat, &mut m.clearcoat_texture),
    ];
    for (value, factor, texture) in numbers {
        if let Some(value) = value {
            (*factor, *texture) = (value, None);
        }
    }
    m.priority = change.priority.unwrap_or(m.priority);
    if change.emission.is_some() {
        m.emissive_strength = 1.0;
    }
    if let Some(alpha) = change.alpha {
        m.alpha_mode = if alpha < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
    }
    if change.transmission.is_some_and(|share| share > 0.0) {
        // A metal lets nothing through, and glTF's default material is one.
        (m.thickness, m.metallic_texture) = (m.thickness.max(1.0), None);
        m.metallic = change.metallic.unwrap_or(0.0);
    }
    // An unlit material would ignore all of these.
    let MaterialOverride { emission, metallic, roughness, specular, ior, transmission, clearcoat, .. } = *change;
    m.unlit &= emission.is_none() && [metallic, roughness, specular, ior, transmission, clearcoat] == [None; 6];
}
