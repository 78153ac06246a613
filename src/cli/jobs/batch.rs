//! The jobs of one `render` or `merge`, which are all read at the start and then run in turn.

use std::path::PathBuf;

use crate::cli::args::OverrideArgs;
use crate::cli::terminal::console;
use crate::job;
use crate::node::{self, Failure, FileVersion, Status, Work};

pub struct Batch<'a> {
    overrides: &'a OverrideArgs,
    paths: &'a [PathBuf],
    /// Of each manifest, from before it was read.
    versions: Vec<Option<FileVersion>>,
    /// One for each path.
    pub jobs: Vec<Result<Work, Failure>>,
}

impl<'a> Batch<'a> {
    pub fn load(overrides: &'a OverrideArgs, paths: &'a [PathBuf]) -> Self {
        let versions = paths.iter().map(|path| FileVersion::of(path)).collect();
        Self { overrides, paths, versions, jobs: overrides.load_works(paths) }
    }

    /// A job as its manifest stands. Its turn may come hours late, and it must not undo what a newer manifest has made.
    pub fn at_its_turn(&mut self, index: usize) -> Result<&Work, Failure> {
        let path = &self.paths[index];
        // A source has settings too. Reading them again costs nothing unless it has changed.
        let may_differ = |work: &Work| {
            work.job().is_some_and(|job| job.external.is_some()) || FileVersion::of(path) != self.versions[index]
        };
        if self.jobs[index].as_ref().is_ok_and(may_differ) {
            match Work::load(path, &self.overrides.resolve()) {
                Ok(edited) => self.jobs[index] = self.refuse_clash(index, edited),
                Err(failure) => {
                    console::warning(format_args!("{}; the job runs as it was first read", failure.message))
                }
            }
        }
        self.jobs[index].as_ref().map_err(Failure::clone)
    }

    fn refuse_clash(&self, index: usize, edited: Work) -> Result<Work, Failure> {
        let others = self.jobs.iter().enumerate().filter(|&(other, _)| other != index).flat_map(|(_, work)| work);
        let with_others = |job| [job].into_iter().chain(others.flat_map(Work::job)).collect::<Vec<_>>();
        let clash = edited.job().and_then(|job| job::clashes(&with_others(job)).remove(&0));
        clash.map_or(Ok(edited), |message| Err(Failure::new(Status::BadInput, message)))
    }

    /// With each model as one.
    pub fn job_count(&self) -> usize {
        self.jobs.iter().map(|work| work.as_ref().map_or(1, Work::job_count)).sum()
    }

    /// Reports the frames that have gone since their jobs were done. `ended` has each job that ran, in order.
    pub fn recheck(&self, ended: &[(usize, Status)]) -> Status {
        // The last job has only just looked at its own frames.
        let done = ended.iter().rev().skip(1).rev().filter(|&&(_, status)| status == Status::Done);
        let losses = done
            .flat_map(|&(index, _)| &self.jobs[index])
            .filter_map(|work| node::check_still_there(work.job()?).err());
        losses.map(|failure| console::refuse(&failure)).fold(Status::Done, Ord::max)
    }
}
