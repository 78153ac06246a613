//! Blender's lights, from its watts to the renderer's units, as Cycles reads them.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};
use serde::Deserialize;

use super::quoted;
use crate::export;
use crate::scene::error::{Context, Result, ensure};
use crate::scene::limits::{MAX_COORDINATE, MAX_FACTOR};
use crate::scene::model::mesh::is_in_range;
use crate::scene::{Cone, Lamp, LampShape, LightLink, LightVisibility, Notice, RayKinds};
use crate::shader::Shader;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Kind {
    Point,
    Sun,
    Spot,
    Area,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Outline {
    Square,
    Rectangle,
    Disk,
    Ellipse,
}

/// What one copy of a light turns out to be.
pub enum Placed {
    Lamp(Lamp, LightVisibility),
    /// It only tells where the world shines in.
    Portal(Lamp),
}

/// A light has only the properties of its own kind.
#[derive(Deserialize)]
#[serde(default)]
pub struct LampRecord {
    #[serde(rename = "type")]
    kind: Kind,
    color: [f32; 3],
    energy: f32,
    exposure: f32,
    use_temperature: bool,
    temperature_color: [f32; 3],
    normalize: bool,
    use_shadow: bool,
    shadow_soft_size: f32,
    use_soft_falloff: bool,
    spot_size: f32,
    spot_blend: f32,
    angle: f32,
    shape: Outline,
    size: f32,
    size_y: f32,
    spread: f32,
    cycles: CyclesRecord,
}

#[derive(Deserialize)]
#[serde(default)]
struct CyclesRecord {
    max_bounces: u32,
    use_multiple_importance_sampling: bool,
    is_portal: bool,
    is_caustics_light: bool,
}

impl Default for LampRecord {
    fn default() -> Self {
        Self {
            kind: Kind::Point,
            color: [1.0; 3],
            energy: 10.0,
            exposure: 0.0,
            use_temperature: false,
            temperature_color: [1.0; 3],
            normalize: true,
            use_shadow: true,
            shadow_soft_size: 0.0,
            use_soft_falloff: true,
            spot_size: FRAC_PI_4,
            spot_blend: 0.15,
            angle: 0.0,
            shape: Outline::Square,
            size: 1.0,
            size_y: 1.0,
            spread: PI,
            cycles: CyclesRecord::default(),
        }
    }
}

impl Default for CyclesRecord {
    fn default() -> Self {
        Self { max_bounces: 1024, use_multiple_importance_sampling: true, is_portal: false, is_caustics_light: false }
    }
}

impl LampRecord {
    pub fn read(light: &export::Shaded) -> Result<Self> {
        light.data.parse().at(|| format!("light {}", quoted(&light.name)))
    }

    /// What is left out of it, where it has this graph.
    pub fn notices(&self, name: &str, shader: Option<&Shader>) -> impl Iterator<Item = Notice> {
        let left_out = [
            (self.strength(shader).min_element() < 0.0, "light of a negative strength is left out"),
            (self.cycles.is_caustics_light, "its shadow caustics are traced as ordinary caustics"),
        ];
        let present = left_out.into_iter().filter(|&(is_there, _)| is_there);
        present.map(move |(_, what)| Notice::Unsupported(format!("light {}: {what}", quoted(name))))
    }

    /// One copy of it. `hidden_from` is its object's.
    pub fn placed(
        &self,
        to_world: Affine3A,
        shader: Option<Arc<Shader>>,
        hidden_from: RayKinds,
        link: LightLink,
    ) -> Result<Placed> {
        let is_sound = is_in_range(to_world.translation.into()) && to_world.is_finite();
        ensure!(is_sound, "it lies over {MAX_COORDINATE:e} m away, or its transform is not a number; move it");
        let (shape, radius) = self.shape();
        // A portal's strength and spread mean nothing.
        if let (LampShape::Area { size, is_round, .. }, true) = (shape, self.cycles.is_portal) {
            let shape = LampShape::Area { size, is_round, half_spread: FRAC_PI_2 };
            return Ok(Placed::Portal(Lamp {
                shape,
                to_world,
                intensity: Vec3::ONE,
                radius,
                shader: None,
                max_bounces: 0,
                link,
            }));
        }
        let intensity = self.strength(shader.as_deref()) * self.intensity_per_watt(shape, radius, to_world);
        let lamp = Lamp {
            shape,
            to_world,
            intensity: intensity.map(|part| if part > 0.0 { part.min(MAX_FACTOR) } else { 0.0 }),
            radius,
            shader: shader.filter(|shader| shader.constant_emission().is_none()),
            max_bounces: self.cycles.max_bounces,
            link,
        };
        let is_shown = self.cycles.use_multiple_importance_sampling;
        // Its object's own shadow means nothing, and the camera finds a sun only as a scattered ray does.
        let hidden_from = hidden_from.without(RayKinds::SHADOW)
            | if self.use_shadow { RayKinds::NONE } else { RayKinds::SHADOW }
            | if self.kind == Kind::Sun && !is_shown { RayKinds::CAMERA } else { RayKinds::NONE };
        Ok(Placed::Lamp(lamp, LightVisibility { is_shown, hidden_from }))
    }

    /// With its graph's, if that is constant.
    fn strength(&self, shader: Option<&Shader>) -> Vec3 {
        let warmth = if self.use_temperature { self.temperature_color.into() } else { Vec3::ONE };
        let tint = shader.and_then(Shader::constant_emission).unwrap_or(Vec3::ONE);
        Vec3::from(self.color) * warmth * tint * self.energy * libm::exp2f(self.exposure)
    }

    /// With its radius.
    fn shape(&self) -> (LampShape, f32) {
        let within = |value: f32, most: f32| value.clamp(0.0, most);
        match self.kind {
            Kind::Sun => (LampShape::Sun, within(self.angle / 2.0, FRAC_PI_2)),
            Kind::Point | Kind::Spot => {
                let half_angle = (self.spot_size / 2.0).clamp(1e-3, FRAC_PI_2);
                let cone = (self.kind == Kind::Spot).then(|| Cone { half_angle, blend: self.spot_blend.abs() });
                let shape = LampShape::Point { is_soft: self.use_soft_falloff, cone };
                (shape, within(self.shadow_soft_size, MAX_COORDINATE))
            }
            Kind::Area => {
                let height =
                    if matches!(self.shape, Outline::Square | Outline::Disk) { self.size } else { self.size_y };
                let size = Vec2::new(self.size, height).map(|side| within(side, MAX_COORDINATE));
                let is_round = matches!(self.shape, Outline::Disk | Outline::Ellipse);
                (LampShape::Area { size, is_round, half_spread: within(self.spread / 2.0, FRAC_PI_2) }, 0.0)
            }
        }
    }

    /// A lamp that is not normalised has its watts for each unit of its area, or a sun for each of its solid angle.
    fn intensity_per_watt(&self, shape: LampShape, radius: f32, to_world: Affine3A) -> f32 {
        match shape {
            LampShape::Sun if self.normalize || radius == 0.0 => 1.0,
            LampShape::Sun => PI * libm::sinf(radius).powi(2),
            LampShape::Point { .. } if self.normalize => 1.0 / (4.0 * PI),
            LampShape::Point { .. } if radius == 0.0 => 1.0 / PI,
            LampShape::Point { .. } => radius * radius,
            LampShape::Area { size, is_round, .. } if self.normalize => {
                let area = size.element_product() * to_world.x_axis.length() * to_world.y_axis.length();
                1.0 / (PI * area * if is_round { FRAC_PI_4 } else { 1.0 })
            }
            LampShape::Area { .. } => 1.0 / PI,
        }
    }
}
