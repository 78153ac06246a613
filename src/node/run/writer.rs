//! An open frame's thread: it holds the frame's lock, saves its checkpoints and writes its outputs, off the render path.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::context::{RunContext, RunMessage, interrupted};
use crate::checkpoint::Checkpoint;
use crate::node::frames::finish::{self, Ending, Finisher, Origin, Rendering};
use crate::node::frames::shared_film::SharedFilm;
use crate::node::schedule::FrameKey;
use crate::node::{Failure, threads};
use crate::scene::FrameMetadata;
use crate::storage;

/// Between two checkpoints, however short the interval that was asked for.
const LEAST_PAUSE: Duration = Duration::from_millis(10);
/// About a tenth of a second's work.
const BLOCKS_PER_THREAD: usize = 1 << 21;

pub enum WriterCommand {
    /// Save now, so that work which has been withdrawn does not stay on disk.
    Save,
    /// It is rendered. `frames_left` of the run are not, if it is known how many.
    Finish { rendering: Rendering, frames_left: Option<usize> },
    /// Save what there is, by the deadline if there is one, and let go of the frame.
    Leave(Option<Instant>),
}

struct FrameWriter {
    context: RunContext,
    checkpoint: Checkpoint,
    film: Arc<SharedFilm>,
    metadata: Arc<FrameMetadata>,
    /// The film's count of changes when it was last saved.
    saved: u64,
}

/// The thread keeps `alive` until it has let go of the frame.
pub fn spawn(
    context: RunContext,
    frame: FrameKey,
    checkpoint: Checkpoint,
    film: Arc<SharedFilm>,
    metadata: Arc<FrameMetadata>,
    alive: Arc<()>,
) -> Sender<WriterCommand> {
    let (sender, commands) = crossbeam_channel::unbounded();
    threads::spawn("writer", move || {
        let ended = FrameWriter { context: context.clone(), checkpoint, film, metadata, saved: 0 }.serve(&commands);
        drop(alive);
        context.tell(RunMessage::WriterEnded(frame, ended.map_err(Failure::from)));
    });
    sender
}

impl FrameWriter {
    fn serve(mut self, commands: &Receiver<WriterCommand>) -> storage::Result<()> {
        loop {
            match commands.recv_timeout(self.context.job.checkpoint.every.max(LEAST_PAUSE)) {
                Ok(WriterCommand::Save) | Err(RecvTimeoutError::Timeout) => self.save_changes(None)?,
                Ok(WriterCommand::Finish { rendering, frames_left }) => {
                    let blocks = self.context.job.region().pixels() as usize * self.context.job.channels().blocks();
                    let threads = encoding_threads(blocks, frames_left, rayon::current_num_threads());
                    return threads::pool("writer", threads).install(|| self.finish(rendering));
                }
                Ok(WriterCommand::Leave(deadline)) => return self.save_changes(deadline),
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn save_changes(&mut self, deadline: Option<Instant>) -> storage::Result<()> {
        let (film, changes) = self.film.snapshot();
        if changes != self.saved {
            finish::save(self.context.scope(), &mut self.checkpoint, &film, deadline)?;
            self.saved = changes;
        }
        Ok(())
    }

    fn finish(self, rendering: Rendering) -> storage::Result<()> {
        let Self { context, checkpoint, film, metadata, .. } = self;
        let (scope, (film, _)) = (context.scope(), film.snapshot());
        let finisher = Finisher { scope, checkpoint, metadata: &metadata, film: &film, origin: Origin::Render };
        // While the sums can be saved, rendering the other frames is not in vain.
        let failure = match finisher.finish(rendering)? {
            Ending::Reported => return Ok(()),
            Ending::Stopped => interrupted(&context.options),
            Ending::Unwritten(error) => error.into(),
        };
        context.tell(RunMessage::Unwritten(failure));
        Ok(())
    }
}

/// Frames are written side by side, each on few threads. Nothing overlaps a run's last frames, so they get more.
fn encoding_threads(film_blocks: usize, frames_left: Option<usize>, cores: usize) -> usize {
    let at_the_end = frames_left.and_then(|left| cores.checked_shr(left as u32)).unwrap_or(0);
    film_blocks.div_ceil(BLOCKS_PER_THREAD).max(at_the_end)
}
