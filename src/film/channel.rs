//! The film's table of channels: what each word of a pixel means, and how two of them combine.

pub struct Channel {
    /// Checkpoints store this name, so it never changes.
    pub name: &'static str,
    /// Commutative and associative, with 0 as its identity.
    reduce: fn(u64, u64) -> u64,
}

pub const WORDS_PER_PIXEL: usize = 4;

/// In the order of a unit's result. A colour sum of `u64::MAX` has saturated.
pub const CHANNELS: [Channel; WORDS_PER_PIXEL] = [
    Channel { name: "R", reduce: u64::saturating_add },
    Channel { name: "G", reduce: u64::saturating_add },
    Channel { name: "B", reduce: u64::saturating_add },
    Channel { name: "dropped", reduce: u64::saturating_add },
];

/// The samples of a pixel that are not in its sums: those that were not finite, and those that were skipped.
pub const DROPPED: usize = 3;

pub type Pixel = [u64; WORDS_PER_PIXEL];

pub fn reduce(into: &mut [Pixel], from: &[Pixel]) {
    for (into, from) in into.iter_mut().zip(from) {
        for ((into, from), channel) in into.iter_mut().zip(from).zip(&CHANNELS) {
            *into = (channel.reduce)(*into, *from);
        }
    }
}
