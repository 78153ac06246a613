//! A zlib stream (RFC 1950 and 1951) for PNGs and the blocks of an EXR.
//!
//! A render is noise, in which a search for matches finds nothing, and flat areas, which after the format's own
//! prediction repeat every byte or two. So this codes literals by their frequencies and looks for those runs alone. It is
//! several times as fast as a library's quickest level.

use std::ops::Range;

use multiversion::multiversion;

const END_OF_BLOCK: usize = 256;
const SYMBOLS: usize = 286;
/// Four codes then fit in a word, beside the bits that are left over.
const LONGEST_CODE: u8 = 14;
/// A run repeats what lies this far back.
const PERIOD: usize = 2;
const LONGEST_MATCH: usize = 258;
const SHORTEST_MATCH: usize = 3;
/// Runs are found by whole words of this many bytes, and may begin and end between them.
const WORD: usize = 8;
/// In a long stretch, the frequencies come from one piece in so many.
const SAMPLING: usize = 8;
const PIECE: usize = 29;
/// A block is read several times, so it should fit in the processor's cache.
const BLOCK: usize = 1 << 19;
/// Room is made for this many literals at a time.
const PAGE: usize = 1 << 12;

/// `head`, and then the stream of `parts` end to end. Each has codes of its own, and there must be at least one byte.
pub fn zlib(parts: &[&[u8]], head: Vec<u8>) -> Vec<u8> {
    const METHOD_AND_FLAGS: Code = Code::new(0x0178, 16);
    let mut out = Bits::after(head, parts.iter().map(|part| part.len()).sum());
    out.put(METHOD_AND_FLAGS);
    let mut checksum = libdeflater::Adler32::new();
    let mut blocks = parts.iter().flat_map(|part| part.chunks(BLOCK)).peekable();
    while let Some(block) = blocks.next() {
        write_block(block, blocks.peek().is_none(), &mut out);
        checksum.update(block);
    }
    let mut stream = out.finish();
    stream.extend(checksum.sum().to_be_bytes());
    stream.shrink_to_fit();
    stream
}

fn write_block(bytes: &[u8], is_last: bool, out: &mut Bits) {
    let runs = runs_in(bytes);
    let starts = [0].into_iter().chain(runs.iter().map(|run| run.end));
    let ends = runs.iter().map(|run| run.start).chain([bytes.len()]);
    let literals = starts.zip(ends).map(|(start, end)| &bytes[start..end]);

    // Any symbol may turn up where the sampling did not look.
    let mut counts = [1; SYMBOLS];
    for stretch in literals.clone() {
        let step = if stretch.len() > 8 * SAMPLING * PIECE { SAMPLING } else { 1 };
        stretch.chunks(PIECE).step_by(step).flatten().for_each(|&byte| counts[usize::from(byte)] += step as u64);
    }
    runs.iter().flat_map(|run| matches_of(run.len())).for_each(|length| counts[length_code(length).0] += 1);
    let lengths = code_lengths(counts);
    let codes = canonical_codes(&lengths);

    write_header(&lengths, is_last, out);
    for (place, stretch) in literals.enumerate() {
        stretch.chunks(PAGE).for_each(|page| write_literals(page, &codes, out));
        for (symbol, extra) in runs.get(place).into_iter().flat_map(|run| matches_of(run.len())).map(length_code) {
            out.put(codes[symbol].then(extra).then(Code::new(PERIOD - 1, 1)));
        }
    }
    out.put(codes[END_OF_BLOCK]);
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn write_literals(bytes: &[u8], codes: &[Code; SYMBOLS], out: &mut Bits) {
    out.make_room(2 * bytes.len());
    // As locals, these stay in registers.
    let (room, mut end) = (&mut out.bytes[..], out.end);
    let (fours, rest) = bytes.as_chunks::<4>();
    let code = |byte: u8| codes[usize::from(byte)];
    for &[a, b, c, d] in fours {
        end.put(code(a).then(code(b)).then(code(c).then(code(d))), room);
    }
    for &byte in rest {
        end.put(code(byte), room);
    }
    out.end = end;
}

fn runs_in(bytes: &[u8]) -> Vec<Range<usize>> {
    let repeats = |at: usize| bytes[at] == bytes[at - PERIOD];
    let later = bytes.get(PERIOD..).unwrap_or_default().as_chunks::<WORD>().0;
    let mut words = later.iter().zip(bytes.as_chunks::<WORD>().0).map(|(word, earlier)| word == earlier).enumerate();
    let mut runs: Vec<Range<usize>> = Vec::new();
    while let Some((first, _)) = words.find(|&(_, repeats)| repeats) {
        let beyond = words.find(|&(_, repeats)| !repeats).map_or(later.len(), |(word, _)| word);
        let (start, end, free) =
            (PERIOD + first * WORD, PERIOD + beyond * WORD, runs.last().map_or(PERIOD, |it| it.end));
        let before = (free..start).rev().take_while(|&at| repeats(at)).count();
        runs.push(start - before..end + (end..bytes.len()).take_while(|&at| repeats(at)).count());
    }
    runs
}

/// The lengths of the matches that make up a run.
fn matches_of(mut run: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let length = if run <= LONGEST_MATCH { run } else { LONGEST_MATCH.min(run - SHORTEST_MATCH) };
        run -= length;
        (length > 0).then_some(length)
    })
}

/// A match's symbol, and its extra bits.
fn length_code(length: usize) -> (usize, Code) {
    if length == LONGEST_MATCH {
        return (SYMBOLS - 1, Code::new(0, 0));
    }
    let above = length - SHORTEST_MATCH;
    let extra = (above | 4).ilog2() as usize - 2;
    (END_OF_BLOCK + 1 + 4 * extra + (above >> extra), Code::new(above % (1 << extra), extra as u8))
}

/// Huffman's, by van Leeuwen's two queues. While some code is too long, the counts are evened out.
fn code_lengths(counts: [u64; SYMBOLS]) -> [u8; SYMBOLS] {
    const NODES: usize = 2 * SYMBOLS - 1;
    let total: u64 = counts.iter().sum();
    let mut leaves: [(u64, usize); SYMBOLS] = std::array::from_fn(|symbol| (counts[symbol], symbol));
    leaves.sort_unstable();
    for least in (4..).map(|quarters| ((total * quarters / 4) >> LONGEST_CODE) + 1) {
        let mut weights: [u64; NODES] = std::array::from_fn(|node| leaves.get(node).map_or(0, |it| it.0.max(least)));
        let (mut parents, mut leaf, mut inner) = ([0; NODES], 0, SYMBOLS);
        for parent in (SYMBOLS..NODES).flat_map(|parent| [parent; 2]) {
            let takes_leaf = leaf < SYMBOLS && (inner == parent || weights[leaf] <= weights[inner]);
            let child = if takes_leaf { &mut leaf } else { &mut inner };
            (weights[parent], parents[*child]) = (weights[parent] + weights[*child], parent);
            *child += 1;
        }
        let (mut depths, mut lengths) = ([0; NODES], [0; SYMBOLS]);
        (0..NODES - 1).rev().for_each(|node| depths[node] = depths[parents[node]] + 1);
        leaves.iter().zip(depths).for_each(|(&(_, symbol), depth)| lengths[symbol] = depth);
        if lengths.iter().all(|&length| length <= LONGEST_CODE) {
            return lengths;
        }
    }
    unreachable!("even counts give codes of nine bits")
}

fn canonical_codes(lengths: &[u8; SYMBOLS]) -> [Code; SYMBOLS] {
    let (mut codes, mut next) = ([Code::new(0, 0); SYMBOLS], 0);
    for length in 1..=LONGEST_CODE {
        for symbol in (0..SYMBOLS).filter(|&symbol| lengths[symbol] == length) {
            codes[symbol] = Code::huffman(next, length);
            next += 1;
        }
        next *= 2;
    }
    codes
}

/// The lengths of codes are themselves written in a plain four bits each.
fn write_header(lengths: &[u8; SYMBOLS], is_last: bool, out: &mut Bits) {
    const LENGTH_ORDER: [u8; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
    const DISTANCE_LENGTHS: [u8; PERIOD] = [1, 1];
    let (is_last, is_dynamic) = ((is_last.into(), 1), (2, 2));
    let sizes = [(SYMBOLS - 257, 5), (DISTANCE_LENGTHS.len() - 1, 5), (LENGTH_ORDER.len() - 4, 4)];
    let of_lengths = LENGTH_ORDER.map(|length| (if length < 16 { 4 } else { 0 }, 3));
    let fields = [is_last, is_dynamic].into_iter().chain(sizes).chain(of_lengths);
    fields.for_each(|(value, length)| out.put(Code::new(value, length)));
    lengths.iter().chain(&DISTANCE_LENGTHS).for_each(|&length| out.put(Code::huffman(length.into(), 4)));
}

/// Bits in the order of the stream, from the lowest.
#[derive(Clone, Copy)]
struct Code {
    bits: u64,
    length: u64,
}

impl Code {
    const fn new(value: usize, length: u8) -> Self {
        Self { bits: value as u64, length: length as u64 }
    }

    /// Such a code goes out from its highest bit.
    fn huffman(value: u16, length: u8) -> Self {
        Self::new((value.reverse_bits() >> (16 - length)).into(), length)
    }

    #[inline(always)]
    fn then(self, next: Self) -> Self {
        Self { bits: self.bits | next.bits << self.length, length: self.length + next.length }
    }
}

struct Bits {
    bytes: Vec<u8>,
    end: End,
}

/// How far the bits have been written.
#[derive(Clone, Copy)]
struct End {
    whole_bytes: usize,
    /// Under a byte's worth.
    left: Code,
}

impl Bits {
    /// Memory that goes unused is never touched.
    fn after(mut bytes: Vec<u8>, literals: usize) -> Self {
        bytes.reserve_exact(literals + literals / 64 + 4 * PAGE);
        Self { end: End { whole_bytes: bytes.len(), left: Code::new(0, 0) }, bytes }
    }

    #[inline(always)]
    fn make_room(&mut self, bytes: usize) {
        if self.bytes.len() < self.end.whole_bytes + bytes + WORD {
            self.bytes.resize(self.end.whole_bytes + bytes + PAGE, 0);
        }
    }

    fn put(&mut self, code: Code) {
        self.make_room(0);
        self.end.put(code, &mut self.bytes);
    }

    fn finish(mut self) -> Vec<u8> {
        self.bytes.truncate(self.end.whole_bytes + usize::from(self.end.left.length > 0));
        self.bytes
    }
}

impl End {
    /// Of up to 56 bits.
    #[inline(always)]
    fn put(&mut self, code: Code, bytes: &mut [u8]) {
        let Code { bits, length } = self.left.then(code);
        bytes[self.whole_bytes..self.whole_bytes + WORD].copy_from_slice(&bits.to_le_bytes());
        self.whole_bytes += length as usize / 8;
        self.left = Code { bits: bits >> (length & !7), length: length % 8 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::split_mix;

    fn assert_comes_back(parts: &[&[u8]]) -> usize {
        let (stream, bytes) = (zlib(parts, Vec::new()), parts.concat());
        let mut back = vec![0; bytes.len()];
        assert_eq!(libdeflater::Decompressor::new().zlib_decompress(&stream, &mut back), Ok(bytes.len()));
        assert!(back == bytes);
        stream.len()
    }

    #[test]
    fn runs_of_every_length_come_back_wherever_they_begin_and_end() {
        // The first has no bytes.
        for (length, before) in
            (0..800).flat_map(|length| (0..11).map(move |before| (length, before))).step_by(7).skip(1)
        {
            let noise = |count: usize| (0..count as u64).map(move |at| split_mix(at + length as u64) as u8);
            let run = || [7, (before % 2) as u8 * 7].into_iter().cycle().take(length);
            let bytes = Vec::from_iter(noise(before).chain(run()).chain(noise(length % 5)).chain(run()));
            let (first, second) = bytes.split_at(bytes.len() / 3);
            assert_comes_back(&[&bytes]);
            assert_comes_back(&[first, second]);
        }
    }

    #[test]
    fn flat_bytes_shrink_to_nearly_nothing_and_noise_to_its_entropy() {
        // One block, and then two parts in three blocks.
        for (count, cut, flat) in [(1 << 18, 0, 600.0), (1 << 20, (1 << 20) / 3, 2000.0)] {
            let of = |byte: fn(u64) -> u8| {
                let bytes = Vec::from_iter((0..count).map(split_mix).map(byte));
                assert_comes_back(&[&bytes[..cut], &bytes[cut..]]) as f64
            };
            assert!(of(|_| 128) < flat);
            // The second would need codes of 18 bits.
            for (size, bits) in [(of(|it| it as u8), 8.0), (of(|it| it.trailing_zeros() as u8), 2.0)] {
                assert!(size < 1.02 * bits * count as f64 / 8.0, "{size} bytes");
            }
        }
    }
}
