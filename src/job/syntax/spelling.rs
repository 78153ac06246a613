//! Finds the word that a misspelt one was meant to be.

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
