//! BMP files of 24 bits a pixel, with the stamp in the gap that may lie between the headers and the pixels.

use std::ops::Range;

use crate::output::view::Codes;

const MAGIC: &[u8] = b"BM";
const FILE_HEADER_BYTES: usize = 14;
const INFO_HEADER_BYTES: usize = 40;
/// It follows the headers, and is followed by the stamp's length.
const STAMP_MARK: &[u8] = b"tilefarm";
const STAMP_START: usize = FILE_HEADER_BYTES + INFO_HEADER_BYTES + STAMP_MARK.len() + size_of::<u32>();

/// The file in parts: the headers with the stamp, then the pixels. `codes` have 8 bits, and no alpha.
pub fn encode(codes: &Codes, stamp: &str) -> Vec<Vec<u8>> {
    const ONE_PLANE_OF_24_BITS: u32 = 1 | 24 << 16;
    const PIXELS_PER_METRE: u32 = 2835;
    let mut pixels = Vec::new();
    for row in codes.bytes.chunks(codes.width as usize * codes.channels).rev() {
        pixels.extend(row.chunks(codes.channels).flat_map(|pixel| [2, 1, 0].map(|at| pixel[at % pixel.len()])));
        pixels.resize(pixels.len().next_multiple_of(4), 0);
    }
    let (start, size) = ((STAMP_START + stamp.len()) as u32, pixels.len() as u32);
    let file = [start + size, 0, start];
    let shape = [INFO_HEADER_BYTES as u32, codes.width, codes.height, ONE_PLANE_OF_24_BITS, 0, size];
    let words = file.into_iter().chain(shape).chain([PIXELS_PER_METRE, PIXELS_PER_METRE, 0, 0]);
    let headers: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
    vec![[MAGIC, &headers, STAMP_MARK, &(stamp.len() as u32).to_le_bytes(), stamp.as_bytes()].concat(), pixels]
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let gap = head.get(FILE_HEADER_BYTES + INFO_HEADER_BYTES..).filter(|_| head.starts_with(MAGIC))?;
    let length = gap.strip_prefix(STAMP_MARK)?.first_chunk()?;
    Some(STAMP_START..STAMP_START + u32::from_le_bytes(*length) as usize)
}
