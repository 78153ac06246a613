//! Arithmetic, conditions, and taking values apart.

use std::f32::consts::PI;

use super::node::Node;
use crate::kernel::layout::*;
use crate::shader::{Numbers, Vector};

const UNARY: [(&str, u32); 12] = [
    ("absval", MATH_ABSOLUTE),
    ("sign", MATH_SIGN),
    ("floor", MATH_FLOOR),
    ("ceil", MATH_CEIL),
    ("fract", MATH_FRACT),
    ("sin", MATH_SINE),
    ("cos", MATH_COSINE),
    ("tan", MATH_TANGENT),
    ("asin", MATH_ARCSINE),
    ("acos", MATH_ARCCOSINE),
    ("sqrt", MATH_SQRT),
    ("exp", MATH_EXPONENT),
];
const BINARY: [(&str, u32); 10] = [
    ("add", MATH_ADD),
    ("subtract", MATH_SUBTRACT),
    ("multiply", MATH_MULTIPLY),
    ("divide", MATH_DIVIDE),
    ("modulo", MATH_FLOORED_MODULO),
    ("power", MATH_POWER),
    ("min", MATH_MINIMUM),
    ("max", MATH_MAXIMUM),
    ("and", MATH_MINIMUM),
    ("or", MATH_MAXIMUM),
];

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Numbers<'g>> {
    let (g, [value, a, b]) = (node.g, node.all(["in", "in1", "in2"]));
    let among = |table: &[(&str, u32)]| table.iter().find(|(name, _)| *name == node.kind()).map(|it| it.1);
    if let Some(operation) = among(&UNARY) {
        return Some(value.map(operation));
    }
    if let Some(operation) = among(&BINARY) {
        return Some(a.apply(operation, b));
    }
    Some(match node.kind() {
        "not" => 1.0 - value,
        "invert" => node.get("amount") - value,
        // Halves go away from zero.
        "round" => value.map(MATH_ABSOLUTE).map(MATH_ROUND) * value.map(MATH_SIGN),
        "ln" => value.ln(),
        "atan2" => node.get("iny").apply(MATH_ARCTAN2, node.get("inx")),
        "clamp" => value.clamp(node.get("low"), node.get("high")),
        "smoothstep" => value.smoothstep(node.get("low"), node.get("high")),
        "remap" => {
            let [from, to, low, high] = node.all(["inlow", "inhigh", "outlow", "outhigh"]);
            low + (value - from) / (to - from) * (high - low)
        }
        "mix" => node.get("bg").mix(node.get("fg"), node.get("mix")),
        "normalize" => value.normalize(),
        "magnitude" => value.length(),
        "dotproduct" => a.dot(b),
        "crossproduct" => a.cross(b),
        // Both turn clockwise.
        "rotate2d" => turned(value, node.get("amount") * (-PI / 180.0)),
        "rotate3d" => rotated(node, value, node.get("axis"), node.get("amount") * (-PI / 180.0)),
        "ifgreater" | "ifgreatereq" | "ifequal" => condition(node),
        "combine2" => a.with(b),
        "combine3" => a.with(b).with(node.get("in3")),
        "combine4" => a.with(b).with(node.get("in3")).with(node.get("in4")),
        "extract" => extract(node, value)?,
        // A colour that gains an alpha is opaque.
        "convert" if node.width() == Some(4) && value.parts().len() > 1 => value.fitted(3).with(1.0),
        "convert" => value,
        "swizzle" => g.numbers(node.text("channels").chars().map(|letter| match letter {
            '0' | '1' => f32::from(letter == '1').into(),
            _ => value.at("xyzwrgba".find(letter).unwrap_or(0) % 4).float(),
        })),
        _ => return None,
    })
}

/// Anticlockwise, in the plane.
pub fn turned<'g>(point: Numbers<'g>, radians: Numbers<'g>) -> Numbers<'g> {
    let ([x, y], cosine, sine) = (point.split(), radians.map(MATH_COSINE), radians.map(MATH_SINE));
    (x * cosine - y * sine).with(x * sine + y * cosine)
}

/// By the right-hand rule.
pub fn rotated<'g>(node: &Node<'_, 'g>, vector: Numbers<'g>, axis: Numbers<'g>, radians: Numbers<'g>) -> Numbers<'g> {
    let call = || node.g.call(OP_ROTATE).vector(vector.vector()).vector(axis.vector()).float(radians.float());
    if radians.is(0.0) { vector } else { node.g.of(Vector(call().pure())) }
}

fn condition<'g>(node: &Node<'_, 'g>) -> Numbers<'g> {
    let [first, second] = node.all(["value1", "value2"]);
    let holds = match node.kind() {
        "ifgreater" => first.exceeds(second),
        "ifgreatereq" => 1.0 - second.exceeds(first),
        _ => 1.0 - first.exceeds(second) - second.exceeds(first),
    };
    if node.source.result == "boolean" { holds } else { node.get("in2").mix(node.get("in1"), holds) }
}

/// One of a vector's numbers, or of a matrix's rows.
fn extract<'g>(node: &Node<'_, 'g>, value: Numbers<'g>) -> Option<Numbers<'g>> {
    let rows = value.parts().chunks(node.width()?).map(|row| node.g.numbers(row.iter().copied()));
    let later = |(_, sum): (u8, Numbers<'g>), (index, row)| {
        (index, sum.mix(row, node.get("index").exceeds(f32::from(index) - 0.5)))
    };
    (0..).zip(rows).reduce(later).map(|(_, row)| row)
}
