//! The manifest that `init` writes: every key with its meaning, a few of them set and the others ready to be.

use super::check;
use crate::job::keys::{MANIFEST, Shape};
use crate::job::model::Job;
use crate::job::syntax::{Node, Value, yaml};

/// The text of a manifest that means what `root` does. `root` is a tree that gave `job`, `path` says how to write the
/// path in one of its nodes, and `hints` say more of a key.
pub fn template(
    job: &Job,
    mut root: Node,
    path: &dyn Fn(&Node) -> Result<String, String>,
    hints: &[(&str, String)],
) -> Result<String, String> {
    // This gives each key and value its plain spelling.
    check::check(&mut root);
    let mut settings = vec![
        (
            "frames",
            if job.views.is_some() && root.get("frames").is_none() { "all".into() } else { job.frames.to_string() },
        ),
        ("resolution", format!("[{}, {}]", job.resolution.width, job.resolution.height)),
        ("samples", job.samples.to_string()),
    ];
    for (key, node) in MANIFEST.iter().filter_map(|key| Some((key, root.get(key.name)?))) {
        settings.push((key.name, yaml(node, &key.shape, path)?));
    }
    let (mut set, mut unset) = (String::new(), String::new());
    for key in MANIFEST {
        let parts: Vec<_> = key.shape.keys().iter().map(|part| part.name).collect();
        let mut remarks: Vec<_> = key.about.split_inclusive(". ").map(String::from).collect();
        remarks.extend((!parts.is_empty()).then(|| format!("As a map it takes {}.", parts.join(", "))));
        remarks.extend(hints.iter().filter(|(name, _)| *name == key.name).map(|(_, hint)| hint.clone()));
        let comment: String = remarks.iter().map(|remark| format!("# {}\n", one_line(remark.trim_end()))).collect();
        match settings.iter().find(|(name, _)| *name == key.name) {
            Some((_, value)) => set += &format!("\n{comment}{}: {value}\n", key.name),
            None => unset += &format!("\n{comment}#{}: {}\n", key.name, key.example),
        }
    }
    Ok(format!(
        "# A tilefarm job. Paths start from this file's folder.\n{set}\n\n\
         # The other keys, each with an example. Remove its `#` to use one.\n{unset}"
    ))
}

/// A checked value as YAML on one line.
fn yaml(node: &Node, shape: &Shape, path: &dyn Fn(&Node) -> Result<String, String>) -> Result<String, String> {
    let joined = |parts: Result<Vec<String>, String>| parts.map(|parts| parts.join(", "));
    Ok(match &node.value {
        Value::Null => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::Duration(duration) => humantime::format_duration(*duration).to_string(),
        Value::Frames(frames) => inline(&frames.to_string()),
        Value::Found(path) => inline(&path.to_string_lossy()),
        Value::Text(text) if is_path(text, shape) => inline(&path(node)?),
        Value::Text(text) => inline(text),
        Value::List(items) => format!("[{}]", joined(items.iter().map(|item| yaml(item, shape, path)).collect())?),
        Value::Map(_) => {
            let set = shape.keys().iter().filter_map(|key| Some((key, node.get(key.name)?)));
            let entries = set.map(|(key, node)| Ok(format!("{}: {}", key.name, yaml(node, &key.shape, path)?)));
            format!("{{{}}}", joined(entries.collect())?)
        }
    })
}

/// The shapes that a value, or an item of it, may have.
fn forms(shape: &Shape) -> Vec<&Shape> {
    match shape {
        Shape::OneOrMore(item) | Shape::AnyNumber(item) => forms(item),
        Shape::Either(shapes) => shapes.iter().flat_map(forms).collect(),
        single => vec![single],
    }
}

fn is_path(text: &str, shape: &Shape) -> bool {
    let is_keyword = |form: &&Shape| matches!(form, Shape::Choice(words) if words.contains(&text));
    let forms = forms(shape);
    forms.iter().any(|form| matches!(form, Shape::Path)) && !forms.iter().any(is_keyword)
}

/// Text as YAML on one line, with quotes only where they are needed, also between brackets.
fn inline(text: &str) -> String {
    let is_plain = !text.contains([',', '[', ']', '{', '}', ':']) && one_line(text) == text;
    let plain = serde_yaml::to_string(text).ok().filter(|yaml| is_plain && yaml.lines().count() == 1);
    plain.map_or_else(|| yaml::from_json(text), |yaml| yaml.trim_end().into())
}

/// A name from a scene must not end its comment. YAML 1.1 has two more line breaks than ASCII.
fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "\u{2028}\u{2029}".contains(c), " ")
}
