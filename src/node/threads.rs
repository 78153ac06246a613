//! The coordinator's threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, JoinHandle};

/// Starts a named thread. If it panics the process ends, as a kill would end it: others wait on that thread, and a
/// queue can do more with a dead run than with one that hangs all night.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let guarded = move || catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| std::process::exit(101));
    Builder::new().name(name.into()).spawn(guarded).expect("the system has room for another thread")
}
