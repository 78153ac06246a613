//! The nodes that ask about the path.

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::{OP_LIGHT_FALLOFF, OP_RAY_COUNTS, OP_RAY_KINDS};
use crate::shader::{Graph, Result};

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    Ok(Some(match node.kind() {
        "LightPath" => light_path(node.g),
        "LightFalloff" => {
            let call = node.g.call(OP_LIGHT_FALLOFF).float(node.float("Strength")?).float(node.float("Smooth")?);
            let [quadratic, linear, constant] = call.results();
            outputs!("Quadratic" => quadratic, "Linear" => linear, "Constant" => constant)
        }
        _ => return Ok(None),
    }))
}

fn light_path(g: &Graph) -> Outputs {
    let [camera, shadow, diffuse, glossy, singular, reflection, transmission, volume] = g.call(OP_RAY_KINDS).results();
    let [length, depth, diffuse_depth, glossy_depth, transparent_depth, transmission_depth] =
        g.call(OP_RAY_COUNTS).results();
    outputs!(
        "Is Camera Ray" => camera,
        "Is Shadow Ray" => shadow,
        "Is Diffuse Ray" => diffuse,
        "Is Glossy Ray" => glossy,
        "Is Singular Ray" => singular,
        "Is Reflection Ray" => reflection,
        "Is Transmission Ray" => transmission,
        "Ray Length" => length,
        "Ray Depth" => depth,
        "Diffuse Depth" => diffuse_depth,
        "Glossy Depth" => glossy_depth,
        "Transparent Depth" => transparent_depth,
        "Transmission Depth" => transmission_depth,
        "Is Volume Scatter Ray" => volume,
    )
}
