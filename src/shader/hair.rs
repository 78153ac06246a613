//! The colour of hair.

use std::f32::consts::E;

use super::{Float, Graph, Vector};
use crate::kernel::layout::*;

/// The colour of a mass of hair is exp(-sqrt(absorption) * p), where p is this polynomial of its radial roughness.
/// Chiang et al., "A Practical and Controllable Hair and Fur Model for Production Path Tracing", 2016.
const DARKENING: [f32; 6] = [0.245, 5.574, -10.73, 2.532, -0.215, 5.969];

impl Graph {
    /// The natural one, of `value` or of `least`.
    pub fn logarithm(&self, value: Float, least: f32) -> Float {
        self.math(MATH_LOGARITHM, [self.math(MATH_MAXIMUM, [value, least.into()]), E.into()])
    }

    /// What each fibre absorbs, if a mass of them is to have this colour.
    pub fn hair_absorption(&self, color: Vector, radial_roughness: Float) -> Vector {
        let rate =
            DARKENING.into_iter().fold(Float::ZERO, |sum, term| self.add(self.multiply(sum, radial_roughness), term));
        let root = Vector(color.0.map(|channel| self.math(MATH_DIVIDE, [self.logarithm(channel, 1e-30), rate])));
        self.scale(root, root)
    }
}
