//! The nodes that work on vectors: Vector Math, Mapping, Vector Rotate, and taking one apart.

use glam::Vec3;
use serde::Deserialize;

use super::math::OPERATIONS;
use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::*;
use crate::shader::{Graph, Result, Vector};

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    Ok(Some(match node.kind() {
        "SeparateXYZ" => {
            let [x, y, z] = node.vector("Vector")?.0;
            outputs!("X" => x, "Y" => y, "Z" => z)
        }
        "CombineXYZ" => outputs!("Vector" => Vector([node.float("X")?, node.float("Y")?, node.float("Z")?])),
        "VectorMath" => {
            let result = vector_math(node)?;
            outputs!("Vector" => result, "Value" => result.0[0])
        }
        "Mapping" => outputs!("Vector" => mapping(node)?),
        "VectorRotate" => outputs!("Vector" => rotate(node)?),
        _ => return Ok(None),
    }))
}

fn vector_math(node: &Node) -> Result<Vector> {
    let [a, b, mut c] = ["Vector", "Vector_001", "Vector_002"].map(|it| node.vector(it).unwrap_or(Vector::ZERO));
    let operation = match node.property("operation")? {
        "SCALE" => return Ok(node.g.scale(a, node.float("Scale")?)),
        "REFRACT" => {
            c = node.vector("Scale")?;
            VECTOR_REFRACT
        }
        "CROSS_PRODUCT" => VECTOR_CROSS,
        "PROJECT" => VECTOR_PROJECT,
        "REFLECT" => VECTOR_REFLECT,
        "FACEFORWARD" => VECTOR_FACEFORWARD,
        "DOT_PRODUCT" => VECTOR_DOT,
        "DISTANCE" | "LENGTH" => VECTOR_DISTANCE,
        "NORMALIZE" => VECTOR_NORMALIZE,
        "FRACTION" => MATH_FRACT,
        _ => node.choice("operation", &OPERATIONS)?,
    };
    Ok(node.g.vector_math(operation, [a, b, c]))
}

/// The columns of the rotation by Euler angles, or of its inverse.
fn rotation(g: &Graph, angles: Vector, inverts: bool) -> [Vector; 3] {
    let [a, b, c, d, e, f] = g.call(OP_EULER).vector(angles).word(inverts).pure();
    let [first, second] = [Vector([a, b, c]), Vector([d, e, f])];
    [first, second, g.vector_math(VECTOR_CROSS, [first, second])]
}

/// What a mapping takes its vector for.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Kind {
    Point,
    Texture,
    Vector,
    Normal,
}

fn mapping(node: &Node) -> Result<Vector> {
    let settings = [node.vector("Location").unwrap_or(Vector::ZERO), node.vector("Rotation")?, node.vector("Scale")?];
    Ok(mapped(node.g, node.vector("Vector")?, node.property("vector_type")?, settings))
}

/// The matrix is made first, so that where the settings are constant a point costs one instruction.
pub fn mapped(g: &Graph, vector: Vector, kind: Kind, [location, angles, scale]: [Vector; 3]) -> Vector {
    let axes = rotation(g, angles, kind == Kind::Texture);
    let [x, y, z] = [0, 1, 2].map(|axis| match kind {
        Kind::Point | Kind::Vector => g.scale(axes[axis], scale.0[axis]),
        Kind::Texture => g.vector_math(MATH_DIVIDE, [axes[axis], scale]),
        Kind::Normal => g.vector_math(MATH_DIVIDE, [axes[axis], scale.0[axis].into()]),
    });
    let linear = |vector| g.transform_by(vector, [x, y, z, Vector::ZERO]);
    match kind {
        Kind::Point => g.transform_by(vector, [x, y, z, location]),
        Kind::Texture => linear(g.vector_math(MATH_SUBTRACT, [vector, location])),
        Kind::Vector => linear(vector),
        Kind::Normal => g.normalize(linear(vector)),
    }
}

fn rotate(node: &Node) -> Result<Vector> {
    let (g, centre, inverts) = (node.g, node.vector("Center")?, node.property("invert")?);
    let arm = g.vector_math(MATH_SUBTRACT, [node.vector("Vector")?, centre]);
    let axis = match node.property("rotation_type")? {
        "EULER_XYZ" => {
            let [x, y, z] = rotation(g, node.vector("Rotation")?, inverts);
            return Ok(g.transform_by(arm, [x, y, z, centre]));
        }
        "AXIS_ANGLE" => node.vector("Axis")?,
        _ => node.choice("rotation_type", &[("X_AXIS", Vec3::X), ("Y_AXIS", Vec3::Y), ("Z_AXIS", Vec3::Z)])?.into(),
    };
    let angle = g.multiply(node.float("Angle")?, if inverts { -1.0 } else { 1.0 });
    Ok(g.vector_math(MATH_ADD, [Vector(g.call(OP_ROTATE).vector(arm).vector(axis).float(angle).pure()), centre]))
}
