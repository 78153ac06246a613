//! What lies in a job's folder of checkpoints, and removing what the job does not want of it.

use std::collections::HashMap;

use rayon::prelude::*;

use super::plan::checkpoint_spec;
use crate::checkpoint::{self, Key, SavedWork, Standing, Wants};
use crate::external::Scratch;
use crate::job::Job;
use crate::output::{self, Flag};
use crate::storage::{self, Depth};

/// A job, with the key of each of its frames.
pub struct SavedFrames<'a> {
    pub job: &'a Job,
    pub keys: &'a [Key],
    /// What the scene leaves out.
    pub omissions: &'a [(Flag, String)],
    /// Whether to look at frame numbers that the job lacks.
    pub other_frames: bool,
}

impl SavedFrames<'_> {
    /// `depth` is how far the outputs are checked before they count as superseding anything.
    pub fn list(&self, depth: Depth) -> storage::Result<Vec<SavedWork>> {
        self.each_frame(depth, checkpoint::inventory)
    }

    /// Gives each checkpoint and shard, with whether it was removed. One that cannot be does not stop the rest.
    pub fn clean(&self, also: &[Standing]) -> storage::Result<Vec<(SavedWork, storage::Result<bool>)>> {
        Scratch::sweep(&self.job.checkpoint.dir);
        self.each_frame(Depth::Thorough, |wants| {
            let found = checkpoint::inventory(wants)?;
            let removals: Vec<_> = found.iter().map(|work| work.clean(wants, also)).collect();
            Ok(found.into_iter().zip(removals).collect())
        })
    }

    fn each_frame<T: Send>(
        &self,
        depth: Depth,
        visit: impl Fn(&Wants) -> storage::Result<Vec<T>> + Sync,
    ) -> storage::Result<Vec<T>> {
        let (job, keys) = (self.job, self.keys.iter().map(|&key| (key.frame, key)).collect::<HashMap<_, _>>());
        let mut frames = checkpoint::saved_frames(&job.checkpoint.dir)?;
        frames.retain(|frame| self.other_frames || keys.contains_key(frame));
        let lacks_files = self.omissions.iter().any(|(flag, _)| *flag == Flag::MissingAsset);
        let visit = |frame: i64| {
            let key = keys.get(&frame).copied();
            let spec = &checkpoint_spec(job, key.unwrap_or(Key { frame, ..self.keys[0] }));
            let in_outputs = key.map_or(0, |key| output::samples_finished(job, key, depth));
            visit(&Wants { spec, has_frame: key.is_some(), lacks_files, in_outputs })
        };
        let found: storage::Result<Vec<_>> = frames.into_par_iter().map(visit).collect();
        Ok(found?.into_iter().flatten().collect())
    }
}
