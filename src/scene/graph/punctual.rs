//! Punctual lights as a file describes them: without a place, which their node gives.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Vec3};

use crate::scene::Light;
use crate::scene::limits::MAX_FACTOR;
use crate::scene::model::mesh::is_in_range;

/// A punctual light before it is placed, with the parameters that animation changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PunctualLight {
    pub kind: PunctualKind,
    pub color: Vec3,
    pub intensity: f32,
    /// Takes `intensity` to the renderer's units.
    pub unit: f32,
    /// Radians from a spot's axis to where its light starts to fade, and to where it ends.
    pub cone: [f32; 2],
    /// A sun's is in radians.
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PunctualKind {
    Point,
    Spot,
    Sun,
}

impl PunctualLight {
    /// A light on a node shines down its -Z, and ignores its scale.
    pub fn on(self, node: Affine3A) -> Light {
        let power = self.color.max(Vec3::ZERO) * (self.intensity * self.unit).max(0.0);
        let (position, intensity) = match Vec3::from(node.translation) {
            position if is_in_range(position) => (position, power.min(Vec3::splat(MAX_FACTOR))),
            _ => (Vec3::ZERO, Vec3::ZERO),
        };
        let direction = Vec3::from(-node.z_axis).normalize_or(Vec3::NEG_Z);
        let radius = self.radius;
        match self.kind {
            PunctualKind::Point => Light::Point { position, radius, intensity },
            PunctualKind::Sun => Light::Sun { direction, angular_radius: radius, irradiance: intensity },
            PunctualKind::Spot => {
                let [cos_inner, cos_outer] = self.cone.map(|angle| libm::cosf(angle.clamp(0.0, FRAC_PI_2)));
                let cos_inner = cos_inner.max(cos_outer + 1e-6);
                Light::Spot { position, radius, direction, intensity, cos_inner, cos_outer }
            }
        }
    }
}
