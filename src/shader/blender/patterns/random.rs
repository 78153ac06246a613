//! The patterns that are made from hashes.

use crate::kernel::layout::*;
use crate::shader::blender::node::{Node, Outputs, outputs};
use crate::shader::graph::Call;
use crate::shader::{Float, Result, Vector};

/// In one dimension a pattern reads W, in two and three its vector, and in four both.
struct Domain {
    dimensions: u32,
    coordinates: [Float; 4],
}

impl Domain {
    fn of(node: &Node, menu: &str, point: impl FnOnce() -> Result<Vector>) -> Result<Domain> {
        let dimensions = node.choice(menu, &[("1D", 1), ("2D", 2), ("3D", 3), ("4D", 4)])?;
        let mut coordinates = [Float::ZERO; 4];
        let from_vector = if dimensions == 1 { 0 } else { dimensions.min(3) as usize };
        if from_vector > 0 {
            coordinates[..from_vector].copy_from_slice(&point()?.0[..from_vector]);
        }
        if matches!(dimensions, 1 | 4) {
            coordinates[from_vector] = node.float("W")?;
        }
        Ok(Domain { dimensions, coordinates })
    }

    fn call<'g>(&self, node: &Node<'g>, opcode: u32) -> Call<'g> {
        self.coordinates.into_iter().fold(node.g.call(opcode).word(self.dimensions), Call::float)
    }
}

pub fn noise(node: &Node) -> Result<Outputs> {
    let fbm = if node.property("normalize")? { FRACTAL_NORMALIZED_FBM } else { FRACTAL_FBM };
    let kinds = [
        ("FBM", fbm),
        ("MULTIFRACTAL", FRACTAL_MULTIFRACTAL),
        ("HETERO_TERRAIN", FRACTAL_HETERO_TERRAIN),
        ("HYBRID_MULTIFRACTAL", FRACTAL_HYBRID),
        ("RIDGED_MULTIFRACTAL", FRACTAL_RIDGED),
    ];
    let color: [Float; 3] = Domain::of(node, "noise_dimensions", || node.pattern_point())?
        .call(node, OP_NOISE)
        .word(node.choice("noise_type", &kinds)?)
        .float(node.float("Scale")?)
        .float(node.float("Detail")?)
        .float(node.float("Roughness")?)
        .float(node.float("Lacunarity")?)
        .float(node.float_or("Offset", 0.0))
        .float(node.float_or("Gain", 1.0))
        .float(node.float("Distortion")?)
        .needs(FEATURE_NOISE)
        .pure();
    Ok(outputs!("Fac" => color[0], "Color" => Vector(color)))
}

pub fn voronoi(node: &Node) -> Result<Outputs> {
    let features = [
        ("F1", VORONOI_F1),
        ("F2", VORONOI_F2),
        ("SMOOTH_F1", VORONOI_SMOOTH_F1),
        ("DISTANCE_TO_EDGE", VORONOI_EDGE),
        ("N_SPHERE_RADIUS", VORONOI_RADIUS),
    ];
    let metrics = [
        ("EUCLIDEAN", METRIC_EUCLIDEAN),
        ("MANHATTAN", METRIC_MANHATTAN),
        ("CHEBYCHEV", METRIC_CHEBYSHEV),
        ("MINKOWSKI", METRIC_MINKOWSKI),
    ];
    let domain = Domain::of(node, "voronoi_dimensions", || node.pattern_point())?;
    let feature = node.choice("feature", &features)?;
    let metric = match feature {
        _ if domain.dimensions == 1 => METRIC_MANHATTAN,
        VORONOI_EDGE | VORONOI_RADIUS => METRIC_EUCLIDEAN,
        _ => node.choice("distance", &metrics)?,
    };
    let has_octaves = feature != VORONOI_RADIUS;
    let normalized = if has_octaves && node.property("normalize")? { CELLS_NORMALIZED } else { 0 };
    let hash = if node.context.version < [5, 0] { CELLS_LOOKUP3 } else { 0 };
    let [distance, red, green, blue, x, y, z, w] = domain
        .call(node, OP_VORONOI)
        .word(feature)
        .word(metric)
        .word(normalized | hash)
        .float(node.float("Scale")?)
        .float(if has_octaves { node.float("Detail")? } else { Float::ZERO })
        .float(node.float_or("Roughness", 0.5))
        .float(node.float_or("Lacunarity", 2.0))
        .float(node.float_or("Smoothness", 1.0))
        .float(node.float_or("Exponent", 0.5))
        .float(node.float("Randomness")?)
        .needs(FEATURE_VORONOI)
        .pure();
    Ok(outputs!(
        "Distance" => distance,
        "Radius" => distance,
        "Color" => Vector([red, green, blue]),
        "Position" => Vector([x, y, z]),
        "W" => if domain.dimensions == 1 { x } else { w },
    ))
}

pub fn white_noise(node: &Node) -> Result<Outputs> {
    let domain = Domain::of(node, "noise_dimensions", || node.vector("Vector"))?;
    let color: [Float; 3] = domain.call(node, OP_WHITE_NOISE).pure();
    Ok(outputs!("Value" => color[0], "Color" => Vector(color)))
}

pub fn gabor(node: &Node) -> Result<Outputs> {
    let is_solid = node.choice("gabor_type", &[("2D", false), ("3D", true)])?;
    let call = node.g.call(OP_GABOR).vector(node.pattern_point()?).word(is_solid);
    let [value, phase, intensity] = call
        .float(node.float("Scale")?)
        .float(node.float("Frequency")?)
        .float(node.float("Anisotropy")?)
        .vector(node.vector(if is_solid { "Orientation 3D" } else { "Orientation 2D" })?)
        .needs(FEATURE_RARE_PATTERNS)
        .pure();
    Ok(outputs!("Value" => value, "Phase" => phase, "Intensity" => intensity))
}
