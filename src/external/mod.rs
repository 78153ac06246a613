//! Having Blender or USD evaluate a scene: finding it, supervising it, and keeping its exports. Nothing here knows a job.
//!
//! A [`Survey`] says what a file's settings are and which files it uses, and is recorded, so that only a frame that
//! needs rendering starts Blender. An `Exporter` gives the frames, whatever becomes of its process. A [`Workspace`] keeps
//! each beside its checkpoint, and [`portable`] writes an export for other machines.

mod contents;
mod crew;
mod error;
mod kept;
pub mod portable;
mod process;
mod program;
mod scratch;
mod service;
mod survey;
mod workspace;

pub use crew::MOST_EXPORTERS;
pub use error::{Error, ErrorKind, Result};
pub use program::bundled_library;
pub use scratch::Scratch;
pub use service::{Request, Watch, changed, interrupt_all, set_hang_timeout, wind_up};
pub use survey::{Inputs, Survey};
pub use workspace::Workspace;
