//! Values from the command line that replace the manifest's.

use super::tree::{Entry, Node, Origin, Problem, Value, quote};
use super::yaml;

/// Later ones win. Paths in them are relative to the current folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides(Vec<Override>);

#[derive(Clone, Debug, PartialEq)]
struct Override {
    /// What messages call it.
    typed: String,
    /// Names and list indices with dots between them.
    key: String,
    value: Given,
}

#[derive(Clone, Debug, PartialEq)]
enum Given {
    Yaml(String),
    /// One text, or a list of several.
    Texts(Vec<String>),
}

impl Overrides {
    /// As `--set KEY=VALUE`. A value that starts with a bracket or a quote is YAML, and any other is taken as it is,
    /// so that `#` and `:` need no quoting.
    pub fn set(&mut self, key: &str, value: &str) {
        let is_yaml = value.trim_start().starts_with(['[', '{', '"', '\'']);
        let given = if is_yaml { Given::Yaml(value.into()) } else { Given::Texts(vec![value.into()]) };
        self.0.push(Override { typed: format!("--set {key}={value}"), key: key.trim().into(), value: given });
    }

    /// As a flag that stands for `key`, given once for each of `values`.
    pub fn flag(&mut self, flag: &str, key: &str, values: &[String]) {
        if !values.is_empty() {
            self.0.push(Override { typed: flag.into(), key: key.into(), value: Given::Texts(values.into()) });
        }
    }

    pub(super) fn apply(&self, root: &mut Node) -> Vec<Problem> {
        self.0.iter().filter_map(|one| one.apply(root).err()).collect()
    }
}

impl Override {
    fn apply(&self, root: &mut Node) -> Result<(), Problem> {
        let origin = Origin::Flag(self.typed.as_str().into());
        let node = |value| Node { value, origin: origin.clone() };
        let text = |text: &String| node(if text.is_empty() { Value::Null } else { Value::Text(text.clone()) });
        let refuse = |message| Problem { origin: origin.clone(), message };
        let new = match &self.value {
            Given::Yaml(yaml) => yaml::parse(yaml, Some(&origin)).map_err(|error| refuse(error.message))?,
            Given::Texts(texts) if texts.len() == 1 => text(&texts[0]),
            Given::Texts(texts) => node(Value::List(texts.iter().map(text).collect())),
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
    if node.value == Value::Null {
        *node = Node { value: Value::Map(Vec::new()), origin: origin.clone() };
    }
    // `environment: sky.hdr` is short for `environment: {file: sky.hdr}`.
    if parent == "environment" && node.as_text().is_some() {
        let file = Entry { key: "file".into(), key_origin: node.origin.clone(), node: node.clone() };
        node.value = Value::Map(vec![file]);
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
