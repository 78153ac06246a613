//! Counts the instances and materials of OBJ files, before any is loaded.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use crate::scene::error::Result;
use crate::scene::import::{files, text};
use crate::scene::limits::Totals;
use crate::scene::settings::SceneFile;

/// Each name takes an O, a G or a U, and numbers take none. A file with fewer is left to the checks after loading.
const FEW_NAMES: usize = 1000;

/// Refuses the file if it takes a total over its limit. One that cannot be read is left for the reader to explain.
pub fn count(file: &SceneFile, placements: usize, totals: &mut Totals) -> Result<()> {
    let bytes = file.path.is_file().then(|| std::fs::read(&file.path).ok()).flatten().unwrap_or_default();
    if bytes.iter().filter(|byte| matches!(byte.to_ascii_lowercase(), b'o' | b'g' | b'u')).count() < FEW_NAMES {
        return Ok(());
    }
    // Names are kept as hashes. Two that share one only make the count too low.
    let hasher = RandomState::new();
    let (mut object, mut material) = (hasher.hash_one(files::stem(&file.path)), hasher.hash_one(""));
    let (mut has_objects, mut is_counted) = (false, false);
    let (mut batches, mut materials) = (HashSet::new(), HashSet::new());
    for (_, line) in text::statements(&text::decode(&bytes).unwrap_or_default()) {
        if line.starts_with('v') || (is_counted && line.starts_with('f')) {
            continue;
        }
        let (keyword, name) = text::split_word(&line);
        let is = |known| keyword.eq_ignore_ascii_case(known);
        has_objects |= is("o");
        if is("f") || is("fo") {
            totals.add_instances(placements * usize::from(batches.insert(hasher.hash_one((object, material)))))?;
            totals.add_materials(materials.insert(material).into())?;
            is_counted = true;
        } else if is("usemtl") {
            (material, is_counted) = (hasher.hash_one(if name == "(null)" { "" } else { name }), false);
        } else if !name.is_empty() && (is("o") || (is("g") && !has_objects)) {
            (object, is_counted) = (hasher.hash_one(name), false);
        }
    }
    Ok(())
}
