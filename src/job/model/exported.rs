//! Loading the scene of a `.blend` or of an export.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Job;
use super::external::{External, ExternalKind};
use crate::export::{Export, Frame};
use crate::external::portable::Label;
use crate::external::{self, ErrorKind, Scratch, Survey, Watch, Workspace};
use crate::scene::settings::Settings;
use crate::scene::{self, Notice, StagedScene};

/// Gives a scene its frames, from whichever export it has been pointed at.
#[derive(Clone)]
pub struct FrameSupply {
    reference: i32,
    dependencies: Vec<PathBuf>,
    current: Arc<Mutex<Current>>,
}

struct Current {
    export: Export,
    /// Packing a frame asks for it several times.
    latest: Option<Arc<Frame>>,
    /// Whose export it is, if nobody else looks after that.
    _owner: Option<Workspace>,
}

impl FrameSupply {
    /// `export` holds the frame `reference`, from which all that holds for the whole shot is taken.
    pub fn new(export: Export, reference: i32, dependencies: Vec<PathBuf>) -> FrameSupply {
        let current = Arc::new(Mutex::new(Current { export, latest: None, _owner: None }));
        FrameSupply { reference, dependencies, current }
    }

    /// For an export that is a job's scene.
    pub fn of_export(external: &External) -> external::Result<FrameSupply> {
        let folder = &external.request.source;
        let (export, saved_at) = (Export::open(folder)?, Survey::of_export(folder)?.reference_frame());
        let is_whole = export.has_frame(saved_at) || Label::of(folder)?.is_some();
        let reference = if is_whole { saved_at } else { export.frames()?.first().copied().unwrap_or(saved_at) };
        Ok(FrameSupply::new(export, reference, vec![folder.clone()]))
    }

    pub fn point_at(&self, export: Export) {
        let mut current = self.current();
        (current.export, current.latest) = (export, None);
    }

    pub fn export(&self) -> Export {
        self.current().export.clone()
    }

    pub fn reference(&self) -> i32 {
        self.reference
    }

    fn current(&self) -> MutexGuard<'_, Current> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl scene::Frames for FrameSupply {
    fn frame(&self, number: i32) -> Result<Arc<Frame>, scene::Error> {
        let mut current = self.current();
        let known = current.latest.take().filter(|frame| frame.frame == number);
        let frame = known.map_or_else(|| current.export.frame(number).map(Arc::new), Ok)?;
        Ok(Arc::clone(current.latest.insert(frame)))
    }

    fn first(&self) -> i32 {
        self.reference
    }

    fn version(&self) -> [u32; 2] {
        let version = self.current().export.header.application_version.clone();
        let mut parts = version.split('.').map(|part| part.parse().unwrap_or(0));
        [(); 2].map(|()| parts.next().unwrap_or(0))
    }

    fn dependencies(&self) -> Vec<PathBuf> {
        self.dependencies.clone()
    }
}

impl External {
    /// Of a source, which must still be the one whose settings the job has.
    pub fn survey(&self, watch: Watch) -> external::Result<Survey> {
        let survey = Survey::of(&self.request, &self.records, watch)?;
        if survey.header.source.hash == self.hash { Ok(survey) } else { Err(external::changed(&self.request.source)) }
    }

    /// For a look at the scene, and not for a run: of a source it has only the reference frame, and `also`.
    pub fn supply(&self, also: Option<i64>) -> external::Result<FrameSupply> {
        if self.kind == ExternalKind::Export {
            return FrameSupply::of_export(self);
        }
        let survey = self.survey(Watch::default())?;
        let (inputs, reference) = (survey.inputs()?, survey.reference_frame());
        let dependencies = inputs.present();
        let (scratch, watch) = (Scratch::temporary()?, Watch::default());
        let folder = scratch.path().join("look.tfscene");
        let mut workspace = Workspace::new(self.request.clone(), inputs, scratch);
        let supply = FrameSupply::new(workspace.reference(reference, None, watch)?, reference, dependencies);
        if let Some(frame) = also {
            supply.point_at(workspace.fetch(frame as i32, &folder, true, false, watch)?);
        }
        workspace.look_ahead(&[]);
        supply.current()._owner = Some(workspace);
        Ok(supply)
    }
}

impl Job {
    pub fn load_exported(&self, supply: FrameSupply) -> external::Result<StagedScene> {
        let bad = |error: scene::Error| ErrorKind::Input.because(error);
        let foreseen: Vec<_> = supply.current().export.header.notices.iter().map(Notice::from).collect();
        let settings = Settings { looks: self.looks()?, ..self.scene_settings() };
        let mut scene = scene::load_exported(Box::new(supply), settings).map_err(bad)?;
        scene.add_notices(
            foreseen.into_iter().chain(self.external.iter().flat_map(|external| external.notices.clone())),
        );
        self.admit(&scene.summary().notices).map_err(bad)?;
        Ok(scene)
    }

    /// Refuses an export that lacks one of the job's frames.
    pub fn check_exported_frames(&self) -> external::Result<()> {
        let Some(external) = self.external.as_ref().filter(|external| external.kind == ExternalKind::Export) else {
            return Ok(());
        };
        let export = Export::open(&external.request.source)?;
        let shown = self.shown_frames();
        let lacking = shown.iter().filter(|&frame| !export.has_whole_frame(frame as i32));
        let Some(lacking) = super::Frames::of(lacking) else { return Ok(()) };
        let cure = format!("copy it again, or add them with `tilefarm export --frames={lacking}`");
        let folder = export.folder.display();
        Err(ErrorKind::Input.because(format!("{folder} lacks frames {lacking}, or parts of them; {cure}")))
    }

    /// Refuses a scene that lacks what the job will not do without.
    pub fn admit(&self, notices: &[Notice]) -> Result<(), scene::Error> {
        // The readers of other formats refuse a missing file themselves, since they know where it is named.
        self.admit_from(self.external.is_some(), notices)
    }

    pub(super) fn admit_from(&self, is_exported: bool, notices: &[Notice]) -> Result<(), scene::Error> {
        let refusal = |notice: &Notice| match notice {
            Notice::Missing(what) if is_exported && !self.shot.skips_missing_textures => {
                Some((what.clone(), "`missing_textures: skip`"))
            }
            Notice::Unsupported(what) if self.refuses_unsupported => Some((what.clone(), "`unsupported: warn`")),
            _ => None,
        };
        let line = |(what, key)| format!("{}: {what}; set {key} to render without it", self.name);
        let lines: Vec<_> = notices.iter().filter_map(refusal).map(line).collect();
        if lines.is_empty() { Ok(()) } else { Err(scene::Error(lines.join("\n"))) }
    }
}
