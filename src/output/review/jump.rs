//! Telling a frame that flashes or drops out from a cut and from a fade.

const LEAST_RATIO: f32 = 1.5;
/// Added to both sides of the ratio, so that changes too dark to see do not count.
const DARK: f32 = 0.002;
/// A step is part of a fade if the one before it went the same way, and at least this share as far.
const FADE_SHARE: f32 = 1.0 / 3.0;

/// Each side has the brightness of a neighbour and, if it is known, of the frame beyond that.
pub fn is_jump(own: f32, sides: [(f32, Option<f32>); 2]) -> bool {
    let exceeds = |high: f32, low: f32| high + DARK >= LEAST_RATIO * (low + DARK);
    let is_peak = sides.iter().all(|&(near, _)| exceeds(own, near));
    let is_dip = sides.iter().all(|&(near, _)| exceeds(near, own));
    let fades = |&(near, far): &(f32, Option<f32>)| far.is_some_and(|far| (near - far) / (own - near) >= FADE_SHARE);
    (is_peak || is_dip) && !sides.iter().any(fades)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jumps(shot: &[f32]) -> Vec<usize> {
        let sides = |at: usize| {
            [(shot[at - 1], at.checked_sub(2).map(|far| shot[far])), (shot[at + 1], shot.get(at + 2).copied())]
        };
        (1..shot.len() - 1).filter(|&at| is_jump(shot[at], sides(at))).collect()
    }

    #[test]
    fn a_flash_and_a_dropout_are_jumps_even_in_a_fade_or_at_a_cut() {
        assert_eq!(jumps(&[0.2, 0.4, 0.2]), [1]);
        assert_eq!(jumps(&[0.2, 0.2, 0.1, 0.2, 0.2]), [2]);
        assert_eq!(jumps(&[0.6, 0.55, 0.1, 0.45, 0.4]), [2]);
        assert_eq!(jumps(&[0.6, 0.6, 0.0, 0.1, 0.1]), [2]);
    }

    #[test]
    fn cuts_fades_and_what_is_too_dark_to_see_are_not() {
        for shot in [
            &[0.6, 0.6, 0.6, 0.1, 0.1, 0.9, 0.9][..],
            &[0.01, 0.02, 0.04, 0.08, 0.16],
            &[0.3, 0.2, 0.1, 0.0, 0.1, 0.2, 0.3],
            &[0.3, 0.2, 0.1, 0.0, 0.5, 0.5],
            &[0.1, 0.2, 0.4, 0.2, 0.1],
            &[0.2, 0.2, 0.25, 0.2, 0.2],
            &[0.0001, 0.0001, 0.0009, 0.0001, 0.0001],
        ] {
            assert_eq!(jumps(shot), [0; 0], "{shot:?}");
        }
    }
}
