//! `report`: one HTML page about a job, with everything in it, to mail or to keep.

mod charts;
mod page;

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;

use super::args::OverrideArgs;
use super::{Ended, console, wording};
use crate::checkpoint::{self, Key};
use crate::farm::{FrameStanding, Standing, State};
use crate::job::Job;
use crate::node::{self, Failure, Status};
use crate::output::{Picture, thumbnail};
use crate::storage::{self, Depth};

/// A longer job shows evenly spaced frames, which keeps the page to about 10 MB.
const MOST_PICTURES: usize = 240;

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

/// A frame on the contact sheet.
struct Still<'a> {
    standing: &'a FrameStanding,
    /// A data URL.
    picture: Option<String>,
}

impl Report {
    pub fn run(self) -> Ended {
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
        let keys = node::keys(&job)?;
        let standing = Standing::of(&job, &keys, Depth::Quick)?;
        let page = page::page(&job, &standing, &stills(&job, &keys, &standing));
        storage::write(&path, &[page.into_string()])?;
        console::out(wording::path(&path));
        Ok(Status::Done)
    }
}

fn stills<'a>(job: &Job, keys: &[Key], standing: &'a Standing) -> Vec<Still<'a>> {
    let side = match keys.len() {
        0..=12 => 1280,
        13..=72 => 960,
        _ => 560,
    };
    let shown = keys.par_iter().zip(&standing.frames).step_by(keys.len().div_ceil(MOST_PICTURES));
    let still = |(&key, standing): (&Key, &'a FrameStanding)| {
        let so_far = || thumbnail::of_picture(job, &Picture::of(&checkpoint::so_far(job, key).ok()??, job), side);
        let written = || thumbnail::of_outputs(job, key.frame, side);
        let jpeg = match standing.state {
            State::Done | State::Stale => written(),
            State::Partial => so_far().or_else(written),
            State::Missing | State::Damaged | State::Failed => so_far(),
        };
        Still { standing, picture: jpeg.map(|jpeg| format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg))) }
    };
    shown.map(still).collect()
}
