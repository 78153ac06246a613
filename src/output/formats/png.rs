//! PNG files: 8 or 16 bits, tagged if they are sRGB, with the stamp as the first chunk after the header.
//!
//! The pixels go through [`deflate`]. The `png` crate's quick codes are fixed, and so cannot compress a render's noise.

use std::ops::Range;

use multiversion::multiversion;

use super::deflate;
use crate::output::view::Codes;

/// The signature and the IHDR chunk.
const HEADER_BYTES: usize = 33;
const STAMP_TYPE_AND_KEYWORD: &[u8] = b"tEXttilefarm\0";
const TYPE_BYTES: usize = 4;
const CRC_BYTES: usize = 4;
const LONGEST_CHUNK: usize = i32::MAX as usize;

/// The file in parts: the header with the stamp, whose CRC is left for the seal to mend, then the rest.
pub fn encode(codes: &Codes, stamp: &str) -> Vec<Vec<u8>> {
    let mut rest = unstamped(codes);
    let mut head: Vec<_> = rest.drain(..HEADER_BYTES).collect();
    head.extend(((STAMP_TYPE_AND_KEYWORD.len() - TYPE_BYTES + stamp.len()) as u32).to_be_bytes());
    head.extend([STAMP_TYPE_AND_KEYWORD, stamp.as_bytes(), &[0; CRC_BYTES]].concat());
    vec![head, rest]
}

pub fn unstamped(codes: &Codes) -> Vec<u8> {
    let stream = deflate::zlib(&[&filtered(codes)], Vec::new());
    let mut file = Vec::with_capacity(stream.len() + 4 * HEADER_BYTES);
    let mut encoder = png::Encoder::new(&mut file, codes.width, codes.height);
    encoder.set_color(match codes.channels {
        1 => png::ColorType::Grayscale,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    });
    encoder.set_depth(if codes.bits == 16 { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
    if codes.is_srgb {
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    }
    let written = encoder.write_header().and_then(|mut writer| {
        stream.chunks(LONGEST_CHUNK).try_for_each(|chunk| writer.write_chunk(png::chunk::IDAT, chunk))?;
        writer.finish()
    });
    written.expect("memory takes every write");
    file
}

/// Each row after its filter's type, and less Paeth's prediction.
fn filtered(codes: &Codes) -> Vec<u8> {
    const PAETH: u8 = 4;
    let pixel = codes.channels * usize::from(codes.bits / 8);
    let length = codes.width as usize * pixel;
    let (mut lines, zeros) = (vec![PAETH; (length + 1) * codes.height as usize], vec![0; length]);
    let rows = codes.bytes.chunks(length);
    for ((line, row), above) in lines.chunks_mut(length + 1).zip(rows.clone()).zip([&zeros[..]].into_iter().chain(rows))
    {
        subtract_predictions(row, above, pixel, &mut line[1..]);
    }
    lines
}

#[multiversion(targets("x86_64+avx2"))]
fn subtract_predictions(row: &[u8], above: &[u8], pixel: usize, line: &mut [u8]) {
    let (first, rest) = line.split_at_mut(pixel);
    for ((difference, byte), up) in first.iter_mut().zip(row).zip(above) {
        *difference = byte.wrapping_sub(*up);
    }
    let neighbours = row.iter().zip(&above[pixel..]).zip(above);
    for ((difference, byte), ((&left, &up), &corner)) in rest.iter_mut().zip(&row[pixel..]).zip(neighbours) {
        let (across, down) = (i16::from(up) - i16::from(corner), i16::from(left) - i16::from(corner));
        let (to_left, to_up, to_corner) = (across.abs(), down.abs(), (across + down).abs());
        let nearer = if to_up <= to_corner { up } else { corner };
        *difference = byte.wrapping_sub(if to_left <= to_up.min(to_corner) { left } else { nearer });
    }
}

pub fn stamp_span(head: &[u8]) -> Option<Range<usize>> {
    let (length, chunk) = head.get(HEADER_BYTES..)?.split_first_chunk()?;
    let start = head.len() - chunk.strip_prefix(STAMP_TYPE_AND_KEYWORD)?.len();
    Some(start..head.len() - chunk.len() + TYPE_BYTES + u32::from_be_bytes(*length) as usize)
}

pub fn mend_stamp_crc(head: &mut [u8], span: Range<usize>) {
    let crc = crc32fast::hash(&head[span.start - STAMP_TYPE_AND_KEYWORD.len()..span.end]);
    head[span.end..].iter_mut().zip(crc.to_be_bytes()).for_each(|(stored, byte)| *stored = byte);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::split_mix;

    #[test]
    fn every_layout_reads_back_exactly() {
        for (channels, bits) in [1, 3, 4].into_iter().flat_map(|channels| [(channels, 8), (channels, 16)]) {
            // Few values give the ties that Paeth's rule must settle.
            for (width, height, mask) in [(1, 1, 255), (1, 5, 255), (67, 9, 255), (67, 9, 3), (67, 9, 0)] {
                let count = u64::from(width * height * u32::from(bits / 8)) * channels as u64;
                let bytes = (0..count).map(|at| split_mix(at) as u8 & mask).collect();
                let codes = Codes { width, height, channels, bits, is_srgb: true, bytes };
                let mut reader = png::Decoder::new(std::io::Cursor::new(unstamped(&codes))).read_info().unwrap();
                let mut back = vec![0; reader.output_buffer_size().unwrap()];
                reader.next_frame(&mut back).unwrap();
                assert!(back == codes.bytes, "{width}x{height}, with {channels} channels of {bits} bits");
            }
        }
    }
}
