//! All that this module needs to know of a frame: where its checkpoint lies, and what it should hold.

use std::path::PathBuf;

use crate::film::{Channels, Fingerprint, ImageVersion, Resolution, SampleRange, Shard};

/// Which of a job's checkpoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub frame: i64,
    pub fingerprint: Fingerprint,
    pub image_version: ImageVersion,
    pub shard: Option<Shard>,
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub key: Key,
    /// The folder of checkpoints, which many jobs may share.
    pub dir: PathBuf,
    /// The frame's first output. It tells this job's checkpoints from those of other jobs.
    pub output: PathBuf,
    /// The manifest, or the bare scene file.
    pub job: PathBuf,
    /// Of the part of the frame that is rendered.
    pub size: Resolution,
    pub channels: Channels,
    /// For each pixel of the whole frame, not of a shard.
    pub samples: u32,
    /// Whether a finished frame keeps its checkpoint and its shards.
    pub keep: bool,
    /// The hash of the export that the frame is rendered from. If it is known, the samples of any other are of no use.
    pub export: Option<Fingerprint>,
}

impl Spec {
    /// The samples that each pixel of this checkpoint is to have.
    pub fn wanted(&self) -> SampleRange {
        self.key.shard.map_or(SampleRange { start: 0, end: self.samples }, |shard| shard.samples(self.samples))
    }

    /// One shard of the same frame, or with `None` the whole of it.
    pub(super) fn with_shard(&self, shard: Option<Shard>) -> Self {
        Self { key: Key { shard, ..self.key }, ..self.clone() }
    }
}
