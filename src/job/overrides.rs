//! What the command line changes in a job.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::keys;
use super::model::{JOB_NAME, runs_into_number};
use super::paths::PathMap;
use super::schema::check;
use super::syntax::{Entry, Flag, Node, Origin, Problem, Value, quote, yaml};

#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Later ones win.
    pub values: Vec<Override>,
    pub path_map: PathMap,
}

/// A value that replaces the manifest's. Spools store these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Override {
    /// Names and list indices, with dots between them.
    key: String,
    /// YAML if it starts with a bracket or a quote. Otherwise it is taken as it is, so `#` and `:` need no quoting.
    value: String,
    /// The flag that stood for `key`, unless it was `--set`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    flag: Option<String>,
    /// Where a relative path in the value starts.
    pub folder: PathBuf,
}

fn is_yaml(value: &str) -> bool {
    value.trim_start().starts_with(['[', '{', '"', '\'']) && !value.starts_with(JOB_NAME)
}

impl Overrides {
    /// As `--set KEY=VALUE`.
    pub fn set(&mut self, key: &str, value: &str) {
        self.push(None, key, value.into());
    }

    /// As a flag that stands for `key`, given once for each of `values`.
    pub fn flag(&mut self, flag: &str, key: &str, values: &[String]) {
        match values {
            [] => {}
            [text] if !is_yaml(text) => self.push(Some(flag), key, text.clone()),
            [text] => self.push(Some(flag), key, yaml::from_json(text.as_str())),
            texts => self.push(Some(flag), key, yaml::from_json(texts)),
        }
    }

    fn push(&mut self, flag: Option<&str>, key: &str, value: String) {
        // A current folder that was deleted matters only to a relative path, which then fails under its own name.
        let folder = std::env::current_dir().unwrap_or_default();
        self.values.push(Override { key: key.trim().into(), value, flag: flag.map(Into::into), folder });
    }

    /// The path mapping, without the values.
    pub fn paths_only(&self) -> Overrides {
        Overrides { values: Vec::new(), path_map: self.path_map.clone() }
    }

    /// Whether they give outputs, each of which is named after its job.
    pub fn names_outputs_by_job(&self) -> bool {
        let given = self.values.iter().rfind(|one| one.flag.is_some() && one.key == "output");
        let patterns = given.into_iter().flat_map(|one| one.words().into_iter().skip(1).step_by(2));
        patterns.map(|it| it.contains(JOB_NAME) && !runs_into_number(&it)).reduce(|a, b| a && b).unwrap_or(false)
    }

    /// Whether one is for this key, or for a part of it.
    pub fn sets(&self, key: &str) -> bool {
        self.values.iter().any(|one| one.key.split('.').next().is_some_and(|top| top.eq_ignore_ascii_case(key)))
    }

    /// The same values for another command line, a word each, but for the frames.
    pub fn words(&self) -> Vec<String> {
        self.words_where(false)
    }

    /// Those that [`Overrides::words`] leaves out.
    pub fn words_for_frames(&self) -> Vec<String> {
        self.words_where(true)
    }

    fn words_where(&self, are_frames: bool) -> Vec<String> {
        let chosen = self.values.iter().filter(|one| one.key.eq_ignore_ascii_case("frames") == are_frames);
        chosen.map(|Override { key, value, .. }| format!("--set={key}={value}")).collect()
    }

    pub(super) fn apply(&self, root: &mut Node) -> Vec<Problem> {
        self.values.iter().filter_map(|one| one.apply(root).err()).collect()
    }
}

impl Override {
    /// Words that mean the same on a command line in its `folder`.
    pub fn words(&self) -> Vec<String> {
        let listed = serde_json::from_str::<Vec<String>>(&self.value).ok();
        match self.flag.as_deref() {
            Some(switch @ "--keep-checkpoint") => vec![switch.into()],
            Some(flag) if !is_yaml(&self.value) => vec![flag.into(), self.value.clone()],
            Some(flag) if listed.is_some() => listed.into_iter().flatten().flat_map(|it| [flag.into(), it]).collect(),
            _ => vec!["--set".into(), format!("{}={}", self.key, self.value)],
        }
    }

    fn apply(&self, root: &mut Node) -> Result<(), Problem> {
        let typed = self.flag.clone().unwrap_or_else(|| format!("--set {}={}", self.key, self.value));
        let origin = Origin::Flag(Flag { typed, folder: self.folder.clone() }.into());
        let refuse = |message| Problem { origin: origin.clone(), message };
        let new = match self.value.as_str() {
            "" => Node { value: Value::Null, origin: origin.clone() },
            yaml if is_yaml(yaml) => yaml::parse(yaml, Some(&origin)).map_err(|error| refuse(error.message))?,
            text => Node { value: Value::Text(text.into()), origin: origin.clone() },
        };
        let mut place = root;
        let mut parent = "";
        for name in self.key.split('.') {
            place = child(place, parent, name, &origin).map_err(refuse)?;
            parent = name;
        }
        *place = new;
        Ok(())
    }
}

/// The value under `name`, which is added to a map that lacks it.
fn child<'a>(node: &'a mut Node, parent: &str, name: &str, origin: &Origin) -> Result<&'a mut Node, String> {
    // Setting a part of `ground: true` or the like switches it on.
    if node.value == Value::Null || check::flag(&node.value).is_some() {
        *node = Node { value: Value::Map(Vec::new()), origin: origin.clone() };
    }
    // `environment: sky.hdr` is short for `environment: {file: sky.hdr}`, and `neutral` for `{neutral: true}`.
    if let Some(text) = node.as_text().filter(|_| parent.eq_ignore_ascii_case("environment")) {
        let (key, value) = match text.eq_ignore_ascii_case(keys::NEUTRAL) {
            true => (keys::NEUTRAL, Value::Bool(true)),
            false => ("file", node.value.clone()),
        };
        let origin = node.origin.clone();
        node.value =
            Value::Map(vec![Entry { key: key.into(), key_origin: origin.clone(), node: Node { value, origin } }]);
    }
    match &mut node.value {
        Value::Map(entries) => {
            let index = entries.iter().position(|entry| entry.key.eq_ignore_ascii_case(name)).unwrap_or_else(|| {
                let node = Node { value: Value::Null, origin: origin.clone() };
                entries.push(Entry { key: name.into(), key_origin: origin.clone(), node });
                entries.len() - 1
            });
            Ok(&mut entries[index].node)
        }
        Value::List(items) => {
            let count = items.len();
            let item = name.parse().ok().and_then(|index: usize| items.get_mut(index));
            item.ok_or_else(|| format!("`{parent}` is a list of {count}, counted from 0, and has no {}", quote(name)))
        }
        other => Err(format!("`{parent}` is {}, which has no keys; set the whole of it", other.describe())),
    }
}
