//! Finding out a file's settings, laying them under a manifest's, and finishing the job that the two give.

use std::path::{Path, PathBuf};

use super::defaults::Defaults;
use crate::export::{self, Application, Export, View};
use crate::external::portable::Label;
use crate::external::{self, ErrorKind, Request, Survey, Watch};
use crate::job::keys::external::{self as keys, BLENDER_SCENE, EXPORT_TIMEOUT, VIEW_LAYER};
use crate::job::keys::{outputs, views};
use crate::job::model::{External, ExternalKind, Frames, Job};
use crate::job::paths::Folders;
use crate::job::syntax::{Entry, Node, Problem, Value};

/// A material reads a stage's frame in single precision.
const fn last_frame(application: Application) -> i64 {
    if matches!(application, Application::Blender) { 1_048_574 } else { 1 << 24 }
}

/// What may be done to learn a source's settings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Without a record of them, the job has the usual defaults.
    Recorded,
    Asking,
}

pub struct OwnSettings {
    external: External,
    /// With the frames that the job has unless it says otherwise, if those are not the file's range.
    survey: Option<(Survey, Option<Frames>)>,
}

impl OwnSettings {
    /// `None` for a scene of any other format. `root` is checked, and `source` is the job's own file.
    pub fn find(root: &Node, source: &Path, folders: &Folders) -> Result<Option<OwnSettings>, Problem> {
        let entries = root.list("scene");
        let files = entries.iter().map(|entry| entry.get("file").unwrap_or(entry));
        let Some((file, kind)) = files.filter_map(|file| Some((file, ExternalKind::of(&folders.path(file))?))).next()
        else {
            return keys::refuse_strays(root, None).map(|()| None);
        };
        if entries.len() > 1 {
            return Err(
                file.problem("a .blend, a stage or an export is a whole shot, so it must be the only file of `scene`")
            );
        }
        let mut external =
            External::new(kind, folders.file(file)?, keys::options(root)?, records(root, source, folders)?);
        external.request.timeout = root.duration(EXPORT_TIMEOUT.name).unwrap_or(External::USUAL_TIMEOUT);
        if kind == ExternalKind::File {
            keys::refuse_strays(root, external.needs())?;
        }
        Ok(Some(OwnSettings { external, survey: None }))
    }

    pub fn read(&mut self, depth: Depth) -> external::Result<()> {
        let External { kind, request, records, .. } = &self.external;
        self.survey = match (kind, depth) {
            (ExternalKind::File, Depth::Recorded) => Survey::recorded(request, records).map(|survey| (survey, None)),
            (ExternalKind::File, Depth::Asking) => Some((Survey::of(request, records, Watch::default())?, None)),
            (ExternalKind::Export, Depth::Recorded) => survey_export(request).ok(),
            (ExternalKind::Export, Depth::Asking) => Some(survey_export(request)?),
        };
        Ok(())
    }

    /// Gives the job of `root` with the file's settings under it. `build` makes a job of a checked tree.
    pub fn job(
        self,
        mut root: Node,
        is_model: bool,
        build: impl Fn(&Node) -> Result<Job, Problem>,
    ) -> Result<Job, Vec<Problem>> {
        let OwnSettings { mut external, survey } = self;
        let Some((survey, frames)) = survey else {
            // A camera's `up` cannot be judged until the scene's axis is known.
            let job = build(&with_z_up(&root)).or_else(|_| build(&root)).map_err(|problem| vec![problem])?;
            return Ok(Job { external: Some(external), ..job });
        };
        let application = survey.header.application;
        keys::refuse_strays(&root, Some(application)).map_err(|problem| vec![problem])?;
        let mut defaults = Defaults::new(&survey, frames, &root, &external.request.source);
        if is_model {
            defaults.keep_those_of_a_model();
        }
        defaults.lay_under(&mut root)?;
        let mut job = build(&root).map_err(|problem| vec![problem])?;
        if let Some(node) = root.get(views::SCENE_FRAME.name) {
            let cure = "they show the frame that a .blend was saved at, and a stage's first; remove `scene_frame`";
            return Err(vec![node.problem(format!("`views` cannot choose a frame of this file: {cure}"))]);
        }
        job.scene_frame = job.scene_frame.map(|_| survey.reference_frame().into());
        let last = last_frame(application);
        if let Some(frame) = job.shown_frames().iter().find(|frame| frame.abs() > last) {
            let message = format!("{application} has no frame {frame}; its frames go up to {last}");
            return Err(vec![root.get("frames").unwrap_or(&root).problem(message)]);
        }
        defaults.finish(&root, &mut job);
        let damaged = |fault: export::Error| vec![root.get("scene").unwrap_or(&root).problem(fault.0)];
        job.scene_view = View::of(&survey.header.settings).map_err(damaged)?;
        external.notices = defaults.notices;
        external.hash.clone_from(&survey.header.source.hash);

        let shutter = job.motion_blur.map_or([0.0; 2], |blur| [blur.opens, blur.opens + blur.shutter].map(f64::from));
        let options = &mut external.request.options;
        options.shutter = Some(shutter).filter(|&shutter| !is_near(shutter, defaults.shutter));
        options.neighbours = job.motion_vector_times(0).is_some();
        if external.kind == ExternalKind::Export {
            check_motion(&job, &survey, shutter, defaults.shutter, &root).map_err(|problem| vec![problem])?;
        }
        Ok(Job { external: Some(external), ..job })
    }
}

fn with_z_up(root: &Node) -> Node {
    let (mut root, origin) = (root.clone(), root.origin.clone());
    if let Value::Map(entries) = &mut root.value {
        let node = Node { value: Value::Text("z".into()), origin: origin.clone() };
        entries.push(Entry { key: "up_axis".into(), key_origin: origin, node });
    }
    root
}

fn is_near(one: [f64; 2], other: [f64; 2]) -> bool {
    one.into_iter().zip(other).all(|(one, other)| (one - other).abs() < 1e-5)
}

/// The folder of checkpoints, if the job alone decides that, and else one beside the job's file.
fn records(root: &Node, source: &Path, folders: &Folders) -> Result<PathBuf, Problem> {
    if let Some(dir) = root.get("checkpoint").and_then(|node| node.get("dir")) {
        return Ok(folders.own_path(dir));
    }
    Ok(match root.get("output") {
        Some(outputs) => outputs::images(outputs, folders)?[0].0.folder().join(".checkpoints"),
        None => source.with_file_name(".checkpoints"),
    })
}

fn survey_export(Request { source: folder, options, .. }: &Request) -> external::Result<(Survey, Option<Frames>)> {
    let survey = Survey::of_export(folder)?;
    let refuse = |why: String| ErrorKind::Input.because(format!("{} {why}", folder.display()));
    let header = &survey.header;
    let (asked, held) = (&options.stage, &header.options.stage);
    for (key, differs) in [
        (keys::VARIANTS, !asked.variants.is_empty() && asked.variants != held.variants),
        (keys::MASK, !asked.mask.is_empty() && asked.mask != held.mask),
        (keys::RENDER_SETTINGS, asked.render_settings.is_some() && asked.render_settings != held.render_settings),
    ] {
        if differs && header.application == Application::Usd {
            return Err(refuse(format!("was made with another `{}`; export it again with this one", key.name)));
        }
    }
    for (key, asked, held) in
        [(BLENDER_SCENE, &options.scene, &header.scene), (VIEW_LAYER, &options.view_layer, &header.view_layer)]
    {
        if let Some(asked) = asked.as_ref().filter(|asked| *asked != held && header.application == Application::Blender)
        {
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
