//! `models`: one manifest for many files, each of which is a job of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::shape::{Key, Shape, key};
use super::shot::{self, FILE};
use crate::job::model::{ExternalKind, JOB_NAME, Model, runs_into_number};
use crate::job::paths::{self, Folders};
use crate::job::syntax::{Node, Problem, Value, quote, spelling};
use crate::scene::wildcard;

const MOST_MODELS: usize = 1_000_000;
const MOST_LIST_BYTES: u64 = 256 << 20;
/// Those that a folder is searched for. Any other file of USD's may be only a layer of a model.
const EXTENSIONS: [&str; 8] = ["gltf", "glb", "obj", "ply", "stl", "usdz", "blend", ExternalKind::EXPORT_EXTENSION];

pub const MODELS: Key = key(
    "models",
    Shape::OneOrMore(&Shape::Either(&[Shape::Path, Shape::Map(FILE)])),
    "downloads",
    "Files, folders of them or .txt lists of them. Each is rendered as a job of its own, with any `scene` round it.",
);
pub const ONLY: Key = key(
    "only",
    Shape::OneOrMore(&Shape::Name),
    "[Fox, chair*]",
    "The `models` to render, by their names, in which * stands for any run of characters. Default: all.",
);
pub const SHARE: Key = key(
    "share",
    Shape::Map(RANGE),
    "{from: a, before: n}",
    "The `models` to render, as a range of their names. `submit` gives each task one. Default: all.",
);

const RANGE: &[Key] = &[
    key("from", Shape::Name, "a", "The first name of a range, by the order of their bytes. Default: the first."),
    key("before", Shape::Name, "n", "The first name that is not in it. Default: it has no end."),
];

/// A model, with the keys that its entry gives it.
#[derive(Clone)]
pub struct Listed {
    pub model: Model,
    entry: Arc<Node>,
}

pub struct Listing {
    /// In the order of their names.
    pub chosen: Vec<Listed>,
    /// Of every model that is one thing, whether or not it is chosen.
    pub categories: BTreeSet<String>,
}

/// Takes the keys for models out of a checked tree.
pub fn take(root: &mut Node, folders: &Folders) -> Result<Option<Listing>, Problem> {
    let (only, share) = (root.take(ONLY.name), root.take(SHARE.name));
    let Some(models) = root.take(MODELS.name) else {
        return only
            .or(share)
            .map_or(Ok(None), |it| Err(it.problem("this chooses among `models`, and there are none")));
    };
    check_outputs(root)?;
    let shared: Vec<_> = shot::OF_ONE_FILE.iter().filter_map(|key| Some((key.name, root.take(key.name)?))).collect();
    // A later entry wins, so that one file of a folder can have keys of its own.
    let mut entries = BTreeMap::new();
    for item in models.items() {
        let file = item.text_or_key("file");
        let file = file.ok_or_else(|| item.problem("this entry needs a `file`"))?;
        let mut entry = Node { value: Value::Map(Vec::new()), origin: file.origin.clone() };
        shared.iter().for_each(|(key, node)| entry.put(key, node.clone()));
        FILE.iter().for_each(|key| item.get(key.name).into_iter().for_each(|node| entry.put(key.name, node.clone())));
        let entry = Arc::new(entry);
        let files = files(paths::tidy(&folders.path(file)), folders).map_err(|why| file.problem(why))?;
        entries.extend(files.into_iter().map(|file| (file, Arc::clone(&entry))));
        if entries.len() > MOST_MODELS {
            return Err(file.problem(format!("a manifest may have at most {MOST_MODELS} models; split it")));
        }
    }
    let names = names(&entries.keys().map(PathBuf::as_path).collect::<Vec<_>>()).map_err(|why| models.problem(why))?;
    let listed = |((file, entry), name)| Listed { model: Model { name, file }, entry };
    let mut all: Vec<_> = entries.into_iter().zip(names).map(listed).collect();
    all.sort_by(|one, other| one.model.name.cmp(&other.model.name));
    let categories = all.iter().filter_map(Listed::category).map(String::from).collect();
    if let Some(only) = only {
        all = choose(all, &only)?;
    }
    if let Some((from, before)) = share.as_ref().map(|it| (it.text("from").unwrap_or_default(), it.text("before"))) {
        all.retain(|Listed { model, .. }| *model.name >= *from && before.is_none_or(|before| *model.name < *before));
    }
    Ok(Some(Listing { chosen: all, categories }))
}

/// The text files that a checked tree's models are listed in.
pub fn lists(root: &Node, folders: &Folders) -> Vec<PathBuf> {
    let named = root.list(MODELS.name).iter().map(|item| folders.path(item.get("file").unwrap_or(item)));
    named.filter(|path| is_list(path)).collect()
}

fn is_list(path: &Path) -> bool {
    paths::has_extension(path, &["txt"])
}

impl Listed {
    fn category(&self) -> Option<&str> {
        let is_whole = self.entry.flag("parts") != Some(true);
        self.entry.text("category").or(is_whole.then_some(&self.model.name))
    }

    /// The tree of this model's job: `root`, with the model as its first file.
    pub fn tree(&self, root: &Node) -> Node {
        let (mut root, mut entry, origin) = (root.clone(), Node::clone(&self.entry), &self.entry.origin);
        entry.put("file", Node { value: Value::Found(self.model.file.clone()), origin: origin.clone() });
        // A folder may hold several formats.
        if !paths::has_extension(&self.model.file, &["gltf", "glb"]) {
            shot::FOR_GLTF.iter().for_each(|key| _ = entry.take(key.name));
        }
        let files = [&[entry], root.list(shot::SCENE.name)].concat();
        root.put(shot::SCENE.name, Node { value: Value::List(files), origin: origin.clone() });
        root
    }
}

fn check_outputs(root: &Node) -> Result<(), Problem> {
    for (item, pattern) in root.list("output").iter().filter_map(|item| Some((item, item.as_text()?))) {
        if !pattern.contains(JOB_NAME) {
            let cure = format!("put {JOB_NAME} in it, as in \"renders/{JOB_NAME}/####.png\"");
            return Err(item.problem(format!("every model would write {}; {cure}", quote(pattern))));
        }
        if runs_into_number(pattern) {
            return Err(item.problem("a model's name would run into the frame's number; put a `.` between the two"));
        }
    }
    Ok(())
}

/// A file that is missing is found out when its turn comes, like any other that is broken.
fn files(path: PathBuf, folders: &Folders) -> Result<Vec<PathBuf>, String> {
    let within = |path: PathBuf| match path.is_dir() && ExternalKind::of(&path) != Some(ExternalKind::Export) {
        true => paths::search(&path, &EXTENSIONS),
        false => Ok(vec![path]),
    };
    if !is_list(&path) {
        return within(path);
    }
    let (mut text, refuse) = (String::new(), |why: &dyn std::fmt::Display| format!("{}: {why}", path.display()));
    let read = File::open(&path).and_then(|file| file.take(MOST_LIST_BYTES + 1).read_to_string(&mut text));
    if read.map_err(|error| refuse(&format!("{error}; a list is UTF-8 text, with a path a line")))? as u64
        > MOST_LIST_BYTES
    {
        return Err(refuse(&format!("a list may have at most {} MiB; split it", MOST_LIST_BYTES >> 20)));
    }
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let place = |line: &str| match line.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => path.with_file_name("").join(folders.path_map.apply(line.as_ref())),
    };
    let listed =
        (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(|(number, line)| {
            within(paths::tidy(&place(line))).map_err(|why| format!("{}:{number}: {why}", path.display()))
        });
    let files = listed.collect::<Result<Vec<_>, _>>()?.concat();
    if files.is_empty() { Err(refuse(&"it names no file; write a path a line")) } else { Ok(files) }
}

/// Each file's stem. Where stems are alike, as much more of the path is added as tells them apart.
fn names(files: &[&Path]) -> Result<Vec<String>, String> {
    let bare: Vec<_> = files.iter().map(|file| file.with_extension("")).collect();
    let mut formats: HashMap<_, usize> = HashMap::new();
    bare.iter().for_each(|bare| *formats.entry(bare).or_default() += 1);
    let whole = |index: usize| if formats[&bare[index]] > 1 { files[index] } else { &bare[index] };
    let parts = |index: usize| whole(index).iter().skip(1).map(|part| part.to_string_lossy()).collect::<Vec<_>>();
    let parts: Vec<_> = (0..files.len()).map(parts).collect();
    let mut depths = vec![1; files.len()];
    loop {
        let name = |(parts, &depth): (&Vec<_>, &usize)| parts[parts.len().saturating_sub(depth)..].join("_");
        let names: Vec<_> = parts.iter().zip(&depths).map(name).collect();
        let mut owners: HashMap<_, Vec<_>> = HashMap::new();
        names.iter().enumerate().for_each(|(index, name)| owners.entry(name).or_default().push(index));
        let mut alike: Vec<_> = owners.into_values().filter(|owners| owners.len() > 1).collect();
        alike.sort();
        if alike.is_empty() {
            return Ok(names);
        }
        for owners in alike {
            if owners.iter().all(|&index| depths[index] >= parts[index].len()) {
                let [one, other] = [0, 1].map(|place| files[owners[place]].display());
                return Err(format!("{one} and {other} would have one name; rename either"));
            }
            owners.into_iter().for_each(|index| depths[index] += 1);
        }
    }
}

fn choose(all: Vec<Listed>, only: &Node) -> Result<Vec<Listed>, Problem> {
    let patterns: Vec<_> = only.items().iter().filter_map(Node::as_text).map(String::from).collect();
    let names = || all.iter().map(|listed| listed.model.name.as_str());
    let (selected, mut is_chosen) = (wildcard::select(&patterns, names()), vec![false; all.len()]);
    if let Some(unknown) = patterns.iter().find(|pattern| selected[pattern].is_empty()) {
        let hint = spelling::closest(unknown, names()).map(|name| format!("did you mean {}?", quote(name)));
        let hint = hint.unwrap_or_else(|| format!("the first is {}", quote(&all[0].model.name)));
        return Err(only.problem(format!("no model is called {}; {hint}", quote(unknown))));
    }
    selected.values().flatten().for_each(|&index| is_chosen[index] = true);
    Ok(all.into_iter().zip(is_chosen).filter_map(|(listed, is_chosen)| is_chosen.then_some(listed)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_named_by_its_stem_and_by_more_only_where_two_are_alike() {
        let cases = [
            ("/m/fox/Fox.v2.glb", "Fox.v2"),
            ("/m/a/scene.gltf", "m_a_scene"),
            ("/n/a/scene.gltf", "n_a_scene"),
            ("/m/b/scene.gltf", "b_scene"),
            ("/m/cup.obj", "cup.obj"),
            ("/m/cup.ply", "cup.ply"),
        ];
        assert_eq!(names(&cases.map(|(file, _)| Path::new(file))).unwrap(), cases.map(|(_, name)| name));
        assert!(names(&["/a_b.glb", "/a/b.glb", "/b.glb"].map(Path::new)).unwrap_err().contains("rename"));
    }
}
