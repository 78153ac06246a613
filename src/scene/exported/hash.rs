//! The random numbers that Cycles gives objects, islands and particles. They are from Jenkins's lookup3.

/// From 0 to 1.
pub fn to_unit(bits: u32) -> f32 {
    bits as f32 * (1.0 / u32::MAX as f32)
}

/// Of up to three words.
pub fn of_words(words: &[u32]) -> u32 {
    let mut state = [0xdead_beef_u32 + 4 * words.len() as u32 + 13; 3];
    state.iter_mut().zip(words).for_each(|(part, word)| *part = part.wrapping_add(*word));
    for (step, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (from, to) = (state[(step + 1) % 3], &mut state[(step + 2) % 3]);
        *to = (*to ^ from).wrapping_sub(from.rotate_left(turn));
    }
    state[2]
}

pub fn of_name(name: &str) -> u32 {
    let folded = name.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(37).wrapping_add(byte.into()));
    of_words(&[folded, 0])
}
