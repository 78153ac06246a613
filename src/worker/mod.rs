//! The worker process, its protocol, and the coordinator's handle on it.
//!
//! A worker drives one device and holds nothing that cannot be rebuilt. A socket carries control; packs and results
//! travel in shared memory.

mod handle;
mod protocol;
mod results;
mod serve;

pub use handle::{MAX_IN_FLIGHT, Rendered, Reply, Worker};
pub use results::Sums;

use crate::device::{self, child};

const WORKER_COMMAND: &str = "__worker";

/// If this process was started as one of tilefarm's own children, does that child's job and ends the process.
///
/// `main` must call this before anything else, since children are the running binary under a hidden subcommand.
/// The arguments are one more kind of child, from a module that this one cannot know.
pub fn serve_if_child(other_command: &str, serve_other: fn() -> std::io::Result<()>) {
    let serve = match std::env::args_os().nth(1).as_ref().and_then(|first| first.to_str()) {
        Some(command) if command == other_command => serve_other,
        Some(WORKER_COMMAND) => serve::serve,
        Some(device::ENUMERATE_COMMAND) => device::serve_enumeration,
        Some(device::HEALTH_COMMAND) => device::serve_health,
        Some(device::MEMORY_TEST_COMMAND) => device::serve_memory_test,
        Some(device::COMPILE_COMMAND) => device::serve_compiler,
        Some(device::BACKGROUND_COMMAND) => device::serve_background,
        _ => return,
    };
    // A thread that panicked alone would leave the coordinator waiting for its watchdog.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        child::leave(101)
    }));
    if let Err(error) = serve() {
        eprintln!("error: {error}");
        child::leave(1);
    }
    child::leave(0)
}
