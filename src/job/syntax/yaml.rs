//! YAML text into a tree, with merge keys applied and aliases bounded.
//!
//! `serde_yaml` tells a place only along with an error. So nodes are numbered as they are read, and [`locate`] reads
//! the text again and fails at the node in question.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, Visitor};

use super::tree::{Entry, Node, Origin, Value};

/// Limits on the tree with its aliases expanded.
const MAX_NODES: usize = 200_000;
const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 100;

/// A line and a column, from 1.
pub type Place = (usize, usize);

#[derive(Debug)]
pub struct SyntaxError {
    pub place: Option<Place>,
    pub message: String,
}

/// Every node gets `origin` if there is one, and else its number.
pub fn parse(text: &str, origin: Option<&Origin>) -> Result<Node, SyntaxError> {
    // The scanner takes time quadratic in the depth of brackets, before any limit of the reader's applies.
    let depths = text.bytes().scan(0usize, |depth, byte| {
        *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(b"]}".contains(&byte).into());
        Some(*depth)
    });
    if depths.max().is_some_and(|depth| depth > MAX_DEPTH) {
        return Err(SyntaxError { place: None, message: format!("brackets are nested more than {MAX_DEPTH} deep") });
    }
    read(text, MAX_NODES, origin).map_err(|error| explain(text, &error))
}

/// JSON is YAML, but for some characters that YAML refuses or takes for line breaks unless they are escaped.
pub fn from_json(value: impl Into<serde_json::Value>) -> String {
    let escaped = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    value.into().to_string().chars().map(escaped).collect()
}

pub fn locate(text: &str, node: usize) -> Option<Place> {
    place(&read(text, node, None).err()?)
}

/// The first no-break space or the like outside a comment, as text from a web page or a chat has.
pub fn odd_space(text: &str) -> Option<(Place, char)> {
    let is_odd = |c: char| !c.is_ascii() && c.is_whitespace() || c == '\u{200b}';
    text.lines().zip(1..).find_map(|(line, number)| {
        let (space, column) = line.chars().take_while(|&c| c != '#').zip(1..).find(|&(c, _)| is_odd(c))?;
        Some(((number, column), space))
    })
}

fn read(text: &str, fail_at: usize, origin: Option<&Origin>) -> Result<Node, serde_yaml::Error> {
    let reader = Reader { nodes: Cell::new(0), text_bytes: Cell::new(0), fail_at, origin };
    let mut documents = serde_yaml::Deserializer::from_str(text);
    let first = documents.next().ok_or_else(|| <serde_yaml::Error as de::Error>::custom("there is no YAML here"))?;
    let root = reader.deserialize(first)?;
    for document in documents {
        if reader.deserialize(document)?.value != Value::Null {
            return Err(de::Error::custom("`---` starts a second document; give each job a file of its own"));
        }
    }
    Ok(root)
}

fn place(error: &serde_yaml::Error) -> Option<Place> {
    error.location().map(|location| (location.line(), location.column()))
}

fn explain(text: &str, error: &serde_yaml::Error) -> SyntaxError {
    let place = place(error);
    let mut message = error.to_string().replace("repetition limit exceeded", "its aliases repeat too much");
    if let Some((line, column)) = place {
        message = message.replacen(&format!(" at line {line} column {column}"), "", 1);
        let line = text.lines().nth(line - 1).unwrap_or_default();
        if line.trim_start_matches(' ').starts_with('\t') {
            message += "; YAML is indented with spaces, and this line has a tab";
        } else if line.starts_with("```") {
            message += "; remove the ``` lines, which are Markdown's";
        } else if text.lines().any(|line| line.trim_start().starts_with("//")) {
            message += "; a comment starts with `#`, not `//`";
        } else if message.contains("scanning an alias") {
            message += "; a `*` starts an alias in YAML, so put a pattern in quotes: \"*\"";
        } else if line.contains("{job}") {
            message += "; braces mean something to YAML, so put a path that has `{job}` in quotes";
        } else if message.contains("escape") || message.contains("hexdecimal") {
            message += "; a backslash means something in double quotes, so write paths with `/`";
        } else if message.contains("mapping values are not allowed") {
            message += "; check the indentation and the space after each key's colon, and quote text that holds `: `";
        }
    }
    SyntaxError { place, message }
}

struct Reader<'a> {
    nodes: Cell<usize>,
    text_bytes: Cell<usize>,
    fail_at: usize,
    origin: Option<&'a Origin>,
}

impl Reader<'_> {
    fn next_origin<E: de::Error>(&self) -> Result<Origin, E> {
        let number = self.nodes.replace(self.nodes.get() + 1);
        if number == self.fail_at || self.text_bytes.get() > MAX_TEXT_BYTES {
            let limits = format!("{MAX_NODES} values or {} MiB of text", MAX_TEXT_BYTES >> 20);
            return Err(E::custom(format!("with its aliases expanded, the manifest has more than {limits}")));
        }
        Ok(self.origin.cloned().unwrap_or(Origin::Manifest(number)))
    }

    fn leaf<E: de::Error>(&self, value: Value) -> Result<Node, E> {
        Ok(Node { value, origin: self.next_origin()? })
    }
}

impl<'de> DeserializeSeed<'de> for &Reader<'_> {
    type Value = Node;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &Reader<'_> {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value that a manifest can hold")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.leaf(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.leaf(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Node, E> {
        self.leaf(Value::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, integer: i64) -> Result<Node, E> {
        self.leaf(Value::Integer(integer.into()))
    }

    fn visit_u64<E: de::Error>(self, integer: u64) -> Result<Node, E> {
        self.leaf(Value::Integer(integer.into()))
    }

    fn visit_i128<E: de::Error>(self, integer: i128) -> Result<Node, E> {
        self.leaf(Value::Integer(integer))
    }

    fn visit_u128<E: de::Error>(self, integer: u128) -> Result<Node, E> {
        self.leaf(integer.try_into().map_or(Value::Number(integer as f64), Value::Integer))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Node, E> {
        self.leaf(Value::Number(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.text_bytes.set(self.text_bytes.get() + text.len());
        self.leaf(Value::Text(text.into()))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<Node, A::Error> {
        Err(de::Error::custom("`!` starts a YAML tag, and manifests have none; if it is text, put it in quotes"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Node, A::Error> {
        let origin = self.next_origin()?;
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Node { value: Value::List(items), origin })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let origin = self.next_origin()?;
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        while let Some((key, node)) = map.next_entry_seed(self, self)? {
            let name = match key.value {
                Value::Text(name) => name,
                Value::Integer(name) => name.to_string(),
                other => return Err(de::Error::custom(format!("a key must be a name, not {}", other.describe()))),
            };
            if name != "<<" {
                entries.push(Entry { key: name, key_origin: key.origin, node });
                continue;
            }
            for source in node.items() {
                let Value::Map(source) = &source.value else {
                    return Err(de::Error::custom("`<<` takes a map, or a list of maps"));
                };
                merged.extend_from_slice(source);
            }
        }
        // A map's own keys win over merged ones, and earlier merged ones over later.
        let mut taken: std::collections::HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
        entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
        Ok(Node { value: Value::Map(entries), origin })
    }
}
