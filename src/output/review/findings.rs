//! What a frame's own pixels say of it, which its stamp keeps.

use serde::{Deserialize, Serialize};

use super::exposure::{self, Metering, Misexposure};
use super::flag::Flag;
use crate::film::Film;
use crate::job::Job;
use crate::output::Picture;

/// They depend on the sums and the settings alone, so equal frames stay equal files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// `None` in a frame of the first release, and in a crop too small to stand for the frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brightness: Option<f32>,
    /// As text, so that a later release's flag does not make the stamp unreadable.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<String>,
}

impl Findings {
    pub fn flags(&self) -> impl Iterator<Item = Flag> {
        Flag::ALL.into_iter().filter(|flag| self.flags.iter().any(|name| name == flag.name()))
    }

    pub fn with(mut self, flags: impl IntoIterator<Item = Flag>) -> Self {
        self.flags.extend(flags.into_iter().map(|flag| flag.name().into()));
        self
    }
}

/// A frame's findings, and what to say of them. Each text ends a sentence that starts with the frame.
#[derive(Default)]
pub struct Assessment {
    pub findings: Findings,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

impl Assessment {
    pub fn of(job: &Job, film: &Film, picture: &Picture) -> Self {
        let mut it = if film.sample_counts().0 > 0 { Self::of_picture(job, picture) } else { Self::default() };
        let losses = film.losses();
        let (dropped, saturated) = (losses.non_finite_samples, losses.saturated_pixels);
        if dropped > 0 {
            it.warnings.push(format!("had samples that were not finite, and {dropped} were dropped"));
        }
        if saturated > 0 {
            let cure = "dim the lights and raise `exposure`";
            it.warnings
                .push(format!("has pixels too bright to sum, and {saturated} are darker than they should be; {cure}"));
        }
        let has_dropped = dropped > 0 || !film.skipped().is_empty();
        Self { findings: it.findings.with(has_dropped.then_some(Flag::DroppedSamples)), ..it }
    }

    pub fn of_picture(job: &Job, picture: &Picture) -> Self {
        // A small crop may well hold nothing but a shadow or a lamp.
        let stands_for_frame =
            2 * picture.pixels.len() as u64 > u64::from(job.resolution.width) * u64::from(job.resolution.height);
        let metering = Metering::of(picture);
        let findings = Findings { brightness: stands_for_frame.then(|| metering.brightness()), flags: Vec::new() };
        match exposure::misexposure(picture, &metering, job) {
            Some(Misexposure { flag: Some(flag), message }) if stands_for_frame => {
                Self { findings: findings.with([flag]), warnings: vec![message], notes: Vec::new() }
            }
            doubt => Self { findings, warnings: Vec::new(), notes: doubt.into_iter().map(|it| it.message).collect() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::film::Resolution;
    use crate::film::tests::job;

    const SIDE: u32 = 100;

    /// The flags of a picture with `count` pixels of `few` among those of `rest`, in a frame `frame` pixels wide.
    fn flags(rest: f32, (count, few): (usize, f32), is_clear: bool, frame: u32) -> Vec<Flag> {
        let mut picture = Picture::whole(SIDE, SIDE, vec![[rest; 3]; (SIDE * SIDE) as usize]);
        picture.pixels[..count].fill([few; 3]);
        picture.alpha = is_clear.then(|| (0..picture.pixels.len()).map(|at| f32::from(at < count)).collect());
        let job = Job { resolution: Resolution { width: frame, height: SIDE }, ..job().1 };
        let Assessment { findings, warnings, .. } = Assessment::of_picture(&job, &picture);
        assert_eq!(warnings.len(), findings.flags().count());
        findings.flags().collect()
    }

    #[test]
    fn a_black_an_empty_and_a_white_picture_are_flagged() {
        assert_eq!(flags(0.0, (0, 0.0), false, SIDE), [Flag::Black]);
        assert_eq!(flags(0.0005, (0, 0.0), false, SIDE), [Flag::Black]);
        assert_eq!(flags(0.0, (0, 0.0), true, SIDE), [Flag::Transparent]);
        assert_eq!(flags(40.0, (50, 0.5), false, SIDE), [Flag::BlownOut]);
        assert_eq!(flags(0.0, (0, 0.0), false, SIDE + 10), [Flag::Black]);
    }

    #[test]
    fn a_night_a_speck_on_clear_film_and_a_small_crop_are_not() {
        assert_eq!(flags(0.0005, (3, 20.0), false, SIDE), []);
        assert_eq!(flags(0.0, (3, 0.5), true, SIDE), []);
        assert_eq!([0.0, 40.0].map(|level| flags(level, (0, 0.0), false, 2 * SIDE)), [[], []]);
    }

    #[test]
    fn a_later_releases_flag_is_passed_over() {
        let stored = r#"{"brightness": 0.25, "flags": ["upside_down", "blown_out"], "more": 1}"#;
        let findings: Findings = serde_json::from_str(stored).unwrap();
        assert_eq!((findings.brightness, findings.flags().collect()), (Some(0.25), vec![Flag::BlownOut]));
    }
}
