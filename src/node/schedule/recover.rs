//! What the scheduler does about a fault: it takes the lost work back, and moves the device up the ladder.

use std::time::Duration;

use super::backlog::Redo;
use super::bisection::Bisection;
use super::guide_audit::Ruling;
use super::ladder::{Situation, Step};
use super::work::{Command, FrameKey, Handling, WorkerId};
use super::worker_state::{InFlight, OutOfService, Phase, WorkerState};
use super::{Order, QUARANTINE, RetryBatch, Scheduler};
use crate::device::{Fault, FaultClass, FaultKind};
use crate::node::Recovery;

/// An audit that is cut off this often is treated as any other failing work.
const MOST_INTERRUPTIONS: u32 = 8;

impl Scheduler {
    pub(super) fn on_failed(&mut self, now: Duration, worker: WorkerId, fault: Fault) {
        let last_device = self.is_last(worker);
        let state = &mut self.workers[worker];
        if matches!(state.phase, Phase::Halting { .. } | Phase::Resting { .. }) {
            return;
        }
        // The device has found its own guide wrong, which is no doing of the work's.
        let is_corrupt = fault.kind == FaultKind::Corrupt && state.phase == Phase::Ready;
        let step = state.history.climb(&fault, Situation { starting: state.phase == Phase::Starting, last_device });
        // What does not fit is the scene of a job that was stopped, so it says nothing of the next.
        let is_stale = fault.class == FaultClass::TooLarge && !state.primed && state.has_opened;
        let step = if is_stale { Step::NewProcess(Duration::ZERO) } else { step };
        let frame = state.in_flight.front().and_then(|flight| flight.launch.frame);
        // Only a fault that costs the process can be the work's doing.
        let sticky = matches!(step, Step::NewProcess(_)) && !is_stale && !is_corrupt;
        if sticky {
            self.unsettled.push((worker, fault.kind));
        }
        if fault.kind == FaultKind::Hang {
            state.pace.start_small();
        }
        if frame.is_none() {
            state.bisection.iter_mut().for_each(Bisection::control_failed);
            if sticky {
                self.raise_tolerance();
            }
        }
        self.take_back_flights(worker, sticky.then_some(&fault));
        if is_corrupt {
            self.distrust(worker);
        }
        self.take_step(now, worker, frame, fault, step);
    }

    pub(super) fn on_halted(&mut self, worker: WorkerId) {
        if let Phase::Halting { until } = self.workers[worker].phase {
            self.workers[worker].phase = Phase::Resting { until };
            self.take_back_flights(worker, None);
        }
    }

    pub(super) fn on_wrong_result(&mut self, now: Duration, worker: WorkerId, frame: FrameKey, fault: Fault) {
        let last_device = self.is_last(worker);
        self.distrust(worker);
        let state = &mut self.workers[worker];
        if state.out.is_none() {
            let step = state.history.climb(&fault, Situation { starting: false, last_device });
            self.take_step(now, worker, Some(frame), fault, step);
            // A card that is wrong in the same way every time passes the audits that it makes of itself.
            if step == Step::Quarantine && !last_device {
                self.redo(worker, Redo::All);
            }
        }
    }

    /// What was damaged is back in the queue, and what passed its checksum is sound, so nothing is withdrawn.
    pub(super) fn on_damaged_result(&mut self, now: Duration, worker: WorkerId, frame: FrameKey) {
        let last_device = self.is_last(worker);
        let state = &mut self.workers[worker];
        if state.out.is_none() {
            let step = state.history.lost_result(last_device);
            self.take_step(now, worker, Some(frame), Fault::damaged(), step);
        }
    }

    pub(super) fn on_guide_ruling(&mut self, now: Duration, worker: WorkerId, frame: FrameKey, ruling: Ruling) {
        self.redo_in(frame, worker, Redo::All);
        match ruling {
            Ruling::Doubtful => self.halt(worker, now),
            // It is the last launch of a process that has been dealt with.
            Ruling::StillWrong if self.workers[worker].phase != Phase::Ready => {}
            Ruling::Wrong | Ruling::StillWrong => self.on_wrong_result(now, worker, frame, Fault::wrong_guide()),
        }
    }

    fn distrust(&mut self, worker: WorkerId) {
        self.workers[worker].distrusted = true;
        self.redo(worker, Redo::Unchecked);
    }

    /// Once no work is under suspicion, the faults so far were the cards' own.
    pub(super) fn settle_faults(&mut self, now: Duration) {
        let retrying =
            |state: &WorkerState| state.bisection.is_some() || state.in_flight.iter().any(|flight| flight.failures > 0);
        if self.unsettled.is_empty()
            || self.workers.iter().any(retrying)
            || self.frames.values().any(|frame| !frame.retries.is_empty())
        {
            return;
        }
        for (worker, kind) in std::mem::take(&mut self.unsettled) {
            if self.workers[worker].out.is_none() && self.workers[worker].history.charge(kind) && !self.is_last(worker)
            {
                self.quarantine(now, worker);
            }
        }
    }

    fn is_last(&self, worker: WorkerId) -> bool {
        !self.others(worker).any(|other| other.in_service() || other.is_standby())
    }

    pub(super) fn take_step(
        &mut self,
        now: Duration,
        worker: WorkerId,
        frame: Option<FrameKey>,
        fault: Fault,
        step: Step,
    ) {
        let state = &mut self.workers[worker];
        let by = match step {
            Step::Retry => Recovery::Retry,
            Step::NewContext => Recovery::Context,
            _ => Recovery::Process,
        };
        state.recovering = Some((now, by));
        state.last_fault = Some(fault.clone());
        self.orders.push(Order::Faulted { worker, frame, fault, step });
        match step {
            Step::Retry => self.orders.push(Order::Device(worker, Command::Retry)),
            Step::NewContext => {
                state.phase = Phase::Starting;
                self.orders.push(Order::Device(worker, Command::NewContext));
            }
            Step::NewProcess(pause) | Step::Wait(pause) => self.halt(worker, now + pause),
            Step::Quarantine => self.quarantine(now, worker),
            Step::Retire => {
                state.out = Some(OutOfService::Retired);
                self.halt(worker, now);
            }
        }
    }

    fn quarantine(&mut self, now: Duration, worker: WorkerId) {
        let state = &mut self.workers[worker];
        (state.out, state.recovering) = (Some(OutOfService::Quarantined), None);
        self.orders.extend(state.last_fault.clone().map(|fault| Order::Quarantined { worker, fault }));
        self.halt(worker, now + QUARANTINE);
    }

    /// Its launches are taken back only once it says that it has halted, since some may end before that.
    fn halt(&mut self, worker: WorkerId, until: Duration) {
        // `Resting` until zero would mark it as a standby card.
        let until = until.max(Duration::from_nanos(1));
        let state = &mut self.workers[worker];
        state.phase = match state.phase {
            Phase::Resting { until: before } => Phase::Resting { until: until.max(before) },
            Phase::Halting { until: before } => Phase::Halting { until: until.max(before) },
            Phase::Starting | Phase::Ready => {
                self.orders.push(Order::Device(worker, Command::Halt));
                Phase::Halting { until }
            }
        };
        if !state.in_service() && state.in_flight.is_empty() {
            self.abandon_bisection(worker);
        }
    }

    fn abandon_bisection(&mut self, worker: WorkerId) {
        if let Some(bisection) = &self.workers[worker].bisection
            && let Some(frame) = self.frames.get_mut(&bisection.frame)
        {
            frame.lone_sample = bisection.lone_sample();
        }
        self.close_bisection(worker);
    }

    /// With a `fault`, the work of every launch is suspect: a device may report one launch's fault on the other.
    fn take_back_flights(&mut self, worker: WorkerId, fault: Option<&Fault>) {
        for flight in std::mem::take(&mut self.workers[worker].in_flight) {
            self.take_back(worker, flight, fault);
        }
        if !self.workers[worker].in_service() {
            self.abandon_bisection(worker);
        }
    }

    fn take_back(
        &mut self,
        worker: WorkerId,
        InFlight { launch, audits, failures, probe }: InFlight,
        fault: Option<&Fault>,
    ) {
        let Some(key) = launch.frame else { return };
        let may_bisect = !self.is_bisected(key) && self.workers[worker].bisection.is_none();
        let Some(frame) = self.frames.get_mut(&key) else { return };
        frame.launches -= 1;
        let bisection = &mut self.workers[worker].bisection;
        if probe {
            if let Some((bisection, fault)) = bisection.as_mut().zip(fault) {
                bisection.probe_failed(fault).into_iter().for_each(|piece| frame.backlog.give_back(piece));
            }
            return;
        }
        let plain = launch.tasks.iter().filter(|task| task.handling == Handling::Merge);
        let mut pieces: Vec<_> = plain.map(|task| task.piece).collect();
        for mut audit in audits.into_iter().filter(|audit| frame.backlog.is_current(&audit.piece)) {
            audit.interruptions += 1;
            if audit.first_renderer().is_some() && audit.interruptions < MOST_INTERRUPTIONS {
                frame.audits.push_back(audit);
            } else {
                pieces.push(audit.piece);
            }
        }
        pieces.retain(|piece| frame.backlog.is_current(piece));
        match fault {
            _ if pieces.is_empty() => {}
            None if failures == 0 => pieces.into_iter().for_each(|piece| frame.backlog.give_back(piece)),
            Some(fault) if failures > self.tolerance && may_bisect => {
                *bisection = Some(Bisection::open(key, pieces, fault))
            }
            _ => {
                let failures = failures + u32::from(fault.is_some());
                frame.retries.push_front(RetryBatch { pieces, failures, failed_on: worker });
            }
        }
    }
}
