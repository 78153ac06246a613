//! What the threads that serve one job share, and what they tell its run.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Sender;

use crate::checkpoint::{Checkpoint, Key};
use crate::job::{Frames, Job};
use crate::node::frames::ledger::Ledger;
use crate::node::frames::scope::{Emit, JobScope};
use crate::node::frames::shared_film::SharedFilm;
use crate::node::frames::source::Source;
use crate::node::schedule::{Backlog, FrameKey};
use crate::node::{EventKind, Failure, Options, Status, Stop};
use crate::output::Denoiser;
use crate::pack::Pack;
use crate::scene::FrameMetadata;

/// A job's scene, with the record of its files from before they were read.
pub struct Preloaded {
    pub ledger: Arc<Ledger>,
    pub source: Source,
}

/// A frame that this run holds.
pub struct PreparedFrame {
    pub key: Key,
    /// `None` if only one sample is to be tried.
    pub checkpoint: Option<Checkpoint>,
    pub film: Arc<SharedFilm>,
    pub metadata: Arc<FrameMetadata>,
    pub backlog: Backlog,
    /// `None` if it has every sample already.
    pub pack: Option<Pack>,
    pub took: Duration,
}

/// What the feeder asks the run loop's permission for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// To prepare a frame.
    Prepare,
    /// To look again at the frames that other runs held, once this run has nothing else to do.
    Revisit,
    /// To check that the frames are on disk, once none is open.
    Recheck,
}

pub enum RunMessage {
    Event(EventKind),
    Request(Request),
    Prepared(Box<PreparedFrame>),
    /// These frames were reported done, and are gone.
    Lost(Frames),
    /// The feeder has ended.
    FeederEnded(Result<(), Failure>),
    /// A frame's writer has ended, and let go of the frame.
    WriterEnded(FrameKey, Result<(), Failure>),
    /// A frame's outputs cannot be written, but its checkpoint is saved, so the job goes on.
    Unwritten(Failure),
    /// A quarantine has been recorded, and the site's command has ended.
    Announced,
}

#[derive(Clone)]
pub struct RunContext {
    pub job: Arc<Job>,
    pub options: Arc<Options>,
    /// Raised when the caller wants the run to save and end.
    pub stop: Stop,
    /// Raised when the run ends before its frames do, for whatever reason.
    pub winding_up: Stop,
    pub messages: Sender<RunMessage>,
    pub ledger: Arc<Ledger>,
    pub denoiser: Arc<Denoiser>,
}

impl RunContext {
    /// False if the run has ended.
    pub fn tell(&self, message: RunMessage) -> bool {
        self.messages.send(message).is_ok()
    }

    pub fn scope(&self) -> JobScope<'_> {
        JobScope {
            job: &self.job,
            options: &self.options,
            stop: &self.stop,
            winding_up: &self.winding_up,
            events: self,
            ledger: &self.ledger,
            denoiser: &self.denoiser,
        }
    }
}

impl Emit for RunContext {
    fn emit(&self, event: EventKind) {
        self.tell(RunMessage::Event(event));
    }
}

pub fn interrupted(options: &Options) -> Failure {
    let message = match options.restart {
        true => {
            "stopped; --restart would start afresh again, and a run without it keeps any old frame that is still whole"
        }
        false => "stopped; progress is saved, and running it again resumes it",
    };
    Failure::new(Status::Interrupted, message)
}
