//! Turning shards into frames. It needs no device.

use std::sync::Arc;
use std::time::Instant;

use super::plan::{self, Action, FramePlan, Need};
use super::source::Source;
use crate::checkpoint::{self, Checkpoint, Claim, Key, Merged, ShardError};
use crate::job::Job;
use crate::node::workers::health;
use crate::node::{Event, EventKind, Failure, Log, Options, Status, Stop};
use crate::output::{self, Denoiser, Images};
use crate::scene::FrameMetadata;
use crate::storage::{self, Holder};

struct Merger<'a> {
    job: &'a Job,
    options: &'a Options,
    stop: &'a Stop,
    log: Log,
    on_event: &'a mut dyn FnMut(&Event),
    finished: u64,
    skipped: u64,
    failed: u64,
}

/// Each frame's checkpoint key. It loads the scene, since its content is in every fingerprint.
pub fn keys(job: &Job) -> Result<Vec<Key>, Failure> {
    keys_and_slate(job).map(|(keys, _)| keys)
}

/// With what writing those frames needs of the scene.
pub fn keys_and_slate(job: &Job) -> Result<(Vec<Key>, Arc<FrameMetadata>), Failure> {
    let source = Source::load(Arc::new(job.clone()))?;
    Ok((job.frames.iter().map(|frame| source.key(frame, None)).collect(), source.slate()))
}

/// Writes each frame that has a full set of shards, with the events of a run.
pub fn merge(job: &Job, options: &Options, stop: &Stop, on_event: &mut dyn FnMut(&Event)) -> Status {
    let started = Instant::now();
    let mut merger = Merger { job, options, stop, log: Log::new(job), on_event, finished: 0, skipped: 0, failed: 0 };
    let keys = keys_and_slate(job);
    merger.emit(EventKind::JobStarted {
        frames: keys.as_ref().map_or(job.frames.count(), |(keys, _)| keys.len()) as u64,
        resolution: [job.region().size.width, job.region().size.height],
        samples: job.samples,
        host: health::host(),
        pid: std::process::id(),
    });
    let failure = keys.and_then(|(keys, slate)| merger.merge_all(&keys, &slate)).err();
    let status = failure.as_ref().map_or(Status::Done, |failure| failure.status);
    merger.emit(EventKind::JobFinished {
        status,
        frames_finished: merger.finished,
        frames_skipped: merger.skipped,
        frames_failed: merger.failed,
        seconds: started.elapsed().as_secs_f64(),
        message: failure.map(|failure| failure.message),
        devices: Vec::new(),
    });
    status
}

/// What [`merge`] would do to each frame. It writes nothing.
pub fn dry_merge(job: &Job, options: &Options) -> Result<Vec<FramePlan>, Failure> {
    let plan = |key: Key| {
        let (action, reason) = match plan::need(job, options, key) {
            Need::Nothing(reason) => (Action::Skip, reason),
            Need::Work(_) => match checkpoint::merge_shards(job, key) {
                Ok(_) => (Action::Write, "its shards have every sample".into()),
                Err(ShardError::Storage(error)) => return Err(error.into()),
                Err(incomplete) => (Action::Skip, incomplete.to_string()),
            },
        };
        Ok(FramePlan { frame: key.frame, action, reason })
    };
    keys(job)?.into_iter().map(plan).collect()
}

fn stopped() -> Failure {
    Failure::new(Status::Interrupted, "stopped; running it again merges the rest")
}

impl Merger<'_> {
    fn merge_all(&mut self, keys: &[Key], slate: &FrameMetadata) -> Result<(), Failure> {
        output::sweep_folders(self.job, keys.iter().map(|key| key.frame));
        let mut held = self.visit_all(keys.iter().copied(), slate)?;
        // Another merge has mostly let go of its frames by now.
        while let Some((key, holder)) = held.first() {
            let still_held = self.visit_all(held.iter().map(|(key, _)| *key), slate)?;
            if still_held.len() == held.len() {
                let message = format!("{holder} holds frame {}; run this again later", key.frame);
                return Err(Failure::new(Status::Interrupted, message));
            }
            held = still_held;
        }
        match self.failed {
            0 => Ok(()),
            failed => {
                Err(Failure::new(Status::FrameFailed, format!("{failed} of {} frames cannot be merged", keys.len())))
            }
        }
    }

    /// Gives the frames that other runs hold.
    fn visit_all(
        &mut self,
        keys: impl Iterator<Item = Key>,
        slate: &FrameMetadata,
    ) -> Result<Vec<(Key, Holder)>, Failure> {
        let (job, mut held) = (self.job, Vec::new());
        for key in keys {
            if self.stop.requested() {
                return Err(stopped());
            }
            if let Need::Nothing(reason) = plan::need(job, self.options, key) {
                checkpoint::tidy(job, key, true);
                self.emit(EventKind::FrameSkipped { frame: key.frame, reason });
                continue;
            }
            match self.ride_out(|| Checkpoint::claim(job, key))? {
                Claim::Ours(claimed) => self.merge_frame(key, claimed, slate)?,
                Claim::Held(holder) => held.push((key, holder)),
            }
        }
        Ok(held)
    }

    fn merge_frame(&mut self, key: Key, mut claimed: Checkpoint, slate: &FrameMetadata) -> Result<(), Failure> {
        let (job, frame) = (self.job, key.frame);
        let Merged { film, warnings } = match checkpoint::merge_shards(job, key) {
            Ok(merged) => merged,
            Err(ShardError::Storage(error)) => return Err(error.into()),
            Err(incomplete) => {
                // Another merge may have finished the frame, and removed its shards, before we claimed it.
                self.emit(match plan::need(job, self.options, key) {
                    Need::Nothing(reason) => EventKind::FrameSkipped { frame, reason },
                    Need::Work(_) => EventKind::FrameFailed { frame, message: format!("frame {frame}: {incomplete}") },
                });
                return Ok(());
            }
        };
        warnings.into_iter().for_each(|warning| self.warn(format!("frame {frame}: {warning}")));
        if job.checkpoint.keep {
            // As one checkpoint, the sums serve a plain render with more samples or another exposure.
            self.ride_out(|| claimed.restart(job, film.grid().tile_size).and_then(|_| claimed.save(&film, None)))?;
        }
        let mut images = Images::encode(job, slate, frame, key.fingerprint, key.look, &film);
        self.write(&mut images)?;
        if job.denoise {
            let (hang_timeout, stop) = (self.options.hang_timeout, self.stop);
            match images.denoise(job, &film, &Denoiser { hang_timeout, is_unwanted: &|| stop.requested() }) {
                Ok(()) => self.write(&mut images)?,
                Err(_) if stop.requested() => return Err(stopped()),
                Err(message) => {
                    self.emit(EventKind::FrameFailed { frame, message });
                    return Ok(());
                }
            }
        }
        if !job.checkpoint.keep
            && let Err(error) = checkpoint::remove_shards(job, key).and_then(|()| claimed.remove())
        {
            self.warn(format!("frame {frame} is written, but its shards stay: {error}"));
        }
        self.emit(EventKind::FrameFinished {
            frame,
            outputs: images.paths,
            exact: film.is_exact(),
            samples_rendered: 0,
            samples_resumed: film.pixel_samples(),
            render_seconds: 0.0,
            complete: true,
            devices: Vec::new(),
        });
        Ok(())
    }

    fn write(&mut self, images: &mut Images) -> storage::Result<()> {
        let restart = self.options.restart;
        let written = self.ride_out(|| images.write(restart));
        images.warnings.drain(..).for_each(|warning| self.warn(warning));
        written
    }

    fn ride_out<T>(&mut self, attempt: impl FnMut() -> storage::Result<T>) -> storage::Result<T> {
        let stop = self.stop;
        crate::node::run::context::ride_out(self.options, stop, |message| self.warn(message), attempt)
    }

    fn warn(&mut self, message: String) {
        self.emit(EventKind::Warning { message });
    }

    fn emit(&mut self, kind: EventKind) {
        match kind {
            EventKind::FrameFinished { .. } => self.finished += 1,
            EventKind::FrameSkipped { .. } => self.skipped += 1,
            EventKind::FrameFailed { .. } => self.failed += 1,
            _ => {}
        }
        self.log.pass_on(&Event::now(&self.job.name, kind), self.on_event);
    }
}
