//! Why a scene could not be had from the exporter.

use crate::{export, storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(unnameable_types, reason = "likewise, as a part of `Error`")]
pub enum ErrorKind {
    /// The file or the job is wrong, so no other try would do better.
    Input,
    /// This machine has no exporter that works.
    Unavailable,
    Storage,
    /// The exporter crashed or hung.
    Fault,
    /// A stop was requested, or the files changed. Running again is the cure.
    Interrupted,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[allow(unnameable_types, reason = "it is reachable only as the source of a conversion")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl ErrorKind {
    pub fn because(self, message: impl ToString) -> Error {
        Error { kind: self, message: message.to_string() }
    }
}

impl From<storage::Error> for Error {
    fn from(error: storage::Error) -> Self {
        ErrorKind::Storage.because(error)
    }
}

impl From<export::Error> for Error {
    fn from(error: export::Error) -> Self {
        ErrorKind::Input.because(error)
    }
}
