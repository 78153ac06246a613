//! The exports behind a job whose scene is Blender's: which one each frame is rendered from, and when Blender must run.

use std::path::PathBuf;
use std::sync::Arc;

use blake3::Hash;

use super::spec::checkpoint_spec;
use crate::blender::portable::Label;
use crate::blender::{ErrorKind, Inputs, Result, Scratch, Survey, Watch, Workspace};
use crate::checkpoint::{self, Key};
use crate::export::{self, NoticeKind};
use crate::identity::Fingerprinter;
use crate::job::{Blend, BlendKind, FrameSupply, Job};
use crate::scene::{self, Notice, StagedScene};

pub struct Exports {
    job: Arc<Job>,
    pub fingerprinter: Arc<Fingerprinter>,
    pub dependencies: Vec<PathBuf>,
    /// That of a `.blend` is made when its scene is first needed.
    supply: Option<FrameSupply>,
    file: Option<BlendFile>,
}

struct BlendFile {
    blend: Blend,
    survey: Survey,
    inputs: Inputs,
    workspace: Option<Workspace>,
}

fn bad(error: scene::Error) -> crate::blender::Error {
    ErrorKind::Input.because(error)
}

/// Frames that Blender cannot have are refused as the job is read.
fn number(frame: i64) -> i32 {
    frame as i32
}

impl Exports {
    /// It starts no Blender for a file that has been surveyed.
    pub fn new(job: Arc<Job>, blend: &Blend) -> Result<Exports> {
        if blend.kind == BlendKind::Export {
            let supply = FrameSupply::of_export(blend)?;
            let (label, export, reference) = (Label::of(&blend.request.source)?, supply.export(), supply.reference());
            let content = move |frame: i64| match &label {
                Some(label) => Ok(Hash::from(label.content.0)),
                None => Ok(blake3::hash(
                    (export.summary(number(frame))?.hash + &export.summary(reference)?.hash).as_bytes(),
                )),
            };
            let fingerprinter = Arc::new(Fingerprinter::of_blend(Arc::clone(&job), content).map_err(bad)?);
            let dependencies = Label::files(&blend.request.source);
            return Ok(Exports { job, fingerprinter, dependencies, supply: Some(supply), file: None });
        }
        let survey = blend.survey(Watch::default())?;
        let inputs = survey.inputs()?;
        let (content, dependencies) = (inputs.content, inputs.present());
        let fingerprinter = Arc::new(Fingerprinter::of_blend(Arc::clone(&job), move |_| Ok(content)).map_err(bad)?);
        let file = Some(BlendFile { blend: blend.clone(), survey, inputs, workspace: None });
        Ok(Exports { job, fingerprinter, dependencies, supply: None, file })
    }

    /// Of a `.blend`, whose scene is worth doing without.
    pub fn is_lazy(&self) -> bool {
        self.file.is_some()
    }

    /// What an earlier run of the same picture had to say.
    pub fn recorded_notices(&self) -> Option<Vec<Notice>> {
        let file = self.file.as_ref()?;
        let recorded = file.survey.notices(self.fingerprinter.of_frame(0).ok()?)?;
        Some(recorded.iter().map(Notice::from).chain(file.blend.notices.iter().cloned()).collect())
    }

    pub fn record_notices(&mut self, notices: &[Notice]) {
        let recorded = |notice: &Notice| export::Notice {
            kind: match notice {
                Notice::Info(_) => NoticeKind::Info,
                Notice::Warning(_) => NoticeKind::Warning,
                Notice::Unsupported(_) => NoticeKind::Unsupported,
                Notice::Missing(_) => NoticeKind::Missing,
            },
            message: notice.message().into(),
        };
        if let (Some(BlendFile { blend, survey, .. }), Ok(picture)) = (&mut self.file, self.fingerprinter.of_frame(0)) {
            let of_scene = notices.iter().filter(|notice| !blend.notices.contains(notice));
            survey.remember(picture, of_scene.map(recorded).collect(), &blend.records);
        }
    }

    /// `kept` are the folders in which the job's frames may have exports.
    pub fn load_scene(&mut self, kept: Vec<PathBuf>, watch: Watch) -> Result<StagedScene> {
        if let Some(BlendFile { blend, survey, inputs, workspace }) = &mut self.file {
            // A job that only reads its checkpoints may not be allowed to write beside them.
            let scratch = Scratch::new(&self.job.checkpoint.dir).or_else(|_| Scratch::temporary())?;
            let workspace = workspace.insert(Workspace::new(blend.request.clone(), inputs.clone(), scratch));
            let (mut reference, others) = (survey.reference_frame(), self.job.frames.iter().map(number));
            let mut found =
                match kept.iter().find_map(|folder| workspace.reference(reference, Some(folder), watch).ok()) {
                    Some(export) => Ok(export),
                    None => workspace.reference(reference, None, watch),
                };
            // One frame that Blender cannot evaluate must not cost all the others.
            if let Some(fault) = found.as_ref().err().filter(|error| error.kind == ErrorKind::Fault)
                && let Some(other) = others.into_iter().find(|&other| other != reference)
            {
                (watch.warn)(format!("{fault}; frame {other} stands for the shot in its place"));
                (reference, found) = (other, workspace.reference(other, None, watch));
            }
            self.supply = Some(FrameSupply::new(found?, reference, self.dependencies.clone()));
        }
        self.job.load_exported(self.supply.clone().expect("an export has one from the start"))
    }

    pub fn kept_folder(&self, key: Key) -> PathBuf {
        checkpoint::kept_export(&checkpoint_spec(&self.job, key))
    }

    /// Points the scene at the frame's export. One that is new is kept beside the checkpoint if this run holds that.
    pub fn fetch(&mut self, key: Key, is_claimed: bool, watch: Watch) -> Result<()> {
        let folder = self.kept_folder(key);
        if let (Some(BlendFile { workspace: Some(workspace), survey, inputs, blend }), Some(supply)) =
            (&mut self.file, &self.supply)
        {
            let export = workspace.fetch(number(key.frame), &folder, is_claimed, watch)?;
            survey.note_files(export.summary(number(key.frame))?.files, inputs, &blend.records);
            supply.point_at(export);
        }
        Ok(())
    }

    /// Sets Blender to work on the frame that will be wanted next, or ends it if there is none.
    pub fn look_ahead(&mut self, next: Option<Key>) {
        let is_kept = next.is_some_and(|key| self.kept_folder(key).exists());
        if let Some(BlendFile { workspace: Some(workspace), .. }) = self.file.as_mut().filter(|_| !is_kept) {
            workspace.look_ahead(next.map(|key| number(key.frame)));
        }
    }
}
