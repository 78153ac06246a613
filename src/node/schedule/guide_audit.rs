//! Comparing the guides that a frame is rendered with. Two renderings of a piece on one device share a guide, so an
//! audit of pieces cannot see a wrong one.

use std::cmp::Reverse;

use super::work::WorkerId;
use crate::device::GuideChecksum;

/// A guide that a worker has rendered with.
#[derive(Debug)]
struct Claim {
    worker: WorkerId,
    class: String,
    is_reference: bool,
    checksum: GuideChecksum,
    /// Work that was rendered with it may be in the film.
    has_work: bool,
    is_blamed: bool,
}

/// In each case, the worker's work in the frame is to be withdrawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// Nobody knows yet whose guide is right, so it must train again.
    Doubtful,
    Wrong,
    /// It has been found wrong before, with this very guide.
    StillWrong,
}

#[derive(Debug, Default)]
pub struct GuideAudit {
    claims: Vec<Claim>,
    is_disputed: bool,
}

impl GuideAudit {
    /// Two of the frame's guides have differed, so each further one is to be trained twice.
    pub fn is_disputed(&self) -> bool {
        self.is_disputed
    }

    /// Takes the guide of a launch that has been merged.
    pub fn record(
        &mut self,
        worker: WorkerId,
        class: &str,
        is_reference: bool,
        checksum: GuideChecksum,
    ) -> Vec<(WorkerId, Ruling)> {
        let is_known = |it: &&mut Claim| (it.worker, it.checksum.value, &*it.class) == (worker, checksum.value, class);
        match self.claims.iter_mut().find(is_known) {
            Some(claim) => {
                (claim.has_work, claim.checksum.is_confirmed) =
                    (true, claim.checksum.is_confirmed || checksum.is_confirmed)
            }
            None => self.claims.push(Claim {
                worker,
                class: class.into(),
                is_reference,
                checksum,
                has_work: true,
                is_blamed: false,
            }),
        }
        let peers = || self.claims.iter().filter(|claim| claim.class == class);
        if peers().all(|claim| claim.checksum.value == checksum.value) {
            return Vec::new();
        }
        // The right guide is one that two trainings gave. Of several, it is the CPU's, the most often trained, or the first.
        let standing = |(order, claim): (usize, &Claim)| {
            let alike = || peers().filter(|other| other.checksum.value == claim.checksum.value);
            let trainings: usize = alike().map(|it| 1 + usize::from(it.checksum.is_confirmed)).sum();
            (trainings > 1)
                .then(|| (alike().any(|it| it.is_reference), trainings, Reverse(order), claim.checksum.value))
        };
        let truth = peers().enumerate().filter_map(standing).max().map(|(.., value)| value);
        self.is_disputed = true;
        let rule = |claim: &mut Claim| {
            let had_work = std::mem::take(&mut claim.has_work);
            let ruling = match truth {
                Some(_) if !std::mem::replace(&mut claim.is_blamed, true) => Some(Ruling::Wrong),
                Some(_) => had_work.then_some(Ruling::StillWrong),
                None => had_work.then_some(Ruling::Doubtful),
            };
            Some((claim.worker, ruling?))
        };
        self.claims
            .iter_mut()
            .filter(|it| it.class == class && Some(it.checksum.value) != truth)
            .filter_map(rule)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Ruling::{Doubtful, StillWrong, Wrong};
    use super::*;

    const CPU: WorkerId = 9;

    /// The rulings on the last of some guides, each a worker, a checksum and whether it was trained twice.
    fn last(guides: &[(WorkerId, u64, bool)]) -> Vec<(WorkerId, Ruling)> {
        let mut audit = GuideAudit::default();
        let record = |&(worker, value, is_confirmed)| {
            audit.record(worker, "", worker == CPU, GuideChecksum { value, is_confirmed })
        };
        guides.iter().map(record).collect::<Vec<_>>().pop().unwrap()
    }

    #[test]
    fn two_guides_that_differ_are_both_withdrawn_until_a_training_is_repeated() {
        assert_eq!(last(&[(0, 7, false), (1, 7, false)]), []);
        assert_eq!(last(&[(0, 7, false), (1, 8, false)]), [(0, Doubtful), (1, Doubtful)]);
        assert_eq!(last(&[(0, 7, false), (1, 8, false), (1, 8, true)]), [(0, Wrong)]);
        assert_eq!(last(&[(0, 7, false), (0, 8, false), (0, 8, true), (0, 8, true)]), []);
    }

    #[test]
    fn a_majority_or_the_cpu_settles_it() {
        assert_eq!(last(&[(0, 7, false), (1, 7, false), (2, 8, false)]), [(2, Wrong)]);
        assert_eq!(last(&[(0, 7, true), (1, 8, true), (1, 8, true)]), [(1, StillWrong)]);
        assert_eq!(last(&[(0, 7, true), (CPU, 8, true)]), [(0, Wrong)]);
    }

    #[test]
    fn devices_of_two_classes_are_not_compared() {
        let mut audit = GuideAudit::default();
        audit.record(0, "a", false, GuideChecksum { value: 7, is_confirmed: true });
        assert_eq!(audit.record(1, "b", false, GuideChecksum { value: 8, is_confirmed: false }), []);
    }
}
