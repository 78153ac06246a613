//! `report`: one HTML page with everything in it, to mail or to keep. It is about a job, or about many.

mod cards;
mod charts;
mod night;
mod page;
mod parts;
mod thumbnails;

use std::path::PathBuf;

use maud::Markup;

use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::subject::{Subject, SubjectArgs};
use crate::cli::terminal::{console, wording};
use crate::farm::JobStatus;
use crate::job::{Job, has_extension};
use crate::node::{Failure, Status, Work};
use crate::storage::{self, Depth};

#[derive(clap::Args)]
pub struct Report {
    #[command(flatten)]
    subject: SubjectArgs,
    /// Where the page goes [default: NAME.report.html beside the frames, or report.html in a spool]
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    to: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl Report {
    pub fn run(self) -> CommandResult {
        if let Some(path) = self.to.as_ref().filter(|path| !has_extension(path, &["html", "htm"])) {
            return Err(Failure::new(Status::BadInput, format!("--to: {} must end in .html", path.display())));
        }
        let target = &self.subject.target;
        let (page, usual) = match self.subject.resolve(&self.overrides)? {
            (Subject::Spool(spool), overrides) => {
                let cards = cards::of_spool(&spool, &overrides)?;
                (night::page(&target.display().to_string(), "job", cards), target.join("report.html"))
            }
            (Subject::Job(path), overrides) => {
                let work = Work::load(&path, &overrides)?;
                match work.only_job() {
                    Some(job) => of_job(&job?)?,
                    None => {
                        let cards = cards::of_models(work.pending());
                        (night::page(work.name(), "model", cards), work.source().with_extension("report.html"))
                    }
                }
            }
        };
        let path = self.to.unwrap_or(usual);
        storage::write(&path, &[page.into_string()])?;
        console::out(wording::path(&path));
        Ok(Status::Done)
    }
}

/// With where it usually goes.
fn of_job(job: &Job) -> Result<(Markup, PathBuf), Failure> {
    let spacing = thumbnails::spacing(job);
    let status = JobStatus::measuring(job, Depth::Quick, |place| place.is_multiple_of(spacing))?;
    let path = job.outputs[0].folder().join(job.stem()).with_added_extension("report.html");
    Ok((page::page(job, &status, &thumbnails::thumbnails(job, &status)), path))
}
