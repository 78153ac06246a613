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
    /// `scenes` gives the scene files that the manifest names, if it loads. They may be on their way with it.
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
        let files: Vec<_> = scenes.iter().map(PathBuf::as_path).chain([path]).collect();
        if scenes.iter().any(|scene| FileVersion::of(scene).is_some_and(|stamp| self.quiet(scene, stamp) < SETTLE_TIME))
        {
            Arrival::Settling
        } else if stamp.bytes == 0 || is_any_being_written(&files) {
            Arrival::Unfinished
        } else if quiet < SETTLE_TIME_IF_TRUNCATED && !looks_whole {
            Arrival::Settling
        } else {
            files.into_iter().for_each(|file| _ = self.0.remove(file));
            Arrival::Whole
        }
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
fn is_any_being_written(files: &[&Path]) -> bool {
    let real: Vec<_> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut descriptors = entries("/proc".into()).flat_map(|process| entries(process.join("fd")));
    // The mode of the link itself says how the file was opened.
    descriptors.any(|link| {
        fs::read_link(&link).is_ok_and(|target| real.contains(&target))
            && fs::symlink_metadata(&link).is_ok_and(|link| link.mode() & 0o200 != 0)
    })
}
