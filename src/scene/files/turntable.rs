//! The turntable.

use glam::{Affine3A, Vec3};

use crate::scene::model::Bounds;

/// Spins meshes about a vertical axis, anticlockwise from above.
#[derive(Clone, Copy, Debug)]
pub struct Turntable {
    pub pivot: Vec3,
    /// The time at which they face as their files have them.
    pub start: f64,
    pub seconds_per_turn: f64,
}

impl Turntable {
    /// One turn about the middle of `bounds` in so many frames, starting on frame 1.
    pub fn new(bounds: Bounds, frames: u32, fps: f64) -> Turntable {
        Turntable { pivot: bounds.center(), start: 1.0 / fps, seconds_per_turn: f64::from(frames) / fps }
    }

    /// The box that `bounds` sweeps in a turn.
    pub fn swept(self, bounds: Bounds) -> Bounds {
        let half = bounds.max - self.pivot;
        let half = Vec3::splat(half.with_y(0.0).length()).with_y(half.y);
        Bounds { min: self.pivot - half, max: self.pivot + half }
    }

    pub fn at(self, seconds: f64) -> Affine3A {
        let turns = ((seconds - self.start) / self.seconds_per_turn).fract();
        let spin = Affine3A::from_rotation_y((turns * std::f64::consts::TAU) as f32);
        Affine3A::from_translation(self.pivot) * spin * Affine3A::from_translation(-self.pivot)
    }
}
