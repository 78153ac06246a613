//! `labels`: writes what a data set needs of a job's finished frames.

use std::path::PathBuf;

use crate::checkpoint::Key;
use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::subject::{Subject, SubjectArgs};
use crate::cli::terminal::{console, wording};
use crate::job::{Frames, Job, Pass};
use crate::node::{self, Failure, Status, Work};
use crate::output::labels::{self, Coco, Labeller};
use crate::output::{self, Depth};
use crate::storage;

#[derive(clap::Args)]
pub struct Labels {
    #[command(flatten)]
    subject: SubjectArgs,
    /// The folder for the labels. Each of a manifest's models gets one within it
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    to: PathBuf,
    /// The depth that one code of a 16-bit PNG stands for
    #[arg(long, value_name = "METRES", default_value = "0.001", value_parser = length)]
    depth_unit: f64,
    #[command(flatten)]
    overrides: OverrideArgs,
}

fn length(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (1e-12..=1e12).contains(it)).ok_or("expected a length above 0, such as 0.01")
}

/// What has been labelled so far.
#[derive(Default)]
struct Progress {
    coco: Coco,
    has_mattes: bool,
    has_named_passes: bool,
}

impl Labels {
    pub fn run(mut self) -> CommandResult {
        self.to =
            std::path::absolute(&self.to).map_err(|error| Failure::new(Status::BadInput, format!("--to: {error}")))?;
        let (Subject::Job(path), overrides) = self.subject.resolve(&self.overrides)? else {
            let folder = self.subject.target.display();
            return Err(Failure::new(
                Status::BadInput,
                format!("{folder} is a folder; name a manifest, or a spool and an id"),
            ));
        };
        let (work, mut progress) = (Work::load(&path, &overrides)?, Progress::default());
        if let Work::Models(models) = &work {
            models.manifest.categories.iter().for_each(|name| _ = progress.coco.category_id(name));
        }
        for pending in work.pending() {
            match (pending.load)().and_then(|job| self.label(&job, &mut progress)) {
                // A model that could not be rendered has no frames, and the others are wanted all the same.
                Err(failure) if work.job().is_none() && failure.status != Status::CannotWrite => {
                    console::warning(format_args!("{failure}; that model has no labels"));
                }
                labelled => labelled?,
            }
        }
        let [images, sightings] = progress.coco.counts().map(|count| count as u64);
        if images == 0 {
            let cure = "render it, and give the overrides that the render was given";
            return Err(Failure::new(Status::FrameFailed, format!("{}: no frame is finished; {cure}", path.display())));
        }
        let mut said = format!("{}: labelled {}", wording::path(&self.to), wording::count(images, "frame"));
        if progress.has_mattes {
            storage::write(&self.to.join("coco.json"), &[progress.coco.to_json()])?;
            said += &format!(", with {}", wording::count(sightings, "annotation"));
        }
        console::out(said);
        Ok(Status::Done)
    }

    fn label(&self, job: &Job, progress: &mut Progress) -> Result<(), Failure> {
        let (keys, mut metadata_of) = node::keys_and_metadata(job)?;
        let is_finished = |key: &Key| output::inspect(job, key.frame, key.fingerprint, Depth::Quick).is_finished();
        let (finished, others): (Vec<_>, Vec<_>) = keys.into_iter().partition(is_finished);
        if let Some(others) = Frames::of(others.iter().map(|key| key.frame)) {
            console::warning(format_args!(
                "{}: not finished, and so left out: frames {}",
                job.name,
                wording::shortened(&others)
            ));
        }
        if finished.is_empty() {
            return Ok(());
        }
        let folder = &job.model.as_ref().map_or_else(|| self.to.clone(), |model| self.to.join(&model.name));
        let labeller = Labeller { job, folder, depth_unit: self.depth_unit };
        if !std::mem::replace(&mut progress.has_named_passes, true) {
            for (pass, what) in [(Pass::Depth, "depth"), (Pass::CryptomatteObject, "masks and no coco.json")] {
                let cure = format!("render it to an EXR with `{}` among its `passes`", pass.word());
                (!labeller.has(pass))
                    .then(|| console::warning(format_args!("{}: there will be no {what}; {cure}", job.name)));
            }
        }
        progress.has_mattes |= labeller.has(Pass::CryptomatteObject);
        let with_metadata =
            |key: Key| Ok((key.frame, labeller.needs_metadata().then(|| metadata_of(key)).transpose()?));
        let frames = finished.into_iter().map(with_metadata).collect::<Result<Vec<_>, Failure>>()?;
        let warnings = labeller.write(&frames, &mut progress.coco, &self.to).map_err(|error| match error {
            labels::Error::Storage(error) => error.into(),
            labels::Error::Frame(why) => Failure::new(Status::BadInput, format!("{}: {why}", job.name)),
        })?;
        warnings.iter().for_each(|warning| console::warning(format_args!("{}: {warning}", job.name)));
        Ok(())
    }
}
