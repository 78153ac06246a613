//! Light that does not come from a surface: punctual lights and the environment.

use glam::Vec3;

/// In the renderer's units and in world space. Directions are unit vectors along which the light travels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    /// At a distance `d` it gives an irradiance of `intensity / d²`.
    Point { position: Vec3, intensity: Vec3 },
    /// A point light times `clamp((cos - cos_outer) / (cos_inner - cos_outer), 0, 1)²`, where `cos_inner > cos_outer`.
    Spot { position: Vec3, direction: Vec3, intensity: Vec3, cos_inner: f32, cos_outer: f32 },
    /// Parallel light. `irradiance` is on a surface that faces it.
    Sun { direction: Vec3, irradiance: Vec3 },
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
