//! A scene's settings as manifest keys, and how those are laid under a manifest's own.

use std::path::Path;

use serde_json::{Map, Value as Json, json};

use crate::export::{Application, Rna};
use crate::external::Survey;
use crate::job::keys::optics::{BEFORE, POSITIONS};
use crate::job::model::{Frames, Job};
use crate::job::schema::check;
use crate::job::syntax::{Entry, Node, Origin, Problem, Value, yaml};
use crate::scene::Notice;

pub struct Defaults<'a> {
    pub(super) survey: &'a Survey,
    pub(super) scene: &'a Rna,
    /// The file or the export, from whose folder its outputs' paths start.
    pub(super) path: &'a Path,
    pub(super) keys: Map<String, Json>,
    /// When the one that the exporter takes unasked opens and closes, in frames. The two are equal without motion blur.
    pub shutter: [f64; 2],
    pub notices: Vec<Notice>,
}

impl<'a> Defaults<'a> {
    /// An export's `frames` take the place of the file's range. `root` is the manifest, on which a few defaults depend.
    pub fn new(survey: &'a Survey, frames: Option<Frames>, root: &Node, path: &'a Path) -> Defaults<'a> {
        let scene = &survey.header.settings.scene;
        let mut defaults = Defaults { survey, scene, path, keys: Map::new(), shutter: [0.0; 2], notices: Vec::new() };
        match survey.header.application {
            Application::Blender => defaults.read_blend(frames, root),
            Application::Usd => defaults.read_stage(frames, root),
        }
        defaults
    }

    pub(super) fn set(&mut self, key: &str, value: Option<impl Into<Json>>) {
        self.keys.extend(value.map(|value| (key.into(), value.into())));
    }

    pub(super) fn set_frames(&mut self, frames: Option<Frames>) {
        let [start, end, step] =
            ["frame_start", "frame_end", "frame_step"].map(|it| self.scene.number(it).unwrap_or(1.0));
        let range = || format!("{start}-{}:{}", end.max(start), step.max(1.0));
        self.set("frames", Some(frames.map_or_else(range, |frames| frames.to_string())));
    }

    /// From when it opens and closes. A manifest that changes its length keeps its position, if it has one of ours.
    pub(super) fn set_shutter(&mut self, times: Option<[f64; 2]>, root: &Node) {
        let Some([opens, closes]) = times else { return };
        let length = closes - opens;
        let fits = |(_, before): &(&str, f32)| (opens + length * f64::from(*before)).abs() < 1e-6;
        let is_changed = root.get("motion_blur").is_some_and(|it| it.get("shutter").or(it.get("position")).is_some());
        self.set(
            "motion_blur",
            Some(match POSITIONS.into_iter().zip(BEFORE).find(fits) {
                Some((position, _)) => json!({"shutter": length, "position": position}),
                None if is_changed => json!({"shutter": length}),
                None => json!({"shutter": length, "opens": opens}),
            }),
        );
    }

    /// The frames of a data set are alike in size, samples, colour and files, whatever each model was last set to.
    pub fn keep_those_of_a_model(&mut self) {
        const OF_ITS_LOOK: [&str; 6] = ["up_axis", "fps", "max_bounces", "bounces", "filter_glossy", "caustics"];
        self.keys.retain(|key, _| OF_ITS_LOOK.contains(&key.as_str()));
        self.notices.clear();
    }

    /// Adds to a checked manifest every key that it lacks.
    pub fn lay_under(&self, root: &mut Node) -> Result<(), Vec<Problem>> {
        let origin = Origin::Scene(self.path.into());
        let parsed = yaml::parse(&yaml::from_json(self.keys.clone()), Some(&origin));
        let mut under = parsed.map_err(|error| vec![Problem { origin, message: error.message }])?;
        if let Value::Map(entries) = &mut root.value {
            entries.retain(|entry| entry.key != "frames" || entry.node.as_text() != Some("all"));
        }
        // A setting that is out of our range is no problem if the manifest replaces it.
        if let Value::Map(entries) = &mut under.value {
            entries.retain(|entry| root.get(&entry.key).is_none() || matches!(entry.node.value, Value::Map(_)));
        }
        if !root.list("views").is_empty() {
            ["frames", "motion_blur"].into_iter().for_each(|key| _ = under.take(key));
        }
        let problems = check::check(&mut under);
        merge(root, under);
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    /// Adds what no key can say, or what depends on the job's outputs.
    pub fn finish(&mut self, root: &Node, job: &mut Job) {
        let header = &self.survey.header;
        job.compositing.has_volumes = header.has_volumes;
        match header.application {
            Application::Blender => self.finish_blend(root, job),
            Application::Usd => self.finish_stage(root, job),
        }
    }
}

fn merge(over: &mut Node, under: Node) {
    let Value::Map(defaults) = under.value else { return };
    // `motion_blur: true` asks for no other shutter than the file's.
    if over.value == Value::Bool(true) {
        over.value = Value::Map(Vec::new());
    }
    let Value::Map(entries) = &mut over.value else { return };
    for default in defaults {
        match entries.iter_mut().find(|entry| entry.key == default.key) {
            Some(Entry { node, .. }) => merge(node, default.node),
            None => entries.push(default),
        }
    }
}
