//! Where a job's frame has its checkpoint.

use crate::checkpoint::{Key, Spec};
use crate::job::Job;

pub fn checkpoint_spec(job: &Job, key: Key) -> Spec {
    let (dir, output) = (job.checkpoint.dir.clone(), job.outputs[0].path(key.frame));
    let (size, channels, keep) = (job.region().size, job.channels(), job.checkpoint.keep);
    Spec { key, dir, output, job: job.file().into(), size, channels, samples: job.samples, keep, export: None }
}
