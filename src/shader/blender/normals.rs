//! The nodes that bend normals, measure angles to them, or trace rays.

use glam::Vec3;

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::*;
use crate::shader::bump::FILTER_WIDTH;
use crate::shader::{Carrier, Float, Quantity, Result, Vector};

/// As in Blender, for each Ambient Occlusion or Bevel node.
const MOST_RAYS: u32 = 128;

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Tangent,
    Object,
    World,
}

const SPACES: [(&str, Space); 5] = [
    ("TANGENT", Space::Tangent),
    ("OBJECT", Space::Object),
    ("WORLD", Space::World),
    ("BLENDER_OBJECT", Space::Object),
    ("BLENDER_WORLD", Space::World),
];

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    let g = node.g;
    let fresnel = |ior: Float| g.call(OP_FRESNEL).float(ior).vector(normal_of(node)).results::<1>()[0];
    Ok(Some(match node.kind() {
        "Bump" => outputs!("Normal" => bump(node)?),
        "NormalMap" => outputs!("Normal" => normal_map(node)?),
        "Normal" => {
            let direction = g.normalize(node.own_value().vector());
            outputs!("Normal" => direction, "Dot" => g.dot(direction, g.normalize(node.vector("Normal")?)))
        }
        "Fresnel" => outputs!("Fac" => fresnel(node.float("IOR")?)),
        "LayerWeight" => {
            let blend = node.float("Blend")?;
            let ior = g.math(MATH_DIVIDE, [Float::ONE, g.clamp(g.subtract(1.0, blend), 1e-5, f32::MAX)]);
            let [facing] = g.call(OP_FACING).float(blend).vector(normal_of(node)).results();
            outputs!("Fresnel" => fresnel(ior), "Facing" => facing)
        }
        "AmbientOcclusion" => {
            let free = ambient_occlusion(node)?;
            outputs!("Color" => g.scale(node.vector("Color")?, free), "AO" => free)
        }
        "Bevel" => outputs!("Normal" => bevel(node)?),
        "Displacement" => outputs!("Displacement" => displacement(node)?),
        "VectorDisplacement" => outputs!("Displacement" => vector_displacement(node)?),
        _ => return Ok(None),
    }))
}

fn normal_of(node: &Node) -> Vector {
    node.linked_vector("Normal").unwrap_or_else(|| node.g.normal())
}

fn bump(node: &Node) -> Result<Vector> {
    let (g, normal, height) = (node.g, normal_of(node), node.float("Height")?);
    let distance = g.multiply(node.float("Distance")?, if node.property::<bool>("invert")? { -1.0 } else { 1.0 });
    let step = node.float_or("Filter Width", FILTER_WIDTH).constant().unwrap_or_else(|| {
        node.unsupported(format!("its Filter Width varies, and is taken as {FILTER_WIDTH}"));
        FILTER_WIDTH
    });
    let amounts = [node.float("Strength")?, distance];
    let is_flat = amounts.iter().any(|amount| amount.is(0.0));
    let bent = if is_flat { None } else { g.bumped(normal, amounts, step, |by| g.shifted(height, by)) };
    Ok(bent.unwrap_or(normal))
}

fn normal_map(node: &Node) -> Result<Vector> {
    let (g, space, strength) = (node.g, node.choice("space", &SPACES)?, node.float("Strength")?);
    let mut color = node.vector("Color")?;
    if node.property::<Option<&str>>("convention")? == Some("DIRECTX") {
        color.0[1] = g.subtract(1.0, color.0[1]);
    }
    let lean = |front: Vector, by: Float| Vector(g.call(OP_LEAN_NORMAL).vector(front).float(by).results());
    if space == Space::Tangent {
        let (tangent, sign) = g.uv_tangent(node.property("uv_map")?);
        let call = g.call(OP_TANGENT_NORMAL).vector(color).float(strength).vector(tangent).float(sign);
        let in_object = Vector(call.vector(g.smooth_normal()).results());
        return Ok(lean(g.to_world(in_object, Quantity::Normal), Float::ONE));
    }
    let is_flipped = node.property::<&str>("space")?.starts_with("BLENDER");
    let axes = if is_flipped { Vec3::new(1.0, -1.0, -1.0) } else { Vec3::ONE };
    let given = g.scale(g.vector_math(MATH_SUBTRACT, [color, 0.5.into()]), axes);
    let front = if space == Space::Object { g.to_world(given, Quantity::Normal) } else { g.normalize(given) };
    Ok(lean(front, strength))
}

fn rays(node: &Node) -> Result<u32> {
    Ok(node.property::<u32>("samples")?.clamp(1, MOST_RAYS))
}

fn ambient_occlusion(node: &Node) -> Result<Float> {
    let g = node.g;
    if g.carrier() != Carrier::Surface {
        return Ok(Float::ONE);
    }
    let mut distance = node.float("Distance")?;
    if distance.is(0.0) && node.input("Distance").is_some_and(|input| !input.is_linked) {
        distance = node.context.surroundings.occlusion_distance.into();
    }
    let normal = g.scale(normal_of(node), if node.property::<bool>("inside")? { -1.0 } else { 1.0 });
    let call = g.call(OP_OCCLUSION).word(rays(node)?).word(node.property::<bool>("only_local")?);
    Ok(call.float(distance).vector(normal).needs(FEATURE_TRACING_NODES).results::<1>()[0])
}

/// A normal that is given is bent as the surface's own is.
fn bevel(node: &Node) -> Result<Vector> {
    let g = node.g;
    if g.carrier() != Carrier::Surface {
        return Ok(normal_of(node));
    }
    let call = g.call(OP_BEVEL).word(rays(node)?).float(node.float("Radius")?);
    let rounded = Vector(call.needs(FEATURE_TRACING_NODES).results());
    let bend = |given| g.vector_math(MATH_ADD, [given, g.vector_math(MATH_SUBTRACT, [rounded, g.normal()])]);
    Ok(node.linked_vector("Normal").map_or(rounded, |given| g.normalize(bend(given))))
}

fn displacement(node: &Node) -> Result<Vector> {
    let g = node.g;
    let height = g.multiply(g.subtract(node.float("Height")?, node.float("Midlevel")?), node.float("Scale")?);
    let direction = match node.choice("space", &SPACES)? {
        Space::Object => g.to_world(g.to_object(normal_of(node), Quantity::Normal), Quantity::Vector),
        _ => normal_of(node),
    };
    Ok(g.scale(direction, height))
}

fn vector_displacement(node: &Node) -> Result<Vector> {
    let g = node.g;
    let centred = g.vector_math(MATH_SUBTRACT, [node.vector("Vector")?, node.float("Midlevel")?.into()]);
    let offset = g.scale(centred, node.float("Scale")?);
    Ok(match node.choice("space", &SPACES)? {
        Space::World => offset,
        Space::Object => g.to_world(offset, Quantity::Vector),
        Space::Tangent => {
            let (normal, (tangent, sign)) = (g.to_object(g.normal(), Quantity::Normal), g.uv_tangent(None));
            let bitangent = g.scale(g.normalize(g.vector_math(VECTOR_CROSS, [normal, tangent])), sign);
            g.to_world(g.transform_by(offset, [tangent, normal, bitangent, Vector::ZERO]), Quantity::Vector)
        }
    })
}
