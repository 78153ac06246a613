//! The two ways that a node's bytes are compressed: zlib, and Blosc's frames of shuffled LZ4.

use super::input::Input;

const SHUFFLED: u8 = 1;
const STORED: u8 = 2;
const BIT_SHUFFLED: u8 = 4;
const UNSPLIT: u8 = 16;
const LZ4: u8 = 1;
const ZLIB: u8 = 3;

/// Fails unless it fills `output` exactly.
pub fn unzip(packed: &[u8], output: &mut [u8]) -> Option<()> {
    (libdeflater::Decompressor::new().zlib_decompress(packed, output).ok()? == output.len()).then_some(())
}

/// Fails unless it fills `output` exactly.
pub fn unblosc(frame: &[u8], output: &mut [u8]) -> Option<()> {
    let mut input = Input::new(frame);
    let [_version, _codec_version, flags, item_size] = input.array().ok()?;
    let [length, block_size, _frame_length] = [input.u32().ok()?, input.u32().ok()?, input.u32().ok()?];
    let (item_size, block_size) = (usize::from(item_size), block_size as usize);
    if length as usize != output.len() {
        return None;
    }
    if flags & STORED != 0 || output.is_empty() {
        output.copy_from_slice(input.take(output.len()).ok()?);
        return Some(());
    }
    if item_size == 0 || block_size == 0 || flags & BIT_SHUFFLED != 0 {
        return None;
    }
    for block in output.chunks_mut(block_size) {
        let mut streams = Input::new(frame.get(input.u32().ok()? as usize..)?);
        // A whole block has a stream for each byte of an item, unless those would be short.
        let is_split =
            flags & UNSPLIT == 0 && block.len() == block_size && item_size <= 16 && block_size / item_size >= 128;
        for part in block.chunks_mut(if is_split { block_size / item_size } else { block_size }) {
            match (streams.counted().ok()?, flags >> 5) {
                (packed, _) if packed.len() == part.len() => part.copy_from_slice(packed),
                (packed, LZ4) if lz4_flex::block::decompress_into(packed, part).ok()? == part.len() => {}
                (packed, ZLIB) => unzip(packed, part)?,
                _ => return None,
            }
        }
        if flags & SHUFFLED != 0 {
            unshuffle(block, item_size);
        }
    }
    Some(())
}

/// From the first byte of every item, then the second, and so on. Bytes after the last whole item stay.
fn unshuffle(block: &mut [u8], item_size: usize) {
    let (planes, count) = (block.to_vec(), block.len() / item_size);
    for (number, item) in block.chunks_exact_mut(item_size).enumerate() {
        for (plane, byte) in item.iter_mut().enumerate() {
            *byte = planes[plane * count + number];
        }
    }
}
