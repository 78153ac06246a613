//! The recovery ladder: from a device's history and a fault to the next step.
//!
//! Retry, a new context, a fresh process, waiting with backoff, quarantine. A sticky error, a crash or a hang goes
//! straight to a fresh process.

use std::time::Duration;

use crate::device::{Fault, FaultClass, FaultKind};

/// After this many lost processes in a row, a device gets only a known-good unit until it renders one.
const PROBATION_STREAK: u32 = 2;
/// Failures in a row that end a device's service, and those that end the last device's.
const QUARANTINE_STREAK: u32 = 5;
const LAST_DEVICE_STREAK: u32 = 24;
/// A card gathers demerits for faults that were its own, and each good launch takes `FORGIVEN` away. So only one that
/// fails more than about one launch in ten ever reaches the limit.
const DEMERIT_LIMIT: f64 = 12.0;
const FORGIVEN: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct History {
    /// Sticky faults since a launch last ended well.
    streak: u32,
    /// Faults that spared the process, since then.
    mild: u32,
    /// Times that it was taken, or did not start, since then.
    waits: u32,
    /// Starts in a row that crashed or hung.
    false_starts: u32,
    /// Audits lost since it last won one.
    wrong: u32,
    /// Launches in a row whose results were damaged on their way.
    damaged: u32,
    demerits: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Retry,
    NewContext,
    /// A fresh process, after a pause that is zero unless faults repeat.
    NewProcess(Duration),
    /// It cannot be had for now. Try again after a pause; `--device-wait` bounds this if no other device works.
    Wait(Duration),
    Quarantine,
    /// It cannot do this job, through no fault of its own.
    Retire,
}

/// The circumstances of a fault.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub starting: bool,
    /// No other device is in service.
    pub last_device: bool,
}

impl History {
    /// Records a fault, and says what to do about it.
    pub fn climb(&mut self, fault: &Fault, Situation { starting, last_device }: Situation) -> Step {
        match fault.class {
            FaultClass::Unusable | FaultClass::TooLarge => Step::Retire,
            FaultClass::Busy => self.wait(),
            FaultClass::Resources if starting => self.wait(),
            _ if starting => {
                self.false_starts += 1;
                if self.false_starts > QUARANTINE_STREAK && !last_device { Step::Quarantine } else { self.wait() }
            }
            FaultClass::Resources => {
                self.mild += 1;
                match self.mild {
                    ..=4 => Step::Retry,
                    5 => Step::NewContext,
                    _ => self.wait(),
                }
            }
            FaultClass::Context if self.mild < 3 => {
                self.mild += 1;
                Step::NewContext
            }
            _ if fault.kind == FaultKind::Corrupt => {
                self.wrong += 1;
                self.after_corruption(self.wrong, last_device)
            }
            FaultClass::Context | FaultClass::Sticky | FaultClass::Starved => {
                self.streak += 1;
                match self.streak {
                    streak if streak >= streak_limit(last_device) => Step::Quarantine,
                    ..=PROBATION_STREAK => Step::NewProcess(Duration::ZERO),
                    streak => Step::NewProcess(backoff(25, streak - PROBATION_STREAK, 400)),
                }
            }
        }
    }

    /// Records a result that failed its checksum. A fresh process has fresh buffers.
    pub fn lost_result(&mut self, last_device: bool) -> Step {
        self.damaged += 1;
        self.after_corruption(self.damaged, last_device)
    }

    pub fn delivered(&mut self) {
        self.damaged = 0;
    }

    fn after_corruption(&mut self, streak: u32, last_device: bool) -> Step {
        let unfit = self.charge(FaultKind::Corrupt) && !last_device;
        if unfit || streak >= streak_limit(last_device) { Step::Quarantine } else { Step::NewProcess(Duration::ZERO) }
    }

    fn wait(&mut self) -> Step {
        self.waits += 1;
        Step::Wait(backoff(100, self.waits, if self.waits < 30 { 3_000 } else { 30_000 }))
    }

    /// Holds a fault against the card, once it is clear that the work was not to blame. True if that is one too many.
    pub fn charge(&mut self, kind: FaultKind) -> bool {
        // A hang costs much time, and a wrong result is graver than a crash.
        self.demerits += if matches!(kind, FaultKind::Hang | FaultKind::Corrupt) { 3.0 } else { 1.0 };
        self.demerits = self.demerits.min(DEMERIT_LIMIT);
        self.demerits >= DEMERIT_LIMIT
    }

    pub fn started(&mut self) {
        self.false_starts = 0;
    }

    pub fn passed_control(&mut self) {
        self.streak = 0;
    }

    pub fn rendered(&mut self) {
        *self = Self {
            wrong: self.wrong,
            damaged: self.damaged,
            demerits: (self.demerits - FORGIVEN).max(0.0),
            ..Self::default()
        };
    }

    pub fn won_audit(&mut self) {
        self.wrong = 0;
    }

    /// The history of a card that is tried again after a quarantine: it must first pass a control.
    pub fn after_quarantine() -> Self {
        Self { streak: QUARANTINE_STREAK - 1, demerits: DEMERIT_LIMIT / 2.0, ..Self::default() }
    }

    pub fn on_probation(&self) -> bool {
        self.streak >= PROBATION_STREAK
    }

    /// Whether it has been out of reach since it last rendered.
    pub fn is_waiting(&self) -> bool {
        self.waits > 0
    }
}

fn streak_limit(last_device: bool) -> u32 {
    if last_device { LAST_DEVICE_STREAK } else { QUARANTINE_STREAK }
}

fn backoff(first_millis: u64, attempt: u32, longest_millis: u64) -> Duration {
    Duration::from_millis((first_millis << (attempt - 1).min(20)).min(longest_millis))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNNING: Situation = Situation { starting: false, last_device: false };
    const LAST: Situation = Situation { starting: false, last_device: true };
    const AT_ONCE: Step = Step::NewProcess(Duration::ZERO);

    fn steps(code: u32, situation: Situation, count: usize) -> Vec<Step> {
        let mut history = History::default();
        (0..count).map(|_| history.climb(&Fault::cuda(code), situation)).collect()
    }

    fn millis(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    #[test]
    fn each_class_of_fault_starts_on_the_lowest_rung_that_can_cure_it() {
        let first = |code| steps(code, RUNNING, 1)[0];
        assert_eq!([2, 709, 700, 46].map(first), [Step::Retry, Step::NewContext, AT_ONCE, Step::Wait(millis(100))]);
        assert_eq!([12345, 35].map(first), [AT_ONCE, Step::Retire]);
    }

    #[test]
    fn a_fault_that_repeats_climbs_the_ladder() {
        assert_eq!(steps(2, RUNNING, 6)[3..], [Step::Retry, Step::NewContext, Step::Wait(millis(100))]);
        let pauses = [25, 50].map(|pause| Step::NewProcess(millis(pause)));
        assert_eq!(
            steps(709, RUNNING, 8)[2..],
            [Step::NewContext, AT_ONCE, AT_ONCE, pauses[0], pauses[1], Step::Quarantine]
        );
    }

    #[test]
    fn a_busy_device_is_never_quarantined() {
        assert!(steps(46, RUNNING, 1000).iter().all(|step| matches!(step, Step::Wait(pause) if pause.as_secs() <= 30)));
    }

    #[test]
    fn the_last_device_is_kept_while_it_makes_progress() {
        let mut history = History::default();
        for _ in 0..100 {
            assert!((0..10).all(|_| history.climb(&Fault::cuda(700), LAST) != Step::Quarantine));
            history.rendered();
        }
        assert_eq!(steps(700, LAST, 24).last(), Some(&Step::Quarantine));
    }

    #[test]
    fn rare_faults_never_add_up_but_frequent_ones_do() {
        let survives = |launches_between_faults| {
            let mut history = History::default();
            (0..10_000).all(|_| {
                (0..launches_between_faults).for_each(|_| history.rendered());
                !history.charge(FaultKind::IllegalAddress)
            })
        };
        assert!(survives(20));
        assert!(!survives(5));
    }
}
