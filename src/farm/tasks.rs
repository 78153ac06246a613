//! A job cut into tasks for somebody else's queue.

use std::path::PathBuf;

use crate::job::{Frames, Job};

pub struct Tasks {
    pub job: Job,
    /// The frames of each task.
    pub chunks: Vec<Frames>,
    /// With some, each chunk is that many tasks, and one more that merges them.
    pub shards: Option<u32>,
    pub gpus: u32,
    /// The binary, as the nodes know it.
    pub tilefarm: String,
    /// For `render` and `merge` alike: the job's path and the flags, but no frames.
    pub words: Vec<String>,
    /// Every file that the job reads.
    pub inputs: Vec<PathBuf>,
}

impl Tasks {
    pub fn chunks_of(frames: &Frames, size: usize) -> Vec<Frames> {
        frames.as_slice().chunks(size).filter_map(|chunk| Frames::of(chunk.iter().copied())).collect()
    }

    /// The job's name, in characters that mean nothing to any queue.
    pub fn name(&self) -> String {
        let stem = self.job.source.file_stem().unwrap_or_default().to_string_lossy();
        let plain = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
        stem.trim_start_matches(['.', '-'])
            .chars()
            .take(40)
            .map(plain)
            .chain(stem.starts_with(['.', '-']).then_some('_'))
            .collect()
    }
}
