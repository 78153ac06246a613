//! Whom a checkpoint was saved for, and so which folder is a job's own.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::Spec;
use super::names::{self, Place};
use super::record::{self, Heading, Purpose};
use super::release::beside_other_release;
use crate::film::{SampleRange, SampleSet};
use crate::storage::{self, Context};

#[derive(Debug, Default)]
pub(super) struct Provenance {
    pub has_segments: bool,
    /// That of its newest record which has one.
    pub purpose: Option<Purpose>,
    /// The `samples` that it was saved towards, or at least those that its tiles imply.
    pub goal: u32,
    /// Those in records that have no purpose.
    unexplained: SampleSet,
}

impl Provenance {
    /// It reads one record, unless that is damaged or the first release's.
    pub fn of(place: &Place) -> storage::Result<Self> {
        let (folder, mut found) = (place.folder(), Self::default());
        for number in names::segments(&folder)?.into_iter().rev() {
            found.has_segments = true;
            let path = names::segment(&folder, number);
            for Heading { samples, purpose } in headings(&path).context("read", &path)? {
                if purpose.is_none() {
                    found.unexplained.extend(samples.ranges().iter().copied());
                }
                found.purpose = found.purpose.or(purpose);
            }
            if found.purpose.is_some() {
                break;
            }
        }
        let end = u64::from(found.unexplained.ranges().last().map_or(0, |range| range.end));
        let implied = place.shard.map_or(end, |shard| (end * u64::from(shard.count)).div_ceil(shard.index.into()));
        let stated = found.purpose.as_ref().map_or(0, |purpose| purpose.samples);
        found.goal = stated.max(implied.try_into().unwrap_or(u32::MAX));
        Ok(found)
    }

    /// Of two outputs that have one owner, which leaves only their extensions to differ.
    pub fn may_be_for(&self, output: &Path) -> bool {
        self.purpose.as_ref().is_none_or(|purpose| Path::new(&purpose.output).extension() == output.extension())
    }

    /// `dir` is the folder of checkpoints.
    pub fn manifest(&self, dir: &Path) -> Option<PathBuf> {
        Some(names::follow(dir, &self.purpose.as_ref()?.job))
    }

    pub fn output(&self, dir: &Path) -> Option<PathBuf> {
        Some(names::follow(dir, &self.purpose.as_ref()?.output))
    }

    /// Whether a shard of `samples` in all, whose own are `wanted`, can go on in it and lose nothing.
    fn suits_shard(&self, samples: u32, wanted: SampleRange) -> bool {
        self.purpose.as_ref().is_none_or(|purpose| purpose.samples == samples)
            && self.unexplained.count_in(wanted) == self.unexplained.count()
    }
}

fn headings(segment: &Path) -> io::Result<Vec<Heading>> {
    match File::open(segment).and_then(|file| record::headings(&file)) {
        // A running render has replaced it, or it lies on a bad sector.
        Err(error) if error.kind() == ErrorKind::NotFound || error.raw_os_error() == Some(libc::EIO) => Ok(Vec::new()),
        read => read,
    }
}

/// The usual place, unless that has the work of a job with another extension, or of a shard of other `samples`.
pub(super) fn own_place(spec: &Spec) -> storage::Result<Place> {
    let variant = beside_other_release(Place::variant_of(spec))?;
    if variant.folder().exists() {
        return Ok(variant);
    }
    let usual = beside_other_release(Place::of(spec))?;
    let saved = Provenance::of(&usual)?;
    let is_ours =
        saved.may_be_for(&spec.output) && (spec.key.shard.is_none() || saved.suits_shard(spec.samples, spec.wanted()));
    Ok(if is_ours { usual } else { variant })
}
