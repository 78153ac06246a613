//! Advice for a key that the table lacks.

use crate::job::keys::{self, Key};
use crate::job::syntax::spelling::closest;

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
