//! Colour models, and compositing.

use super::node::Node;
use crate::kernel::layout::*;
use crate::shader::{Numbers, Vector};

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let (g, value) = (node.g, node.get("in"));
    let (color, alpha) = (value.fitted(3), value.at(3));
    let converted =
        |how: u32, it: Numbers| g.of(Vector(g.call(OP_CONVERT_COLOUR).word(how).vector(it.vector()).pure()));
    let changed = match node.kind() {
        "luminance" => color.dot(node.get("lumacoeffs")).fitted(3),
        "rgbtohsv" => converted(COLOUR_TO_HSV, color),
        "hsvtorgb" => converted(COLOUR_FROM_HSV, color.at(0).map(MATH_FRACT).with(color.at(1)).with(color.at(2))),
        "premult" => color * alpha,
        "unpremult" => color / alpha,
        "inside" => return Some(value * node.get("mask")),
        "outside" => return Some(value * (1.0 - node.get("mask"))),
        _ => return composite(node),
    };
    Some(changed.with(alpha))
}

fn composite<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let [front, back, share] = node.all(["fg", "bg", "mix"]);
    let (cover, behind) = (front.at(3), back.at(3));
    let unless_zero = |divisor: Numbers<'g>, whole| back.mix(whole, share) * divisor.map(MATH_ABSOLUTE).exceeds(1e-8);
    let whole = match node.kind() {
        "plus" => back + front,
        "minus" => back - front,
        "difference" => (back - front).map(MATH_ABSOLUTE),
        "screen" => 1.0 - (1.0 - front) * (1.0 - back),
        "burn" => return Some(unless_zero(front, 1.0 - (1.0 - back) / front)),
        "dodge" => return Some(unless_zero(1.0 - front, back / (1.0 - front))),
        "in" => front * behind,
        "out" => front * (1.0 - behind),
        "mask" => back * cover,
        "over" => front + back * (1.0 - cover),
        "matte" => (front.fitted(3) * cover).with(cover) + back * (1.0 - cover),
        "disjointover" => {
            let shown = node.g.of(1.0).mix((1.0 - cover) / behind, (cover + behind).exceeds(1.0));
            (front + back * shown).fitted(3).with((cover + behind).min(1.0))
        }
        _ => return None,
    };
    Some(back.mix(whole, share))
}
