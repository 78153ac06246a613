//! Putting flags on a run's events, as they pass from the run to its caller.

use std::collections::{BTreeMap, BTreeSet};

use crossbeam_channel::{Receiver, Sender};

use super::event::{Event, EventKind};
use super::review::Review;
use crate::job::Frames;
use crate::node::outcome::FlaggedFrames;
use crate::output::Flag;

pub struct Flagger {
    /// The run sends one when it has loaded the scene, which is before it reports any frame. It sends another if a
    /// later frame leaves out more.
    handover: Receiver<Review>,
    state: Option<State>,
}

struct State {
    review: Review,
    flagged: BTreeMap<Flag, BTreeSet<i64>>,
    reported: BTreeSet<i64>,
    written: BTreeSet<i64>,
    /// Reported frames whose neighbours are yet to come.
    undecided: BTreeSet<i64>,
}

impl Flagger {
    pub fn new() -> (Self, Sender<Review>) {
        let (sender, handover) = crossbeam_channel::unbounded();
        (Self { handover, state: None }, sender)
    }

    /// Gives the event with its flags, and a `frame_flagged` for each jump that it brings to light.
    pub fn flag(&mut self, mut event: Event) -> Vec<Event> {
        for review in self.handover.try_iter() {
            let (flagged, reported, written, undecided) = Default::default();
            match &mut self.state {
                Some(state) => state.review.omissions = review.omissions,
                None => self.state = Some(State { review, flagged, reported, written, undecided }),
            }
        }
        let Some(state) = &mut self.state else { return vec![event] };
        let jumps = match &mut event.kind {
            // A shard has no picture.
            EventKind::FrameFinished { signed_frame: frame, outputs, flags, .. } if !outputs.is_empty() => {
                state.written.insert(*frame);
                state.review.refresh(Some(*frame));
                state.report(*frame, flags)
            }
            EventKind::FrameSkipped { signed_frame: frame, outputs, flags, .. } => {
                *outputs = state.review.outputs(*frame);
                state.review.refresh(None);
                state.report(*frame, flags)
            }
            EventKind::JobFinished { frames_flagged, flagged, .. } => {
                let jumps = state.decide_the_rest();
                (*frames_flagged, *flagged) = state.totals();
                jumps
            }
            _ => Vec::new(),
        };
        let mut events: Vec<_> =
            jumps.into_iter().map(|kind| Event { kind, job: event.job.clone(), ..event }).collect();
        let is_last = matches!(event.kind, EventKind::JobFinished { .. });
        events.insert(if is_last { events.len() } else { 0 }, event);
        events
    }

    /// How many frames are flagged, and which for what.
    pub fn totals(&self) -> (u64, Vec<FlaggedFrames>) {
        self.state.as_ref().map(State::totals).unwrap_or_default()
    }
}

impl State {
    fn report(&mut self, frame: i64, names: &mut Vec<String>) -> Vec<EventKind> {
        // A frame that vanishes is rendered and reported again.
        self.flagged.values_mut().for_each(|frames| _ = frames.remove(&frame));
        self.reported.insert(frame);
        self.undecided.insert(frame);
        let mut due = self.review.nearby(frame);
        due.retain(|near| self.undecided.contains(near) && self.review.is_settled(*near));
        let jumps = due.into_iter().filter_map(|near| self.decide(near)).collect();
        for flag in self.review.own_flags(frame) {
            self.flagged.entry(flag).or_default().insert(frame);
        }
        let flags = self.flagged.iter().filter(|(_, frames)| frames.contains(&frame));
        *names = flags.map(|(flag, _)| flag.name().into()).collect();
        jumps
    }

    /// A frame beside one that this run wrote may be another run's, which ended before it could be judged.
    fn decide_the_rest(&mut self) -> Vec<EventKind> {
        self.review.refresh(None);
        let beside = self.written.iter().flat_map(|frame| [frame - 1, frame + 1]);
        let rest: BTreeSet<_> = beside.filter(|it| !self.reported.contains(it)).chain(self.undecided.clone()).collect();
        rest.into_iter().filter_map(|frame| self.decide(frame)).collect()
    }

    /// A jump among frames that were all there before is no news, so a run with nothing to do stays quiet.
    fn decide(&mut self, frame: i64) -> Option<EventKind> {
        self.undecided.remove(&frame);
        let [before, after] = self.review.jump(frame)?;
        self.flagged.entry(Flag::BrightnessJump).or_default().insert(frame);
        let is_news = [before, frame, after].iter().any(|it| self.written.contains(it));
        is_news.then(|| EventKind::FrameFlagged {
            signed_frame: frame,
            flag: Flag::BrightnessJump.name().into(),
            message: format!("the brightness of frame {frame} jumps against that of frames {before} and {after}"),
        })
    }

    fn totals(&self) -> (u64, Vec<FlaggedFrames>) {
        let all: BTreeSet<_> = self.flagged.values().flatten().collect();
        let each = self.flagged.iter().filter_map(|(flag, frames)| {
            Some(FlaggedFrames { flag: flag.name().into(), frames: Frames::of(frames.iter().copied())?.to_string() })
        });
        (all.len() as u64, each.collect())
    }
}
