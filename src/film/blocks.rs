//! A tile's pixels in memory.
//!
//! Most tiles have nothing in most channels: no volume, no glass, one id in a list of twelve. With many passes, a frame's
//! host time goes into faulting that memory in and reading it back. So a tile leaves out the blocks that are zero
//! throughout.

use std::borrow::Cow;

use multiversion::multiversion;

use super::channel::{Block, Channel, Channels, DROPPED};

#[derive(Clone, Debug)]
pub struct TileBlocks {
    /// The film's channels, some of them cut short.
    pub(super) channels: Channels,
    /// Row by row. Empty while there are no samples, so that an untouched tile takes no memory.
    pub(super) blocks: Vec<Block>,
    /// If not, no sample is dropped and no sum is saturated, and nobody need read it all to find that out.
    pub(super) may_have_losses: bool,
}

impl Default for TileBlocks {
    fn default() -> Self {
        Self { channels: Channels::IMAGE, blocks: Vec::new(), may_have_losses: false }
    }
}

impl PartialEq for TileBlocks {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| Self::new(it.channels, &it.blocks));
        (ours.channels, ours.blocks) == (theirs.channels, theirs.blocks)
    }
}

impl Eq for TileBlocks {}

impl TileBlocks {
    /// From pixels that have all of `channels`.
    pub fn new(channels: Channels, pixels: &[Block]) -> Self {
        let bits = bits_set(pixels, channels.blocks());
        let may_have_losses = bits[0][DROPPED] != 0 || bits[0].contains(&u64::MAX);
        let used = |channel| bits[channels.place(channel)].iter().rposition(|bits| *bits != Block::default());
        let own =
            Channels::new(|channel| used(channel).map_or(usize::from(channel == Channel::Image), |last| last + 1));
        if own == channels {
            return Self { channels, blocks: pixels.to_vec(), may_have_losses };
        }
        let (places, pixels) = (own.places_in(channels), pixels.chunks_exact(channels.blocks()));
        let mut blocks = Vec::with_capacity(pixels.len() * places.len());
        pixels.for_each(|pixel| blocks.extend(places.iter().map(|&place| pixel[place])));
        Self { channels: own, blocks, may_have_losses }
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Its pixels with all of `channels`, which has at least its own.
    pub fn with(&self, channels: Channels) -> Cow<'_, [Block]> {
        if self.channels == channels {
            return Cow::Borrowed(&self.blocks);
        }
        let (places, pixels) = (self.channels.places_in(channels), self.blocks.chunks_exact(self.channels.blocks()));
        let mut whole = vec![Block::default(); pixels.len() * channels.blocks()];
        for (whole, pixel) in whole.chunks_exact_mut(channels.blocks()).zip(pixels) {
            places.iter().zip(pixel).for_each(|(&place, &block)| whole[place] = block);
        }
        Cow::Owned(whole)
    }

    /// Adds pixels that have all of the film's `channels`.
    pub(super) fn add(&mut self, channels: Channels, pixels: &[Block]) {
        if !self.is_empty() && self.channels == channels {
            channels.reduce(&mut self.blocks, pixels);
            self.may_have_losses = true;
        } else {
            self.absorb(channels, Self::new(channels, pixels));
        }
    }

    pub(super) fn absorb(&mut self, channels: Channels, other: Self) {
        if self.is_empty() {
            return *self = other;
        }
        let both = Channels::new(|channel| {
            let [ours, theirs, most] = [self.channels, other.channels, channels].map(|it| it.place(channel).len());
            // Two lists may have no id in common.
            let is_list = matches!(channel, Channel::ObjectIds | Channel::MaterialIds);
            if is_list { most.min(ours + theirs) } else { ours.max(theirs) }
        });
        if let Cow::Owned(blocks) = self.with(both) {
            (self.channels, self.blocks) = (both, blocks);
        }
        both.reduce(&mut self.blocks, &other.with(both));
        self.may_have_losses = true;
    }
}

/// For each word of a pixel, the bits that are set in any of `pixels`.
#[multiversion(targets("x86_64+avx2+bmi2"))]
fn bits_set(pixels: &[Block], blocks: usize) -> Vec<Block> {
    if blocks == 1 {
        return vec![pixels.iter().fold([0; _], |bits, pixel| std::array::from_fn(|word| bits[word] | pixel[word]))];
    }
    let mut bits = vec![Block::default(); blocks];
    for pixel in pixels.chunks_exact(blocks) {
        for (bits, word) in bits.as_flattened_mut().iter_mut().zip(pixel.as_flattened()) {
            *bits |= word;
        }
    }
    bits
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::film::ids;

    const PIXELS: usize = 3;

    fn channels() -> Channels {
        Channels::new(|channel| match channel {
            Channel::Image | Channel::Albedo => 1,
            Channel::LightGroups | Channel::ObjectIds => 2,
            _ => 0,
        })
    }

    /// Each of `used` says whether a block of sums has anything.
    fn unit(used: [bool; 4], seen: &[u32]) -> Vec<Block> {
        let mut pixels = vec![Block::default(); PIXELS * channels().blocks()];
        let last = &mut pixels[(PIXELS - 1) * channels().blocks()..];
        (0..4).filter(|&block| used[block]).for_each(|block| last[block][block] = 1 + block as u64);
        seen.iter().for_each(|&id| ids::merge(last[4..].as_flattened_mut(), &[ids::entry(id, 1) + 1]));
        pixels
    }

    #[test]
    fn blocks_that_are_zero_throughout_take_no_memory() {
        let size = |used, seen| TileBlocks::new(channels(), &unit(used, seen)).blocks.len() / PIXELS;
        assert_eq!(size([false; 4], &[]), 1);
        assert_eq!(size([true, true, false, false], &[1, 2, 3, 4]), 3);
        assert_eq!(size([true, false, true, true], &[1, 2, 3, 4, 5]), 6);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn leaving_blocks_out_changes_no_sum(
            units in prop::collection::vec((any::<[bool; 4]>(), prop::collection::vec(1..12u32, 0..7)), 1..4),
        ) {
            let (mut tile, mut whole) = (TileBlocks::default(), unit([false; 4], &[]));
            for (used, seen) in units {
                tile.add(channels(), &unit(used, &seen));
                channels().reduce(&mut whole, &unit(used, &seen));
                prop_assert_eq!(&*tile.with(channels()), &whole);
                prop_assert_eq!(&tile, &TileBlocks::new(channels(), &whole));
            }
        }
    }
}
