//! One tile as bytes. docs/formats.md has the layout.
//!
//! A record repeats all that is needed to use it, so a segment has no header whose loss would cost every tile.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use crate::film::{
    BLOCK_WORDS, Block, Channels, Contributor, Film, Fingerprint, Grid, ImageVersion, SampleSet, Skipped, Tile,
    TileBlocks, TileId,
};

const MAGIC: &[u8; 8] = b"\x89TFTILE\n";
pub const VERSION: u32 = 1;
/// The magic, the version, and the lengths of the label and the sums. Every version starts so, and ends in a checksum.
const PREAMBLE: usize = 24;
const CHECKSUM: usize = blake3::OUT_LEN;

/// The frame that a tile belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub fingerprint: Fingerprint,
    #[serde(rename = "look")]
    pub image_version: ImageVersion,
    /// Only the samples of a scene that the exporter evaluates have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub export: Option<Fingerprint>,
    #[serde(flatten)]
    pub grid: Grid,
}

/// What a tile was saved for. Paths start from the folder of checkpoints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purpose {
    /// The manifest, or the bare scene file.
    pub job: String,
    /// The frame's first output.
    pub output: String,
    /// For each pixel of the whole frame: the most that any run which saved here asked for.
    pub samples: u32,
}

/// What can be told of a record without knowing its job.
#[derive(Deserialize)]
pub struct Heading {
    pub samples: SampleSet,
    /// The first release wrote none.
    #[serde(rename = "for")]
    pub purpose: Option<Purpose>,
}

#[derive(Serialize, Deserialize)]
struct Label {
    #[serde(flatten)]
    origin: Origin,
    tile: TileId,
    samples: SampleSet,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    stops: Vec<u32>,
    contributors: Vec<Contributor>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Skipped>,
    /// Each channel's name, and how many low bytes of its words are stored.
    channels: Vec<(String, usize)>,
    #[serde(rename = "for", skip_deserializing)]
    purpose: Option<Purpose>,
}

pub struct Record {
    pub origin: Origin,
    pub id: TileId,
    pub tile: Tile,
    pub bytes: usize,
}

#[expect(clippy::large_enum_variant, reason = "nearly every entry is sound")]
pub enum Entry {
    Sound(Record),
    Damaged,
    /// Sound, but in a version that this release does not know.
    Later,
}

/// Here and below, `names` are those of a pixel's words.
pub fn encode(origin: Origin, purpose: &Purpose, names: &[String], film: &Film, id: TileId) -> Vec<u8> {
    let tile = film.tile(id);
    let blocks = tile.pixels.with(film.channels());
    // Most of a sum's high bytes are zero, and so is nearly every count of dropped samples.
    let pixels = || blocks.as_flattened().chunks_exact(names.len());
    let mut bits = vec![0; names.len()];
    pixels().for_each(|pixel| bits.iter_mut().zip(pixel).for_each(|(bits, word)| *bits |= word));
    let widths: Vec<_> = bits.into_iter().map(|bits: u64| 8 - bits.leading_zeros() as usize / 8).collect();
    let label = Label {
        origin,
        tile: id,
        samples: tile.samples.clone(),
        stops: tile.stops.clone(),
        contributors: tile.contributors.clone(),
        skipped: tile.skipped.clone(),
        channels: names.iter().cloned().zip(widths.iter().copied()).collect(),
        purpose: Some(purpose.clone()),
    };
    let label = serde_json::to_vec(&label).expect("a label is plain data");
    let sums = pixels().len() * widths.iter().sum::<usize>();
    let mut bytes = Vec::with_capacity(PREAMBLE + label.len() + sums + CHECKSUM);
    bytes.extend(MAGIC);
    bytes.extend(VERSION.to_le_bytes());
    bytes.extend((label.len() as u32).to_le_bytes());
    bytes.extend((sums as u64).to_le_bytes());
    bytes.extend(label);
    for (channel, width) in widths.into_iter().enumerate().filter(|&(_, width)| width > 0) {
        for pixel in pixels() {
            // A copy of fixed size, cut back, is several times faster than one of `width` bytes.
            bytes.extend_from_slice(&pixel[channel].to_le_bytes());
            bytes.truncate(bytes.len() - (8 - width));
        }
    }
    let checksum = blake3::hash(&bytes);
    bytes.extend(checksum.as_bytes());
    bytes
}

/// Reads a segment. After damage it goes on from the next record that it can find.
pub fn decode_all(mut segment: &[u8], channels: Channels) -> Vec<Entry> {
    let (mut entries, names) = (Vec::new(), channels.word_names());
    loop {
        let length = if let Some((version, label, sums)) = verify(segment) {
            let bytes = PREAMBLE + label.len() + sums.len() + CHECKSUM;
            let read = || decode(label, Some(sums), bytes, channels, &names).map_or(Entry::Damaged, Entry::Sound);
            entries.push(if version == VERSION { read() } else { Entry::Later });
            bytes
        } else {
            entries.push(Entry::Damaged);
            next_magic(segment)
        };
        segment = &segment[length..];
        if segment.is_empty() {
            return entries;
        }
    }
}

/// The offset of the first magic number past the start, or else the length.
fn next_magic(bytes: &[u8]) -> usize {
    bytes.windows(MAGIC.len()).skip(1).position(|bytes| bytes == MAGIC).map_or(bytes.len(), |at| at + 1)
}

/// The format of a segment's first sound record, and its image version if its label can be read.
pub fn first_versions(mut segment: &[u8]) -> Option<(u32, Option<ImageVersion>)> {
    while !segment.is_empty() {
        if let Some((version, label, _)) = verify(segment) {
            return Some((version, image_version(label)));
        }
        segment = &segment[next_magic(segment)..];
    }
    None
}

/// What a segment's first label says, if it is in this format. No checksum is read.
pub fn peek_image_version(segment: &File) -> Option<ImageVersion> {
    image_version(&read_label(segment, 0, segment.metadata().ok()?.len())?.0)
}

fn image_version(label: &[u8]) -> Option<ImageVersion> {
    serde_json::from_slice(label).ok().map(|origin: Origin| origin.image_version)
}

/// The label and the size of the record at `start`, if it is in this format and ends within `length`.
fn read_label(segment: &File, start: u64, length: u64) -> Option<(Vec<u8>, usize)> {
    let mut head = [0; PREAMBLE];
    segment.read_exact_at(&mut head, start).ok()?;
    let (_, label, sums) = preamble(&head).filter(|&(version, ..)| version == VERSION)?;
    let bytes = sums.checked_add(PREAMBLE + label + CHECKSUM).filter(|&bytes| bytes as u64 <= length - start)?;
    let mut label = vec![0; label];
    segment.read_exact_at(&mut label, start + PREAMBLE as u64).ok()?;
    Some((label, bytes))
}

/// Those of a segment's records. If the first is sound and has a purpose, it speaks for the rest.
pub fn headings(mut segment: &File) -> io::Result<Vec<Heading>> {
    let heading = |label: &[u8]| serde_json::from_slice::<Heading>(label).ok();
    let length = segment.metadata()?.len();
    let mut bytes = Vec::new();
    segment.take(read_label(segment, 0, length).map_or(0, |(_, size)| size as u64)).read_to_end(&mut bytes)?;
    match verify(&bytes).and_then(|(_, label, _)| heading(label)) {
        Some(first) if first.purpose.is_some() => return Ok(vec![first]),
        Some(_) => {
            let labels = skim_labels(segment, length);
            if let Some(all) = labels.and_then(|labels| labels.iter().map(|(label, _)| heading(label)).collect()) {
                return Ok(all);
            }
        }
        None => {}
    }
    segment.read_to_end(&mut bytes)?;
    let (mut rest, mut sound) = (&bytes[..], Vec::new());
    while !rest.is_empty() {
        sound.extend(verify(rest).filter(|&(version, ..)| version == VERSION).and_then(|(_, label, _)| heading(label)));
        rest = &rest[next_magic(rest)..];
    }
    Ok(sound)
}

/// Each record's label and size. `None` if they do not make up the segment.
fn skim_labels(segment: &File, length: u64) -> Option<Vec<(Vec<u8>, usize)>> {
    let (mut labels, mut start) = (Vec::new(), 0);
    while start < length {
        let (label, bytes) = read_label(segment, start, length)?;
        labels.push((label, bytes));
        start += bytes as u64;
    }
    Some(labels)
}

/// Reads only a segment's labels, and gives tiles without pixels. `None` if anything is amiss.
pub fn skim(segment: &File, length: u64, channels: Channels) -> Option<Vec<Entry>> {
    let (labels, names) = (skim_labels(segment, length)?.into_iter(), channels.word_names());
    labels.map(|(label, bytes)| decode(&label, None, bytes, channels, &names).map(Entry::Sound)).collect()
}

/// The version, and the lengths of the label and the sums.
fn preamble(bytes: &[u8]) -> Option<(u32, usize, usize)> {
    let (version, rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (label, rest) = rest.split_first_chunk()?;
    let sums = u64::from_le_bytes(*rest.first_chunk()?);
    Some((u32::from_le_bytes(*version), u32::from_le_bytes(*label) as usize, sums as usize))
}

/// The version, label and sums of the record that `bytes` starts with, if its checksum holds.
fn verify(bytes: &[u8]) -> Option<(u32, &[u8], &[u8])> {
    let (version, label, sums) = preamble(bytes)?;
    let (label, rest) = bytes[PREAMBLE..].split_at_checked(label)?;
    let (sums, rest) = rest.split_at_checked(sums)?;
    let sound = blake3::hash(&bytes[..bytes.len() - rest.len()]) == *rest.first_chunk::<CHECKSUM>()?;
    sound.then_some((version, label, sums))
}

fn decode(label: &[u8], sums: Option<&[u8]>, bytes: usize, wanted: Channels, names: &[String]) -> Option<Record> {
    let Label { origin, tile: id, samples, stops, contributors, skipped, channels, .. } =
        serde_json::from_slice(label).ok()?;
    let grid = origin.grid;
    if grid.tile_size == 0 || grid.pixels() > u64::from(u32::MAX) || id.0 >= grid.tile_count() {
        return None;
    }
    let count = if samples.is_empty() || sums.is_none() { 0 } else { grid.rect(id).pixels() };
    let mut sums = sums.unwrap_or_default();
    let mut pixels = vec![Block::default(); count * names.len() / BLOCK_WORDS];
    let mut unread: Vec<_> = names.iter().map(Some).collect();
    for (name, width) in channels {
        let plane = sums.split_off(..count * Some(width).filter(|&width| width <= 8)?)?;
        let Some(channel) = unread.iter().position(|known| *known == Some(&name)) else { continue };
        unread[channel] = None;
        for (pixel, word) in pixels.as_flattened_mut().chunks_exact_mut(names.len()).zip(plane.chunks(width.max(1))) {
            pixel[channel] = word.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        }
    }
    let tile = Tile { samples, stops, contributors, skipped, pixels: TileBlocks::new(wanted, &pixels) };
    unread.iter().all(Option::is_none).then_some(Record { origin, id, tile, bytes })
}
