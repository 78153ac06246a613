//! An open frame's film, as the devices' threads share it.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::adaptive::ConvergenceTest;
use crate::film::{BLOCK_WORDS, Contributor, Film, Patches, TileId};
use crate::node::schedule::{Digest, Findings, Handling, Launch, Piece, Task, Verdict};
use crate::worker::Rendered;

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

    /// Adds a launch's results as its tasks direct, but none that fails its checksum.
    pub fn merge(&self, launch: &Launch, rendered: &Rendered, by: &Contributor) -> Findings {
        let (mut findings, mut copied, mut end) = (Findings::default(), Vec::new(), 0);
        let pixel_words = self.state().film.channels().blocks() * BLOCK_WORDS;
        for (place, task) in launch.tasks.iter().enumerate() {
            let length: usize = task.parts().iter().map(|part| part.rect.pixels() * pixel_words).sum();
            let range = end..end + length * task.copies();
            end = range.end;
            let Some(mut words) = rendered.checksums.verified(&rendered.sums, range, &mut copied) else {
                findings.damaged.push(place);
                continue;
            };
            let copies: Vec<_> = (0..task.copies()).map(|_| take(&mut words, length)).collect();
            let first = findings.digests.len();
            if matches!(task.handling, Handling::Audit { .. }) {
                findings.digests.extend(copies.iter().map(|copy| digest(copy)));
            }
            if let Some(copy) = task.accepted(&findings.digests[first..]) {
                findings.verdicts.extend(self.add(task, copies[copy], by));
            }
        }
        // In place of a launch with no units, the device has rendered a known-good one, perhaps of another frame.
        Findings { guide: rendered.guide.filter(|_| end > 0), ..findings }
    }

    /// A tile that ends a round is judged at once, so no checkpoint has the sums without their verdict.
    fn add(&self, task: &Task, mut words: &[u64], by: &Contributor) -> Option<Verdict> {
        let (mut state, Piece { tile, epoch, stopped, .. }) = (self.state(), task.piece);
        if state.epochs.get(&tile).copied().unwrap_or(0) != epoch {
            return None;
        }
        let merged = if task.skipped.is_empty() && stopped == Patches::NONE {
            state.film.merge(task.piece.unit, words, by)
        } else {
            let parts: Vec<_> =
                task.parts().into_iter().map(|it| (it, take(&mut words, state.film.words_in(it.rect)))).collect();
            state.film.merge_parts(task.piece.unit, &parts, &task.skipped, by)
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
