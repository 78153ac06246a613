//! `check`: reads all that a job needs and tries its folders, and renders nothing.

use std::path::PathBuf;

use serde_json::json;

use super::description;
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
    /// One JSON object for each job: its settings, bounds, cameras and files, and what is unsupported
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl Check {
    pub fn run(self) -> CommandResult {
        let mut status = Status::Done;
        for (path, job) in self.jobs.iter().zip(self.overrides.load_all(&self.jobs)) {
            let mut found = json!({});
            let checked = job.and_then(|job| {
                let scene = load_leniently(&job)?;
                if self.json {
                    found = description::describe(&job, &scene);
                }
                examine(&job, &scene).map(|()| (job, scene))
            });
            if self.json {
                found["job"] = path.to_string_lossy().into();
                found["ok"] = checked.is_ok().into();
                found["error"] = checked.as_ref().err().map(|failure| failure.message.as_str()).into();
                console::json(&found);
            }
            match checked {
                Ok(_) if self.json => {}
                Ok((job, scene)) => describe(&job, &scene),
                Err(failure) => status = status.max(console::refuse(&failure)),
            }
        }
        Ok(status)
    }
}

/// A scene that is refused for what it lacks can still be described.
fn load_leniently(job: &Job) -> Result<StagedScene, Failure> {
    let mut lenient = Job { refuses_unsupported: false, ..job.clone() };
    lenient.shot.skips_missing_textures |= job.external.is_some();
    load_scene(&lenient)
}

/// Proves that the job takes its scene as it is, and that this machine can finish and write its frames.
fn examine(job: &Job, scene: &StagedScene) -> Result<(), Failure> {
    job.admit(&scene.summary().notices).map_err(|error| Failure::new(Status::BadInput, error))?;
    job.check_exported_frames()?;
    node::check_writable(job)?;
    node::check_denoiser(job, &Options::default(), &Stop::default())
}

pub fn load_scene(job: &Job) -> Result<StagedScene, Failure> {
    node::load_scene(job)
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
