//! A manifest as a tree of values, each of which knows where it was written.

#![allow(unnameable_types, reason = "no public signature has them: see tests/snapshots/api.txt")]

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::job::model::Frames;

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The manifest's n-th node, in the order of reading. [`super::yaml::locate`] finds its line.
    Manifest(usize),
    Flag(Arc<Flag>),
    /// The settings of this `.blend` or export.
    Scene(Arc<Path>),
}

/// A value from the command line.
#[derive(Debug, PartialEq)]
pub struct Flag {
    /// As it was typed, for messages.
    pub typed: String,
    /// Where a relative path in the value starts.
    pub folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i128),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
    // Checking makes these two out of text.
    Duration(Duration),
    Frames(Frames),
    /// A file that was found in a folder or a list.
    Found(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: String,
    pub key_origin: Origin,
    pub node: Node,
}

/// Something wrong, and where.
#[derive(Debug)]
pub struct Problem {
    pub origin: Origin,
    pub message: String,
}

/// The accessors are for a checked tree, in which each value has its key's shape, and is in range.
impl Node {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { origin: self.origin.clone(), message: message.into() }
    }

    pub fn is_override(&self) -> bool {
        matches!(self.origin, Origin::Flag(_))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// Takes a key out of a map.
    pub fn take(&mut self, key: &str) -> Option<Node> {
        let Value::Map(entries) = &mut self.value else { return None };
        Some(entries.remove(entries.iter().position(|entry| entry.key == key)?).node)
    }

    /// Gives a map a key, in place of any that it has.
    pub fn put(&mut self, key: &str, node: Node) {
        self.take(key);
        if let Value::Map(entries) = &mut self.value {
            entries.push(Entry { key: key.into(), key_origin: node.origin.clone(), node });
        }
    }

    /// Itself if it is text, which is short for a map with only this key, and else that key's value.
    pub fn text_or_key(&self, key: &str) -> Option<&Node> {
        self.as_text().map(|_| self).or(self.get(key))
    }

    /// A key's items, or none if it is not there.
    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// A key's value, unless that is `false`.
    pub fn switched_on(&self, key: &str) -> Option<&Node> {
        self.get(key).filter(|node| node.value != Value::Bool(false))
    }

    /// A list's items, or else the value alone.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn as_integer<T: TryFrom<i128>>(&self) -> Option<T> {
        if let Value::Integer(integer) = self.value { integer.try_into().ok() } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Value::Number(number) = self.value { Some(number) } else { None }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    pub fn integer<T: TryFrom<i128>>(&self, key: &str) -> Option<T> {
        self.get(key)?.as_integer()
    }

    pub fn number(&self, key: &str) -> Option<f32> {
        self.precise_number(key).map(|number| number as f32)
    }

    pub fn precise_number(&self, key: &str) -> Option<f64> {
        self.get(key)?.as_number()
    }

    pub fn vector<const N: usize>(&self, key: &str) -> Option<[f32; N]> {
        self.precise_vector(key).map(|numbers| numbers.map(|number| number as f32))
    }

    pub fn precise_vector<const N: usize>(&self, key: &str) -> Option<[f64; N]> {
        self.get(key)?.items().iter().filter_map(Node::as_number).collect::<Vec<_>>().try_into().ok()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        if let Value::Bool(flag) = self.get(key)?.value { Some(flag) } else { None }
    }

    pub fn duration(&self, key: &str) -> Option<Duration> {
        if let Value::Duration(duration) = self.get(key)?.value { Some(duration) } else { None }
    }

    pub fn frames(&self, key: &str) -> Option<Frames> {
        if let Value::Frames(frames) = &self.get(key)?.value { Some(frames.clone()) } else { None }
    }

    /// The one of `meanings` that stands where the key's word does in `words`.
    pub fn choice<T: Copy, const N: usize>(&self, key: &str, words: [&str; N], meanings: [T; N]) -> Option<T> {
        let word = self.text(key)?;
        words.iter().position(|known| *known == word).map(|index| meanings[index])
    }
}

impl Value {
    /// The value as a message names it.
    pub fn describe(&self) -> String {
        match self {
            Value::Null => "empty".into(),
            Value::Bool(flag) => format!("`{flag}`"),
            Value::Integer(integer) => format!("`{integer}`"),
            Value::Number(number) => format!("`{number:?}`"),
            Value::Text(text) => quote(text),
            Value::List(items) if items.len() > 4 => format!("a list of {}", items.len()),
            Value::List(items) => {
                let items: Vec<_> = items.iter().map(|item| item.value.describe().replace('`', "")).collect();
                quote(&format!("[{}]", items.join(", ")))
            }
            Value::Map(_) => "a map".into(),
            Value::Duration(_) => "a duration".into(),
            Value::Frames(_) => "a list of frames".into(),
            Value::Found(path) => quote(&path.to_string_lossy()),
        }
    }
}

/// A user's text in backticks, on one line and cut to a length that a message can carry.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 120;
    let shown: String = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().count() > LONGEST { "…" } else { "" })
}
