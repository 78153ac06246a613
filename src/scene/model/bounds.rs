//! Axis-aligned boxes.

use glam::{Affine3A, BVec3, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    /// `None` if there are no points.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Option<Bounds> {
        let boxes = points.into_iter().map(|point| Bounds { min: point, max: point });
        boxes.reduce(|a, b| Bounds { min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    pub fn around(a: Option<Bounds>, b: Option<Bounds>) -> Option<Bounds> {
        Bounds::of(a.into_iter().chain(b).flat_map(|bounds| [bounds.min, bounds.max]))
    }

    /// With room for rounding.
    pub fn touches(self, other: Bounds) -> bool {
        let slack = 1e-5 * self.min.abs().max(self.max.abs()).max_element();
        (self.min.max(other.min) - slack).cmple(self.max.min(other.max)).all()
    }

    pub fn center(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    /// Of the sphere through the corners.
    pub fn radius(self) -> f32 {
        self.min.distance(self.max) / 2.0
    }

    pub fn corners(self, transform: Affine3A) -> impl Iterator<Item = Vec3> {
        (0..8).map(move |bits| {
            let high = BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
            transform.transform_point3(Vec3::select(high, self.max, self.min))
        })
    }
}
