//! A frame's tiles: adding work to them exactly once, and reading the picture from them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::channel::{BLOCK_WORDS, Block, Channel, Channels, DROPPED};
use super::pixel::resolve_images;
use super::{Contributor, Grid, Patches, Pixel, Rect, SampleRange, Skipped, Tile, TileBlocks, TileId, Unit};

/// A clone is a snapshot. It costs a pointer a tile, and a tile is copied only if it changes while the clone lives.
#[derive(Clone, Debug)]
pub struct Film {
    grid: Grid,
    channels: Channels,
    tiles: Vec<Arc<Tile>>,
    /// Rises whenever its tile changes, so that a checkpoint can tell what it has yet to save.
    revisions: Vec<u64>,
    pixel_samples: u64,
}

/// Why a result was refused. The film is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("the tile already has some of these samples")]
    AlreadyCounted,
    #[error("the result does not have the shape of a tile")]
    WrongShape,
}

/// Samples that are not in the picture as they were traced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    pub non_finite_samples: u64,
    pub saturated_pixels: u64,
}

impl Film {
    /// One with nothing but the image.
    #[cfg(test)]
    pub fn new(grid: Grid) -> Self {
        Self::with_channels(grid, Channels::IMAGE)
    }

    pub fn with_channels(grid: Grid, channels: Channels) -> Self {
        let count = grid.tile_count() as usize;
        Self { grid, channels, tiles: vec![Arc::default(); count], revisions: vec![0; count], pixel_samples: 0 }
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    pub fn channels(&self) -> Channels {
        self.channels
    }

    /// The length of a unit's result.
    pub fn words_in(&self, rect: Rect) -> usize {
        rect.pixels() * self.channels.blocks() * BLOCK_WORDS
    }

    pub fn tile(&self, tile: TileId) -> &Tile {
        &self.tiles[tile.index()]
    }

    /// 0 for a tile that was never touched.
    pub fn revision(&self, tile: TileId) -> u64 {
        self.revisions[tile.index()]
    }

    /// Adds the result of a unit whose rectangle is a whole tile.
    pub fn merge(&mut self, unit: Unit, words: &[u64], by: &Contributor) -> Result<(), MergeError> {
        let (channels, pixels) = (self.channels, self.as_blocks(unit.rect, words)?);
        self.add(unit, by, &[], |tile| tile.add(channels, pixels))
    }

    /// The same for a result that was laid out beforehand, which a tile without samples takes over at no cost.
    pub fn merge_blocks(&mut self, unit: Unit, result: TileBlocks, by: &Contributor) -> Result<(), MergeError> {
        if result.blocks.len() != unit.rect.pixels() * result.channels.blocks() {
            return Err(MergeError::WrongShape);
        }
        let channels = self.channels;
        self.add(unit, by, &[], |tile| tile.absorb(channels, result))
    }

    /// Adds `whole`, a tile's unit that was rendered in pieces, to get round stopped patches or samples that fault.
    ///
    /// `parts` and `skipped` cover the rest of it exactly. The skipped samples count as taken, and outputs list them.
    pub fn merge_parts(
        &mut self,
        whole: Unit,
        parts: &[(Unit, &[u64])],
        skipped: &[Unit],
        by: &Contributor,
    ) -> Result<(), MergeError> {
        let pieces = || parts.iter().map(|(unit, _)| unit).chain(skipped);
        let stopped = self.tile(self.grid.tile_of(whole.rect).ok_or(MergeError::WrongShape)?).stopped(whole.rect);
        let paths = stopped.pixels_left(whole.rect) * u64::from(whole.samples.count());
        if !pieces().all(|piece| contains(whole, *piece)) || pieces().map(|it| it.paths()).sum::<u64>() != paths {
            return Err(MergeError::WrongShape);
        }
        let blocks = self.channels.blocks();
        let mut pixels = vec![Block::default(); whole.rect.pixels() * blocks];
        for &(Unit { rect, .. }, words) in parts {
            for (y, row) in (rect.y..).zip(self.as_blocks(rect, words)?.chunks(rect.width as usize * blocks)) {
                self.channels.reduce(&mut pixels[whole.rect.index_of(rect.x, y) * blocks..], row);
            }
        }
        for (x, y) in Patches::cutting(whole.rect).filter(|&patch| stopped.has(patch)).flat_map(Rect::coordinates) {
            pixels[whole.rect.index_of(x, y) * blocks][DROPPED] = whole.samples.count().into();
        }
        let mut left_out = Vec::new();
        for &Unit { rect, samples } in skipped {
            for (x, y) in rect.coordinates() {
                pixels[whole.rect.index_of(x, y) * blocks][DROPPED] += u64::from(samples.count());
                left_out.push(Skipped { x, y, samples: vec![[samples.start, samples.end]].into() });
            }
        }
        let channels = self.channels;
        self.add(whole, by, &left_out, |tile| tile.add(channels, &pixels))
    }

    fn as_blocks<'a>(&self, rect: Rect, words: &'a [u64]) -> Result<&'a [Block], MergeError> {
        let fits = rect.width > 0 && words.len() == self.words_in(rect);
        fits.then_some(words.as_chunks().0).ok_or(MergeError::WrongShape)
    }

    fn add(
        &mut self,
        unit: Unit,
        by: &Contributor,
        skipped: &[Skipped],
        add_pixels: impl FnOnce(&mut TileBlocks),
    ) -> Result<(), MergeError> {
        let tile = self.grid.tile_of(unit.rect).filter(|_| unit.paths() > 0).ok_or(MergeError::WrongShape)?;
        if self.tile(tile).samples.overlaps(unit.samples) {
            return Err(MergeError::AlreadyCounted);
        }
        let changed = Arc::make_mut(&mut self.tiles[tile.index()]);
        add_pixels(&mut changed.pixels);
        changed.count(&[unit.samples], std::slice::from_ref(by), skipped);
        self.revisions[tile.index()] += 1;
        let pixels = self.tile(tile).stopped(unit.rect).pixels_left(unit.rect);
        self.pixel_samples += pixels * u64::from(unit.samples.count());
        Ok(())
    }

    /// From now on these patches of a tile take no samples. One that has stopped already stays as it is.
    pub fn stop(&mut self, id: TileId, patches: Patches) {
        let (tile, rect) = (self.tile(id), self.grid.rect(id));
        let now = |patch| if patches.has(patch) { tile.samples.count() } else { 0 };
        let stops: Vec<_> = tile.patches(rect).map(|(patch, stop)| stop.unwrap_or(now(patch))).collect();
        if stops != tile.stops && patches != Patches::NONE {
            Arc::make_mut(&mut self.tiles[id.index()]).stops = stops;
            self.revisions[id.index()] += 1;
        }
    }

    /// Adds all of another film of the same frame, such as a shard.
    ///
    /// Its tiles may be of another size if they all have the same samples.
    pub fn absorb(&mut self, other: &Film) -> Result<(), MergeError> {
        let (ours, theirs) = (self.grid, other.grid);
        let is_even = other.tiles.iter().all(|tile| tile.samples == other.tiles[0].samples);
        if (ours.width, ours.height, self.channels) != (theirs.width, theirs.height, other.channels)
            || (ours != theirs && !is_even)
        {
            return Err(MergeError::WrongShape);
        }
        let new_samples = |tile| other.tile(theirs.tile_at(ours.rect(tile).x, ours.rect(tile).y)).samples.ranges();
        if ours.tiles().any(|tile| new_samples(tile).iter().any(|&range| self.tile(tile).samples.overlaps(range))) {
            return Err(MergeError::AlreadyCounted);
        }
        self.tiles.par_iter_mut().zip(&mut self.revisions).enumerate().for_each(|(index, (tile, revision))| {
            let id = TileId(index as u32);
            if !new_samples(id).is_empty() {
                other.add_to(Arc::make_mut(tile), ours.rect(id), new_samples(id));
                *revision += 1;
            }
        });
        self.pixel_samples += other.pixel_samples;
        Ok(())
    }

    /// Adds what it can of another film of the same frame, whose tiles may be of any size. A tile takes nothing unless the
    /// other has the same samples all over it, and none that it has already.
    pub fn take_up(&mut self, other: &Film) {
        let (ours, theirs) = (self.grid, other.grid);
        self.tiles.par_iter_mut().zip(&mut self.revisions).enumerate().for_each(|(index, (tile, revision))| {
            let rect = ours.rect(TileId(index as u32));
            let first = &other.tiles[theirs.tile_at(rect.x, rect.y).index()];
            // A patch's stop holds for the very samples that it was judged by.
            let is_alike = |source: &Tile| source.samples == first.samples && source.stops.is_empty();
            let mut sources = theirs.tiles_under(rect).map(|id| other.tile(id));
            if first.samples.is_empty() || first.samples.ranges().iter().any(|&range| tile.samples.overlaps(range)) {
                return;
            } else if ours == theirs && tile.samples.is_empty() {
                *tile = Arc::clone(first);
            } else if tile.stops.is_empty() && sources.all(is_alike) {
                other.add_to(Arc::make_mut(tile), rect, first.samples.ranges());
            } else {
                return;
            }
            *revision += 1;
        });
        self.pixel_samples = ours.tiles().map(|id| self.tile(id).pixel_samples(ours.rect(id))).sum();
    }

    /// Adds the sums of any rectangle whose pixels all have `samples` to a tile that covers it.
    fn add_to(&self, tile: &mut Tile, rect: Rect, samples: &[SampleRange]) {
        let blocks = self.channels.blocks();
        let mut pixels = vec![Block::default(); rect.pixels() * blocks];
        for id in self.grid.tiles_under(rect) {
            let (source, within) = (self.tile(id), self.grid.rect(id));
            let (x, sums) = (rect.x.max(within.x), source.pixels.with(self.channels));
            let length = ((rect.x + rect.width).min(within.x + within.width) - x) as usize * blocks;
            for y in rect.y.max(within.y)..(rect.y + rect.height).min(within.y + within.height) {
                let row = &sums[within.index_of(x, y) * blocks..][..length];
                pixels[rect.index_of(x, y) * blocks..][..length].copy_from_slice(row);
            }
            let skipped: Vec<_> = source.skipped.iter().filter(|it| rect.contains(it.x, it.y)).cloned().collect();
            tile.count(&[], &source.contributors, &skipped);
        }
        tile.count(samples, &[], &[]);
        tile.pixels.add(self.channels, &pixels);
    }

    /// Puts a stored tile in place of what is there.
    pub fn restore(&mut self, id: TileId, tile: Tile) {
        self.pixel_samples -= self.tile(id).pixel_samples(self.grid.rect(id));
        self.pixel_samples += tile.pixel_samples(self.grid.rect(id));
        self.tiles[id.index()] = Arc::new(tile);
        self.revisions[id.index()] += 1;
    }

    /// Drops all of a tile's work, so that it is done again. The next checkpoint drops it from the disk.
    pub fn clear(&mut self, tile: TileId) {
        self.restore(tile, Tile::default());
    }

    /// Whether one class of device made every sample.
    pub fn is_exact(&self) -> bool {
        self.tiles.iter().flat_map(|tile| &tile.contributors).map(|by| &by.class).collect::<BTreeSet<_>>().len() <= 1
    }

    /// The samples of all pixels, added up.
    pub fn pixel_samples(&self) -> u64 {
        self.pixel_samples
    }

    /// How far it has come towards `samples` a pixel: its pixel samples, and those that it will never need.
    pub fn progress(&self, samples: u32) -> u64 {
        let samples_saved = self.grid.tiles().map(|id| self.tile(id).samples_saved(self.grid.rect(id), samples));
        self.pixel_samples + samples_saved.sum::<u64>()
    }

    /// The fewest samples of a pixel that has not stopped, and the most of any. If all have stopped, the most twice.
    pub fn sample_counts(&self) -> (u32, u32) {
        let most = self.tiles.iter().map(|tile| tile.samples.count()).max().unwrap_or(0);
        let unconverged = self.tiles.iter().filter(|tile| !tile.has_converged());
        (unconverged.map(|tile| tile.samples.count()).min().unwrap_or(most), most)
    }

    /// Whether every patch has stopped, so that more samples would change nothing.
    pub fn has_converged(&self) -> bool {
        self.tiles.iter().all(|tile| tile.has_converged())
    }

    /// Whether every tile has all that it needs of `wanted`.
    pub fn covers(&self, wanted: SampleRange) -> bool {
        self.tiles.iter().all(|tile| tile.has_converged() || tile.samples.covers(wanted))
    }

    /// Sorted by row and column, whatever the tile size.
    pub fn skipped(&self) -> Vec<Skipped> {
        let mut skipped: Vec<_> = self.tiles.iter().flat_map(|tile| tile.skipped.clone()).collect();
        skipped.sort_by_key(|pixel| (pixel.y, pixel.x));
        skipped
    }

    pub fn losses(&self) -> Losses {
        let of_tile = |(index, tile): (usize, &Arc<Tile>)| {
            let samples_saved = tile.samples_saved(self.grid.rect(TileId(index as u32)), tile.samples.count());
            let (mut dropped, mut saturated) = (0u64, 0);
            for pixel in tile.pixels.blocks.iter().step_by(tile.pixels.channels.blocks()) {
                dropped = dropped.saturating_add(pixel[DROPPED]);
                saturated += u64::from(pixel[..DROPPED].contains(&u64::MAX));
            }
            let skipped: u64 = tile.skipped.iter().map(|pixel| u64::from(pixel.samples.count())).sum();
            (dropped.saturating_sub(skipped + samples_saved), saturated)
        };
        let (non_finite_samples, saturated_pixels) = self
            .tiles
            .par_iter()
            .enumerate()
            .filter(|(_, tile)| tile.pixels.may_have_losses)
            .map(of_tile)
            .reduce(|| (0, 0), |a, b| (a.0.saturating_add(b.0), a.1 + b.1));
        Losses { non_finite_samples, saturated_pixels }
    }

    /// A tile's pixels, row by row.
    pub fn pixels_of(&self, id: TileId) -> impl ExactSizeIterator<Item = Pixel<'_>> {
        self.pixels_from(id, 0..self.grid.rect(id).pixels())
    }

    fn pixels_from(&self, id: TileId, places: Range<usize>) -> impl ExactSizeIterator<Item = Pixel<'_>> {
        let Tile { samples, pixels: TileBlocks { channels, blocks, .. }, .. } = self.tile(id);
        let (tile_samples, count) = (samples.count(), channels.blocks());
        places.map(move |place| {
            let blocks = blocks.get(place * count..(place + 1) * count).unwrap_or_default();
            Pixel::new(channels, blocks, tile_samples)
        })
    }

    /// The pixels of the tiles that may have something in the last block of `channel`.
    pub fn pixels_filling(&self, channel: Channel) -> impl ParallelIterator<Item = Pixel<'_>> {
        let fills = move |&id: &TileId| {
            self.tile(id).pixels.channels.place(channel).len() == self.channels.place(channel).len()
        };
        (0..self.grid.tile_count()).into_par_iter().map(TileId).filter(fills).flat_map_iter(|id| self.pixels_of(id))
    }

    /// The pixels of row `y`.
    pub fn row(&self, y: u32) -> impl Iterator<Item = Pixel<'_>> {
        let rect = Rect { x: 0, y, width: self.grid.width, height: 1 };
        self.grid.tiles_under(rect).flat_map(move |id| {
            let tile = self.grid.rect(id);
            let first = tile.index_of(tile.x, y);
            self.pixels_from(id, first..first + tile.width as usize)
        })
    }

    /// A value for each pixel of the frame, row by row.
    pub fn map<T: Copy + Zeroable + Send>(&self, value: impl Fn(Pixel) -> T + Sync) -> Vec<T> {
        let (grid, side) = (self.grid, self.grid.tile_size as usize);
        let mut values = bytemuck::zeroed_vec(grid.pixels() as usize);
        values.par_chunks_mut(grid.width as usize).enumerate().for_each(|(y, row)| {
            for (tile, span) in (grid.tile_at(0, y as u32).0..).zip(row.chunks_mut(side)) {
                let first = y % side * span.len();
                let pixels = self.pixels_from(TileId(tile), first..first + span.len());
                span.iter_mut().zip(pixels).for_each(|(place, pixel)| *place = value(pixel));
            }
        });
        values
    }

    /// The mean radiance of each pixel, row by row, times `scale`. A pixel with no samples is black.
    pub fn resolve(&self, scale: f64) -> Vec<[f32; 3]> {
        let (width, side) = (self.grid.width as usize, self.grid.tile_size as usize);
        let mut means = vec![[0.0; 3]; self.grid.pixels() as usize];
        // Tile by tile, so that the sums are read in the order of memory.
        means.par_chunks_mut(width * side).zip(self.tiles.par_chunks(width.div_ceil(side))).for_each(
            |(band, tiles)| {
                for (left, tile) in (0..).step_by(side).zip(tiles) {
                    let (span, blocks) = (side.min(width - left), tile.pixels.channels.blocks());
                    for (row, sums) in band.chunks_mut(width).zip(tile.pixels.blocks.chunks(span * blocks)) {
                        resolve_images(sums, blocks, tile.samples.count(), scale, &mut row[left..]);
                    }
                }
            },
        );
        means
    }
}

fn contains(Unit { rect: outer, samples }: Unit, inner: Unit) -> bool {
    let Rect { x, y, width, height } = inner.rect;
    (outer.x <= x && x + width <= outer.x + outer.width)
        && (outer.y <= y && y + height <= outer.y + outer.height)
        && (samples.start <= inner.samples.start && inner.samples.end <= samples.end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::film::FRACTION_BITS;
    use crate::film::tests::{by, film, picture, range, render, result};

    #[test]
    fn the_picture_depends_on_neither_tile_size_nor_order() {
        let mut pieces = film(7, 0);
        for samples in [range(5, 8), range(0, 1), range(1, 5)] {
            render(&mut pieces, samples);
        }
        assert_eq!(picture(&pieces), picture(&film(16, 8)));
        assert_ne!(picture(&pieces), picture(&film(16, 7)));
        assert_eq!(pieces.pixel_samples(), pieces.grid().pixels() * 8);
    }

    #[test]
    fn a_unit_is_counted_once_or_not_at_all() {
        let mut film = film(8, 4);
        let before = picture(&film);
        let again = Unit { rect: film.grid().rect(TileId(1)), samples: range(3, 6) };
        assert_eq!(film.merge(again, &result(again), &by("a")), Err(MergeError::AlreadyCounted));
        let new = Unit { samples: range(4, 6), ..again };
        assert_eq!(film.merge(new, &result(new)[4..], &by("a")), Err(MergeError::WrongShape));
        let astride = Unit { rect: Rect { x: 1, ..new.rect }, ..new };
        assert_eq!(film.merge(astride, &result(astride), &by("a")), Err(MergeError::WrongShape));
        assert_eq!(picture(&film), before);
    }

    #[test]
    fn a_snapshot_keeps_its_pixels_and_a_cleared_tile_can_be_done_again() {
        let mut film = film(8, 4);
        let snapshot = film.clone();
        let unit = Unit { rect: film.grid().rect(TileId(2)), samples: range(0, 4) };
        film.clear(TileId(2));
        assert_eq!((film.sample_counts(), snapshot.sample_counts()), ((0, 4), (4, 4)));
        film.merge(unit, &result(unit), &by("other")).unwrap();
        assert_eq!(picture(&film), picture(&snapshot));
        assert_eq!(film.pixel_samples(), snapshot.pixel_samples());
        assert!(snapshot.is_exact() && !film.is_exact());
    }

    #[test]
    fn sums_saturate_and_dropped_samples_do_not_darken() {
        let mut film = Film::new(Grid { width: 1, height: 1, tile_size: 8 });
        let rect = film.grid().rect(TileId(0));
        for samples in [range(0, 2), range(2, 4)] {
            film.merge(Unit { rect, samples }, &[u64::MAX - 1, 1 << FRACTION_BITS, 0, 1], &by("a")).unwrap();
        }
        assert_eq!(picture(&film), [[2f32.powi(39), 1.0, 0.0]]);
        assert_eq!(film.losses(), Losses { non_finite_samples: 2, saturated_pixels: 1 });
    }

    #[test]
    fn the_losses_of_a_tiles_only_unit_count() {
        for (words, non_finite_samples, saturated_pixels) in [([1, 1, 1, 2], 2, 0), ([1, u64::MAX, 1, 0], 0, 1)] {
            let mut film = Film::new(Grid { width: 1, height: 1, tile_size: 8 });
            film.merge(Unit { rect: film.grid().rect(TileId(0)), samples: range(0, 4) }, &words, &by("a")).unwrap();
            assert_eq!(film.losses(), Losses { non_finite_samples, saturated_pixels });
        }
    }

    #[test]
    fn a_skipped_sample_is_listed_and_changes_only_its_pixel() {
        let grid = Grid { width: 2, height: 1, tile_size: 8 };
        let pixel = |x, samples| Unit { rect: Rect { x, y: 0, width: 1, height: 1 }, samples };
        let whole = Unit { rect: grid.rect(TileId(0)), samples: range(0, 4) };
        let (left, right, bad) = (pixel(0, range(0, 4)), pixel(1, range(0, 3)), pixel(1, range(3, 4)));
        let parts = [(left, &result(left)[..]), (right, &result(right)[..])];
        let [mut pieced, mut three, mut four] = [(); 3].map(|()| Film::new(grid));
        assert_eq!(pieced.merge_parts(whole, &parts, &[], &by("a")), Err(MergeError::WrongShape));
        pieced.merge_parts(whole, &parts, &[bad], &by("a")).unwrap();
        render(&mut three, range(0, 3));
        render(&mut four, range(0, 4));
        assert_eq!(picture(&pieced), [picture(&four)[0], picture(&three)[1]]);
        assert_eq!(pieced.skipped(), [Skipped { x: 1, y: 0, samples: vec![[3, 4]].into() }]);
        assert_eq!(pieced.losses(), Losses::default());
    }
}
