//! An opened file, which each part of the reader takes.

use std::borrow::Cow;
use std::path::Path;

use super::json::Document;
use crate::scene::error::{Result, ensure, error, no_such};

/// A document with its data at hand.
pub struct File<'a> {
    pub path: &'a Path,
    pub document: &'a Document,
    pub views: Vec<Cow<'a, [u8]>>,
}

/// The index of the element that has this name, or else of the one that has it as its number.
pub fn choose<'a>(kind: &str, name: &str, names: impl ExactSizeIterator<Item = &'a str> + Clone) -> Result<usize> {
    let count = names.len();
    ensure!(count > 0, "there is no {kind} called `{name}`, nor any other");
    let found = names.clone().position(|known| known == name).or(name.parse().ok().filter(|&index| index < count));
    found.ok_or_else(|| error!("{}, or give a number from 0 to {}", no_such(kind, name, names), count - 1))
}
