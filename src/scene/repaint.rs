//! The manifest's changes to materials.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec4;

use super::animation::{Target, Track};
use super::error::{Result, no_such};
use super::hash::ContentHash;
use super::import::Library;
use super::import::images::Recipe;
use super::pose::Prop;
use super::wildcard::matches;
use super::{AlphaMode, Material, Texture};
use crate::job::MaterialOverride;

/// Each value replaces all that the files say of it: the factor, its texture and its animation.
pub fn repaint(changes: &[MaterialOverride], props: &mut [Prop], library: &mut Library) -> Result<()> {
    let mut whitened = HashMap::new();
    for change in changes {
        let is_named: Vec<bool> = library.materials.iter().map(|each| matches(&change.name, &each.name)).collect();
        if !is_named.contains(&true) {
            return Err(no_such("material", &change.name, library.materials.iter().map(|each| each.name.as_str())));
        }
        library.hash.text("material", &change.name);
        for index in (0..is_named.len()).filter(|&index| is_named[index]) {
            let cutout = cutout(change, index, &mut whitened, library);
            let material = &mut library.materials[index];
            apply(change, material, &mut library.hash);
            material.base_color_texture = cutout.or(material.base_color_texture);
        }
        for prop in props.iter_mut() {
            let is_kept = |track: &Track| match track.target {
                Target::Material(index, set) if is_named[index] => !overrules(change, &library.materials[index], set),
                _ => true,
            };
            if !prop.graph.tracks.iter().all(is_kept) {
                Arc::make_mut(&mut prop.graph).tracks.retain(is_kept);
            }
        }
        if change.color.is_some() {
            whiten_vertices(props, &is_named, library);
        }
    }
    Ok(())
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
        apply(change, &mut material, &mut ContentHash::default());
        material
    };
    let mut animated = changed(material.clone());
    // No change can ask for this value.
    set(&mut animated, &[-1.0; 4]);
    changed(animated.clone()) != animated
}

fn whiten_vertices(props: &[Prop], is_named: &[bool], library: &mut Library) {
    let mut is_painted = vec![false; library.meshes.len()];
    for part in props.iter().flat_map(|prop| &prop.graph.parts) {
        is_painted[part.mesh as usize] |= is_named[part.material as usize];
    }
    for mesh in (0..is_painted.len()).filter(|&mesh| is_painted[mesh]) {
        library.meshes[mesh].colors.iter_mut().for_each(|color| *color = Vec4::ONE.with_w(color.w));
        let offsets = library.shapes[mesh].rig.morphs.iter_mut().flat_map(|morph| &mut morph.colors);
        offsets.for_each(|offset| *offset *= Vec4::W);
    }
}

fn apply(change: &MaterialOverride, m: &mut Material, hash: &mut ContentHash) {
    let colors = [
        ("color", change.color, &mut m.base_color, &mut m.base_color_texture),
        ("emission", change.emission, &mut m.emissive, &mut m.emissive_texture),
    ];
    for (key, value, factor, texture) in colors {
        if let Some(value) = value {
            hash.numbers(key, &value);
            (*factor, *texture) = (value.into(), None);
        }
    }
    let numbers = [
        ("alpha", change.alpha, &mut m.alpha, &mut None),
        ("ior", change.ior, &mut m.ior, &mut None),
        ("metallic", change.metallic, &mut m.metallic, &mut m.metallic_texture),
        ("roughness", change.roughness, &mut m.roughness, &mut m.roughness_texture),
        ("specular", change.specular, &mut m.specular, &mut m.specular_texture),
        ("transmission", change.transmission, &mut m.transmission, &mut m.transmission_texture),
        ("clearcoat", change.clearcoat, &mut m.clearcoat, &mut m.clearcoat_texture),
    ];
    for (key, value, factor, texture) in numbers {
        if let Some(value) = value {
            hash.numbers(key, &[value]);
            (*factor, *texture) = (value, None);
        }
    }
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
