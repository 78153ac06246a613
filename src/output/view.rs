//! From radiance to a display's codes, with the same bits on every host.

use std::sync::LazyLock;

use glam::{Mat3, Vec3};
use multiversion::multiversion;
use rayon::prelude::*;

use super::Picture;
use crate::export;
use crate::job::{Channels, Job, View};

/// How a job shows a picture.
#[derive(Clone, Copy)]
pub struct Display<'a> {
    view: View,
    /// In place of that.
    table: Option<&'a export::View>,
    pub channels: Channels,
    dither: f32,
}

/// A picture as a display's codes, pixel by pixel in rows from the top. Colours are not premultiplied.
pub struct Codes {
    pub width: u32,
    pub height: u32,
    /// 1 for grey, 3 for colour, or 4 with alpha.
    pub channels: usize,
    /// 8, or 16 with the high byte first.
    pub bits: u8,
    pub is_srgb: bool,
    pub bytes: Vec<u8>,
}

impl<'a> Display<'a> {
    /// `of_frame` is the frame's own view, where that differs from the scene's.
    pub fn of(job: &'a Job, of_frame: Option<&'a export::View>) -> Self {
        let (view, channels, dither) = (job.files.view, job.files.channels, job.files.dither);
        Self { view, table: of_frame.or(job.scene_view.as_deref()).filter(|_| view == View::Scene), channels, dither }
    }

    /// The picture is then as it is over black.
    pub fn without_alpha(self) -> Self {
        Self { channels: if self.channels == Channels::Grey { Channels::Grey } else { Channels::Rgb }, ..self }
    }

    pub fn encode(self, picture: &Picture, bits: u8) -> Codes {
        /// Of Rec. 709. As in Blender's frames, grey is made from the light, and again from the signal, which a view may tint.
        const LUMA: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
        let channels = match self.channels {
            Channels::Grey => 1,
            Channels::Rgb => 3,
            Channels::Rgba => 4,
            Channels::Auto => 3 + usize::from(picture.alpha.is_some()),
        };
        let (width, size) = (picture.width as usize, usize::from(bits / 8));
        let alphas = picture.alpha.as_deref().filter(|_| channels == 4);
        let mut bytes = vec![0; picture.pixels.len() * channels * size];
        bytes.par_chunks_mut(width * channels * size).enumerate().for_each(|(y, row)| {
            let (mut colours, alphas) =
                (picture.pixels[y * width..][..width].to_vec(), alphas.map(|all| &all[y * width..][..width]));
            for (colour, &alpha) in colours.iter_mut().zip(alphas.unwrap_or_default()) {
                *colour = if alpha > 0.0 { (Vec3::from(*colour) / alpha).min(Vec3::MAX).into() } else { [0.0; 3] };
            }
            let keep = |colours: &mut [[f32; 3]]| {
                if channels == 1 {
                    colours.iter_mut().for_each(|colour| *colour = [Vec3::from(*colour).dot(LUMA); 3]);
                }
            };
            keep(&mut colours);
            self.to_signals(&mut colours);
            keep(&mut colours);
            let line = Line { signals: &colours, alphas, start: [picture.corner[0], picture.corner[1] + y as u32] };
            match (channels, size) {
                (1, 1) => quantise::<1, 1>(&line, self.dither, row),
                (1, _) => quantise::<1, 2>(&line, self.dither, row),
                (3, 1) => quantise::<3, 1>(&line, self.dither, row),
                (3, _) => quantise::<3, 2>(&line, self.dither, row),
                (_, 1) => quantise::<4, 1>(&line, self.dither, row),
                _ => quantise::<4, 2>(&line, self.dither, row),
            }
        });
        let is_srgb = self.table.is_none_or(|table| table.is_for_srgb);
        Codes { width: picture.width, height: picture.height, channels, bits, is_srgb, bytes }
    }

    /// From radiance, in place.
    fn to_signals(self, colours: &mut [[f32; 3]]) {
        match (self.table, self.view) {
            (Some(table), _) => return show(colours, |radiance| table.show(radiance)),
            (None, View::Srgb | View::Scene) => {}
            (None, View::Agx) => show(colours, agx),
            (None, View::PbrNeutral) => show(colours, pbr_neutral),
        }
        encode_srgb(colours.as_flattened_mut(), &SRGB);
    }
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn show(colours: &mut [[f32; 3]], view: impl Fn(Vec3) -> Vec3) {
    for colour in colours {
        *colour = view((*colour).into()).into();
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn encode_srgb(values: &mut [f32], srgb: &Curve) {
    for value in values {
        *value = srgb.at(value.clamp(0.0, 1.0).sqrt());
    }
}

/// A row of a picture, as a display shows it.
struct Line<'a> {
    signals: &'a [[f32; 3]],
    alphas: Option<&'a [f32]>,
    /// Its first pixel's place in the frame.
    start: [u32; 2],
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn quantise<const CHANNELS: usize, const BYTES: usize>(line: &Line, dithering: f32, bytes: &mut [u8]) {
    let white = ((1 << (8 * BYTES)) - 1) as f32;
    let code = |level: f32| -> [u8; BYTES] {
        let both = (whole_part(level, white) as u16).to_be_bytes();
        std::array::from_fn(|byte| both[2 - BYTES + byte])
    };
    let pixels = bytes.as_chunks_mut::<BYTES>().0.as_chunks_mut::<CHANNELS>().0;
    for (x, (codes, signal)) in pixels.iter_mut().zip(line.signals).enumerate() {
        let offset = 0.5 + (dither(line.start[0] + x as u32, line.start[1]) - 0.5) * dithering;
        *codes = std::array::from_fn(|channel| code(signal.get(channel).map_or(white, |it| it * white + offset)));
    }
    for (codes, alpha) in pixels.iter_mut().zip(line.alphas.unwrap_or_default()) {
        codes[CHANNELS - 1] = code(alpha * white + 0.5);
    }
}

/// From 0 to `most`, which is below 2^16. NaN gives 0.
#[inline(always)]
fn whole_part(value: f32, most: f32) -> i32 {
    let within = if value > 0.0 { if value < most { value } else { most } } else { 0.0 };
    // SAFETY: it is in range. A checked conversion takes several times as long.
    unsafe { within.to_int_unchecked() }
}

/// Evenly spread between 0 and 1, from the R2 sequence (Roberts 2018). Added before rounding down, it keeps the mean
/// of a gradient, and never moves a pixel by a whole code: black stays black.
#[inline(always)]
fn dither(x: u32, y: u32) -> f32 {
    let phase = x.wrapping_mul(0xC13F_A9A9).wrapping_add(y.wrapping_mul(0x91E1_0DA5)).wrapping_add(1 << 31);
    ((phase >> 26) as f32 + 0.5) / 64.0
}

/// A function from 0 to 1, as a table. That is quicker than its formula, and depends on no host's `pow`.
struct Curve([f32; Self::STEPS + 2]);

impl Curve {
    const STEPS: usize = 4096;

    fn of(formula: impl Fn(f64) -> f64) -> Self {
        Self(std::array::from_fn(|step| formula(step as f64 / Self::STEPS as f64) as f32))
    }

    #[inline(always)]
    fn at(&self, x: f32) -> f32 {
        let place = x * Self::STEPS as f32;
        let step = whole_part(place, Self::STEPS as f32);
        // It changes nothing, but spares a check that would keep a loop from running in vectors.
        let index = (step as u32).min(Self::STEPS as u32) as usize;
        let (below, above) = (self.0[index], self.0[index + 1]);
        below + (above - below) * (place - step as f32)
    }
}

/// The encoding of IEC 61966-2-1, over the square root of the linear value, where it is nearly straight.
static SRGB: LazyLock<Curve> = LazyLock::new(|| {
    Curve::of(|root| match root * root {
        linear @ ..=0.003_130_8 => 12.92 * linear,
        linear => 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055,
    })
});

/// Khronos PBR Neutral: base colours come through as they are, and highlights roll off to white.
fn pbr_neutral(radiance: Vec3) -> Vec3 {
    const FRESNEL: f32 = 0.04;
    const KNEE: f32 = 0.8 - FRESNEL;
    const DESATURATION: f32 = 0.15;
    let least = radiance.min_element();
    let colour = radiance - if least < 2.0 * FRESNEL { least - least * least / (4.0 * FRESNEL) } else { FRESNEL };
    let peak = colour.max_element();
    if peak <= KNEE {
        return colour;
    }
    let new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let kept = 1.0 / (DESATURATION * (peak - new_peak) + 1.0);
    colour / peak * (new_peak * kept) + new_peak * (1.0 - kept)
}

const MIDDLE_GREY: f64 = 0.18;
const AGX_STOPS_UNDER: f64 = 10.0;
const AGX_STOPS_OVER: f64 = 6.5;
/// Radiance beyond this is white.
const AGX_WHITE: f32 = 16.291_74;

/// AgX's sigmoid over the logarithm of radiance, here as a function of the fourth root of its share of white.
static AGX: LazyLock<Curve> = LazyLock::new(|| {
    const SLOPE: f64 = 2.4;
    const POWER: f64 = 1.5;
    const GAMMA: f64 = 2.4;
    let (pow, stops) = (libm::pow, AGX_STOPS_UNDER + AGX_STOPS_OVER);
    let (pivot_x, pivot_y) = (AGX_STOPS_UNDER / stops, pow(MIDDLE_GREY, 1.0 / GAMMA));
    Curve::of(|root| {
        let x = (1.0 + 4.0 * libm::log2(root) / stops).clamp(0.0, 1.0);
        let (run, rise) = if x < pivot_x { (pivot_x, pivot_y) } else { (1.0 - pivot_x, 1.0 - pivot_y) };
        // The toe and the shoulder each bend the straight line just enough to end at a corner.
        let bend = pow(rise, -POWER) - pow(SLOPE * run, -POWER);
        let straight = SLOPE * (x - pivot_x);
        let signal = pivot_y + straight / pow(1.0 + bend * pow(straight.abs(), POWER), 1.0 / POWER);
        pow(signal.max(0.0), GAMMA)
    })
});

/// Sobotka's AgX, with the parameters of Blender's: bright colours fade to white as on film.
fn agx(radiance: Vec3) -> Vec3 {
    /// From Rec. 709 to primaries that are drawn in from Rec. 2020's, and most of the way back.
    const INSET: Mat3 = Mat3::from_cols_array(&[
        0.544_814_8,
        0.140_416_95,
        0.088_810_39,
        0.373_787_37,
        0.754_137_6,
        0.178_871_75,
        0.081_397_89,
        0.105_445_49,
        0.732_317_86,
    ]);
    const OUTSET: Mat3 = Mat3::from_cols_array(&[
        1.964_887_4,
        -0.299_313_4,
        -0.164_352_65,
        -0.855_988_4,
        1.326_398,
        -0.238_183_98,
        -0.108_899_01,
        -0.027_084_57,
        1.402_536_6,
    ]);
    const HUE_KEPT: f32 = 0.6;
    let inset = (INSET * radiance).min(Vec3::MAX);
    let curved = inset.map(|channel| AGX.at((channel / AGX_WHITE).clamp(0.0, 1.0).sqrt().sqrt()));
    // A curve on each channel turns hues. Putting the middle channel back in its place turns them back.
    let place = (inset - inset.min_element()) / (inset.max_element() - inset.min_element()).max(f32::MIN_POSITIVE);
    let same_hue = curved.min_element() + place * (curved.max_element() - curved.min_element());
    OUTSET * curved.lerp(same_hue, HUE_KEPT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flat(radiance: [f32; 3], side: u32) -> Picture {
        Picture::whole(side, side, vec![radiance; (side * side) as usize])
    }

    fn to_srgb(picture: &Picture, view: View, bits: u8) -> Vec<u8> {
        Display { view, table: None, channels: Channels::Auto, dither: 1.0 }.encode(picture, bits).bytes
    }

    /// In 8-bit codes, with their fractions.
    fn shown(radiance: [f32; 3], view: View) -> Vec3 {
        let codes = to_srgb(&flat(radiance, 1), view, 16);
        Vec3::from_array(std::array::from_fn(|i| f32::from(u16::from_be_bytes(codes.as_chunks().0[i])) / 257.0))
    }

    #[test]
    fn the_views_agree_with_blenders() {
        // From OpenColorIO, with Blender 5.0's configuration.
        for (radiance, agx, neutral) in [
            ([0.008_523; 3], [16.04; 3], [1.53; 3]),
            ([0.185_288; 3], [119.26; 3], [106.82; 3]),
            ([1.758_165; 3], [213.75; 3], [249.5; 3]),
            ([0.030_308, 0.057_656, 0.020_746], [44.02, 60.31, 32.48], [29.2, 56.32, 8.92]),
            ([0.269_398, 0.065_671, 0.033_778], [140.1, 68.84, 43.6], [135.2, 55.67, 20.46]),
            ([4.3749, 0.5778, 2.3895], [241.44, 198.06, 221.01], [253.29, 171.84, 216.2]),
            ([0.5194, 2.2404, 5.6453], [199.95, 221.12, 243.12], [179.69, 208.58, 253.72]),
        ] {
            for (view, expected) in [(View::Agx, agx), (View::PbrNeutral, neutral)] {
                let found = shown(radiance, view);
                assert!(found.abs_diff_eq(expected.into(), 1.0), "{view:?} shows {radiance:?} as {found}");
            }
        }
    }

    #[test]
    fn every_view_keeps_black_and_takes_the_greatest_radiance_to_white() {
        for view in View::ALL {
            assert_eq!(shown([0.0; 3], view), Vec3::ZERO);
            assert_eq!(to_srgb(&flat([f32::MAX; 3], 8), view, 8), [255; 8 * 8 * 3], "{view:?}");
        }
    }

    #[test]
    fn dither_keeps_the_mean_of_a_flat_colour() {
        for (linear, expected) in [(0.0001, 0.3295), (0.003, 9.884), (0.18, 117.646), (0.5, 187.516)] {
            let codes = to_srgb(&flat([linear; 3], 32), View::Srgb, 8);
            let mean = codes.iter().map(|&code| f32::from(code)).sum::<f32>() / codes.len() as f32;
            assert!((mean - expected).abs() < 0.02, "{linear} has a mean of {mean}");
            assert!((shown([linear; 3], View::Srgb).x - expected).abs() < 0.005);
        }
    }
}
