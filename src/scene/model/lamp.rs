//! Blender's lamps.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};

use super::LightLink;
use crate::shader::Shader;

/// It shines along its own -Z, blocks no ray, and like Cycles' has no motion blur.
///
/// Scattered rays hit it if its [`LightVisibility`](super::LightVisibility) is shown. The camera's hit it either way,
/// unless it is hidden from them.
#[derive(Clone, Debug, PartialEq)]
pub struct Lamp {
    pub shape: LampShape,
    /// Finite. Its scale stretches an area and a spot's cone, and leaves a radius alone.
    pub to_world: Affine3A,
    /// A sun's irradiance, a point's irradiance at one metre, or an area's radiance.
    pub intensity: Vec3,
    /// Of a point's sphere, or in radians of a sun's disc.
    pub radius: f32,
    /// Its emission multiplies the lamp's light, at each point and in each direction.
    pub shader: Option<Arc<Shader>>,
    /// Paths that have scattered more often do not sample it.
    pub max_bounces: u32,
    pub link: LightLink,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LampShape {
    Sun,
    Point {
        /// A disc that faces what it lights, rather than a sphere.
        is_soft: bool,
        cone: Option<Cone>,
    },
    Area {
        /// Along its own X and Y.
        size: Vec2,
        is_round: bool,
        /// The angle from its normal at which its light ends. Narrowing it keeps the power.
        half_spread: f32,
    },
}

/// A spot's beam.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    /// At most a right angle.
    pub half_angle: f32,
    /// The share of the cosines within it over which the light fades.
    pub blend: f32,
}
