//! Tiles on disk.
//!
//! A checkpoint is a folder of immutable segments, and a segment is a row of records that each hold one tile and vouch
//! for themselves. A tile's newest sound record wins, so damage costs only the tiles that it touches.
//!
//! A frame's life: [`Checkpoint::claim`], [`Checkpoint::resume`], [`Checkpoint::save`] any number of times, and
//! [`Checkpoint::remove`] once its outputs are written. Dropping a checkpoint lets go of the frame and keeps the files.

mod names;
mod read;
mod record;
mod shards;
#[cfg(test)]
mod tests;
mod write;

pub use read::{Tally, survey, tallies};
pub use shards::{Merged, ShardError, merge_shards, remove_shards, so_far};
pub use write::{Checkpoint, Claim, tidy};

use crate::film::{Fingerprint, SampleRange, Shard};
use crate::job::Job;

/// Which of a job's checkpoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub frame: u32,
    pub fingerprint: Fingerprint,
    /// The build's look number. Tiles of another look are not resumed.
    pub look: u32,
    pub shard: Option<Shard>,
}

impl Key {
    /// The samples that each pixel is to have.
    pub fn wanted(self, job: &Job) -> SampleRange {
        self.shard.map_or(SampleRange { start: 0, end: job.samples }, |shard| shard.samples(job.samples))
    }
}
