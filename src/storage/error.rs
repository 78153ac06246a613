//! What went wrong with a file, what cures it, and waiting for an outage to pass.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub type Result<T> = std::result::Result<T, Error>;

/// A failed file operation. Its message names the file, the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}{}", path.display(), cure(cause))]
#[allow(unnameable_types, reason = "it is reachable only as the source of a conversion")]
pub struct Error {
    pub action: &'static str,
    pub path: PathBuf,
    pub cause: io::Error,
}

fn cure(cause: &io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "; free some space there, or choose another folder",
        ErrorKind::FileTooLarge => "; raise the file size limit (`ulimit -f`)",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "; allow access, or choose another folder",
        ErrorKind::NotADirectory | ErrorKind::AlreadyExists => "; a file stands where a folder is needed",
        ErrorKind::IsADirectory => "; move that folder away, or choose another name",
        ErrorKind::InvalidFilename => "; choose a shorter name",
        _ => "; check the disk or the mount",
    }
}

/// Turns an I/O error into "cannot ACTION PATH: ...".
pub trait Context<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error { action, path: path.to_owned(), cause })
    }
}

/// Repeats `attempt`, with growing pauses, until it succeeds, `patience` runs out or `keep_trying` says no.
///
/// `keep_trying` is asked ten times a second or more, with the latest error.
pub fn ride_out<T>(
    patience: Duration,
    mut keep_trying: impl FnMut(&Error) -> bool,
    mut attempt: impl FnMut() -> Result<T>,
) -> Result<T> {
    const STEP: Duration = Duration::from_millis(50);
    const LONGEST_PAUSE_STEPS: u32 = 20;
    let mut first_failure = None;
    let mut steps = 1;
    loop {
        let error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let since = *first_failure.get_or_insert_with(Instant::now);
        // These two are limits, not outages.
        if matches!(error.cause.kind(), ErrorKind::FileTooLarge | ErrorKind::InvalidFilename) {
            return Err(error);
        }
        for _ in 0..steps {
            if since.elapsed() >= patience || !keep_trying(&error) {
                return Err(error);
            }
            std::thread::sleep(STEP);
        }
        steps = LONGEST_PAUSE_STEPS.min(steps * 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether an operation that fails twice with `kind` is seen through.
    fn rides_out(kind: ErrorKind, patience: Duration, keep_trying: bool) -> bool {
        let mut results = [Err(kind.into()), Err(kind.into()), Ok(())].into_iter();
        ride_out(patience, |_| keep_trying, || results.next().unwrap().context("write", Path::new("a"))).is_ok()
    }

    #[test]
    fn an_outage_is_ridden_out_unless_time_is_up_the_run_stops_or_it_is_a_limit() {
        let long = Duration::from_secs(600);
        assert!(rides_out(ErrorKind::StorageFull, long, true));
        assert!(!rides_out(ErrorKind::StorageFull, Duration::ZERO, true));
        assert!(!rides_out(ErrorKind::StorageFull, long, false));
        assert!(!rides_out(ErrorKind::FileTooLarge, long, true));
    }
}
