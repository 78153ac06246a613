//! The MaterialX files that a job's `materials` name. Each is read as a scene is, by an exporter or from an export.

use std::sync::Arc;

use blake3::Hash;

use super::{External, ExternalKind, Job};
use crate::export::Options;
use crate::external::portable::Label;
use crate::external::{ErrorKind, Result, Survey, Watch};
use crate::scene::settings::LookSetting;
use crate::scene::{Frames, Look};

impl Job {
    /// One for each of `materials`.
    pub(super) fn looks(&self) -> Result<Vec<Option<Arc<Look>>>> {
        let read = |setting: &LookSetting| {
            let (external, content) = self.open_look(setting)?;
            let supply = external.supply(None)?;
            let look =
                supply.frame(supply.first()).and_then(|it| Look::read(&it, setting, content, supply.dependencies()));
            let look = look.map_err(|error| ErrorKind::Input.because(format!("{}: {error}", self.name)))?;
            self.admit_from(true, &look.notices).map_err(|error| ErrorKind::Input.because(error))?;
            Ok(Arc::new(look))
        };
        self.shot.materials.iter().map(|change| change.materialx.as_ref().map(read).transpose()).collect()
    }

    /// Of each, with its images. It starts no exporter for a file that has been surveyed.
    pub fn look_contents(&self) -> Result<Vec<Hash>> {
        let settings = self.shot.materials.iter().flat_map(|change| &change.materialx);
        settings.map(|setting| Ok(self.open_look(setting)?.1)).collect()
    }

    fn open_look(&self, LookSetting { file, .. }: &LookSetting) -> Result<(External, Hash)> {
        let kind = ExternalKind::of(file).unwrap_or(ExternalKind::File);
        let mut external = External::new(kind, file.clone(), Options::default(), self.checkpoint.dir.clone());
        if kind == ExternalKind::Export {
            let unlabelled = || ErrorKind::Input.because(format!("{}: make it with `tilefarm export`", file.display()));
            return Ok((external, Label::of(file)?.ok_or_else(unlabelled)?.content.0.into()));
        }
        let survey = Survey::of(&external.request, &external.records, Watch::default())?;
        external.hash.clone_from(&survey.header.source.hash);
        Ok((external, survey.inputs()?.content))
    }
}
