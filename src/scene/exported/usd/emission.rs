//! What all of UsdLux's lights have: a radiance, and the shaping of it by direction.

use std::f32::consts::PI;

use glam::Vec3;
use serde::Deserialize;

use crate::export;
use crate::kernel::layout::*;
use crate::scene::RayKinds;
use crate::scene::error::{Result, ensure};
use crate::scene::limits::MAX_FACTOR;
use crate::shader::materialx::Surface;
use crate::shader::{Graph, Numbers, Photometry, Quantity};

/// A light has only the inputs of its own kind.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LightRecord {
    #[serde(rename = "type")]
    pub kind: String,
    color: Vec3Record,
    intensity: f32,
    exposure: f32,
    temperature_color: Option<Vec3Record>,
    pub normalize: bool,
    diffuse: f32,
    specular: f32,
    pub image: Option<u32>,
    #[serde(rename = "texture:format")]
    pub format: String,

    pub radius: f32,
    pub width: f32,
    pub height: f32,
    pub angle: f32,
    #[serde(rename = "treatAsPoint")]
    pub is_point: bool,

    #[serde(rename = "shaping:focus")]
    focus: f32,
    #[serde(rename = "shaping:focusTint")]
    focus_tint: Vec3Record,
    #[serde(rename = "shaping:cone:angle")]
    pub cone: Option<f32>,
    #[serde(rename = "shaping:cone:softness")]
    softness: f32,
    ies: Option<String>,
    #[serde(rename = "shaping:ies:angleScale")]
    angle_scale: f32,
    #[serde(rename = "shaping:ies:normalize")]
    normalizes_profile: bool,

    #[serde(rename = "shadow:enable")]
    has_shadows: Option<bool>,
    #[serde(rename = "shadow:color")]
    shadow_color: Vec3Record,
    #[serde(rename = "shadow:distance")]
    shadow_distance: Option<f32>,

    /// These are of a light that is a mesh.
    area: f32,
    has_material: bool,
    #[serde(rename = "light:materialSyncMode")]
    material_mode: String,
    #[serde(rename = "doubleSided")]
    is_double_sided: bool,
}

type Vec3Record = [f32; 3];

impl LightRecord {
    /// What materials are lit by: in nits, or before it is normalised.
    pub fn radiance(&self) -> Vec3 {
        sound(self.seen_radiance() * self.diffuse.max(self.specular))
    }

    /// What the camera sees.
    pub fn seen_radiance(&self) -> Vec3 {
        let warmth = self.temperature_color.map_or(Vec3::ONE, Vec3::from);
        sound(Vec3::from(self.color) * warmth * self.intensity * libm::exp2f(self.exposure))
    }

    pub fn hidden_from(&self) -> RayKinds {
        let kinds = [
            (self.diffuse <= 0.0, RayKinds::DIFFUSE),
            (self.specular <= 0.0, RayKinds::GLOSSY | RayKinds::TRANSMISSION),
            (self.has_shadows == Some(false), RayKinds::SHADOW),
        ];
        kinds.into_iter().filter(|&(is_off, _)| is_off).fold(RayKinds::NONE, |all, (_, kind)| all | kind)
    }

    /// What is left out of it.
    pub fn lacking(&self) -> Vec<String> {
        let is_lamp = self.area == 0.0 && !self.kind.starts_with("Dome");
        let all = [
            (self.intensity < 0.0 || Vec3::from(self.color).min_element() < 0.0, "its negative light is left out"),
            (
                self.diffuse != self.specular && (self.diffuse.min(self.specular) > 0.0 || self.area > 0.0),
                "`diffuse` and `specular` are both taken as the greater",
            ),
            (self.shadow_color != [0.0; 3], "its shadows are black"),
            (self.shadow_distance.is_some_and(|it| it >= 0.0), "its shadows reach any distance"),
            (self.has_shadows == Some(false) && !is_lamp, "it casts shadows"),
            (self.kind.starts_with("Dome") && (self.focus > 0.0 || self.ies.is_some()), "its shaping is left out"),
        ];
        let unread = self.ies.as_deref().and_then(|text| Photometry::read(text).err());
        let unread = unread
            .map(|cause| format!("its IES profile is left out, since {cause}; get the file again from its maker"));
        all.into_iter().filter(|&(is_there, _)| is_there).map(|(_, what)| what.into()).chain(unread).collect()
    }

    /// What its light is multiplied by, in the direction that a ray has come from. It shines along its own -Z.
    pub fn shaping<'g>(&self, g: &'g Graph) -> Numbers<'g> {
        let along = |axis: Vec3| g.of(g.to_world(axis.into(), Quantity::Vector)).normalize().dot(g.of(g.incoming()));
        let ([x, y, z], mut factor) = (Vec3::AXES.map(along), g.of(1.0));
        let off_axis = (-z).map(MATH_ARCCOSINE);
        if self.focus > 0.0 {
            factor = g.numbers(self.focus_tint).mix(1.0, z.map(MATH_ABSOLUTE).pow(self.focus));
        }
        if let Some(edge) = self.cone.filter(|&angle| angle < 180.0 || self.softness > 0.0).map(f32::to_radians) {
            factor = factor * (1.0 - off_axis.smoothstep(g.of(edge * (1.0 - self.softness.max(0.0))), g.of(edge)));
        }
        let Some(profile) = self.ies.as_deref().and_then(|text| Photometry::read(text).ok()) else { return factor };
        let polar = match self.angle_scale {
            0.0 => off_axis,
            scale @ 0.0.. => off_axis / scale,
            scale => (off_axis - PI) / -scale + PI,
        };
        // The table's azimuths run the other way round from USD's.
        let level = y.with(x + 1e-12).normalize() * polar.map(MATH_SINE);
        let candelas = g.of(g.intensity(&profile, level.with(-polar.map(MATH_COSINE)).vector())) / Photometry::UNIT;
        let is_measured = 1.0 - (polar - PI / 2.0).map(MATH_ABSOLUTE).exceeds(PI / 2.0 + 1e-4);
        factor * candelas * is_measured / if self.normalizes_profile { profile.mean() } else { 1.0 }
    }

    /// The surface of a mesh or a cylinder that is this light. `own` is its material's.
    pub fn on_mesh<'g>(&self, g: &'g Graph, own: Surface<'g>) -> Surface<'g> {
        let radiance = sound(self.radiance() / if self.normalize { self.area } else { 1.0 });
        let side = if self.is_double_sided { g.of(1.0) } else { 1.0 - g.of(g.backfacing()) };
        let light = g.numbers(radiance.to_array()) * self.shaping(g) * side;
        let (mut surface, emission) = match self.material_mode.as_str() {
            // A lamp stops no ray.
            _ if self.kind == "CylinderLight" => (Surface::clear(g), light),
            "noMaterialResponse" => (Surface::black(g), light),
            "materialGlowTintsLight" if self.has_material => (own.clone(), light * own.emission),
            _ => (own.clone(), light + own.emission),
        };
        surface.emission = emission;
        surface
    }

    /// The colour of its texture, or white. `images` are the frame's.
    pub fn texel<'g>(
        &self,
        g: &'g Graph,
        images: &[export::Image],
        how: [u32; 2],
        at: Numbers<'g>,
    ) -> Result<Numbers<'g>> {
        let (Some(image), [flags, projection]) = (self.image, how) else { return Ok(g.of(1.0)) };
        ensure!((image as usize) < images.len(), "its texture is not in the export; export again");
        let encoding = if images[image as usize].may_be_srgb() { IMAGE_SRGB } else { 0 };
        Ok(g.of(g.image(image, flags | encoding, projection, at.vector()).0))
    }
}

pub fn sound(light: Vec3) -> Vec3 {
    light.map(|part| if part > 0.0 { part.min(MAX_FACTOR) } else { 0.0 })
}
