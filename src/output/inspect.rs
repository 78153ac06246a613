//! Is this frame finished, and if not, why not?

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::review::Findings;
use super::stamp::{self, Stamp};
use crate::checkpoint::{Key, OtherRelease};
use crate::film::{Fingerprint, ImageVersion};
use crate::job::{Job, Output, OutputFormat};
use crate::storage::Depth;

/// A stamp lies within this much of a file's start.
const HEAD_BYTES: u64 = 256 << 10;

/// Shown, it ends a sentence that starts with the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileState {
    /// Whole, matching, and with at least the samples asked for.
    Finished {
        samples: u32,
    },
    /// Whole and matching, but a time limit ended it, or `samples` has been raised.
    Short {
        samples: u32,
        wanted: u32,
    },
    /// Whole, but of another scene or other settings.
    Stale(String),
    /// Ours, or empty, but not as it was written.
    Damaged(&'static str),
    /// Not ours, or we cannot tell. It is moved aside before the frame is written.
    Foreign(String),
    Missing,
}

impl fmt::Display for FileState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Finished { samples } => write!(f, "is finished, with {samples} samples"),
            Self::Short { samples, wanted } => write!(f, "has {samples} of {wanted} samples"),
            Self::Stale(why) => write!(f, "is stale: {why}"),
            Self::Damaged(why) => write!(f, "is damaged: {why}"),
            Self::Foreign(why) => f.write_str(why),
            Self::Missing => f.write_str("is missing"),
        }
    }
}

/// The state of each of a frame's outputs, in the job's order.
#[derive(Clone, Debug)]
pub struct Inspection {
    pub files: Vec<(PathBuf, FileState)>,
    /// Of each that is whole.
    pub image_versions: Vec<ImageVersion>,
    /// Of the whole output that has the most samples.
    pub findings: Findings,
}

impl Inspection {
    pub fn is_finished(&self) -> bool {
        self.files.iter().all(|(_, state)| matches!(state, FileState::Finished { .. }))
    }

    /// Whether every output is whole and of this job, though perhaps short of samples.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(_, state)| matches!(state, FileState::Finished { .. } | FileState::Short { .. }))
    }

    /// Says so if the frame is finished, but not all in the image version `ours`. It counts as finished all the same.
    pub fn other_release(&self, ours: ImageVersion) -> Option<OtherRelease> {
        let &found = self.image_versions.iter().find(|&&version| version != ours)?;
        self.is_finished().then_some(OtherRelease::ImageVersion { found, ours })
    }

    /// Whether every output is as tilefarm wrote it, of whatever scene and settings: what `--keep-finished` leaves alone.
    pub fn is_whole(&self) -> bool {
        self.files.iter().all(|(_, state)| matches!(state, FileState::Finished { .. } | FileState::Stale(_)))
    }

    /// The output that says most about why the frame is not finished. In a finished frame, the first.
    pub fn worst(&self) -> &(PathBuf, FileState) {
        let rank = |state: &FileState| match state {
            FileState::Damaged(_) => 0,
            FileState::Foreign(_) => 1,
            FileState::Stale(_) => 2,
            FileState::Short { .. } => 3,
            FileState::Missing => 4,
            FileState::Finished { .. } => 5,
        };
        self.files.iter().min_by_key(|(_, state)| rank(state)).expect("a job has an output")
    }

    /// Such as "shot.0012.exr has 64 of 256 samples".
    pub fn reason(&self) -> String {
        let (path, state) = self.worst();
        format!("{} {state}", path.file_name().unwrap_or_default().display())
    }
}

pub fn inspect(job: &Job, frame: i64, fingerprint: Fingerprint, depth: Depth) -> Inspection {
    let mut stamps = Vec::new();
    let files = job.outputs.iter().map(|output| {
        let path = output.path(frame);
        let stamp = read_stamp(&path, output.format, depth).inspect(|stamp| stamps.push(stamp.clone()));
        (path, stamp.map_or_else(|state| state, |it| judge(&it, job, output, fingerprint)))
    });
    let files = files.collect();
    let fullest = stamps.iter().map(|stamp| (stamp.samples, stamp.findings()));
    let findings = fullest.max_by_key(|(samples, found)| (found.brightness.is_some(), *samples)).unwrap_or_default().1;
    Inspection { files, image_versions: stamps.iter().map(|stamp| stamp.image_version).collect(), findings }
}

/// The most `samples` of a job that a frame's outputs finish. 0 unless all are whole, and what `key` would give.
pub fn samples_finished(job: &Job, key: Key, depth: Depth) -> u32 {
    let of_output = |output: &Output| {
        let stamp = read_stamp(&output.path(key.frame), output.format, depth).ok()?;
        let is_stale = matches!(judge(&stamp, job, output, key.fingerprint), FileState::Stale(_));
        (!is_stale && stamp.image_version == key.image_version).then(|| stamp.enough_for())
    };
    job.outputs.iter().map(|output| of_output(output).unwrap_or(0)).min().unwrap_or(0)
}

fn judge(stamp: &Stamp, job: &Job, output: &Output, fingerprint: Fingerprint) -> FileState {
    let wanted = stamp::settings(job, output);
    let changed = wanted.keys().chain(stamp.settings.keys()).find(|&key| wanted.get(key) != stamp.settings.get(key));
    if stamp.fingerprint != fingerprint {
        FileState::Stale("the scene or a setting that affects its samples has changed".into())
    } else if let Some(key) = changed {
        FileState::Stale(format!("`{key}` has changed"))
    } else if stamp.enough_for() < job.samples {
        FileState::Short { samples: stamp.samples, wanted: job.samples }
    } else {
        FileState::Finished { samples: stamp.samples }
    }
}

/// The stamp of a whole file, or what the file is instead.
pub(super) fn read_stamp(path: &Path, format: OutputFormat, depth: Depth) -> Result<Stamp, FileState> {
    let unreadable = |error: io::Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => FileState::Missing,
        _ => FileState::Foreign(format!("cannot be read ({error})")),
    };
    let foreign = || FileState::Foreign("was not written by tilefarm".into());
    // Opening a named pipe would block.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(foreign());
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    if length == 0 {
        return Err(FileState::Damaged("it is empty"));
    }
    let mut head = Vec::with_capacity(length.min(HEAD_BYTES) as usize);
    file.by_ref().take(length.min(HEAD_BYTES)).read_to_end(&mut head).map_err(unreadable)?;
    let span = stamp::locate(format, &head).ok_or_else(foreign)?;
    let (cut_short, altered) =
        (FileState::Damaged("it is cut short"), FileState::Damaged("its checksum does not match"));
    let Some(stamp) = Stamp::read(&head, span.clone()) else {
        return Err(if span.end as u64 > length { cut_short } else { altered });
    };
    match stamp.file_length() {
        Some(sealed) if length < sealed => return Err(cut_short),
        Some(sealed) if length > sealed => return Err(FileState::Foreign("was changed by another program".into())),
        _ if depth == Depth::Quick && length > HEAD_BYTES => return Ok(stamp),
        _ => {}
    }
    let mut resealed = head.clone();
    let rest =
        |hasher: &mut blake3::Hasher| if length > HEAD_BYTES { hasher.update_reader(file).map(drop) } else { Ok(()) };
    stamp::seal(format, &mut resealed, span, rest).map_err(unreadable)?;
    if resealed == head { Ok(stamp) } else { Err(altered) }
}
