//! The text in every output that says how it was made, and the seal that vouches for the whole file.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::formats::{bmp, exr, jpeg, png, tiff};
use super::review::{Findings, Flag};
use crate::film::{Film, Fingerprint, ImageVersion, Skipped};
use crate::job::{Compositing, FileSettings, Job, Output, OutputFormat, Pass, View};

/// The seal comes first in the text, so its place is known: 16 hex digits of length, then 32 of hash.
const OPENING: &str = r#"{"seal":""#;
const SEAL_DIGITS: usize = 48;
const BLANK_SEAL: [u8; SEAL_DIGITS] = [b'0'; SEAL_DIGITS];
/// It keeps a stamp within the 64 KiB of a JPEG comment.
const MOST_SKIPPED_RANGES: usize = 500;

/// It holds no times, hosts or devices, which would make equal frames differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    seal: String,
    version: u32,
    pub fingerprint: Fingerprint,
    #[serde(rename = "look")]
    pub image_version: ImageVersion,
    /// The fewest that a pixel has, of those that adaptive sampling has not stopped.
    pub samples: u32,
    /// Only if some pixels have more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    most_samples: Option<u32>,
    /// Only with adaptive sampling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pixel_samples: Option<u64>,
    /// Adaptive sampling has stopped every pixel.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    converged: bool,
    pub settings: Settings,
    #[serde(default)]
    made: Recipe,
    /// Devices of more than one class made it, so it may differ from another render, within noise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    mixed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    skipped_samples: Option<u64>,
    /// The first pixels that have skipped samples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Skipped>,
    /// The first release wrote none.
    #[serde(default, rename = "found", skip_serializing_if = "Option::is_none")]
    findings: Option<Findings>,
}

/// The manifest keys that shape a file but not the sums. One at its default is left out, so adding a key to a later
/// release makes no frame stale.
pub type Settings = BTreeMap<String, String>;

pub fn settings(job: &Job, output: &Output) -> Settings {
    let all = |exposure: f32, files: FileSettings, compositing: &Compositing| {
        // Adding 0 makes -0 read as 0.
        let exposure = ("exposure", (exposure + 0.0).to_string());
        let view = match (files.view, &job.scene_view) {
            (View::Scene, Some(own)) => format!("scene {}", own.key),
            (View::Scene, None) => View::Srgb.word().into(),
            (view, _) => view.word().into(),
        };
        let (channels, dither) =
            (("channels", files.channels.word().into()), ("dither", (files.dither + 0.0).to_string()));
        let shown = [exposure.clone(), ("view", view), channels, dither];
        let shown_with = |key, value: u8| shown.iter().cloned().chain([(key, value.to_string())]).collect();
        match output.format {
            OutputFormat::Exr => vec![
                exposure,
                ("exr.precision", if files.exr_half { "half" } else { "float" }.into()),
                ("exr.compression", files.exr_compression.word().into()),
                ("exr.color_space", files.exr_color_space.word().into()),
                ("passes", compositing.passes.iter().map(|pass| pass.word()).collect::<Vec<_>>().join(" ")),
                ("light_groups", compositing.light_groups.iter().map(|it| &*it.name).collect::<Vec<_>>().join(" ")),
            ],
            OutputFormat::Png => shown_with("png.bits", files.png_bits),
            OutputFormat::Jpeg => shown_with("jpeg.quality", files.jpeg_quality),
            OutputFormat::Tiff => shown_with("tiff.bits", files.tiff_bits),
            OutputFormat::Bmp => shown.to_vec(),
        }
    };
    let beside_defaults = all(job.exposure, job.files, &job.compositing).into_iter().zip(all(
        0.0,
        FileSettings::default(),
        &Compositing::default(),
    ));
    let changed = beside_defaults.filter(|(set, default)| set != default).map(|(set, _)| set);
    // That pass takes the shadows out of the image.
    let has_shadows_apart = job.compositing.has_catchers && job.compositing.passes.contains(&Pass::ShadowCatcher);
    // The fingerprint has the region, which may be wider than the crop.
    let others = [
        job.crop.map(|crop| ("crop", crop.to_string())),
        output.is_denoised.then(|| ("denoise", "true".into())),
        has_shadows_apart.then(|| ("shadow_catcher", "true".into())),
    ];
    changed.chain(others.into_iter().flatten()).map(|(key, value)| (key.into(), value)).collect()
}

/// For people. All of it is in the fingerprint, so it cannot make equal frames differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Recipe {
    seconds: f64,
    seed: u64,
    max_bounces: u32,
    filter: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    noise_threshold: Option<f32>,
}

impl Stamp {
    /// It has no settings yet, since they depend on the file's format.
    pub fn new(job: &Job, frame: i64, fingerprint: Fingerprint, image_version: ImageVersion, film: &Film) -> Self {
        let (samples, most) = film.sample_counts();
        let mut skipped = film.skipped();
        let skipped_samples = skipped.iter().map(|pixel| u64::from(pixel.samples.count())).reduce(|a, b| a + b);
        let region = job.region();
        skipped.iter_mut().for_each(|pixel| (pixel.x, pixel.y) = (pixel.x + region.x, pixel.y + region.y));
        let mut ranges = 0;
        skipped.retain(|pixel| {
            ranges += pixel.samples.ranges().len();
            ranges <= MOST_SKIPPED_RANGES
        });
        Self {
            seal: "0".repeat(SEAL_DIGITS),
            version: 1,
            fingerprint,
            image_version,
            samples,
            most_samples: (most > samples).then_some(most),
            pixel_samples: job.noise_threshold.map(|_| film.pixel_samples()),
            converged: film.has_converged(),
            settings: Settings::new(),
            made: Recipe {
                seconds: job.seconds(frame),
                seed: job.seed,
                max_bounces: job.max_bounces,
                filter: job.filter.word().into(),
                noise_threshold: job.noise_threshold,
            },
            mixed: !film.is_exact(),
            skipped_samples,
            skipped,
            findings: None,
        }
    }

    pub fn with_findings(self, findings: Findings) -> Self {
        Self { findings: Some(findings), ..self }
    }

    pub fn findings(&self) -> Findings {
        let of_first_release = || Findings::default().with(self.skipped_samples.map(|_| Flag::DroppedSamples));
        self.findings.clone().unwrap_or_else(of_first_release)
    }

    pub fn for_output(&self, job: &Job, output: &Output) -> Self {
        Self { settings: settings(job, output), ..self.clone() }
    }

    /// The most `samples` of a job that this file finishes.
    pub fn enough_for(&self) -> u32 {
        if self.converged { u32::MAX } else { self.samples }
    }

    pub fn text(&self) -> String {
        serde_json::to_string(self).expect("a stamp is plain data")
    }

    /// The length of the file when it was sealed.
    pub fn file_length(&self) -> Option<u64> {
        u64::from_str_radix(self.seal.get(..16)?, 16).ok()
    }

    /// `None` if it is cut short or garbled.
    pub fn read(head: &[u8], span: Range<usize>) -> Option<Self> {
        let text = head.get(span).filter(|text| text.starts_with(OPENING.as_bytes()))?;
        serde_json::from_slice(text).ok().filter(|stamp: &Self| stamp.seal.len() == SEAL_DIGITS)
    }
}

/// Where the stamp of a file that starts with `head` lies, which may be past its end. `None` if it has none just where
/// we put it: a program that saves an edited frame may keep the text, but moves it.
pub fn locate(format: OutputFormat, head: &[u8]) -> Option<Range<usize>> {
    match format {
        OutputFormat::Exr => exr::stamp_span(head),
        OutputFormat::Png => png::stamp_span(head),
        OutputFormat::Jpeg => jpeg::stamp_span(head),
        OutputFormat::Tiff => tiff::stamp_span(head),
        OutputFormat::Bmp => bmp::stamp_span(head),
    }
}

/// Writes into `head` the seal of a whole file: its length, and its hash with the seal blank.
///
/// `head` holds all of the stamp at `span`, and `rest` feeds the hasher what follows `head`.
pub fn seal<E>(
    format: OutputFormat,
    head: &mut [u8],
    span: Range<usize>,
    rest: impl FnOnce(&mut blake3::Hasher) -> Result<(), E>,
) -> Result<(), E> {
    let set = |head: &mut [u8], seal: &[u8]| {
        head[span.start + OPENING.len()..][..SEAL_DIGITS].copy_from_slice(seal);
        if format == OutputFormat::Png {
            png::mend_stamp_crc(head, span.clone());
        }
    };
    set(head, &BLANK_SEAL);
    let mut hasher = blake3::Hasher::new();
    rest(hasher.update(head))?;
    set(head, format!("{:016x}{}", hasher.count(), &hasher.finalize().to_hex()[..32]).as_bytes());
    Ok(())
}
