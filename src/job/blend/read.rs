//! Finding out a file's settings, laying them under a manifest's, and finishing the job that the two give.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::defaults::Defaults;
use super::lacking;
use crate::blender::portable::Label;
use crate::blender::{self, ErrorKind, Request, Survey, Watch};
use crate::export::{self, Export, Options, View};
use crate::job::keys::blend::{BLENDER_SCENE, EXPORT_TIMEOUT, TRUST_SCRIPTS, VIEW_LAYER};
use crate::job::model::{Blend, BlendKind, Frames, Job};
use crate::job::paths::Folders;
use crate::job::syntax::{Node, Problem};

const LAST_FRAME: i64 = 1_048_574;
const USUAL_TIMEOUT: Duration = Duration::from_secs(3600);

/// What may be done to learn a `.blend`'s settings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Without a record of them, the job has the usual defaults.
    Recorded,
    AskingBlender,
}

pub struct OwnSettings {
    blend: Blend,
    /// With the frames that the job has unless it says otherwise, if those are not the file's range.
    survey: Option<(Survey, Option<Frames>)>,
}

impl OwnSettings {
    /// `None` for a scene of any other format. `root` is checked, and `source` is the job's own file.
    pub fn find(root: &Node, source: &Path, folders: &Folders) -> Result<Option<OwnSettings>, Problem> {
        let entries = root.get("scene").map_or(&[][..], Node::items);
        let files = entries.iter().map(|entry| entry.get("file").unwrap_or(entry));
        let Some((file, kind)) = files.filter_map(|file| Some((file, BlendKind::of(&folders.path(file))?))).next()
        else {
            let stray = [BLENDER_SCENE, VIEW_LAYER].into_iter().find_map(|key| Some((root.get(key.name)?, key.name)));
            return stray
                .map_or(Ok(None), |(node, key)| Err(node.problem(format!("`{key}` is for a .blend; remove it"))));
        };
        if entries.len() > 1 {
            return Err(file.problem("a .blend or an export is a whole shot, so it must be the only file of `scene`"));
        }
        let options = Options {
            scene: root.text(BLENDER_SCENE.name).map(String::from),
            view_layer: root.text(VIEW_LAYER.name).map(String::from),
            trust_scripts: root.flag(TRUST_SCRIPTS.name).unwrap_or(false),
            ..Options::default()
        };
        let timeout = root.duration(EXPORT_TIMEOUT.name).unwrap_or(USUAL_TIMEOUT);
        let request = Request { source: folders.file(file)?, options, timeout };
        let blend = Blend { kind, request, hash: None, records: records(root, source, folders)?, notices: Vec::new() };
        Ok(Some(OwnSettings { blend, survey: None }))
    }

    pub fn read(&mut self, depth: Depth) -> blender::Result<()> {
        let Blend { kind, request, records, .. } = &self.blend;
        self.survey = match (kind, depth) {
            (BlendKind::File, Depth::Recorded) => Survey::recorded(request, records).map(|survey| (survey, None)),
            (BlendKind::File, Depth::AskingBlender) => Some((Survey::of(request, records, Watch::default())?, None)),
            (BlendKind::Export, Depth::Recorded) => survey_export(request).ok(),
            (BlendKind::Export, Depth::AskingBlender) => Some(survey_export(request)?),
        };
        Ok(())
    }

    /// Gives the job of `root` with the file's settings under it. `build` makes a job of a checked tree.
    pub fn job(self, mut root: Node, build: impl Fn(&Node) -> Result<Job, Problem>) -> Result<Job, Vec<Problem>> {
        let OwnSettings { mut blend, survey } = self;
        let Some((survey, frames)) = survey else {
            return Ok(Job { blend: Some(blend), ..build(&root).map_err(|problem| vec![problem])? });
        };
        let mut defaults = Defaults::new(&survey, frames, &root, &blend.request.source);
        defaults.lay_under(&mut root)?;
        let mut job = build(&root).map_err(|problem| vec![problem])?;
        if let Some(frame) = job.frames.iter().find(|frame| frame.abs() > LAST_FRAME) {
            let message = format!("Blender has no frame {frame}; its frames go up to {LAST_FRAME}");
            return Err(vec![root.get("frames").unwrap_or(&root).problem(message)]);
        }
        defaults.finish(&root, &mut job);
        let damaged = |fault: export::Error| vec![root.get("scene").unwrap_or(&root).problem(fault.0)];
        job.scene_view = View::of(&survey.header.settings).map_err(damaged)?;
        blend.notices = [defaults.notices, lacking::notices(&survey.header.settings)].concat();
        blend.hash.clone_from(&survey.header.source.hash);

        let shutter = job.motion_blur.map_or([0.0; 2], |blur| [blur.opens, blur.opens + blur.shutter].map(f64::from));
        let options = &mut blend.request.options;
        options.shutter = Some(shutter).filter(|&shutter| !is_near(shutter, defaults.shutter));
        options.neighbours = job.motion_vector_times(0).is_some();
        if blend.kind == BlendKind::Export {
            check_motion(&job, &survey, shutter, defaults.shutter, &root).map_err(|problem| vec![problem])?;
        }
        Ok(Job { blend: Some(blend), ..job })
    }
}

fn is_near(one: [f64; 2], other: [f64; 2]) -> bool {
    one.into_iter().zip(other).all(|(one, other)| (one - other).abs() < 1e-5)
}

/// The folder of checkpoints, if the job alone decides that, and else one beside the job's file.
fn records(root: &Node, source: &Path, folders: &Folders) -> Result<PathBuf, Problem> {
    if let Some(dir) = root.get("checkpoint").and_then(|node| node.get("dir")) {
        return Ok(folders.path(dir));
    }
    Ok(match root.get("output") {
        Some(outputs) => folders.output(&outputs.items()[0])?.folder().join(".checkpoints"),
        None => source.with_file_name(".checkpoints"),
    })
}

fn survey_export(Request { source: folder, options, .. }: &Request) -> blender::Result<(Survey, Option<Frames>)> {
    let survey = Survey::of_export(folder)?;
    let refuse = |why: String| ErrorKind::Input.because(format!("{} {why}", folder.display()));
    let header = &survey.header;
    for (key, asked, held) in
        [(BLENDER_SCENE, &options.scene, &header.scene), (VIEW_LAYER, &options.view_layer, &header.view_layer)]
    {
        if let Some(asked) = asked.as_ref().filter(|asked| *asked != held) {
            return Err(refuse(format!("has `{}: {held}`, not {asked}; export it again with that key", key.name)));
        }
    }
    let frames = match Label::of(folder)? {
        Some(label) => label.frames.into_iter().collect(),
        None => Export::open(folder)?.frames()?,
    };
    let frames = Frames::of(frames.into_iter().map(i64::from));
    let frames = frames.ok_or_else(|| refuse("holds no frame; run `tilefarm export` again".into()))?;
    Ok((survey, Some(frames)))
}

/// An export holds only the times that its job asked for.
fn check_motion(job: &Job, survey: &Survey, wanted: [f64; 2], own: [f64; 2], root: &Node) -> Result<(), Problem> {
    let (options, settings) = (&survey.header.options, &survey.header.settings);
    let refuse = |key: &str, what: &str| {
        let message = format!("the export does not hold {what}; export it again with the same `{key}`");
        Err(root.get(key).unwrap_or(root).problem(message))
    };
    if job.motion_blur.is_some() && !is_near(wanted, options.shutter.unwrap_or(own)) {
        return refuse("motion_blur", "the times of this shutter");
    }
    let has_own_neighbours = settings.passes.iter().any(|pass| pass == "vector") && own[0] == own[1];
    if job.motion_vector_times(0).is_some() && !options.neighbours && !has_own_neighbours {
        return refuse("passes", "the neighbouring frames that motion vectors need");
    }
    Ok(())
}
