//! The helpers that turn an artist's values into a lobe's, and the EDFs.

use std::f32::consts::PI;

use super::node::{Node, Value};
use crate::kernel::layout::*;
use crate::shader::Numbers;

/// The widths of a fibre's lobes, along it and round it, as the terms of a polynomial of its roughness.
/// Chiang et al., "A Practical and Controllable Hair and Fur Model for Production Path Tracing", 2016.
pub const ALONG_FIBRE: [(f32, f32); 3] = [(0.726, 1.0), (0.812, 2.0), (3.7, 20.0)];
pub const ROUND_FIBRE: [(f32, f32); 3] = [(0.265, 1.0), (1.194, 2.0), (5.372, 22.0)];

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Value<'g>> {
    let (g, [roughness, color]) = (node.g, node.all(["roughness", "color"]));
    let facing = |normal: Numbers<'g>| normal.dot(g.of(g.incoming())).map(MATH_ABSOLUTE).min(1.0);
    Some(Value::Numbers(match node.kind() {
        "roughness_anisotropy" => {
            let alpha = (roughness * roughness).min(1.0);
            let aspect = (1.0 - node.get("anisotropy").clamp(0.0, 0.98)).map(MATH_SQRT);
            (alpha / aspect).with(alpha * aspect)
        }
        "roughness_dual" => {
            let both = roughness.mix(roughness.at(0), g.of(0.0).exceeds(roughness));
            (both * both).min(1.0)
        }
        "artistic_ior" => return Some(artistic_ior(node)),
        "blackbody" => g.of(g.blackbody(node.get("temperature").float())),
        "deon_hair_absorption_from_melanin" => {
            let amount = (1.0 - node.get("melanin_concentration")).max(1e-4).ln();
            let [dark, red] = node.all(["eumelanin_color", "pheomelanin_color"]).map(Numbers::ln);
            (dark.mix(red, node.get("melanin_redness")) * amount).max(0.0)
        }
        "chiang_hair_absorption_from_color" => {
            g.of(g.hair_absorption(color.clamp(0.001, 1.0).vector(), node.get("azimuthal_roughness").float()))
        }
        "chiang_hair_roughness" => return Some(hair_roughness(node)),
        "uniform_edf" => color,
        "conical_edf" => {
            let [inner, outer] = node.all(["inner_angle", "outer_angle"]).map(|across| across * (PI / 360.0));
            color * (1.0 - facing(node.get("normal")).map(MATH_ARCCOSINE).smoothstep(inner, outer.max(inner)))
        }
        "measured_edf" => {
            node.unsupported("a `measured_edf` shines evenly, without its profile");
            color
        }
        "generalized_schlick_edf" => {
            let rise = (1.0 - facing(g.of(g.normal()))).pow(node.get("exponent"));
            node.get("base") * node.get("color0").mix(node.get("color90"), rise)
        }
        _ => return None,
    }))
}

/// Gulbrandsen, "Artist Friendly Metallic Fresnel", 2014.
fn artistic_ior<'g>(node: &Node<'_, 'g>) -> Value<'g> {
    let head_on = node.get("reflectivity").clamp(0.0, 0.99);
    let root = head_on.map(MATH_SQRT);
    let real = ((1.0 + root) / (1.0 - root)).mix((1.0 - head_on) / (1.0 + head_on), node.get("edge_color"));
    let squared = ((real + 1.0).pow(2.0) * head_on - (real - 1.0).pow(2.0)) / (1.0 - head_on);
    Value::Named(vec![("ior", real), ("extinction", squared.map(MATH_SQRT))])
}

fn hair_roughness<'g>(node: &Node<'_, 'g>) -> Value<'g> {
    let width = |name: &str, terms: [(f32, f32); 3]| {
        let roughness = node.get(name).clamp(0.001, 1.0);
        terms.into_iter().fold(node.g.of(0.0), |sum, (factor, power)| sum + roughness.pow(power) * factor)
    };
    let lobe = |scale| (width("longitudinal", ALONG_FIBRE) * scale).pow(2.0).with(width("azimuthal", ROUND_FIBRE));
    let [through, back] = node.all(["scale_TT", "scale_TRT"]).map(lobe);
    Value::Named(vec![("roughness_R", lobe(node.g.of(1.0))), ("roughness_TT", through), ("roughness_TRT", back)])
}
