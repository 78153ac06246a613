//! Narrowing down a fault that follows the work, to one sample of one pixel.
//!
//! The suspect work is halved again and again. Only one half is pursued, so random faults cannot make a bisection
//! spread, and it ends as soon as both halves pass. A single sample is blamed once it has failed several times, and
//! the same device has rendered a known-good unit after each.

use super::work::{FrameKey, Piece, halve};
use crate::device::Fault;

#[derive(Clone, Debug)]
pub struct Bisection {
    pub frame: FrameKey,
    /// The latest fault of the suspect work.
    pub fault: Option<Fault>,
    /// What runs next.
    suspect: Vec<Piece>,
    /// The other half of the last split, which runs if `suspect` passes.
    spare: Vec<Piece>,
    /// One sample of a tile, once the probes are smaller than that. They cannot be merged.
    whole: Option<Piece>,
    confirmations: u32,
    awaits_control: bool,
}

impl Bisection {
    /// Starts on work that has just failed, and holds all of it.
    pub fn open(frame: FrameKey, suspect: Vec<Piece>, fault: &Fault) -> Self {
        let mut bisection = Self::of(frame, suspect, None);
        bisection.probe_failed(fault);
        bisection
    }

    /// Starts on one sample, which is no part of any backlog.
    pub fn of_sample(frame: FrameKey, sample: Piece) -> Self {
        let mut nothing = sample;
        nothing.unit.samples.end = nothing.unit.samples.start;
        Self::of(frame, vec![sample], Some(nothing))
    }

    fn of(frame: FrameKey, suspect: Vec<Piece>, whole: Option<Piece>) -> Self {
        Self { frame, fault: None, suspect, spare: Vec::new(), whole, confirmations: 0, awaits_control: false }
    }

    /// The sample that `of_sample` was given.
    pub fn lone_sample(&self) -> Option<Piece> {
        self.whole.filter(|whole| whole.unit.paths() == 0).and(self.suspect.first().copied())
    }

    pub fn suspect(&self) -> &[Piece] {
        &self.suspect
    }

    /// Whether the probes are whole tiles, and so real work.
    pub fn probes_count(&self) -> bool {
        self.whole.is_none()
    }

    pub fn awaits_control(&self) -> bool {
        self.awaits_control
    }

    /// Gives the work that is no longer suspect.
    pub fn probe_failed(&mut self, fault: &Fault) -> Vec<Piece> {
        self.fault = Some(fault.clone());
        let mut released = std::mem::take(&mut self.spare);
        released.retain(|_| self.whole.is_none());
        let piece = self.suspect[0];
        if self.suspect.len() > 1 {
            self.spare = self.suspect.split_off(self.suspect.len() / 2);
        } else if let Some((first, second)) = halve(piece.unit) {
            if first.rect != piece.unit.rect {
                self.whole.get_or_insert(piece);
            }
            (self.suspect, self.spare) = (vec![Piece { unit: first, ..piece }], vec![Piece { unit: second, ..piece }]);
        } else {
            self.awaits_control = true;
        }
        released
    }

    /// True if both halves have passed, so the fault does not follow the work.
    pub fn probe_passed(&mut self) -> bool {
        self.suspect = std::mem::take(&mut self.spare);
        self.suspect.is_empty()
    }

    /// The device failed on something else, so its failures on the suspect work prove nothing.
    pub fn control_failed(&mut self) {
        (self.confirmations, self.awaits_control) = (0, false);
    }

    /// True once the suspect sample has failed `needed` times, with a known-good unit passing after each.
    pub fn control_passed(&mut self, needed: u32) -> bool {
        self.confirmations += u32::from(std::mem::take(&mut self.awaits_control));
        self.confirmations >= needed
    }

    /// The work that it still holds.
    pub fn close(self) -> Vec<Piece> {
        self.whole.map_or_else(|| [self.suspect, self.spare].concat(), |whole| vec![whole])
    }
}
