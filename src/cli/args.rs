//! The flags that several commands share, and what they resolve to.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use crate::cli::terminal::display::{Display, Mode};
use crate::cli::terminal::metrics::MetricsFile;
use crate::device::{DeviceList, Drills};
use crate::job::{self, Job, Overrides, PathMap, parse_duration};
use crate::node::{self, Failure, Node, Options, Pending, PixelSample, Shard, Status, Stop, Work};

/// Flags that replace manifest keys. Their values are checked as the manifest's are.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Overriding the manifest")]
pub struct OverrideArgs {
    /// Frames, such as 1-48, 1,5,10-20, 1-100:2 or -5--1
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    frames: Option<String>,
    /// increasing, or spread: the first, the last and the middle frame first
    #[arg(long, value_name = "ORDER")]
    order: Option<String>,
    /// Samples for each pixel
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    samples: Option<String>,
    /// Width and height, such as 1920x1080
    #[arg(long, value_name = "WxH")]
    resolution: Option<String>,
    /// Picks the pattern of the noise
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<String>,
    /// The side of a tile in pixels, or auto
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    tile_size: Option<String>,
    /// Where frames go, such as out/shot.####.exr. May be given several times
    #[arg(long, short, value_name = "PATTERN", value_hint = clap::ValueHint::FilePath)]
    output: Vec<String>,
    /// Where checkpoints go
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    checkpoint_dir: Option<String>,
    /// The time between saves, such as 30s
    #[arg(long, value_name = "TIME")]
    checkpoint_every: Option<String>,
    /// Keep a finished frame's checkpoint, so that samples can be added later
    #[arg(long)]
    keep_checkpoint: bool,
    /// Any manifest key, such as environment.intensity=2. May be given several times
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    /// Where relative paths in these flags start [default: the current folder]
    #[arg(long, value_name = "DIR")]
    relative_to: Option<PathBuf>,
    /// Open Job Description's pathmapping-1.0 rules, for the path of the job and the absolute paths in it
    #[arg(long, value_name = "FILE", value_parser = |path: &str| PathMap::read(Path::new(path)))]
    pub path_mapping: Option<PathMap>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE, such as environment.intensity=2")?;
    Ok((key.into(), value.into()))
}

impl OverrideArgs {
    pub fn resolve(&self) -> Overrides {
        let mut overrides = Overrides { values: Vec::new(), path_map: self.path_mapping.clone().unwrap_or_default() };
        self.set.iter().for_each(|(key, value)| overrides.set(key, value));
        let keep = self.keep_checkpoint.then(|| "true".into());
        for (flag, key, values) in [
            ("--frames", "frames", self.frames.as_slice()),
            ("--order", "order", self.order.as_slice()),
            ("--samples", "samples", self.samples.as_slice()),
            ("--resolution", "resolution", self.resolution.as_slice()),
            ("--seed", "seed", self.seed.as_slice()),
            ("--tile-size", "tile_size", self.tile_size.as_slice()),
            ("--output", "output", &self.output),
            ("--checkpoint-dir", "checkpoint.dir", self.checkpoint_dir.as_slice()),
            ("--checkpoint-every", "checkpoint.every", self.checkpoint_every.as_slice()),
            ("--keep-checkpoint", "checkpoint.keep", keep.as_slice()),
        ] {
            overrides.flag(flag, key, values);
        }
        if let Some(folder) = &self.relative_to {
            overrides.values.iter_mut().for_each(|value| value.folder.push(folder));
        }
        overrides
    }

    pub fn load(&self, path: &Path) -> Result<Job, Failure> {
        node::load_job(path, &self.resolve())
    }

    /// What each file stands for, or why it is refused. Jobs that would write one file are both refused.
    pub fn load_works(&self, paths: &[PathBuf]) -> Vec<Result<Work, Failure>> {
        let mut works: Vec<_> = paths.iter().map(|path| Work::load(path, &self.resolve())).collect();
        // Comparing every model would mean reading them all before the first frame.
        let outlined = |work: &Work| match work {
            Work::One(job) => Some(Job::clone(job)),
            Work::Models(models) => models.manifest.unopened(0).ok(),
        };
        let (places, jobs): (Vec<_>, Vec<_>) =
            works.iter().enumerate().filter_map(|(place, work)| Some((place, outlined(work.as_ref().ok()?)?))).unzip();
        for (index, message) in job::clashes(&jobs.iter().collect::<Vec<_>>()) {
            works[places[index]] = Err(Failure::new(Status::BadInput, message));
        }
        works
    }

    /// Likewise for each of their jobs, with its name. A model is read as the iterator comes to it.
    pub fn load_all(&self, paths: &[PathBuf]) -> impl Iterator<Item = (String, Result<Job, Failure>)> {
        let works = self.load_works(paths).into_iter().zip(paths);
        works.flat_map(|(work, path)| Pending::all_of(work, path)).map(|job| (job.name, (job.load)()))
    }
}

/// Flags that say how a node runs jobs.
#[derive(Args, Clone)]
#[command(next_help_heading = "Running")]
pub struct RunArgs {
    /// auto, auto:N (any N free GPUs), cpu, cuda:0 or cuda:GPU-<uuid>, comma-separated. Naming one twice starts two
    /// workers
    #[arg(long, value_name = "LIST", default_value = "auto")]
    devices: DeviceList,
    /// Threads for loading and for the CPU device [default: what the cgroup allows]
    #[arg(long, value_name = "N", value_parser = threads)]
    threads: Option<NonZeroUsize>,
    /// How to show progress
    #[arg(long, value_name = "MODE", value_enum, ignore_case = true, default_value = "auto")]
    pub progress: Mode,
    /// Keep this Prometheus textfile current
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    metrics: Option<PathBuf>,
    /// Start afresh, whatever is finished or saved
    #[arg(long, conflicts_with = "keep_finished")]
    restart: bool,
    /// Leave whole frames alone, even if the scene has changed
    #[arg(long)]
    keep_finished: bool,
    /// After this long on a frame, write it with the samples it has. A later run tops it up
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Render the I-th of N parts of each frame's samples into a checkpoint, for `merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// How long to wait while no device is usable, before exit 69 [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = FAULTS)]
    device_wait: Option<Duration>,
    /// How long a worker may give no sign of life [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = positive_duration, help_heading = FAULTS)]
    hang_timeout: Option<Duration>,
    /// How long a failing write is tried again, before exit 74 [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = FAULTS)]
    storage_wait: Option<Duration>,
    /// Keep launches to about this many pixel samples, so that a drill gets many [default: what takes 80 ms]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = FAULTS)]
    launch_samples: Option<u64>,
    /// The share of the work that is rendered twice and compared, from 0 to 1 [default: 0.01]
    #[arg(long, value_name = "FRACTION", value_parser = fraction, help_heading = FAULTS)]
    audit: Option<f64>,
    /// A shell command to run when a card is taken out of service
    #[arg(long, value_name = "COMMAND", help_heading = FAULTS)]
    on_quarantine: Option<String>,
    /// Finish a frame without a sample that faults every time
    #[arg(long, help_heading = FAULTS)]
    skip_bad_samples: bool,
    /// Render only this sample of each frame and write nothing, to repeat a fault
    #[arg(long, value_name = "X:Y:SAMPLE", help_heading = FAULTS)]
    only_sample: Option<PixelSample>,
    /// A fire drill: KIND=P or KIND=first:N, where KIND is illegal-address, trap, hang, out-of-memory, context-lost,
    /// busy, corrupt, miscompute, mistrain or corrupt-guide; or poison=X:Y. @I after one confines it to the I-th entry of --devices, from 0
    #[arg(long, value_name = "FAULT,...", help_heading = FAULTS)]
    inject: Vec<String>,
}

const FAULTS: &str = "Faults";

fn threads(text: &str) -> Result<NonZeroUsize, String> {
    const MOST: usize = 4096;
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST);
    count.ok_or(format!("expected a whole number from 1 to {MOST}"))
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?).filter(|duration| !duration.is_zero()).ok_or("it must be more than 0".into())
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1, such as 0.01")
}

impl RunArgs {
    pub fn resolve(&self) -> Result<Options, Failure> {
        let default = Options::default();
        let refuse = |why: String| Failure::new(Status::BadInput, why);
        let drills = (!self.inject.is_empty()).then(|| self.inject.join(",").parse()).transpose();
        let inject: Drills = drills.map_err(|why| refuse(format!("--inject: {why}")))?.unwrap_or_default();
        inject.check(self.devices.entries()).map_err(refuse)?;
        Ok(Options {
            devices: self.devices.to_string(),
            threads: self.threads.map(NonZeroUsize::get),
            restart: self.restart,
            keep_finished: self.keep_finished,
            time_limit: self.time_limit,
            shard: self.shard,
            device_wait: self.device_wait.unwrap_or(default.device_wait),
            hang_timeout: self.hang_timeout.unwrap_or(default.hang_timeout),
            storage_wait: self.storage_wait.unwrap_or(default.storage_wait),
            launch_samples: self.launch_samples,
            audit: self.audit.unwrap_or(default.audit),
            on_quarantine: self.on_quarantine.clone(),
            skip_bad_samples: self.skip_bad_samples,
            only_sample: self.only_sample,
            inject,
        })
    }

    /// Refuses what would exit 0 without writing frames, which a queue would take for a finished job.
    pub fn resolve_for_a_queue(&self) -> Result<Options, Failure> {
        if self.only_sample.is_some() {
            return Err(Failure::new(Status::BadInput, "--only-sample writes no frame; use it with `render`"));
        }
        self.resolve()
    }

    /// Holds loading and packing to `--threads` and `--hang-timeout`. It must come before any of either.
    pub fn limit_loading(&self) {
        self.hang_timeout.into_iter().for_each(crate::external::set_hang_timeout);
        if let Some(threads) = self.threads {
            // It fails only if the pool exists already.
            let _ = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global();
        }
    }

    /// `jobs` is how many there will be, if that is known.
    pub fn start_display(&self, jobs: Option<usize>) -> Result<Display, Failure> {
        Ok(Display::start(self.progress, jobs, self.metrics.clone().map(MetricsFile::create).transpose()?))
    }

    pub fn start_node(&self, overrides: &OverrideArgs, stop: &Stop) -> Result<Node, Failure> {
        let mut node = Node::start(self.resolve()?, stop.clone())?;
        node.set_override_arguments(overrides.resolve().words());
        Ok(node)
    }
}
