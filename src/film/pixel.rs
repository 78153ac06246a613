//! Reading one pixel's sums as the values that they stand for.

use multiversion::multiversion;

use super::channel::{Block, Channel, Channels, DROPPED};
use super::{FRACTION_BITS, ids};

/// A channel that the film lacks reads as zeros, and so does a pixel without samples.
#[derive(Clone, Copy)]
pub struct Pixel<'a> {
    channels: &'a Channels,
    /// Empty while its tile has no samples.
    blocks: &'a [Block],
    samples: u32,
    /// From a sum to its mean.
    weight: f64,
}

impl<'a> Pixel<'a> {
    #[inline]
    pub(super) fn new(channels: &'a Channels, blocks: &'a [Block], tile_samples: u32) -> Self {
        let samples = u64::from(tile_samples).saturating_sub(blocks.first().map_or(0, |image| image[DROPPED])) as u32;
        Self { channels, blocks, samples, weight: weight(samples.into(), 1.0) }
    }

    /// How many samples are in its sums.
    #[inline]
    pub fn samples(self) -> u32 {
        self.samples
    }

    #[inline]
    pub fn mean(self, channel: Channel) -> [f32; 3] {
        self.mean_at(channel, 0)
    }

    /// Of one block of a channel that has several.
    #[inline]
    pub fn mean_at(self, channel: Channel, block: usize) -> [f32; 3] {
        self.channel(channel).get(block).map_or([0.0; 3], |&sums| self.mean_of(sums))
    }

    /// The last group is the light that is in no other.
    #[inline]
    pub fn light_group(self, group: usize) -> [f32; 3] {
        self.mean_at(Channel::LightGroups, group)
    }

    /// The image less the light of shadow catchers, and with its samples that are below zero.
    pub fn foreground(self) -> [f32; 3] {
        self.mean_of(self.image_less([Channel::Catcher, Channel::Negative]))
    }

    /// The image less its direct light.
    #[inline]
    pub fn indirect(self) -> [f32; 3] {
        self.mean_of(self.image_less([Channel::Catcher, Channel::Negative, Channel::Direct]))
    }

    #[inline]
    fn image_less<const N: usize>(self, channels: [Channel; N]) -> Block {
        let less =
            |sums: Block, channel| std::array::from_fn(|word| sums[word].saturating_sub(self.block(channel)[word]));
        channels.into_iter().fold(self.block(Channel::Image), less)
    }

    /// The mean of a channel of normals, which is shorter than 1 where they differ.
    #[inline]
    pub fn direction(self, channel: Channel) -> [f32; 3] {
        let ones = f64::from(self.samples()) * f64::from(1u32 << FRACTION_BITS);
        let [x, y, z, _] = to_floats(self.block(channel)).map(|sum| ((sum - ones) / ones.max(1.0)) as f32);
        [x, y, z]
    }

    /// A draw of the error of the image's mean, from how its two halves differ. Its square estimates that mean's
    /// variance. It is 0 until both halves have a sample.
    pub fn error(self) -> [f32; 3] {
        let (image, half) = (self.block(Channel::Image), self.block(Channel::Half));
        let (all, some) = (f64::from(self.samples()), half[3] as f64);
        if some == 0.0 || some >= all {
            return [0.0; 3];
        }
        let scale = (some * (all - some)).sqrt() / all / f64::from(1u32 << FRACTION_BITS);
        std::array::from_fn(|word| {
            let rest = image[word].saturating_sub(half[word]);
            ((half[word] as f64 / some - rest as f64 / (all - some)) * scale) as f32
        })
    }

    pub fn opaque_samples(self) -> u32 {
        self.opacity() as u32
    }

    pub fn alpha(self) -> f32 {
        (self.opacity() / f64::from(self.samples().max(1))) as f32
    }

    /// In samples.
    fn opacity(self) -> f64 {
        let [whole, above, below, _] = self.block(Channel::Clear);
        let shares = above.saturating_sub(below);
        (f64::from(self.samples()) - whole as f64 - shares as f64 / f64::from(1u32 << FRACTION_BITS)).max(0.0)
    }

    /// `samples` as a fraction of the pixel's.
    #[inline]
    pub fn share(self, samples: u32) -> f32 {
        (f64::from(samples) / f64::from(self.samples().max(1))) as f32
    }

    /// The values of `Centre` or `Motion`.
    #[inline]
    pub fn floats(self, channel: Channel) -> [f32; 4] {
        self.block(channel).map(|bits| f32::from_bits(bits as u32))
    }

    /// The ids in a list, each with its count.
    pub fn ids(self, channel: Channel) -> impl Iterator<Item = (u32, u32)> + 'a {
        ids::counts(self.channel(channel).as_flattened())
    }

    #[inline]
    fn channel(self, channel: Channel) -> &'a [Block] {
        self.blocks.get(self.channels.place(channel)).unwrap_or_default()
    }

    #[inline]
    fn block(self, channel: Channel) -> Block {
        self.channel(channel).first().copied().unwrap_or_default()
    }

    #[inline]
    fn mean_of(self, sums: Block) -> [f32; 3] {
        let [r, g, b, _] = to_floats(sums).map(|sum| (sum * self.weight) as f32);
        [r, g, b]
    }
}

/// The image's means times `scale`, for pixels of `blocks` blocks each.
#[multiversion(targets("x86_64+avx2+bmi2"))]
pub(super) fn resolve_images(pixels: &[Block], blocks: usize, tile_samples: u32, scale: f64, means: &mut [[f32; 3]]) {
    let (samples, usual) = (u64::from(tile_samples), weight(tile_samples.into(), scale));
    for (mean, pixel) in means.iter_mut().zip(pixels.chunks_exact(blocks)) {
        let dropped = pixel[0][DROPPED];
        let weight = if dropped == 0 { usual } else { weight(samples.saturating_sub(dropped), scale) };
        let [r, g, b, _] = to_floats(pixel[0]).map(|sum| ((sum * weight) as f32).min(f32::MAX));
        *mean = [r, g, b];
    }
}

#[inline(always)]
fn weight(samples: u64, scale: f64) -> f64 {
    scale / (samples.max(1) << FRACTION_BITS) as f64
}

/// Before AVX-512 no vector instruction converts 64 bits. But a number that fits in a float's fraction can be put there.
#[inline(always)]
fn to_floats(words: Block) -> [f64; 4] {
    const FIRST_WHOLE: f64 = (1u64 << 52) as f64;
    match words.iter().fold(0, |all, word| all | word) >> 52 {
        0 => words.map(|word| f64::from_bits(word | FIRST_WHOLE.to_bits()) - FIRST_WHOLE),
        _ => words.map(|word| word as f64),
    }
}
