//! Far from the origin: what counts as far, and the arithmetic that places things there.

use glam::{Affine3A, DAffine3, DVec3};

/// Up to this distance from the origin, an `f32` resolves a quarter of a millimetre.
pub const NEAR: f64 = 4096.0;
/// Up to this one it resolves a micrometre, and nothing is far however small it is.
pub const ALWAYS_NEAR: f64 = 16.0;

/// Along the axis that it is farthest on, which is the one that rounds most.
pub fn reach(point: DVec3) -> f64 {
    point.abs().max_element()
}

/// Whether something of this radius is too small for single precision at this distance from the origin.
pub fn is_lost_at(distance: f64, radius: f64) -> bool {
    distance > ALWAYS_NEAR.max(256.0 * radius)
}

/// Whether a mesh of this radius, at this distance from its own origin, should be measured from its middle.
pub fn is_off_centre(distance: f64, radius: f64) -> bool {
    distance > NEAR.max(2.0 * radius)
}

/// How transforms are multiplied. A scene near the origin uses single precision, on which the bits of its samples
/// depend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn product(self, outer: DAffine3, inner: DAffine3) -> DAffine3 {
        match self {
            Precision::Single => (outer.as_affine3a() * inner.as_affine3a()).as_daffine3(),
            Precision::Double => outer * inner,
        }
    }

    pub fn apply(self, transform: DAffine3, point: DVec3) -> DVec3 {
        match self {
            Precision::Single => transform.as_affine3a().transform_point3(point.as_vec3()).as_dvec3(),
            Precision::Double => transform.transform_point3(point),
        }
    }
}

/// A transform to the world, as one to the space whose origin is at `origin`.
pub fn about(transform: DAffine3, origin: DVec3) -> Affine3A {
    DAffine3 { translation: transform.translation - origin, ..transform }.as_affine3a()
}
