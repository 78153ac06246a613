//! `check`: reads all that a job needs and tries its folders, and renders nothing.

use std::path::PathBuf;

use serde_json::json;

use super::description;
use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::terminal::{console, wording};
use crate::job::Job;
use crate::node::{self, Failure, Options, Status, Stop, Work};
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
        for (name, job) in self.overrides.load_all(&self.jobs) {
            let mut found = json!({});
            let checked = job.and_then(|job| {
                let scene = load_leniently(&job)?;
                if self.json {
                    found = description::describe(&job, &scene);
                }
                examine(&job, &scene).map(|()| (job, scene))
            });
            if self.json {
                found["job"] = name.into();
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
    scene.check_view_maps().map_err(|error| Failure::new(Status::BadInput, error))?;
    node::check_writable(job)?;
    node::check_tools(job, &Options::default(), &Stop::default())
}

pub fn load_scene(job: &Job) -> Result<StagedScene, Failure> {
    node::load_scene(job)
}

/// A job that loads, and the files that are read. Of a manifest with models, that is the first that does, and the
/// others are read only with `lists_inputs`.
pub fn survey(work: &Work, lists_inputs: bool) -> Result<(Job, Vec<PathBuf>), Failure> {
    let (mut sound, mut inputs) = (None, vec![work.source().to_owned()]);
    if let Work::Models(models) = work {
        // Even a broken one, since it has a say in the others' names.
        inputs
            .extend(models.manifest.models().into_iter().flatten().map(|it| it.file.clone()).filter(|it| it.exists()));
        inputs.extend_from_slice(&models.manifest.lists);
    }
    for pending in work.pending() {
        let loaded = (pending.load)().and_then(|job| {
            let scene = load_scene(&job)?;
            inputs.extend_from_slice(&scene.summary().dependencies);
            Ok((job, scene))
        });
        match loaded {
            Ok(_) if sound.is_some() => {}
            Ok((job, scene)) => {
                scene.check_view_maps().map_err(|error| Failure::new(Status::BadInput, error))?;
                sound = Some(job);
            }
            Err(failure) if work.job_count() == 1 => return Err(failure),
            Err(failure) => console::warning(format_args!("{failure}; that model will be skipped")),
        }
        if sound.is_some() && !lists_inputs {
            break;
        }
    }
    sound
        .map(|job| (job, inputs))
        .ok_or_else(|| Failure::new(Status::BadInput, format!("{}: none of its models loads", work.source().display())))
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
    job.movie.iter().for_each(|movie| console::out(format_args!("  {}", wording::path(&movie.path))));
}
