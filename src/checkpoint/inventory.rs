//! All that is saved under one frame number, and what each part is to a job: for `status` and `clean`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::names::Place;
use super::provenance::Provenance;
use super::retention::{self, Reason, Standing, Wants};
use crate::film::Shard;
use crate::storage::{self, Holder, Lock};

/// A checkpoint or a shard.
pub struct SavedWork {
    pub frame: i64,
    pub shard: Option<Shard>,
    pub folder: PathBuf,
    /// The first output of the job that saved it, if that is recorded.
    pub output: Option<PathBuf>,
    pub bytes: u64,
    pub standing: Standing,
    /// The run that renders it, or that may be merging it.
    pub holder: Option<Holder>,
    place: Place,
}

impl SavedWork {
    /// Whether `clean` removes it, when the user has named the standings in `also`.
    pub fn is_unwanted(&self, also: &[Standing]) -> bool {
        self.holder.is_none() && retention::may_remove(self.standing, Reason::Clean(also))
    }

    /// Removes it if it is still unwanted, and says whether it did.
    pub fn clean(&self, wants: &Wants, also: &[Standing]) -> storage::Result<bool> {
        let removed = self.is_unwanted(also) && retention::remove(&self.place, wants, Reason::Clean(also), None)?;
        if removed {
            self.place.prune();
        }
        Ok(removed)
    }
}

pub fn inventory(wants: &Wants) -> storage::Result<Vec<SavedWork>> {
    let (spec, ours) = (wants.spec, Place::of(wants.spec));
    let mut counted = HashSet::new();
    let describe = |place: Place| {
        let folder = place.folder();
        // An export goes with the last checkpoint that needs it, and counts with the first.
        let packs = counted.insert(place.export()).then(|| place.export().join("packs"));
        let (saved, standing) = match judge(&place, wants) {
            // Another user's folder may be closed to us.
            Err(_) if place.owner != ours.owner => (Provenance::default(), Standing::OtherJob),
            judged => judged?,
        };
        Ok(SavedWork {
            frame: spec.key.frame,
            shard: place.shard,
            output: saved.output(&spec.dir),
            bytes: packs.iter().chain([&folder]).map(|folder| bytes_in(folder)).sum(),
            standing,
            holder: Lock::holder(&place.lock()).or_else(|| Lock::holder(&place.whole_frame().lock())),
            folder,
            place,
        })
    };
    ours.neighbours()?.into_iter().map(describe).collect()
}

fn bytes_in(folder: &Path) -> u64 {
    let names = storage::list(folder).unwrap_or_default().into_iter();
    names.filter_map(|name| folder.join(name).metadata().ok()).map(|file| file.len()).sum()
}

fn judge(place: &Place, wants: &Wants) -> storage::Result<(Provenance, Standing)> {
    let saved = Provenance::of(place)?;
    let standing = retention::standing(place, &saved, wants)?;
    Ok((saved, standing))
}
