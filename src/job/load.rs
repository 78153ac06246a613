//! Reads a job from its file, and words what is wrong with it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::own::{Depth, OwnSettings};
use super::paths::{self, Folders};
use super::schema::check;
use super::schema::template::template;
use super::syntax::{Entry, Node, Origin, Problem, Value, yaml};
use super::{Job, Overrides, keys};
use crate::external::ErrorKind;

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// More would bury the first, and each one costs a reading of the manifest.
const MAX_PROBLEMS: usize = 10;

/// What is wrong with a job, one problem to a line, each led by its place.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String, pub ErrorKind);

/// Reads a manifest, or makes the job of a bare scene file. The files that it names exist, but are not opened,
/// except that a `.blend`, a stage or an export is asked for its settings.
pub fn load(path: &Path, overrides: &Overrides) -> Result<Job, Error> {
    read(path, overrides, true, Depth::Asking)
}

/// The same without starting the exporter, so a source that has no record gives the job no settings.
pub fn unopened(path: &Path, overrides: &Overrides) -> Result<Job, Error> {
    read(path, overrides, true, Depth::Recorded)
}

/// The same again, whether or not the files that it names are there.
pub fn outline(path: &Path, overrides: &Overrides) -> Result<Job, Error> {
    read(path, overrides, false, Depth::Recorded)
}

fn read(path: &Path, overrides: &Overrides, needs_files: bool, depth: Depth) -> Result<Job, Error> {
    let path = &overrides.path_map.apply(path);
    let name = path.display().to_string();
    let refuse = |cause: String| Error(format!("{name}: {cause}"), ErrorKind::Input);
    let absolute = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
    let source = paths::tidy(&absolute);
    if needs_files || is_manifest(path) {
        paths::readable(&source).map_err(refuse)?;
    }
    let manifest = source.parent().unwrap_or(&source).to_owned();
    let folders = Folders { manifest, path_map: overrides.path_map.clone(), needs_files };

    let text = if is_manifest(path) { read_text(&source).map_err(refuse)? } else { String::new() };
    let text = text.trim_start_matches('\u{feff}');
    let at = |place: Option<yaml::Place>| place.map_or(name.clone(), |(line, col)| format!("{name}:{line}:{col}"));
    // It may be harmless, as in a name, so it is pointed out only beside another problem.
    let suspect = yaml::odd_space(text).map_or(String::new(), |(place, space)| {
        format!(
            "\n{}: U+{:04X} looks like a space, but to YAML it is not one; retype it",
            at(Some(place)),
            space as u32
        )
    });
    let root = if is_manifest(path) {
        yaml::parse(text, None)
            .map_err(|error| Error(format!("{}: {}{suspect}", at(error.place), error.message), ErrorKind::Input))?
    } else {
        bare_scene(&source).ok_or_else(|| refuse("the file's name is not UTF-8; rename it".into()))?
    };
    let build = |root: &Node| keys::build(root, &source, &folders);
    let read = match interpret(root, overrides, &source, &folders) {
        Ok((root, None)) => build(&root).map_err(|problem| vec![problem]),
        Ok((root, Some(mut own))) => {
            own.read(depth).map_err(|error| Error(led_by(&name, error.message), error.kind))?;
            own.job(root, build)
        }
        Err(problems) => Err(problems),
    };
    let problems = match read {
        Ok(job) => return Ok(Job { name, ..job }),
        Err(problems) => problems,
    };
    let lines = problems.iter().take(MAX_PROBLEMS).map(|Problem { origin, message }| match origin {
        Origin::Manifest(node) if is_manifest(path) => format!("{}: {message}", at(yaml::locate(text, *node))),
        Origin::Manifest(_) => format!("{name}: {message}"),
        Origin::Scene(_) => {
            format!("{name}: by the scene's own settings, {message}; a manifest's keys and the flags win")
        }
        Origin::Flag(flag) => format!("{name}: {}: {message}", flag.typed),
    });
    Err(Error(lines.collect::<Vec<_>>().join("\n") + &suspect, ErrorKind::Input))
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
    let manifest = job.source.parent().unwrap_or(&job.source).to_owned();
    let folders = Folders { manifest, path_map: overrides.path_map.clone(), needs_files: true };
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

/// The checked tree, with the way to its scene's own settings if that has any.
fn interpret(
    mut root: Node,
    overrides: &Overrides,
    source: &Path,
    folders: &Folders,
) -> Result<(Node, Option<OwnSettings>), Vec<Problem>> {
    if !matches!(root.value, Value::Map(_)) {
        let found = root.value.describe();
        let expected = "a manifest has one `key: value` to a line, such as `scene: kitchen.gltf`";
        return Err(vec![root.problem(format!("{expected}, but this one is {found}"))]);
    }
    let mut problems = overrides.apply(&mut root);
    problems.extend(check::check(&mut root));
    if !problems.is_empty() {
        return Err(problems);
    }
    let own = OwnSettings::find(&root, source, folders).map_err(|problem| vec![problem])?;
    Ok((root, own))
}
