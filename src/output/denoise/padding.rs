//! The library takes what lies outside a picture for black, which darkens a narrow one throughout.

use super::plane::{Plane, Size};

const LEAST_SIDE: u32 = 32;

/// Puts a picture in the middle of one that is large enough, with its mirror images around it.
#[derive(Clone, Copy)]
pub struct Padding(pub Size);

impl Padding {
    pub fn size(self) -> Size {
        self.0.map(|side| side.max(LEAST_SIDE))
    }

    pub fn add(self, plane: Plane) -> Plane {
        resampled(plane, self.0, self.size(), |axis, at| {
            let side = self.0[axis] as i64;
            let folded = (i64::from(at) - i64::from(self.margin(axis))).rem_euclid(2 * side);
            folded.min(2 * side - 1 - folded) as u32
        })
    }

    pub fn remove(self, plane: Plane) -> Plane {
        resampled(plane, self.size(), self.0, |axis, at| at + self.margin(axis))
    }

    fn margin(self, axis: usize) -> u32 {
        (self.size()[axis] - self.0[axis]) / 2
    }
}

/// `source` takes an axis and a place along it in the result.
fn resampled(plane: Plane, from: Size, to: Size, source: impl Fn(usize, u32) -> u32) -> Plane {
    if from == to {
        return plane;
    }
    let places = (0..to[1]).flat_map(|y| (0..to[0]).map(move |x| (x, y)));
    places.map(|(x, y)| plane[source(1, y) as usize * from[0] as usize + source(0, x) as usize]).collect()
}
