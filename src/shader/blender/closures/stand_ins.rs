//! The nodes that are named to the user, and rendered as something simpler of about their colour.

use glam::Vec3;

use super::bsdf::Bsdf;
use crate::kernel::layout::*;
use crate::shader::blender::node::Node;
use crate::shader::{Closure, Float, Result, Vector};

pub const SUBSURFACE: &str = "subsurface scattering is rendered as diffuse";

/// What a unit of each pigment absorbs.
const EUMELANIN: Vec3 = Vec3::new(0.506, 0.841, 1.653);
const PHEOMELANIN: Vec3 = Vec3::new(0.343, 0.733, 1.924);
/// The colour of a mass of hair is exp(-sqrt(absorption) * p), where p is this polynomial of its radial roughness.
/// Chiang et al., "A Practical and Controllable Hair and Fur Model for Production Path Tracing", 2016.
const DARKENING: [f32; 6] = [0.245, 5.574, -10.73, 2.532, -0.215, 5.969];

pub fn subsurface(node: &Node) -> Result<Closure> {
    node.unsupported(SUBSURFACE);
    Ok(Bsdf::new(node, node.vector("Color")?).closure(OP_DIFFUSE))
}

pub fn hair(node: &Node) -> Result<Closure> {
    let bsdf = Bsdf::new(node, node.vector("Color")?);
    if node.choice("component", &[("Reflection", false), ("Transmission", true)])? {
        node.unsupported("a Hair BSDF's transmission is rendered as translucent");
        return Ok(bsdf.closure(OP_TRANSLUCENT));
    }
    node.unsupported("a Hair BSDF's reflection is rendered as glossy");
    let alpha = node.g.math(MATH_SQRT, [node.g.multiply(node.float("RoughnessU")?, node.float("RoughnessV")?)]);
    Ok(bsdf.option(BSDF_MULTISCATTER).float(node.g.math(MATH_SQRT, [alpha])).closure(OP_GLOSSY))
}

pub fn principled_hair(node: &Node) -> Result<Closure> {
    node.unsupported("a Principled Hair BSDF is rendered as diffuse");
    let color = match node.property::<&str>("parametrization")? {
        "ABSORPTION" => absorbed(node, node.vector("Absorption Coefficient")?)?,
        "MELANIN" => node.g.scale(absorbed(node, pigment(node)?)?, node.vector("Tint")?),
        _ => node.vector("Color")?,
    };
    Ok(Bsdf::new(node, color).closure(OP_DIFFUSE))
}

fn pigment(node: &Node) -> Result<Vector> {
    let g = node.g;
    let left = g.clamp(g.subtract(1.0, node.float("Melanin")?), 1e-4, 1.0);
    let amount = g.math(MATH_LOGARITHM, [left, std::f32::consts::E.recip().into()]);
    Ok(g.scale(g.mix(EUMELANIN.into(), PHEOMELANIN.into(), node.float("Melanin Redness")?), amount))
}

fn absorbed(node: &Node, absorption: Vector) -> Result<Vector> {
    let g = node.g;
    let roughness = g.saturate(node.float("Radial Roughness").or_else(|_| node.float("Roughness"))?);
    let rate = DARKENING.into_iter().fold(Float::ZERO, |sum, term| g.subtract(g.multiply(sum, roughness), term));
    Ok(Vector(absorption.0.map(|channel| g.math(MATH_EXPONENT, [g.multiply(g.math(MATH_SQRT, [channel]), rate)]))))
}
