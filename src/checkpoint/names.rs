//! Where checkpoints lie: `DIR/frame-0012/OWNER.FINGERPRINT[.shard-I-of-N]/00000001.tiles`, with a lock beside each.
//!
//! The owner stands for the frame's first output. It lets two jobs that differ only in their outputs run at once, and
//! tells a job's own outdated checkpoints from those of other jobs in the same folder.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Key;
use crate::film::Shard;
use crate::job::Job;
use crate::storage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    frame_folder: PathBuf,
    pub owner: String,
    /// Its first 16 digits. Each record has all of it.
    pub fingerprint: String,
    pub shard: Option<Shard>,
}

impl Place {
    pub fn of(job: &Job, key: Key) -> Self {
        Self {
            frame_folder: job.checkpoint.dir.join(format!("frame-{:04}", key.frame)),
            owner: owner(&job.checkpoint.dir, &job.outputs[0].path(key.frame)),
            fingerprint: format!("{:.16}", key.fingerprint),
            shard: key.shard,
        }
    }

    fn name(&self) -> String {
        let shard = self.shard.map(|shard| format!(".shard-{}-of-{}", shard.index, shard.count));
        format!("{}.{}{}", self.owner, self.fingerprint, shard.unwrap_or_default())
    }

    /// Removes the frame's folder, unless it holds something.
    pub fn prune(&self) {
        std::fs::remove_dir(&self.frame_folder).ok();
    }

    pub fn folder(&self) -> PathBuf {
        self.frame_folder.join(self.name())
    }

    pub fn lock(&self) -> PathBuf {
        self.frame_folder.join(self.name() + ".lock")
    }

    /// Every checkpoint of this frame number that is saved or claimed, of any job, this one too.
    pub fn neighbours(&self) -> storage::Result<Vec<Place>> {
        let names = storage::list(&self.frame_folder)?;
        let mut names: Vec<_> = names.iter().map(|name| name.strip_suffix(".lock").unwrap_or(name)).collect();
        names.sort_unstable();
        names.dedup();
        Ok(names.into_iter().filter_map(|name| self.neighbour(name)).collect())
    }

    fn neighbour(&self, name: &str) -> Option<Place> {
        let (name, shard) = match name.split_once(".shard-") {
            Some((name, shard)) => (name, Some(shard.replace("-of-", "/").parse().ok()?)),
            None => (name, None),
        };
        let (owner, fingerprint) = name.split_once('.').filter(|(_, fingerprint)| fingerprint.len() == 16)?;
        Some(Place { owner: owner.into(), fingerprint: fingerprint.into(), shard, ..self.clone() })
    }
}

/// The output's stem, for people, and a hash of the way to it from `dir`, which moving or mounting a project keeps.
fn owner(dir: &Path, output: &Path) -> String {
    let output = output.with_extension("");
    let shared = dir.components().zip(output.components()).take_while(|(a, b)| a == b).count();
    let mut way: PathBuf = dir.components().skip(shared).map(|_| "..").collect();
    way.extend(output.components().skip(shared));
    let stem = output.file_name().unwrap_or_default().to_string_lossy();
    let stem: String = stem.chars().take(48).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!("{stem}-{}", &blake3::hash(way.as_os_str().as_bytes()).to_hex()[..8])
}

pub fn segment(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number:08}.tiles"))
}

/// The numbers of a checkpoint's segments, oldest first.
pub fn segments(folder: &Path) -> storage::Result<Vec<u64>> {
    let names = storage::list(folder)?;
    let mut numbers: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(".tiles")?.parse().ok()).collect();
    numbers.sort_unstable();
    Ok(numbers)
}
