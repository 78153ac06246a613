//! What is wrong with an export.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

/// The message names the file, the place in it and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

pub(super) fn damaged(place: impl Display, fault: impl Display) -> Error {
    Error(format!("{place}: {fault}; the export is damaged, so copy it again, or remove it and export again"))
}

pub(super) fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
    Error(format!("cannot read {}: {cause}; check that the export is whole and can be reached", path.display()))
}

pub(super) fn parse<T: DeserializeOwned>(place: impl Display, json: Value) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|fault| damaged(place, fault))
}

/// What a check found, before its place is known.
pub(super) type Fault = std::result::Result<(), String>;

pub(super) fn check_indices(kind: &str, indices: impl IntoIterator<Item = usize>, count: usize) -> Fault {
    match indices.into_iter().find(|&index| index >= count) {
        Some(index) => Err(format!("it refers to {kind} {index}, and there are {count}")),
        None => Ok(()),
    }
}
