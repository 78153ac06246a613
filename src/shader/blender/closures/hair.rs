//! The hair nodes.

use std::f32::consts::E;

use glam::Vec3;

use super::bsdf::Bsdf;
use crate::kernel::layout::*;
use crate::shader::blender::node::Node;
use crate::shader::{Closure, Float, Graph, MeshAttribute, Result, Vector};

/// What a unit of each pigment absorbs.
const EUMELANIN: Vec3 = Vec3::new(0.506, 0.841, 1.653);
const PHEOMELANIN: Vec3 = Vec3::new(0.343, 0.733, 1.924);
/// The colour of a mass of hair is exp(-sqrt(absorption) * p), where p is this polynomial of its radial roughness.
/// Chiang et al., "A Practical and Controllable Hair and Fur Model for Production Path Tracing", 2016.
const DARKENING: [f32; 6] = [0.245, 5.574, -10.73, 2.532, -0.215, 5.969];

pub fn simple(node: &Node) -> Result<Closure> {
    let opcode =
        node.choice("component", &[("Reflection", OP_HAIR_REFLECTION), ("Transmission", OP_HAIR_TRANSMISSION)])?;
    let bsdf = Bsdf::new(node, node.vector("Color")?).input("RoughnessU")?.input("RoughnessV")?.input("Offset")?;
    Ok(bsdf.vector(node.linked_vector("Tangent").unwrap_or(Vector::ZERO)).needs(FEATURE_HAIR_LOBES).closure(opcode))
}

pub fn principled(node: &Node) -> Result<Closure> {
    let g = node.g;
    if node.property::<Option<&str>>("model")? == Some("HUANG") {
        node.unsupported("Huang's model of hair is rendered as Chiang's");
    }
    let mut random = node.float_or("Random", 0.0);
    if !node.input("Random").is_some_and(|input| input.is_linked) {
        let own = g.round_attribute(MeshAttribute::StrandRandom);
        random = g.mix_floats(random, own.number, own.is_present);
    }
    let varied = |amount: Float| g.add(1.0, g.multiply(g.subtract(random, 0.5), g.multiply(amount, 2.0)));
    let factor = varied(node.float_or("Random Roughness", 0.0));
    let roughness = g.multiply(node.float("Roughness")?, factor);
    let radial = node.float("Radial Roughness").map_or(roughness, |own| g.multiply(own, factor));
    let absorption = match node.property::<&str>("parametrization")? {
        "ABSORPTION" => node.vector("Absorption Coefficient")?,
        "MELANIN" => {
            let melanin = g.multiply(node.float("Melanin")?, varied(g.saturate(node.float_or("Random Color", 0.0))));
            let amount = g.multiply(logarithm(g, g.subtract(1.0, melanin), 1e-4), -1.0);
            let pigment = g.scale(g.mix(EUMELANIN.into(), PHEOMELANIN.into(), node.float("Melanin Redness")?), amount);
            g.vector_math(MATH_ADD, [pigment, absorption_for(g, node.vector("Tint")?, radial)])
        }
        _ => absorption_for(g, node.vector("Color")?, radial),
    };
    let coated = g.multiply(g.saturate(roughness), g.subtract(1.0, g.saturate(node.float_or("Coat", 0.0))));
    let bsdf = Bsdf::new(node, absorption).float(roughness).float(radial).float(coated);
    Ok(bsdf.input("Offset")?.input("IOR")?.needs(FEATURE_HAIR_LOBES).closure(OP_HAIR))
}

fn logarithm(g: &Graph, value: Float, least: f32) -> Float {
    g.math(MATH_LOGARITHM, [g.math(MATH_MAXIMUM, [value, least.into()]), E.into()])
}

fn absorption_for(g: &Graph, color: Vector, radial_roughness: Float) -> Vector {
    let rate = DARKENING.into_iter().fold(Float::ZERO, |sum, term| g.add(g.multiply(sum, radial_roughness), term));
    let root = Vector(color.0.map(|channel| g.math(MATH_DIVIDE, [logarithm(g, channel, 1e-30), rate])));
    g.scale(root, root)
}
