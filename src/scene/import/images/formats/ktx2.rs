//! KTX2 with Basis Universal: the largest level of ETC1S or UASTC. Both decode in integers, so every host agrees.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use glam::Vec4;

use super::decoded::Decoded;
use crate::scene::error::{Result, ensure, error};
use crate::scene::import::images::color::primaries::{
    self, ACES_AP0, ACES_AP1, ADOBE_RGB, DISPLAY_P3, REC_709, REC_2020,
};
use crate::scene::import::images::color::{ColorSpace, Curve};
use crate::scene::limits::check_image;
use crate::scene::model::image::Depth;
use crate::scene::{Bitmap, Texels};

pub const MAGIC: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

// Colour models.
const ETC1S: u8 = 163;
const UASTC: u8 = 166;

pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    let slice = |start: usize, length: usize| {
        let part = start.checked_add(length).and_then(|end| bytes.get(start..end));
        part.ok_or_else(|| error!("the KTX2 image is cut short; copy it again"))
    };
    let word = |at| slice(at, 4).map(|word| bytemuck::pod_read_unaligned::<u32>(word) as usize);
    let long = |at| slice(at, 8).map(|long| bytemuck::pod_read_unaligned::<u64>(long) as usize);
    let (width, height) = (word(20)?, word(24)?);
    check_image(width, height)?;
    let is_flat = word(28)? == 0 && word(32)? <= 1 && word(36)? == 1;
    ensure!(is_flat, "the KTX2 image is a cube map, an array or a volume; save one flat image");
    let (descriptor, metadata) = (slice(word(48)?, word(52)?)?, slice(word(56)?, word(60)?)?);
    let basic = descriptor.get(12..16).filter(|_| matches!(descriptor.len(), 44 | 60));
    let Some(&[model @ (ETC1S | UASTC), gamut, transfer, flags]) = basic else {
        return Err(error!(
            "the KTX2 image is neither ETC1S nor UASTC; encode it as one, or save it as PNG or OpenEXR"
        ));
    };
    // The transcoder believes these: the codebooks, the level, and the level's size once it is inflated.
    slice(long(64)?, long(72)?)?;
    slice(long(80)?, long(88)?)?;
    let damaged = || error!("the image is damaged: its Basis Universal data does not decode");
    if model == UASTC && long(96)? != width.div_ceil(4) * height.div_ceil(4) * 16 {
        return Err(damaged());
    }
    let rgba = Transcoder::new(bytes).and_then(|file| file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
    let stored = Bitmap::new(width as u32, height as u32, 4, Texels::U8(rgba.map_err(|_| damaged())?));

    // Each letter is the stored channel, or the constant, that one of the texture's takes.
    let samples: Vec<u8> = descriptor[28..].chunks(16).map(|sample| sample[3] & 15).collect();
    let channels = match (model, &samples[..]) {
        (ETC1S, [3]) | (UASTC, [4]) => b"rrr1",
        (ETC1S, [3, 4]) | (UASTC, [5]) => b"ra01",
        (ETC1S, [3, 15]) => b"rrra",
        (UASTC, [6]) => b"rg01",
        _ => b"rgba",
    };
    let swizzle = value_of(metadata, "KTXswizzle").first_chunk().unwrap_or(b"rgba");
    let channels = swizzle.map(|letter| b"rgba".iter().position(|&it| it == letter).map_or(letter, |at| channels[at]));
    let is_upside_down = value_of(metadata, "KTXorientation").get(1) == Some(&b'u');
    let bitmap =
        if channels == *b"rgba" && !is_upside_down { stored } else { rearranged(&stored, channels, is_upside_down) };

    // The numbers are those of Khronos's Data Format Specification.
    let points = match gamut {
        0 | 1 => Ok(REC_709),
        4 => Ok(REC_2020),
        6 => Ok(ACES_AP0),
        7 => Ok(ACES_AP1),
        10 => Ok(DISPLAY_P3),
        11 => Ok(ADOBE_RGB),
        other => Err(error!("its primaries are number {other}")),
    };
    let space = points.and_then(primaries::to_rec709);
    let space = space.map(|matrix| ColorSpace::tagged((transfer == 1).then(|| Curve::power(1.0)), matrix));
    Ok(Decoded { is_premultiplied: flags & 1 != 0, lacks_blue: channels[2] == b'0', ..bitmap.into() }.in_space(space))
}

/// Empty if the key is not there.
fn value_of<'a>(mut metadata: &'a [u8], key: &str) -> &'a [u8] {
    while let Some((length, rest)) = metadata.split_first_chunk()
        && let Some(entry) = rest.get(..u32::from_le_bytes(*length) as usize)
    {
        if let Some([0, value @ ..]) = entry.strip_prefix(key.as_bytes()) {
            return value;
        }
        metadata = rest.get(entry.len().next_multiple_of(4)..).unwrap_or_default();
    }
    &[]
}

fn rearranged(stored: &Bitmap, channels: [u8; 4], is_upside_down: bool) -> Bitmap {
    let [width, height] = stored.size().map(|side| side as usize);
    let is_grey = channels[..3] == [channels[0]; 3];
    let count = if is_grey { 1 + usize::from(channels[3] != b'1') } else { 4 };
    Bitmap::from_fn(stored.size(), count, Depth::U8, |index| {
        let row = if is_upside_down { height - 1 - index / width } else { index / width };
        let texel = stored.texel(row * width + index % width);
        let value =
            |letter| b"rgba".iter().position(|&it| it == letter).map_or(f32::from(letter == b'1'), |at| texel[at]);
        Vec4::from(channels.map(value))
    })
}
