//! Manifests that are dropped into a spool, and telling when one is all there.
//!
//! Nothing marks the end of a copy from another machine, so a manifest must stay unchanged for a while. If a copy
//! stalls for longer than that, the rest of it changes the file's stamp, and the job runs again.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

const QUIET: Duration = Duration::from_secs(2);

/// For a file that looks cut short: it does not load, or its last line has no end.
const QUIET_IF_DOUBTFUL: Duration = Duration::from_secs(10);

/// Leaves room for the extensions of the job's own files.
const LONGEST_NAME: usize = 248;

/// Editors, `rsync` and browsers write under hidden names or other extensions.
pub fn is_drop(name: &str) -> bool {
    let is_yaml = |found: &std::ffi::OsStr| found.eq_ignore_ascii_case("yaml") || found.eq_ignore_ascii_case("yml");
    !name.starts_with('.') && name.len() <= LONGEST_NAME && Path::new(name).extension().is_some_and(is_yaml)
}

/// Tells one version of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Stamp { bytes: file.len(), modified: (file.mtime(), file.mtime_nsec()) })
    }

    pub fn seconds(self) -> u64 {
        self.modified.0.try_into().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Whole,
    /// It will count as whole within seconds, unless it changes.
    Settling,
    /// It is empty, or some program here is writing it.
    Unfinished,
}

/// When each file was first seen as it is now. The clock of a file server may be ahead of ours.
#[derive(Default)]
pub struct Inbox(HashMap<PathBuf, (Stamp, Instant)>);

impl Inbox {
    pub fn arrival(&mut self, path: &Path, stamp: Stamp, loads: impl FnOnce() -> bool) -> Arrival {
        let seen = self.0.entry(path.into()).or_insert((stamp, Instant::now()));
        if seen.0 != stamp {
            *seen = (stamp, Instant::now());
        }
        let quiet = seen.1.elapsed().max(time_unchanged(path).unwrap_or_default());
        let looks_whole = || loads() && fs::read(path).is_ok_and(|bytes| bytes.ends_with(b"\n"));
        if quiet < QUIET {
            Arrival::Settling
        } else if stamp.bytes == 0 || is_being_written(path) {
            Arrival::Unfinished
        } else if quiet < QUIET_IF_DOUBTFUL && !looks_whole() {
            Arrival::Settling
        } else {
            self.0.remove(path);
            Arrival::Whole
        }
    }
}

/// By the inode's time, which `cp -p` cannot set back.
fn time_unchanged(path: &Path) -> Option<Duration> {
    let file = fs::metadata(path).ok()?;
    (UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?)).elapsed().ok()
}

/// Whether a process that we may look into has the file open for writing.
fn is_being_written(path: &Path) -> bool {
    let Ok(real) = path.canonicalize() else { return false };
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut descriptors = entries("/proc".into()).flat_map(|process| entries(process.join("fd")));
    // The mode of the link itself says how the file was opened.
    descriptors.any(|link| {
        fs::read_link(&link).is_ok_and(|target| target == real)
            && fs::symlink_metadata(&link).is_ok_and(|link| link.mode() & 0o200 != 0)
    })
}
