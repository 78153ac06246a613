//! Sphere, disk, rect and distant lights, from UsdLux's nits to the renderer's units.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use glam::{Affine3A, DVec3, Mat3A, Vec2, Vec3};

use super::emission::{LightRecord, sound};
use crate::export;
use crate::kernel::layout::{IMAGE_EXTEND, PROJECTION_FLAT};
use crate::scene::error::{Result, ensure};
use crate::scene::exported::lamps::Placed;
use crate::scene::exported::shaders::Compiler;
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::model::mesh::is_in_range;
use crate::scene::model::precision::about;
use crate::scene::{Cone, Lamp, LampShape, LightLink, LightVisibility, RayKinds};
use crate::shader::{Carrier, Graph, Surroundings};

/// One copy of it. `to_user` takes it to the user's world, and `hidden_from` is its object's.
pub fn placed(
    light: &export::Shaded,
    (to_user, origin): (Affine3A, DVec3),
    (hidden_from, link): (RayKinds, LightLink),
    compiler: &mut Compiler,
) -> Result<Placed> {
    let record: LightRecord = light.data.parse()?;
    let is_sound = is_in_range(to_user.translation.into()) && to_user.is_finite();
    ensure!(is_sound, "it lies over {MAX_COORDINATE:e} away, or its transform is not a number; move it");
    // Its scale goes into its size, and leaves its cone alone.
    let axes = [to_user.x_axis, to_user.y_axis, to_user.z_axis];
    let ([x, y, z], scale) = (axes.map(|it| it.normalize_or_zero()), Vec3::from(axes.map(|it| it.length())));
    let rigid = Affine3A { matrix3: Mat3A::from_cols(x, y, z), ..to_user };
    let (shape, radius, per_nit) = shape(&record, scale);
    let to_world = about(rigid.as_daffine3(), origin);
    let lamp = Lamp { shape, to_world, intensity: Vec3::ONE, radius, shader: None, max_bounces: u32::MAX, link };
    if record.kind == "PortalLight" {
        return Ok(Placed::Portal(lamp));
    }

    let g = &Graph::new(Surroundings {
        carrier: Carrier::Lamp(rigid),
        origin: origin.as_vec3(),
        ..Surroundings::default()
    });
    let mut tint = record.shaping(g);
    if let LampShape::Area { size, .. } = shape {
        // The picture is the right way round to what it lights.
        let at = g.of(g.object_position()).fitted(2) / g.numbers([-size.x, size.y]) + 0.5;
        tint = tint * record.texel(g, compiler.frame_images(), [IMAGE_EXTEND, PROJECTION_FLAT], at)?;
    }
    let mut lacking = record.lacking();
    if record.kind == "SphereLight" && scale.max_element() > 1.01 * scale.min_element() {
        lacking.push("it stays round, though its scale is uneven".into());
    }
    let shader = compiler.emitting(g, tint.vector(), &format!("light <{}>", light.name), lacking)?;
    let intensity = sound(record.radiance() * per_nit * shader.constant_emission().unwrap_or(Vec3::ONE));
    let lamp = Lamp { intensity, shader: Some(shader).filter(|it| it.constant_emission().is_none()), ..lamp };
    let hidden_from = hidden_from.without(RayKinds::SHADOW) | record.hidden_from();
    Ok(Placed::Lamp(lamp, LightVisibility { is_shown: true, hidden_from }))
}

/// With its radius, and what a radiance of 1 is as [`Lamp::intensity`]. Normalising divides by its area.
fn shape(record: &LightRecord, scale: Vec3) -> (LampShape, f32, f32) {
    let length = |value: f32| value.abs().min(MAX_COORDINATE);
    match record.kind.as_str() {
        "DistantLight" => {
            let radius = (record.angle.to_radians() / 2.0).clamp(0.0, FRAC_PI_2);
            let is_irradiance = record.normalize || radius == 0.0;
            (LampShape::Sun, radius, if is_irradiance { 1.0 } else { PI * libm::sinf(radius).powi(2) })
        }
        "SphereLight" => {
            let radius = length(record.radius * libm::cbrtf(scale.element_product()));
            // The graph has the cone's true edge. This one spares samples where it is dark.
            let cone = record.cone.filter(|&angle| angle < 90.0);
            let cone =
                cone.map(|angle| Cone { half_angle: (angle.to_radians() + 1e-2).clamp(1e-2, FRAC_PI_2), blend: 0.0 });
            let per_nit = if record.normalize { 0.25 } else { PI * radius * radius };
            (LampShape::Point { is_soft: false, cone }, if record.is_point { 0.0 } else { radius }, per_nit)
        }
        kind => {
            let is_round = kind == "DiskLight";
            let own = if is_round { Vec2::splat(2.0 * record.radius) } else { Vec2::new(record.width, record.height) };
            let size = (own * scale.truncate()).map(length);
            let area = size.element_product() * if is_round { FRAC_PI_4 } else { 1.0 };
            (
                LampShape::Area { size, is_round, half_spread: FRAC_PI_2 },
                0.0,
                if record.normalize { 1.0 / area } else { 1.0 },
            )
        }
    }
}
