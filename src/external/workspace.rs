//! Where one run's exporters write their frames, until each is kept beside its checkpoint.

use std::path::Path;

use super::crew::Crew;
use super::error::Result;
use super::kept;
use super::scratch::Scratch;
use super::service::{Request, Watch};
use super::survey::Inputs;
use crate::export::Export;
use crate::storage;

pub struct Workspace {
    /// It comes first, so that the exporters have ended before their folders are removed.
    crew: Crew,
    inputs: Inputs,
    /// The frame that describes the whole shot. Every kept export has it too, so that it resumes without the exporter.
    reference: Option<(Export, i32)>,
    scratch: Scratch,
}

impl Workspace {
    /// `scratch` should be on the disk of the kept exports.
    pub fn new(request: Request, inputs: Inputs, scratch: Scratch) -> Workspace {
        let hash = inputs.files.get(&request.source).cloned().flatten().unwrap_or_default();
        Workspace { crew: Crew::new(request, hash, scratch.path()), inputs, reference: None, scratch }
    }

    /// Takes the reference frame from the export in `kept` if that is given, and else from the exporter.
    pub fn reference(&mut self, frame: i32, kept: Option<&Path>, watch: Watch) -> Result<Export> {
        let from = kept.map_or_else(|| self.export(frame, watch), |folder| kept::verify(folder, frame))?;
        let own = kept::publish(&self.scratch.path().join("reference.tfscene"), &[(&from, frame)], &self.scratch)?;
        self.reference = Some((own.clone(), frame));
        Ok(own)
    }

    /// The frame's export in `folder`. If there is none, the exporter makes one, which goes there if `keeps` is set and no
    /// other run has come first. With `is_still`, the reference frame serves for itself, as many times as it is asked for.
    pub fn fetch(&mut self, frame: i32, folder: &Path, keeps: bool, is_still: bool, watch: Watch) -> Result<Export> {
        if folder.exists() {
            match kept::verify(folder, frame) {
                Ok(kept) => return Ok(kept),
                Err(damage) if keeps => {
                    (watch.warn)(format!("frame {frame} is exported again: {damage}"));
                    storage::remove(folder)?;
                }
                Err(_) => {}
            }
        }
        if let Some((export, _)) = self.reference.as_ref().filter(|(_, own)| is_still && *own == frame) {
            return if keeps { kept::publish(folder, &[(export, frame)], &self.scratch) } else { Ok(export.clone()) };
        }
        let export = self.export(frame, watch)?;
        forget_all_but(&export, frame)?;
        let reference = self.reference.iter().map(|(export, frame)| (export, *frame));
        let frames: Vec<_> = [(&export, frame)].into_iter().chain(reference).collect();
        if keeps { kept::publish(folder, &frames, &self.scratch) } else { Ok(export) }
    }

    /// Has the exporters work on the next frames while the devices render others. Without any, they end.
    pub fn look_ahead(&mut self, next: &[i32]) {
        self.crew.look_ahead(next);
    }

    fn export(&mut self, frame: i32, watch: Watch) -> Result<Export> {
        let export = self.crew.export(frame, watch)?;
        self.inputs.check(&export.summary(frame)?.files)?;
        Ok(export)
    }
}

/// The next frame can share what this one has, and a long shot must not fill the disk.
fn forget_all_but(export: &Export, frame: i32) -> Result<()> {
    for other in export.frames()?.into_iter().filter(|&other| other != frame) {
        storage::remove(&export.frame_path(other))?;
    }
    let needed = kept::packs_of(export, frame)?;
    let packs = storage::list(&export.folder.join("packs"))?.into_iter().map(|name| Path::new("packs").join(name));
    Ok(packs.filter(|pack| !needed.contains(pack)).try_for_each(|pack| storage::remove(&export.folder.join(pack)))?)
}
