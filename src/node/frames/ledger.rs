//! A run's account of its frames: which are a later run's, and whether those that it called done are still there.
//!
//! No two clocks are compared. A file's times serve only to tell whether it is the one that was there before.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;

use super::plan::checkpoint_spec;
use super::source::Source;
use crate::checkpoint::{self, Key};
use crate::job::{Frames, Job};
use crate::node::{Failure, Options, Status};
use crate::output::{self, Depth, FileState};

pub const OVERTAKEN: &str = "a later run has written it, since the scene or the manifest changed";

/// It differs once a file has been written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileVersion([i64; 5]);

impl FileVersion {
    /// Opening the file makes NFS ask the server, where `stat` may answer from a minute ago.
    pub fn of(path: &Path) -> Option<Self> {
        // Opening a named pipe would block.
        path.is_file().then(|| File::open(path)?.metadata())?.ok().map(Self::from)
    }
}

impl From<Metadata> for FileVersion {
    fn from(file: Metadata) -> Self {
        Self([file.size() as i64, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()])
    }
}

type Versions = HashMap<PathBuf, FileVersion>;

fn versions(paths: impl ParallelIterator<Item = PathBuf>) -> Versions {
    paths.filter_map(|path| FileVersion::of(&path).map(|version| (path, version))).collect()
}

/// The files as they were when the scene was loaded.
struct Baseline {
    inputs: Versions,
    outputs: Versions,
    /// The scene was loaded without some of its files, which `inputs` therefore lacks.
    lacks_files: bool,
    has_gained_files: AtomicBool,
}

impl Baseline {
    fn is_out_of_date(&self, job: &Job) -> bool {
        self.inputs.iter().any(|(path, &then)| FileVersion::of(path) != Some(then))
            || (self.lacks_files && self.has_gained_files(job))
    }

    /// Only the importers know where a missing file may turn up, so this loads the scene until one has.
    fn has_gained_files(&self, job: &Job) -> bool {
        let is_new = |path: &PathBuf| !self.inputs.contains_key(path);
        let gained = self.has_gained_files.load(Ordering::Relaxed)
            || job.load_scene().is_ok_and(|scene| scene.summary().dependencies.iter().any(is_new));
        self.has_gained_files.fetch_or(gained, Ordering::Relaxed) || gained
    }
}

#[derive(Default)]
pub struct Ledger {
    baseline: OnceLock<Baseline>,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    /// Written, saved as a shard, or found finished.
    done: BTreeMap<i64, Key>,
    /// Another run has put its own frames in their place.
    overtaken: BTreeSet<i64>,
}

impl Ledger {
    /// Notes how the job's files stand, around the loading of its scene.
    pub fn open(&self, job: &Job, load: impl FnOnce() -> Result<Source, Failure>) -> Result<Source, Failure> {
        let paths = |&frame: &i64| job.outputs.iter().map(move |output| output.path(frame));
        let outputs = versions(job.frames.as_slice().par_iter().flat_map_iter(paths));
        // These are noted first, so that a change to one while it is being read is seen.
        let named = versions(job.shot.files.par_iter().map(|file| file.path.clone()).chain([job.source.clone()]));
        let source = load()?;
        let mut inputs = versions(source.dependencies().par_iter().cloned());
        inputs.extend(named);
        let (lacks_files, has_gained_files) = (source.lacks_files(), AtomicBool::new(false));
        self.baseline.get_or_init(|| Baseline { inputs, outputs, lacks_files, has_gained_files });
        Ok(source)
    }

    /// Whether the frame is a later run's: it has been written since this run began, of another scene or with other
    /// settings, and what this run loaded is out of date.
    pub fn is_overtaken(&self, job: &Job, key: Key) -> bool {
        let Some(baseline) = self.baseline.get() else { return false };
        let is_new = |path: &PathBuf| FileVersion::of(path).is_some_and(|now| baseline.outputs.get(path) != Some(&now));
        let is_anothers = |(path, state): &(PathBuf, FileState)| matches!(state, FileState::Stale(_)) && is_new(path);
        job.outputs.iter().any(|output| is_new(&output.path(key.frame)))
            && output::inspect(job, key.frame, key.fingerprint, Depth::Quick).files.iter().any(is_anothers)
            && baseline.is_out_of_date(job)
    }

    pub fn note_done(&self, key: Key) {
        self.entries().done.insert(key.frame, key);
    }

    pub fn note_overtaken(&self, frame: i64) {
        self.entries().overtaken.insert(frame);
    }

    /// Looks again at every frame that is noted as done. It strikes off and gives those that are gone or damaged.
    pub fn recheck(&self, job: &Job, options: &Options) -> Option<Frames> {
        let done = self.entries().done.clone();
        let found: Vec<_> = done.into_par_iter().map(|(frame, key)| (frame, find(job, options, key))).collect();
        let (mut entries, mut lost) = (self.entries(), Vec::new());
        for (frame, found) in found {
            match found {
                Found::InPlace => continue,
                Found::Replaced => _ = entries.overtaken.insert(frame),
                Found::Lost => lost.push(frame),
            }
            entries.done.remove(&frame);
        }
        Frames::of(lost)
    }

    /// How the job ends, if `lost` is what the last recheck gave.
    pub fn close(&self, job: &Job, lost: Option<Frames>) -> Result<(), Failure> {
        refuse_loss(job, lost)?;
        let Some(frames) = Frames::of(self.entries().overtaken.iter().copied()) else { return Ok(()) };
        let message = format!(
            "another run has written {} of another scene or with other settings, and that is left as it is; run this \
             again to render the job as it stands",
            name(&frames)
        );
        Err(Failure::new(Status::Interrupted, message))
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For a job that was done some time ago: fails if one of its files is gone.
pub fn check_still_there(job: &Job) -> Result<(), Failure> {
    let is_gone = |&frame: &i64| job.outputs.iter().any(|output| !output.path(frame).exists());
    refuse_loss(job, Frames::of(job.frames.iter().filter(is_gone)))
}

fn refuse_loss(job: &Job, lost: Option<Frames>) -> Result<(), Failure> {
    let Some(lost) = lost else { return Ok(()) };
    let (what, folder) = (describe_loss(&lost), job.outputs[0].folder());
    let message = format!("{what}; find what removes files from {}, and run this again", folder.display());
    Err(Failure::new(Status::CannotWrite, message))
}

pub fn describe_loss(frames: &Frames) -> String {
    format!("something has removed or damaged {} during this run", name(frames))
}

fn name(frames: &Frames) -> String {
    format!("{} {frames}", if frames.count() == 1 { "frame" } else { "frames" })
}

enum Found {
    InPlace,
    Replaced,
    Lost,
}

fn find(job: &Job, options: &Options, key: Key) -> Found {
    // The shard comes first, since a merge writes the frame and only then removes it.
    if key.shard.is_some() && checkpoint::is_saved(&checkpoint_spec(job, key)).unwrap_or(false) {
        return Found::InPlace;
    }
    let mut found = Found::InPlace;
    for (path, state) in output::inspect(job, key.frame, key.fingerprint, Depth::Quick).files {
        match state {
            FileState::Finished { .. } => {}
            FileState::Stale(_) if options.keep_finished => {}
            _ if key.shard.is_some() => return Found::Lost,
            FileState::Short { .. } if options.time_limit.is_some() => {}
            FileState::Stale(_) | FileState::Short { .. } => return Found::Replaced,
            // It is there, and somebody has gone on to work with it.
            FileState::Foreign(_) if may_be_image(&path) => {}
            FileState::Missing | FileState::Damaged(_) | FileState::Foreign(_) => found = Found::Lost,
        }
    }
    found
}

/// False for a folder, for zeros, and for a file that is cut off before its stamp.
fn may_be_image(path: &Path) -> bool {
    // No EXR, PNG or JPEG is as short as this.
    let mut head = [0; 64];
    path.is_file()
        && match File::open(path).and_then(|mut file| file.read_exact(&mut head)) {
            Ok(()) => image::guess_format(&head).is_ok(),
            Err(error) => error.kind() == ErrorKind::PermissionDenied,
        }
}
