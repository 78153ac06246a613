//! Manifests that are dropped into a spool, and telling when a job's files are all there.
//!
//! Nothing marks the end of a copy from another machine, so a manifest must stay unchanged for a while. If a copy
//! stalls for longer than that, the rest of it changes the file's stamp, and the job runs again.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

const SETTLE_TIME: Duration = Duration::from_secs(2);

/// For a file that looks cut short: it does not load, or its last line has no end.
const SETTLE_TIME_IF_TRUNCATED: Duration = Duration::from_secs(10);

/// Leaves room for the extensions of the job's own files.
const LONGEST_NAME: usize = 248;

/// Editors, `rsync` and browsers write under hidden names or other extensions.
pub fn is_drop(name: &str) -> bool {
    let is_yaml = |found: &std::ffi::OsStr| found.eq_ignore_ascii_case("yaml") || found.eq_ignore_ascii_case("yml");
    !name.starts_with('.') && name.len() <= LONGEST_NAME && Path::new(name).extension().is_some_and(is_yaml)
}

/// Tells one version of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileVersion {
    bytes: u64,
    modified: (i64, i64),
}

impl FileVersion {
    pub fn of(path: &Path) -> Option<FileVersion> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(FileVersion { bytes: file.len(), modified: (file.mtime(), file.mtime_nsec()) })
    }

    pub fn seconds(self) -> u64 {
        self.modified.0.try_into().unwrap_or_default()
    }
}

impl std::fmt::Display for FileVersion {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}@{}.{:09}", self.bytes, self.modified.0, self.modified.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Whole,
    /// It will count as whole within seconds, unless it changes.
    Settling,
    /// It is empty, or some program here is writing it or its scene.
    Unfinished,
}

/// When each file was first seen as it is now. The clock of a file server may be ahead of ours.
#[derive(Default)]
pub struct Inbox(HashMap<PathBuf, (FileVersion, Instant)>);

impl Inbox {
    /// Of a dropped manifest. `scenes` gives the scene files that the manifest names, if it loads. They may be on their way with it.
    pub fn arrival(
        &mut self,
        path: &Path,
        stamp: FileVersion,
        scenes: impl FnOnce() -> Option<Vec<PathBuf>>,
    ) -> Arrival {
        let quiet = self.quiet(path, stamp);
        if quiet < SETTLE_TIME {
            return Arrival::Settling;
        }
        let scenes = scenes();
        let looks_whole = scenes.is_some() && fs::read(path).is_ok_and(|bytes| bytes.ends_with(b"\n"));
        let scenes = scenes.unwrap_or_default();
        match self.arrival_of_all(&[&scenes[..], &[path.into()]].concat()) {
            Arrival::Whole if stamp.bytes == 0 => Arrival::Unfinished,
            Arrival::Whole if quiet < SETTLE_TIME_IF_TRUNCATED && !looks_whole => Arrival::Settling,
            arrival => arrival,
        }
    }

    /// A file that is missing is not waited for.
    pub fn arrival_of_all(&mut self, files: &[PathBuf]) -> Arrival {
        let is_fresh = |file: &&PathBuf| FileVersion::of(file).is_some_and(|it| self.quiet(file, it) < SETTLE_TIME);
        // Each is looked at, so that they all settle at once.
        if files.iter().filter(is_fresh).count() > 0 {
            Arrival::Settling
        } else if is_any_being_written(files) {
            Arrival::Unfinished
        } else {
            Arrival::Whole
        }
    }

    /// Once a job has been taken.
    pub fn forget<'a>(&mut self, files: impl Iterator<Item = &'a PathBuf>) {
        files.for_each(|file| _ = self.0.remove(file));
    }

    /// How long the file has been as it is.
    fn quiet(&mut self, path: &Path, stamp: FileVersion) -> Duration {
        let seen = self.0.entry(path.into()).or_insert((stamp, Instant::now()));
        if seen.0 != stamp {
            *seen = (stamp, Instant::now());
        }
        seen.1.elapsed().max(time_unchanged(path).unwrap_or_default())
    }
}

/// By the inode's time, which `cp -p` cannot set back.
fn time_unchanged(path: &Path) -> Option<Duration> {
    let file = fs::metadata(path).ok()?;
    (UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?)).elapsed().ok()
}

/// Whether a process that we may look into has one of the files open for writing.
pub fn is_any_being_written(files: &[impl AsRef<Path>]) -> bool {
    let real: HashSet<_> = files.iter().filter_map(|file| file.as_ref().canonicalize().ok()).collect();
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut descriptors = entries("/proc".into()).flat_map(|process| entries(process.join("fd")));
    // The mode of the link itself says how the file was opened.
    !real.is_empty()
        && descriptors.any(|link| {
            fs::read_link(&link).is_ok_and(|target| real.contains(&target))
                && fs::symlink_metadata(&link).is_ok_and(|link| link.mode() & 0o200 != 0)
        })
}
