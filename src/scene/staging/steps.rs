//! How many straight pieces an exposure is cut into.

use std::f64::consts::TAU;

use crate::scene::Notice;
use crate::scene::settings::MotionBlur;
use crate::scene::source::Spin;

/// A step then cuts the corner of an arc by 0.12% of its radius.
const STEPS_IN_A_TURN: f64 = 64.0;
/// With fewer than this, it is over 0.5%.
const FEWEST_IN_A_TURN: f64 = 32.0;
/// More than the usual steps are taken only while the keys of all that moves stay below this.
const MOST_KEYS: usize = 1 << 24;

/// They are the same in every frame of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps {
    pub of_transforms: u32,
    /// It divides the other.
    pub of_shapes: u32,
}

impl Steps {
    pub fn new(blur: MotionBlur, spin: Spin) -> Steps {
        let most = 1 << (MOST_KEYS / spin.movers.max(1)).max(1).ilog2();
        let for_turning = |radians: f64| {
            // A key that is rounded must not double the steps of an exact eighth of a turn.
            let wanted = (radians / TAU * STEPS_IN_A_TURN * 0.999).ceil() as u32;
            wanted.min(MotionBlur::MOST_STEPS).min(most).max(MotionBlur::USUAL_STEPS).next_power_of_two()
        };
        let steps = |radians| blur.steps.unwrap_or_else(|| for_turning(radians));
        Steps { of_transforms: steps(spin.radians.max(spin.joint_radians)), of_shapes: steps(spin.joint_radians) }
    }

    /// If they were chosen for the user, and are too few.
    pub fn notice(self, blur: MotionBlur, spin: Spin) -> Option<Notice> {
        let (turns, steps) = (spin.radians / TAU, self.of_transforms);
        let cure = match steps {
            MotionBlur::MOST_STEPS => "shorten `motion_blur.shutter`",
            _ => "so much moves that more would take gigabytes; set `motion_blur.steps`, or shorten the `shutter`",
        };
        (blur.steps.is_none() && turns * FEWEST_IN_A_TURN * 0.999 > steps.into()).then(|| {
            Notice::Unsupported(format!(
                "something makes {turns:.1} turns while the shutter is open, so the {steps} steps of motion blur cut \
                 the corners of its path; {cure}"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_follow_the_fastest_spin_up_to_their_limits() {
        for (given, turns, movers, expected, is_too_few) in [
            (None, 0.0, 1, 8, false),
            (None, 0.125, 1, 8, false),
            (None, 0.13, 1, 16, false),
            (None, 2.0, 1, 128, false),
            (None, 8.0, 1, 256, false),
            (None, 9.0, 1, 256, true),
            (None, 2.0, 1_000_000, 16, true),
            (None, 2.0, 10_000_000, 8, true),
            (Some(3), 9.0, 1, 3, false),
        ] {
            let blur = MotionBlur { shutter: 0.5, opens: 0.0, steps: given };
            let spin = Spin { radians: turns * TAU, joint_radians: 0.0, movers };
            let steps = Steps::new(blur, spin);
            assert_eq!(steps, Steps { of_transforms: expected, of_shapes: given.unwrap_or(8) }, "{turns} turns");
            assert_eq!(steps.notice(blur, spin).is_some(), is_too_few, "{turns} turns");
        }
    }
}
