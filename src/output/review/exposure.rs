//! How bright a picture is, and whether it is black or blown out.

use multiversion::multiversion;
use rayon::prelude::*;

use super::flag::Flag;
use crate::job::Job;
use crate::output::Picture;

/// A pixel counts for no more than this, so that fireflies and glints do not sway the mean.
const BRIGHTEST: f32 = 2.0;
/// Brightness is summed in integers, so that no split of the rows among threads changes a stamp.
const STEPS: f32 = (1 << 20) as f32;
/// The steps of this many pixels fit in 32 bits.
const SPAN: usize = 2000;
const LEVELS: [f32; 4] = [0.0, 0.003, 1.5, 8.0];

/// What one reading of a picture finds.
#[derive(Default)]
pub struct Metering {
    pixels: u64,
    /// The sum of their luminance, in steps.
    luminance: u64,
    /// How many have a channel above each of `LEVELS`.
    above: [u64; 4],
}

impl Metering {
    pub fn of(picture: &Picture) -> Self {
        picture.pixels.par_chunks(SPAN).map(meter).reduce(Self::default, |a, b| Self {
            pixels: a.pixels + b.pixels,
            luminance: a.luminance + b.luminance,
            above: std::array::from_fn(|level| a.above[level] + b.above[level]),
        })
    }

    /// The mean luminance.
    pub fn brightness(&self) -> f32 {
        (self.luminance / self.pixels) as f32 / STEPS
    }
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn meter(span: &[[f32; 3]]) -> Metering {
    let (mut luminance, mut above) = (0u32, [0u32; 4]);
    for &[r, g, b] in span {
        let capped = (0.2126 * r + 0.7152 * g + 0.0722 * b).min(BRIGHTEST);
        let steps = capped.max(0.0) * STEPS;
        // SAFETY: it is in range, and no NaN. A checked conversion does not run in vectors.
        luminance += unsafe { steps.to_int_unchecked::<i32>() } as u32;
        let peak = r.max(g).max(b);
        above = std::array::from_fn(|level| above[level] + u32::from(peak > LEVELS[level]));
    }
    Metering { pixels: span.len() as u64, luminance: luminance.into(), above: above.map(u64::from) }
}

pub struct Misexposure {
    /// `None` if the picture may well be meant, as a night with one lamp is.
    pub flag: Option<Flag>,
    /// It ends a sentence that starts with the frame, and has the likely cure.
    pub message: String,
}

pub fn misexposure(picture: &Picture, metering: &Metering, job: &Job) -> Option<Misexposure> {
    let pixels = &picture.pixels;
    let [lit, visible, white, glaring] = metering.above.map(|count| count as f64 / pixels.len() as f64);
    let try_exposure = |what: &str, units: &str| {
        let brightness = pixels.iter().map(|[r, g, b]| r.max(*g).max(*b)).filter(|&value| value > 0.0);
        let mut sample: Vec<_> = brightness.step_by(1 + pixels.len() / 100_000).collect();
        let middle = sample.len() / 2;
        let median = *sample.select_nth_unstable_by(middle, f32::total_cmp).1;
        let stops = (job.exposure + (0.18 / median).log2()).round();
        format!("is {what}; try `exposure: {stops}`, or `light_units: {units}` if the scene has lamps")
    };
    let (flag, message) = if picture.alpha.as_ref().is_some_and(|alpha| alpha.iter().all(|&alpha| alpha == 0.0)) {
        let cure = "check that the camera faces something that is not among the `holdouts`";
        (Some(Flag::Transparent), format!("is all transparent; {cure}"))
    } else if lit == 0.0 && job.max_bounces == 0 {
        (Some(Flag::Black), "is all black; `max_bounces: 0` shows only what emits, so raise it".into())
    } else if lit == 0.0 {
        let cure = "check that the camera faces the scene and that light reaches it";
        (Some(Flag::Black), format!("is all black; {cure}, or add `environment: {{color: [1, 1, 1]}}`"))
    } else if visible < 0.001 && visible < lit / 100.0 {
        ((visible < 1e-5).then_some(Flag::Black), try_exposure("almost black", "unitless"))
    } else if white > 0.98 || (job.max_bounces > 0 && lit > 0.05 && glaring > 0.9 * lit) {
        (Some(Flag::BlownOut), try_exposure("blown out", "photometric"))
    } else {
        return None;
    };
    Some(Misexposure { flag, message })
}
