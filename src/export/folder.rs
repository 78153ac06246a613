//! The files of an export. Each is whole once it has its name, so an exporter may be adding to them meanwhile.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::arrays::{self, Array, Arrays};
use super::error::{Error, Result, damaged, parse, unreadable};
use super::frame::{Frame, Summary};
use super::header::Header;

const FORMAT: &str = "tilefarm-export";
const VERSION: u64 = 1;

type Record = Map<String, Value>;

#[derive(Clone, Debug)]
pub struct Export {
    pub folder: PathBuf,
    pub header: Header,
}

impl Export {
    /// The file that every export has, in its folder.
    pub const HEADER: &str = "export.json";

    pub fn open(folder: &Path) -> Result<Export> {
        let path = folder.join(Self::HEADER);
        let foreign = || Error(format!("{} is not an export; make one with `tilefarm export`", folder.display()));
        let header = read_record(&path, foreign)?;
        if header.get("format").and_then(Value::as_str) != Some(FORMAT) {
            return Err(foreign());
        }
        if let Some(version) = header.get("version").and_then(Value::as_u64).filter(|&version| version > VERSION) {
            return Err(Error(format!(
                "{} is an export of version {version}, and this tilefarm reads up to {VERSION}; upgrade tilefarm",
                folder.display()
            )));
        }
        Ok(Export { folder: folder.to_owned(), header: parse(path.display(), header.into())? })
    }

    /// The frames that it holds by now, in order.
    pub fn frames(&self) -> Result<Vec<i32>> {
        let folder = self.folder.join("frames");
        let entries = match fs::read_dir(&folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries.map_err(|cause| unreadable(&folder, &cause))?,
        };
        let number = |entry: &fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok();
        let mut frames: Vec<i32> = entries.iter().filter_map(number).collect();
        frames.sort_unstable();
        Ok(frames)
    }

    pub fn frame_path(&self, frame: i32) -> PathBuf {
        self.folder.join("frames").join(format!("{frame}.json"))
    }

    pub fn has_frame(&self, frame: i32) -> bool {
        self.frame_path(frame).is_file()
    }

    /// Whether a frame's record and packs are all there, as after a copy that was not cut short. It checks no hash.
    pub fn has_whole_frame(&self, frame: i32) -> bool {
        let is_whole = |name: &String| arrays::is_whole_pack(&arrays::pack_path(&self.folder, name));
        self.summary(frame).is_ok_and(|summary| summary.packs.keys().all(is_whole))
    }

    /// Reads no pack.
    pub fn summary(&self, frame: i32) -> Result<Summary> {
        parse(self.frame_path(frame).display(), self.record(frame)?.into())
    }

    pub fn frame(&self, frame: i32) -> Result<Frame> {
        let (record, arrays) = self.with_sections(frame)?;
        Frame::from_json(record.into(), arrays)
    }

    /// Reads every array of a frame, and checks its hash.
    pub fn verify(&self, frame: i32) -> Result<()> {
        let (record, arrays) = self.with_sections(frame)?;
        let (mut unvisited, mut found) = (record.values().collect::<Vec<_>>(), HashSet::new());
        while let Some(value) = unvisited.pop() {
            match value {
                Value::Object(fields) if fields.contains_key("hash") && fields.contains_key("count") => {
                    found.extend(Array::deserialize(value))
                }
                Value::Object(fields) => unvisited.extend(fields.values()),
                Value::Array(items) => unvisited.extend(items),
                _ => {}
            }
        }
        found.iter().try_for_each(|array| arrays.read::<u8>(array).map(drop))
    }

    fn with_sections(&self, frame: i32) -> Result<(Record, Arrays)> {
        let (path, mut record) = (self.frame_path(frame), self.record(frame)?);
        let mut take = |key| record.remove(key).ok_or_else(|| damaged(path.display(), format!("it has no `{key}`")));
        let arrays = Arrays::in_packs(&self.folder, &path, parse(path.display(), take("packs")?)?)?;
        let sections: BTreeMap<String, Array> = parse(path.display(), take("sections")?)?;
        for (name, array) in sections {
            let section = serde_json::from_slice(&arrays.read::<u8>(&array)?);
            let section = section.map_err(|fault| damaged(path.display(), format!("`{name}`: {fault}")))?;
            record.insert(name, section);
        }
        Ok((record, arrays))
    }

    fn record(&self, frame: i32) -> Result<Record> {
        let path = self.frame_path(frame);
        let record = read_record(&path, || {
            let folder = self.folder.display();
            Error(format!("{folder} does not hold frame {frame}; add it with `tilefarm export --frames {frame}`"))
        })?;
        if record.get("frame").and_then(Value::as_i64) != Some(frame.into()) {
            return Err(damaged(path.display(), format!("it is not the record of frame {frame}")));
        }
        Ok(record)
    }
}

fn read_record(path: &Path, absent: impl FnOnce() -> Error) -> Result<Record> {
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|fault| damaged(path.display(), fault)),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Err(absent()),
        Err(cause) => Err(unreadable(path, &cause)),
    }
}
