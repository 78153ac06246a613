//! What the page about many jobs says of each.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::thumbnails::data_url;
use crate::cli::monitoring::summary::group_flags;
use crate::cli::terminal::wording;
use crate::farm::spool::{Entry, Spool, State as Queued, Ticket};
use crate::farm::{History, JobStatus, State};
use crate::job::{Frames, Job, Manifest, Overrides};
use crate::node::{Failure, Log, Pending};
use crate::output::thumbnail;
use crate::storage::Depth;

/// At some 10 kB each, they keep the page to what can be mailed.
const MOST_PICTURES: usize = 2500;
const SIDE: u32 = 288;

/// In the order of the page: what most needs a person comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Flagged,
    Failed,
    Damaged,
    Running,
    Held,
    Waiting,
    /// A model that has some of its frames, and no run at work on it.
    Partial,
    Done,
    Cancelled,
}

impl Standing {
    pub fn name(self) -> &'static str {
        ["flagged", "failed", "damaged", "running", "held", "waiting", "partial", "done", "cancelled"][self as usize]
    }
}

pub struct Card {
    /// In a spool.
    pub id: Option<String>,
    pub file: PathBuf,
    pub overrides: String,
    pub state: Standing,
    /// Each flag, with its frames.
    pub flags: Vec<(String, String)>,
    pub message: Option<String>,
    /// Such as `3 of 48 frames`.
    pub extent: Option<String>,
    pub history: History,
    /// A data URL, and its frame.
    pub picture: Option<(String, i64)>,
}

impl Card {
    pub fn standing(&self) -> Standing {
        if self.flags.is_empty() { self.state } else { Standing::Flagged }
    }

    fn new(file: PathBuf, state: Standing, message: Option<String>) -> Card {
        let (id, overrides, flags, extent, history, picture) = Default::default();
        Card { id, file, overrides, state, flags, message, extent, history, picture }
    }

    /// It shows the first flagged frame, or else the middle one of those that are `written`.
    fn illustrate(&mut self, job: &Job, written: &[i64]) {
        let flagged = self.flags.iter().filter_map(|(_, frames)| Some(frames.parse::<Frames>().ok()?.first()));
        let mut frames = flagged.chain(written.get(written.len() / 2).copied());
        self.picture = frames.find_map(|frame| Some((data_url(thumbnail::of_outputs(job, frame, SIDE)?), frame)));
    }
}

/// It loads no scene and starts no exporter: states and flags are as each job's last run left them.
pub fn of_spool(spool: &Spool, overrides: &Overrides) -> Result<Vec<Card>, Failure> {
    let card = |entry: Entry| (of_ticket(&entry), entry.ticket);
    let mut cards: Vec<_> = spool.list()?.into_iter().map(card).collect();
    cards.sort_by_key(|(card, ticket)| (card.standing(), Reverse(ticket.ended), ticket.rank()));
    let look_into = |(place, (mut card, ticket)): (usize, (Card, Ticket))| {
        let job = ticket.outline(overrides);
        if let Some(job) = &job {
            card.history = History::of(&Log::read(job).unwrap_or_default());
            // Only its scene knows the frames of `frames: all`.
            let frames: Vec<_> = if job.wants_all_frames {
                card.history.frames.keys().copied().collect()
            } else {
                job.frames.iter().collect()
            };
            let written: Vec<_> = frames.iter().copied().filter(|&frame| job.outputs[0].path(frame).exists()).collect();
            let models =
                job.model.as_ref().and_then(|_| Manifest::read(&ticket.job, &ticket.overrides(overrides)).ok());
            card.extent = Some(match models {
                Some(manifest) => {
                    let logs =
                        (0..manifest.job_count()).flat_map(|index| Log::read(&manifest.unopened(index).ok()?).ok());
                    card.history = logs.map(|log| History::of(&log)).fold(History::default(), History::with);
                    wording::count(manifest.job_count() as u64, "model")
                }
                None if job.wants_all_frames => wording::count(written.len() as u64, "frame"),
                None => extent(written.len(), frames.len()),
            });
            // Frames that are there before a job has run are another's.
            if place < MOST_PICTURES && (card.state == Standing::Done || !card.history.runs.is_empty()) {
                card.illustrate(job, &written);
            }
        }
        (card, job.map(|job| job.outputs[0].pattern()))
    };
    let cards: Vec<_> = cards.into_par_iter().enumerate().map(look_into).collect();
    // A manifest that was queued twice has one log.
    let mut logs_read = HashSet::new();
    let once = |(card, log): (Card, _)| {
        if logs_read.insert(log) { card } else { Card { history: History::default(), ..card } }
    };
    Ok(cards.into_iter().map(once).collect())
}

fn of_ticket(Entry { id, ticket, holder, .. }: &Entry) -> Card {
    let state = match ticket.state {
        Queued::Waiting => Standing::Waiting,
        Queued::Running => Standing::Running,
        Queued::Held => Standing::Held,
        Queued::Done => Standing::Done,
        Queued::Failed => Standing::Failed,
        Queued::Cancelled => Standing::Cancelled,
        Queued::Damaged => Standing::Damaged,
    };
    let message = holder.as_ref().map(ToString::to_string).or(ticket.message.clone());
    let flags = ticket.flagged.iter().map(|it| (it.flag.clone(), it.frames.clone())).collect();
    Card {
        id: Some(id.clone()),
        overrides: wording::overrides(ticket),
        flags,
        ..Card::new(ticket.job.clone(), state, message)
    }
}

/// No ticket says how a model stands, so each is loaded.
pub fn of_models(jobs: Vec<Pending>) -> Vec<Card> {
    let card = |(place, Pending { name, load })| {
        let (job, status) = match load().and_then(|job| JobStatus::of(&job, Depth::Quick).map(|it| (job, it))) {
            Ok(found) => found,
            Err(failure) => return Card::new(name.into(), Standing::Failed, Some(failure.message)),
        };
        let written: Vec<_> = status.frames_in(State::Done).map(|frame| frame.frame).collect();
        let state = match written.len() {
            _ if status.frames.iter().any(|frame| !frame.holders.is_empty()) => Standing::Running,
            _ if status.frames_in(State::Failed).next().is_some() => Standing::Failed,
            0 => Standing::Waiting,
            done if done < status.frames.len() => Standing::Partial,
            _ => Standing::Done,
        };
        let mut card = Card::new(name.into(), state, status.frames.iter().find_map(|frame| frame.reason.clone()));
        card.flags = group_flags(&status).iter().map(|it| (it.flag.name().into(), it.frames.to_string())).collect();
        card.flags.dedup();
        card.extent = Some(extent(written.len(), status.frames.len()));
        if place < MOST_PICTURES || card.standing() < Standing::Done {
            card.illustrate(&job, &written);
        }
        Card { history: status.history, ..card }
    };
    let mut cards: Vec<_> = jobs.into_iter().enumerate().map(card).collect();
    cards.sort_by_key(Card::standing);
    cards
}

fn extent(written: usize, all: usize) -> String {
    let frames = wording::count(all as u64, "frame");
    if written == all { frames } else { format!("{written} of {frames}") }
}
