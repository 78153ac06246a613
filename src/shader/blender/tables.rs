//! Colour ramps and curves. Like Cycles, it reads the tables that Blender evaluates them to.

use serde::Deserialize;

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::{TABLE_EXTRAPOLATED, TABLE_STEPPED};
use crate::shader::{Error, Float, Result, Vector};

#[derive(Deserialize)]
struct Ramp {
    interpolation: String,
    table: Vec<[f32; 4]>,
}

#[derive(Deserialize)]
struct Curves {
    extend: String,
    /// The inputs of the first row and the last.
    min: f32,
    max: f32,
    /// A column for each curve.
    table: Vec<Vec<f32>>,
}

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    Ok(Some(match node.kind() {
        "ValToRGB" => {
            let Ramp { interpolation, table } = node.property("color_ramp")?;
            let flags = if interpolation == "CONSTANT" { TABLE_STEPPED } else { 0 };
            let [red, green, blue, alpha] = node.g.look_up(whole(&table)?, flags, node.float("Fac")?);
            outputs!("Color" => Vector([red, green, blue]), "Alpha" => alpha)
        }
        "RGBCurve" => outputs!("Color" => three_curves(node, "Color")?),
        "VectorCurve" => outputs!("Vector" => three_curves(node, "Vector")?),
        "FloatCurve" => {
            let value = node.float("Value")?;
            let mapped = curve(node, &node.property("mapping")?, 0, value)?;
            outputs!("Value" => node.g.mix_floats(value, mapped, node.float("Factor")?))
        }
        _ => return Ok(None),
    }))
}

fn whole<T>(table: &[T]) -> Result<&[T]> {
    if table.len() < 2 { Err(Error("its table is cut short; export the scene again".into())) } else { Ok(table) }
}

fn curve(node: &Node, curves: &Curves, column: usize, value: Float) -> Result<Float> {
    let g = node.g;
    let table: Option<Vec<_>> = curves.table.iter().map(|row| Some([*row.get(column)?])).collect();
    let flags = if curves.extend == "EXTRAPOLATED" { TABLE_EXTRAPOLATED } else { 0 };
    let place = g.multiply(g.subtract(value, curves.min), 1.0 / (curves.max - curves.min).max(f32::MIN_POSITIVE));
    Ok(g.look_up(whole(&table.unwrap_or_default())?, flags, place)[0])
}

fn three_curves(node: &Node, socket: &str) -> Result<Vector> {
    let (curves, given) = (node.property("mapping")?, node.vector(socket)?);
    let [x, y, z] = [0, 1, 2].map(|column| curve(node, &curves, column, given.0[column]));
    Ok(node.g.mix(given, Vector([x?, y?, z?]), node.float("Fac")?))
}
