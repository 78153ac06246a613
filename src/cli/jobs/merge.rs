//! `merge`: puts the shards of each frame together, and writes the frame.

use std::path::PathBuf;

use super::batch::Batch;
use super::render;
use crate::cli::args::{OverrideArgs, RunArgs};
use crate::cli::exit::CommandResult;
use crate::cli::signals;
use crate::node;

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
        let mut batch = Batch::load(&self.overrides, &self.jobs);
        if self.dry_run {
            return Ok(render::dry_run(batch.jobs, node::dry_merge, &options, self.running.progress));
        }
        let stop = signals::stop_on_signals()?;
        let display = self.running.start_display(Some(self.jobs.len()))?;
        let merge = |(index, path): (usize, &PathBuf)| match batch.at_its_turn(index) {
            Ok(job) => (index, node::merge(job, &options, &stop, &mut |event| display.show(event))),
            Err(failure) => (index, display.refuse(&path.display().to_string(), failure)),
        };
        let ended: Vec<_> = self.jobs.iter().enumerate().map(merge).collect();
        Ok(ended.iter().map(|&(_, status)| status).fold(batch.recheck(&ended), Ord::max))
    }
}
