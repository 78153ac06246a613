//! Holding a frame, and keeping its checkpoint current and compact.

use std::collections::BTreeMap;
use std::time::Instant;

use rayon::prelude::*;

use super::gather::gather;
use super::names::{self, Place};
use super::provenance::{Provenance, own_place};
use super::read::Stored;
use super::record::{self, Origin, Purpose};
use super::retention::{self, Reason, Wants};
use super::{Key, Spec};
use crate::film::{Film, Fingerprint, Grid, TileId};
use crate::storage::{self, Holder, Lock};

/// A segment holds this many blocks, or one tile if that is more: about 8 MB, and at most 17 MB of sums.
const SEGMENT_BLOCKS: u32 = 1 << 19;
const SEGMENT_TILES: u32 = 4096;

pub enum Claim {
    Ours(Box<Checkpoint>),
    /// Another run is rendering the frame.
    Held(Holder),
}

/// A frame that this run holds, and its tiles on disk. It keeps one file open, the lock.
pub struct Checkpoint {
    spec: Spec,
    place: Place,
    /// The most `samples` of any run that has saved here, this one too.
    goal: u32,
    /// One for each tile.
    stored: Vec<Option<Stored>>,
    /// The size of each segment.
    segments: BTreeMap<u64, usize>,
    /// `None` only while it is dropped.
    lock: Option<Lock>,
}

pub struct Resumed {
    /// It keeps the checkpoint's tile size. It has more samples than the job asks for if they were lowered.
    pub film: Film,
    /// Damage, or why a checkpoint was of no use. They name the checkpoint but not the job.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Saved {
    /// False if the deadline left some changed tiles out.
    pub complete: bool,
    /// How many tiles were written.
    pub tiles: usize,
}

impl Checkpoint {
    /// Locks a frame, or a shard of it. Inspect its outputs again afterwards: the last holder may have finished it.
    pub fn claim(spec: &Spec) -> storage::Result<Claim> {
        let place = Place::of(spec);
        Ok(match Lock::try_acquire(&place.lock())? {
            None => Claim::Held(Lock::holder(&place.lock()).unwrap_or_default()),
            lock => {
                let (spec, place) = (spec.clone(), own_place(spec)?);
                let goal = Provenance::of(&place)?.goal.max(spec.samples);
                Claim::Ours(Box::new(Self { spec, place, goal, stored: Vec::new(), segments: BTreeMap::new(), lock }))
            }
        })
    }

    pub fn key(&self) -> Key {
        self.spec.key
    }

    /// Names the export that the frame is rendered from. It must come before any samples are read or saved.
    pub fn bind(&mut self, export: Option<Fingerprint>) {
        self.spec.export = export;
    }

    pub fn has_segments(&self) -> storage::Result<bool> {
        Ok(!names::segments(&self.place.folder())?.is_empty())
    }

    /// Whether it stays beside outputs of `samples`.
    pub fn outlives(&self, samples: u32) -> bool {
        self.spec.keep || samples < self.goal
    }

    /// Reads what is saved, here and in the frame's shards. If nothing is, the film is empty and has tiles of `tile_size`.
    pub fn resume(&mut self, tile_size: u32) -> storage::Result<Resumed> {
        storage::sweep(&self.place.folder());
        let (contents, mut warnings) = gather(&self.place, &self.spec)?;
        if !self.lock.as_ref().is_some_and(Lock::is_enforced) {
            let dir = self.spec.dir.display();
            warnings.push(format!("{dir} has no file locks, so two runs of this job would both render every frame"));
        }
        self.segments = contents.segments.into_iter().collect();
        let film = match contents.film.filter(|film| film.pixel_samples() > 0) {
            Some(film) => {
                self.stored = contents.stored;
                // The next save moves the sound tiles out of these, and so removes the damage.
                for stored in &mut self.stored {
                    stored
                        .iter_mut()
                        .filter(|it| contents.damaged.contains(&it.segment))
                        .for_each(|it| it.revision = 0);
                }
                film
            }
            None => self.start_empty(tile_size)?,
        };
        Ok(Resumed { film, warnings })
    }

    /// Discards all that the job has saved of the frame, or of this shard of it, and gives an empty film.
    pub fn restart(&mut self, tile_size: u32) -> storage::Result<Film> {
        retention::remove_around(&self.place, &self.wants(0), Reason::Restart)?;
        self.start_empty(tile_size)
    }

    /// Discards this checkpoint alone, and gives an empty film.
    pub fn start_empty(&mut self, tile_size: u32) -> storage::Result<Film> {
        retention::remove(&self.place, &self.wants(0), Reason::Restart, Some(&self.place))?;
        self.goal = self.spec.samples;
        self.segments.clear();
        self.stored.clear();
        let Spec { size, channels, .. } = self.spec;
        Ok(Film::with_channels(Grid { width: size.width, height: size.height, tile_size }, channels))
    }

    /// Saves the tiles that changed, then compacts. `film` is the one that `resume` or `restart` gave, or a clone of it.
    ///
    /// It starts no segment that it does not expect to end by `deadline`. After an error all that was saved is intact,
    /// and it may be called again. Segments that have vanished are written anew.
    pub fn save(&mut self, film: &Film, deadline: Option<Instant>) -> storage::Result<Saved> {
        self.stored.resize(film.grid().tile_count() as usize, None);
        self.forget_vanished()?;
        let saved_revision = |tile: TileId| self.stored[tile.index()].map_or(0, |stored| stored.revision);
        let changed: Vec<_> = film.grid().tiles().filter(|&tile| film.revision(tile) > saved_revision(tile)).collect();
        let tiles = self.write(film, &changed, deadline)?;
        if deadline.is_none() {
            self.compact(film)?;
        }
        Ok(Saved { complete: tiles == changed.len(), tiles })
    }

    /// Lets go of a frame, and removes what its outputs supersede. See [`Wants::in_outputs`].
    pub fn close(self, in_outputs: u32) -> storage::Result<()> {
        retention::remove_around(&self.place, &self.wants(in_outputs), Reason::Written)
    }

    fn wants(&self, in_outputs: u32) -> Wants<'_> {
        Wants { spec: &self.spec, has_frame: true, lacks_files: false, in_outputs }
    }

    fn forget_vanished(&mut self) -> storage::Result<()> {
        self.lock.iter_mut().try_for_each(Lock::renew)?;
        let present = names::segments(&self.place.folder())?;
        // A save that failed after its rename leaves a segment that we do not know. The next must outrank it.
        self.segments = present.into_iter().map(|number| (number, *self.segments.get(&number).unwrap_or(&0))).collect();
        for stored in &mut self.stored {
            stored.take_if(|stored| !self.segments.contains_key(&stored.segment));
        }
        Ok(())
    }

    /// Gives the number of tiles that it wrote.
    fn write(&mut self, film: &Film, tiles: &[TileId], deadline: Option<Instant>) -> storage::Result<usize> {
        let Key { fingerprint, image_version, .. } = self.spec.key;
        let origin = Origin { fingerprint, image_version, export: self.spec.export, grid: film.grid() };
        let way = |path| names::way(&self.spec.dir, path).to_string_lossy().into_owned();
        let purpose = Purpose { job: way(&self.spec.job), output: way(&self.spec.output), samples: self.goal };
        let (words, blocks) = (film.channels().word_names(), film.channels().blocks());
        let per_segment =
            (SEGMENT_BLOCKS / (film.grid().rect(TileId(0)).pixels() * blocks) as u32).clamp(1, SEGMENT_TILES);
        let mut previous = Instant::now();
        let mut written = 0;
        for tiles in tiles.chunks(per_segment as usize) {
            let now = Instant::now();
            if deadline.is_some_and(|deadline| now + (now - previous) > deadline) {
                break;
            }
            previous = now;
            let records: Vec<_> =
                tiles.par_iter().map(|&id| record::encode(origin, &purpose, &words, film, id)).collect();
            let segment = self.segments.last_key_value().map_or(1, |(newest, _)| newest + 1);
            storage::write(&names::segment(&self.place.folder(), segment), &records)?;
            self.segments.insert(segment, records.iter().map(Vec::len).sum());
            for (&tile, record) in tiles.iter().zip(&records) {
                self.stored[tile.index()] =
                    Some(Stored { segment, bytes: record.len(), revision: film.revision(tile) });
            }
            written += tiles.len();
            // Freeing space as we go lets a save succeed on a disk that could not hold the frame twice.
            self.remove_superseded()?;
        }
        Ok(written)
    }

    /// The bytes of each segment that hold the newest record of some tile.
    fn live_bytes(&self) -> BTreeMap<u64, usize> {
        let mut live = BTreeMap::new();
        for stored in self.stored.iter().flatten() {
            *live.entry(stored.segment).or_default() += stored.bytes;
        }
        live
    }

    fn remove_superseded(&mut self) -> storage::Result<()> {
        let live = self.live_bytes();
        let superseded: Vec<_> = self.segments.keys().copied().filter(|number| !live.contains_key(number)).collect();
        for number in superseded {
            storage::remove(&names::segment(&self.place.folder(), number))?;
            self.segments.remove(&number);
        }
        Ok(())
    }

    /// Moves the live tiles out of segments that are mostly superseded, so a checkpoint stays under twice its content.
    fn compact(&mut self, film: &Film) -> storage::Result<()> {
        let live = self.live_bytes();
        let sparse = |stored: Stored| live[&stored.segment] * 2 < self.segments[&stored.segment];
        let tiles: Vec<_> = film.grid().tiles().filter(|tile| self.stored[tile.index()].is_some_and(sparse)).collect();
        self.write(film, &tiles, None)?;
        self.remove_superseded()
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        drop(self.lock.take());
        self.place.prune();
    }
}

/// For a frame that is found finished: clears up after a run that died between writing it and letting go of it.
///
/// A checkpoint that was kept on purpose has no lock file, and stays. What cannot be removed is left for a later run.
pub fn tidy(spec: &Spec, in_outputs: impl FnOnce() -> u32) {
    if Place::of(spec).lock().exists()
        && let Ok(Claim::Ours(checkpoint)) = Checkpoint::claim(spec)
    {
        checkpoint.close(in_outputs()).ok();
    }
}
