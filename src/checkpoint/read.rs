//! Reading a checkpoint into a film. It writes nothing and takes no lock, so it is safe beside a running render.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use rayon::prelude::*;

use super::Spec;
use super::names;
use super::record::{self, Entry, Record};
use crate::film::{Channels, Film, SampleRange};
use crate::storage::{self, Context, Depth};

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
    /// Some of that is sound, but was rendered from another export.
    pub has_other_export: bool,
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
        let mut contents = Self::default();
        let newest_first: Vec<_> = names::segments(folder)?.into_iter().rev().collect();
        for numbers in newest_first.chunks(SEGMENTS_AT_ONCE) {
            let read: Vec<_> =
                numbers.par_iter().map(|&number| read_segment(folder, number, depth, spec.channels)).collect();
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
        } else if spec.export.is_some() && origin.export != spec.export {
            self.damaged.insert(segment);
            self.has_other_export = true;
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

    pub fn warnings(&self, folder: &Path) -> Vec<String> {
        let warning = || {
            let what = match self.has_other_export {
                true => "has samples of another export of this frame, which are rendered again",
                false => "is damaged; only the tiles that are lost are rendered again",
            };
            format!("the checkpoint {} {what}", folder.display())
        };
        (!self.damaged.is_empty()).then(warning).into_iter().collect()
    }
}

fn read_segment(folder: &Path, number: u64, depth: Depth, channels: Channels) -> storage::Result<(usize, Vec<Entry>)> {
    const SMALL: u64 = 1 << 20;
    let path = names::segment(folder, number);
    if depth == Depth::Quick
        && let Ok(file) = File::open(&path)
        && let Some(length) = file.metadata().ok().map(|it| it.len()).filter(|&length| length > SMALL)
        && let Some(entries) = record::skim(&file, length, channels)
    {
        return Ok((length as usize, entries));
    }
    match std::fs::read(&path) {
        // A bad sector will not mend, and must not block the frame for ever.
        Err(error) if error.raw_os_error() == Some(libc::EIO) => Ok((0, vec![Entry::Damaged])),
        bytes => bytes.map(|bytes| (bytes.len(), record::decode_all(&bytes, channels))).context("read", &path),
    }
}
