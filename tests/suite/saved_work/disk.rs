//! Reading checkpoints and stamps by docs/formats.md alone, so that tilefarm is not its own witness.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Studio, files_under};

/// What a checkpoint or a shard holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Saved {
    pub fingerprint: String,
    /// The ranges of each tile.
    pub tiles: BTreeMap<u64, Vec<[u64; 2]>>,
}

impl Saved {
    pub fn count(&self, tile: u64) -> u64 {
        self.tiles.get(&tile).into_iter().flatten().map(|[start, end]| end - start).sum()
    }

    pub fn end(&self) -> u64 {
        self.tiles.values().flatten().map(|[_, end]| *end).max().unwrap_or(0)
    }
}

/// By folder. No run may be writing there.
pub fn saved(studio: &Studio) -> BTreeMap<PathBuf, Saved> {
    let mut segments = files_under(&studio.path("output/.checkpoints"));
    segments.retain(|path| path.extension().is_some_and(|it| it == "tiles"));
    segments.sort();
    let mut found: BTreeMap<_, Saved> = BTreeMap::new();
    for segment in segments {
        let (bytes, saved) = (fs::read(&segment).unwrap(), found.entry(segment.parent().unwrap().into()).or_default());
        let mut rest = &bytes[..];
        while let Some(head) = rest.split_off(..24) {
            let label = rest.split_off(..u32::from_le_bytes(head[12..16].try_into().unwrap()) as usize).unwrap();
            rest = &rest[u64::from_le_bytes(head[16..].try_into().unwrap()) as usize + 32..];
            let label: Value = serde_json::from_slice(label).unwrap();
            saved.fingerprint = label["fingerprint"].as_str().unwrap().into();
            let ranges = serde_json::from_value(label["samples"].clone()).unwrap();
            saved.tiles.insert(label["tile"].as_u64().unwrap(), ranges);
        }
    }
    found
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub fingerprint: String,
    pub samples: u64,
    pub is_even: bool,
}

/// That of an EXR or a JPEG, which must be whole.
pub fn stamp(image: &[u8]) -> Stamp {
    const OPENING: &[u8] = br#"{"seal":""#;
    let start = image.windows(OPENING.len()).position(|bytes| bytes == OPENING).expect("a stamp");
    let text: Value = serde_json::Deserializer::from_slice(&image[start..]).into_iter().next().unwrap().unwrap();
    let mut blank = image.to_vec();
    blank[start + OPENING.len()..][..48].fill(b'0');
    assert_eq!(text["seal"], format!("{:016x}{:.32}", image.len(), blake3::hash(&blank).to_hex().as_str()));
    Stamp {
        fingerprint: text["fingerprint"].as_str().unwrap().into(),
        samples: text["samples"].as_u64().unwrap(),
        is_even: text["most_samples"].is_null(),
    }
}

/// Starts a render that could never finish, and kills it once it has saved.
pub fn kill_after_saving(studio: &Studio, arguments: &str) {
    let endless = "--samples 16000000 --threads 1 --checkpoint-every 20ms --launch-samples 4000";
    let mut running = studio.start_render(&format!("{arguments} {endless}"));
    running.wait_for("checkpoint");
    running.kill();
}
