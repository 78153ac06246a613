//! The fixed grid of 8 by 8 pixels on which adaptive sampling stops.

use super::Rect;

/// Adaptive sampling stops squares of this many pixels a side, on a grid that starts at the frame's corner.
pub const PATCH_SIDE: u32 = 8;

/// A set of the patches of one tile. The tile starts at the corner of a patch, and is at most [`Patches::LARGEST_TILE`] a side.
///
/// A patch's bit follows from its place in the film, so the set also serves any part of the tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Patches(u64);

impl Patches {
    pub const NONE: Self = Self(0);
    pub const LARGEST_TILE: u32 = 8 * PATCH_SIDE;

    /// The patches that `rect` touches, row by row, each cut to fit it.
    pub fn cutting(rect: Rect) -> impl Iterator<Item = Rect> {
        let spans = |start: u32, length: u32| {
            let edge = move |patch: u32| (patch * PATCH_SIDE).clamp(start, start + length);
            (start / PATCH_SIDE..(start + length).div_ceil(PATCH_SIDE))
                .map(move |patch| (edge(patch), edge(patch + 1) - edge(patch)))
        };
        spans(rect.y, rect.height)
            .flat_map(move |(y, height)| spans(rect.x, rect.width).map(move |(x, width)| Rect { x, y, width, height }))
    }

    /// Whether it has the patch in which `part` starts.
    pub fn has(self, part: Rect) -> bool {
        self.0 & bit(part) != 0
    }

    /// How many pixels of `rect` lie in other patches.
    pub fn pixels_left(self, rect: Rect) -> u64 {
        if self == Self::NONE {
            return rect.pixels() as u64;
        }
        Self::cutting(rect).filter(|&patch| !self.has(patch)).map(|patch| patch.pixels() as u64).sum()
    }

    /// The pixels of `rect` that lie in other patches, as few rectangles, since each costs a device some work of its own.
    pub fn rects_left(self, rect: Rect) -> Vec<Rect> {
        if self == Self::NONE {
            return vec![rect];
        }
        let mut runs: Vec<Rect> = Vec::new();
        for patch in Self::cutting(rect).filter(|&patch| !self.has(patch)) {
            match runs.last_mut() {
                Some(run) if run.y == patch.y && run.x + run.width == patch.x => run.width += patch.width,
                _ => runs.push(patch),
            }
        }
        let mut rects: Vec<Rect> = Vec::new();
        for run in runs {
            match rects.iter_mut().find(|it| (it.x, it.width, it.y + it.height) == (run.x, run.width, run.y)) {
                Some(above) => above.height += run.height,
                None => rects.push(run),
            }
        }
        rects
    }
}

impl FromIterator<Rect> for Patches {
    fn from_iter<I: IntoIterator<Item = Rect>>(patches: I) -> Self {
        Self(patches.into_iter().fold(0, |bits, patch| bits | bit(patch)))
    }
}

fn bit(part: Rect) -> u64 {
    1 << (part.y / PATCH_SIDE % 8 * 8 + part.x / PATCH_SIDE % 8)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn the_rectangles_left_hold_each_other_pixel_once(
            bits: u64,
            [x, y] in [40..48u32, 40..48u32],
            [width, height] in [1..57u32, 1..57u32],
        ) {
            let (patches, rect) = (Patches(bits), Rect { x, y, width, height });
            let rects = patches.rects_left(rect);
            for (x, y) in (0..128).flat_map(|y| (0..128).map(move |x| (x, y))).step_by(7) {
                let is_left = rect.contains(x, y) && !patches.has(Rect { x, y, ..rect });
                prop_assert_eq!(rects.iter().filter(|it| it.contains(x, y)).count(), usize::from(is_left));
            }
            prop_assert_eq!(rects.iter().map(|it| it.pixels() as u64).sum::<u64>(), patches.pixels_left(rect));
        }
    }

    #[test]
    fn neighbours_are_joined() {
        let corner = Patches::from_iter([Rect { x: 0, y: 0, width: 8, height: 8 }]);
        assert_eq!(corner.rects_left(Rect { x: 0, y: 0, width: 64, height: 64 }).len(), 2);
    }
}
