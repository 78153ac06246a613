//! A headless GPU path tracer for render nodes.
//!
//! Load a job, run it, and receive its events:
//!
//! ```no_run
//! use tilefarm::{EventKind, Job, Node, Options, Stop};
//!
//! fn main() -> Result<(), tilefarm::Failure> {
//!     tilefarm::serve_if_worker();
//!     let job = Job::load_with("shot.yaml", &[("samples", "64")])?;
//!     let outcome = Node::start(Options::default(), Stop::default())?.run(&job, |event| {
//!         if let EventKind::FrameFinished { frame, outputs, .. } = &event.kind {
//!             println!("frame {frame}: {outputs:?}");
//!         }
//!     });
//!     std::process::exit(outcome.status.exit_code().into())
//! }
//! ```
//!
//! Within the crate, data flows one way, down the list of modules: each imports only from those above it.

#![warn(unnameable_types)]

mod storage;

mod film;

mod checkpoint;

mod kernel;

mod export;
mod grid;
mod subdivision;

mod shader;

mod external;

mod scene;

mod job;

mod identity;

mod pack;

mod pinned;

mod device;

mod worker;

mod bench;

mod output;

mod node;

mod farm;

mod cli;

mod api;

pub use api::{Job, Node, serve_if_worker};
pub use device::{Drill, Drills};
pub use film::{Rect, SampleRange, Unit};
pub use node::{
    DeviceProgress, DeviceShare, DeviceUse, Event, EventKind, Failure, FlaggedFrames, FrameProgress, Options, Outcome,
    PixelSample, Progress, Recovery, Shard, Status, Stop,
};

/// The whole `tilefarm` command, for its binary.
#[doc(hidden)]
pub fn command_line() -> std::process::ExitCode {
    serve_if_worker();
    cli::main()
}
