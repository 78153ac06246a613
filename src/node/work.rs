//! What a job's file stands for: one job, or one for each of its models.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use indicatif::HumanBytes;

use super::frames::ledger::FileVersion;
use super::outcome::{Failure, Status, status_of};
use crate::film::Block;
use crate::job::{self, Job, Manifest, Model, Overrides};

pub enum Work {
    One(Box<Job>),
    Models(Arc<Models>),
}

/// A job that is not read until its turn is near.
pub struct Pending {
    pub name: String,
    pub load: Box<dyn FnOnce() -> Result<Job, Failure> + Send>,
}

/// A manifest that has `models`.
pub struct Models {
    pub manifest: Arc<Manifest>,
    path: PathBuf,
    overrides: Overrides,
    /// The manifest as it last stood. A model's turn may come days late, and it must not undo what a newer one has made.
    latest: Mutex<(Option<FileVersion>, Arc<Manifest>)>,
}

impl Work {
    /// It reads a job's scene too if only that can tell which frames it has, but no model's.
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Work, Failure> {
        let version = FileVersion::of(&overrides.path_map.apply(path));
        let manifest = Arc::new(Manifest::read(path, overrides)?);
        if manifest.models().is_none() {
            return Ok(Work::One(complete(manifest.job(0)?, &manifest, 0)?.into()));
        }
        let latest = Mutex::new((version, Arc::clone(&manifest)));
        Ok(Work::Models(Models { manifest, path: path.into(), overrides: overrides.clone(), latest }.into()))
    }

    pub fn job(&self) -> Option<&Job> {
        if let Work::One(job) = self { Some(job) } else { None }
    }

    /// `None` unless it has just one. A manifest with one model is one.
    pub fn only_job(&self) -> Option<Result<Job, Failure>> {
        (self.job_count() == 1).then(|| (self.pending().remove(0).load)())
    }

    /// Its path, as the user gave it.
    pub fn name(&self) -> &str {
        match self {
            Work::One(job) => &job.name,
            Work::Models(models) => &models.manifest.name,
        }
    }

    pub fn job_count(&self) -> usize {
        if let Work::Models(models) = self { models.manifest.job_count() } else { 1 }
    }

    /// The manifest, or the scene file if there is none.
    pub fn source(&self) -> &Path {
        match self {
            Work::One(job) => &job.source,
            Work::Models(models) => &models.manifest.source,
        }
    }

    pub fn pending(&self) -> Vec<Pending> {
        match self {
            Work::One(job) => {
                let (name, job) = (job.name.clone(), job.clone());
                vec![Pending { name, load: Box::new(|| Ok(*job)) }]
            }
            Work::Models(models) => {
                let pending = |(index, model): (usize, &Model)| {
                    let (name, models, model) = (models.manifest.job_name(index), Arc::clone(models), model.clone());
                    Pending { name, load: Box::new(move || models.load(&model)) }
                };
                models.manifest.models().into_iter().flatten().enumerate().map(pending).collect()
            }
        }
    }
}

impl Pending {
    /// The jobs of the file at `path`. One that is refused stands as a job that fails to load.
    pub fn all_of(work: Result<Work, Failure>, path: &Path) -> Vec<Pending> {
        match work {
            Ok(work) => work.pending(),
            Err(failure) => vec![Pending { name: path.display().to_string(), load: Box::new(|| Err(failure)) }],
        }
    }
}

impl Models {
    fn load(&self, model: &Model) -> Result<Job, Failure> {
        let manifest = self.as_it_stands();
        let Some(index) = manifest.place_of(&model.name) else {
            let (file, name) = (model.file.display(), &manifest.name);
            return Err(Failure::new(Status::BadInput, format!("{file}: {name} has changed, and no longer has it")));
        };
        complete(manifest.job(index)?, &manifest, index)
    }

    /// An edit that does not load, such as one that is half saved, is passed over.
    fn as_it_stands(&self) -> Arc<Manifest> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let version = FileVersion::of(&self.manifest.source);
        if std::mem::replace(&mut latest.0, version) != version
            && let Ok(edited) = Manifest::read(&self.path, &self.overrides)
        {
            latest.1 = edited.into();
        }
        Arc::clone(&latest.1)
    }
}

/// As [`Work::load`], for what takes a single job. A manifest with one model is one.
pub fn load_job(path: &Path, overrides: &Overrides) -> Result<Job, Failure> {
    let manifest = Manifest::read(path, overrides)?;
    complete(manifest.only_job()?, &manifest, 0)
}

/// `job` is the manifest's with this index.
fn complete(job: Job, manifest: &Manifest, index: usize) -> Result<Job, Failure> {
    check_film_size(&job)?;
    let resolve = |job: Job| job.resolve_frames().map_err(|error| Failure::new(Status::BadInput, error));
    let mut job = resolve(job)?;
    // A run of some of a shot's frames, as on a farm, must not replace the shot's movie with one of those alone.
    let is_share = job.movie.as_ref().is_some_and(|movie| movie.frames.is_none() && !movie.is_override);
    if is_share {
        let whole = match manifest.frames_are_overridden {
            true => resolve(manifest.job_with_own_frames(index)?)?.frames,
            false => job.frames.clone(),
        };
        let holds_them = job.frames.iter().all(|frame| whole.as_slice().binary_search(&frame).is_ok());
        job.movie.iter_mut().filter(|_| holds_them).for_each(|movie| movie.frames = Some(whole.clone()));
    }
    Ok(job)
}

fn check_film_size(job: &Job) -> Result<(), Failure> {
    const MOST_BYTES: u64 = 64 << 30;
    let bytes = job.region().pixels() * (job.channels().blocks() * size_of::<Block>()) as u64;
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    let (name, needs, most) = (&job.name, HumanBytes(bytes), HumanBytes(MOST_BYTES));
    let cure = "ask for fewer `passes`, or render it in parts with `crop`";
    Err(Failure::new(
        Status::BadInput,
        format!("{name}: a frame's sums would take {needs}, and may take {most}; {cure}"),
    ))
}

impl From<job::Error> for Failure {
    fn from(error: job::Error) -> Self {
        Failure::new(status_of(error.1), error)
    }
}
