//! `status`: where a job or a spool stands, as a table or as JSON.

use std::collections::BTreeMap;

use indicatif::HumanBytes;
use serde::Serialize;

use super::summary::{group_flags, group_frames, run_outcome, section, show_devices};
use super::{models_status, spool_status};
use crate::checkpoint::{SavedWork, Standing};
use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::subject::{Subject, SubjectArgs};
use crate::cli::terminal::console;
use crate::cli::terminal::wording::{self, shortened};
use crate::farm::{DeviceHistory, FrameStatus, JobStatus, Run, State};
use crate::job::{Frames, Job};
use crate::node::{SavedFrames, Status, Work};
use crate::output::Flag;
use crate::output::movie::Reel;
use crate::storage::Depth;

#[derive(clap::Args)]
pub struct StatusCommand {
    #[command(flatten)]
    subject: SubjectArgs,
    /// One JSON object, with every frame or job
    #[arg(long)]
    json: bool,
    /// Check every byte of large outputs and checkpoints, and count the frames of every job in a spool
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl StatusCommand {
    pub fn run(self) -> CommandResult {
        let depth = if self.verify { Depth::Thorough } else { Depth::Quick };
        let work = match self.subject.resolve(&self.overrides)? {
            (Subject::Job(path), overrides) => Work::load(&path, &overrides)?,
            (Subject::Spool(spool), overrides) => {
                let (overview, name) = (spool.overview(&overrides, depth)?, &self.subject.target);
                match self.json {
                    true => console::json(&spool_status::Json::of(name, &overview)),
                    false => spool_status::show(name, &overview),
                }
                return Ok(Status::Done);
            }
        };
        let Some(job) = work.only_job().transpose()? else {
            models_status::show(work.name(), work.pending(), depth, self.json);
            return Ok(Status::Done);
        };
        let status = JobStatus::of(&job, depth)?;
        // Another user's checkpoints may be closed to us, and the frames can be told of all the same.
        let saved =
            SavedFrames { job: &job, keys: &status.keys, omissions: &status.omissions, other_frames: true }.list(depth);
        let disk = saved.map(|saved| DiskUse::of(&saved)).map_err(console::warning).ok();
        let movie = MovieStatus::of(&job, &status);
        if self.json {
            console::json(&Json::of(&job, &status, disk, movie))
        } else {
            show(&job, &status);
            movie.iter().for_each(MovieStatus::show);
            disk.iter().for_each(DiskUse::show);
        }
        Ok(Status::Done)
    }
}

#[derive(Serialize)]
struct MovieStatus {
    path: String,
    /// It is whole and of the frames on disk, and none of the job's is still to do.
    made: bool,
}

impl MovieStatus {
    fn of(job: &Job, status: &JobStatus) -> Option<Self> {
        let (movie, is_rendered) = (job.movie.as_ref()?, status.frames.iter().all(|it| it.state == State::Done));
        let made = is_rendered && Reel::of(job, movie).is_ok_and(|reel| reel.is_made());
        Some(Self { path: movie.path.display().to_string(), made })
    }

    fn show(&self) {
        let standing =
            if self.made { "is made" } else { "is still to make; `render` does that once every frame is there" };
        console::out("");
        console::out(format_args!("{} {standing}", wording::path(self.path.as_ref())));
    }
}

/// What the job's checkpoints and shards take.
#[derive(Serialize)]
struct DiskUse {
    saved_bytes: u64,
    /// What `clean` would remove.
    unwanted_bytes: u64,
}

impl DiskUse {
    fn of(saved: &[SavedWork]) -> Self {
        let own = || saved.iter().filter(|work| work.standing != Standing::OtherJob);
        let unwanted_bytes = own().filter(|work| work.is_unwanted(&[])).map(|work| work.bytes).sum();
        Self { saved_bytes: own().map(|work| work.bytes).sum(), unwanted_bytes }
    }

    fn show(&self) {
        let cure =
            (self.unwanted_bytes > 0).then(|| format!("; `tilefarm clean` frees {}", HumanBytes(self.unwanted_bytes)));
        if self.saved_bytes > 0 {
            console::out("");
            console::out(format_args!(
                "Checkpoints and shards take {}{}",
                HumanBytes(self.saved_bytes),
                cure.unwrap_or_default()
            ));
        }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    job: &'a str,
    time: f64,
    total: usize,
    /// The number of frames in each state.
    #[serde(flatten)]
    counts: BTreeMap<&'static str, usize>,
    /// Frames that are flagged, whatever their state.
    flagged: usize,
    omissions: Vec<JsonOmission<'a>>,
    fraction: f64,
    eta_seconds: Option<f64>,
    #[serde(flatten)]
    disk: Option<DiskUse>,
    #[serde(skip_serializing_if = "Option::is_none")]
    movie: Option<MovieStatus>,
    frames: &'a [FrameStatus],
    devices: &'a [DeviceHistory],
    runs: Vec<JsonRun<'a>>,
}

#[derive(Serialize)]
struct JsonOmission<'a> {
    flag: Flag,
    message: &'a str,
}

#[derive(Serialize)]
struct JsonRun<'a> {
    #[serde(flatten)]
    run: &'a Run,
    alive: bool,
}

impl<'a> Json<'a> {
    fn of(job: &'a Job, status: &'a JobStatus, disk: Option<DiskUse>, movie: Option<MovieStatus>) -> Self {
        Self {
            job: &job.name,
            time: wording::now(),
            total: status.frames.len(),
            counts: status.counts().into(),
            flagged: status.flagged().count(),
            omissions: status.omissions.iter().map(|(flag, message)| JsonOmission { flag: *flag, message }).collect(),
            fraction: status.fraction(),
            eta_seconds: status.eta_seconds(),
            disk,
            movie,
            frames: &status.frames,
            devices: &status.history.devices,
            runs: status.history.runs.iter().map(|run| JsonRun { run, alive: status.is_alive(run) }).collect(),
        }
    }
}

fn show(job: &Job, status: &JobStatus) {
    let history = &status.history;
    let (done, total) = (status.frames_in(State::Done).count(), status.frames.len() as u64);
    let held: Vec<_> = status.frames.iter().flat_map(|frame| frame.holders.iter().map(move |it| (frame, it))).collect();
    let outlook = match held.is_empty() {
        false => format!(", {}", wording::eta(status.eta_seconds())),
        true if (done as u64) < total => ", not running".into(),
        true => String::new(),
    };
    let percent = wording::percent(status.fraction());
    let flagged = match status.flagged().count() {
        0 => String::new(),
        count => format!(", {count} flagged"),
    };
    console::out(format_args!(
        "{}: {done} of {} done, {percent}%{flagged}{outlook}",
        job.name,
        wording::count(total, "frame")
    ));
    let states = State::ALL.into_iter().filter_map(|state| {
        let frames = Frames::of(status.frames_in(state).map(|frame| frame.frame))?;
        Some([state.name().into(), frames.count().to_string(), shortened(&frames)])
    });
    section(["STATE", "COUNT", "FRAMES"], states);
    let flags = group_flags(status).into_iter();
    section(["FRAMES", "FLAG", "WHY"], flags.map(|it| [shortened(&it.frames), it.flag.name().into(), it.why.into()]));

    let holds = held.iter().map(|(frame, hold)| {
        let shard = hold.shard.as_ref().map(|shard| format!(" shard {shard}")).unwrap_or_default();
        let saved = format!("{}%", wording::percent(frame.fraction));
        [format!("{}{shard}", frame.frame), saved, hold.holder.to_string(), hold.holder.since.clone()]
    });
    section(["FRAME", "SAVED", "HELD BY", "SINCE"], holds);
    let troubles = group_frames(status).into_iter();
    section(
        ["FRAMES", "STATE", "WHY"],
        troubles.filter_map(|it| Some([shortened(&it.frames), it.state.name().into(), it.reason?.into()])),
    );
    show_devices(&history.devices);
    if let Some(run) = history.runs.last() {
        let (started, outcome) = (wording::date(run.started), run_outcome(status, run));
        console::out("");
        console::out(format_args!("The latest run started {started} on {}: {outcome}", run.host));
    }
}
