//! Where a whole spool stands. Tickets say most of it, and only the jobs that matter now are looked into.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::store::{Entry, Spool};
use super::ticket::State;
use crate::farm::{self, DeviceHistory, History, JobStatus};
use crate::job::Overrides;
use crate::node::{Failure, Log, Status, Work};
use crate::storage::Depth;

/// Only the latest are examined, since counting a job's frames means loading its scene.
const FAILED_JOBS_COUNTED: usize = 20;
const DONE_JOBS_READ: usize = 100;

pub struct Overview {
    /// See [`Spool::is_used`].
    pub is_used: bool,
    /// Oldest first.
    pub jobs: Vec<JobOverview>,
    /// Over the jobs that were looked into, sorted by host and device.
    pub devices: Vec<DeviceHistory>,
    pub eta_seconds: Option<f64>,
}

pub struct JobOverview {
    pub entry: Entry,
    /// If its frames were to be counted. The error is why they could not be.
    pub status: Option<Result<FrameCounts, Failure>>,
}

/// Of a job, or of all those of a manifest's models that load.
pub struct FrameCounts {
    /// The number in each state.
    pub states: [(&'static str, usize); farm::State::ALL.len()],
    pub flagged: usize,
    pub fraction: f64,
    pub eta_seconds: Option<f64>,
}

impl FrameCounts {
    fn of(work: &Work, depth: Depth) -> Result<Self, Failure> {
        let (mut states, mut flagged, mut saved) = (farm::State::ALL.map(|state| (state.name(), 0)), 0, 0.0);
        let mut last = Err(Failure::new(Status::BadInput, "it has no models"));
        for pending in work.pending() {
            let status = (pending.load)().and_then(|job| JobStatus::of(&job, depth));
            if let Ok(status) = &status {
                states.iter_mut().zip(status.counts()).for_each(|((_, sum), (_, count))| *sum += count);
                flagged += status.flagged().count();
                saved += status.fraction() * status.frames.len() as f64;
            }
            last = if status.is_err() && last.is_ok() { last } else { status.map(|it| it.eta_seconds()) };
        }
        let fraction = saved / states.iter().map(|(_, count)| count).sum::<usize>() as f64;
        Ok(Self { states, flagged, fraction, eta_seconds: last?.filter(|_| work.job_count() == 1) })
    }

    pub fn are_all_done(&self) -> bool {
        self.states.iter().all(|&(state, count)| count == 0 || state == farm::State::Done.name())
    }
}

impl Spool {
    /// With [`Depth::Thorough`], every job's frames are counted. It writes nothing.
    pub fn overview(&self, overrides: &Overrides, depth: Depth) -> Result<Overview, Failure> {
        let entries = self.list()?;
        let is_thorough = depth == Depth::Thorough;
        let (failed, done) =
            (latest(&entries, State::Failed, FAILED_JOBS_COUNTED), latest(&entries, State::Done, DONE_JOBS_READ));
        let is_counted = |place: usize| match entries[place].ticket.state {
            State::Damaged => false,
            state => is_thorough || state == State::Running || failed.contains(&place),
        };
        let chosen: Vec<_> = (0..entries.len()).filter(|&place| is_counted(place) || done.contains(&place)).collect();
        let loaded: Vec<_> = chosen.par_iter().map(|&place| (place, entries[place].ticket.work(overrides))).collect();

        let mut statuses = BTreeMap::new();
        let (mut devices, mut durations, mut logs_read) = (Vec::new(), Vec::new(), HashSet::new());
        // One scene at a time, since each may be large.
        for (place, work) in loaded {
            // Counting a data set's frames loads every model.
            let is_affordable = is_thorough || !work.as_ref().is_ok_and(|work| work.job_count() > 1);
            let count = || FrameCounts::of(work.as_ref().map_err(Failure::clone)?, depth);
            let status = (is_counted(place) && is_affordable).then(count);
            let job = work.ok().and_then(|work| work.only_job()?.ok());
            // A manifest that was queued twice has one log.
            if let Some(job) = job.filter(|job| logs_read.insert(job.outputs[0].pattern())) {
                let history = History::of(&Log::read(&job).unwrap_or_default());
                let seconds = history.runs.iter().map(|run| run.last_event - run.started).reduce(|a, b| a + b);
                durations.extend(seconds.filter(|_| done.contains(&place)));
                devices.extend(history.devices);
            }
            statuses.extend(status.map(|status| (place, status)));
        }
        let examined = |(place, entry)| JobOverview { entry, status: statuses.remove(&place) };
        let jobs: Vec<_> = entries.into_iter().enumerate().map(examined).collect();

        let in_state = |state| jobs.iter().filter(move |job| job.entry.ticket.state == state);
        let running: Vec<_> = in_state(State::Running).map(|job| job.counted()?.eta_seconds).collect();
        let eta_seconds = eta(&running, in_state(State::Waiting).count(), &durations);
        Ok(Overview { is_used: self.is_used(), jobs, devices: DeviceHistory::add_up(devices), eta_seconds })
    }
}

impl JobOverview {
    pub fn counted(&self) -> Option<&FrameCounts> {
        self.status.as_ref()?.as_ref().ok()
    }
}

/// The indices of the `count` jobs that reached this state last.
fn latest(entries: &[Entry], state: State, count: usize) -> HashSet<usize> {
    let mut places: Vec<_> = (0..entries.len()).filter(|&place| entries[place].ticket.state == state).collect();
    places.sort_by_key(|&place| Reverse((entries[place].ticket.ended, place)));
    places.into_iter().take(count).collect()
}

/// Each running job has a runner, and they share the waiting jobs, which take as long as the done ones did.
fn eta(running: &[Option<f64>], waiting: usize, durations: &[f64]) -> Option<f64> {
    let usual = (!durations.is_empty()).then(|| durations.iter().sum::<f64>() / durations.len() as f64);
    let running = running.iter().map(|eta| eta.or(usual)).collect::<Option<Vec<_>>>()?;
    let longest = running.iter().copied().reduce(f64::max)?;
    let queued = if waiting == 0 { 0.0 } else { waiting as f64 * usual? };
    Some(longest.max((running.iter().sum::<f64>() + queued) / running.len() as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_eta_shares_the_waiting_jobs_among_the_runners() {
        assert_eq!(eta(&[Some(10.0), Some(30.0)], 0, &[]), Some(30.0));
        assert_eq!(eta(&[Some(10.0), Some(30.0)], 4, &[20.0, 40.0]), Some(80.0));
        assert_eq!(eta(&[None], 1, &[20.0]), Some(40.0));
        assert_eq!(eta(&[Some(10.0)], 1, &[]), None);
        assert_eq!(eta(&[], 1, &[20.0]), None);
    }
}
