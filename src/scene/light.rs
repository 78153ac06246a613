//! Light that does not come from a surface: punctual lights and the environment.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, Vec3};

use super::limits::MAX_FACTOR;
use super::mesh::is_in_reach;

/// In the renderer's units and in world space. Directions are unit vectors along which the light travels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    /// At a distance `d` it gives an irradiance of `intensity / d²`, from a sphere of `radius`.
    Point { position: Vec3, radius: f32, intensity: Vec3 },
    /// A point light times `clamp((cos - cos_outer) / (cos_inner - cos_outer), 0, 1)²`, where `cos_inner > cos_outer`.
    Spot { position: Vec3, radius: f32, direction: Vec3, intensity: Vec3, cos_inner: f32, cos_outer: f32 },
    /// Light from a disc in the sky, `angular_radius` radians to its rim. `irradiance` is on a surface that faces it.
    Sun { direction: Vec3, angular_radius: f32, irradiance: Vec3 },
}

/// The radiance of rays that leave the scene: `color`, times the map if there is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// Includes the job's intensity. Zero for a scene that only its own lights light.
    pub color: Vec3,
    pub map: Option<EnvironmentMap>,
    /// Radians by which the map is turned about +Y, by the right-hand rule.
    pub rotation: f32,
}

/// Equirectangular: +Y at the top row, +X at the centre, +Z three quarters of the way across.
#[derive(Clone, Debug, PartialEq)]
pub struct EnvironmentMap {
    pub width: u32,
    pub height: u32,
    /// Linear RGB in rows from the top; finite and not negative.
    pub texels: Vec<Vec3>,
}

/// A punctual light before it is placed, with the parameters that animation changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lamp {
    pub kind: LampKind,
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
pub(super) enum LampKind {
    Point,
    Spot,
    Sun,
}

impl Lamp {
    /// A lamp on a node shines down its -Z, and ignores its scale.
    pub fn on(self, node: Affine3A) -> Light {
        let power = self.color.max(Vec3::ZERO) * (self.intensity * self.unit).max(0.0);
        let (position, intensity) = match Vec3::from(node.translation) {
            position if is_in_reach(position) => (position, power.min(Vec3::splat(MAX_FACTOR))),
            _ => (Vec3::ZERO, Vec3::ZERO),
        };
        let direction = Vec3::from(-node.z_axis).normalize_or(Vec3::NEG_Z);
        let radius = self.radius;
        match self.kind {
            LampKind::Point => Light::Point { position, radius, intensity },
            LampKind::Sun => Light::Sun { direction, angular_radius: radius, irradiance: intensity },
            LampKind::Spot => {
                let [cos_inner, cos_outer] = self.cone.map(|angle| libm::cosf(angle.clamp(0.0, FRAC_PI_2)));
                let cos_inner = cos_inner.max(cos_outer + 1e-6);
                Light::Spot { position, radius, direction, intensity, cos_inner, cos_outer }
            }
        }
    }
}

impl Environment {
    pub(super) fn uniform(color: Vec3) -> Environment {
        Environment { color, map: None, rotation: 0.0 }
    }
}

impl EnvironmentMap {
    /// A grey studio, lighter above than below, with one soft key over the default camera's left shoulder. An even
    /// light would hide shape, and make glass and mirrors invisible.
    pub(super) fn neutral() -> EnvironmentMap {
        const WIDTH: u32 = 256;
        const HEIGHT: u32 = WIDTH / 2;
        let key = Vec3::new(-0.5, 0.7, 0.6).normalize();
        let texel = |index: u32| {
            let (sin_polar, y) = libm::sincosf(((index / WIDTH) as f32 + 0.5) / HEIGHT as f32 * PI);
            let (z, x) = libm::sincosf((((index % WIDTH) as f32 + 0.5) / WIDTH as f32 * 2.0 - 1.0) * PI);
            let toward_key = Vec3::new(x * sin_polar, y, z * sin_polar).dot(key);
            let softbox = ((toward_key - 0.92) / 0.04).clamp(0.0, 1.0);
            Vec3::splat(0.45 + 0.3 * y + 4.0 * softbox)
        };
        EnvironmentMap { width: WIDTH, height: HEIGHT, texels: (0..WIDTH * HEIGHT).map(texel).collect() }
    }
}
