//! From the linear RGB of any primaries to Rec. 709's, with Bradford's adaptation of the white (Lam 1985).

use glam::{DMat3, DVec3, Mat3};

use crate::scene::error::{Result, ensure};

/// CIE x and y of red, green, blue and white.
pub type Chromaticities = [[f32; 2]; 4];

const D65: [f32; 2] = [0.3127, 0.3290];
const ACES_WHITE: [f32; 2] = [0.32168, 0.33767];
pub const REC_709: Chromaticities = [[0.64, 0.33], [0.30, 0.60], [0.15, 0.06], D65];
pub const REC_2020: Chromaticities = [[0.708, 0.292], [0.170, 0.797], [0.131, 0.046], D65];
pub const DISPLAY_P3: Chromaticities = [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], D65];
pub const ADOBE_RGB: Chromaticities = [[0.64, 0.33], [0.21, 0.71], [0.15, 0.06], D65];
pub const ACES_AP0: Chromaticities = [[0.7347, 0.2653], [0.0, 1.0], [0.0001, -0.0770], ACES_WHITE];
pub const ACES_AP1: Chromaticities = [[0.713, 0.293], [0.165, 0.830], [0.128, 0.044], ACES_WHITE];

const XYZ_TO_CONES: DMat3 =
    DMat3::from_cols_array(&[0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685, -0.1614, 0.0367, 1.0296]);

/// `None` if they are Rec. 709's, however a writer rounded them.
pub fn to_rec709(given: Chromaticities) -> Result<Option<Mat3>> {
    if given.as_flattened().iter().zip(REC_709.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-3) {
        return Ok(None);
    }
    let matrix = (to_cones(REC_709).inverse() * to_cones(given)).as_mat3();
    let is_sound = matrix.to_cols_array().iter().all(|entry| entry.abs() < 1e3);
    ensure!(is_sound, "its `chromaticities` are not those of any colour space; save it again in linear Rec. 709");
    Ok(Some(matrix))
}

/// To the responses of the eye's cones, as shares of those to the white.
fn to_cones(chromaticities: Chromaticities) -> DMat3 {
    let [red, green, blue, white] =
        chromaticities.map(|xy| xy.map(f64::from)).map(|[x, y]| XYZ_TO_CONES * DVec3::new(x, y, 1.0 - x - y));
    let primaries = DMat3::from_cols(red / white, green / white, blue / white);
    primaries * DMat3::from_diagonal(primaries.inverse() * DVec3::ONE)
}
