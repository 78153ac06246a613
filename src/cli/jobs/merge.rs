//! `merge`: puts the shards of each frame together, and writes the frame.

use std::path::PathBuf;

use super::render;
use crate::cli::args::{OverrideArgs, RunArgs};
use crate::cli::exit::CommandResult;
use crate::cli::signals;
use crate::node::{self, Status};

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
        self.running.limit_threads();
        let options = self.running.resolve()?;
        let jobs = self.overrides.load_all(&self.jobs);
        if self.dry_run {
            return Ok(render::dry_run(jobs, node::dry_merge, &options, self.running.progress));
        }
        let mut status = Status::Done;
        let stop = signals::stop_on_signals()?;
        let display = self.running.start_display(Some(jobs.len()))?;
        for (path, job) in self.jobs.iter().zip(jobs) {
            status = status.max(match job {
                Ok(job) => node::merge(&job, &options, &stop, &mut |event| display.show(event)),
                Err(failure) => display.refuse(&path.display().to_string(), failure),
            });
        }
        Ok(status)
    }
}
