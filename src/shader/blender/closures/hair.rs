//! The hair nodes.

use glam::Vec3;

use super::bsdf::Bsdf;
use crate::kernel::layout::*;
use crate::shader::blender::node::Node;
use crate::shader::{Closure, Float, MeshAttribute, Result, Vector};

/// What a unit of each pigment absorbs.
const EUMELANIN: Vec3 = Vec3::new(0.506, 0.841, 1.653);
const PHEOMELANIN: Vec3 = Vec3::new(0.343, 0.733, 1.924);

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
            let amount = g.multiply(g.logarithm(g.subtract(1.0, melanin), 1e-4), -1.0);
            let pigment = g.scale(g.mix(EUMELANIN.into(), PHEOMELANIN.into(), node.float("Melanin Redness")?), amount);
            g.vector_math(MATH_ADD, [pigment, g.hair_absorption(node.vector("Tint")?, radial)])
        }
        _ => g.hair_absorption(node.vector("Color")?, radial),
    };
    let coated = g.multiply(g.saturate(roughness), g.subtract(1.0, g.saturate(node.float_or("Coat", 0.0))));
    let bsdf = Bsdf::new(node, absorption).float(roughness).float(radial).float(coated);
    Ok(bsdf.input("Offset")?.input("IOR")?.needs(FEATURE_HAIR_LOBES).closure(OP_HAIR))
}
