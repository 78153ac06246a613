//! VDFs, and volume shaders.

use super::medium::{Medium, Part};
use super::node::{Node, Value};
use crate::shader::Numbers;

/// A sum that is fed its own result doubles each time.
const MOST_PARTS: usize = 64;

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Value<'g>> {
    if !["VDF", "volumeshader"].contains(&node.source.result.as_str()) {
        return None;
    }
    let [absorption, scattering, anisotropy, emission] = node.all(["absorption", "scattering", "anisotropy", "edf"]);
    let (own, share) = (Medium::of(Part { absorption, scattering, anisotropy, emission }), node.get("mix").saturate());
    let mut sum = match node.kind() {
        "absorption_vdf" | "anisotropic_vdf" => own,
        "volume" => own.plus(node.medium("vdf")),
        "add" => node.medium("in1").plus(node.medium("in2")),
        "multiply" => node.medium("in1").scaled(node.get("in2")),
        "mix" => node.medium("bg").scaled(1.0 - share).plus(node.medium("fg").scaled(share)),
        _ => return None,
    };
    if sum.0.len() > MOST_PARTS {
        node.unsupported(format!("its VDFs after the first {MOST_PARTS} are left out"));
        sum.0.truncate(MOST_PARTS);
    }
    Some(Value::Medium(sum))
}

/// What Standard Surface and glTF's model say of their insides, which MaterialX's own graphs of them leave out.
pub fn of_model<'g>(node: &Node<'_, 'g>) -> Medium<'g> {
    let (zero, given) = (node.g.of(0.0), |name| node.parameter(name).filter(|it: &Numbers| !it.is(0.0)));
    let through = |color: Numbers<'g>, depth: Numbers<'g>| -color.clamp(1e-6, 1.0).ln() / depth;
    let standard = || {
        let (depth, _) = (given("transmission_depth")?, node.parameter("specular_IOR")?);
        Some(Part {
            absorption: through(node.parameter("transmission_color")?, depth),
            scattering: node.parameter("transmission_scatter")? / depth,
            anisotropy: node.parameter("transmission_scatter_anisotropy")?,
            emission: zero,
        })
    };
    let gltf = || {
        let (distance, _) = (given("attenuation_distance")?, given("thickness")?);
        let absorption = through(node.parameter("attenuation_color")?, distance);
        Some(Part { absorption, scattering: zero, anisotropy: zero, emission: zero })
    };
    standard().or_else(gltf).map(Medium::of).unwrap_or_default()
}
