//! The jobs of one `render` or `merge`, which are all read at the start and then run in turn.

use std::path::PathBuf;

use crate::cli::args::OverrideArgs;
use crate::cli::terminal::console;
use crate::job::{self, Job};
use crate::node::{self, Failure, FileVersion, Status};

pub struct Batch<'a> {
    overrides: &'a OverrideArgs,
    paths: &'a [PathBuf],
    /// Of each manifest, from before it was read.
    versions: Vec<Option<FileVersion>>,
    /// One for each path.
    pub jobs: Vec<Result<Job, Failure>>,
}

impl<'a> Batch<'a> {
    pub fn load(overrides: &'a OverrideArgs, paths: &'a [PathBuf]) -> Self {
        let versions = paths.iter().map(|path| FileVersion::of(path)).collect();
        Self { overrides, paths, versions, jobs: overrides.load_all(paths) }
    }

    /// A job as its manifest stands. Its turn may come hours late, and it must not undo what a newer manifest has made.
    pub fn at_its_turn(&mut self, index: usize) -> Result<&Job, Failure> {
        let path = &self.paths[index];
        // A source has settings too. Reading them again costs nothing unless it has changed.
        let may_differ = |job: &Job| job.external.is_some() || FileVersion::of(path) != self.versions[index];
        if self.jobs[index].as_ref().is_ok_and(may_differ) {
            match self.overrides.load(path) {
                Ok(edited) => self.jobs[index] = self.refuse_clash(index, edited),
                Err(failure) => {
                    console::warning(format_args!("{}; the job runs as it was first read", failure.message))
                }
            }
        }
        self.jobs[index].as_ref().map_err(Failure::clone)
    }

    fn refuse_clash(&self, index: usize, edited: Job) -> Result<Job, Failure> {
        let others = self.jobs.iter().enumerate().filter(|&(other, _)| other != index).flat_map(|(_, job)| job);
        let clash = job::clashes(&[&edited].into_iter().chain(others).collect::<Vec<_>>()).remove(&0);
        clash.map_or(Ok(edited), |message| Err(Failure::new(Status::BadInput, message)))
    }

    /// Reports the frames that have gone since their jobs were done. `ended` has each job that ran, in order.
    pub fn recheck(&self, ended: &[(usize, Status)]) -> Status {
        // The last job has only just looked at its own frames.
        let done = ended.iter().rev().skip(1).rev().filter(|&&(_, status)| status == Status::Done);
        let losses =
            done.flat_map(|&(index, _)| &self.jobs[index]).filter_map(|job| node::check_still_there(job).err());
        losses.map(|failure| console::refuse(&failure)).fold(Status::Done, Ord::max)
    }
}
