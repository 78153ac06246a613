//! When saved samples may be removed. Every checkpoint and shard that goes, goes through [`remove`].
//!
//! Whatever the reason, two kinds always stay: what another run holds, and what another release wrote.

use super::names::Place;
use super::release::other_release;
use crate::storage::{self, Lock};

/// What a frame's outputs supersede, once they are on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discard {
    Nothing,
    /// The frame's checkpoint, and those that the same outputs had before the scene or a setting changed.
    Checkpoint,
    /// Those, and the shards that the frame was merged from.
    CheckpointAndShards,
}

/// `ours` is the place whose lock the caller holds.
pub(super) fn remove_superseded(ours: &Place, discard: Discard) -> storage::Result<()> {
    if discard == Discard::Nothing {
        return Ok(());
    }
    let is_merged = |other: &Place| {
        discard == Discard::CheckpointAndShards
            && other.shard.is_some()
            && (&other.owner, &other.fingerprint) == (&ours.owner, &ours.fingerprint)
    };
    for other in ours.neighbours()?.iter().filter(|other| is_merged(other) || ours.outdates(other)) {
        if let Some(_lock) = Lock::try_acquire(&other.lock())? {
            remove(other, ours)?;
        }
    }
    remove(ours, ours)
}

/// Removes the checkpoint at `place`, on behalf of the frame at `ours`. The caller holds the locks of both.
pub(super) fn remove(place: &Place, ours: &Place) -> storage::Result<()> {
    match other_release(place, ours.image_version)? {
        Some(_) => Ok(()),
        None => storage::remove(&place.folder()),
    }
}
