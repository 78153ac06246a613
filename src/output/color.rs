//! The colour spaces of outputs.

use glam::{Mat3, Vec3};

use crate::job::ColorSpace;

/// From Rec. 709, with Bradford's adaptation from its white to that of ACES.
pub const TO_ACES_CG: Mat3 = Mat3::from_cols(
    Vec3::new(0.613_097_4, 0.070_193_72, 0.020_615_593),
    Vec3::new(0.339_523_14, 0.916_353_9, 0.109_569_77),
    Vec3::new(0.047_379_45, 0.013_452_398, 0.869_814_63),
);

/// From Rec. 709.
#[inline]
pub fn in_color_space(space: ColorSpace, colour: [f32; 3]) -> Vec3 {
    match space {
        ColorSpace::Rec709 => Vec3::from(colour),
        ColorSpace::AcesCg => TO_ACES_CG * Vec3::from(colour),
    }
}
