//! `check`: reads all that a job needs and tries its folders, and renders nothing.

use std::path::PathBuf;

use super::args::OverrideArgs;
use super::{Ended, console, wording};
use crate::job::Job;
use crate::node::{self, Failure, Status};

#[derive(clap::Args)]
pub struct Check {
    /// Manifests, or bare scene files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl Check {
    pub fn run(self) -> Ended {
        let jobs = self.overrides.load_all(&self.jobs).into_iter();
        let refusals = jobs.filter_map(|job| job.and_then(|job| examine(&job)).err());
        Ok(refusals.map(|failure| console::refuse(&failure)).fold(Status::Done, Ord::max))
    }
}

pub fn examine(job: &Job) -> Result<(), Failure> {
    node::check_writable(job)
}
