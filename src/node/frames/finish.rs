//! Finishing a frame, whether it was rendered or merged: saving, writing, denoising, and clearing up.

use std::time::{Duration, Instant};

use super::ledger::OVERTAKEN;
use super::scope::JobScope;
use crate::checkpoint::{Checkpoint, Key};
use crate::film::Film;
use crate::node::events::frame::unsigned;
use crate::node::{DeviceShare, EventKind};
use crate::output::{self, DenoiserWatch, Depth, Images};
use crate::scene::FrameMetadata;
use crate::storage;

/// Where a frame's samples come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// This run's devices, with what it resumed.
    Render,
    /// Shards, which stay on disk until the frame is written.
    Merge,
}

/// What this run's devices did for a frame.
pub struct Rendering {
    /// False if the time limit ended it.
    pub complete: bool,
    pub devices: Vec<DeviceShare>,
    pub time: Duration,
}

/// How an attempt to finish a frame ended. Its samples are on disk or in its outputs, unless they are outdated.
pub enum Ending {
    /// A `frame_finished`, `frame_skipped` or `frame_failed` event has said how.
    Reported,
    /// A stop came while it was being denoised.
    Stopped,
    /// Its outputs cannot be written, and a `frame_failed` event has said so.
    Unwritten(storage::Error),
}

/// Saves a render's changed tiles, by the deadline if there is one, and reports it.
pub fn save(
    scope: JobScope,
    checkpoint: &mut Checkpoint,
    film: &Film,
    deadline: Option<Instant>,
) -> storage::Result<()> {
    let started = Instant::now();
    let saved = scope.ride_out(|| checkpoint.save(film, deadline))?;
    if saved.complete && saved.tiles > 0 {
        let (frame, seconds) = (checkpoint.key().frame, started.elapsed().as_secs_f64());
        scope.emit(EventKind::Checkpoint {
            frame: unsigned(frame),
            signed_frame: frame,
            samples: film.pixel_samples(),
            seconds,
        });
    }
    Ok(())
}

/// A frame that this run holds, with all the samples that it will get.
pub struct Finisher<'a> {
    pub scope: JobScope<'a>,
    pub checkpoint: Checkpoint,
    pub metadata: &'a FrameMetadata,
    pub film: &'a Film,
    pub origin: Origin,
}

impl Finisher<'_> {
    /// An error means that not even the samples can be saved.
    pub fn finish(mut self, Rendering { complete, devices, time }: Rendering) -> storage::Result<Ending> {
        let (scope, film, key) = (self.scope, self.film, self.checkpoint.key());
        let frame = key.frame;
        let stays = !complete || key.shard.is_some() || self.checkpoint.outlives(scope.job.samples);
        // The checkpoint goes first: once the outputs are there, no later run would make up for it.
        self.save_ahead(stays)?;
        let mut outputs = Vec::new();
        if let Key { fingerprint, image_version, shard: None, .. } = key {
            let mut images = Images::encode(scope.job, self.metadata, frame, fingerprint, image_version, film);
            if let Some(failed) = self.write_raw_and_denoised(&mut images)? {
                return Ok(failed);
            }
            outputs = images.paths;
        }
        scope.ledger.note_done(key);
        let in_outputs = if key.shard.is_none() { output::samples_finished(scope.job, key, Depth::Quick) } else { 0 };
        if let Err(error) = self.checkpoint.close(in_outputs) {
            let what = if self.origin == Origin::Merge { "shards stay" } else { "checkpoint stays" };
            scope.warn(format!("frame {frame} is written, but its {what}: {error}"));
        }
        let samples_rendered = devices.iter().map(|share| share.samples).sum();
        scope.emit(EventKind::FrameFinished {
            frame: unsigned(frame),
            signed_frame: frame,
            outputs,
            exact: film.is_exact(),
            samples_rendered,
            samples_resumed: film.pixel_samples() - samples_rendered,
            render_seconds: time.as_secs_f64(),
            complete,
            devices,
            flags: Vec::new(),
        });
        Ok(Ending::Reported)
    }

    fn save_ahead(&mut self, stays: bool) -> storage::Result<()> {
        let Self { scope, checkpoint, film, .. } = self;
        match self.origin {
            // Denoising may take long, and may fail.
            Origin::Render if stays || scope.job.denoise => save(*scope, checkpoint, film, None),
            // As one checkpoint, the sums serve a plain render with more samples or another exposure.
            Origin::Merge if scope.job.checkpoint.keep => scope.ride_out(|| {
                let tile_size = film.grid().tile_size;
                if scope.options.restart || !checkpoint.has_segments()? {
                    checkpoint.start_empty(tile_size)?;
                    return checkpoint.save(film, None).map(drop);
                }
                let with_shards = checkpoint.resume(tile_size)?.film;
                checkpoint.save(&with_shards, None).map(drop)
            }),
            _ => Ok(()),
        }
    }

    /// `None` if every image is on disk.
    fn write_raw_and_denoised(&mut self, images: &mut Images) -> storage::Result<Option<Ending>> {
        let JobScope { job, options, stop, denoiser, .. } = self.scope;
        let failed = self.write(images)?;
        if failed.is_some() || !job.denoise {
            return Ok(failed);
        }
        let watch = DenoiserWatch { hang_timeout: options.hang_timeout, is_unwanted: &|| stop.requested() };
        match images.denoise(job, self.film, denoiser, watch) {
            Ok(()) => self.write(images),
            Err(_) if stop.requested() => Ok(Some(Ending::Stopped)),
            Err(message) => {
                self.scope.emit(EventKind::failed(self.checkpoint.key().frame, message));
                Ok(Some(Ending::Reported))
            }
        }
    }

    fn write(&mut self, images: &mut Images) -> storage::Result<Option<Ending>> {
        let (scope, key, mut saved) = (self.scope, self.checkpoint.key(), false);
        let (frame, is_wanted) = (key.frame, || !scope.ledger.is_overtaken(scope.job, key));
        // The sums may still fit, or have a disk of their own, and then even a kill in the outage costs nothing.
        let mut save = || self.origin == Origin::Merge || self.checkpoint.save(self.film, None).is_ok();
        let written =
            scope.ride_out(|| images.write_while(scope.options.restart, is_wanted).inspect_err(|_| saved = save()));
        images.notes.drain(..).for_each(|message| scope.emit(EventKind::Note { message }));
        images.warnings.drain(..).for_each(|warning| scope.warn(warning));
        let error = match written {
            Ok(true) => return Ok(None),
            Ok(false) => {
                scope.ledger.note_overtaken(frame);
                scope.emit(EventKind::skipped(frame, OVERTAKEN.into()));
                return Ok(Some(Ending::Reported));
            }
            Err(error) => error,
        };
        let note = if saved { "; its samples are saved, so the next run only writes it" } else { "" };
        scope.emit(EventKind::failed(frame, format!("frame {frame}: {error}{note}")));
        if saved { Ok(Some(Ending::Unwritten(error))) } else { Err(error) }
    }
}
