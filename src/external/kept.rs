//! Small exports that are put together from the frames of others. Their files are hard links, so that a mesh that many
//! frames share is on disk once, and goes with the last of them.

use std::fs::{self, File};
use std::io::ErrorKind::{AlreadyExists, DirectoryNotEmpty};
use std::path::{Path, PathBuf};

use super::error::Result;
use super::scratch::Scratch;
use crate::export::Export;
use crate::storage::{self, Context};

/// Makes `folder` an export of these frames, unless another run has come first, and gives whichever is there.
///
/// The first frame's export gives the header, and the first of two frames with one number counts.
pub fn publish(folder: &Path, frames: &[(&Export, i32)], scratch: &Scratch) -> Result<Export> {
    let draft = scratch.path().join("draft");
    storage::remove(&draft)?;
    for &(export, frame) in frames {
        let record = Path::new("frames").join(format!("{frame}.json"));
        if !draft.join(&record).exists() {
            for name in packs_of(export, frame)?.into_iter().chain([record, Export::HEADER.into()]) {
                link(&export.folder.join(&name), &draft.join(&name))?;
            }
        }
    }
    for inner in [draft.join("packs"), draft.join("frames"), draft.clone()] {
        // Some file systems cannot sync a folder.
        File::open(inner).and_then(|inner| inner.sync_all()).ok();
    }
    match storage::make_folder(storage::folder_of(folder)).and_then(|()| fs::rename(&draft, folder)) {
        Err(cause) if matches!(cause.kind(), AlreadyExists | DirectoryNotEmpty) => storage::remove(&draft)?,
        renamed => renamed.context("write", folder)?,
    }
    // Whoever finishes the frame removes it.
    [folder, &folder.join("packs"), &folder.join("frames")].into_iter().for_each(storage::share);
    Ok(Export::open(folder)?)
}

/// Opens an export, if every byte that the frame needs is sound. One that is not would block its frame for ever.
pub fn verify(folder: &Path, frame: i32) -> Result<Export> {
    let export = Export::open(folder)?;
    export.verify(frame)?;
    Ok(export)
}

/// The packs that a frame needs, from the export's folder.
pub(super) fn packs_of(export: &Export, frame: i32) -> Result<Vec<PathBuf>> {
    Ok(export.summary(frame)?.packs.into_keys().map(|name| Path::new("packs").join(format!("{name}.pack"))).collect())
}

/// SMB and exFAT have no hard links, so there it is a copy.
fn link(from: &Path, to: &Path) -> storage::Result<()> {
    if to.exists() {
        return Ok(());
    }
    let copy = |_| fs::copy(from, to).and_then(|_| File::open(to)?.sync_all());
    fs::create_dir_all(storage::folder_of(to)).and_then(|()| fs::hard_link(from, to).or_else(copy)).context("write", to)
}
