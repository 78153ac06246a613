//! An open frame's film, as the devices' threads share it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::adaptive::ConvergenceTest;
use crate::film::{BLOCK_WORDS, Contributor, Film, Patches, TileBlocks, TileId};
use crate::node::schedule::{Digest, Findings, Handling, Launch, Piece, Task, Verdict};
use crate::worker::Rendered;

/// Bytes of results that one thread checks and adds in a second, on a slow host.
const MERGE_RATE: f64 = 1.5e9;

pub struct SharedFilm(Mutex<FilmState>);

struct FilmState {
    film: Film,
    convergence: Option<ConvergenceTest>,
    /// How often each tile has been cleared.
    epochs: HashMap<TileId, u32>,
    changes: u64,
}

impl SharedFilm {
    pub fn new(film: Film, convergence: Option<ConvergenceTest>) -> Self {
        Self(Mutex::new(FilmState { film, convergence, epochs: HashMap::new(), changes: 0 }))
    }

    /// The film as it stands, and a number that rises whenever it changes.
    pub fn snapshot(&self) -> (Film, u64) {
        let state = self.state();
        (state.film.clone(), state.changes)
    }

    pub fn clear(&self, tiles: &[TileId]) {
        let mut state = self.state();
        for &tile in tiles {
            state.film.clear(tile);
            *state.epochs.entry(tile).or_default() += 1;
        }
        state.changes += 1;
    }

    /// Adds a launch's results as its tasks direct, but none that fails its checksum. It shares the work out on the current
    /// rayon pool if one thread would hold the device back.
    pub fn merge(&self, launch: &Launch, rendered: &Rendered, by: &Contributor) -> Findings {
        let (pixel_words, mut end) = (self.state().film.channels().blocks() * BLOCK_WORDS, 0);
        let next_range = |task: &Task| {
            let start = end;
            end += task.parts().iter().map(|part| part.rect.pixels() * pixel_words).sum::<usize>() * task.copies();
            start..end
        };
        let ranges: Vec<_> = launch.tasks.iter().map(next_range).collect();
        let keeps_up = (end * size_of::<u64>()) as f64 <= MERGE_RATE * rendered.busy.as_secs_f64();
        let tasks = launch.tasks.par_iter().zip(ranges).with_min_len(if keeps_up { launch.tasks.len() } else { 1 });
        let merge = |copied: &mut Vec<u64>, (task, range): (&Task, Range<usize>)| {
            let length = range.len() / task.copies().max(1);
            let mut words = rendered.checksums.verified(&rendered.sums, range, copied)?;
            let copies: Vec<_> = (0..task.copies()).map(|_| take(&mut words, length)).collect();
            let is_audit = matches!(task.handling, Handling::Audit { .. });
            let digests: Vec<_> = copies.iter().filter(|_| is_audit).map(|copy| digest(copy)).collect();
            Some((task.accepted(&digests).and_then(|copy| self.add(task, copies[copy], by)), digests))
        };
        // A buffer for each thread, as fresh memory costs more than the copy.
        let buffers: Vec<Mutex<Vec<u64>>> = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        let buffer = || buffers[rayon::current_thread_index().unwrap_or(0)].lock().expect("no merge has panicked");
        let merged: Vec<_> = tasks.map(|task| merge(&mut buffer(), task)).collect();
        // In place of a launch with no units, the device has rendered a known-good one, perhaps of another frame.
        let mut findings = Findings { guide: rendered.guide.filter(|_| end > 0), ..Findings::default() };
        for (place, merged) in merged.into_iter().enumerate() {
            let Some((verdict, digests)) = merged else {
                findings.damaged.push(place);
                continue;
            };
            findings.verdicts.extend(verdict);
            findings.digests.extend(digests);
        }
        findings
    }

    /// A tile that ends a round is judged at once, so no checkpoint has the sums without their verdict.
    fn add(&self, task: &Task, mut words: &[u64], by: &Contributor) -> Option<Verdict> {
        let Piece { tile, epoch, stopped, unit, .. } = task.piece;
        let is_whole = task.skipped.is_empty() && stopped == Patches::NONE;
        let first = Some(self.state())
            .filter(|it| is_whole && it.film.tile(tile).samples.is_empty())
            .map(|it| it.film.channels());
        // Most of the work on a tile's first unit needs no lock.
        let first = first.map(|channels| TileBlocks::new(channels, words.as_chunks().0));
        let mut state = self.state();
        if state.epochs.get(&tile).copied().unwrap_or(0) != epoch {
            return None;
        }
        let merged = if let Some(blocks) = first {
            state.film.merge_blocks(unit, blocks, by)
        } else if is_whole {
            state.film.merge(unit, words, by)
        } else {
            let parts: Vec<_> =
                task.parts().into_iter().map(|it| (it, take(&mut words, state.film.words_in(it.rect)))).collect();
            state.film.merge_parts(unit, &parts, &task.skipped, by)
        };
        merged.expect("the scheduler has each sample of a tile merged once");
        state.changes += 1;
        let convergence = state.convergence.filter(|_| ConvergenceTest::is_due(&state.film, tile))?;
        Some(convergence.judge(&mut state.film, tile, epoch))
    }

    fn state(&self) -> MutexGuard<'_, FilmState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn take<'a>(words: &mut &'a [u64], count: usize) -> &'a [u64] {
    words.split_off(..count).expect("a launch's result holds all its units")
}

fn digest(words: &[u64]) -> Digest {
    let hash = blake3::hash(bytemuck::cast_slice(words));
    bytemuck::pod_read_unaligned(&hash.as_bytes()[..size_of::<Digest>()])
}
