//! Telling saved work that this release can use from work that only another release can.
//!
//! Releases meet in one folder when a farm is upgraded node by node, or rolled back.

use std::cmp::Ordering;
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use super::names::{self, Place};
use super::record;
use crate::film::ImageVersion;
use crate::storage::{self, Context};

/// Why a checkpoint or a shard is another release's. Shown, it follows "is" or "are".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherRelease {
    ImageVersion {
        found: ImageVersion,
        ours: ImageVersion,
    },
    /// Its records are in a format that this release does not know.
    LaterFormat,
}

impl fmt::Display for OtherRelease {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self::ImageVersion { found, ours } = self else { return f.write_str("in the format of a newer release") };
        let age = if found.cmp(ours) == Ordering::Less { "an older" } else { "a newer" };
        write!(f, "of image version {found}, from {age} release (this one renders the job as version {ours})")
    }
}

/// `None` if nothing is saved at `place`, or a job of image version `ours` may use and replace what is.
pub(super) fn other_release(place: &Place, ours: ImageVersion) -> storage::Result<Option<OtherRelease>> {
    let (folder, named) = (place.folder(), classify(place.format(), Some(place.image_version), ours));
    for number in names::segments(&folder)? {
        let path = names::segment(&folder, number);
        match named.map_or_else(|| in_segment(&path, ours), |other| Ok(Some(other))) {
            Ok(None) => {}
            // A running render has replaced it, or it lies on a bad sector and is lost to every release.
            Err(error) if error.kind() == ErrorKind::NotFound || error.raw_os_error() == Some(libc::EIO) => {}
            found => return found.context("read", &path),
        }
    }
    Ok(None)
}

/// Where this release keeps its own checkpoint. If another has taken the usual name, it is in a folder beside that.
pub(super) fn beside_other_release(usual: Place) -> storage::Result<Place> {
    let beside = usual.beside();
    let is_taken = beside.folder().exists() || other_release(&usual, usual.image_version)?.is_some();
    Ok(if is_taken { beside } else { usual })
}

/// One release writes all of a segment, so its first record speaks for it.
fn in_segment(path: &Path, ours: ImageVersion) -> io::Result<Option<OtherRelease>> {
    let mut file = File::open(path)?;
    if record::peek_image_version(&file) == Some(ours) {
        return Ok(None);
    }
    // Only a checksum can tell another version from a flipped bit.
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(record::first_versions(&bytes).and_then(|(format, image_version)| classify(format, image_version, ours)))
}

fn classify(format: u32, image_version: Option<ImageVersion>, ours: ImageVersion) -> Option<OtherRelease> {
    if format != record::VERSION {
        return Some(OtherRelease::LaterFormat);
    }
    image_version.filter(|&found| found != ours).map(|found| OtherRelease::ImageVersion { found, ours })
}
