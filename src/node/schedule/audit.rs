//! Comparing renderings of one piece, to catch a device that gives wrong results in silence.

use super::work::{Digest, Handling, Piece, WorkerId};

#[derive(Clone, Copy, Debug)]
struct AuditResult {
    worker: WorkerId,
    digest: Digest,
    blamed: bool,
}

/// A piece that is rendered until two results agree.
#[derive(Clone, Debug)]
pub struct Audit {
    pub piece: Piece,
    /// Launches of it that were lost to faults.
    pub interruptions: u32,
    results: Vec<AuditResult>,
}

impl Audit {
    pub fn new(piece: Piece) -> Self {
        Self { piece, interruptions: 0, results: Vec::new() }
    }

    /// The first worker that rendered it. Only one of the same class can be compared.
    pub fn first_renderer(&self) -> Option<WorkerId> {
        self.results.first().map(|result| result.worker)
    }

    /// It has been rendered more than once, and no two results agree.
    pub fn is_disputed(&self) -> bool {
        self.results.len() > 1
    }

    pub fn renderings_by(&self, worker: WorkerId) -> usize {
        self.results.iter().filter(|result| result.worker == worker).count()
    }

    pub fn handling(&self, copies: usize) -> Handling {
        Handling::Audit { copies, known: self.results.iter().map(|result| result.digest).collect() }
    }

    /// Takes a worker's results, and gives the workers that they prove wrong, once for each wrong result.
    pub fn record(&mut self, worker: WorkerId, digests: &[Digest]) -> Vec<WorkerId> {
        self.results.extend(digests.iter().map(|&digest| AuditResult { worker, digest, blamed: false }));
        let matching = |digest| self.results.iter().filter(|result| result.digest == digest).count();
        let truth = digests.iter().copied().find(|&digest| matching(digest) > 1);
        // A worker that has given three different results is wrong, whatever the truth turns out to be.
        let erratic = self.renderings_by(worker) >= 3;
        let is_wrong = |result: &AuditResult| match truth {
            Some(truth) => result.digest != truth,
            None => erratic && result.worker == worker,
        };
        let unblamed = self.results.iter_mut().filter(|result| !result.blamed && is_wrong(result));
        let blame = |result: &mut AuditResult| {
            result.blamed = true;
            result.worker
        };
        unblamed.take(if truth.is_some() { usize::MAX } else { 1 }).map(blame).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::film::{Patches, Rect, SampleRange, TileId, Unit};

    const NOBODY: Vec<WorkerId> = Vec::new();

    fn blamed_after_each(results: &[(WorkerId, Digest)]) -> Vec<Vec<WorkerId>> {
        let unit = Unit { rect: Rect { x: 0, y: 0, width: 1, height: 1 }, samples: SampleRange { start: 0, end: 1 } };
        let mut audit = Audit::new(Piece { tile: TileId(0), epoch: 0, unit, stopped: Patches::NONE });
        results.iter().map(|&(worker, digest)| audit.record(worker, &[digest])).collect()
    }

    #[test]
    fn a_third_run_settles_a_mismatch() {
        assert_eq!(blamed_after_each(&[(0, 7), (1, 7)]), [NOBODY, NOBODY]);
        assert_eq!(blamed_after_each(&[(0, 7), (1, 8), (2, 7)]), [NOBODY, NOBODY, vec![1]]);
        assert_eq!(blamed_after_each(&[(0, 8), (0, 7), (0, 7)]), [NOBODY, NOBODY, vec![0]]);
    }

    #[test]
    fn a_worker_that_never_agrees_with_itself_is_blamed_all_the_same() {
        assert_eq!(blamed_after_each(&[(0, 1), (0, 2), (0, 3), (0, 4)]), [NOBODY, NOBODY, vec![0], vec![0]]);
    }
}
