//! TIFF files, after revision 6.0: big-endian and deflated, with the stamp as a description just after the header.

use std::ops::Range;

use libdeflater::{CompressionLvl, Compressor};
use rayon::prelude::*;

use crate::output::view::Codes;

const MAGIC: &[u8] = b"MM\0\x2A";
/// It comes after the header's offset of the directory, and is followed by the stamp's length.
const STAMP_MARK: &[u8] = b"tilefarm";
const STAMP_START: usize = MAGIC.len() + STAMP_MARK.len() + 2 * size_of::<u32>();
const STRIP_ROWS: usize = 32;

const ASCII: u16 = 2;
const SHORT: u16 = 3;
const LONG: u16 = 4;
const RATIONAL: u16 = 5;

/// The file in parts: the header with the stamp, each strip, and then the directory.
pub fn encode(codes: &Codes, stamp: &str) -> Vec<Vec<u8>> {
    const DEFLATE: u16 = 8;
    const HORIZONTAL_DIFFERENCES: u16 = 2;
    const STRAIGHT_ALPHA: u16 = 2;
    let row_bytes = codes.bytes.len() / codes.height as usize;
    let mut parts: Vec<_> =
        codes.bytes.par_chunks(STRIP_ROWS * row_bytes).map(|it| strip(it, row_bytes, codes)).collect();
    let lengths: Vec<_> = parts.iter().map(|part| part.len() as u32).collect();
    let mut end = (STAMP_START + stamp.len() + 1) as u32;
    let mut place = |length: &u32| {
        end += length;
        end - length
    };
    let offsets: Vec<_> = lengths.iter().map(&mut place).collect();

    let mut directory = Directory { start: end, values: vec![0; end as usize % 2], entries: Vec::new() };
    directory.longs(256, &[codes.width]);
    directory.longs(257, &[codes.height]);
    directory.shorts(258, &vec![codes.bits.into(); codes.channels]);
    directory.shorts(259, &[DEFLATE]);
    directory.shorts(262, &[if codes.channels == 1 { 1 } else { 2 }]);
    directory.entry(270, ASCII, stamp.len() + 1, (STAMP_START as u32).to_be_bytes());
    directory.longs(273, &offsets);
    directory.shorts(277, &[codes.channels as u16]);
    directory.longs(278, &[STRIP_ROWS as u32]);
    directory.longs(279, &lengths);
    for resolution in [282, 283] {
        directory.field(resolution, RATIONAL, 1, [72, 1].map(u32::to_be_bytes).concat());
    }
    directory.shorts(317, &[HORIZONTAL_DIFFERENCES]);
    if codes.channels == 4 {
        directory.shorts(338, &[STRAIGHT_ALPHA]);
    }
    let Directory { values, entries, .. } = directory;
    let [offset, length] = [end + values.len() as u32, stamp.len() as u32].map(u32::to_be_bytes);
    parts.insert(0, [MAGIC, &offset, STAMP_MARK, &length, stamp.as_bytes(), &[0]].concat());
    parts.push([&values[..], &(entries.len() as u16).to_be_bytes(), &entries.concat(), &[0; 4]].concat());
    parts
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let length = head.strip_prefix(MAGIC)?.get(size_of::<u32>()..)?.strip_prefix(STAMP_MARK)?.first_chunk()?;
    Some(STAMP_START..STAMP_START + u32::from_be_bytes(*length) as usize)
}

/// Each value is stored as its difference from that of the pixel before.
fn strip(rows: &[u8], row_bytes: usize, codes: &Codes) -> Vec<u8> {
    let size = usize::from(codes.bits / 8);
    let value = |bytes: &[u8]| bytes.iter().fold(0u16, |value, &byte| value << 8 | u16::from(byte));
    let mut differences = Vec::with_capacity(rows.len());
    for row in rows.chunks(row_bytes) {
        let (first, rest) = row.split_at(codes.channels * size);
        differences.extend_from_slice(first);
        for (own, before) in rest.chunks(size).zip(row.chunks(size)) {
            differences.extend_from_slice(&value(own).wrapping_sub(value(before)).to_be_bytes()[2 - size..]);
        }
    }
    let mut compressor = Compressor::new(CompressionLvl::new(1).expect("1 is a level"));
    let mut deflated = vec![0; compressor.zlib_compress_bound(differences.len())];
    let length = compressor.zlib_compress(&differences, &mut deflated).expect("there is room for the worst case");
    deflated.truncate(length);
    deflated
}

/// Tags must be added in rising order.
struct Directory {
    /// Where in the file the values lie that are too long for their entries.
    start: u32,
    values: Vec<u8>,
    entries: Vec<Vec<u8>>,
}

impl Directory {
    fn shorts(&mut self, tag: u16, values: &[u16]) {
        self.field(tag, SHORT, values.len(), values.iter().flat_map(|value| value.to_be_bytes()).collect());
    }

    fn longs(&mut self, tag: u16, values: &[u32]) {
        self.field(tag, LONG, values.len(), values.iter().flat_map(|value| value.to_be_bytes()).collect());
    }

    fn field(&mut self, tag: u16, kind: u16, count: usize, bytes: Vec<u8>) {
        if bytes.len() <= size_of::<u32>() {
            return self.entry(tag, kind, count, std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
        }
        self.entry(tag, kind, count, (self.start + self.values.len() as u32).to_be_bytes());
        self.values.extend(bytes);
    }

    fn entry(&mut self, tag: u16, kind: u16, count: usize, value: [u8; 4]) {
        self.entries
            .push([&tag.to_be_bytes()[..], &kind.to_be_bytes(), &(count as u32).to_be_bytes(), &value].concat());
    }
}
