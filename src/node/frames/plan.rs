//! What each frame of a job needs, and why.

use std::path::Path;
use std::sync::Arc;

use super::source::Source;
pub use super::spec::checkpoint_spec;
use crate::checkpoint::{self, Key};
use crate::external::Watch;
use crate::job::Job;
use crate::node::{Failure, Options, Status, Stop};
use crate::output::{self, Denoiser, DenoiserWatch, Depth};

/// What a run would do to a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Nothing: it is finished, or another run has it.
    Skip,
    /// Render it from its first sample.
    Render,
    /// Add the missing samples to its checkpoint.
    Resume,
    /// Write its outputs from its checkpoint, which has every sample.
    Write,
}

/// One line of a dry run.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct FramePlan {
    pub frame: i64,
    pub action: Action,
    /// Why, for a person.
    pub reason: String,
}

/// Whether a frame needs work, going by its outputs, and why.
pub enum Need {
    /// With `other_release`, it is finished in another image version.
    Nothing {
        reason: String,
        other_release: bool,
    },
    Work(String),
}

pub fn need(job: &Job, options: &Options, key: Key) -> Need {
    let nothing = |reason| Need::Nothing { reason, other_release: false };
    if checkpoint_spec(job, key).wanted().count() == 0 {
        return nothing(format!("none of the {} samples falls to this shard", job.samples));
    }
    if options.restart {
        return Need::Work("--restart was given".into());
    }
    let judge = |depth| match output::inspect(job, key.frame, key.fingerprint, depth) {
        found if found.is_finished() => match found.other_release(key.image_version) {
            Some(why) => Need::Nothing { reason: format!("{}, {why}", found.reason()), other_release: true },
            None => nothing(found.reason()),
        },
        found if options.keep_finished && found.is_whole() => {
            nothing(format!("{}, but --keep-finished was given", found.reason()))
        }
        found => Need::Work(found.reason()),
    };
    // Only a frame that looks finished is worth reading to its end.
    match judge(Depth::Quick) {
        Need::Nothing { .. } => judge(Depth::Thorough),
        work => work,
    }
}

/// Whether the frame looks as if this run will render it. It is a quick guess, for working ahead.
pub fn is_open(job: &Job, options: &Options, key: Key) -> bool {
    let outputs = output::inspect(job, key.frame, key.fingerprint, Depth::Quick);
    let is_done = outputs.is_finished() || (options.keep_finished && outputs.is_whole());
    (options.restart || !is_done) && checkpoint::holder(&checkpoint_spec(job, key)).is_none()
}

pub const SHARD_IS_SAVED: &str = "this shard is saved already";

/// What a run would do to each frame. Loads the scene; opens no device and writes nothing.
pub fn dry_run(job: &Job, options: &Options) -> Result<Vec<FramePlan>, Failure> {
    let source = source_for(Arc::new(job.clone()), options)?;
    let plan = |frame| {
        let (action, reason) = action(job, options, source.key(frame, options.shard)?)?;
        Ok(FramePlan { frame, action, reason })
    };
    job.frames.iter().map(plan).collect()
}

fn action(job: &Job, options: &Options, key: Key) -> Result<(Action, String), Failure> {
    let reason = match need(job, options, key) {
        Need::Nothing { reason, .. } => return Ok((Action::Skip, reason)),
        Need::Work(reason) => reason,
    };
    let spec = checkpoint_spec(job, key);
    let (saved, wanted) = (checkpoint::inspect(&spec)?, spec.wanted());
    Ok(match (saved.holder, saved.film.filter(|_| !options.restart)) {
        (Some(holder), _) => (Action::Skip, format!("{holder} is rendering it")),
        (_, Some(film)) if film.covers(wanted) && key.shard.is_some() => (Action::Skip, SHARD_IS_SAVED.into()),
        (_, Some(film)) if film.covers(wanted) => (Action::Write, format!("{reason}; its checkpoint has every sample")),
        (_, Some(film)) => {
            let percent =
                100.0 * film.progress(job.samples) as f64 / (job.region().pixels() as f64 * f64::from(wanted.count()));
            (Action::Resume, format!("{reason}; its checkpoint has {:.0}% of the samples", percent.min(99.0)))
        }
        _ if saved.outdated && !options.restart => {
            (Action::Render, format!("{reason}; its checkpoint is of another scene or other settings"))
        }
        _ => (Action::Render, [vec![reason], saved.warnings].concat().join("; ")),
    })
}

/// Loads the job's scene, unless these options cannot render it.
pub fn source_for(job: Arc<Job>, options: &Options) -> Result<Source, Failure> {
    if options.shard.is_some() {
        check_shardable(&job)?;
    }
    Source::load(job)
}

pub fn check_shardable(job: &Job) -> Result<(), Failure> {
    let why = "`noise_threshold` needs all of a pixel's samples in one run, so it cannot be used with shards; \
        share the job out by --frames, or --set noise_threshold=0";
    job.noise_threshold.map_or(Ok(()), |_| Err(Failure::new(Status::BadInput, format!("{}: {why}", job.name))))
}

/// Checks that this machine has ffmpeg, if the job has a movie. Another node may, so it is no fault of the job's.
pub fn check_encoder(job: &Job) -> Result<(), Failure> {
    let checked = job.movie.as_ref().map_or(Ok(()), |_| output::movie::check_encoder());
    checked.map_err(|why| Failure::new(Status::NoDevice, format!("{}: {why}", job.name)))
}

/// Likewise, and that it can denoise.
pub fn check_tools(job: &Job, options: &Options, stop: &Stop) -> Result<(), Failure> {
    check_encoder(job)?;
    if !job.denoise {
        return Ok(());
    }
    let checked =
        Denoiser::check(DenoiserWatch { hang_timeout: options.hang_timeout, is_unwanted: &|| stop.requested() });
    checked.map_err(|why| match stop.requested() {
        true => Failure::new(Status::Interrupted, "stopped"),
        false => Failure::new(Status::NoDevice, format!("{}: {why}", job.name)),
    })
}

/// Checks that the job's outputs and checkpoints can be written, and leaves nothing behind.
pub fn check_writable(job: &Job) -> Result<(), Failure> {
    // The first frame speaks for the others, unless something stands where only their files go.
    let differs = |frame: i64| {
        job.outputs.iter().any(|output| {
            let (path, shared) = (output.path(frame), output.folder());
            let mut own_folders = path.ancestors().skip(1).take_while(|folder| *folder != shared);
            path.is_dir() || own_folders.any(Path::exists)
        })
    };
    let mut frames = job.frames.iter().filter(|&frame| frame == job.frames.first() || differs(frame));
    Ok(frames.try_for_each(|frame| output::check_folders(job, frame))?)
}

/// What a run of the job would be refused for before its first frame, found without a node.
pub fn check_ahead(job: &Job, options: &Options) -> Result<(), Failure> {
    let mut source = source_for(Arc::new(job.clone()), options)?;
    source.check(Watch { hang_timeout: options.hang_timeout, ..Watch::default() })?;
    // A job that is finished writes nothing, so it may lie in an archive.
    let needs_work = |&frame: &i64| {
        source.key(frame, options.shard).map_or(true, |key| matches!(need(job, options, key), Need::Work(_)))
    };
    if options.writes_frames() {
        check_encoder(job).or_else(|lack| job.frames.iter().find(needs_work).map_or(Ok(()), |_| Err(lack)))?;
    }
    match output::check_folders(job, job.frames.first()) {
        Err(_) if options.only_sample.is_none() => {
            Ok(job.frames.iter().find(needs_work).map_or(Ok(()), |frame| output::check_folders(job, frame))?)
        }
        _ => Ok(()),
    }
}
