//! A frame's work that no device has yet, and the count of what is done.
//!
//! Work goes in rounds that end at powers of two. Within a round the tiles take turns, in a scattered order, so that
//! the picture stays even and each launch is a fair sample of the frame's cost.
//!
//! With adaptive sampling a tile's next round waits for the verdict on its last. No tile waits for another, so the
//! devices have work across the end of a round.

use std::collections::VecDeque;

use super::work::{FIRST_VERDICT, Piece, Verdict, WorkerId};
use crate::film::{Grid, MAX_UNIT_SAMPLES, Patches, SampleRange, SampleSet, TileId, Unit};

/// A unit's result is as large whatever its samples, so a shorter round would only move more bytes.
const FIRST_ROUND: u32 = 64;

#[derive(Clone, Debug, Default)]
struct TileState {
    epoch: u32,
    /// The samples that it had when the frame was opened.
    resumed: SampleSet,
    shares: Vec<Share>,
    /// Samples from this index on wait for adaptive sampling's verdict on the earlier ones.
    allowed_end: u32,
    stopped: Patches,
    samples: Counts,
}

/// Pixel samples: those merged, the most that are needed, and the estimate of adaptive sampling.
#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    done: u64,
    most: u64,
    likely: u64,
}

#[derive(Clone, Copy, Debug)]
struct Share {
    worker: WorkerId,
    paths: u64,
    /// Some of these paths were merged without an audit.
    unchecked: bool,
}

/// Which of a worker's work is withdrawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redo {
    Unchecked,
    All,
}

#[derive(Clone, Debug)]
pub struct Backlog {
    grid: Grid,
    /// How large a pixel's result is, in the film's blocks.
    pub pixel_blocks: usize,
    goal: SampleRange,
    tiles: Vec<TileState>,
    /// What is left of the rounds up to `round_end`.
    queue: VecDeque<Piece>,
    round_end: u32,
    first_round: u32,
    /// The samples that are still wanted: all, or after the time limit only the first.
    wanted_end: u32,
    is_adaptive: bool,
    pending: u64,
    /// Of all tiles.
    samples: Counts,
}

impl Backlog {
    /// `held` gives what each tile has already. A frame that may be cut short begins with rounds of 1, 1, 2, 4...
    pub fn new(grid: Grid, goal: SampleRange, held: impl Fn(TileId) -> SampleSet, may_be_cut_short: bool) -> Self {
        let mut backlog = Self {
            grid,
            pixel_blocks: 1,
            goal,
            tiles: vec![TileState::default(); grid.tile_count() as usize],
            queue: VecDeque::new(),
            round_end: goal.start,
            first_round: if may_be_cut_short { 1 } else { FIRST_ROUND },
            wanted_end: goal.end,
            is_adaptive: false,
            pending: 0,
            samples: Counts::default(),
        };
        grid.tiles().for_each(|tile| backlog.reset_tile(tile, held(tile)));
        backlog.recount();
        backlog
    }

    /// Makes a new backlog adaptive. `verdicts` has one for every tile, as it stands.
    pub fn adaptive(mut self, verdicts: impl IntoIterator<Item = Verdict>) -> Self {
        self.is_adaptive = true;
        for verdict in verdicts {
            self.note(verdict);
            let done = verdict.most - self.lacking(verdict.tile, self.goal);
            self.update(verdict.tile, |samples| samples.done = done);
        }
        self.recount();
        self
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Pixel samples that wait for a device.
    pub fn pending(&self) -> u64 {
        self.pending
    }

    /// The same, with those that verdicts will probably add.
    pub fn likely_pending(&self) -> u64 {
        if self.is_adaptive { self.likely() - self.done() } else { self.pending }
    }

    /// Pixel samples of the goal that are in the film.
    pub fn done(&self) -> u64 {
        self.samples.done
    }

    /// What the frame ends with, if no more patches stop.
    pub fn total(&self) -> u64 {
        self.samples.most
    }

    pub fn likely(&self) -> u64 {
        self.samples.likely
    }

    pub fn is_current(&self, piece: &Piece) -> bool {
        self.tiles[piece.tile.index()].epoch == piece.epoch
    }

    /// The next piece, of about `paths` pixel samples but at least one sample of a tile.
    pub fn take(&mut self, paths: u64) -> Option<Piece> {
        while self.queue.is_empty() && self.pending > 0 {
            self.open_round();
        }
        let mut piece = self.queue.pop_front()?;
        let fits = (paths / piece.pixels()).clamp(1, MAX_UNIT_SAMPLES.into()) as u32;
        let count = piece.unit.samples.count();
        self.queue.extend(piece.cut(count.div_ceil(count.div_ceil(fits))));
        self.pending -= piece.paths();
        Some(piece)
    }

    /// Takes back a piece that was not merged.
    pub fn give_back(&mut self, mut piece: Piece) {
        piece.unit.samples.end = piece.unit.samples.end.min(self.wanted_end);
        if self.is_current(&piece) && piece.unit.samples.start < piece.unit.samples.end {
            self.pending += piece.paths();
            self.queue.push_front(piece);
        }
    }

    /// Records that a piece was merged.
    pub fn count(&mut self, piece: &Piece, worker: WorkerId, unchecked: bool) {
        if !self.is_current(piece) {
            return;
        }
        let paths = piece.paths();
        self.update(piece.tile, |samples| samples.done += paths);
        let shares = &mut self.tiles[piece.tile.index()].shares;
        match shares.iter_mut().find(|share| share.worker == worker) {
            Some(share) => (share.paths, share.unchecked) = (share.paths + paths, share.unchecked || unchecked),
            None => shares.push(Share { worker, paths, unchecked }),
        }
    }

    /// Lets a tile's noisy patches go on to their next round.
    pub fn follow(&mut self, verdict: Verdict) {
        let Verdict { tile, epoch, samples: start, .. } = verdict;
        if self.tiles[tile.index()].epoch != epoch {
            return;
        }
        self.note(verdict);
        let round = self.allowed(tile, start, self.wanted_end);
        self.pending += self.lacking(tile, round);
        for piece in self.pieces(tile, self.allowed(tile, start, round.end.min(self.round_end))) {
            // One that has fallen behind goes first, or it would end the frame with a string of tiny launches.
            if round.end < self.round_end { self.queue.push_front(piece) } else { self.queue.push_back(piece) }
        }
    }

    /// Starts afresh every tile with such work by `worker`, since a sum cannot be taken apart, and names them.
    pub fn redo(&mut self, worker: WorkerId, which: Redo) -> Vec<TileId> {
        let tainted = |tile_state: &TileState| {
            tile_state.shares.iter().any(|share| share.worker == worker && (share.unchecked || which == Redo::All))
        };
        let tiles: Vec<_> = self.grid.tiles().filter(|tile| tainted(&self.tiles[tile.index()])).collect();
        if tiles.is_empty() {
            return tiles;
        }
        for &tile in &tiles {
            self.tiles[tile.index()].epoch += 1;
            self.reset_tile(tile, SampleSet::default());
            for piece in self.pieces(tile, self.allowed(tile, self.goal.start, self.round_end)) {
                self.queue.push_front(piece);
            }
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
        for share in self.tiles.iter().flat_map(|tile_state| &tile_state.shares) {
            *totals.entry(share.worker).or_default() += share.paths;
        }
        totals.into_iter().collect()
    }

    fn reset_tile(&mut self, tile: TileId, resumed: SampleSet) {
        let paths = |samples: u32| self.grid.rect(tile).pixels() as u64 * u64::from(samples);
        let (done, most) = (paths(resumed.count_in(self.goal)), paths(self.goal.count()));
        self.update(tile, |samples| *samples = Counts { done, most, likely: most });
        let tile_state = &mut self.tiles[tile.index()];
        let allowed_end = if self.is_adaptive { FIRST_VERDICT } else { u32::MAX };
        *tile_state = TileState { resumed, shares: Vec::new(), allowed_end, stopped: Patches::NONE, ..*tile_state };
    }

    fn note(&mut self, Verdict { tile, samples, stopped, most, likely, .. }: Verdict) {
        self.update(tile, |samples| (samples.most, samples.likely) = (most, likely));
        let tile_state = &mut self.tiles[tile.index()];
        (tile_state.allowed_end, tile_state.stopped) = ((samples + 1).next_power_of_two().max(FIRST_VERDICT), stopped);
    }

    /// Changes a tile's counts, and the frame's with them.
    fn update(&mut self, tile: TileId, change: impl FnOnce(&mut Counts)) {
        let (new, all) = (&mut self.tiles[tile.index()].samples, &mut self.samples);
        let old = *new;
        change(new);
        all.done = all.done - old.done + new.done;
        all.most = all.most - old.most + new.most;
        all.likely = all.likely - old.likely + new.likely;
    }

    /// Drops what is void or unwanted from the queue, and adds up what is left.
    fn recount(&mut self) {
        let later = |tile| self.lacking(tile, self.allowed(tile, self.round_end, self.wanted_end));
        self.pending = self.grid.tiles().map(later).sum();
        std::mem::take(&mut self.queue).into_iter().rev().for_each(|piece| self.give_back(piece));
    }

    fn open_round(&mut self) {
        let start = self.round_end;
        let end = (start + 1).max(self.first_round).checked_next_power_of_two().unwrap_or(u32::MAX);
        self.round_end = end.min(self.wanted_end);
        for tile in scattered(self.grid.tile_count()) {
            self.queue.extend(self.pieces(tile, self.allowed(tile, start, self.round_end)));
        }
    }

    /// The samples from `start` to `end` that wait for no verdict.
    fn allowed(&self, tile: TileId, start: u32, end: u32) -> SampleRange {
        SampleRange { start, end: end.min(self.tiles[tile.index()].allowed_end).max(start) }
    }

    /// The work that a tile had still to do of `range` when the frame was opened, less its stopped patches.
    fn pieces(&self, tile: TileId, range: SampleRange) -> Vec<Piece> {
        let (&TileState { epoch, stopped, ref resumed, .. }, rect) = (&self.tiles[tile.index()], self.grid.rect(tile));
        let piece = |samples| Piece { tile, epoch, unit: Unit { rect, samples }, stopped };
        resumed.missing(range).map(piece).filter(|piece| piece.pixels() > 0).collect()
    }

    fn lacking(&self, tile: TileId, range: SampleRange) -> u64 {
        self.pieces(tile, range).iter().map(Piece::paths).sum()
    }
}

/// Every tile once, in bit-reversed order: any run of them is spread over the frame.
fn scattered(count: u32) -> impl Iterator<Item = TileId> {
    let span = count.next_power_of_two().max(2);
    (0..span).map(move |turn| turn.reverse_bits() >> (32 - span.ilog2())).filter(move |&tile| tile < count).map(TileId)
}
