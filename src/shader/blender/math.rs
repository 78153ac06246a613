//! The nodes that work on single numbers: Value, Math, Clamp and Map Range.

use std::f32::consts::PI;

use super::node::{Node, Outputs, outputs};
use super::value::Value;
use crate::kernel::layout::*;
use crate::shader::{Float, Graph, Result, Vector};

/// Those that Math and Vector Math call by the same name, and more that only Math has.
pub const OPERATIONS: [(&str, u32); 38] = [
    ("ADD", MATH_ADD),
    ("SUBTRACT", MATH_SUBTRACT),
    ("MULTIPLY", MATH_MULTIPLY),
    ("DIVIDE", MATH_DIVIDE),
    ("MULTIPLY_ADD", MATH_MULTIPLY_ADD),
    ("POWER", MATH_POWER),
    ("LOGARITHM", MATH_LOGARITHM),
    ("SQRT", MATH_SQRT),
    ("INVERSE_SQRT", MATH_INVERSE_SQRT),
    ("ABSOLUTE", MATH_ABSOLUTE),
    ("EXPONENT", MATH_EXPONENT),
    ("MINIMUM", MATH_MINIMUM),
    ("MAXIMUM", MATH_MAXIMUM),
    ("LESS_THAN", MATH_LESS_THAN),
    ("GREATER_THAN", MATH_GREATER_THAN),
    ("SIGN", MATH_SIGN),
    ("COMPARE", MATH_COMPARE),
    ("SMOOTH_MIN", MATH_SMOOTH_MIN),
    ("SMOOTH_MAX", MATH_SMOOTH_MAX),
    ("ROUND", MATH_ROUND),
    ("FLOOR", MATH_FLOOR),
    ("CEIL", MATH_CEIL),
    ("TRUNC", MATH_TRUNC),
    ("FRACT", MATH_FRACT),
    ("MODULO", MATH_MODULO),
    ("FLOORED_MODULO", MATH_FLOORED_MODULO),
    ("WRAP", MATH_WRAP),
    ("SNAP", MATH_SNAP),
    ("PINGPONG", MATH_PINGPONG),
    ("SINE", MATH_SINE),
    ("COSINE", MATH_COSINE),
    ("TANGENT", MATH_TANGENT),
    ("ARCSINE", MATH_ARCSINE),
    ("ARCCOSINE", MATH_ARCCOSINE),
    ("ARCTAN2", MATH_ARCTAN2),
    ("SINH", MATH_SINH),
    ("COSH", MATH_COSH),
    ("TANH", MATH_TANH),
];

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    Ok(Some(match node.kind() {
        "Value" => outputs!("Value" => node.own_value()),
        "Math" => outputs!("Value" => math(node)?),
        "Clamp" => {
            let (value, ends) = (node.float("Value")?, [node.float("Min")?, node.float("Max")?]);
            let sorts = node.choice("clamp_type", &[("MINMAX", false), ("RANGE", true)])?;
            outputs!("Result" => if sorts { between(node.g, value, ends) } else { node.g.clamp(value, ends[0], ends[1]) })
        }
        "MapRange" if node.property::<&str>("data_type")? == "FLOAT_VECTOR" => {
            outputs!("Vector" => map_vector_range(node)?)
        }
        "MapRange" => outputs!("Result" => map_float_range(node)?),
        _ => return Ok(None),
    }))
}

fn math(node: &Node) -> Result<Float> {
    let g = node.g;
    let operands = ["Value", "Value_001", "Value_002"].map(|socket| node.float_or(socket, 0.0));
    let result = match node.property("operation")? {
        "RADIANS" => g.multiply(operands[0], PI / 180.0),
        "DEGREES" => g.multiply(operands[0], 180.0 / PI),
        "ARCTANGENT" => g.math(MATH_ARCTAN2, [operands[0], Float::ONE]),
        _ => g.math(node.choice("operation", &OPERATIONS)?, operands),
    };
    Ok(if node.property("use_clamp")? { g.saturate(result) } else { result })
}

/// The ends may be in either order.
fn between(g: &Graph, value: Float, ends: [Float; 2]) -> Float {
    g.clamp(value, g.math(MATH_MINIMUM, ends), g.math(MATH_MAXIMUM, ends))
}

/// The operands are those of `OP_MAP_RANGE`.
fn map_range(node: &Node, operands: [Float; 6]) -> Result<Float> {
    let easings = [
        ("LINEAR", RANGE_LINEAR),
        ("STEPPED", RANGE_STEPPED),
        ("SMOOTHSTEP", RANGE_SMOOTHSTEP),
        ("SMOOTHERSTEP", RANGE_SMOOTHERSTEP),
    ];
    let call = node.g.call(OP_MAP_RANGE).word(node.choice("interpolation_type", &easings)?);
    Ok(operands.into_iter().fold(call, |call, operand| call.float(operand)).pure::<1>()[0])
}

fn clamp_if_asked(node: &Node, value: Float, [.., first, last, _]: [Float; 6]) -> Result<Float> {
    Ok(if node.property("clamp")? { between(node.g, value, [first, last]) } else { value })
}

fn map_float_range(node: &Node) -> Result<Float> {
    let g = node.g;
    let operands = ["Value", "From Min", "From Max", "To Min", "To Max", "Steps"].map(|it| node.float_or(it, 0.0));
    // An empty range gives 0 here, though for a vector it gives the first end.
    let is_open = g.math(MATH_ABSOLUTE, [g.math(MATH_SIGN, [g.subtract(operands[2], operands[1])])]);
    clamp_if_asked(node, g.multiply(map_range(node, operands)?, is_open), operands)
}

fn map_vector_range(node: &Node) -> Result<Value> {
    let sockets = ["Vector", "From_Min_FLOAT3", "From_Max_FLOAT3", "To_Min_FLOAT3", "To_Max_FLOAT3", "Steps_FLOAT3"];
    let vectors = sockets.map(|socket| node.vector(socket).unwrap_or(Vector::ZERO));
    let along = |axis: usize| {
        let operands = vectors.map(|vector| vector.0[axis]);
        clamp_if_asked(node, map_range(node, operands)?, operands)
    };
    Ok(Vector([along(0)?, along(1)?, along(2)?]).into())
}
