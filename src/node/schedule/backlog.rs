//! A frame's work that no device has yet, and the account of what is done.
//!
//! Work goes in rounds that end at powers of two. Within a round the tiles take turns, in a scattered order, so that
//! the picture stays even and each launch is a fair sample of the frame's cost.

use std::collections::VecDeque;

use super::work::{Piece, WorkerId};
use crate::film::{Grid, MAX_UNIT_SAMPLES, SampleRange, SampleSet, TileId, Unit};

/// A unit's result is as large whatever its samples, so a shorter round would only move more bytes.
const FIRST_ROUND: u32 = 64;

#[derive(Clone, Debug, Default)]
struct Account {
    epoch: u32,
    /// What it had when the frame was opened.
    resumed: SampleSet,
    shares: Vec<Share>,
}

#[derive(Clone, Copy, Debug)]
struct Share {
    worker: WorkerId,
    samples: u32,
    /// Some of them were never audited.
    unchecked: bool,
}

#[derive(Clone, Debug)]
pub struct Backlog {
    grid: Grid,
    /// How large a pixel's result is, in the film's blocks.
    pub pixel_blocks: usize,
    goal: SampleRange,
    accounts: Vec<Account>,
    /// What is left of the rounds up to `round_end`.
    queue: VecDeque<Piece>,
    round_end: u32,
    first_round: u32,
    /// The samples that are still wanted: all, or after the time limit only the first.
    wanted_end: u32,
    pending: u64,
    done: u64,
}

impl Backlog {
    /// `held` gives what each tile has already. A frame that may be cut short begins with rounds of 1, 1, 2, 4...
    pub fn new(grid: Grid, goal: SampleRange, held: impl Fn(TileId) -> SampleSet, may_be_cut_short: bool) -> Self {
        let accounts: Vec<_> = grid.tiles().map(|tile| Account { resumed: held(tile), ..Account::default() }).collect();
        let resumed = |tile: TileId| paths(grid, tile, accounts[tile.index()].resumed.count_in(goal));
        let done: u64 = grid.tiles().map(resumed).sum();
        Self {
            grid,
            pixel_blocks: 1,
            goal,
            accounts,
            queue: VecDeque::new(),
            round_end: goal.start,
            first_round: if may_be_cut_short { 1 } else { FIRST_ROUND },
            wanted_end: goal.end,
            pending: grid.pixels() * u64::from(goal.count()) - done,
            done,
        }
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Pixel samples that wait for a device.
    pub fn pending(&self) -> u64 {
        self.pending
    }

    /// Pixel samples of the goal that are in the film.
    pub fn done(&self) -> u64 {
        self.done
    }

    pub fn total(&self) -> u64 {
        self.grid.pixels() * u64::from(self.goal.count())
    }

    pub fn is_current(&self, piece: &Piece) -> bool {
        self.accounts[piece.tile.index()].epoch == piece.epoch
    }

    /// The next piece, of about `paths` pixel samples but at least one sample of a tile.
    pub fn take(&mut self, paths: u64) -> Option<Piece> {
        while self.queue.is_empty() && self.pending > 0 {
            self.open_round();
        }
        let mut piece = self.queue.pop_front()?;
        let fits = (paths / piece.unit.rect.pixels() as u64).clamp(1, MAX_UNIT_SAMPLES.into()) as u32;
        let count = piece.unit.samples.count();
        self.queue.extend(piece.cut(count.div_ceil(count.div_ceil(fits))));
        self.pending -= piece.unit.paths();
        Some(piece)
    }

    /// Takes back a piece that was not merged.
    pub fn give_back(&mut self, mut piece: Piece) {
        piece.unit.samples.end = piece.unit.samples.end.min(self.wanted_end);
        if self.is_current(&piece) && piece.unit.samples.start < piece.unit.samples.end {
            self.pending += piece.unit.paths();
            self.queue.push_front(piece);
        }
    }

    /// Records that a piece was merged.
    pub fn count(&mut self, piece: &Piece, worker: WorkerId, unchecked: bool) {
        if !self.is_current(piece) {
            return;
        }
        self.done += piece.unit.paths();
        let (shares, samples) = (&mut self.accounts[piece.tile.index()].shares, piece.unit.samples.count());
        match shares.iter_mut().find(|share| share.worker == worker) {
            Some(share) => (share.samples, share.unchecked) = (share.samples + samples, share.unchecked || unchecked),
            None => shares.push(Share { worker, samples, unchecked }),
        }
    }

    /// Starts afresh every tile with unaudited work by `worker`, since a sum cannot be taken apart, and names them.
    pub fn redo_unchecked(&mut self, worker: WorkerId) -> Vec<TileId> {
        let tainted = |account: &Account| account.shares.iter().any(|share| share.worker == worker && share.unchecked);
        let tiles: Vec<_> = self.grid.tiles().filter(|tile| tainted(&self.accounts[tile.index()])).collect();
        if tiles.is_empty() {
            return tiles;
        }
        for &tile in &tiles {
            let account = &mut self.accounts[tile.index()];
            let rendered: u32 = account.shares.iter().map(|share| share.samples).sum();
            self.done -= paths(self.grid, tile, rendered + account.resumed.count_in(self.goal));
            *account = Account { epoch: account.epoch + 1, ..Account::default() };
            self.queue.push_front(self.piece(tile, SampleRange { start: self.goal.start, end: self.round_end }));
        }
        self.recount();
        tiles
    }

    /// The time is up: from now on only the first sample is wanted, so that no pixel is left without one.
    pub fn cut_short(&mut self) {
        let end = self.goal.end.min(self.goal.start + 1);
        if self.wanted_end != end {
            self.wanted_end = end;
            self.recount();
        }
    }

    /// The pixel samples that each worker has added.
    pub fn shares(&self) -> Vec<(WorkerId, u64)> {
        let mut totals = std::collections::BTreeMap::new();
        for (tile, account) in self.grid.tiles().zip(&self.accounts) {
            for share in &account.shares {
                *totals.entry(share.worker).or_default() += paths(self.grid, tile, share.samples);
            }
        }
        totals.into_iter().collect()
    }

    /// Drops what is void or unwanted from the queue, and adds up what is left.
    fn recount(&mut self) {
        let later = SampleRange { start: self.round_end.min(self.wanted_end), end: self.wanted_end };
        let lacking = |tile: TileId| later.count() - self.accounts[tile.index()].resumed.count_in(later);
        self.pending = self.grid.tiles().map(|tile| paths(self.grid, tile, lacking(tile))).sum();
        std::mem::take(&mut self.queue).into_iter().rev().for_each(|piece| self.give_back(piece));
    }

    fn open_round(&mut self) {
        let start = self.round_end;
        let end = (start + 1).max(self.first_round).checked_next_power_of_two().unwrap_or(u32::MAX);
        let round = SampleRange { start, end: end.min(self.wanted_end) };
        self.round_end = round.end;
        for tile in scattered(self.grid.tile_count()) {
            for samples in self.accounts[tile.index()].resumed.missing(round) {
                self.queue.push_back(self.piece(tile, samples));
            }
        }
    }

    fn piece(&self, tile: TileId, samples: SampleRange) -> Piece {
        Piece { tile, epoch: self.accounts[tile.index()].epoch, unit: Unit { rect: self.grid.rect(tile), samples } }
    }
}

fn paths(grid: Grid, tile: TileId, samples: u32) -> u64 {
    grid.rect(tile).pixels() as u64 * u64::from(samples)
}

/// Every tile once, in bit-reversed order: any run of them is spread over the frame.
fn scattered(count: u32) -> impl Iterator<Item = TileId> {
    let span = count.next_power_of_two().max(2);
    (0..span).map(move |turn| turn.reverse_bits() >> (32 - span.ilog2())).filter(move |&tile| tile < count).map(TileId)
}
