//! The export that `tilefarm export` writes, for machines that have no exporter.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::{ErrorKind, Result};
use super::service::{Exporter, Request, Watch};
use super::survey::{Inputs, Survey};
use crate::export::{Export, Options};
use crate::film::Fingerprint;
use crate::storage::{self, Context, Lock};

const LABEL: &str = "job.json";

/// What an export stands for. One that an exporter wrote by itself has none.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Label {
    /// The [`Inputs::content`] of its source, so that the two have the same finished frames.
    pub content: Fingerprint,
    /// Those that were asked for. It may not hold them all yet, and it holds the reference frame besides.
    pub frames: BTreeSet<i32>,
    options: Options,
}

impl Label {
    /// The files of an export that are written anew when its source has changed.
    pub fn files(folder: &Path) -> Vec<PathBuf> {
        [Export::HEADER, LABEL].map(|name| folder.join(name)).into()
    }

    pub fn of(folder: &Path) -> Result<Option<Label>> {
        let path = folder.join(LABEL);
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == NotFound => return Ok(None),
            read => read.context("read", &path).map_err(|error| ErrorKind::Input.because(error))?,
        };
        let damaged = |fault| format!("{}: {fault}; remove the export, and export again", path.display());
        serde_json::from_slice(&bytes).map(Some).map_err(|fault| ErrorKind::Input.because(damaged(fault)))
    }
}

/// An export that this process alone adds to.
pub struct Writer {
    exporter: Exporter,
    inputs: Inputs,
    export: Export,
    /// The reference frame, and then those that were asked for.
    pub frames: Vec<i32>,
    /// Whether it held frames of the source as it was before, or with other options, which are now gone.
    pub was_stale: bool,
    _lock: Lock,
}

impl Writer {
    pub fn open(request: Request, survey: &Survey, folder: &Path, frames: &[i32], watch: Watch) -> Result<Writer> {
        refuse_other_content(&request.source, folder)?;
        let lock = folder.join("job.lock");
        let busy = || format!("{} is writing {}", Lock::holder(&lock).unwrap_or_default(), folder.display());
        let _lock = Lock::try_acquire(&lock)?.ok_or_else(|| ErrorKind::Interrupted.because(busy()))?;
        let inputs = survey.inputs()?;
        let mut label =
            Label { content: inputs.content.into(), frames: BTreeSet::new(), options: request.options.clone() };
        let earlier = Label::of(folder)?.filter(|it| (it.content, &it.options) == (label.content, &label.options));
        let was_stale = earlier.is_none() && folder.join(Export::HEADER).exists();
        if earlier.is_none() {
            // In this order, so that no frame is ever there under another source's label.
            ["frames", LABEL, "packs", Export::HEADER]
                .iter()
                .try_for_each(|name| storage::remove(&folder.join(name)))?;
        }
        let hash = survey.header.source.hash.clone().unwrap_or_default();
        let mut exporter = Exporter::new(request, hash, folder.to_owned());
        if !folder.join(Export::HEADER).exists() {
            exporter.open(watch)?;
        }
        label.frames.extend(earlier.iter().flat_map(|it| &it.frames).chain(frames));
        if earlier.as_ref() != Some(&label) {
            storage::write(&folder.join(LABEL), &[serde_json::to_vec(&label).expect("a label is plain data")])?;
        }
        let reference = survey.reference_frame();
        let frames =
            [reference].into_iter().chain(frames.iter().copied().filter(|&frame| frame != reference)).collect();
        Ok(Writer { exporter, inputs, export: Export::open(folder)?, frames, was_stale, _lock })
    }

    /// False if the frame was there already.
    pub fn add(&mut self, frame: i32, watch: Watch) -> Result<bool> {
        let is_new = !self.export.has_whole_frame(frame);
        if is_new {
            self.exporter.export(frame, watch)?;
        }
        // One that is there may be the last of a run that was killed before this check.
        if let Err(changed) = self.inputs.check(&self.export.summary(frame)?.files) {
            storage::remove(&self.export.frame_path(frame))?;
            return Err(changed);
        }
        Ok(is_new)
    }
}

/// Only an export of a file of the same name is ever replaced.
fn refuse_other_content(source: &Path, folder: &Path) -> Result<()> {
    let refuse =
        |what: String| Err(ErrorKind::Input.because(format!("{} {what}; choose another name", folder.display())));
    if folder.join(Export::HEADER).exists() {
        let theirs = Export::open(folder)?.header.source.path;
        return match theirs.file_name() == source.file_name() {
            true => Ok(()),
            false => refuse(format!("is an export of {}", theirs.display())),
        };
    }
    // A run that was killed early leaves its locks and empty folders.
    let is_ours = |name: &String| {
        name.starts_with('.')
            || name.contains("lock")
            || fs::read_dir(folder.join(name)).is_ok_and(|it| it.count() == 0)
    };
    match !folder.is_file() && storage::list(folder)?.iter().all(is_ours) {
        true => Ok(()),
        false => refuse("is there already, and is not an export".into()),
    }
}
