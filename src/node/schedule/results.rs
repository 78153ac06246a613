//! What the scheduler makes of launches that end well: rates, sums, audits and the verdicts of inquiries.

use std::time::Duration;

use super::bisection::Inquiry;
use super::ladder::Step;
use super::work::{Findings, FrameKey, Handling, WorkerId};
use super::worker_state::{Flight, Phase};
use super::{Order, Scheduler};
use crate::device::{Fault, FaultClass};
use crate::film::{SampleRange, Unit};
use crate::node::PixelSample;

const MOST_DOUBT: u32 = 6;
/// A frame is given up after this many inquiries that lead nowhere, or this many pixels with samples left out.
const MOST_RIDDLES: u32 = 12;
const MOST_SKIPPED: usize = 32;

impl Scheduler {
    pub(super) fn on_ready(&mut self, worker: WorkerId, class: String) {
        let lane = &mut self.lanes[worker];
        if lane.phase == Phase::Starting {
            lane.history.started();
            (lane.phase, lane.class) = (Phase::Ready, class);
        }
    }

    pub(super) fn on_ended(&mut self, now: Duration, worker: WorkerId, seconds: f64) {
        let lane = &mut self.lanes[worker];
        let Some(flight) = lane.flights.pop_front() else { return };
        let (frame, probe, paths) = (flight.launch.frame, flight.probe, flight.launch.paths());
        lane.merging.push_back(flight);
        lane.running_since = now;
        if lane.phase == Phase::Ready
            && let Some((since, by)) = lane.recovering.take()
        {
            let after = (now - since).saturating_sub(Duration::from_secs_f64(seconds));
            self.orders.push(Order::Recovered { worker, by, after });
        }
        let Some(key) = frame else {
            lane.history.passed_control();
            if lane.inquiry.as_mut().is_some_and(|inquiry| inquiry.control_passed(3 + self.doubt)) {
                self.convict(now, worker);
            }
            return;
        };
        lane.history.rendered();
        if !probe && self.frames.contains_key(&key) {
            lane.pace.record(paths, seconds);
        }
        if probe && lane.inquiry.as_mut().is_some_and(|inquiry| inquiry.frame == key && inquiry.probe_passed()) {
            self.acquit(worker);
        }
    }

    pub(super) fn on_merged(&mut self, now: Duration, worker: WorkerId, findings: Findings) {
        let lane = &mut self.lanes[worker];
        let Some(Flight { launch, trials, .. }) = lane.merging.pop_front() else { return };
        let Some((key, frame)) = launch.frame.and_then(|key| Some((key, self.frames.get_mut(&key)?))) else { return };
        frame.launches -= 1;
        let mut digests = &findings.digests[..];
        let (mut trials, mut wrong, mut unchecked) = (trials.into_iter(), Vec::new(), false);
        for task in &launch.tasks {
            match task.handling {
                Handling::Discard => continue,
                Handling::Merge => {
                    frame.backlog.count(&task.piece, worker, true);
                    unchecked = true;
                }
                Handling::Audit { copies, .. } => {
                    let (Some(mut trial), Some(heard)) = (trials.next(), digests.split_off(..copies)) else { break };
                    wrong.extend(trial.hear(worker, heard));
                    if task.accepted(heard).is_some() {
                        frame.backlog.count(&task.piece, worker, false);
                        lane.history.won_audit();
                    } else if frame.backlog.is_current(&task.piece) {
                        frame.trials.push_back(trial);
                    }
                }
            }
            frame.riddles = 0;
        }
        findings.verdicts.into_iter().for_each(|verdict| frame.backlog.follow(verdict));
        // The launch was made before the worker was caught.
        if unchecked && lane.distrusted {
            self.redo_unchecked(worker);
        }
        wrong.into_iter().for_each(|culprit| self.on_wrong_result(now, culprit, key));
    }

    pub(super) fn redo_unchecked(&mut self, worker: WorkerId) {
        for (&key, frame) in &mut self.frames {
            let tiles = frame.backlog.redo_unchecked(worker);
            if !tiles.is_empty() {
                frame.trials.retain(|trial| frame.backlog.is_current(&trial.piece));
                frame.batches.retain_mut(|batch| {
                    batch.pieces.retain(|piece| frame.backlog.is_current(piece));
                    !batch.pieces.is_empty()
                });
                self.orders.push(Order::Clear(key, tiles));
            }
        }
    }

    /// Ends a worker's inquiry, if it has one, and puts its work back. Gives its frame and its last fault.
    pub(super) fn close_inquiry(&mut self, worker: WorkerId) -> Option<(FrameKey, Fault)> {
        let inquiry = self.lanes[worker].inquiry.take()?;
        let (key, fault) = (inquiry.frame, inquiry.fault.clone());
        let frame = self.frames.get_mut(&key)?;
        inquiry.close().into_iter().for_each(|piece| frame.backlog.give_back(piece));
        Some((key, fault?))
    }

    fn acquit(&mut self, worker: WorkerId) {
        let riddle = self.lanes[worker].inquiry.as_ref().is_some_and(|inquiry| !inquiry.probes_count());
        self.raise_doubt();
        let Some((key, fault)) = self.close_inquiry(worker) else { return };
        let Some(frame) = self.frames.get_mut(&key) else { return };
        frame.riddles += u32::from(riddle);
        if frame.riddles >= MOST_RIDDLES {
            self.fail(key, None, fault);
        }
    }

    pub(super) fn raise_doubt(&mut self) {
        self.doubt = MOST_DOUBT.min(self.doubt + 2);
    }

    fn convict(&mut self, now: Duration, worker: WorkerId) {
        // The control is another frame, or an empty sky, and may well fit where this one does not.
        if let Some(Inquiry { frame, fault: Some(fault), .. }) = &self.lanes[worker].inquiry
            && fault.class == FaultClass::Starved
        {
            let (frame, fault) = (*frame, fault.clone());
            self.unsettled.clear();
            return self.take_step(now, worker, Some(frame), fault, Step::Retire);
        }
        let Some(culprit) = self.lanes[worker].inquiry.as_ref().map(|inquiry| inquiry.suspect()[0].unit) else {
            return;
        };
        let Some((key, fault)) = self.close_inquiry(worker) else { return };
        let Some(frame) = self.frames.get_mut(&key) else { return };
        self.unsettled.clear();
        let sample = PixelSample { x: culprit.rect.x, y: culprit.rect.y, sample: culprit.samples.start };
        if !self.policy.skip_bad_samples || frame.skipped.len() >= MOST_SKIPPED {
            return self.fail(key, Some(sample), fault);
        }
        // A pixel that is bad twice may be bad in every sample, and an inquiry into each would take all night.
        let known = frame.skipped.iter_mut().find(|hole| hole.rect == culprit.rect);
        let whole_pixel = known.is_some();
        match known {
            Some(hole) => *hole = Unit { samples: SampleRange { start: 0, end: u32::MAX }, ..culprit },
            None => frame.skipped.push(culprit),
        }
        self.orders.push(Order::Skipped { frame: key, sample, whole_pixel, fault });
    }

    fn fail(&mut self, frame: FrameKey, sample: Option<PixelSample>, fault: Fault) {
        self.frames.remove(&frame);
        self.orders.push(Order::Failed { frame, sample, fault });
    }
}
