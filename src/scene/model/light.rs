//! Light that does not come from a surface: punctual lights and the environment.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::Vec3;

use super::{Lamp, LampShape, RayKinds, Shared, UpAxis};
use crate::shader::Shader;

/// In the renderer's units and in world space. Directions are unit vectors along which the light travels.
#[derive(Clone, Debug, PartialEq)]
pub enum Light {
    /// At a distance `d` it gives an irradiance of `intensity / d²`, from a sphere of `radius`.
    Point { position: Vec3, radius: f32, intensity: Vec3 },
    /// A point light times `clamp((cos - cos_outer) / (cos_inner - cos_outer), 0, 1)²`, where `cos_inner > cos_outer`.
    Spot { position: Vec3, radius: f32, direction: Vec3, intensity: Vec3, cos_inner: f32, cos_outer: f32 },
    /// Light from a disc in the sky, `angular_radius` radians to its rim. `irradiance` is on a surface that faces it.
    Sun { direction: Vec3, angular_radius: f32, irradiance: Vec3 },
    /// One of Blender's.
    Lamp(Box<Lamp>),
}

/// The radiance of rays that leave the scene: `color`, times the map if there is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// Zero for a scene that only its own lights light.
    pub color: Vec3,
    pub map: Option<Shared<EnvironmentMap>>,
    /// Radians by which the map is turned about +Y, by the right-hand rule.
    pub rotation: f32,
    /// The axis that the map's +Y is then stood along.
    pub up: UpAxis,
    pub hidden_from: RayKinds,
    /// A node graph, whose emission stands in for the colour and the map.
    pub shader: Option<Arc<Shader>>,
    pub sampling: EnvironmentSampling,
    /// A node graph whose volume fills the world.
    pub volume: Option<Arc<Shader>>,
    /// Area lamps that give no light, but mark where a graph shines in.
    pub portals: Vec<Lamp>,
    pub fast_gi: FastGi,
}

/// Cycles' stand-ins for bounced light, which go by whether anything is within `distance`. The default has neither.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FastGi {
    /// From this bounce on, or never at 0, an open direction has the environment's light times `sky_factor`.
    pub first_bounce: u32,
    pub distance: f32,
    pub sky_factor: f32,
    /// The radiance that an open direction adds to diffuse surfaces.
    pub ambient: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnvironmentSampling {
    /// Or else only scattered rays find it.
    pub is_allowed: bool,
    /// For a graph: the least width of the map that steers its samples, and how often a path that takes one may have
    /// scattered.
    pub resolution: u32,
    pub max_bounces: u32,
}

/// Equirectangular: +Y at the top row, +X at the centre, +Z three quarters of the way across.
#[derive(Clone, Debug, PartialEq)]
pub struct EnvironmentMap {
    pub width: u32,
    pub height: u32,
    /// Linear RGB in rows from the top; finite and not negative.
    pub texels: Vec<Vec3>,
}

impl Light {
    pub fn lamp(&self) -> Option<&Lamp> {
        if let Light::Lamp(lamp) = self { Some(lamp) } else { None }
    }

    pub fn is_sun(&self) -> bool {
        matches!(self, Light::Sun { .. }) || self.lamp().is_some_and(|lamp| lamp.shape == LampShape::Sun)
    }

    /// Whether it is more than a point or a direction.
    pub(in crate::scene) fn has_size(&self) -> bool {
        match self {
            Light::Point { radius, .. } | Light::Spot { radius, .. } => *radius > 0.0,
            Light::Sun { angular_radius, .. } => *angular_radius > 0.0,
            Light::Lamp(lamp) => lamp.radius > 0.0 || matches!(lamp.shape, LampShape::Area { .. }),
        }
    }

    /// Its intensity or its irradiance, and its radius or its angular radius.
    pub(in crate::scene) fn power_and_size(&mut self) -> (&mut Vec3, &mut f32) {
        match self {
            Light::Point { intensity, radius, .. } | Light::Spot { intensity, radius, .. } => (intensity, radius),
            Light::Sun { irradiance, angular_radius, .. } => (irradiance, angular_radius),
            Light::Lamp(lamp) => (&mut lamp.intensity, &mut lamp.radius),
        }
    }
}

impl Environment {
    pub fn uniform(color: Vec3) -> Environment {
        let sampling = EnvironmentSampling { is_allowed: true, resolution: 0, max_bounces: u32::MAX };
        Environment {
            color,
            shader: None,
            sampling,
            volume: None,
            portals: Vec::new(),
            fast_gi: FastGi::default(),
            map: None,
            rotation: 0.0,
            up: UpAxis::Y,
            hidden_from: RayKinds::NONE,
        }
    }
}

impl EnvironmentMap {
    /// A grey studio, lighter above than below, with one soft key over the default camera's left shoulder. An even
    /// light would hide shape, and make glass and mirrors invisible.
    pub(in crate::scene) fn neutral() -> EnvironmentMap {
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
