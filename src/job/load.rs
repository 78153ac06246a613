//! Reads a job from its file, and words what is wrong with it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::keys::models::{self, Listed};
use super::own::{Depth, OwnSettings};
use super::paths::{self, Folders};
use super::schema::check;
use super::schema::template::template;
use super::syntax::{Entry, Node, Origin, Problem, Value, yaml};
use super::{Job, Model, Overrides, keys};
use crate::external::ErrorKind;

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// More would bury the first, and each one costs a reading of the manifest.
const MAX_PROBLEMS: usize = 10;

/// What is wrong with a job, one problem to a line, each led by its place.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
#[allow(unnameable_types, reason = "it is reachable only as the source of a conversion")]
pub struct Error(String, pub ErrorKind);

/// A job's file, read and checked. With `models`, it stands for a job for each.
pub struct Manifest {
    /// Its path, as the user gave it.
    pub name: String,
    pub source: PathBuf,
    /// The text files that its models are listed in.
    pub lists: Vec<PathBuf>,
    /// What labels class its models as, those too that `only` leaves out.
    pub categories: BTreeSet<String>,
    /// Whether the command line chooses its frames.
    pub frames_are_overridden: bool,
    text: String,
    root: Node,
    /// The file's own `frames`, whatever the command line says.
    own_frames: Option<Node>,
    folders: Folders,
    models: Option<Vec<Listed>>,
}

/// Reads a manifest, or makes the job of a bare scene file. The files that it names exist, but are not opened,
/// except that a `.blend`, a stage or an export is asked for its settings.
pub fn load(path: &Path, overrides: &Overrides) -> Result<Job, Error> {
    Manifest::read(path, overrides)?.only_job()
}

/// The same without starting the exporter, so a source that has no record gives the job no settings. The first of
/// several models stands for them all.
pub fn unopened(path: &Path, overrides: &Overrides) -> Result<Job, Error> {
    Manifest::read(path, overrides)?.unopened(0)
}

/// The same again, whether or not the files that it names are there.
pub fn outline(path: &Path, overrides: &Overrides) -> Result<Job, Error> {
    Manifest::parse(path, overrides, false)?.unopened(0)
}

impl Manifest {
    pub fn read(path: &Path, overrides: &Overrides) -> Result<Manifest, Error> {
        Manifest::parse(path, overrides, true)
    }

    fn parse(path: &Path, overrides: &Overrides, needs_files: bool) -> Result<Manifest, Error> {
        let path = &overrides.path_map.apply(path);
        let name = path.display().to_string();
        let refuse = |cause: String| Error(format!("{name}: {cause}"), ErrorKind::Input);
        let absolute = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
        let source = paths::tidy(&absolute);
        if needs_files || is_manifest(path) {
            paths::readable(&source).map_err(refuse)?;
        }
        let text = if is_manifest(path) { read_text(&source).map_err(refuse)? } else { String::new() };
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let root = if is_manifest(path) {
            yaml::parse(&text, None).map_err(|error| {
                let message = format!("{}: {}{}", at(&name, error.place), error.message, odd_space(&name, &text));
                Error(message, ErrorKind::Input)
            })?
        } else {
            bare_scene(&source).ok_or_else(|| refuse("the file's name is not UTF-8; rename it".into()))?
        };
        let folders = Folders::of(&source, &overrides.path_map, needs_files);
        let mut manifest = Manifest {
            name,
            source,
            lists: Vec::new(),
            categories: BTreeSet::new(),
            frames_are_overridden: overrides.sets("frames"),
            text,
            root,
            own_frames: None,
            folders,
            models: None,
        };
        manifest.interpret(overrides).map_err(|problems| manifest.refusal(&problems))?;
        Ok(manifest)
    }

    fn interpret(&mut self, overrides: &Overrides) -> Result<(), Vec<Problem>> {
        let root = &mut self.root;
        if !matches!(root.value, Value::Map(_)) {
            let found = root.value.describe();
            let expected = "a manifest has one `key: value` to a line, such as `scene: kitchen.gltf`";
            return Err(vec![root.problem(format!("{expected}, but this one is {found}"))]);
        }
        let mut own = root.clone();
        if let Value::Map(entries) = &mut own.value {
            entries.retain(|entry| entry.key.eq_ignore_ascii_case("frames"));
        }
        self.own_frames = check::check(&mut own).is_empty().then(|| own.take("frames")).flatten();
        let mut problems = overrides.apply(root);
        problems.extend(check::check(root));
        if !problems.is_empty() {
            return Err(problems);
        }
        self.lists = models::lists(root, &self.folders);
        if let Some(listing) = models::take(root, &self.folders).map_err(|problem| vec![problem])? {
            (self.models, self.categories) = (Some(listing.chosen), listing.categories);
        }
        Ok(())
    }

    /// In the order of their names. `None` if it is a job by itself.
    pub fn models(&self) -> Option<impl ExactSizeIterator<Item = &Model>> {
        Some(self.models.as_ref()?.iter().map(|listed| &listed.model))
    }

    /// The index of a model's job.
    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.models.as_ref()?.binary_search_by(|listed| listed.model.name.as_str().cmp(name)).ok()
    }

    pub fn job_count(&self) -> usize {
        self.models.as_ref().map_or(1, Vec::len)
    }

    /// What the events of one of its jobs call it.
    pub fn job_name(&self, index: usize) -> String {
        self.models.as_ref().map_or_else(|| self.name.clone(), |all| all[index].model.file.display().to_string())
    }

    /// As [`load`], for one of its jobs.
    pub fn job(&self, index: usize) -> Result<Job, Error> {
        self.build(&self.root, index, Depth::Asking)
    }

    /// The same, as if the command line had no `--frames`.
    pub fn job_with_own_frames(&self, index: usize) -> Result<Job, Error> {
        let mut root = self.root.clone();
        root.take("frames");
        self.own_frames.iter().for_each(|frames| root.put("frames", frames.clone()));
        self.build(&root, index, Depth::Asking)
    }

    /// As [`unopened`].
    pub fn unopened(&self, index: usize) -> Result<Job, Error> {
        self.build(&self.root, index, Depth::Recorded)
    }

    pub fn only_job(&self) -> Result<Job, Error> {
        match self.job_count() {
            0 | 1 => self.job(0),
            count => Err(Error(
                format!("{}: it has {count} models, and this takes one; choose it with --set only=NAME", self.name),
                ErrorKind::Input,
            )),
        }
    }

    fn build(&self, root: &Node, index: usize, depth: Depth) -> Result<Job, Error> {
        let none = || Error(format!("{}: `share` has no model; widen its range", self.name), ErrorKind::Input);
        let listed = self.models.as_ref().map(|all| all.get(index).ok_or_else(none)).transpose()?;
        let (name, model) = (self.job_name(index), listed.map(|listed| &listed.model));
        let root = listed.map_or_else(|| root.clone(), |listed| listed.tree(root));
        let job = model.map_or_else(|| self.folders.job.clone(), |model| model.name.clone().into());
        let folders = Folders { job, ..self.folders.clone() };
        let build = |root: &Node| keys::build(root, &self.source, model, &folders);
        let read = match OwnSettings::find(&root, &self.source, &folders) {
            Ok(None) => build(&root).map_err(|problem| vec![problem]),
            Ok(Some(mut own)) => {
                own.read(depth).map_err(|error| Error(led_by(&name, error.message), error.kind))?;
                own.job(root, model.is_some(), build)
            }
            Err(problem) => Err(vec![problem]),
        };
        read.map(|job| Job { name, ..job }).map_err(|problems| self.refusal(&problems))
    }

    fn refusal(&self, problems: &[Problem]) -> Error {
        let Manifest { name, text, .. } = self;
        let lines = problems.iter().take(MAX_PROBLEMS).map(|Problem { origin, message }| match origin {
            Origin::Manifest(node) if is_manifest(&self.source) => {
                format!("{}: {message}", at(name, yaml::locate(text, *node)))
            }
            Origin::Manifest(_) => format!("{name}: {message}"),
            Origin::Scene(_) => {
                format!("{name}: by the scene's own settings, {message}; a manifest's keys and the flags win")
            }
            Origin::Flag(flag) => format!("{name}: {}: {message}", flag.typed),
        });
        Error(lines.collect::<Vec<_>>().join("\n") + &odd_space(name, text), ErrorKind::Input)
    }
}

fn at(name: &str, place: Option<yaml::Place>) -> String {
    place.map_or(name.into(), |(line, column)| format!("{name}:{line}:{column}"))
}

/// A line about it, or nothing. It may be harmless, as in a name, so it is pointed out only beside another problem.
fn odd_space(name: &str, text: &str) -> String {
    yaml::odd_space(text).map_or(String::new(), |(place, space)| {
        let (place, code) = (at(name, Some(place)), space as u32);
        format!("\n{place}: U+{code:04X} looks like a space, but to YAML it is not one; retype it")
    })
}

fn led_by(name: &str, message: String) -> String {
    if message.starts_with(name) { message } else { format!("{name}: {message}") }
}

/// A commented manifest for the job that a bare scene file gave with `overrides`. `relative` says how the manifest
/// finds a file, and `hints` say more of a key.
pub fn manifest_for(
    job: &Job,
    overrides: &Overrides,
    relative: impl Fn(&Path) -> PathBuf,
    hints: &[(&str, String)],
) -> Result<String, String> {
    let not_text = |path: &Path| format!("{}: this path is not UTF-8; rename it", path.display());
    let mut root = bare_scene(&job.source).ok_or_else(|| not_text(&job.source))?;
    overrides.apply(&mut root);
    let folders = Folders::of(&job.source, &overrides.path_map, true);
    let path = |node: &Node| {
        let typed = node.as_text().unwrap_or_default();
        if typed.starts_with('/') || typed.starts_with("~/") {
            return Ok(typed.into());
        }
        let found = folders.path(node);
        let written = relative(&found);
        let text = written.to_str().ok_or_else(|| not_text(&written))?;
        let is_output =
            folders.output(node).is_ok_and(|output| job.outputs.iter().any(|it| it.pattern() == output.pattern()));
        if is_output && text.matches('#').count() > typed.matches('#').count() {
            return Err(format!(
                "{text}: a `#` in a folder's name would become the frame number; write the manifest there"
            ));
        }
        Ok(text.into())
    };
    template(job, root, &path, hints)
}

/// Any other file is taken for a scene.
pub fn is_manifest(path: &Path) -> bool {
    path.extension().is_none_or(|found| ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_MANIFEST_BYTES {
        return Err(format!("a manifest may have at most {} MiB; is this one?", MAX_MANIFEST_BYTES >> 20));
    }
    String::from_utf8(bytes).map_err(|error| format!("this is not UTF-8 text ({error}); save it as UTF-8"))
}

fn bare_scene(scene: &Path) -> Option<Node> {
    let origin = Origin::Manifest(0);
    let node = Node { value: Value::Text(scene.file_name()?.to_str()?.into()), origin: origin.clone() };
    Some(Node { value: Value::Map(vec![Entry { key: "scene".into(), key_origin: origin.clone(), node }]), origin })
}
