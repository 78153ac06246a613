//! What the scheduler hands to a device, and what comes back.

use crate::device::{Fault, GuideChecksum};
use crate::film::{Patches, Rect, SampleRange, TileId, Unit};

/// A worker's index.
pub type WorkerId = usize;

/// Names an open frame. Keys rise in the order of opening, and no job reuses another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameKey(pub u64);

/// The hash of a result, by which two renderings of a piece are compared.
pub type Digest = u128;

/// Some samples of a tile, or of a part of it while a fault is being narrowed down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub tile: TileId,
    /// How often the tile had been cleared when the piece was cut. A piece from before a clearing is void.
    pub epoch: u32,
    pub unit: Unit,
    /// The patches that adaptive sampling has stopped, and that are left out.
    pub stopped: Patches,
}

impl Piece {
    pub fn pixels(&self) -> u64 {
        self.stopped.pixels_left(self.unit.rect)
    }

    pub fn paths(&self) -> u64 {
        self.pixels() * u64::from(self.unit.samples.count())
    }

    /// Keeps the first `count` samples, and gives the rest if there are any.
    pub fn cut(&mut self, count: u32) -> Option<Piece> {
        let SampleRange { start, end } = self.unit.samples;
        (count < end - start).then(|| {
            self.unit.samples.end = start + count;
            Piece { unit: Unit { samples: SampleRange { start: start + count, end }, ..self.unit }, ..*self }
        })
    }
}

/// Adaptive sampling first judges a tile at this many samples, and then at each power of two.
pub const FIRST_VERDICT: u32 = 64;

/// What adaptive sampling makes of a tile. Without one, the tile's next round cannot begin.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub tile: TileId,
    pub epoch: u32,
    /// The first sample that the tile lacks.
    pub samples: u32,
    pub stopped: Patches,
    /// The pixel samples that it ends with if no other patch stops, and that it will probably end with.
    pub most: u64,
    pub likely: u64,
}

/// What a launch's merge has found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The places in the launch of the tasks whose results failed their checksums, in order. None of them was merged.
    pub damaged: Vec<usize>,
    /// Of the guide that it was rendered with.
    pub guide: Option<GuideChecksum>,
    /// Those of every audited copy of the other tasks, in order.
    pub digests: Vec<Digest>,
    /// For the tiles whose rounds it ended.
    pub verdicts: Vec<Verdict>,
}

/// What becomes of a piece's result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Handling {
    Merge,
    /// Render it `copies` times, and merge a copy only if it equals an earlier one or one of `known`.
    /// So an audit holds no result back in memory, and nothing unconfirmed ever reaches a checkpoint.
    Audit {
        copies: usize,
        known: Vec<Digest>,
    },
    /// Only whether it faults is of interest.
    Discard,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub piece: Piece,
    /// Samples of the piece that must not be run. They do not overlap.
    pub skipped: Vec<Unit>,
    pub handling: Handling,
}

impl Task {
    pub fn copies(&self) -> usize {
        if let Handling::Audit { copies, .. } = self.handling { copies } else { 1 }
    }

    /// The units of one copy: the piece, less what is stopped or skipped.
    pub fn parts(&self) -> Vec<Unit> {
        let without = |parts: Vec<Unit>, &hole| parts.into_iter().flat_map(|part| subtract(part, hole)).collect();
        let Piece { unit, stopped, .. } = self.piece;
        let wanted = stopped.rects_left(unit.rect).into_iter().map(|rect| Unit { rect, ..unit });
        self.skipped.iter().fold(wanted.collect(), without)
    }

    /// Which copy is to be merged, if any, given the digests of an audit's copies.
    pub fn accepted(&self, digests: &[Digest]) -> Option<usize> {
        match &self.handling {
            Handling::Merge => Some(0),
            Handling::Audit { known, .. } => {
                (0..digests.len()).find(|&at| known.contains(&digests[at]) || digests[..at].contains(&digests[at]))
            }
            Handling::Discard => None,
        }
    }
}

/// Tasks of one frame. With no frame it is a *control*: the device renders a unit that is known to be good.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub frame: Option<FrameKey>,
    pub tasks: Vec<Task>,
    /// If the device has yet to train the frame's guide, it does so twice.
    pub audits_guide: bool,
}

impl Launch {
    /// What the worker is to render: each copy of each task, in order.
    pub fn units(&self) -> Vec<Unit> {
        self.tasks.iter().flat_map(|task| task.parts().repeat(task.copies())).collect()
    }

    pub fn paths(&self) -> u64 {
        self.tasks.iter().map(|task| task.piece.paths() * task.copies() as u64).sum()
    }
}

/// What a device tells the scheduler.
#[derive(Clone, Debug)]
pub enum Report {
    /// It takes launches now.
    Ready { class: String },
    /// Its oldest launch has ended, so it has room for another.
    Ended { seconds: f64 },
    /// Its oldest ended launch is in the film.
    Merged(Findings),
    /// It failed to start, or lost every launch that had not ended. It waits to be told what to do.
    Failed(Fault),
    /// It has ended its worker as told, and lost every launch that had not ended.
    Halted,
}

/// What the scheduler tells a device.
#[derive(Clone, Debug)]
pub enum Command {
    /// Start a fresh process.
    Start,
    NewContext,
    /// Go on in the same context.
    Retry,
    Halt,
    /// Compile for this frame and upload it, and say `Ready` again.
    Load(FrameKey),
    Launch(std::sync::Arc<Launch>),
}

/// What two units have in common.
pub fn overlap(a: Unit, b: Unit) -> Option<Unit> {
    let (a, b) = (bounds(a), bounds(b));
    let common = [0, 1, 2].map(|axis| (a[axis].0.max(b[axis].0), a[axis].1.min(b[axis].1)));
    common.iter().all(|(low, high)| low < high).then(|| unit_of(common))
}

/// Up to six units that cover `whole` without `hole`.
fn subtract(whole: Unit, hole: Unit) -> Vec<Unit> {
    let Some(hole) = overlap(whole, hole).map(bounds) else { return vec![whole] };
    let (mut rest, mut parts) = (bounds(whole), Vec::new());
    for axis in 0..3 {
        for side in [(rest[axis].0, hole[axis].0), (hole[axis].1, rest[axis].1)] {
            rest[axis] = side;
            parts.extend((side.0 < side.1).then(|| unit_of(rest)));
        }
        rest[axis] = hole[axis];
    }
    parts
}

/// Cuts a unit in two: by samples while it has several, then by rows, then by columns.
pub fn halve(unit: Unit) -> Option<(Unit, Unit)> {
    let (mut first, mut second) = (bounds(unit), bounds(unit));
    let axis = first.iter().position(|(low, high)| high - low > 1)?;
    let middle = first[axis].0.midpoint(first[axis].1);
    (first[axis].1, second[axis].0) = (middle, middle);
    Some((unit_of(first), unit_of(second)))
}

fn bounds(Unit { rect, samples }: Unit) -> [(u32, u32); 3] {
    [(samples.start, samples.end), (rect.y, rect.y + rect.height), (rect.x, rect.x + rect.width)]
}

fn unit_of([(start, end), (y, bottom), (x, right)]: [(u32, u32); 3]) -> Unit {
    Unit { rect: Rect { x, y, width: right - x, height: bottom - y }, samples: SampleRange { start, end } }
}
