//! Making a frame's images, and putting them on disk without losing what was there.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::denoise::{Denoised, Padding};
use super::formats::{bmp, exr, jpeg, png, tiff};
use super::inspect::{FileState, read_stamp};
use super::passes::Layers;
use super::stamp::{self, Stamp};
use super::view::Display;
use super::{Assessment, Denoiser, DenoiserWatch, Picture};
use crate::checkpoint::{ImageFate, OldImage, fate_of_image};
use crate::export;
use crate::film::{Channel, Film, Fingerprint, ImageVersion};
use crate::job::{Job, Output, OutputFormat};
use crate::scene::FrameMetadata;
use crate::storage::{self, Context, Depth};

/// A frame's outputs, encoded in memory. Making them takes the CPU and writing them the disk, and only that can fail.
pub struct Images {
    frame: i64,
    unwritten: Vec<Image>,
    to_denoise: Option<Ingredients>,
    /// All of them, in the job's order.
    pub paths: Vec<PathBuf>,
    /// Whole sentences that name the frame or the file. `write` adds to them, even when it fails.
    pub warnings: Vec<String>,
    /// Likewise, of what may well be meant.
    pub notes: Vec<String>,
}

struct Image {
    path: PathBuf,
    format: OutputFormat,
    stamp: Stamp,
    parts: Vec<Vec<u8>>,
}

/// What a frame's outputs are made from.
struct Ingredients {
    picture: Picture,
    layers: Layers,
    view: Option<Arc<export::View>>,
    stamp: Stamp,
}

impl Ingredients {
    fn encode(&self, job: &Job, frame: i64, denoised: bool) -> Vec<Image> {
        let image = |output: &Output| {
            let (format, stamp) = (output.format, self.stamp.for_output(job, output));
            let parts = sealed(format, self.unsealed(job, format, &stamp.text()));
            Image { path: output.path(frame), format, stamp, parts }
        };
        job.outputs.par_iter().filter(|output| output.is_denoised == denoised).map(image).collect()
    }

    fn unsealed(&self, job: &Job, format: OutputFormat, stamp: &str) -> Vec<Vec<u8>> {
        let (picture, settings, display) = (&self.picture, job.files, Display::of(job, self.view.as_deref()));
        match format {
            OutputFormat::Exr => exr::encode(picture, &self.layers, settings, stamp),
            OutputFormat::Png => png::encode(&display.encode(picture, settings.png_bits), stamp),
            OutputFormat::Tiff => tiff::encode(&display.encode(picture, settings.tiff_bits), stamp),
            OutputFormat::Jpeg => {
                jpeg::encode(&display.without_alpha().encode(picture, 8), settings.jpeg_quality, stamp)
            }
            OutputFormat::Bmp => bmp::encode(&display.without_alpha().encode(picture, 8), stamp),
        }
    }
}

impl Images {
    /// Encodes a frame's raw outputs on rayon's threads. The film need not have all its samples.
    pub fn encode(
        job: &Job,
        metadata: &FrameMetadata,
        frame: i64,
        fingerprint: Fingerprint,
        image_version: ImageVersion,
        film: &Film,
    ) -> Self {
        let picture = Picture::of(film, job);
        let has_exr = job.outputs.iter().any(|output| output.format == OutputFormat::Exr);
        let layers = if has_exr { Layers::of(job, metadata, film) } else { Layers::default() };
        let Assessment { findings, warnings, notes } = Assessment::of(job, film, &picture);
        let of_frame = |what: &String| format!("frame {frame} {what}");
        let warnings = warnings.iter().chain(&layers.warnings).map(of_frame).collect();
        let stamp = Stamp::new(job, frame, fingerprint, image_version, film).with_findings(findings);
        let ingredients = Ingredients { picture, layers, view: metadata.view.clone(), stamp };
        Self {
            frame,
            paths: job.outputs.iter().map(|output| output.path(frame)).collect(),
            unwritten: ingredients.encode(job, frame, false),
            warnings,
            notes: notes.iter().map(of_frame).collect(),
            to_denoise: job.denoise.then_some(ingredients),
        }
    }

    /// Encodes the denoised outputs, which leaves them to be written. An error is a sentence that names the frame.
    pub fn denoise(&mut self, job: &Job, film: &Film, denoiser: &Denoiser, watch: DenoiserWatch) -> Result<(), String> {
        let Some(mut ingredients) = self.to_denoise.take() else { return Ok(()) };
        let (frame, picture) = (self.frame, &mut ingredients.picture);
        let padding = Padding([picture.width, picture.height]);
        // A flame has light and no alpha.
        let is_clear = |(pixel, &alpha): (&[f32; 3], &f32)| alpha == 0.0 && *pixel == [0.0; 3];
        let clear: Vec<_> = picture.pixels.iter().zip(picture.alpha.iter().flatten()).map(is_clear).collect();
        let planes = || {
            let albedo = film.map(|pixel| pixel.mean(Channel::DenoisingAlbedo));
            let normal = film.map(|pixel| pixel.direction(Channel::DenoisingNormal));
            [std::mem::take(&mut picture.pixels), job.trim(albedo), job.trim(normal)].map(|plane| padding.add(plane))
        };
        let Denoised { plane, setbacks } = denoiser.denoise(padding.size(), planes, watch).map_err(|why| {
            format!(
                "frame {frame} is not denoised by Open Image Denoise, as {why}. Its raw images are written and its \
                 samples are saved, so the next run only denoises it"
            )
        })?;
        picture.pixels = padding.remove(plane);
        for (clause, is_fault) in setbacks {
            let told = format!("frame {frame} is denoised on another device: Open Image Denoise {clause}");
            match is_fault {
                true => self.warnings.push(told),
                false => self
                    .notes
                    .push(format!("{told}. Blender's build, from `tilefarm fetch blender`, runs on most cards")),
            }
        }
        // Light that is smeared into a clear pixel would be added to whatever lies behind it.
        picture.pixels.iter_mut().zip(clear).filter(|it| it.1).for_each(|(pixel, _)| *pixel = [0.0; 3]);
        self.unwritten.extend(ingredients.encode(job, frame, true));
        Ok(())
    }

    /// Writes each image atomically. After an error it may be called again, and goes on where it failed.
    pub fn write(&mut self, restart: bool) -> storage::Result<()> {
        self.write_while(restart, || true).map(drop)
    }

    /// Likewise, but asks `is_wanted` just before each file is replaced. At the first no it stops, and gives false.
    pub fn write_while(&mut self, restart: bool, is_wanted: impl Fn() -> bool) -> storage::Result<bool> {
        while let Some(image) = self.unwritten.first() {
            let (frame, path) = (self.frame, &image.path);
            let (fate, why) = image.fate_of_old(restart);
            if fate == ImageFate::MoveAside {
                if !is_wanted() {
                    return Ok(false);
                }
                let aside = storage::move_aside(path)?;
                self.warnings.push(format!("frame {frame}: {} {why}; moved it to {}", path.display(), aside.display()));
            }
            if fate != ImageFate::Keep && !storage::write_if(path, &image.parts, &is_wanted)? {
                return Ok(false);
            }
            self.unwritten.remove(0);
        }
        Ok(true)
    }
}

impl Image {
    /// What becomes of the file that has its name, and if that is moved aside, why.
    fn fate_of_old(&self, restart: bool) -> (ImageFate, String) {
        let Self { path, format, stamp: new, .. } = self;
        let judge = |depth| match read_stamp(path, *format, depth) {
            Ok(old) => {
                let compared = OldImage {
                    same_fingerprint: old.fingerprint == new.fingerprint,
                    same_settings: old.settings == new.settings,
                    has_more_samples: old.enough_for() > new.enough_for(),
                };
                (
                    fate_of_image(compared, restart),
                    format!("has {} samples, and the new one {}", old.samples, new.samples),
                )
            }
            Err(FileState::Foreign(why)) => (ImageFate::MoveAside, why),
            Err(_) => (ImageFate::Replace, String::new()),
        };
        // Only a file that would stay is worth reading to its end.
        match judge(Depth::Quick) {
            replace @ (ImageFate::Replace, _) => replace,
            _ => judge(Depth::Thorough),
        }
    }
}

fn sealed(format: OutputFormat, mut parts: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let (head, rest) = parts.split_first_mut().expect("an encoder gives a head");
    let span = stamp::locate(format, head).expect("the head holds the stamp");
    let Ok(()) = stamp::seal::<Infallible>(format, head, span, |hasher| {
        rest.iter().for_each(|part| _ = hasher.update(part));
        Ok(())
    });
    parts
}

/// Proves, before any rendering, that a frame's outputs and checkpoint can be written. It leaves nothing behind.
pub fn check_folders(job: &Job, frame: i64) -> storage::Result<()> {
    let paths: Vec<_> =
        job.outputs.iter().map(|output| output.path(frame)).chain(job.movie.iter().map(|it| it.path.clone())).collect();
    for path in &paths {
        match path.metadata() {
            Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Err(error) if error.kind() == ErrorKind::InvalidFilename => Err(error),
            _ => Ok(()),
        }
        .context("write", path)?;
    }
    let folders: BTreeSet<_> =
        paths.iter().map(|path| storage::folder_of(path)).chain([&*job.checkpoint.dir]).collect();
    folders.into_iter().try_for_each(storage::check_writable)
}

/// Removes the temporary files that dead runs left beside the outputs of `frames`.
pub fn sweep_folders(job: &Job, frames: impl IntoIterator<Item = i64>) {
    let paths = frames.into_iter().flat_map(|frame| job.outputs.iter().map(move |output| output.path(frame)));
    let mut folders: BTreeSet<_> = paths.map(|path| storage::folder_of(&path).to_owned()).collect();
    folders.insert(job.checkpoint.dir.clone());
    folders.extend(job.movie.iter().map(|movie| storage::folder_of(&movie.path).to_owned()));
    folders.iter().for_each(|folder| storage::sweep(folder));
}
