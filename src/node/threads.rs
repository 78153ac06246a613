//! The coordinator's threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Starts a named thread. If it panics the process ends, as a kill would end it: others wait on that thread, and a
/// queue can do more with a dead run than with one that hangs all night.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let guarded = move || catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| std::process::exit(101));
    Builder::new().name(name.into()).spawn(guarded).expect("the system has room for another thread")
}

/// Threads of its own for work that rayon shares out. Idle threads spin after every step, so on all of a large host's, a
/// small frame takes half as much CPU time again.
pub fn pool(name: &'static str, threads: usize) -> ThreadPool {
    let builder = ThreadPoolBuilder::new().num_threads(threads.clamp(1, rayon::current_num_threads()));
    builder.thread_name(move |_| name.into()).build().expect("the system has room for more threads")
}
