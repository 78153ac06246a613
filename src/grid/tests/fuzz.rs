//! Seeded mutations of the samples. Each must be refused, or give grids that are safe on a device. For a longer run:
//! `TILEFARM_FUZZ_CASES=100000 cargo test --lib grid::tests::fuzz`.

use std::panic::catch_unwind;

use super::*;

const WORDS: [u32; 10] = [0, 1, 4096, 0xffff_f000, 1 << 20, 1 << 31, !0, 0x7fff_ffff, 0x7f80_0000, 0x7ff8_0000];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }
}

/// Most of a file is empty masks, so it aims near bytes that are not 0. It keeps the length, for the offsets' sake.
fn mutate(bytes: &mut [u8], busy: &[usize], random: &mut Random) {
    let at = (busy[random.below(busy.len())] + random.below(4)).min(bytes.len() - 4);
    match random.below(3) {
        0 => bytes[at] ^= 1 << random.below(8),
        1 => bytes[at] = [0, 1, 2, 6, 127, 128, 255][random.below(7)],
        _ => bytes[at..at + 4].copy_from_slice(&WORDS[random.below(WORDS.len())].to_le_bytes()),
    }
}

fn assert_sound(grid: &Grid) {
    let words = grid.pack();
    let assert_values = |link: u32, count: usize| {
        let values = &words[link as usize / 2..][..count * grid.channels()];
        assert!(values.iter().all(|&bits| f32::from_bits(bits).abs() <= 1e30));
    };
    assert_values(words[22], 1);
    for &link in &words[24..][..words[12..15].iter().product::<u32>() as usize] {
        let links = if link & 1 == 1 { &words[link as usize / 2..][..4096] } else { &[link] };
        links.iter().for_each(|&link| assert_values(link, if link & 1 == 1 { 512 } else { 1 }));
    }
    if let Some([least, most]) = grid.bounds() {
        assert!(least.is_finite() && most.is_finite() && grid.voxel_size() > 0.0);
        assert!(grid.peaks(least, most, [2; 3]).iter().flatten().all(|place| place.is_finite()));
    }
}

#[test]
fn no_vdb_breaks_the_reader() {
    let cases = std::env::var("TILEFARM_FUZZ_CASES").map_or(60, |cases| cases.parse().unwrap());
    for (name, original) in [("types", TYPES), ("shapes", SHAPES), ("zipped", ZIPPED)] {
        let busy: Vec<usize> = (0..original.len()).filter(|&at| original[at] != 0).collect();
        let mut accepted = 0;
        for seed in 0..cases {
            let (mut bytes, mut random) = (original.to_vec(), Random(seed));
            (0..=random.below(3)).for_each(|_| mutate(&mut bytes, &busy, &mut random));
            let outcome = catch_unwind(|| {
                read_vdb(&bytes, &|_| true).map(|grids| grids.iter().for_each(|(_, grid)| assert_sound(grid))).is_ok()
            });
            accepted += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} broke {name}.vdb")));
        }
        assert!(accepted > 0 && accepted < cases, "{accepted} of {cases} mutations of {name}.vdb were accepted");
    }
}
