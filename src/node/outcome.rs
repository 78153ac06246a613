//! How a job ended.

use serde::{Deserialize, Serialize};

use crate::external::{self, ErrorKind};

/// The meaning behind an exit code. Where several apply the greatest wins, so `max` combines them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Every frame asked for is on disk.
    Done,
    /// Some frame cannot be rendered; the others are done.
    FrameFailed,
    /// No usable device on this node; progress is saved.
    NoDevice,
    /// Stopped on request, or another run holds the remaining frames; progress is saved.
    Interrupted,
    /// Cannot write; what was saved is intact.
    CannotWrite,
    /// Bad arguments, manifest or scene.
    BadInput,
}

impl Status {
    /// The process's exit code.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::FrameFailed => 1,
            Self::NoDevice => 69,
            Self::Interrupted => 75,
            Self::CannotWrite => 74,
            Self::BadInput => 2,
        }
    }
}

/// A reason to give up, for a person, with the status that it leads to.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub(crate) fn new(status: Status, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }
}

impl From<crate::storage::Error> for Failure {
    fn from(error: crate::storage::Error) -> Self {
        Self::new(Status::CannotWrite, error)
    }
}

impl From<external::Error> for Failure {
    fn from(error: external::Error) -> Self {
        Self::new(status_of(error.kind), error)
    }
}

pub fn status_of(kind: ErrorKind) -> Status {
    match kind {
        ErrorKind::Input => Status::BadInput,
        ErrorKind::Unavailable => Status::NoDevice,
        ErrorKind::Storage => Status::CannotWrite,
        ErrorKind::Fault => Status::FrameFailed,
        ErrorKind::Interrupted => Status::Interrupted,
    }
}

/// What a run of a job came to. The `job_finished` event carries the same.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    pub status: Status,
    /// Why, unless the status is [`Status::Done`].
    pub message: Option<String>,
    pub frames_finished: u64,
    pub frames_skipped: u64,
    pub frames_failed: u64,
    /// Those that are in `flagged`, each counted once.
    pub frames_flagged: u64,
    /// Frames on disk that a person should look at. They do not change the status.
    pub flagged: Vec<FlaggedFrames>,
}

impl Outcome {
    /// Of a job that never reached a node.
    pub(crate) fn of(failure: &Failure) -> Outcome {
        let (frames_finished, frames_skipped, frames_failed, frames_flagged, flagged) = Default::default();
        let (status, message) = (failure.status, Some(failure.message.clone()));
        Outcome { status, message, frames_finished, frames_skipped, frames_failed, frames_flagged, flagged }
    }
}

/// The frames that have one flag.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FlaggedFrames {
    pub flag: String,
    /// As `--frames` takes them.
    pub frames: String,
}
