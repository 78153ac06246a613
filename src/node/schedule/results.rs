//! What the scheduler makes of launches that end well: rates, sums, audits and the outcomes of bisections.

use std::time::Duration;

use super::backlog::Redo;
use super::bisection::Bisection;
use super::ladder::Step;
use super::work::{Findings, FrameKey, Handling, WorkerId};
use super::worker_state::{InFlight, OutOfService, Phase};
use super::{Order, Scheduler};
use crate::device::{Fault, FaultClass};
use crate::film::{SampleRange, Unit};
use crate::node::PixelSample;

const MOST_TOLERANCE: u32 = 6;
/// A frame is given up after this many bisections that lead nowhere, or this many pixels with samples left out.
const MOST_INCONCLUSIVE: u32 = 12;
const MOST_SKIPPED: usize = 32;

impl Scheduler {
    pub(super) fn on_ready(&mut self, worker: WorkerId, class: String) {
        let state = &mut self.workers[worker];
        if state.phase == Phase::Starting {
            state.history.started();
            (state.phase, state.class, state.has_opened) = (Phase::Ready, class, true);
        }
    }

    pub(super) fn on_ended(&mut self, now: Duration, worker: WorkerId, seconds: f64) {
        let state = &mut self.workers[worker];
        let Some(flight) = state.in_flight.pop_front() else { return };
        let (frame, probe, paths) = (flight.launch.frame, flight.probe, flight.launch.paths());
        state.merging.push_back(flight);
        state.running_since = now;
        if state.phase == Phase::Ready
            && let Some((since, by)) = state.recovering.take()
        {
            let after = (now - since).saturating_sub(Duration::from_secs_f64(seconds));
            self.orders.push(Order::Recovered { worker, by, after });
        }
        let Some(key) = frame else {
            state.history.passed_control();
            if state.bisection.as_mut().is_some_and(|bisection| bisection.control_passed(3 + self.tolerance)) {
                self.blame_sample(now, worker);
            }
            return;
        };
        state.history.rendered();
        if !probe && self.frames.contains_key(&key) {
            state.pace.record(paths, seconds);
        }
        if probe && state.bisection.as_mut().is_some_and(|bisection| bisection.frame == key && bisection.probe_passed())
        {
            self.clear_suspect(worker);
        }
    }

    pub(super) fn on_merged(&mut self, now: Duration, worker: WorkerId, findings: Findings) {
        let state = &mut self.workers[worker];
        let Some(InFlight { launch, audits, .. }) = state.merging.pop_front() else { return };
        let Some((key, frame)) = launch.frame.and_then(|key| Some((key, self.frames.get_mut(&key)?))) else { return };
        frame.launches -= 1;
        let mut digests = &findings.digests[..];
        let (mut audits, mut wrong, mut unchecked) = (audits.into_iter(), Vec::new(), false);
        for (place, task) in launch.tasks.iter().enumerate() {
            let is_damaged = findings.damaged.binary_search(&place).is_ok();
            match task.handling {
                Handling::Discard => continue,
                Handling::Merge if is_damaged => frame.backlog.give_back(task.piece),
                Handling::Audit { .. } if is_damaged => match audits.next() {
                    Some(audit) if audit.first_renderer().is_some() && frame.backlog.is_current(&task.piece) => {
                        frame.audits.push_back(audit)
                    }
                    _ => frame.backlog.give_back(task.piece),
                },
                Handling::Merge => {
                    frame.backlog.count(&task.piece, worker, true);
                    unchecked = true;
                }
                Handling::Audit { copies, .. } => {
                    let (Some(mut audit), Some(copies_digests)) = (audits.next(), digests.split_off(..copies)) else {
                        break;
                    };
                    wrong.extend(audit.record(worker, copies_digests));
                    if task.accepted(copies_digests).is_some() {
                        frame.backlog.count(&task.piece, worker, false);
                        state.history.won_audit();
                    } else if frame.backlog.is_current(&task.piece) {
                        frame.audits.push_back(audit);
                    }
                }
            }
            frame.inconclusive = 0;
        }
        findings.verdicts.into_iter().for_each(|verdict| frame.backlog.follow(verdict));
        let rulings = findings.guide.map(|guide| frame.guides.record(worker, &state.class, state.is_reference, guide));
        // It was launched before the worker lost an audit, so it missed the withdrawal of that worker's work.
        if state.distrusted && state.out == Some(OutOfService::Quarantined) {
            self.redo(worker, Redo::All);
        } else if state.distrusted && unchecked {
            self.redo(worker, Redo::Unchecked);
        }
        wrong.into_iter().for_each(|culprit| self.on_wrong_result(now, culprit, key, Fault::corrupt()));
        rulings.into_iter().flatten().for_each(|(culprit, ruling)| self.on_guide_ruling(now, culprit, key, ruling));
        match findings.damaged.is_empty() {
            true => self.workers[worker].history.delivered(),
            false => self.on_damaged_result(now, worker, key),
        }
    }

    pub(super) fn redo(&mut self, worker: WorkerId, which: Redo) {
        let open: Vec<_> = self.frames.keys().copied().collect();
        open.into_iter().for_each(|key| self.redo_in(key, worker, which));
    }

    pub(super) fn redo_in(&mut self, key: FrameKey, worker: WorkerId, which: Redo) {
        let Some(frame) = self.frames.get_mut(&key) else { return };
        let tiles = frame.backlog.redo(worker, which);
        if !tiles.is_empty() {
            frame.audits.retain(|audit| frame.backlog.is_current(&audit.piece));
            frame.retries.retain_mut(|batch| {
                batch.pieces.retain(|piece| frame.backlog.is_current(piece));
                !batch.pieces.is_empty()
            });
            self.orders.push(Order::Clear(key, tiles));
        }
    }

    /// Ends a worker's bisection, if it has one, and puts its work back. Gives its frame and its last fault.
    pub(super) fn close_bisection(&mut self, worker: WorkerId) -> Option<(FrameKey, Fault)> {
        let bisection = self.workers[worker].bisection.take()?;
        let (key, fault) = (bisection.frame, bisection.fault.clone());
        let frame = self.frames.get_mut(&key)?;
        bisection.close().into_iter().for_each(|piece| frame.backlog.give_back(piece));
        Some((key, fault?))
    }

    fn clear_suspect(&mut self, worker: WorkerId) {
        let is_inconclusive =
            self.workers[worker].bisection.as_ref().is_some_and(|bisection| !bisection.probes_count());
        self.raise_tolerance();
        let Some((key, fault)) = self.close_bisection(worker) else { return };
        let Some(frame) = self.frames.get_mut(&key) else { return };
        frame.inconclusive += u32::from(is_inconclusive);
        if frame.inconclusive >= MOST_INCONCLUSIVE {
            self.fail(key, None, fault);
        }
    }

    pub(super) fn raise_tolerance(&mut self) {
        self.tolerance = MOST_TOLERANCE.min(self.tolerance + 2);
    }

    fn blame_sample(&mut self, now: Duration, worker: WorkerId) {
        // The known-good unit is of another frame, or of an empty sky, and may fit in memory where this frame does not.
        if let Some(Bisection { frame, fault: Some(fault), .. }) = &self.workers[worker].bisection
            && fault.class == FaultClass::Starved
        {
            let (frame, fault) = (*frame, fault.clone());
            self.unsettled.clear();
            return self.take_step(now, worker, Some(frame), fault, Step::Retire);
        }
        let Some(culprit) = self.workers[worker].bisection.as_ref().map(|bisection| bisection.suspect()[0].unit) else {
            return;
        };
        let Some((key, fault)) = self.close_bisection(worker) else { return };
        let Some(frame) = self.frames.get_mut(&key) else { return };
        self.unsettled.clear();
        let sample = PixelSample { x: culprit.rect.x, y: culprit.rect.y, sample: culprit.samples.start };
        if !self.policy.skip_bad_samples || frame.skipped.len() >= MOST_SKIPPED {
            return self.fail(key, Some(sample), fault);
        }
        // A pixel that is bad twice may be bad in every sample, and a bisection for each would take all night.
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
