//! Cryptomatte's ids, and a pixel's list of them.
//!
//! A running list of the commonest ids would depend on the order of the samples. Ours keeps the ids of the highest
//! precedence, which is fixed for a frame. An id that is in the final list was in every partial one that saw it, so its
//! count is exact.

pub const ID_COUNT_BITS: u32 = 25;
const COUNT_MASK: u64 = (1 << ID_COUNT_BITS) - 1;
pub const HIGHEST_PRECEDENCE: u8 = 127;

/// The bits of a name's id. By Cryptomatte's `uint32_to_float32`, they are those of a normal float.
pub fn id_of(name: &str) -> u32 {
    let hash = murmur3::murmur3_32(&mut name.as_bytes(), 0).expect("memory can be read");
    if matches!(hash >> 23 & 255, 0 | 255) { hash ^ 1 << 23 } else { hash }
}

/// An entry with a count of 0.
pub fn entry(id: u32, precedence: u8) -> u64 {
    (u64::from(precedence) << 32 | u64::from(id)) << ID_COUNT_BITS
}

/// The ids in a list, each with its count.
pub(super) fn counts(list: &[u64]) -> impl Iterator<Item = (u32, u32)> {
    let used = list.iter().take_while(|&&entry| entry != 0);
    used.map(|entry| ((entry >> ID_COUNT_BITS) as u32, (entry & COUNT_MASK) as u32))
}

/// As `count_id` in kernels/passes/gather.h, for each entry of `from`.
pub(super) fn merge(into: &mut [u64], from: &[u64]) {
    for mut entry in from.iter().copied().take_while(|&entry| entry != 0) {
        for held in &mut *into {
            if *held >> ID_COUNT_BITS == entry >> ID_COUNT_BITS {
                *held = held.saturating_add(entry & COUNT_MASK);
                break;
            }
            if *held < entry {
                std::mem::swap(held, &mut entry);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn ids_are_those_of_the_specification() {
        for (name, id) in [("bunny", 0x1385_1a76), ("default", 0x42c9_679f)] {
            assert_eq!(id_of(name), id, "{name}");
        }
        assert!((0..2000).all(|number| f32::from_bits(id_of(&number.to_string())).is_normal()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn a_list_has_the_exact_counts_of_its_first_ids_however_the_samples_are_grouped(
            units in prop::collection::vec(prop::collection::vec(1..10u32, 0..12), 1..6),
        ) {
            let mut list = [0; 4];
            for unit in &units {
                let mut own = [0; 4];
                unit.iter().for_each(|&id| merge(&mut own, &[entry(id, 10 - id as u8) + 1]));
                merge(&mut list, &own);
            }
            let count = |id| (id, units.iter().flatten().filter(|&&seen| seen == id).count() as u32);
            let expected: Vec<_> = (1..10).map(count).filter(|&(_, count)| count > 0).take(4).collect();
            prop_assert_eq!(counts(&list).collect::<Vec<_>>(), expected);
        }
    }
}
