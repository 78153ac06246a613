//! What `status`, `preview`, `report` and `labels` are asked about: a job, a spool, or a job in a spool.

use std::path::PathBuf;

use crate::cli::args::OverrideArgs;
use crate::farm::spool::Spool;
use crate::job::{ExternalKind, Overrides};
use crate::node::{Failure, Status};

#[derive(clap::Args)]
pub struct SubjectArgs {
    /// A manifest, a bare scene file, or a spool's folder
    #[arg(value_name = "JOB|SPOOL")]
    pub target: PathBuf,
    /// One of the spool's jobs, with the overrides that it was queued with
    id: Option<String>,
}

pub enum Subject {
    Job(PathBuf),
    Spool(Spool),
}

impl SubjectArgs {
    /// With the overrides that hold for it. Those that are typed come after a spooled job's own.
    pub fn resolve(&self, typed: &OverrideArgs) -> Result<(Subject, Overrides), Failure> {
        let (typed, is_export) = (typed.resolve(), ExternalKind::of(&self.target) == Some(ExternalKind::Export));
        match (self.target.is_dir() && !is_export, &self.id) {
            (false, None) => Ok((Subject::Job(self.target.clone()), typed)),
            (false, Some(id)) => Err(Failure::new(
                Status::BadInput,
                format!(
                    "{} is not a spool, so it has no job `{id}`; name one job, or a spool and an id",
                    self.target.display()
                ),
            )),
            (true, None) => Ok((Subject::Spool(Spool::open(&self.target)?), typed)),
            (true, Some(id)) => {
                let ticket = Spool::open(&self.target)?.known(id)?;
                Ok((Subject::Job(ticket.job.clone()), ticket.overrides(&typed)))
            }
        }
    }
}
