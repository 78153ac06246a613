//! An open frame's thread: it holds the frame's lock, saves its checkpoints and writes its outputs, off the render path.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::context::{RunContext, RunMessage};
use crate::checkpoint::{Checkpoint, Key};
use crate::film::Film;
use crate::node::frames::shared_film::SharedFilm;
use crate::node::schedule::FrameKey;
use crate::node::{DeviceShare, EventKind, Failure, threads};
use crate::output::{Denoiser, Images};
use crate::scene::FrameMetadata;
use crate::storage;

/// Between two checkpoints, however short the interval that was asked for.
const LEAST_PAUSE: Duration = Duration::from_millis(10);

pub enum WriterCommand {
    /// Save now, so that work which has been withdrawn does not stay on disk.
    Save,
    /// It is rendered. `complete` is false if the time limit ended it.
    Finish { complete: bool, devices: Vec<DeviceShare>, render_time: Duration },
    /// Save what there is, by the deadline if there is one, and let go of the frame.
    Leave(Option<Instant>),
}

struct FrameWriter {
    context: RunContext,
    key: Key,
    checkpoint: Checkpoint,
    film: Arc<SharedFilm>,
    slate: Arc<FrameMetadata>,
    /// The film's count of changes when it was last saved.
    saved: u64,
}

pub fn spawn(
    context: RunContext,
    frame: FrameKey,
    key: Key,
    checkpoint: Checkpoint,
    film: Arc<SharedFilm>,
    slate: Arc<FrameMetadata>,
) -> Sender<WriterCommand> {
    let (sender, commands) = crossbeam_channel::unbounded();
    threads::spawn("writer", move || {
        let ended = FrameWriter { context: context.clone(), key, checkpoint, film, slate, saved: 0 }.serve(&commands);
        context.tell(RunMessage::WriterEnded(frame, ended.map_err(Failure::from)));
    });
    sender
}

impl FrameWriter {
    fn serve(mut self, commands: &Receiver<WriterCommand>) -> storage::Result<()> {
        loop {
            match commands.recv_timeout(self.context.job.checkpoint.every.max(LEAST_PAUSE)) {
                Ok(WriterCommand::Save) | Err(RecvTimeoutError::Timeout) => self.save_changes(None)?,
                Ok(WriterCommand::Finish { complete, devices, render_time }) => {
                    return self.finish(complete, devices, render_time);
                }
                Ok(WriterCommand::Leave(deadline)) => return self.save_changes(deadline),
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn save_changes(&mut self, deadline: Option<Instant>) -> storage::Result<()> {
        if self.film.snapshot().1 == self.saved { Ok(()) } else { self.save(deadline) }
    }

    fn save(&mut self, deadline: Option<Instant>) -> storage::Result<()> {
        let (started, (film, changes)) = (Instant::now(), self.film.snapshot());
        let saved = self.context.ride_out(|| self.checkpoint.save(&film, deadline))?;
        self.saved = changes;
        if saved.complete && saved.tiles > 0 {
            let seconds = started.elapsed().as_secs_f64();
            self.context.emit(EventKind::Checkpoint { frame: self.key.frame, samples: film.pixel_samples(), seconds });
        }
        Ok(())
    }

    fn finish(mut self, complete: bool, devices: Vec<DeviceShare>, render_time: Duration) -> storage::Result<()> {
        let (context, Key { frame, fingerprint, look, shard }) = (self.context.clone(), self.key);
        let (job, (film, _)) = (&context.job, self.film.snapshot());
        // The checkpoint goes first: once the outputs are there, no later run would make up for it.
        let keep = job.checkpoint.keep || !complete || shard.is_some();
        // Denoising may take long, and may fail.
        if keep || job.denoise {
            self.save(None)?;
        }
        let mut outputs = Vec::new();
        if shard.is_none() {
            let mut images = Images::encode(job, &self.slate, frame, fingerprint, look, &film);
            let mut is_written = self.write(&mut images, &film)?;
            if is_written && job.denoise {
                is_written = self.denoise(&mut images, &film) && self.write(&mut images, &film)?;
            }
            if !is_written {
                return Ok(());
            }
            outputs = images.paths;
        }
        if !keep && let Err(error) = self.checkpoint.remove() {
            context.warn(format!("frame {frame} is written, but its checkpoint stays: {error}"));
        }
        let samples_rendered = devices.iter().map(|share| share.samples).sum();
        context.emit(EventKind::FrameFinished {
            frame,
            outputs,
            exact: film.is_exact(),
            samples_rendered,
            samples_resumed: film.pixel_samples() - samples_rendered,
            render_seconds: render_time.as_secs_f64(),
            complete,
            devices,
        });
        Ok(())
    }

    /// False if the images cannot be written, but the job can go on.
    fn write(&mut self, images: &mut Images, film: &Film) -> storage::Result<bool> {
        let (context, frame, mut saved) = (&self.context, self.key.frame, false);
        let written = context.ride_out(|| {
            // The sums may still fit, or have a disk of their own, and then even a kill in the outage costs nothing.
            images.write(context.options.restart).inspect_err(|_| saved = self.checkpoint.save(film, None).is_ok())
        });
        images.warnings.drain(..).for_each(|warning| context.warn(warning));
        let Err(error) = written else { return Ok(true) };
        let note = if saved { "; its samples are saved, so the next run only writes it" } else { "" };
        context.emit(EventKind::FrameFailed { frame, message: format!("frame {frame}: {error}{note}") });
        // While the sums can be saved, rendering the other frames is not in vain.
        if !saved {
            return Err(error);
        }
        context.tell(RunMessage::Unwritten(error.into()));
        Ok(false)
    }

    fn denoise(&self, images: &mut Images, film: &Film) -> bool {
        let RunContext { job, options, stop, .. } = &self.context;
        let denoiser = Denoiser { hang_timeout: options.hang_timeout, is_unwanted: &|| stop.requested() };
        let Err(message) = images.denoise(job, film, &denoiser) else { return true };
        self.context.tell(match stop.requested() {
            true => RunMessage::Unwritten(super::context::interrupted(options)),
            false => RunMessage::Event(EventKind::FrameFailed { frame: self.key.frame, message }),
        });
        false
    }
}
