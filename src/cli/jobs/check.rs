//! `check`: reads all that a job needs and tries its folders, and renders nothing.

use std::path::PathBuf;

use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::terminal::{console, wording};
use crate::job::Job;
use crate::node::{self, Failure, Options, Status, Stop};
use crate::scene::{Notice, StagedScene};

#[derive(clap::Args)]
pub struct Check {
    /// Manifests, or bare scene files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl Check {
    pub fn run(self) -> CommandResult {
        let mut status = Status::Done;
        for job in self.overrides.load_all(&self.jobs) {
            match job.and_then(|job| Ok((examine(&job)?, job))).and_then(with_denoiser) {
                Ok((scene, job)) => describe(&job, &scene),
                Err(failure) => status = status.max(console::refuse(&failure)),
            }
        }
        Ok(status)
    }
}

fn with_denoiser((scene, job): (StagedScene, Job)) -> Result<(StagedScene, Job), Failure> {
    node::check_denoiser(&job, &Options::default(), &Stop::default()).map(|()| (scene, job))
}

/// Loads the job's scene with all that it refers to, and proves that its files can be written.
fn examine(job: &Job) -> Result<StagedScene, Failure> {
    let scene = load_scene(job)?;
    node::check_writable(job)?;
    Ok(scene)
}

pub fn load_scene(job: &Job) -> Result<StagedScene, Failure> {
    job.load_scene().map_err(|error| Failure::new(Status::BadInput, error))
}

pub fn show_notices(job: &Job, scene: &StagedScene) {
    for notice in &scene.summary().notices {
        match notice {
            Notice::Info(message) => console::note(format_args!("note: {}: {message}", job.name)),
            other => console::warning(format_args!("{}: {}", job.name, other.message())),
        }
    }
}

fn describe(job: &Job, scene: &StagedScene) {
    show_notices(job, scene);
    let (frames, size) = (wording::frames(&job.frames), job.resolution);
    let samples = wording::count(job.samples.into(), "sample");
    console::out(format_args!("{}: ok: {frames} at {}x{}, {samples}", job.name, size.width, size.height));
    job.outputs.iter().for_each(|output| console::out(format_args!("  {}", wording::path(&output.pattern()))));
}
