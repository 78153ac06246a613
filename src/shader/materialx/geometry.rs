//! What a node may ask about the surface.

use glam::Vec2;

use super::frame::{front_normal, tangents, tilted};
use super::node::Node;
use crate::shader::bump::FILTER_WIDTH;
use crate::shader::{Carrier, Graph, MeshAttribute, Numbers, Property, Quantity};

/// MaterialX's slopes are this much less than the height's own, which keeps the look of an older filter.
const SLOPE_SCALE: f32 = 1.0 / 16.0;

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let g = node.g;
    let in_space = |value: Numbers<'g>, quantity| match node.text("space") {
        "world" => value,
        _ => g.of(g.to_object(value.vector(), quantity)).normalize(),
    };
    let transformed = |quantity| {
        let value = node.get("in").vector();
        g.of(match ["fromspace", "tospace"].map(|name| is_world(node, node.text(name))) {
            [Some(false), Some(true)] => g.to_world(value, quantity),
            [Some(true), Some(false)] => g.to_object(value, quantity),
            _ => value,
        })
    };
    let map = node.get("index").float().constant().filter(|&index| index >= 1.0).map(|index| format!("st{index:.0}"));
    Some(match node.kind() {
        "position" if node.text("space") == "world" => g.of(g.position()),
        "position" => g.of(g.object_position()),
        "normal" => in_space(front_normal(g), Quantity::Normal),
        "tangent" => in_space(tangents(g, map.as_deref())[0], Quantity::Vector),
        "bitangent" => in_space(tangents(g, map.as_deref())[1], Quantity::Vector),
        "viewdirection" => in_space(-g.of(g.incoming()), Quantity::Vector),
        "texcoord" => map.map_or_else(|| g.of(g.uv(None)), |map| primvar(g, &map, g.numbers([0.0; 2]))),
        "geomcolor" => primvar(g, "displayColor", g.numbers([0.0; 3])).with(primvar(g, "displayOpacity", g.of(1.0))),
        "geompropvalue" => primvar(g, node.text("geomprop"), node.get("default").fitted(node.width()?)),
        "transformpoint" => transformed(Quantity::Point),
        "transformvector" => transformed(Quantity::Vector),
        "transformnormal" => transformed(Quantity::Normal),
        "normalmap" => {
            // Black, which is what a missing image gives, is flat.
            let (color, frame) = (node.get("in"), node.all(["tangent", "bitangent", "normal"]));
            let tilt = g.numbers([0.0, 0.0, 1.0]).mix(color * 2.0 - 1.0, color.dot(color).exceeds(0.0));
            tilted(tilt * node.get("scale").fitted(2).with(1.0), frame)
        }
        "heighttonormal" => height_to_normal(node),
        _ => return None,
    })
}

fn is_world(node: &Node, space: &str) -> Option<bool> {
    if !["world", "object", "model", ""].contains(&space) {
        node.unsupported(format!("the space `{space}` is not known, so nothing is transformed to or from it"));
    }
    ["world", "object", "model"].contains(&space).then_some(space == "world")
}

/// The mesh's own, or a volume's grid. Else it is what the instance has, or `default`.
fn primvar<'g>(g: &'g Graph, name: &str, default: Numbers<'g>) -> Numbers<'g> {
    let (own, width) = (g.attribute(MeshAttribute::Named(name.into())), default.parts().len());
    let [first, fourth] = [name.into(), format!("{name}.w")].map(|it| g.numbers(g.property(Property::OfInstancer(it))));
    let inherited = default.fitted(3).mix(first.fitted(3), first.at(3));
    if width == 1 {
        let number = if g.carrier() == Carrier::Volume { own.number } else { own.vector.0[0] };
        return default.mix(first.at(0), first.at(3)).mix(number, own.is_present);
    }
    let alpha = default.at(3).mix(1.0, first.at(3)).mix(fourth.at(0), fourth.at(3)).mix(own.alpha, own.is_present);
    inherited.mix(own.vector, own.is_present).with(alpha).fitted(width)
}

/// As a normal map has it.
fn height_to_normal<'g>(node: &Node<'_, 'g>) -> Numbers<'g> {
    let g = node.g;
    let here = node.get("texcoord").fitted(2).with(node.get("in").at(0));
    let change = |by: Vec2| g.numbers(here.parts().iter().map(|&part| g.shifted(part, by * FILTER_WIDTH))) - here;
    let upright = change(Vec2::X).cross(change(Vec2::Y));
    (upright.fitted(2) / upright.at(2) * node.get("scale") * SLOPE_SCALE).with(1.0).normalize() * 0.5 + 0.5
}
