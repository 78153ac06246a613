//! `report`: one HTML page about a job, with everything in it, to mail or to keep.

mod charts;
mod page;
mod thumbnails;

use std::path::PathBuf;

use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::terminal::{console, wording};
use crate::farm::JobStatus;
use crate::node::{Failure, Status};
use crate::storage::{self, Depth};

#[derive(clap::Args)]
pub struct Report {
    /// A manifest, or a bare scene file
    job: PathBuf,
    /// Where the page goes [default: NAME.report.html beside the frames]
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    to: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl Report {
    pub fn run(self) -> CommandResult {
        let job = self.overrides.load(&self.job)?;
        let path = match self.to {
            Some(path)
                if path
                    .extension()
                    .is_some_and(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm")) =>
            {
                path
            }
            Some(path) => {
                return Err(Failure::new(Status::BadInput, format!("--to: {} must end in .html", path.display())));
            }
            None => {
                job.outputs[0].folder().join(job.source.with_extension("report.html").file_name().unwrap_or_default())
            }
        };
        let spacing = thumbnails::spacing(&job);
        let status = JobStatus::measuring(&job, Depth::Quick, |place| place.is_multiple_of(spacing))?;
        let page = page::page(&job, &status, &thumbnails::thumbnails(&job, &status));
        storage::write(&path, &[page.into_string()])?;
        console::out(wording::path(&path));
        Ok(Status::Done)
    }
}
