//! What a source says of itself as a whole: its settings, and the files that it uses.
//!
//! Only the exporter can tell, so the answer is recorded. It holds for as long as the file and its libraries are the same,
//! and none of the other files has come or gone.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contents;
use super::error::{ErrorKind, Result};
use super::program;
use super::scratch::Scratch;
use super::service::{self, Exporter, Request, Watch};
use crate::export::{self, Export, FileKind, Header, Notice, Options, StageOptions};
use crate::film::Fingerprint;
use crate::storage::{self, Context, places};

const VERSION: u32 = 1;
const FOLDER: &str = ".surveys";
/// Each may be a megabyte, with its view transform.
const MOST_CACHED: usize = 200;

/// docs/formats.md describes it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
struct Record {
    version: u32,
    exporter: String,
    /// Which Blender it was, if the file is of a later one. Another may read more of it.
    #[serde(default)]
    outdated_blender: Option<String>,
    header: Value,
    /// What loading the scene had to say, for each picture that has been made of it.
    notices: BTreeMap<String, Vec<Notice>>,
    /// The files that frames have read and the header did not foresee, each with the hash that it had at first.
    late_files: BTreeMap<PathBuf, Option<String>>,
}

#[derive(Clone, Debug)]
pub struct Survey {
    pub header: Header,
    record: Record,
}

/// The files of a source as they stand.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// The hash of all that decides what the exporter evaluates. It leaves out paths and file times.
    pub content: blake3::Hash,
    /// With `None` for one that is missing.
    pub files: BTreeMap<PathBuf, Option<String>>,
}

impl Survey {
    /// Starts the exporter, unless there is a record in `records` or in the user's cache.
    pub fn of(request: &Request, records: &Path, watch: Watch) -> Result<Survey> {
        if let Some(survey) = Survey::recorded(request, records) {
            return Ok(survey);
        }
        // One that has the file open already has the libraries as they were.
        service::dismiss_idle();
        let missing = || ErrorKind::Input.because(format!("{}: there is no such file", request.source.display()));
        let (hash, scratch) = (contents::hash(&request.source)?.ok_or_else(missing)?, Scratch::temporary()?);
        let folder = scratch.path().join("survey.tfscene");
        let mut exporter =
            Exporter::new(Request { options: lasting(request), ..request.clone() }, hash, folder.clone());
        exporter.open(watch)?;
        exporter.park();
        let mut survey = Survey::of_export(&folder)?;
        survey.record.outdated_blender =
            program::installation(request.application).filter(|_| survey.header.is_from_later_release);
        survey.save(cache().as_deref());
        cache().iter().for_each(|cache| forget_oldest(&cache.join(FOLDER)));
        Ok(survey)
    }

    pub fn recorded(request: &Request, records: &Path) -> Option<Survey> {
        let (name, exporter) = (record_name(&request.source, &lasting(request)), program::exporter_hash().to_string());
        let read = |folder: PathBuf| {
            let survey = Survey::read(read_record(&folder.join(&name))?).ok()?;
            let is_same = |file: &export::File| match file.kind {
                FileKind::Source | FileKind::Library => contents::hash(&file.path).is_ok_and(|hash| hash == file.hash),
                FileKind::Image | FileKind::Other => file.path.is_file() == file.hash.is_some(),
            };
            let is_replaced =
                |outdated: &String| program::installation(request.application).is_some_and(|now| now != *outdated);
            let is_current = survey.record.exporter == exporter
                && !survey.record.outdated_blender.as_ref().is_some_and(is_replaced)
                && survey.header.files.iter().all(is_same);
            is_current.then_some(survey)
        };
        [records.to_owned()].into_iter().chain(cache()).find_map(read)
    }

    pub fn of_export(folder: &Path) -> Result<Survey> {
        Export::open(folder)?;
        let path = folder.join(Export::HEADER);
        let header = serde_json::from_slice(&fs::read(&path).context("read", &path)?);
        let exporter = program::exporter_hash().to_string();
        let read =
            header.and_then(|header| Survey::read(Record { version: VERSION, exporter, header, ..Record::default() }));
        read.map_err(|fault| ErrorKind::Input.because(format!("{}: {fault}; export it again", path.display())))
    }

    fn read(record: Record) -> serde_json::Result<Survey> {
        Ok(Survey { header: Header::deserialize(&record.header)?, record })
    }

    /// The frame that the file was saved at. What holds for a whole shot is taken from it, whichever frames are rendered.
    pub fn reference_frame(&self) -> i32 {
        self.header.settings.scene.number("frame_current").unwrap_or(1.0) as i32
    }

    pub fn inputs(&self) -> Result<Inputs> {
        let (Header { files, scene, view_layer, options, .. }, late) = (&self.header, &self.record.late_files);
        let paths: Vec<_> = files.iter().map(|file| &file.path).chain(late.keys()).collect();
        let hashes: Vec<_> = paths.par_iter().map(|path| contents::hash(path)).collect::<Result<_>>()?;
        // A late file counts only once it has changed, or finding it would make the earlier frames stale.
        let (foreseen, others) = hashes.split_at(files.len());
        let changed: Vec<_> = others.iter().zip(late.values()).filter(|(now, first)| now != first).collect();
        let fed = serde_json::json!([scene, view_layer, options.trust_scripts, foreseen, changed]).to_string()
            + &of_stage(options);
        let content = blake3::Hasher::new_derive_key("tilefarm blend 1").update(fed.as_bytes()).finalize();
        Ok(Inputs { content, files: paths.into_iter().cloned().zip(hashes).collect() })
    }

    /// Records those of a frame's files that are not among `inputs`.
    pub fn note_files(&mut self, read: Vec<export::File>, inputs: &Inputs, records: &Path) {
        let before = self.record.late_files.len();
        for file in read.into_iter().filter(|file| !inputs.files.contains_key(&file.path)) {
            self.record.late_files.entry(file.path).or_insert(file.hash);
        }
        if self.record.late_files.len() > before {
            self.save(cache().as_deref().into_iter().chain([records]));
        }
    }

    /// `None` unless the scene has been loaded from these very files, and with these settings.
    pub fn notices(&self, picture: Fingerprint) -> Option<&[Notice]> {
        self.record.notices.get(&format!("{picture:.16}")).map(Vec::as_slice)
    }

    /// Records it with `notices`, in `records` as well as in the cache, so that other machines find it.
    pub fn remember(&mut self, picture: Fingerprint, notices: Vec<Notice>, records: &Path) {
        self.record.notices.insert(format!("{picture:.16}"), notices);
        self.save(cache().as_deref().into_iter().chain([records]));
    }

    /// Without a record, the exporter is only asked again. So a folder that cannot be written is no error.
    fn save<'a>(&self, folders: impl IntoIterator<Item = &'a Path>) {
        let name = record_name(&self.header.source.path, &self.header.options);
        for path in folders.into_iter().map(|folder| folder.join(&name)) {
            // Other runs of the same file add to it too.
            let (saved, mut record) = (read_record(&path), self.record.clone());
            if let Some(saved) = saved.as_ref().filter(|saved| saved.header["source"] == record.header["source"]) {
                record.late_files.extend(saved.late_files.clone());
                // What an earlier exporter or application left out may be left out no longer.
                if (&saved.exporter, &saved.outdated_blender) == (&record.exporter, &record.outdated_blender) {
                    record.notices = saved.notices.clone().into_iter().chain(record.notices).collect();
                }
            }
            if saved.as_ref() != Some(&record) {
                storage::write(&path, &[serde_json::to_vec(&record).expect("a record is plain data")]).ok();
            }
        }
    }
}

fn read_record(path: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(path).ok()?).ok().filter(|record: &Record| record.version == VERSION)
}

impl Inputs {
    pub fn present(&self) -> Vec<PathBuf> {
        self.files
            .iter()
            .filter(|(path, hash)| hash.is_some() && contents::udim_set(path).is_none())
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// Fails if a frame was made from files that were changed after these were hashed.
    pub(super) fn check(&self, read: &[export::File]) -> Result<()> {
        let differs = |file: &&export::File| self.files.get(&file.path).is_some_and(|hash| *hash != file.hash);
        read.iter().find(differs).map_or(Ok(()), |file| Err(service::changed(&file.path)))
    }
}

/// The options without those that the header does not depend on.
fn lasting(request: &Request) -> Options {
    Options { shutter: None, neighbours: false, ..request.options.clone() }
}

/// Nothing, for a stage as it is and for a `.blend`.
fn of_stage(options: &Options) -> String {
    if options.stage == StageOptions::default() { String::new() } else { serde_json::json!(options.stage).to_string() }
}

fn cache() -> Option<PathBuf> {
    places::variable("TILEFARM_CACHE_DIR").or_else(places::cache)
}

fn forget_oldest(folder: &Path) {
    let mut records: Vec<_> = storage::list(folder).unwrap_or_default().iter().map(|name| folder.join(name)).collect();
    records.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    records.iter().skip(MOST_CACHED).for_each(|path| _ = storage::remove(path));
}

fn record_name(source: &Path, options: &Options) -> PathBuf {
    let key = serde_json::json!([source.to_string_lossy(), options.scene, options.view_layer, options.trust_scripts]);
    Path::new(FOLDER)
        .join(format!("{:.32}.json", blake3::hash((key.to_string() + &of_stage(options)).as_bytes()).to_hex().as_str()))
}
