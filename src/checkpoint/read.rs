//! Reading a checkpoint into a film. It writes nothing and takes no lock, so it is safe beside a running render.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use rayon::prelude::*;

use super::Spec;
use super::names::{self, Place};
use super::record::{self, Entry, Record};
use super::release::{OtherRelease, other_release, own_place};
use crate::film::{Film, SampleRange, Shard};
use crate::storage::{self, Context, Depth, Holder, Lock};

/// Where a tile's newest record lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stored {
    pub segment: u64,
    pub bytes: usize,
    /// The film's revision of the tile that it holds.
    pub revision: u64,
}

#[derive(Default)]
pub(super) struct Contents {
    /// `None` if no tile can be used.
    pub film: Option<Film>,
    /// One for each of the film's tiles.
    pub stored: Vec<Option<Stored>>,
    /// Each segment's number and size.
    pub segments: Vec<(u64, usize)>,
    /// The segments that hold something unusable.
    pub damaged: BTreeSet<u64>,
}

impl Contents {
    /// A quick reading may give tiles without their pixels.
    pub fn read(folder: &Path, spec: &Spec, depth: Depth) -> storage::Result<Self> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            match Self::read_once(folder, spec, depth) {
                // A running render has replaced a segment since it was listed.
                Err(error) if error.cause.kind() == ErrorKind::NotFound && attempts < 20 => {}
                contents => return contents,
            }
        }
    }

    fn read_once(folder: &Path, spec: &Spec, depth: Depth) -> storage::Result<Self> {
        const SEGMENTS_AT_ONCE: usize = 8;
        let (mut contents, words) = (Self::default(), spec.channels.word_names());
        let newest_first: Vec<_> = names::segments(folder)?.into_iter().rev().collect();
        for numbers in newest_first.chunks(SEGMENTS_AT_ONCE) {
            let read: Vec<_> = numbers.par_iter().map(|&number| read_segment(folder, number, depth, &words)).collect();
            for (&number, segment) in numbers.iter().zip(read) {
                let (bytes, entries) = segment?;
                contents.segments.push((number, bytes));
                for entry in entries {
                    match entry {
                        Entry::Sound(record) => contents.take(record, number, spec),
                        Entry::Damaged => _ = contents.damaged.insert(number),
                        Entry::Later => {}
                    }
                }
            }
        }
        Ok(contents)
    }

    /// Uses a record, unless a newer one of its tile came before it.
    fn take(&mut self, Record { origin, id, tile, bytes }: Record, segment: u64, spec: &Spec) {
        let (key, size) = (spec.key, (spec.size.width, spec.size.height));
        if origin.fingerprint != key.fingerprint || (origin.grid.width, origin.grid.height) != size {
            self.damaged.insert(segment);
        } else if origin.image_version == key.image_version {
            let film = self.film.get_or_insert_with(|| Film::with_channels(origin.grid, spec.channels));
            self.stored.resize(film.grid().tile_count() as usize, None);
            if origin.grid == film.grid() && self.stored[id.index()].is_none() {
                film.restore(id, tile);
                self.stored[id.index()] = Some(Stored { segment, bytes, revision: film.revision(id) });
            }
        }
    }

    /// Clears the tiles that have samples outside `wanted`, since a sum cannot be taken apart.
    pub fn confine(&mut self, wanted: SampleRange) {
        let Some(film) = &mut self.film else { return };
        for tile in film.grid().tiles() {
            if film.tile(tile).samples.count_in(wanted) < film.tile(tile).samples.count() {
                film.clear(tile);
            }
        }
    }

    pub fn pixel_samples(&self) -> u64 {
        self.film.as_ref().map_or(0, Film::pixel_samples)
    }

    fn warnings(&self, folder: &Path) -> Vec<String> {
        let warning = || {
            format!("the checkpoint {} is damaged; only the tiles that are lost are rendered again", folder.display())
        };
        (!self.damaged.is_empty()).then(warning).into_iter().collect()
    }
}

fn read_segment(folder: &Path, number: u64, depth: Depth, words: &[String]) -> storage::Result<(usize, Vec<Entry>)> {
    const SMALL: u64 = 1 << 20;
    let path = names::segment(folder, number);
    if depth == Depth::Quick
        && let Ok(file) = File::open(&path)
        && let Some(length) = file.metadata().ok().map(|it| it.len()).filter(|&length| length > SMALL)
        && let Some(entries) = record::skim(&file, length, words)
    {
        return Ok((length as usize, entries));
    }
    match std::fs::read(&path) {
        // A bad sector will not mend, and must not block the frame for ever.
        Err(error) if error.raw_os_error() == Some(libc::EIO) => Ok((0, vec![Entry::Damaged])),
        bytes => bytes.map(|bytes| (bytes.len(), record::decode_all(&bytes, words))).context("read", &path),
    }
}

/// What a frame would resume from, with warnings: its own checkpoint, else the fullest of the same fingerprint that
/// was made for other outputs. Tiles that are borrowed so have yet to be saved as its own.
pub(super) fn best(place: &Place, spec: &Spec, depth: Depth) -> storage::Result<(Contents, Vec<String>)> {
    let mut best = Contents::read(&place.folder(), spec, depth)?;
    let mut warnings = best.warnings(&place.folder());
    if spec.key.shard.is_some() {
        best.confine(spec.wanted());
    }
    if best.pixel_samples() > 0 {
        return Ok((best, warnings));
    }
    let neighbours = place.neighbours()?;
    warnings.extend(left_for_other_releases(place, &neighbours).map(|(other, why)| {
        let folder = other.folder();
        format!("the checkpoint {} is {why}; it is left for that release, and the frame starts again", folder.display())
    }));
    for other in neighbours {
        if other.owner == place.owner || (&other.fingerprint, other.shard) != (&place.fingerprint, place.shard) {
            continue;
        }
        // It is somebody else's, who may remove it at any time or not let us read it.
        let Ok(None) = other_release(&other, place.image_version) else { continue };
        let Ok(mut borrowed) = Contents::read(&other.folder(), spec, depth) else { continue };
        borrowed.confine(spec.wanted());
        if borrowed.pixel_samples() > best.pixel_samples() {
            warnings.extend(borrowed.warnings(&other.folder()));
            best.stored = vec![None; borrowed.stored.len()];
            best.film = borrowed.film;
        }
    }
    Ok((best, warnings))
}

/// What `resume` would find, for dry runs and previews.
pub struct Inspection {
    /// `None` if no samples are saved.
    pub film: Option<Film>,
    /// Who is rendering the frame.
    pub holder: Option<Holder>,
    /// The job has a checkpoint of this frame with another fingerprint, so its scene or settings have changed.
    pub outdated: bool,
    pub warnings: Vec<String>,
}

pub fn inspect(spec: &Spec) -> storage::Result<Inspection> {
    let place = own_place(Place::of(spec))?;
    let (contents, warnings) = best(&place, spec, Depth::Thorough)?;
    Ok(Inspection {
        film: contents.film.filter(|film| film.pixel_samples() > 0),
        holder: Lock::holder(&place.lock()),
        outdated: place.neighbours()?.iter().any(|other| place.outdates(other)),
        warnings,
    })
}

/// How far a frame, or a shard of it, has come.
pub struct Tally {
    pub shard: Option<Shard>,
    /// With those that adaptive sampling has spared it.
    pub pixel_samples: u64,
    pub holder: Option<Holder>,
    pub damaged: bool,
    /// Another release has saved samples of it, which `pixel_samples` leaves out.
    pub other_release: Option<OtherRelease>,
}

/// One for the frame and one for each of its shards, as far as they are saved or claimed. The spec's shard is ignored.
pub fn tallies(spec: &Spec, depth: Depth) -> storage::Result<Vec<Tally>> {
    let ours = Place::of(spec);
    let mut by_shard: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for place in ours.neighbours()?.into_iter().filter(|place| place.fingerprint == ours.fingerprint) {
        by_shard.entry(place.shard).or_default().push(place);
    }
    let tally = |(shard, places): (_, Vec<Place>)| {
        let spec = spec.with_shard(shard);
        let place = own_place(Place::of(&spec))?;
        let (contents, _) = best(&place, &spec, depth)?;
        Ok(Tally {
            shard,
            pixel_samples: contents.film.map_or(0, |film| film.progress(spec.samples)),
            holder: Lock::holder(&place.lock()),
            damaged: !contents.damaged.is_empty(),
            other_release: left_for_other_releases(&place, &places).map(|(_, why)| why).next(),
        })
    };
    by_shard.into_iter().map(tally).collect()
}

/// Those of `places` that hold another release's copy of the checkpoint at `ours`.
fn left_for_other_releases<'a>(ours: &Place, places: &'a [Place]) -> impl Iterator<Item = (&'a Place, OtherRelease)> {
    let copies = places.iter().filter(|other| other.lock() == ours.lock());
    copies.filter_map(|other| Some((other, other_release(other, ours.image_version).ok()??)))
}
