//! Sets of sample indices.

use serde::{Deserialize, Serialize};

use super::SampleRange;

/// Kept as sorted ranges that neither overlap nor touch, so equal sets compare equal however they were built.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<[u32; 2]>", from = "Vec<[u32; 2]>")]
#[allow(unnameable_types, reason = "it is reachable only as the source of a conversion")]
pub struct SampleSet(Vec<SampleRange>);

impl SampleSet {
    pub fn ranges(&self) -> &[SampleRange] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|range| range.count()).sum()
    }

    /// How many of `range` are in the set.
    pub fn count_in(&self, range: SampleRange) -> u32 {
        self.0.iter().map(|held| held.end.min(range.end).saturating_sub(held.start.max(range.start))).sum()
    }

    pub fn overlaps(&self, range: SampleRange) -> bool {
        self.count_in(range) > 0
    }

    pub fn covers(&self, range: SampleRange) -> bool {
        self.count_in(range) == range.count()
    }

    pub fn insert(&mut self, mut range: SampleRange) {
        if range.start >= range.end {
            return;
        }
        let first = self.0.partition_point(|held| held.end < range.start);
        let last = self.0.partition_point(|held| held.start <= range.end);
        for joined in self.0.drain(first..last) {
            range = SampleRange { start: range.start.min(joined.start), end: range.end.max(joined.end) };
        }
        self.0.insert(first, range);
    }

    /// The parts of `wanted` that are not in the set, in order.
    pub fn missing(&self, wanted: SampleRange) -> impl Iterator<Item = SampleRange> {
        let starts = [0].into_iter().chain(self.0.iter().map(|held| held.end));
        let ends = self.0.iter().map(|held| held.start).chain([u32::MAX]);
        starts
            .zip(ends)
            .map(move |(start, end)| SampleRange { start: start.max(wanted.start), end: end.min(wanted.end) })
            .filter(|gap| gap.start < gap.end)
    }
}

impl Extend<SampleRange> for SampleSet {
    fn extend<I: IntoIterator<Item = SampleRange>>(&mut self, ranges: I) {
        ranges.into_iter().for_each(|range| self.insert(range));
    }
}

impl From<Vec<[u32; 2]>> for SampleSet {
    fn from(pairs: Vec<[u32; 2]>) -> Self {
        let mut set = Self::default();
        set.extend(pairs.into_iter().map(|[start, end]| SampleRange { start, end }));
        set
    }
}

impl From<SampleSet> for Vec<[u32; 2]> {
    fn from(set: SampleSet) -> Self {
        set.0.iter().map(|range| [range.start, range.end]).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn a_sample_set_agrees_with_a_list_of_its_members(
            pairs in prop::collection::vec([0..40u32, 0..40u32], 0..8),
            start in 0..40u32,
            count in 0..20u32,
        ) {
            let set = SampleSet::from(pairs.clone());
            let wanted = SampleRange { start, end: start + count };
            let holds = |index: &u32| pairs.iter().any(|&[start, end]| (start..end).contains(index));
            let absent: Vec<_> = (wanted.start..wanted.end).filter(|index| !holds(index)).collect();
            prop_assert_eq!(set.count() as usize, (0..40).filter(holds).count());
            prop_assert_eq!(set.covers(wanted), absent.is_empty());
            prop_assert_eq!(set.overlaps(wanted), absent.len() < count as usize);
            prop_assert_eq!(set.missing(wanted).flat_map(|gap| gap.start..gap.end).collect::<Vec<_>>(), absent);
            prop_assert!(set.ranges().windows(2).all(|pair| pair[0].end < pair[1].start));
        }
    }
}
