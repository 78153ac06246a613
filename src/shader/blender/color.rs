//! The nodes that make, mix and correct colours.

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::*;
use crate::shader::{Float, Graph, Result, Vector};

const BLEND_MODES: [(&str, u32); 18] = [
    ("DARKEN", BLEND_DARKEN),
    ("MULTIPLY", BLEND_MULTIPLY),
    ("BURN", BLEND_BURN),
    ("LIGHTEN", BLEND_LIGHTEN),
    ("SCREEN", BLEND_SCREEN),
    ("DODGE", BLEND_DODGE),
    ("ADD", BLEND_ADD),
    ("OVERLAY", BLEND_OVERLAY),
    ("SOFT_LIGHT", BLEND_SOFT_LIGHT),
    ("LINEAR_LIGHT", BLEND_LINEAR_LIGHT),
    ("DIFFERENCE", BLEND_DIFFERENCE),
    ("EXCLUSION", BLEND_EXCLUSION),
    ("SUBTRACT", BLEND_SUBTRACT),
    ("DIVIDE", BLEND_DIVIDE),
    ("HUE", BLEND_HUE),
    ("SATURATION", BLEND_SATURATION),
    ("COLOR", BLEND_COLOUR),
    ("VALUE", BLEND_VALUE),
];

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    let g = node.g;
    let in_model = |color, hsv, hsl| {
        let conversion = node.choice("mode", &[("RGB", None), ("HSV", Some(hsv)), ("HSL", Some(hsl))])?;
        Ok(conversion.map_or(color, |conversion| convert(g, conversion, color)))
    };
    Ok(Some(match node.kind() {
        "RGB" => outputs!("Color" => node.own_value()),
        "Mix" => mix(node)?,
        "MixRGB" => {
            let colors = [node.vector("Color1")?, node.vector("Color2")?];
            outputs!("Color" => blend(node, colors, g.saturate(node.float("Fac")?), "use_clamp")?)
        }
        "SeparateColor" => {
            let [red, green, blue] = in_model(node.vector("Color")?, COLOUR_TO_HSV, COLOUR_TO_HSL)?.0;
            outputs!("Red" => red, "Green" => green, "Blue" => blue)
        }
        "CombineColor" => {
            let parts = Vector([node.float("Red")?, node.float("Green")?, node.float("Blue")?]);
            outputs!("Color" => in_model(parts, COLOUR_FROM_HSV, COLOUR_FROM_HSL)?)
        }
        "RGBToBW" => outputs!("Val" => g.luminance(node.vector("Color")?)),
        "Invert" => {
            let color = node.vector("Color")?;
            outputs!("Color" => g.mix(color, g.vector_math(MATH_SUBTRACT, [Vector::ONE, color]), node.float("Fac")?))
        }
        "Gamma" => outputs!("Color" => g.vector_math(MATH_GAMMA, [node.vector("Color")?, node.vector("Gamma")?])),
        "BrightContrast" => {
            let contrast = node.float("Contrast")?;
            let (gain, offset) = (g.add(contrast, 1.0), g.subtract(node.float("Bright")?, g.multiply(contrast, 0.5)));
            let color = g.vector_math(MATH_MULTIPLY_ADD, [node.vector("Color")?, gain.into(), offset.into()]);
            outputs!("Color" => g.vector_math(MATH_MAXIMUM, [color]))
        }
        "HueSaturation" => outputs!("Color" => hue_saturation(node)?),
        "Blackbody" => outputs!("Color" => g.blackbody(node.float("Temperature")?)),
        "Wavelength" => outputs!("Color" => g.wavelength(node.float("Wavelength")?)),
        _ => return Ok(None),
    }))
}

fn convert(g: &Graph, conversion: u32, color: Vector) -> Vector {
    Vector(g.call(OP_CONVERT_COLOUR).word(conversion).vector(color).pure())
}

fn mix(node: &Node) -> Result<Outputs> {
    let (g, clamps) = (node.g, node.property("clamp_factor")?);
    let shares = node.vector("Factor_Float").or_else(|_| node.vector("Factor_Vector"))?;
    let shares = shares.0.map(|share| if clamps { g.saturate(share) } else { share });
    Ok(match node.property("data_type")? {
        "FLOAT" => outputs!("Result_Float" => g.mix_floats(node.float("A_Float")?, node.float("B_Float")?, shares[0])),
        "VECTOR" => {
            let (a, b) = (node.vector("A_Vector")?, node.vector("B_Vector")?);
            outputs!("Result_Vector" => Vector([0, 1, 2].map(|axis| g.mix(a, b, shares[axis]).0[axis])))
        }
        _ => {
            let colors = [node.vector("A_Color")?, node.vector("B_Color")?];
            outputs!("Result_Color" => blend(node, colors, shares[0], "clamp_result")?)
        }
    })
}

/// `clamp_switch` names the property that holds the result between 0 and 1.
fn blend(node: &Node, [a, b]: [Vector; 2], share: Float, clamp_switch: &str) -> Result<Vector> {
    let g = node.g;
    let color = match node.property("blend_type")? {
        "MIX" => g.mix(a, b, share),
        "MULTIPLY" if share.is(1.0) => g.scale(a, b),
        // These three clamp even what they leave alone.
        mode if share.is(0.0) && !["BURN", "DODGE", "EXCLUSION"].contains(&mode) => a,
        _ => Vector(
            g.call(OP_BLEND).word(node.choice("blend_type", &BLEND_MODES)?).vector(a).vector(b).float(share).pure(),
        ),
    };
    Ok(if node.property(clamp_switch)? { Vector(color.0.map(|channel| g.saturate(channel))) } else { color })
}

fn hue_saturation(node: &Node) -> Result<Vector> {
    let (g, color) = (node.g, node.vector("Color")?);
    let [hue, saturation, value] = convert(g, COLOUR_TO_HSV, color).0;
    let changed = Vector([
        g.math(MATH_FRACT, [g.add(hue, g.add(node.float("Hue")?, 0.5))]),
        g.saturate(g.multiply(saturation, node.float("Saturation")?)),
        g.multiply(value, node.float("Value")?),
    ]);
    Ok(g.vector_math(MATH_MAXIMUM, [g.mix(color, convert(g, COLOUR_FROM_HSV, changed), node.float("Fac")?)]))
}
