//! `merge`: puts the shards of each frame together, and writes the frame.

use std::path::PathBuf;

use super::batch::Batch;
use super::render;
use crate::cli::args::{OverrideArgs, RunArgs};
use crate::cli::exit::CommandResult;
use crate::cli::signals;
use crate::node::{self, Pending, Status};

/// It takes all of `render`'s options, so that one command line serves the shards and their merge.
#[derive(clap::Args)]
pub struct Merge {
    /// Manifests, or bare scene files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// Say which frames have all their shards, and what the others lack
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    running: RunArgs,
}

impl Merge {
    pub fn run(self) -> CommandResult {
        self.running.limit_loading();
        let options = self.running.resolve()?;
        if self.dry_run {
            let jobs = self.overrides.load_all(&self.jobs).map(|(_, job)| job);
            return Ok(render::dry_run(jobs, node::dry_merge, &options, self.running.progress));
        }
        let mut batch = Batch::load(&self.overrides, &self.jobs);
        let stop = signals::stop_on_signals()?;
        let display = self.running.start_display(Some(batch.job_count()))?;
        let merge_one = |Pending { name, load }| match load() {
            Ok(job) => node::merge(&job, &options, &stop, &mut |event| display.show(event)),
            Err(failure) => display.refuse(&name, failure),
        };
        let merge = |(index, path): (usize, &PathBuf)| match batch.at_its_turn(index) {
            Ok(work) => (index, work.pending().into_iter().map(merge_one).fold(Status::Done, Ord::max)),
            Err(failure) => (index, display.refuse(&path.display().to_string(), failure)),
        };
        let ended: Vec<_> = self.jobs.iter().enumerate().map(merge).collect();
        Ok(ended.iter().map(|&(_, status)| status).fold(batch.recheck(&ended), Ord::max))
    }
}
