//! The exports behind a job whose scene is the exporter's: which one each frame is rendered from, and when the exporter must run.

use std::path::PathBuf;
use std::sync::Arc;

use blake3::Hash;

use super::spec::checkpoint_spec;
use crate::checkpoint::{self, Key};
use crate::export::{self, NoticeKind};
use crate::external::portable::Label;
use crate::external::{ErrorKind, Inputs, Result, Scratch, Survey, Watch, Workspace};
use crate::identity::Fingerprinter;
use crate::job::{External, ExternalKind, FrameSupply, Job};
use crate::scene::{self, Notice, StagedScene};

pub struct Exports {
    job: Arc<Job>,
    pub fingerprinter: Arc<Fingerprinter>,
    pub dependencies: Vec<PathBuf>,
    /// That of a source is made when its scene is first needed.
    supply: Option<FrameSupply>,
    file: Option<SourceFile>,
}

struct SourceFile {
    external: External,
    survey: Survey,
    inputs: Inputs,
    workspace: Option<Workspace>,
}

fn bad(error: scene::Error) -> crate::external::Error {
    ErrorKind::Input.because(error)
}

/// Frames that the exporter cannot have are refused as the job is read.
fn number(frame: i64) -> i32 {
    frame as i32
}

impl Exports {
    /// It starts no exporter for a file that has been surveyed.
    pub fn new(job: Arc<Job>, external: &External) -> Result<Exports> {
        if external.kind == ExternalKind::Export {
            let supply = FrameSupply::of_export(external)?;
            let (label, export, reference) =
                (Label::of(&external.request.source)?, supply.export(), supply.reference());
            let content = move |frame: i64| match &label {
                Some(label) => Ok(Hash::from(label.content.0)),
                None => Ok(blake3::hash(
                    (export.summary(number(frame))?.hash + &export.summary(reference)?.hash).as_bytes(),
                )),
            };
            let fingerprinter =
                Arc::new(Fingerprinter::of_external(Arc::clone(&job), job.look_contents()?, content).map_err(bad)?);
            let dependencies = Label::files(&external.request.source);
            return Ok(Exports { job, fingerprinter, dependencies, supply: Some(supply), file: None });
        }
        let survey = external.survey(Watch::default())?;
        let inputs = survey.inputs()?;
        let (content, dependencies) = (inputs.content, inputs.present());
        let fingerprinter = Arc::new(
            Fingerprinter::of_external(Arc::clone(&job), job.look_contents()?, move |_| Ok(content)).map_err(bad)?,
        );
        let file = Some(SourceFile { external: external.clone(), survey, inputs, workspace: None });
        Ok(Exports { job, fingerprinter, dependencies, supply: None, file })
    }

    /// Of a source, whose scene is worth doing without.
    pub fn is_lazy(&self) -> bool {
        self.file.is_some()
    }

    /// What an earlier run of the same picture had to say.
    pub fn recorded_notices(&self) -> Option<Vec<Notice>> {
        let file = self.file.as_ref()?;
        let recorded = file.survey.notices(self.fingerprinter.of_frame(0).ok()?)?;
        Some(recorded.iter().map(Notice::from).chain(file.external.notices.iter().cloned()).collect())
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
        if let (Some(SourceFile { external, survey, .. }), Ok(picture)) =
            (&mut self.file, self.fingerprinter.of_frame(0))
        {
            let of_scene = notices.iter().filter(|notice| !external.notices.contains(notice));
            survey.remember(picture, of_scene.map(recorded).collect(), &external.records);
        }
    }

    /// `kept` are the folders in which the job's frames may have exports.
    pub fn load_scene(&mut self, kept: Vec<PathBuf>, watch: Watch) -> Result<StagedScene> {
        if let Some(SourceFile { external, survey, inputs, workspace }) = &mut self.file {
            // A job that only reads its checkpoints may not be allowed to write beside them.
            let scratch = Scratch::new(&self.job.checkpoint.dir).or_else(|_| Scratch::temporary())?;
            let workspace = workspace.insert(Workspace::new(external.request.clone(), inputs.clone(), scratch));
            let (mut reference, others) = (survey.reference_frame(), self.job.shown_frames());
            let mut found =
                match kept.iter().find_map(|folder| workspace.reference(reference, Some(folder), watch).ok()) {
                    Some(export) => Ok(export),
                    None => workspace.reference(reference, None, watch),
                };
            // One frame that the exporter cannot evaluate must not cost all the others.
            if let Some(fault) = found.as_ref().err().filter(|error| error.kind == ErrorKind::Fault)
                && let Some(other) = others.iter().map(number).find(|&other| other != reference)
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
        if let (Some(SourceFile { workspace: Some(workspace), survey, inputs, external }), Some(supply)) =
            (&mut self.file, &self.supply)
        {
            let frame = number(self.job.shown_frame(key.frame));
            let export = workspace.fetch(frame, &folder, is_claimed, self.job.views.is_some(), watch)?;
            survey.note_files(export.summary(frame)?.files, inputs, &external.records);
            supply.point_at(export);
        }
        Ok(())
    }

    /// Sets the exporters to work on the frames that will be wanted next, or ends them if there are none.
    pub fn look_ahead(&mut self, next: &[Key]) {
        let lacking: Vec<_> =
            next.iter().filter(|&&key| !self.kept_folder(key).exists()).map(|key| number(key.frame)).collect();
        if let Some(SourceFile { workspace: Some(workspace), .. }) = &mut self.file
            && (next.is_empty() || !lacking.is_empty())
        {
            workspace.look_ahead(&lacking);
        }
    }
}
