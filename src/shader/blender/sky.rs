//! The Sky Texture node. The exporter has tabulated the sky with the sun towards +Y, so what is left is to turn it.

use glam::{Vec2, Vec3};

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::{MATH_ADD, OP_SKY, OP_SUN_DISC};
use crate::shader::{Error, ImageUse, Result, Vector};

/// In radians. Cycles has the same limit.
const LEAST_SUN_SIZE: f32 = 0.0005;

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    if node.kind() != "TexSky" {
        return Ok(None);
    }
    let image = node.property::<Option<u32>>("sky")?.filter(|&image| (image as usize) < node.context.images.len());
    let image = image.ok_or_else(|| Error("its sky is not in the export; export the scene again".into()))?;
    let (g, table, direction) = (node.g, ImageUse { image }, node.pattern_point()?);
    let is_analytic = matches!(node.property::<&str>("sky_type")?, "PREETHAM" | "HOSEK_WILKIE");
    let sun = if is_analytic { Vec3::from_array(node.property("sun_direction")?) } else { towards_sun(node)? };
    let bearing = sun.truncate().normalize_or(Vec2::Y);
    let mut color = Vector(g.call(OP_SKY).image(table).vector(direction).float(bearing.x).float(bearing.y).results());

    let intensity: f32 = if !is_analytic && node.property("sun_disc")? { node.property("sun_intensity")? } else { 0.0 };
    if intensity > 0.0 {
        let radius = node.property::<f32>("sun_size")?.max(LEAST_SUN_SIZE) / 2.0;
        let disc = Vector(g.call(OP_SUN_DISC).image(table).vector(direction).vector(sun).float(radius).results());
        color = g.vector_math(MATH_ADD, [color, g.scale(disc, intensity)]);
        if let Some(seen) = where_seen(node, sun)? {
            g.mark_sun(seen, radius);
        }
    }
    Ok(Some(outputs!("Color" => color)))
}

/// Its rotation is clockwise from +Y, as a compass's is.
fn towards_sun(node: &Node) -> Result<Vec3> {
    let (height, level) = libm::sincosf(node.property("sun_elevation")?);
    let (east, north) = libm::sincosf(node.property("sun_rotation")?);
    Ok(Vec3::new(east * level, north * level, height))
}

/// The direction that the node's own mapping takes to the sun. `None` if other nodes decide that.
fn where_seen(node: &Node, sun: Vec3) -> Result<Option<Vec3>> {
    let mapped = |axis: Vec3| -> Result<Option<Vec3>> {
        Ok(node.mapped_vector(|| axis.into())?.constant().filter(|_| node.linked_vector("Vector").is_none()))
    };
    let (Some(x), Some(y), Some(z)) = (mapped(Vec3::X)?, mapped(Vec3::Y)?, mapped(Vec3::Z)?) else { return Ok(None) };
    // Only a mapping that keeps lengths leaves any disc, and the inverse of that is its transpose.
    Ok(Vec3::new(x.dot(sun), y.dot(sun), z.dot(sun)).try_normalize())
}
