//! The colours of single wavelengths and of hot bodies, in linear Rec. 709.

use std::sync::LazyLock;

use glam::{DVec3, Vec3};

use super::{Float, Graph, Vector};
use crate::kernel::layout::{MATH_DIVIDE, MATH_GREATER_THAN, MATH_MAXIMUM};

const FIRST_NANOMETRES: f32 = 380.0;
const LAST_NANOMETRES: f32 = 780.0;
/// The colour of a hot body stays as it is beyond these, as in Cycles.
const KELVINS: [f32; 2] = [800.0, 12_000.0];

/// The CIE's 1931 standard observer, every 5 nm, in ten-thousandths.
#[rustfmt::skip]
const OBSERVER: [[u16; 3]; 81] = [
    [14, 0, 65], [22, 1, 105], [42, 1, 201], [76, 2, 362], [143, 4, 679],
    [232, 6, 1102], [435, 12, 2074], [776, 22, 3713], [1344, 40, 6456], [2148, 73, 10391],
    [2839, 116, 13856], [3285, 168, 16230], [3483, 230, 17471], [3481, 298, 17826], [3362, 380, 17721],
    [3187, 480, 17441], [2908, 600, 16692], [2511, 739, 15281], [1954, 910, 12876], [1421, 1126, 10419],
    [956, 1390, 8130], [580, 1693, 6162], [320, 2080, 4652], [147, 2586, 3533], [49, 3230, 2720],
    [24, 4073, 2123], [93, 5030, 1582], [291, 6082, 1117], [633, 7100, 782], [1096, 7932, 573],
    [1655, 8620, 422], [2257, 9149, 298], [2904, 9540, 203], [3597, 9803, 134], [4334, 9950, 87],
    [5121, 10000, 57], [5945, 9950, 39], [6784, 9786, 27], [7621, 9520, 21], [8425, 9154, 18],
    [9163, 8700, 17], [9786, 8163, 14], [10263, 7570, 11], [10567, 6949, 10], [10622, 6310, 8],
    [10456, 5668, 6], [10026, 5030, 3], [9384, 4412, 2], [8544, 3810, 2], [7514, 3210, 1],
    [6424, 2650, 0], [5419, 2170, 0], [4479, 1750, 0], [3608, 1382, 0], [2835, 1070, 0],
    [2187, 816, 0], [1649, 610, 0], [1212, 446, 0], [874, 320, 0], [636, 232, 0],
    [468, 170, 0], [329, 119, 0], [227, 82, 0], [158, 57, 0], [114, 41, 0],
    [81, 29, 0], [58, 21, 0], [41, 15, 0], [29, 10, 0], [20, 7, 0],
    [14, 5, 0], [10, 4, 0], [7, 2, 0], [5, 2, 0], [3, 1, 0],
    [2, 1, 0], [2, 1, 0], [1, 0, 0], [1, 0, 0], [1, 0, 0],
    [0, 0, 0],
];

fn observer() -> impl Iterator<Item = DVec3> {
    OBSERVER.iter().map(|xyz| DVec3::from(xyz.map(f64::from)) * 1e-4)
}

fn to_rgb(xyz: DVec3) -> [f32; 3] {
    let rows = [
        [3.240_454_2, -1.537_138_5, -0.498_531_4],
        [-0.969_266, 1.876_010_8, 0.041_556],
        [0.055_643_4, -0.204_025_9, 1.057_225_2],
    ];
    rows.map(|row| DVec3::from(row).dot(xyz) as f32)
}

/// Planck's law, at a luminance of 1.
fn planck(kelvins: f64) -> [f32; 3] {
    const SECOND_RADIATION_CONSTANT: f64 = 1.438_777e7;
    let seen = observer().zip((FIRST_NANOMETRES as u32..).step_by(5).map(f64::from)).map(|(xyz, nanometres)| {
        xyz / (libm::pow(nanometres, 5.0) * libm::expm1(SECOND_RADIATION_CONSTANT / (nanometres * kelvins)))
    });
    let xyz: DVec3 = seen.sum();
    to_rgb(xyz / xyz.y)
}

impl Graph {
    /// At a luminance of 1, before what is outside the gamut is cut off.
    pub fn blackbody(&self, kelvins: Float) -> Vector {
        // Even steps of the inverse are even steps of colour.
        const INVERSES: [f32; 2] = [1.0 / KELVINS[1], 1.0 / KELVINS[0]];
        const SPAN: f32 = INVERSES[1] - INVERSES[0];
        static TABLE: LazyLock<[[f32; 3]; 257]> = LazyLock::new(|| {
            std::array::from_fn(|row| planck(1.0 / f64::from(INVERSES[0] + SPAN * row as f32 / 256.0)))
        });
        let scaled = self.math(MATH_DIVIDE, [(1.0 / SPAN).into(), self.clamp(kelvins, KELVINS[0], KELVINS[1])]);
        let color = self.look_up(&*TABLE, 0, self.subtract(scaled, INVERSES[0] / SPAN));
        self.vector_math(MATH_MAXIMUM, [Vector(color)])
    }

    /// Black outside the visible range.
    pub fn wavelength(&self, nanometres: Float) -> Vector {
        // Cycles' scale, at which no channel is above 1.
        const GREATEST: f32 = 2.52;
        let table: Vec<_> = observer().map(|xyz| (Vec3::from(to_rgb(xyz)) / GREATEST).to_array()).collect();
        let place =
            self.multiply(self.subtract(nanometres, FIRST_NANOMETRES), 1.0 / (LAST_NANOMETRES - FIRST_NANOMETRES));
        let is_visible = self.math(MATH_GREATER_THAN, [nanometres, (FIRST_NANOMETRES - 5.0).into()]);
        self.scale(self.vector_math(MATH_MAXIMUM, [Vector(self.look_up(&table, 0, place))]), is_visible)
    }
}
