//! `status` of a spool, as a table or as JSON.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::summary::{section, show_devices, tally};
use crate::cli::terminal::{console, wording};
use crate::farm::DeviceHistory;
use crate::farm::spool::{FrameCounts, JobOverview, Overview, State};
use crate::storage::Holder;

#[derive(Serialize)]
pub struct Json<'a> {
    spool: String,
    time: f64,
    /// If not, every manifest counts as waiting, whether or not it has been rendered.
    used: bool,
    total: usize,
    /// The number of jobs in each state.
    #[serde(flatten)]
    counts: BTreeMap<&'static str, usize>,
    /// Jobs that have flagged frames.
    flagged: usize,
    eta_seconds: Option<f64>,
    devices: &'a [DeviceHistory],
    jobs: Vec<JsonJob<'a>>,
}

#[derive(Serialize)]
struct JsonJob<'a> {
    id: &'a str,
    job: String,
    state: State,
    message: Option<&'a str>,
    frames_flagged: u64,
    holder: Option<&'a Holder>,
    #[serde(flatten)]
    counted: Option<JsonFrames>,
}

#[derive(Serialize)]
struct JsonFrames {
    frames: BTreeMap<&'static str, usize>,
    fraction: f64,
    eta_seconds: Option<f64>,
}

impl<'a> Json<'a> {
    pub fn of(spool: &Path, overview: &'a Overview) -> Self {
        let job = |job: &'a JobOverview| JsonJob {
            id: &job.entry.id,
            job: job.entry.ticket.job.display().to_string(),
            state: job.entry.ticket.state,
            message: message(job),
            frames_flagged: frames_flagged(job),
            holder: job.entry.holder.as_ref(),
            counted: job.counted().map(|status| JsonFrames {
                frames: status.states.into(),
                fraction: status.fraction,
                eta_seconds: status.eta_seconds,
            }),
        };
        Self {
            spool: spool.display().to_string(),
            time: wording::now(),
            used: overview.is_used,
            total: overview.jobs.len(),
            counts: counts(overview).into(),
            flagged: jobs_flagged(overview),
            eta_seconds: overview.eta_seconds,
            devices: &overview.devices,
            jobs: overview.jobs.iter().map(job).collect(),
        }
    }
}

fn counts(overview: &Overview) -> [(&'static str, usize); State::ALL.len()] {
    State::ALL.map(|state| (state.name(), overview.jobs.iter().filter(|job| job.entry.ticket.state == state).count()))
}

/// As they are now if its frames were counted, and else as its last run left them.
fn frames_flagged(job: &JobOverview) -> u64 {
    job.counted().map_or(job.entry.ticket.frames_flagged, |status| status.flagged as u64)
}

fn jobs_flagged(overview: &Overview) -> usize {
    overview.jobs.iter().filter(|job| frames_flagged(job) > 0).count()
}

/// Why the job failed or waits, or else why its frames could not be counted.
fn message(job: &JobOverview) -> Option<&str> {
    let uncounted = || Some(job.status.as_ref()?.as_ref().err()?.message.as_str());
    job.entry.ticket.message.as_deref().or_else(uncounted)
}

/// Nothing there says which of its manifests have been rendered.
fn show_unused(folder: &Path, overview: &Overview) {
    let (folder, manifests) = (folder.display(), wording::count(overview.jobs.len() as u64, "manifest"));
    console::out(format_args!("{folder}: no runner has used this folder as a spool; it has {manifests}"));
    let row = |job: &JobOverview| {
        let frames = job.status.as_ref()?.as_ref().map_or_else(|it| it.message.clone(), |it| tally(&it.states));
        Some([job.entry.id.clone(), frames])
    };
    section(["MANIFEST", "FRAMES"], overview.jobs.iter().filter_map(row));
    if overview.jobs.iter().all(|job| job.status.is_none()) {
        console::out(
            "`status --verify` counts the frames of each, `status MANIFEST` shows one, and `queue run` renders them",
        );
    }
}

pub fn show(spool: &Path, overview: &Overview) {
    if !overview.is_used && !overview.jobs.is_empty() {
        return show_unused(spool, overview);
    }
    let any = |state| overview.jobs.iter().any(|job| job.entry.ticket.state == state);
    let outlook = match (any(State::Running), any(State::Waiting)) {
        (true, _) => format!(", {}", wording::eta(overview.eta_seconds)),
        (false, true) => ", and no runner is at work".into(),
        (false, false) => String::new(),
    };
    let jobs = if overview.jobs.is_empty() {
        "no jobs".into()
    } else {
        tally(&[&counts(overview)[..], &[("flagged", jobs_flagged(overview))]].concat())
    };
    console::out(format_args!("{}: {jobs}{outlook}", spool.display()));

    let is_notable = |job: &&JobOverview| match job.entry.ticket.state {
        State::Running | State::Held | State::Failed | State::Damaged => true,
        State::Done => {
            frames_flagged(job) > 0 || (job.status.is_some() && !job.counted().is_some_and(FrameCounts::are_all_done))
        }
        State::Waiting | State::Cancelled => false,
    };
    let mut notable: Vec<_> = overview.jobs.iter().filter(is_notable).collect();
    notable.sort_by_key(|job| (job.entry.holder.is_none(), std::cmp::Reverse(job.entry.ticket.ended)));
    let row = |job: &JobOverview| {
        let (entry, status) = (&job.entry, job.counted());
        let note = match &entry.holder {
            Some(holder) => format!("{holder}, {}", wording::eta(status.and_then(|it| it.eta_seconds))),
            None => {
                let flagged = || wording::flagged(entry.ticket.frames_flagged, &entry.ticket.flagged);
                message(job).map(String::from).or_else(flagged).unwrap_or_default()
            }
        };
        let flagged = [("flagged", frames_flagged(job) as usize)];
        let frames = status.map(|status| tally(&[&status.states[..], &flagged].concat())).unwrap_or_default();
        [entry.id.clone(), entry.ticket.state.name().into(), wording::queued_job(&entry.ticket), frames, note]
    };
    section(["ID", "STATE", "JOB", "FRAMES", "NOTE"], notable.into_iter().map(row));
    show_devices(&overview.devices);
}
