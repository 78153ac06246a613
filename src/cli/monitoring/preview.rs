//! `preview`: writes the picture so far of unfinished frames, from their checkpoints.

use crate::checkpoint::{self, Key};
use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::subject::{Subject, SubjectArgs};
use crate::cli::terminal::{console, wording};
use crate::job::{self, Frames, Job, Output, OutputFormat};
use crate::node::{self, Failure, Status};
use crate::output::{self, Images};
use crate::storage::Depth;

#[derive(clap::Args)]
pub struct Preview {
    #[command(flatten)]
    subject: SubjectArgs,
    /// Where the pictures go, such as look.####.png [default: FRAME.preview.png beside each frame]
    #[arg(long, value_name = "PATTERN", value_hint = clap::ValueHint::FilePath)]
    to: Option<String>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl Preview {
    pub fn run(self) -> CommandResult {
        let (Subject::Job(path), overrides) = self.subject.resolve(&self.overrides)? else {
            let message = format!("{} is a spool; add the id of one of its jobs", self.subject.target.display());
            return Err(Failure::new(Status::BadInput, message));
        };
        let job = node::load_job(&path, &overrides)?;
        let (keys, mut metadata_of) = node::keys_and_metadata(&job)?;
        let target = self.target(&job)?;
        let is_finished = |key: &Key| output::inspect(&job, key.frame, key.fingerprint, Depth::Quick).is_finished();
        let unfinished: Vec<_> = keys.into_iter().filter(|key| !is_finished(key)).collect();
        if unfinished.is_empty() {
            console::out(format_args!(
                "{}: every frame is finished: {}",
                job.name,
                wording::path(&job.outputs[0].pattern())
            ));
            return Ok(Status::Done);
        }
        let mut written = 0;
        for key in unfinished {
            let Some(film) = checkpoint::so_far(&node::checkpoint_spec(&job, key))? else { continue };
            let metadata = metadata_of(key)?;
            let mut images = Images::encode(&target, &metadata, key.frame, key.fingerprint, key.image_version, &film);
            let result = images.write(true);
            images.notes.iter().for_each(|note| console::note(format_args!("note: {note}")));
            images.warnings.iter().for_each(console::warning);
            result?;
            let share = film.progress(job.samples) as f64 / job.region().pixels() as f64 / f64::from(job.samples);
            let (percent, path) = (wording::percent(share), wording::path(&images.paths[0]));
            console::out(format_args!("{}: frame {} at {percent}%: {path}", job.name, key.frame));
            written += 1;
            // One name takes one frame: the first in progress.
            if !target.outputs[0].is_numbered() {
                break;
            }
        }
        if written == 0 {
            let (name, dir, every) =
                (&job.name, wording::path(&job.checkpoint.dir), job.checkpoint.every.as_secs_f64());
            let message = format!(
                "{name}: no unfinished frame has a checkpoint in {dir}. A render saves every {}. Give the overrides that \
                 the render was given; --to names the preview",
                wording::time(every)
            );
            return Err(Failure::new(Status::FrameFailed, message));
        }
        Ok(Status::Done)
    }

    /// The job, with previews for outputs.
    fn target(&self, job: &Job) -> Result<Job, Failure> {
        let refuse = |why: String| Failure::new(Status::BadInput, format!("--to: {why}"));
        let output = match &self.to {
            Some(to) => Output::new(&std::env::current_dir().unwrap_or_default(), to).map_err(refuse)?,
            None => job.outputs[0].with_extension("preview.png", OutputFormat::Png),
        };
        let target = Job { outputs: vec![output], movie: None, ..job.clone() };
        let first_only =
            if target.outputs[0].is_numbered() { job.frames.clone() } else { Frames::single(job.frames.first()) };
        if !job::clashes(&[job, &Job { frames: first_only, ..target.clone() }]).is_empty() {
            return Err(refuse("that is where the job's own frames go; choose another name".into()));
        }
        Ok(target)
    }
}
