//! A film's mean radiance, exposed, and whether it looks like a mistake.

use rayon::prelude::*;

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
        let (grid, scale) = (film.grid(), libm::exp2(job.exposure.into()));
        let mut pixels = vec![[0.0; 3]; grid.pixels() as usize];
        let rows = pixels.par_chunks_mut(grid.width as usize).enumerate();
        rows.for_each(|(y, row)| film.resolve_row(y as u32, scale, row));
        let alpha = film.channels().has(Channel::Clear).then(|| film.map(|pixel| pixel.share(pixel.opaque_samples())));
        let Region { x, y, size: Resolution { width, height } } = job.window();
        let (pixels, alpha) = (job.trim(pixels), alpha.map(|alpha| job.trim(alpha)));
        Self { width, height, pixels, alpha, corner: [x, y], frame: job.resolution }
    }

    /// Says so, with the likely cure, if the picture is black or blown out.
    pub(super) fn exposure_warning(&self, job: &Job) -> Option<String> {
        const LEVELS: [f32; 4] = [0.0, 0.003, 1.5, 8.0];
        let above =
            |row: &[[f32; 3]]| LEVELS.map(|level| row.iter().filter(|[r, g, b]| r.max(*g).max(*b) > level).count());
        let add = |a: [usize; 4], b: [usize; 4]| std::array::from_fn(|level| a[level] + b[level]);
        let counts = self.pixels.par_chunks(self.width as usize).map(above).reduce(|| [0; 4], add);
        let [lit, visible, white, glaring] = counts.map(|count| count as f64 / self.pixels.len() as f64);
        let stops = || {
            let brightness = self.pixels.iter().map(|[r, g, b]| r.max(*g).max(*b)).filter(|&value| value > 0.0);
            let mut sample: Vec<_> = brightness.step_by(1 + self.pixels.len() / 100_000).collect();
            let middle = sample.len() / 2;
            let median = *sample.select_nth_unstable_by(middle, f32::total_cmp).1;
            (job.exposure + (0.18 / median).log2()).round()
        };
        if self.alpha.as_ref().is_some_and(|alpha| alpha.iter().all(|&alpha| alpha == 0.0)) {
            Some("is all transparent; check that the camera faces something that is not among the `holdouts`".into())
        } else if lit == 0.0 && job.max_bounces == 0 {
            Some("is all black; `max_bounces: 0` shows only what emits, so raise it".into())
        } else if lit == 0.0 {
            Some("is all black; check that the camera faces the scene and that light reaches it, or add `environment: {color: [1, 1, 1]}`".into())
        } else if visible < 0.001 && visible < lit / 100.0 {
            Some(format!(
                "is almost black; try `exposure: {}`, or `light_units: unitless` if the scene has lamps",
                stops()
            ))
        } else if white > 0.98 || (job.max_bounces > 0 && lit > 0.05 && glaring > 0.9 * lit) {
            Some(format!(
                "is blown out; try `exposure: {}`, or `light_units: photometric` if the scene has lamps",
                stops()
            ))
        } else {
            None
        }
    }
}
