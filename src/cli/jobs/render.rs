//! `render`: finds what is wrong with any job first, then renders the others in turn.

use std::collections::HashSet;
use std::path::PathBuf;

use super::batch::Batch;
use crate::cli::args::{OverrideArgs, RunArgs};
use crate::cli::exit::CommandResult;
use crate::cli::signals;
use crate::cli::terminal::console;
use crate::cli::terminal::display::Mode;
use crate::job::{self, Frames, Job};
use crate::node::{self, Action, Failure, FramePlan, Options, Pending, Status, Stop, Work};

#[derive(clap::Args)]
pub struct Render {
    /// Manifests, or bare scene files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// Say what would be done to each frame, and why
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    running: RunArgs,
}

impl Render {
    pub fn run(self) -> CommandResult {
        self.running.limit_loading();
        if self.dry_run {
            let options = self.running.resolve()?;
            let jobs = self.overrides.load_all(&self.jobs).map(|(_, job)| job);
            return Ok(dry_run(jobs, node::dry_run, &options, self.running.progress));
        }
        let stop = signals::stop_on_signals()?;
        let options = self.running.resolve()?;
        if let Some(models) = self.as_models() {
            let display = self.running.start_display(Some(models.len()))?;
            let mut node = self.running.start_node(&self.overrides, &stop)?;
            return Ok(node.run_each("tilefarm", models, &stop, &mut |event| display.show(event)).status);
        }
        let mut batch = Batch::load(&self.overrides, &self.jobs);
        check_ahead(&mut batch.jobs, &options, &stop);

        let display = self.running.start_display(Some(batch.job_count()))?;
        let refuse = |index: usize, failure| display.refuse(&self.jobs[index].display().to_string(), failure);
        let (mut status, mut sound) = (Status::Done, Vec::new());
        for (index, job) in batch.jobs.iter().enumerate() {
            match job {
                Ok(_) => sound.push(index),
                Err(failure) => status = status.max(refuse(index, failure.clone())),
            }
        }
        if !sound.is_empty() {
            let mut node = self.running.start_node(&self.overrides, &stop)?;
            let render = |index| match batch.at_its_turn(index) {
                Err(failure) => (index, refuse(index, failure)),
                Ok(Work::One(job)) if stop.requested() => {
                    (index, display.refuse(&job.name, Failure::new(Status::Interrupted, "stopped before it began")))
                }
                Ok(work) => (index, node.run_work(work, &stop, &mut |event| display.show(event)).status),
            };
            let ended: Vec<_> = sound.into_iter().map(render).collect();
            status = ended.iter().map(|&(_, status)| status).fold(status, Ord::max);
            if options.writes_frames() {
                status = status.max(batch.recheck(&ended));
            }
        }
        Ok(status)
    }

    /// Scene files whose outputs `{job}` keeps apart are a data set, as a manifest's `models` are.
    fn as_models(&self) -> Option<Vec<Pending>> {
        let (overrides, mut stems) = (self.overrides.resolve(), HashSet::new());
        let are_apart = self.jobs.iter().all(|path| !job::is_manifest(path) && stems.insert(path.file_stem()));
        let pending = |path: &PathBuf| {
            let (name, path, overrides) = (path.display().to_string(), path.clone(), overrides.clone());
            Pending { name, load: Box::new(move || node::load_job(&path, &overrides)) }
        };
        (self.jobs.len() > 1 && are_apart && overrides.names_outputs_by_job())
            .then(|| self.jobs.iter().map(pending).collect())
    }
}

pub fn dry_run(
    jobs: impl IntoIterator<Item = Result<Job, Failure>>,
    plan: fn(&Job, &Options) -> Result<Vec<FramePlan>, Failure>,
    options: &Options,
    mode: Mode,
) -> Status {
    let show = |job: Job| plan(&job, options).map(|plans| show_plan(&job, &plans, mode));
    let failures = jobs.into_iter().filter_map(|job| job.and_then(show).err());
    failures.map(|failure| console::refuse(&failure)).fold(Status::Done, Ord::max)
}

/// Finds a later job's missing texture now, while somebody is still watching. The node checks the first job itself.
fn check_ahead(jobs: &mut [Result<Work, Failure>], options: &Options, stop: &Stop) {
    for slot in jobs.iter_mut().filter(|slot| slot.is_ok()).skip(1).take_while(|_| !stop.requested()) {
        if let Some(Err(failure)) = slot.iter().find_map(Work::job).map(|job| node::check_ahead(job, options)) {
            *slot = Err(failure);
        }
    }
}

fn show_plan(job: &Job, plans: &[FramePlan], mode: Mode) {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        job: &'a str,
        time: f64,
        event: &'a str,
        #[serde(flatten)]
        plan: &'a FramePlan,
    }
    if mode == Mode::Json {
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        return plans
            .iter()
            .for_each(|plan| console::json(&Line { job: &job.name, time, event: "frame_planned", plan }));
    }
    let is_alike = |one: &FramePlan, next: &FramePlan| {
        one.action == next.action && reason_with_pattern(job, one) == reason_with_pattern(job, next)
    };
    for alike in plans.chunk_by(is_alike) {
        let reason = if let [only] = alike { only.reason.clone() } else { reason_with_pattern(job, &alike[0]) };
        let verb = match alike[0].action {
            Action::Skip => "skip",
            Action::Render => "render",
            Action::Resume => "resume",
            Action::Write => "write",
        };
        let frames = Frames::of(alike.iter().map(|plan| plan.frame))
            .map(|frames| crate::cli::terminal::wording::frames(&frames));
        console::out(format_args!("{}: {}: {verb} ({reason})", job.name, frames.unwrap_or_default()));
    }
}

/// The reason with `shot.####.exr` for `shot.0007.exr`, so that frames can share a line.
fn reason_with_pattern(job: &Job, plan: &FramePlan) -> String {
    let name = |path: PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let names = job.outputs.iter().map(|output| (name(output.path(plan.frame)), name(output.pattern())));
    names.fold(plan.reason.clone(), |reason, (own, pattern)| reason.replace(&own, &pattern))
}
