//! Surface and displacement shaders.

use super::frame::{front_normal, tangents};
use super::medium::Medium;
use super::node::{Node, Value};
use super::surface::Surface;
use crate::shader::{Closure, Numbers, Quantity};

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Value<'g>> {
    let g = node.g;
    let opaque = match node.kind() {
        "surface" => {
            let (bsdf, mut scattering) = (node.bsdf("bsdf"), Closure::default());
            for lobe in bsdf.lobes.iter().filter(|lobe| !lobe.weight.is(0.0)) {
                lobe.approximation.into_iter().for_each(|what| node.unsupported(what));
                scattering = g.add_closures(scattering, lobe.closure(g));
            }
            Surface { scattering, emission: node.get("edf"), interior: bsdf.interior }
        }
        "surface_unlit" => Surface {
            scattering: g
                .weighted(g.transparent(node.get("transmission_color").vector()), node.get("transmission").float()),
            emission: node.get("emission_color") * node.get("emission"),
            interior: Medium::default(),
        },
        "mix" if node.source.result == "surfaceshader" => {
            return Some(Value::Surface(node.surface("bg").mix(g, node.surface("fg"), node.get("mix"))));
        }
        "displacement" => return Some(Value::Numbers(displacement(node))),
        _ => return None,
    };
    Some(Value::Surface(Surface::clear(g).mix(g, opaque, node.get("opacity"))))
}

/// A height, or a vector along the tangents and the normal. Both are in the object's own units.
fn displacement<'g>(node: &Node<'_, 'g>) -> Numbers<'g> {
    let (g, given) = (node.g, node.get("displacement") * node.get("scale"));
    let unit = |direction: Numbers<'g>, quantity| {
        g.of(g.to_world(g.normalize(g.to_object(direction.vector(), quantity)), Quantity::Vector))
    };
    let normal = unit(front_normal(g), Quantity::Normal);
    if given.parts().len() == 1 {
        return normal * given;
    }
    let [tangent, bitangent] = tangents(g, None).map(|it| unit(it, Quantity::Vector));
    tangent * given.at(0) + bitangent * given.at(1) + normal * given.at(2)
}
