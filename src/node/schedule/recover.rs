//! What the scheduler does about a fault: it takes the lost work back, and moves the device up the ladder.

use std::time::Duration;

use super::bisection::Inquiry;
use super::ladder::{Situation, Step};
use super::work::{Command, FrameKey, Handling, WorkerId};
use super::worker_state::{Flight, Lane, Out, Phase};
use super::{Batch, Order, QUARANTINE, Scheduler};
use crate::device::Fault;
use crate::node::Recovery;

/// An audit that is cut off this often is treated as any other failing work.
const MOST_INTERRUPTIONS: u32 = 8;

impl Scheduler {
    pub(super) fn on_failed(&mut self, now: Duration, worker: WorkerId, fault: Fault) {
        let last_device = self.is_last(worker);
        let lane = &mut self.lanes[worker];
        if matches!(lane.phase, Phase::Halting { .. } | Phase::Resting { .. }) {
            return;
        }
        let step = lane.history.climb(&fault, Situation { starting: lane.phase == Phase::Starting, last_device });
        let frame = lane.flights.front().and_then(|flight| flight.launch.frame);
        // Only a fault that costs the process can be the work's doing.
        let sticky = matches!(step, Step::NewProcess(_));
        if sticky {
            self.unsettled.push((worker, fault.kind));
        }
        if fault.kind == crate::device::FaultKind::Hang {
            lane.pace.start_small();
        }
        if frame.is_none() {
            lane.inquiry.iter_mut().for_each(Inquiry::control_failed);
            if sticky {
                self.raise_doubt();
            }
        }
        self.take_back_flights(worker, sticky.then_some(&fault));
        self.take_step(now, worker, frame, fault, step);
    }

    pub(super) fn on_halted(&mut self, worker: WorkerId) {
        if let Phase::Halting { until } = self.lanes[worker].phase {
            self.lanes[worker].phase = Phase::Resting { until };
            self.take_back_flights(worker, None);
        }
    }

    pub(super) fn on_wrong_result(&mut self, now: Duration, worker: WorkerId, frame: FrameKey) {
        let (fault, last_device) = (Fault::corrupt(), self.is_last(worker));
        self.lanes[worker].distrusted = true;
        self.redo_unchecked(worker);
        let lane = &mut self.lanes[worker];
        if lane.out.is_none() {
            let step = lane.history.climb(&fault, Situation { starting: false, last_device });
            self.take_step(now, worker, Some(frame), fault, step);
        }
    }

    /// Once no work is under suspicion, the faults so far were the cards' own.
    pub(super) fn settle_faults(&mut self, now: Duration) {
        let retrying = |lane: &Lane| lane.inquiry.is_some() || lane.flights.iter().any(|flight| flight.strikes > 0);
        if self.unsettled.is_empty()
            || self.lanes.iter().any(retrying)
            || self.frames.values().any(|frame| !frame.batches.is_empty())
        {
            return;
        }
        for (worker, kind) in std::mem::take(&mut self.unsettled) {
            if self.lanes[worker].out.is_none() && self.lanes[worker].history.charge(kind) && !self.is_last(worker) {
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
        let lane = &mut self.lanes[worker];
        let by = match step {
            Step::Retry => Recovery::Retry,
            Step::NewContext => Recovery::Context,
            _ => Recovery::Process,
        };
        lane.recovering = Some((now, by));
        lane.last_fault = Some(fault.clone());
        self.orders.push(Order::Faulted { worker, frame, fault, step });
        match step {
            Step::Retry => self.orders.push(Order::Device(worker, Command::Retry)),
            Step::NewContext => {
                lane.phase = Phase::Starting;
                self.orders.push(Order::Device(worker, Command::NewContext));
            }
            Step::NewProcess(pause) | Step::Wait(pause) => self.halt(worker, now + pause),
            Step::Quarantine => self.quarantine(now, worker),
            Step::Retire => {
                lane.out = Some(Out::Retired);
                self.halt(worker, now);
            }
        }
    }

    fn quarantine(&mut self, now: Duration, worker: WorkerId) {
        let lane = &mut self.lanes[worker];
        (lane.out, lane.recovering) = (Some(Out::Quarantined), None);
        self.orders.extend(lane.last_fault.clone().map(|fault| Order::Quarantined { worker, fault }));
        self.halt(worker, now + QUARANTINE);
    }

    /// Its launches are taken back only once it says that it has halted, since some may end before that.
    fn halt(&mut self, worker: WorkerId, until: Duration) {
        // A rest that ends at zero marks a standby.
        let until = until.max(Duration::from_nanos(1));
        let lane = &mut self.lanes[worker];
        lane.phase = match lane.phase {
            Phase::Resting { until: before } => Phase::Resting { until: until.max(before) },
            Phase::Halting { until: before } => Phase::Halting { until: until.max(before) },
            Phase::Starting | Phase::Ready => {
                self.orders.push(Order::Device(worker, Command::Halt));
                Phase::Halting { until }
            }
        };
        if !lane.in_service() && lane.flights.is_empty() {
            self.abandon_inquiry(worker);
        }
    }

    fn abandon_inquiry(&mut self, worker: WorkerId) {
        if let Some(inquiry) = &self.lanes[worker].inquiry
            && let Some(frame) = self.frames.get_mut(&inquiry.frame)
        {
            frame.lone_sample = inquiry.lone_sample();
        }
        self.close_inquiry(worker);
    }

    /// With a `fault`, the work of every launch is suspect: a device may report one launch's fault on the other.
    fn take_back_flights(&mut self, worker: WorkerId, fault: Option<&Fault>) {
        for flight in std::mem::take(&mut self.lanes[worker].flights) {
            self.take_back(worker, flight, fault);
        }
        if !self.lanes[worker].in_service() {
            self.abandon_inquiry(worker);
        }
    }

    fn take_back(
        &mut self,
        worker: WorkerId,
        Flight { launch, trials, strikes, probe }: Flight,
        fault: Option<&Fault>,
    ) {
        let Some(key) = launch.frame else { return };
        let may_inquire = !self.is_held(key) && self.lanes[worker].inquiry.is_none();
        let Some(frame) = self.frames.get_mut(&key) else { return };
        frame.launches -= 1;
        let inquiry = &mut self.lanes[worker].inquiry;
        if probe {
            if let Some((inquiry, fault)) = inquiry.as_mut().zip(fault) {
                inquiry.probe_failed(fault).into_iter().for_each(|piece| frame.backlog.give_back(piece));
            }
            return;
        }
        let plain = launch.tasks.iter().filter(|task| task.handling == Handling::Merge);
        let mut pieces: Vec<_> = plain.map(|task| task.piece).collect();
        for mut trial in trials.into_iter().filter(|trial| frame.backlog.is_current(&trial.piece)) {
            trial.interruptions += 1;
            if trial.first_witness().is_some() && trial.interruptions < MOST_INTERRUPTIONS {
                frame.trials.push_back(trial);
            } else {
                pieces.push(trial.piece);
            }
        }
        pieces.retain(|piece| frame.backlog.is_current(piece));
        match fault {
            _ if pieces.is_empty() => {}
            None if strikes == 0 => pieces.into_iter().for_each(|piece| frame.backlog.give_back(piece)),
            Some(fault) if strikes > self.doubt && may_inquire => *inquiry = Some(Inquiry::open(key, pieces, fault)),
            _ => {
                let strikes = strikes + u32::from(fault.is_some());
                frame.batches.push_front(Batch { pieces, strikes, failed_on: worker });
            }
        }
    }
}
