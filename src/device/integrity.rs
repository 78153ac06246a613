//! What lets the coordinator trust a result: its checksums, which the device computes, and that of the guide behind it.

use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::drill::{GOLDEN_STEP, mixed};
use super::{Fault, FaultClass, FaultKind};
use crate::kernel::{host, layout};

pub(super) const CHUNK_WORDS: usize = layout::CHUNK_WORDS as usize;

/// One for each chunk of a launch's results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksums {
    /// It never travels with the results, so a buffer that was not written does not pass on what it held before.
    pub salt: u64,
    pub chunks: Vec<u64>,
}

impl Checksums {
    pub(super) fn fresh_salt() -> u64 {
        RandomState::new().hash_one(0)
    }

    /// It runs on the current rayon pool.
    pub(super) fn of(results: &[u64]) -> Self {
        let (salt, chunks) = (Self::fresh_salt(), results.par_chunks(CHUNK_WORDS).enumerate());
        Self { salt, chunks: chunks.map(|(index, chunk)| host::checksum(chunk, index * CHUNK_WORDS, salt)).collect() }
    }

    /// A copy of some of the results, unless they are damaged. It is the copy that is checked, since another process
    /// can still write to the original.
    pub fn verified<'a>(&self, results: &[u64], wanted: Range<usize>, copy: &'a mut Vec<u64>) -> Option<&'a [u64]> {
        let chunks = wanted.start / CHUNK_WORDS..wanted.end.div_ceil(CHUNK_WORDS);
        let start = chunks.start * CHUNK_WORDS;
        copy.clear();
        for (index, chunk) in chunks.zip(results[start..].chunks(CHUNK_WORDS)) {
            if copy_and_sum(chunk, index * CHUNK_WORDS, self.salt, copy) != *self.chunks.get(index)? {
                return None;
            }
        }
        Some(&copy[wanted.start - start..wanted.end - start])
    }
}

/// Appends a chunk to `copy`, and gives the checksum of that copy as kernels/checksum.h has it. It goes in short pieces,
/// so that the arithmetic is done while the next words come from memory.
#[multiversion(targets("x86_64+avx512dq+avx512vl", "x86_64+avx2"))]
fn copy_and_sum(chunk: &[u64], place: usize, salt: u64, copy: &mut Vec<u64>) -> u64 {
    const PIECE: usize = 128;
    let (mut key, mut sum) = (salt.wrapping_add(GOLDEN_STEP.wrapping_mul(place as u64)), 0u64);
    for piece in chunk.chunks(PIECE) {
        copy.extend_from_slice(piece);
        // The compiler would otherwise be free to read the original again.
        for word in black_box(&copy[copy.len() - piece.len()..]) {
            sum = sum.wrapping_add(mixed(word ^ key));
            key = key.wrapping_add(GOLDEN_STEP);
        }
    }
    sum
}

/// Every sound device of a class trains a guide with the same checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuideChecksum {
    pub value: u64,
    /// A second training gave it too.
    pub is_confirmed: bool,
}

impl GuideChecksum {
    /// From the checksums after its first training and, if there was one, its second.
    pub(super) fn of_trainings(value: u64, second: Option<u64>) -> Result<Self, Fault> {
        let agree = second.is_none_or(|second| second == value);
        let checksum = Self { value, is_confirmed: second.is_some() };
        agree.then_some(checksum).ok_or_else(|| corruption("two trainings of the guide differ"))
    }

    pub(super) fn require_unchanged(self, now: u64) -> Result<Self, Fault> {
        (now == self.value).then_some(self).ok_or_else(|| corruption("the guide has changed in the device's memory"))
    }
}

fn corruption(meaning: &str) -> Fault {
    Fault::new(FaultKind::Corrupt, FaultClass::Sticky, meaning)
}

impl Fault {
    /// A result does not match its checksum.
    pub fn damaged() -> Self {
        corruption("a result was damaged on its way from the device")
    }

    pub fn wrong_guide() -> Self {
        corruption("wrong guide")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::split_mix;

    const WORDS: usize = 2 * CHUNK_WORDS + 100;

    /// Mostly zeros and repeats, as sums are.
    fn results() -> Vec<u64> {
        (0..WORDS as u64).map(|place| if place % 4 == 3 { 0 } else { split_mix(place % 64) >> 30 }).collect()
    }

    fn passes(checksums: &Checksums, results: &[u64], wanted: Range<usize>) -> bool {
        let mut copy = Vec::new();
        checksums.verified(results, wanted.clone(), &mut copy).inspect(|it| assert_eq!(*it, &results[wanted])).is_some()
    }

    #[test]
    fn a_flipped_bit_anywhere_spoils_its_own_chunk_and_no_other() {
        let (mut results, checksums) = (results(), Checksums::of(&results()));
        let parts = [5..CHUNK_WORDS, CHUNK_WORDS..2 * CHUNK_WORDS - 7, 2 * CHUNK_WORDS + 1..WORDS];
        for place in 0..WORDS {
            results[place] ^= 1 << (place % 64);
            let passed = parts.clone().map(|part| passes(&checksums, &results, part));
            assert_eq!(passed, [0, 1, 2].map(|chunk| chunk != place / CHUNK_WORDS), "word {place}");
            results[place] ^= 1 << (place % 64);
        }
    }

    #[test]
    fn a_stuck_line_swapped_words_and_an_earlier_launchs_result_are_caught() {
        let checksums = Checksums::of(&results());
        assert!(passes(&checksums, &results(), 0..WORDS));
        for bit in 0..64 {
            let stuck: Vec<_> = results().iter().map(|word| word | 1 << bit).collect();
            assert!(!passes(&checksums, &stuck, 0..1), "bit {bit}");
        }
        let mut swapped = results();
        swapped.swap(0, 1);
        assert!(!passes(&checksums, &swapped, 0..1));
        assert!(!passes(&Checksums { salt: Checksums::fresh_salt(), ..checksums }, &results(), 0..1));
    }
}
