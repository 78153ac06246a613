//! An opened file, which each part of the reader takes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use super::json::Document;
use crate::scene::error::{Result, ensure, error, no_such};

/// A document with its data at hand.
pub struct File<'a> {
    pub path: &'a Path,
    pub document: &'a Document,
    pub views: Vec<Cow<'a, [u8]>>,
    /// The job has asked for it to be read as if it had no KTX2 textures.
    pub ignores_basisu: bool,
    /// The same for thin films.
    pub ignores_iridescence: bool,
}

impl File<'_> {
    pub fn is_from_blender(&self) -> bool {
        self.document.asset.generator.contains("Blender")
    }
}

/// The index of the element that has this name, or else of the one that has it as its number.
pub fn choose<'a>(kind: &str, name: &str, names: impl ExactSizeIterator<Item = &'a str> + Clone) -> Result<usize> {
    Ok(choose_all(kind, &[name], names)?[0])
}

/// The same for each of several.
pub fn choose_all<'a>(
    kind: &str,
    chosen: &[impl AsRef<str>],
    names: impl ExactSizeIterator<Item = &'a str> + Clone,
) -> Result<Vec<usize>> {
    let (count, mut firsts) = (names.len(), HashMap::new());
    names.clone().enumerate().for_each(|(index, name)| _ = firsts.entry(name).or_insert(index));
    let find = |name: &str| {
        ensure!(count > 0, "there is no {kind} called `{name}`, nor any other");
        let found = firsts.get(name).copied().or(name.parse().ok().filter(|&index| index < count));
        found.ok_or_else(|| error!("{}, or give a number from 0 to {}", no_such(kind, name, names.clone()), count - 1))
    };
    chosen.iter().map(|name| find(name.as_ref())).collect()
}
