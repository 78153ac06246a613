//! What `render` and `merge` both have at hand while they work on a job's frames.

use super::ledger::Ledger;
use crate::external::Watch;
use crate::job::Job;
use crate::node::{EventKind, Options, Stop};
use crate::output::Denoiser;
use crate::storage;

pub trait Emit {
    fn emit(&self, event: EventKind);
}

#[derive(Clone, Copy)]
pub struct JobScope<'a> {
    pub job: &'a Job,
    pub options: &'a Options,
    /// Raised when the caller wants the work saved and ended.
    pub stop: &'a Stop,
    /// Raised when the work is ending for any reason, so that no outage is waited out.
    pub winding_up: &'a Stop,
    pub events: &'a dyn Emit,
    pub ledger: &'a Ledger,
    pub denoiser: &'a Denoiser,
}

impl JobScope<'_> {
    pub fn emit(&self, event: EventKind) {
        self.events.emit(event);
    }

    pub fn warn(&self, message: String) {
        self.emit(EventKind::Warning { message });
    }

    /// Does something that may wait for the exporter.
    pub fn watching<T>(&self, work: impl FnOnce(Watch) -> T) -> T {
        let is_unwanted = || self.stop.requested() || self.winding_up.requested();
        work(Watch {
            hang_timeout: self.options.hang_timeout,
            is_unwanted: &is_unwanted,
            warn: &|fault| self.warn(fault),
        })
    }

    /// Tries a file operation until it works or `--storage-wait` is over, and warns once.
    pub fn ride_out<T>(&self, attempt: impl FnMut() -> storage::Result<T>) -> storage::Result<T> {
        let (patience, mut has_warned) = (self.options.storage_wait, false);
        let keep_trying = |error: &storage::Error| {
            let going_on = !self.winding_up.requested();
            if going_on && !std::mem::replace(&mut has_warned, true) {
                self.warn(format!("{error}; trying again for {}", humantime::format_duration(patience)));
            }
            going_on
        };
        storage::ride_out(patience, keep_trying, attempt)
    }
}
