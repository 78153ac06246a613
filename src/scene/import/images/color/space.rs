//! A transfer curve and primaries.

use glam::{Mat3, Vec3, Vec4};

use crate::scene::model::image::{Depth, srgb_to_linear};

/// The default is what a file that says nothing means: Rec. 709's primaries, in sRGB if it has integers.
#[derive(Clone, Debug, Default)]
pub struct ColorSpace {
    /// `None` is sRGB's. Floats are linear whatever this is.
    pub curve: Option<Curve>,
    pub to_rec709: Option<Mat3>,
    /// Whether a profile, a gamma or a name gave it, rather than OpenEXR's chromaticities.
    pub is_tagged: bool,
}

/// From a stored value to linear light, both from 0 to 1.
#[derive(Clone, Debug)]
pub enum Curve {
    /// `(a * x + b)^gamma + e` from `d` up, and `c * x + f` below, as ICC has it: `[gamma, a, b, c, d, e, f]`.
    Parametric([f32; 7]),
    /// At two or more even steps.
    Table(Vec<f32>),
}

impl Curve {
    pub fn power(gamma: f32) -> Curve {
        Curve::Parametric([gamma, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0])
    }

    fn at(&self, x: f32) -> f32 {
        let linear = match self {
            &Curve::Parametric([gamma, a, b, _, d, e, _]) if x >= d => libm::powf((a * x + b).max(0.0), gamma) + e,
            &Curve::Parametric([.., c, _, _, f]) => c * x + f,
            Curve::Table(table) => {
                let place = x * (table.len() - 1) as f32;
                let below = (place as usize).min(table.len() - 2);
                table[below] + (table[below + 1] - table[below]) * (place - below as f32)
            }
        };
        if linear > 0.0 { linear.min(1.0) } else { 0.0 }
    }

    /// Writers describe sRGB by a table, or by a gamma of 2.2.
    fn is_srgb(&self) -> bool {
        (0..=32).map(|step| step as f32 / 32.0).all(|x| (self.at(x) - srgb_to_linear(x)).abs() < 0.012)
    }
}

impl ColorSpace {
    pub fn tagged(curve: Option<Curve>, to_rec709: Option<Mat3>) -> ColorSpace {
        ColorSpace { curve: curve.filter(|curve| !curve.is_srgb()), to_rec709, is_tagged: true }
    }

    /// Whether texels of this depth already mean what the kernels take them to.
    pub fn is_usual(&self, depth: Depth) -> bool {
        self.to_rec709.is_none() && (depth.is_float() || self.curve.is_none())
    }

    /// From a stored texel to linear Rec. 709 that is not negative. Lossy compression leaves negative texels beside
    /// bright ones, and a wide gamut has colours that Rec. 709 lacks.
    pub fn decoder(&self, depth: Depth) -> impl Fn(Vec4) -> Vec3 + Sync + use<> {
        let white: u16 = match depth {
            Depth::U8 => 255,
            Depth::U16 => 65535,
            Depth::Half | Depth::Float => 0,
        };
        let linear = |stored: f32| self.curve.as_ref().map_or_else(|| srgb_to_linear(stored), |curve| curve.at(stored));
        let table: Vec<f32> = (0..=white).map(|code| linear(f32::from(code) / f32::from(white.max(1)))).collect();
        let (matrix, positive) = (self.to_rec709, |value: f32| if value > 0.0 { value } else { 0.0 });
        move |texel| {
            let rgb = match white {
                0 => texel.truncate().map(positive),
                _ => texel.truncate().map(|stored| table[(stored * f32::from(white) + 0.5) as usize]),
            };
            matrix.map_or(rgb, |matrix| (matrix * rgb).map(positive))
        }
    }
}
