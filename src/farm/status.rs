//! Where a job stands, from its files alone. It writes nothing, so any machine may ask at any time.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::Serialize;

use super::history::{History, Run};
use crate::checkpoint::{self, Key, Tally};
use crate::film::ImageVersion;
use crate::job::Job;
use crate::node::{self, Failure, Log, checkpoint_spec};
use crate::output::{self, Assessment, FileState, Findings, Flag, Inspection, read};
use crate::storage::{self, Depth, Holder};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Done,
    /// Some samples are saved, or a run holds it.
    Partial,
    Missing,
    /// Whole, but of another scene or other settings.
    Stale,
    /// An output is damaged or foreign, or nothing of its checkpoint can be used.
    Damaged,
    Failed,
}

impl State {
    pub const ALL: [State; 6] = [Self::Done, Self::Partial, Self::Missing, Self::Stale, Self::Damaged, Self::Failed];

    pub fn name(self) -> &'static str {
        ["done", "partial", "missing", "stale", "damaged", "failed"][self as usize]
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct FrameStatus {
    pub frame: i64,
    pub state: State,
    /// The share of its samples that is on disk.
    pub fraction: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holders: Vec<Hold>,
    /// Only a frame whose outputs are all of this job has any.
    pub flags: Vec<Flag>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Hold {
    #[serde(flatten)]
    pub holder: Holder,
    /// Such as `2/8`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
}

pub struct JobStatus {
    /// In order.
    pub frames: Vec<FrameStatus>,
    /// One for each frame.
    pub keys: Vec<Key>,
    /// What the scene leaves out of every frame, with the message that names it.
    pub omissions: Vec<(Flag, String)>,
    pub history: History,
    /// The pixel samples that a frame is expected to take.
    frame_samples: u64,
    /// The host and process of each run that holds a frame.
    holders: HashSet<(String, u32)>,
}

impl JobStatus {
    /// It loads the scene.
    pub fn of(job: &Job, depth: Depth) -> Result<Self, Failure> {
        Self::measuring(job, depth, |_| depth == Depth::Thorough)
    }

    /// `is_measured` picks, by their index, the frames whose pixels are read if their stamps do not judge them.
    pub fn measuring(job: &Job, depth: Depth, is_measured: impl Fn(usize) -> bool + Sync) -> Result<Self, Failure> {
        let (keys, mut review) = node::keys_and_review(job)?;
        let history = History::of(&Log::read(job)?);
        let frame_samples = job.region().pixels() * u64::from(job.samples);
        let frame = |(place, &key): (usize, &Key)| {
            let outputs = output::inspect(job, key.frame, key.fingerprint, depth);
            let tallies = if outputs.is_finished() {
                Vec::new()
            } else {
                checkpoint::tallies(&checkpoint_spec(job, key), depth)?
            };
            let failure = history.frames.get(&key.frame).and_then(|frame| frame.failure.as_deref());
            let status = frame_status(key.frame, key.image_version, &outputs, &tallies, failure, frame_samples);
            Ok((status, outputs.is_current().then(|| findings(job, key.frame, outputs.findings, is_measured(place)))))
        };
        let (mut frames, found): (Vec<_>, Vec<_>) =
            keys.par_iter().enumerate().map(frame).collect::<storage::Result<_>>()?;
        keys.iter().zip(found).for_each(|(key, findings)| review.learn(key.frame, findings));
        frames.iter_mut().for_each(|frame| frame.flags = review.flags(frame.frame));
        let holds = frames.iter().flat_map(|frame| &frame.holders);
        let holders = holds.map(|Hold { holder, .. }| (holder.host.clone(), holder.pid)).collect();
        let adaptive = history.latest_frame_samples.filter(|_| job.noise_threshold.is_some());
        let frame_samples = adaptive.unwrap_or(frame_samples).min(frame_samples);
        Ok(Self { frames, keys, omissions: review.omissions, history, frame_samples, holders })
    }

    pub fn frames_in(&self, state: State) -> impl Iterator<Item = &FrameStatus> {
        self.frames.iter().filter(move |frame| frame.state == state)
    }

    pub fn flagged(&self) -> impl Iterator<Item = &FrameStatus> {
        self.frames.iter().filter(|frame| !frame.flags.is_empty())
    }

    /// The number of frames in each state.
    pub fn counts(&self) -> [(&'static str, usize); State::ALL.len()] {
        State::ALL.map(|state| (state.name(), self.frames_in(state).count()))
    }

    /// Of the whole job, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        self.frames.iter().map(|frame| frame.fraction).sum::<f64>() / self.frames.len() as f64
    }

    /// Whether a run holds a frame now. Locks are the only sign of life that every machine can trust.
    pub fn is_alive(&self, run: &Run) -> bool {
        run.status.is_none() && self.holders.contains(&(run.host.clone(), run.pid))
    }

    /// At the pace of the runs that are alive. `None` if there are none, or they have saved nothing yet.
    pub fn eta_seconds(&self) -> Option<f64> {
        let alive = self.history.runs.iter().filter(|run| self.is_alive(run));
        let rate = alive.filter_map(Run::rate).reduce(|a, b| a + b)?;
        let to_do = self.frames.iter().filter(|frame| frame.state != State::Failed).map(|frame| 1.0 - frame.fraction);
        Some(to_do.sum::<f64>() * self.frame_samples as f64 / rate)
    }
}

/// The first release's stamps have no brightness, so only their pixels can tell of its frames.
fn findings(job: &Job, frame: i64, stamped: Findings, is_measured: bool) -> Findings {
    let is_due = is_measured && stamped.brightness.is_none();
    match is_due.then(|| read::linear(job, frame)).flatten() {
        Some(picture) => Assessment::of_picture(job, &picture).findings.with(stamped.flags()),
        None => stamped,
    }
}

fn frame_status(
    frame: i64,
    version: ImageVersion,
    outputs: &Inspection,
    tallies: &[Tally],
    failure: Option<&str>,
    all: u64,
) -> FrameStatus {
    let (_, worst) = outputs.worst();
    let hold =
        |tally: &Tally| Some(Hold { holder: tally.holder.clone()?, shard: tally.shard.map(|it| it.to_string()) });
    let holders: Vec<_> = tallies.iter().filter_map(hold).collect();
    // A frame's own checkpoint and each set of its shards cover the same samples, so only the fullest counts.
    let set = |tally: &Tally| tally.shard.map(|shard| shard.count);
    let sets = tallies.chunk_by(|a, b| set(a) == set(b));
    let fullest = sets.map(|set| (set.iter().map(|it| it.pixel_samples).sum::<u64>(), set[0].shard.is_some())).max();
    let (saved, is_sharded) = fullest.unwrap_or_default();
    let fraction = match *worst {
        FileState::Finished { .. } => 1.0,
        FileState::Short { samples, wanted } if saved == 0 && holders.is_empty() => {
            f64::from(samples) / f64::from(wanted)
        }
        _ => (saved as f64 / all as f64).min(1.0),
    };
    let is_damaged = tallies.iter().any(|tally| tally.damaged);
    let about_checkpoint = match (is_damaged, saved >= all, is_sharded) {
        (true, _, _) => Some("its checkpoint is damaged".into()),
        (_, true, true) => Some("its shards are ready to merge".into()),
        (_, true, false) => Some("it is ready to be written from its checkpoint".into()),
        _ => tallies.iter().find_map(|tally| {
            let what = if tally.shard.is_some() { "it has shards that are" } else { "its checkpoint is" };
            Some(format!("{what} {}", tally.other_release.filter(|_| tally.pixel_samples == 0)?))
        }),
    };
    let (state, reason) = match (worst, failure) {
        (FileState::Finished { .. }, _) => {
            (State::Done, outputs.other_release(version).map(|why| format!("it is {why}")))
        }
        _ if !holders.is_empty() => (State::Partial, None),
        (_, Some(failure)) => (State::Failed, Some(failure.into())),
        (FileState::Damaged(_) | FileState::Foreign(_), _) => (State::Damaged, Some(outputs.reason())),
        (FileState::Short { .. }, _) => (State::Partial, about_checkpoint.or_else(|| Some(format!("it {worst}")))),
        _ if saved > 0 => (State::Partial, about_checkpoint),
        _ if is_damaged => (State::Damaged, about_checkpoint),
        (FileState::Missing, _) if about_checkpoint.is_some() => (State::Missing, about_checkpoint),
        (FileState::Stale(why), _) => (
            State::Stale,
            Some([Some(why.clone()), about_checkpoint].into_iter().flatten().collect::<Vec<_>>().join("; ")),
        ),
        _ if outputs.files.iter().all(|(_, state)| state == worst) => (State::Missing, None),
        _ => (State::Missing, Some(outputs.reason())),
    };
    FrameStatus { frame, state, fraction, reason, holders, flags: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(pixel_samples: u64, shard: &str) -> Tally {
        Tally { shard: shard.parse().ok(), pixel_samples, holder: None, damaged: false, other_release: None }
    }

    #[test]
    fn a_frames_state_follows_its_files_its_checkpoints_and_its_log() {
        let held = Tally { holder: Some(Holder::default()), ..saved(0, "") };
        let ruined = Tally { damaged: true, ..saved(0, "") };
        let (finished, stale) = (FileState::Finished { samples: 4 }, || FileState::Stale("why".into()));
        for (file, tallies, failure, expected) in [
            (finished, vec![], Some("an old failure"), (State::Done, 1.0)),
            (FileState::Missing, vec![], None, (State::Missing, 0.0)),
            (FileState::Missing, vec![saved(25, "")], None, (State::Partial, 0.25)),
            (FileState::Missing, vec![saved(25, "")], Some("bad"), (State::Failed, 0.25)),
            (FileState::Missing, vec![held], Some("bad"), (State::Partial, 0.0)),
            (FileState::Missing, vec![ruined], None, (State::Damaged, 0.0)),
            (FileState::Missing, vec![saved(25, ""), saved(50, "1/2"), saved(25, "2/2")], None, (State::Partial, 0.75)),
            (FileState::Short { samples: 1, wanted: 4 }, vec![], None, (State::Partial, 0.25)),
            (FileState::Damaged("cut"), vec![saved(100, "")], None, (State::Damaged, 1.0)),
            (stale(), vec![], None, (State::Stale, 0.0)),
            (stale(), vec![saved(50, "")], None, (State::Partial, 0.5)),
        ] {
            let outputs = Inspection {
                files: vec![("a.exr".into(), file)],
                image_versions: Vec::new(),
                findings: Findings::default(),
            };
            let found = frame_status(1, ImageVersion::FIRST, &outputs, &tallies, failure, 100);
            assert_eq!((found.state, found.fraction), expected, "{outputs:?}");
        }
    }
}
