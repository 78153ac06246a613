//! Patterns of names, in which `*` stands for any run of characters.

use std::collections::{BTreeSet, HashMap};

/// With no more patterns than this that have a `*`, trying each is quicker than looking up the parts of a name.
const FEW: usize = 16;

/// For each pattern, the indices of the names that it matches, in order.
pub fn select<'a>(
    patterns: impl IntoIterator<Item = &'a String>,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> HashMap<&'a String, Vec<usize>> {
    let mut selected: HashMap<_, _> = patterns.into_iter().map(|pattern| (pattern, Vec::new())).collect();
    if selected.is_empty() {
        return selected;
    }
    let index = Index::of(selected.keys().copied());
    for (number, name) in names.into_iter().enumerate() {
        for pattern in index.candidates(name.as_ref()).filter(|pattern| matches(pattern, name.as_ref())) {
            selected.entry(pattern).or_default().push(number);
        }
    }
    selected
}

/// Finds the few patterns that a name may match, so that no name is tried against them all.
#[derive(Default)]
struct Index<'a> {
    exact: HashMap<&'a str, &'a String>,
    /// Each pattern is under the piece of its text that the fewest others have. A name must hold that piece.
    by_piece: HashMap<&'a [u8], Vec<&'a String>>,
    piece_lengths: BTreeSet<usize>,
    others: Vec<&'a String>,
}

impl<'a> Index<'a> {
    fn of(patterns: impl Iterator<Item = &'a String>) -> Self {
        let (starred, exact): (Vec<_>, Vec<_>) = patterns.partition(|pattern| pattern.contains('*'));
        let mut index = Index { exact: exact.into_iter().map(|it| (it.as_str(), it)).collect(), ..Index::default() };
        let pieces = |pattern: &'a String| pattern.split('*').map(str::as_bytes).filter(|piece| !piece.is_empty());
        let mut uses = HashMap::new();
        starred.iter().flat_map(|&pattern| pieces(pattern)).for_each(|piece| *uses.entry(piece).or_insert(0) += 1);
        for &pattern in &starred {
            let rarest = pieces(pattern).min_by_key(|piece| (uses[piece], std::cmp::Reverse(piece.len())));
            match rarest.filter(|_| starred.len() > FEW) {
                Some(piece) => {
                    index.piece_lengths.insert(piece.len());
                    index.by_piece.entry(piece).or_default().push(pattern);
                }
                None => index.others.push(pattern),
            }
        }
        index
    }

    /// Each at most once.
    fn candidates(&self, name: &str) -> impl Iterator<Item = &'a String> {
        let parts = self.piece_lengths.range(..=name.len()).flat_map(|&length| name.as_bytes().windows(length));
        let found: HashMap<_, _> = parts.filter_map(|part| self.by_piece.get_key_value(part)).collect();
        self.exact.get(name).into_iter().chain(&self.others).chain(found.into_values().flatten()).copied()
    }
}

pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    between.and_then(|name| middle.split('*').try_fold(name, |name, part| Some(name.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_name_is_tried_against_few_patterns_however_many_there_are() {
        for form in ["wall.N.paint", "wall.N.*", "*.N.paint", "*.N.*", "wall*.N.*paint"] {
            let patterns: Vec<_> = (0..2000).map(|number| form.replace('N', &number.to_string())).collect();
            let index = Index::of(patterns.iter());
            let tries: usize = (0..2000).map(|number| index.candidates(&format!("wall.{number}.paint")).count()).sum();
            assert_eq!(tries, 2000, "{form}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn the_index_selects_what_trying_every_pair_does(
            patterns in prop::collection::vec("[abé*]{0,5}", 0..60),
            names in prop::collection::vec("[abé*]{0,6}", 0..20),
        ) {
            let selected = select(&patterns, &names);
            for pattern in &patterns {
                let expected: Vec<_> = (0..names.len()).filter(|&name| matches(pattern, &names[name])).collect();
                prop_assert_eq!(&selected[pattern], &expected);
            }
        }
    }

    #[test]
    fn a_star_stands_for_any_run_of_characters() {
        for (pattern, name) in [("*", ""), ("a*", "ab"), ("*b", "ab"), ("a*c*e", "abcde"), ("a**", "a"), ("a", "a")] {
            assert!(matches(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [("a", "ab"), ("a*a", "a"), ("a*c*e", "abde"), ("*b", "ba"), ("*c*b*", "bc")] {
            assert!(!matches(pattern, name), "{pattern} {name}");
        }
    }
}
