//! The patterns that are a formula of the point.

use glam::Vec3;

use crate::kernel::layout::*;
use crate::shader::blender::node::{Node, Outputs, outputs};
use crate::shader::{Float, Result, Vector};

pub fn wave(node: &Node) -> Result<Outputs> {
    let is_rings = node.choice("wave_type", &[("BANDS", false), ("RINGS", true)])?;
    let axes =
        [("X", Vec3::X), ("Y", Vec3::Y), ("Z", Vec3::Z), ("DIAGONAL", Vec3::splat(0.5)), ("SPHERICAL", Vec3::ZERO)];
    // Bands go along their axis, and rings round it.
    let weights =
        if is_rings { 1.0 - node.choice("rings_direction", &axes)? } else { node.choice("bands_direction", &axes)? };
    let call = node.g.call(OP_WAVE).vector(node.pattern_point()?).float(node.float("Scale")?);
    let [value] = call
        .word(is_rings)
        .vector(weights)
        .word(node.choice("wave_profile", &[("SIN", WAVE_SINE), ("SAW", WAVE_SAW), ("TRI", WAVE_TRIANGLE)])?)
        .float(node.float("Distortion")?)
        .float(node.float("Detail")?)
        .float(node.float("Detail Scale")?)
        .float(node.float("Detail Roughness")?)
        .float(node.float("Phase Offset")?)
        .needs(FEATURE_NOISE)
        .pure();
    Ok(outputs!("Color" => Vector::from(value), "Fac" => value))
}

pub fn checker(node: &Node) -> Result<Outputs> {
    let [is_first] = node.g.call(OP_CHECKER).vector(node.pattern_point()?).float(node.float("Scale")?).pure();
    Ok(outputs!("Color" => node.g.mix(node.vector("Color2")?, node.vector("Color1")?, is_first), "Fac" => is_first))
}

pub fn gradient(node: &Node) -> Result<Outputs> {
    let kinds = [
        ("LINEAR", GRADIENT_LINEAR),
        ("QUADRATIC", GRADIENT_QUADRATIC),
        ("EASING", GRADIENT_EASING),
        ("DIAGONAL", GRADIENT_DIAGONAL),
        ("RADIAL", GRADIENT_RADIAL),
        ("SPHERICAL", GRADIENT_SPHERE),
        ("QUADRATIC_SPHERE", GRADIENT_QUADRATIC_SPHERE),
    ];
    let kind = node.choice("gradient_type", &kinds)?;
    let [value] = node.g.call(OP_GRADIENT).vector(node.pattern_point()?).word(kind).pure();
    Ok(outputs!("Color" => Vector::from(value), "Fac" => value))
}

pub fn brick(node: &Node) -> Result<Outputs> {
    let (g, Vector([x, y, _])) = (node.g, node.pattern_point()?);
    let mut call = g.call(OP_BRICK).float(x).float(y);
    for input in ["Scale", "Mortar Size", "Mortar Smooth", "Bias", "Brick Width", "Row Height"] {
        call = call.float(node.float(input)?);
    }
    for (amount, rows) in [("offset", "offset_frequency"), ("squash", "squash_frequency")] {
        call = call.float(node.property::<f32>(amount)?).word(node.property::<u32>(rows)?);
    }
    let [tint, mortar] = call.needs(FEATURE_RARE_PATTERNS).pure();
    let clay = g.mix(node.vector("Color1")?, node.vector("Color2")?, tint);
    Ok(outputs!("Color" => g.mix(clay, node.vector("Mortar")?, mortar), "Fac" => mortar))
}

pub fn magic(node: &Node) -> Result<Outputs> {
    let call = node.g.call(OP_MAGIC).vector(node.pattern_point()?).float(node.float("Scale")?);
    let call = call.float(node.float("Distortion")?).word(node.property::<u32>("turbulence_depth")?);
    let color = Vector(call.needs(FEATURE_RARE_PATTERNS).pure());
    Ok(outputs!("Color" => color, "Fac" => node.g.dot(color, 1.0 / 3.0)))
}

pub fn radial_tiling(node: &Node) -> Result<Outputs> {
    let Vector([x, y, _]) = node.vector("Vector")?;
    let call = node.g.call(OP_RADIAL_TILING).float(x).float(y);
    let [along, outward, number, width, rotation] = call
        .float(node.float("Sides")?)
        .float(node.float("Roundness")?)
        .word(node.property::<bool>("normalize")?)
        .needs(FEATURE_RARE_PATTERNS)
        .pure();
    Ok(outputs!(
        "Segment Coordinates" => Vector([along, outward, Float::ZERO]),
        "Segment ID" => number,
        "Segment Width" => width,
        "Segment Rotation" => rotation,
    ))
}
