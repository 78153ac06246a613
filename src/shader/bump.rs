//! Normals from heights.

use glam::Vec2;

use super::{Float, Graph, Vector};
use crate::kernel::layout::OP_BUMP;

/// The share of a pixel over which a slope is measured, where nothing says otherwise.
pub const FILTER_WIDTH: f32 = 0.1;

impl Graph {
    /// The normal that a surface would have if its points were moved by `offset`, or `None` if they all move alike.
    pub fn displaced_normal(&self, offset: Vector) -> Option<Vector> {
        let height = |by| self.dot(Vector(offset.0.map(|part| self.shifted(part, by))), self.normal());
        self.bumped(self.normal(), [Float::ONE; 2], FILTER_WIDTH, height)
    }

    /// `height` is given a shift along the sides of the ray's footprint. `None` if that makes no difference.
    pub fn bumped(
        &self,
        normal: Vector,
        [strength, distance]: [Float; 2],
        step: f32,
        height: impl Fn(Vec2) -> Float,
    ) -> Option<Vector> {
        let [here, along_x, along_y] = [Vec2::ZERO, Vec2::X * step, Vec2::Y * step].map(height);
        let call = self.call(OP_BUMP).vector(normal).float(strength).float(distance).float(step);
        (here != along_x).then(|| Vector(call.float(here).float(along_x).float(along_y).results()))
    }
}
