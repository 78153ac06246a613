//! A film's mean radiance, exposed.

use super::catcher;
use crate::film::{Channel, Film, Region, Resolution};
use crate::job::Job;

/// Linear Rec. 709, row by row from the top.
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[f32; 3]>,
    /// If it is not opaque throughout. The pixels are premultiplied.
    pub alpha: Option<Vec<f32>>,
    /// Where its top left pixel lies in the frame.
    pub corner: [u32; 2],
    pub frame: Resolution,
}

impl Picture {
    /// One that is not cropped.
    pub fn whole(width: u32, height: u32, pixels: Vec<[f32; 3]>) -> Self {
        Self { width, height, pixels, alpha: None, corner: [0; 2], frame: Resolution { width, height } }
    }

    pub fn of(film: &Film, job: &Job) -> Self {
        let scale = libm::exp2(job.exposure.into());
        let pixels = if film.channels().has(Channel::Catcher) || film.channels().has(Channel::Negative) {
            film.map(|pixel| (catcher::radiance(pixel, job) * scale as f32).into())
        } else {
            film.resolve(scale)
        };
        let alpha = film.channels().has(Channel::Clear).then(|| film.map(|pixel| catcher::alpha(pixel, job)));
        let Region { x, y, size: Resolution { width, height } } = job.window();
        let (pixels, alpha) = (job.trim(pixels), alpha.map(|alpha| job.trim(alpha)));
        Self { width, height, pixels, alpha, corner: [x, y], frame: job.resolution }
    }
}
