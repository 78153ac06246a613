//! `submit`: hands a job to Slurm, or writes it as an Open Job Description bundle.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueHint, value_parser};

use crate::cli::args::{OverrideArgs, RunArgs};
use crate::cli::exit::CommandResult;
use crate::cli::jobs::check;
use crate::cli::terminal::{console, wording};
use crate::farm::{Shares, Tasks, openjd, slurm};
use crate::job::Job;
use crate::node::{self, Failure, Status, Work};
use crate::storage;

/// Unless that would make more tasks than a queue takes in one go.
const FRAMES_IN_A_TASK: usize = 10;
const USUAL_MOST_TASKS: usize = 1000;

#[derive(clap::Subcommand)]
pub enum Submit {
    /// Write and submit an array job whose tasks requeue themselves until their frames are done
    Slurm {
        #[command(flatten)]
        slurm: SlurmArgs,
        #[command(flatten)]
        common: Common,
    },
    /// Write a job bundle for Deadline Cloud and other runners, and print its path
    Openjd {
        /// The bundle's folder [default: NAME.openjd beside the first output]
        #[arg(long, value_name = "DIR")]
        bundle: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
pub struct Common {
    /// A manifest, or a bare scene file
    job: PathBuf,
    /// Frames or models in each task [default: 10, or as many as keeps the tasks to 1000; with --shards, 1]
    #[arg(long, value_name = "N")]
    chunk: Option<NonZeroUsize>,
    /// Split each frame's samples over N tasks, and merge them afterwards
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=openjd::MOST_VALUES as i64))]
    shards: Option<u32>,
    /// GPUs for each task [default: 1, or 0 with --devices cpu]
    #[arg(long, value_name = "N")]
    gpus: Option<u32>,
    /// The binary on the nodes [default: this one]
    #[arg(long, value_name = "PATH")]
    tilefarm: Option<String>,
    /// Print what would be written, and do no more
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    running: RunArgs,
}

#[derive(Args)]
pub struct SlurmArgs {
    /// A task's time limit, such as 4h or 04:00:00. A task that reaches it saves, and is requeued
    #[arg(long, value_name = "TIME", value_parser = slurm::minutes)]
    time: Option<u64>,
    /// The partition
    #[arg(long, value_name = "NAME", value_parser = one_line)]
    partition: Option<String>,
    /// Any other option of sbatch, such as --sbatch=--cpus-per-task=8. May be given several times
    #[arg(long, value_name = "OPTION", value_parser = one_line, allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// How often a task may put itself back in the queue
    #[arg(long, value_name = "N", default_value = "20")]
    max_requeues: u32,
    /// The most tasks in one array [default: the cluster's MaxArraySize, or its max_array_tasks if lower]
    #[arg(long, value_name = "N")]
    max_array_size: Option<NonZeroUsize>,
}

fn one_line(text: &str) -> Result<String, &'static str> {
    if text.contains(char::is_control) { Err("it must be one line of text") } else { Ok(text.into()) }
}

fn refusal(message: impl ToString) -> Failure {
    Failure::new(Status::BadInput, message)
}

impl Submit {
    /// `typed` is what was parsed into `self`.
    pub fn run(self, typed: &ArgMatches) -> CommandResult {
        match self {
            Submit::Slurm { slurm, common } => to_slurm(&common.tasks(typed, false)?, slurm, common.dry_run)?,
            Submit::Openjd { bundle, common } => to_openjd(&common.tasks(typed, true)?, bundle, common.dry_run)?,
        }
        Ok(Status::Done)
    }
}

impl Common {
    /// Without `lists_inputs`, those of most models are left out.
    fn tasks(&self, typed: &ArgMatches, lists_inputs: bool) -> Result<Tasks, Failure> {
        let options = self.running.resolve_for_a_queue()?;
        if options.restart {
            return Err(refusal(
                "with --restart a task would start afresh each time it is requeued; remove the outputs instead",
            ));
        }
        if options.shard.is_some() {
            return Err(refusal("--shard is for one run; did you mean --shards N?"));
        }
        if self.shards.is_some() && options.time_limit.is_some() {
            return Err(refusal("a shard that --time-limit cuts short cannot be merged; lower --samples instead"));
        }
        if self.overrides.path_mapping.is_some() {
            return Err(refusal("--path-mapping is for the machine that renders; a bundle gets it from its runner"));
        }
        let overrides = self.overrides.resolve();
        if overrides.sets("share") {
            return Err(refusal("`share` is for one task; choose models with `only`"));
        }
        let work = Work::load(&self.job, &overrides)?;
        let (job, inputs) = check::survey(&work, lists_inputs)?;
        job.check_exported_frames()?;
        if self.shards.is_some() {
            node::check_shardable(&job)?;
        }
        if let Some(shards) = self.shards.filter(|&shards| shards > job.samples) {
            return Err(refusal(format!("{}: {} samples cannot make {shards} shards", job.name, job.samples)));
        }
        let usual = if self.shards.is_some() { 1 } else { FRAMES_IN_A_TASK };
        let chunk = |count: usize| self.chunk.map_or(usual.max(count.div_ceil(USUAL_MOST_TASKS)), NonZeroUsize::get);
        let mut words = [vec![text(&job.source)?], overrides.words()].concat();
        let (shares, other) = match &work {
            Work::One(job) => (Shares::of_frames(job, chunk(job.frames.count())), None),
            Work::Models(models) => {
                words.extend(overrides.words_for_frames());
                let names: Vec<_> = models.manifest.models().into_iter().flatten().map(|it| it.name.as_str()).collect();
                // The folders that two models share are those of all.
                let mut others = (0..names.len()).rev().flat_map(|index| models.manifest.unopened(index));
                (Shares::of_models(&names, chunk(names.len())), others.find(|it| it.model != job.model))
            }
        };
        if words.len() > 1 {
            words.push(format!("--relative-to={}", text(&overrides.values[0].folder)?));
        }
        if let Some(movie) = job.movie.as_ref().filter(|_| job.model.is_none()) {
            words.push(format!("--set=movie.frames={}", movie.frames_in(&job)));
        }
        let mut folders = folders_of(&job);
        if let Some(other) = other {
            folders
                .iter_mut()
                .zip(folders_of(&other))
                .for_each(|(own, other)| while !other.starts_with(&*own) && own.pop() {});
        }
        let tilefarm = match &self.tilefarm {
            Some(name) if !name.contains('/') => name.clone(),
            Some(path) => text(&std::path::absolute(path).map_err(refusal)?)?,
            None => text(&std::env::current_exe().map_err(refusal)?)?,
        };
        let needs_gpu = options.devices.split(',').any(|device| device != "cpu");
        Ok(Tasks {
            shares,
            shards: self.shards,
            gpus: self.gpus.unwrap_or(needs_gpu.into()),
            tilefarm,
            words: [words, run_words(typed)].concat(),
            inputs,
            checkpoint_folder: folders.remove(0),
            output_folders: folders,
            job,
        })
    }
}

/// That of the job's checkpoints, and then those of its outputs.
fn folders_of(job: &Job) -> Vec<PathBuf> {
    let of_movie = job.movie.iter().map(|movie| storage::folder_of(&movie.path).to_owned());
    [job.checkpoint.dir.clone()].into_iter().chain(job.outputs.iter().map(|it| it.folder())).chain(of_movie).collect()
}

fn text(path: &Path) -> Result<String, Failure> {
    let refuse = || refusal(format!("{} is not UTF-8, which a queue needs; rename it", path.display()));
    path.to_str().map(String::from).ok_or_else(refuse)
}

/// The flags of [`RunArgs`] that were typed, so that each task gets them.
fn run_words(typed: &ArgMatches) -> Vec<String> {
    if let Some((_, inner)) = typed.subcommand() {
        return run_words(inner);
    }
    let flags = RunArgs::augment_args(clap::Command::new("render"));
    let given = flags
        .get_arguments()
        .filter(|flag| typed.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine));
    let words = given.flat_map(|flag| {
        let name = flag.get_long().unwrap_or_default();
        typed.get_raw(flag.get_id().as_str()).into_iter().flatten().map(move |value| {
            if flag.get_value_hint() == ValueHint::FilePath {
                // A task starts in another folder.
                format!("--{name}={}", std::path::absolute(value).unwrap_or(value.into()).display())
            } else if flag.get_action().takes_values() {
                format!("--{name}={}", value.display())
            } else {
                format!("--{name}")
            }
        })
    });
    words.collect()
}

fn to_slurm(tasks: &Tasks, args: SlurmArgs, dry_run: bool) -> Result<(), Failure> {
    let array_limit = args.max_array_size.map(NonZeroUsize::get).or_else(slurm::array_limit);
    if array_limit == Some(0) {
        return Err(refusal(
            "this cluster allows no array jobs (MaxArraySize or max_array_tasks is 0); run `tilefarm render` under sbatch",
        ));
    }
    let named = [("time", args.time.map(|minutes| minutes.to_string())), ("partition", args.partition)].into_iter();
    let options = named.filter_map(|(name, value)| Some(format!("--{name}={}", value?))).chain(args.sbatch).collect();
    let array_limit = array_limit.unwrap_or(slurm::DEFAULT_ARRAY_LIMIT);
    let scripts = slurm::scripts(tasks, &slurm::Settings { options, max_requeues: args.max_requeues, array_limit });
    if dry_run {
        scripts.iter().for_each(|script| console::text(&script.text));
        if scripts.len() > 1 {
            let merge = if scripts.iter().any(|script| script.step != slurm::Step::Render) {
                "; those that merge get --dependency=afterany on the rest"
            } else {
                ""
            };
            console::note(format_args!("note: these are {} scripts, each an array job{merge}", scripts.len()));
        }
        return Ok(());
    }
    let folder = slurm::folder(tasks);
    slurm::submit(&scripts, &folder, |script, id| {
        console::out(id);
        let (count, logs) = (wording::count(script.tasks as u64, "task"), wording::path(&folder));
        console::note(format_args!("submitted {} as job {id}: {count}, with logs in {logs}", script.name));
    })
}

fn to_openjd(tasks: &Tasks, folder: Option<PathBuf>, dry_run: bool) -> Result<(), Failure> {
    let files = openjd::bundle(tasks).map_err(refusal)?;
    if dry_run {
        console::text(&files[0].1);
        return Ok(());
    }
    let folder = folder.unwrap_or_else(|| tasks.output_folders[0].join(format!("{}.openjd", tasks.name())));
    for (name, text) in files {
        storage::write(&folder.join(name), &[text]).map_err(|error| Failure::new(Status::CannotWrite, error))?;
    }
    console::out(wording::path(&folder));
    Ok(())
}
