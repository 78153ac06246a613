//! `status`: where a job or a spool stands, as a table or as JSON.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::args::OverrideArgs;
use super::{Ended, console, spool_status, wording};
use crate::farm::spool::Spool;
use crate::farm::{DeviceHistory, FrameStanding, Run, Standing, State};
use crate::job::{Frames, Job};
use crate::node::{self, Status};
use crate::storage::Depth;

/// The table is for a glance. The JSON has everything.
const MOST_ROWS: usize = 20;
const WIDEST_LIST: usize = 72;

#[derive(clap::Args)]
pub struct StatusCommand {
    /// A manifest, a bare scene file, or a spool's folder
    #[arg(value_name = "JOB|SPOOL")]
    target: PathBuf,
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
    pub fn run(self) -> Ended {
        let depth = if self.verify { Depth::Thorough } else { Depth::Quick };
        if self.target.is_dir() {
            let overview = Spool::open(&self.target)?.overview(&self.overrides.resolve(), depth)?;
            if self.json {
                console::json(&spool_status::Json::of(&self.target, &overview))
            } else {
                spool_status::show(&self.target, &overview)
            }
            return Ok(Status::Done);
        }
        let job = self.overrides.load(&self.target)?;
        let standing = Standing::of(&job, &node::keys(&job)?, depth)?;
        if self.json {
            console::json(&Json::of(&job, &standing))
        } else {
            show(&job, &standing)
        }
        Ok(Status::Done)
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
    fraction: f64,
    eta_seconds: Option<f64>,
    frames: &'a [FrameStanding],
    devices: &'a [DeviceHistory],
    runs: Vec<JsonRun<'a>>,
}

#[derive(Serialize)]
struct JsonRun<'a> {
    #[serde(flatten)]
    run: &'a Run,
    alive: bool,
}

impl<'a> Json<'a> {
    fn of(job: &'a Job, standing: &'a Standing) -> Self {
        Self {
            job: &job.name,
            time: wording::now(),
            total: standing.frames.len(),
            counts: standing.counts().into(),
            fraction: standing.fraction(),
            eta_seconds: standing.eta_seconds(),
            frames: &standing.frames,
            devices: &standing.history.devices,
            runs: standing.history.runs.iter().map(|run| JsonRun { run, alive: standing.is_alive(run) }).collect(),
        }
    }
}

fn show(job: &Job, standing: &Standing) {
    let history = &standing.history;
    let (done, total) = (standing.frames_in(State::Done).count(), standing.frames.len() as u64);
    let held: Vec<_> =
        standing.frames.iter().flat_map(|frame| frame.holders.iter().map(move |it| (frame, it))).collect();
    let outlook = match held.is_empty() {
        false => format!(", {}", wording::eta(standing.eta_seconds())),
        true if (done as u64) < total => ", not running".into(),
        true => String::new(),
    };
    let percent = wording::percent(standing.fraction());
    console::out(format_args!("{}: {done} of {} done, {percent}%{outlook}", job.name, wording::count(total, "frame")));
    let states = State::ALL.into_iter().filter_map(|state| {
        let frames = Frames::of(standing.frames_in(state).map(|frame| frame.frame))?;
        Some([state.name().into(), frames.count().to_string(), shortened(&frames)])
    });
    section(["STATE", "COUNT", "FRAMES"], states);
    let holds = held.iter().map(|(frame, hold)| {
        let shard = hold.shard.as_ref().map(|shard| format!(" shard {shard}")).unwrap_or_default();
        let saved = format!("{}%", wording::percent(frame.fraction));
        [format!("{}{shard}", frame.frame), saved, hold.holder.to_string(), hold.holder.since.clone()]
    });
    section(["FRAME", "SAVED", "HELD BY", "SINCE"], holds);
    let troubles = alike(standing).into_iter();
    section(
        ["FRAMES", "STATE", "WHY"],
        troubles.filter_map(|it| Some([shortened(&it.frames), it.state.name().into(), it.reason?.into()])),
    );
    show_devices(&history.devices);
    if let Some(run) = history.runs.last() {
        let (started, outcome) = (wording::date(run.started), run_outcome(standing, run));
        console::out("");
        console::out(format_args!("The latest run started {started} on {}: {outcome}", run.host));
    }
}

pub fn show_devices(devices: &[DeviceHistory]) {
    let all = devices.iter().map(|device| device.samples).sum::<u64>().max(1) as f64;
    let mut devices: Vec<_> = devices.iter().collect();
    devices.sort_by_key(|device| std::cmp::Reverse(device.fault_count()));
    let devices = devices.into_iter().map(|device| {
        let share = format!("{:.0}%", 100.0 * device.samples as f64 / all);
        [device.host.clone(), device.device.clone(), share, wording::faults(device)]
    });
    section(["HOST", "DEVICE", "SHARE", "FAULTS"], devices);
}

/// A table after a blank line, or nothing if it has no rows.
pub fn section<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    let mut rows: Vec<_> = rows.collect();
    let left_out = rows.split_off(rows.len().min(MOST_ROWS)).len();
    if !rows.is_empty() {
        console::out("");
        console::table(heading, rows);
    }
    if left_out > 0 {
        console::out(format_args!("and {left_out} more; --json has them all"));
    }
}

fn shortened(frames: &Frames) -> String {
    let list = frames.to_string();
    match list.get(..WIDEST_LIST).and_then(|start| start.rsplit_once(',')) {
        Some((start, _)) => format!("{start},..."),
        None => list,
    }
}

/// Frames in one state for one reason.
pub struct Group<'a> {
    pub frames: Frames,
    pub state: State,
    pub reason: Option<&'a str>,
}

/// The worst first.
pub fn alike(standing: &Standing) -> Vec<Group<'_>> {
    let mut groups: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for frame in &standing.frames {
        groups.entry((std::cmp::Reverse(frame.state), frame.reason.as_deref())).or_default().push(frame.frame);
    }
    let groups = groups.into_iter();
    groups
        .filter_map(|((state, reason), frames)| Some(Group { frames: Frames::of(frames)?, state: state.0, reason }))
        .collect()
}

pub fn run_outcome(standing: &Standing, run: &Run) -> String {
    match (run.status, &run.message) {
        (Some(status), Some(message)) => format!("exit {}, {message}", status.exit_code()),
        (Some(status), None) => format!("exit {}", status.exit_code()),
        (None, _) if standing.is_alive(run) => "running".into(),
        (None, _) => format!("no word since {}, and it holds no frame", wording::date(run.last_event)),
    }
}
