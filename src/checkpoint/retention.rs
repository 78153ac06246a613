//! The one rule for when saved work may be removed or replaced. docs/saved-work.md has it for users.
//!
//! **Samples go only when whole outputs supersede them, or the user asks.** Outputs supersede a checkpoint or a shard if
//! they are its own job's, of its fingerprint and image version, and have all the samples that the job asks for and
//! that it was saved towards. The user asks with `--restart` or `clean`. Whatever the reason, what a run holds and what
//! is another job's stay.
//!
//! [`may_remove`] decides for checkpoints and shards, and [`fate_of_image`] for a frame's files.

use std::path::Path;

use super::Spec;
use super::names::Place;
use super::provenance::Provenance;
use super::release::other_release;
use crate::storage::{self, Lock};

/// What a checkpoint or a shard is to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// A dead run's lock or folder, with no segment.
    Empty,
    Superseded,
    /// Of another scene or other settings.
    Stale,
    /// Of a frame that is not finished.
    Unfinished,
    /// Of a finished frame, but saved towards more samples than it has.
    Ahead,
    /// Superseded, in a job that keeps its checkpoints.
    Kept,
    OtherRelease,
    /// Stale, or another job's with the same stem. The first release did not record which.
    Unattributed,
    /// Stale, or saved with a file that the scene lacks here.
    MissingAsset,
    /// Saved by the job's manifest, for a frame or an output that the job does not have.
    Orphaned,
    OtherJob,
}

#[derive(Clone, Copy, Debug)]
pub enum Reason<'a> {
    /// The frame's outputs are on disk.
    Written,
    Restart,
    /// With the standings that the user named.
    Clean(&'a [Standing]),
}

pub fn may_remove(standing: Standing, reason: Reason) -> bool {
    use Standing::*;
    match (standing, reason) {
        (OtherJob, _) => false,
        (Empty | Superseded, _) | (Unfinished | Ahead | Kept, Reason::Restart) | (Stale, Reason::Clean(_)) => true,
        (_, Reason::Clean(also)) => also.contains(&standing),
        _ => false,
    }
}

/// A whole image of ours that lies where a new one is to go.
#[derive(Clone, Copy, Debug)]
pub struct OldImage {
    pub same_fingerprint: bool,
    /// Those that shape the file but not the sums, such as the exposure.
    pub same_settings: bool,
    pub has_more_samples: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFate {
    Replace,
    /// It serves in place of the new one.
    Keep,
    /// The new one is what was asked for, but does not supersede it.
    MoveAside,
}

/// It is not asked of a later run's frame, which an outdated run leaves as a whole: see `node::frames::ledger`.
pub fn fate_of_image(old: OldImage, restart: bool) -> ImageFate {
    match old {
        _ if restart => ImageFate::Replace,
        OldImage { same_fingerprint: true, has_more_samples: true, same_settings: true } => ImageFate::Keep,
        OldImage { same_fingerprint: true, has_more_samples: true, same_settings: false } => ImageFate::MoveAside,
        _ => ImageFate::Replace,
    }
}

/// What a job wants of one frame number.
pub struct Wants<'a> {
    /// If the job lacks the frame, only its paths count.
    pub spec: &'a Spec,
    pub has_frame: bool,
    /// The scene was loaded without some of its files, so the spec's fingerprint may not be the one that is meant.
    pub lacks_files: bool,
    /// The most `samples` that the frame's outputs finish. 0 unless all are whole, and of the spec's fingerprint and
    /// image version.
    pub in_outputs: u32,
}

pub(super) fn standing(place: &Place, saved: &Provenance, wants: &Wants) -> storage::Result<Standing> {
    let (spec, ours) = (wants.spec, Place::of(wants.spec));
    let same_output = place.owner == ours.owner && saved.may_be_for(&spec.output);
    // One whose manifest is gone may be this job's, from before it was renamed.
    let manifest = saved.manifest(&spec.dir).filter(|it| it.exists());
    let same_manifest = manifest.map(|it| is_same_file(&it, &spec.job));
    if !(same_output && wants.has_frame) {
        return Ok(if same_manifest.unwrap_or(same_output) { Standing::Orphaned } else { Standing::OtherJob });
    }
    let unless_shared = |standing| if same_manifest == Some(false) { Standing::OtherJob } else { standing };
    Ok(if !saved.has_segments {
        Standing::Empty
    } else if other_release(place, ours.image_version)?.is_some() {
        unless_shared(Standing::OtherRelease)
    } else if place.fingerprint != ours.fingerprint {
        let stale = if wants.lacks_files { Standing::MissingAsset } else { Standing::Stale };
        if saved.purpose.is_some() { unless_shared(stale) } else { Standing::Unattributed }
    } else if wants.in_outputs < spec.samples {
        Standing::Unfinished
    } else if wants.in_outputs < saved.goal {
        Standing::Ahead
    } else if spec.keep {
        Standing::Kept
    } else {
        Standing::Superseded
    })
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Removes what lies at `place` if the rule allows it and no other run holds it, and says whether it did.
///
/// Every checkpoint and shard that goes, goes through here. `held` is the place whose lock the caller has.
pub(super) fn remove(place: &Place, wants: &Wants, reason: Reason, held: Option<&Place>) -> storage::Result<bool> {
    let is_allowed = || Ok(may_remove(standing(place, &Provenance::of(place)?, wants)?, reason));
    // A lock that is taken for nothing would turn another run away.
    if !is_allowed()? {
        return Ok(false);
    }
    let mut lock = None;
    if held.is_none_or(|held| held.lock() != place.lock()) {
        lock = Lock::try_acquire(&place.lock())?;
        if lock.is_none() || !is_allowed()? {
            return Ok(false);
        }
    }
    storage::remove(&place.folder())?;
    drop(lock);
    Ok(true)
}

/// Offers to [`remove`] all that has the owner of the checkpoint at `held`. A shard speaks only for itself.
pub(super) fn remove_around(held: &Place, wants: &Wants, reason: Reason) -> storage::Result<()> {
    let is_near = |other: &Place| other.owner == held.owner && (held.shard.is_none() || other.shard == held.shard);
    let near = held.neighbours()?.into_iter().filter(is_near);
    near.map(|other| remove(&other, wants, reason, Some(held)).map(drop)).fold(Ok(()), Result::and)
}
