//! Asking for work to be saved and ended.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Asks a node, or one run on it, to save and stop. Clones share one flag, which stays raised. It may be raised from
/// any thread or a signal handler.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    flag: Arc<AtomicBool>,
    /// Flags that count as this one's, but that it does not raise.
    watched: Vec<Arc<AtomicBool>>,
}

impl Stop {
    /// Raises the flag.
    pub fn request(&self) {
        self.flag.store(true, Ordering::SeqCst);
    }

    /// Whether the flag is raised.
    pub fn requested(&self) -> bool {
        self.watched.iter().chain([&self.flag]).any(|flag| flag.load(Ordering::SeqCst))
    }

    /// One that counts as raised once either of the two is.
    pub(super) fn either(stops: [&Stop; 2]) -> Self {
        let flags = stops.into_iter().flat_map(|stop| stop.watched.iter().chain([&stop.flag]));
        Self { flag: Arc::default(), watched: flags.cloned().collect() }
    }
}
