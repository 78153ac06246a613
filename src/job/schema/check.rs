//! Holds a tree against the table of keys, and gives each value its key's type: `"64"` becomes 64, and `Box` `box`.

use std::time::Duration;

use super::suggest;
use crate::job::keys::{self, Key, Shape};
use crate::job::model::Frames;
use crate::job::syntax::{Entry, Node, Problem, Value, quote, spelling};

/// Top-level keys that start so are the user's own: a place for anchors and for other tools' notes.
pub const OWN_KEYS: &str = "x-";

pub fn check(root: &mut Node) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Value::Map(entries) = &mut root.value {
        entries.retain(|entry| !entry.key.starts_with(OWN_KEYS));
        check_entries(entries, keys::MANIFEST, "", &mut problems);
    }
    problems
}

fn check_entries(entries: &mut [Entry], keys: &[Key], prefix: &str, problems: &mut Vec<Problem>) {
    let mut seen = Vec::new();
    for entry in entries {
        let mut refuse = |message| problems.push(Problem { origin: entry.key_origin.clone(), message });
        let Some(key) = keys.iter().find(|key| key.name.eq_ignore_ascii_case(&entry.key)) else {
            let name = quote(&format!("{prefix}{}", entry.key));
            refuse(format!("unknown key {name}; {}", suggest::for_key(&entry.key, keys)));
            continue;
        };
        let name = format!("{prefix}{}", key.name);
        if seen.contains(&key.name) {
            refuse(format!("`{name}` is set twice; remove one of the two"));
            continue;
        }
        if entry.node.value == Value::Null {
            let comment = if key.example.contains('#') { ", in quotes if it starts with `#`" } else { "" };
            refuse(format!("`{name}` has no value; remove it, or give it one such as `{}`{comment}", key.example));
            continue;
        }
        seen.push(key.name);
        entry.key = key.name.into();
        check_node(&mut entry.node, &key.shape, key, &name, problems);
    }
}

fn check_node(node: &mut Node, shape: &Shape, key: &Key, name: &str, problems: &mut Vec<Problem>) {
    let fitting = match shape {
        Shape::Either(shapes) => shapes.iter().find(|shape| fits(&node.value, shape)).unwrap_or(shape),
        _ => shape,
    };
    if let (Shape::Resolution, Some(text)) = (fitting, node.as_text())
        && let Some((width, height)) = text.split_once(['x', 'X', '×', ','])
    {
        let side = |side: &str| Node { value: Value::Text(side.into()), origin: node.origin.clone() };
        node.value = Value::List(vec![side(width), side(height)]);
    }
    match (fitting, &mut node.value) {
        (Shape::Map(keys), Value::Map(entries)) => check_entries(entries, keys, &format!("{name}."), problems),
        (Shape::AnyNumber(_), Value::List(items)) if items.is_empty() => {}
        (Shape::OneOrMore(shape) | Shape::AnyNumber(shape), Value::List(items)) if !items.is_empty() => {
            items.iter_mut().for_each(|item| check_node(item, shape, key, name, problems));
        }
        (Shape::OneOrMore(shape) | Shape::AnyNumber(shape), _) => check_node(node, shape, key, name, problems),
        (_, value) => match convert(value, fitting) {
            Ok(converted) => *value = converted,
            Err(Some(cause)) => problems.push(node.problem(format!("`{name}`: {cause}"))),
            Err(None) => {
                let advice = advise(value, shape).unwrap_or_else(|| format!("for example, `{}`", key.example));
                let message = format!("`{name}` must be {}, not {}; {advice}", shape.describe(), value.describe());
                problems.push(node.problem(message));
            }
        },
    }
}

/// Whether `shape` is the one of several that `value` was meant to have.
fn fits(value: &Value, shape: &Shape) -> bool {
    match (shape, value) {
        (Shape::Map(_), Value::Map(_)) | (Shape::OneOrMore(_) | Shape::AnyNumber(_), Value::List(_)) => true,
        (Shape::OneOrMore(item) | Shape::AnyNumber(item), _) => fits(value, item),
        (Shape::Either(shapes), _) => shapes.iter().any(|shape| fits(value, shape)),
        _ => convert(value, shape) != Err(None),
    }
}

/// A value that has no keys of its own. The error has a cause where that says more than the shape does.
fn convert(value: &Value, shape: &Shape) -> Result<Value, Option<String>> {
    let converted = match *shape {
        Shape::Bool => flag(value).map(Value::Bool),
        Shape::Integer(least, most) => {
            integer(value).filter(|integer| (least.into()..=most.into()).contains(integer)).map(Value::Integer)
        }
        Shape::Number(least, most) => number(value).filter(|number| (least..=most).contains(number)).map(Value::Number),
        Shape::Vector(count, least, most) => list(value, count, &Shape::Number(least, most)),
        Shape::Choice(words) => text(value)
            .and_then(|text| words.iter().find(|word| word.eq_ignore_ascii_case(text.trim())))
            .map(|word| Value::Text((*word).into())),
        Shape::Name | Shape::Path => {
            text(value).filter(|text| !text.is_empty() && !text.contains('\0')).map(Value::Text)
        }
        Shape::Duration => {
            let text = number(value).map(|seconds| seconds.to_string()).or_else(|| text(value));
            text.map(|text| parse_duration(&text)).transpose()?.map(Value::Duration)
        }
        Shape::Frames => frames(value).transpose()?.map(Value::Frames),
        Shape::Resolution => list(value, 2, &Shape::Integer(1, keys::MAX_SIDE)),
        Shape::OneOrMore(_) | Shape::AnyNumber(_) | Shape::Map(_) | Shape::Either(_) => None,
    };
    converted.ok_or(None)
}

fn advise(value: &Value, shape: &Shape) -> Option<String> {
    match (shape, value) {
        (Shape::Either(shapes), _) => shapes.iter().find_map(|shape| advise(value, shape)),
        (Shape::OneOrMore(item) | Shape::AnyNumber(item), _) => advise(value, item),
        (Shape::Choice(words), Value::Text(text)) => {
            spelling::closest(text, words.iter().copied()).map(|word| format!("did you mean `{word}`?"))
        }
        (Shape::Integer(..) | Shape::Number(..), Value::Text(text)) if text.contains(',') => {
            Some("write numbers without commas, and with `.` before a fraction".into())
        }
        (Shape::Path, Value::Map(entries)) if entries.len() == 1 && entries[0].key == "job" => {
            Some("put a path that starts with `{job}` in quotes".into())
        }
        (Shape::Name | Shape::Path, Value::Bool(_) | Value::Number(_)) => Some("put it in quotes".into()),
        _ => None,
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) => Some(text.clone()),
        Value::Integer(integer) => Some(integer.to_string()),
        _ => None,
    }
}

pub fn flag(value: &Value) -> Option<bool> {
    if let Value::Bool(flag) = value {
        return Some(*flag);
    }
    match text(value)?.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn number(value: &Value) -> Option<f64> {
    let number = if let Value::Number(number) = value { *number } else { text(value)?.trim().parse().ok()? };
    // -0 and 0 must give one job, and so one fingerprint.
    Some(number + 0.0)
}

fn integer(value: &Value) -> Option<i128> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let whole = || number(value).filter(|number| number.fract() == 0.0 && number.abs() < EXACT);
    text(value).and_then(|text| text.trim().parse().ok()).or_else(|| whole().map(|number| number as i128))
}

fn list(value: &Value, count: usize, shape: &Shape) -> Option<Value> {
    let Value::List(items) = value else { return None };
    let item = |item: &Node| Some(Node { value: convert(&item.value, shape).ok()?, origin: item.origin.clone() });
    items.iter().map(item).collect::<Option<Vec<_>>>().filter(|items| items.len() == count).map(Value::List)
}

fn frames(value: &Value) -> Option<Result<Frames, String>> {
    let text = match value {
        Value::List(items) => items.iter().map(|item| text(&item.value)).collect::<Option<Vec<_>>>()?.join(","),
        _ => text(value)?,
    };
    Some(text.parse())
}

/// `30s`, `2m`, `1h 30m` and the like, or a number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    // Far beyond any real use, and far short of what overflows a clock.
    const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    let duration = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    duration
        .filter(|duration| *duration <= LONGEST)
        .ok_or_else(|| format!("{} is not a length of time up to ten years; write 30s, 2m or 1h30m", quote(text)))
}
