//! The manifest that `init` writes: every key with its meaning, a few of them set and the others ready to be.

use crate::job::keys::MANIFEST;
use crate::job::model::Job;

/// `job` has the values to start from, `scene` is its file as the manifest will find it, and `hints` say more of a key.
pub fn template(job: &Job, scene: &str, hints: &[(&str, String)]) -> String {
    let settings = [
        ("scene", inline(scene)),
        ("frames", job.frames.to_string()),
        ("resolution", format!("[{}, {}]", job.resolution.width, job.resolution.height)),
        ("samples", job.samples.to_string()),
    ];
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
    format!(
        "# A tilefarm job. Paths start from this file's folder.\n{set}\n\n\
         # The other keys, each with an example. Remove its `#` to use one.\n{unset}"
    )
}

/// YAML on one line, with quotes only where they are needed.
fn inline(text: &str) -> String {
    let yaml = serde_yaml::to_string(text).ok().filter(|yaml| yaml.lines().count() == 1);
    yaml.map_or_else(|| serde_json::Value::from(text).to_string(), |yaml| yaml.trim_end().into())
}

/// A name from a scene must not end its comment. YAML 1.1 has two more line breaks than ASCII.
fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "\u{2028}\u{2029}".contains(c), " ")
}
