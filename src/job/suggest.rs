//! Guesses at what a user meant to type.

use super::keys::{self, Key};

/// What other renderers call some of the keys.
const SYNONYMS: [(&str, &str); 9] = [
    ("spp", "samples"),
    ("max_depth", "max_bounces"),
    ("width", "resolution"),
    ("height", "resolution"),
    ("size", "resolution"),
    ("hdri", "environment"),
    ("model", "scene"),
    ("target", "look_at"),
    ("strength", "intensity"),
];

/// The candidate that `word` is most likely a slip for, if any is near.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 256;
    let word = (word.len() <= LONGEST).then(|| word.to_lowercase())?;
    let near = candidates.into_iter().filter_map(|candidate| {
        let lower = candidate.to_lowercase();
        let edits = strsim::osa_distance(&word, &lower);
        let is_part = word.len().min(lower.len()) >= 3 && (lower.contains(&word) || word.contains(&lower));
        (edits <= word.len().max(lower.len()) / 3 || is_part).then_some((edits, candidate))
    });
    near.min().map(|(_, candidate)| candidate)
}

/// Advice for someone who wrote `word` where one of `keys` belongs.
pub fn for_key(word: &str, keys: &[Key]) -> String {
    let names = || keys.iter().map(|key| key.name);
    let has = |keys: &[Key]| keys.iter().any(|key| key.name == word);
    if has(keys::MANIFEST) {
        return "it belongs at the top level, with no indentation".into();
    }
    if let Some(parent) = keys.iter().find(|key| has(key.shape.keys())) {
        return format!("did you mean `{}: {{{word}: ...}}`?", parent.name);
    }
    if let Some((key, _)) = word.split_once(':') {
        return format!("put a space after the colon in `{key}:`");
    }
    if let Some((parent, child)) = word.split_once('.').filter(|(parent, _)| names().any(|name| name == *parent)) {
        return format!("did you mean `{parent}: {{{child}: ...}}`?");
    }
    let synonym = SYNONYMS.iter().find(|(other, name)| *other == word && names().any(|known| known == *name));
    match synonym.map(|(_, name)| *name).or_else(|| closest(word, names())) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("the keys here are {}", names().collect::<Vec<_>>().join(", ")),
    }
}
