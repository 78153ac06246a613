//! Axis-aligned boxes.

use glam::Vec3;

/// Four lanes, of which the last is idle, so that the compiler uses vector instructions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub lower: [f32; 4],
    pub upper: [f32; 4],
}

/// Unlike `f32::min` these are one instruction, and settle a tie between zeros the same way on every host.
#[inline(always)]
fn lesser(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    let pick = |i: usize| if a[i] < b[i] { a[i] } else { b[i] };
    [pick(0), pick(1), pick(2), pick(3)]
}

#[inline(always)]
fn greater(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    let pick = |i: usize| if a[i] > b[i] { a[i] } else { b[i] };
    [pick(0), pick(1), pick(2), pick(3)]
}

impl Bounds {
    pub const EMPTY: Self = Self { lower: [f32::INFINITY; 4], upper: [f32::NEG_INFINITY; 4] };

    #[inline(always)]
    pub fn point(point: Vec3) -> Self {
        let lanes = [point.x, point.y, point.z, 0.0];
        Self { lower: lanes, upper: lanes }
    }

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().map(Self::point).fold(Self::EMPTY, Self::union)
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { lower: lesser(self.lower, other.lower), upper: greater(self.upper, other.upper) }
    }

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self { lower: greater(self.lower, other.lower), upper: lesser(self.upper, other.upper) }
    }

    #[inline(always)]
    pub fn least(&self) -> Vec3 {
        Vec3::new(self.lower[0], self.lower[1], self.lower[2])
    }

    #[inline(always)]
    pub fn greatest(&self) -> Vec3 {
        Vec3::new(self.upper[0], self.upper[1], self.upper[2])
    }

    #[inline(always)]
    pub fn centre(&self) -> Vec3 {
        (self.least() + self.greatest()) * 0.5
    }

    pub fn size(&self) -> Vec3 {
        self.greatest() - self.least()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        (self.lower[0] > self.upper[0]) | (self.lower[1] > self.upper[1]) | (self.lower[2] > self.upper[2])
    }

    /// Half the surface area, or 0 for an empty box.
    #[inline(always)]
    pub fn area(&self) -> f32 {
        let (x, y, z) = (self.upper[0] - self.lower[0], self.upper[1] - self.lower[1], self.upper[2] - self.lower[2]);
        if self.is_empty() { 0.0 } else { x * (y + z) + y * z }
    }

    pub fn grown(&self, margin: Vec3) -> Self {
        Self::around([self.least() - margin, self.greatest() + margin])
    }

    pub fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|corner| {
            Vec3::from_array(std::array::from_fn(|axis| [self.lower, self.upper][corner >> axis & 1][axis]))
        })
    }
}
