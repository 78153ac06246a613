//! PNG files: 8 or 16 bits, tagged if they are sRGB, with the stamp as the first chunk after the header.

use std::ops::Range;

use crate::output::view::Codes;

/// The signature and the IHDR chunk.
const HEADER_BYTES: usize = 33;
const STAMP_TYPE_AND_KEYWORD: &[u8] = b"tEXttilefarm\0";
const TYPE_BYTES: usize = 4;
const CRC_BYTES: usize = 4;

/// The file in parts: the header with the stamp, whose CRC is left for the seal to mend, then the rest.
pub fn encode(codes: &Codes, stamp: &str) -> Vec<Vec<u8>> {
    let mut rest = unstamped(codes);
    let mut head: Vec<_> = rest.drain(..HEADER_BYTES).collect();
    head.extend(((STAMP_TYPE_AND_KEYWORD.len() - TYPE_BYTES + stamp.len()) as u32).to_be_bytes());
    head.extend([STAMP_TYPE_AND_KEYWORD, stamp.as_bytes(), &[0; CRC_BYTES]].concat());
    vec![head, rest]
}

pub fn unstamped(codes: &Codes) -> Vec<u8> {
    let mut file = Vec::new();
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
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&codes.bytes)?;
        writer.finish()
    });
    written.expect("the size is right, and memory takes every write");
    file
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
