//! The ways in which files name a colour space: ICC profiles, PNG's chunks and OpenEXR's `colorInteropID`.

use glam::{DMat3, DVec3, Mat3};
use moxcms::{ColorProfile, ToneReprCurve};

use super::primaries::{self, ACES_AP0, ACES_AP1, ADOBE_RGB, DISPLAY_P3, REC_709, REC_2020};
use super::space::{ColorSpace, Curve};
use crate::scene::error::{Result, error};
use crate::scene::import::text::quoted;

/// Only a profile of primaries and a curve can be followed. Programs that show images take any other as sRGB.
pub fn of_icc(profile: &[u8]) -> ColorSpace {
    let Ok(profile) = ColorProfile::new_from_slice(profile) else { return ColorSpace::default() };
    let curve = profile.green_trc.as_ref().or(profile.gray_trc.as_ref()).and_then(icc_curve);
    let colorants = [profile.red_colorant, profile.green_colorant, profile.blue_colorant];
    let [red, green, blue] = colorants.map(|xyz| DVec3::new(xyz.x, xyz.y, xyz.z));
    // They are adapted to the profile's own white, which is their sum.
    let to_xyz = DMat3::from_cols(red, green, blue);
    let points = [red, green, blue, to_xyz * DVec3::ONE].map(|xyz| (xyz / xyz.element_sum()).truncate().as_vec2());
    let matrix = primaries::to_rec709(points.map(Into::into)).ok().flatten();
    ColorSpace::tagged(curve, matrix.filter(|matrix| !matrix.abs_diff_eq(Mat3::IDENTITY, 0.02)))
}

fn icc_curve(curve: &ToneReprCurve) -> Option<Curve> {
    Some(match curve {
        ToneReprCurve::Lut(table) => match table[..] {
            [] => Curve::power(1.0),
            [gamma] => Curve::power(f32::from(gamma) / 256.0),
            _ => Curve::Table(table.iter().map(|&code| f32::from(code) / 65535.0).collect()),
        },
        ToneReprCurve::Parametric(numbers) => match numbers[..] {
            [gamma] => Curve::power(gamma),
            [gamma, a, b] => Curve::Parametric([gamma, a, b, 0.0, 0.0, 0.0, 0.0]),
            [gamma, a, b, floor] => Curve::Parametric([gamma, a, b, 0.0, 0.0, floor, 0.0]),
            [gamma, a, b, c, d] => Curve::Parametric([gamma, a, b, c, d, 0.0, 0.0]),
            _ => Curve::Parametric(numbers[..].try_into().ok()?),
        },
    })
}

/// In the order of precedence that PNG's third edition gives. An error is for a space that is known, but not read.
pub fn of_png(info: &png::Info) -> Result<ColorSpace> {
    if let Some(codes) = info.coding_independent_code_points {
        return of_code_points(codes.color_primaries, codes.transfer_function);
    }
    if let Some(profile) = &info.icc_profile {
        return Ok(of_icc(profile));
    }
    if info.srgb.is_some() {
        return Ok(ColorSpace::default());
    }
    let gamma = info.gama_chunk.map(|gamma| gamma.into_value()).filter(|&gamma| gamma > 0.0);
    let points = info.chrm_chunk.map(|it| [it.red, it.green, it.blue, it.white]);
    let points = points.map(|points| points.map(|(x, y)| [x.into_value(), y.into_value()]));
    let matrix =
        points.map(primaries::to_rec709).transpose().map_err(|_| error!("its cHRM chunk is of no colour space"))?;
    let matrix = matrix.flatten();
    Ok(ColorSpace::tagged(gamma.map(|gamma| Curve::power(1.0 / gamma)), matrix))
}

/// The numbers are those of ITU-T H.273.
fn of_code_points(primaries: u8, transfer: u8) -> Result<ColorSpace> {
    let unknown = || error!("its cICP chunk has primaries {primaries} and transfer function {transfer}");
    let points = match primaries {
        1 | 2 => REC_709,
        9 => REC_2020,
        12 => DISPLAY_P3,
        _ => return Err(unknown()),
    };
    let curve = match transfer {
        2 | 4 | 13 => None,
        // Video is shown with the gamma of BT.1886.
        1 | 6 | 14 | 15 => Some(Curve::power(2.4)),
        8 => Some(Curve::power(1.0)),
        _ => return Err(unknown()),
    };
    Ok(ColorSpace::tagged(curve, primaries::to_rec709(points)?))
}

/// An error is for any but a linear space with known primaries.
pub fn of_interop_id(id: &str) -> Result<ColorSpace> {
    let points = match id.trim_end_matches("_scene").trim_end_matches("_display") {
        "lin_rec709" | "data" | "unknown" | "" => REC_709,
        "lin_ap0" => ACES_AP0,
        "lin_ap1" => ACES_AP1,
        "lin_p3d65" => DISPLAY_P3,
        "lin_rec2020" => REC_2020,
        "lin_adobergb" => ADOBE_RGB,
        _ => return Err(error!("its `colorInteropID` is {}", quoted(id))),
    };
    Ok(ColorSpace::tagged(None, primaries::to_rec709(points)?))
}
