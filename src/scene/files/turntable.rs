//! The turntable.

use glam::{Affine3A, DAffine3, DVec3, Vec3};

use crate::scene::model::Bounds;
use crate::scene::model::precision::Precision;

/// Spins meshes about a vertical axis, anticlockwise from above.
#[derive(Clone, Copy, Debug)]
pub struct Turntable {
    pub pivot: DVec3,
    /// The time at which they face as their files have them.
    pub start: f64,
    pub seconds_per_turn: f64,
}

impl Turntable {
    /// One turn about `pivot` in so many frames, starting on frame 1.
    pub fn new(pivot: DVec3, frames: u32, fps: f64) -> Turntable {
        Turntable { pivot, start: 1.0 / fps, seconds_per_turn: f64::from(frames) / fps }
    }

    /// The box that `bounds` sweeps in a turn about its middle.
    pub fn swept(bounds: Bounds) -> Bounds {
        let (pivot, half) = (bounds.center(), bounds.max - bounds.center());
        let half = Vec3::splat(half.with_y(0.0).length()).with_y(half.y);
        Bounds { min: pivot - half, max: pivot + half }
    }

    pub fn at(self, seconds: f64, precision: Precision) -> DAffine3 {
        let turns = ((seconds - self.start) / self.seconds_per_turn).fract();
        let spin = Affine3A::from_rotation_y((turns * std::f64::consts::TAU) as f32).as_daffine3();
        let [there, back] = [self.pivot, -self.pivot].map(DAffine3::from_translation);
        precision.product(precision.product(there, spin), back)
    }
}
