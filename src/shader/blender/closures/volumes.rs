//! The volume nodes.

use std::f32::consts::{E, PI};

use crate::kernel::layout::*;
use crate::shader::blender::node::{Node, Outputs, outputs};
use crate::shader::{Closure, Float, Graph, MeshAttribute, Result, Vector};

/// Stefan and Boltzmann's constant, as Cycles scales it for a volume's radiance.
const RADIANCE_PER_KELVIN: f32 = 5.670_373e-8 * 1e-6 / PI;

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    let g = node.g;
    let density = || node.float("Density").map(|density| not_negative(g, density));
    let closure = match node.kind() {
        "VolumeAbsorption" => g.extinction(g.scale(complement(g, node.vector("Color")?), density()?)),
        "VolumeScatter" => scattering(node, g.scale(node.vector("Color")?, density()?), Vector::ZERO)?,
        "VolumeCoefficients" => g.add_closures(
            scattering(node, node.vector("Scatter Coefficients")?, node.vector("Absorption Coefficients")?)?,
            g.emission(node.vector("Emission Coefficients")?),
        ),
        "VolumePrincipled" => g.add_closures(principled(node)?, g.emission(glow(node)?)),
        "VolumeInfo" => {
            let [color, density, flame, temperature] =
                ["color", "density", "flame", "temperature"].map(|name| g.attribute(MeshAttribute::Named(name.into())));
            return Ok(Some(outputs!(
                "Color" => color.vector,
                "Density" => density.number,
                "Flame" => flame.number,
                "Temperature" => temperature.number,
            )));
        }
        _ => return Ok(None),
    };
    Ok(Some(outputs!("Volume" => closure)))
}

fn not_negative(g: &Graph, value: Float) -> Float {
    g.math(MATH_MAXIMUM, [value, Float::ZERO])
}

fn complement(g: &Graph, color: Vector) -> Vector {
    Vector(color.0.map(|channel| not_negative(g, g.subtract(1.0, channel))))
}

/// With the extinction of both coefficients.
fn scattering(node: &Node, scatter: Vector, absorption: Vector) -> Result<Closure> {
    let g = node.g;
    let phases = match node.property::<Option<&str>>("phase")? {
        Some("RAYLEIGH") => g.phase(scatter, Float::ZERO, Float::ONE),
        Some("DRAINE") => g.phase(scatter, node.float("Anisotropy")?, node.float("Alpha")?),
        Some("MIE") => {
            let [peak, bulk, alpha, share] = droplets(g, node.float("Diameter")?);
            g.mix_closures(g.phase(scatter, peak, Float::ZERO), g.phase(scatter, bulk, alpha), share)
        }
        Some("FOURNIER_FORAND") => {
            node.unsupported("Fournier and Forand's phase function is rendered as Henyey and Greenstein's, with the same backscatter");
            let back = g.clamp(node.float("Backscatter")?, 0.0, 0.5);
            let anisotropy =
                g.math(MATH_DIVIDE, [g.subtract(1.0, g.multiply(back, 2.0)), g.add(1.0, g.multiply(back, 2.83))]);
            g.phase(scatter, anisotropy, Float::ZERO)
        }
        _ => g.phase(scatter, node.float("Anisotropy")?, Float::ZERO),
    };
    Ok(g.add_closures(phases, g.extinction(g.vector_math(MATH_ADD, [scatter, absorption]))))
}

/// For water droplets of this diameter in micrometres: the anisotropy of their peak, the two parameters of the rest,
/// and the share of the rest.
fn droplets(g: &Graph, diameter: Float) -> [Float; 4] {
    // The table runs evenly in the logarithm of the diameter.
    const RANGE: [f32; 2] = [-5.0, 5.0];
    const ROWS: usize = 257;
    if let Some(diameter) = diameter.constant() {
        return fitted_droplets(diameter.max(0.0)).map(Float::from);
    }
    let row =
        |row: usize| fitted_droplets(libm::expf(RANGE[0] + (RANGE[1] - RANGE[0]) * row as f32 / (ROWS - 1) as f32));
    let logarithm = g.math(MATH_LOGARITHM, [g.math(MATH_MAXIMUM, [diameter, 1e-6.into()]), E.into()]);
    let place = g.multiply(g.subtract(logarithm, RANGE[0]), (RANGE[1] - RANGE[0]).recip());
    g.look_up(&(0..ROWS).map(row).collect::<Vec<_>>(), 0, place)
}

/// The fits of Jendersie and d'Eon, "An Approximate Mie Scattering Function for Fog and Cloud Rendering", 2023.
fn fitted_droplets(d: f32) -> [f32; 4] {
    use libm::{cosf, expf, logf, powf, sinf, tanf};
    let l = logf(d);
    if d <= 0.1 {
        [13.8 * d * d, 1.1456 * d * sinf(9.29044 * d), 250.0, 0.252_977 - 312.983 * powf(d, 4.3)]
    } else if d < 1.5 {
        let ripple = cosf((l - 0.238_604) * (l + 1.00667) / (0.507_522 - 0.15677 * l));
        let bulk = 0.379_685 * cosf(1.19692 * ripple + 1.37932 * l + 0.062_583_5) + 0.344_213;
        [0.862 - 0.143 * l * l, bulk, 250.0, 0.146_209 * cosf(3.38707 * l + 2.11193) + 0.316_072 + 0.077_891_7 * l]
    } else if d < 5.0 {
        let bulk = 0.500_411 - 0.081_287 / (tanf(l) - 2.0 * l + 1.27551);
        let share = 0.026_914 * (l - cosf(5.68947 * (logf(l) - 0.029_214_9))) + 0.3764;
        [0.060_493_1 * logf(l) + 0.940_256, bulk, 7.30354 * l + 6.31675, share]
    } else {
        let (peak, bulk) = (-0.099_056_7 / (d - 1.67154), -2.20679 / (d + 3.91029) - 0.428_934);
        [peak, bulk, 3.62489 - 8.29288 / (d + 5.52825), -0.599_085 / (d - 0.641_583) - 0.665_888].map(expf)
    }
}

/// The grid that a socket names, as a colour and as a number, or 1 where there is none.
fn factor(node: &Node, socket: &str) -> (Vector, Float) {
    let g = node.g;
    let Some(name) = node.text(socket).filter(|name| !name.is_empty()) else { return (Vector::ONE, Float::ONE) };
    let grid = g.attribute(MeshAttribute::Named(name.into()));
    let number = g.mix_floats(Float::ONE, not_negative(g, grid.number), grid.is_present);
    (g.mix(Vector::ONE, grid.vector, grid.is_present), number)
}

fn principled(node: &Node) -> Result<Closure> {
    let g = node.g;
    let density = g.multiply(not_negative(g, node.float("Density")?), factor(node, "Density Attribute").1);
    let color = g.scale(node.vector("Color")?, factor(node, "Color Attribute").0);
    let clear = Vector(node.vector("Absorption Color")?.0.map(|channel| g.math(MATH_SQRT, [channel])));
    let absorption = g.scale(complement(g, color), complement(g, clear));
    scattering(node, g.scale(color, density), g.scale(absorption, density))
}

fn glow(node: &Node) -> Result<Vector> {
    let g = node.g;
    let emission = g.scale(node.vector("Emission Color")?, not_negative(g, node.float("Emission Strength")?));
    let share = node.float("Blackbody Intensity")?;
    if share.is(0.0) {
        return Ok(emission);
    }
    let kelvins = not_negative(g, g.multiply(node.float("Temperature")?, factor(node, "Temperature Attribute").1));
    let squared = g.multiply(kelvins, kelvins);
    let power = not_negative(g, g.mix_floats(Float::ONE, g.multiply(squared, squared), share));
    let strength = g.multiply(power, g.multiply(g.math(MATH_GREATER_THAN, [share, Float::ZERO]), RADIANCE_PER_KELVIN));
    let color = g.scale(node.vector("Blackbody Tint")?, g.blackbody(kelvins));
    Ok(g.vector_math(MATH_ADD, [emission, g.scale(color, strength)]))
}
