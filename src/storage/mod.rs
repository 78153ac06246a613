//! Files that survive crashes: atomic writes, locks that die with their holder, and clearing up after dead runs.
//!
//! Nothing here needs more of a file system than NFS gives: `rename`, `fsync` and `flock`.

mod atomic;
mod error;
mod folders;
mod lease;
mod lock;
pub mod places;

pub use atomic::{Draft, check_writable, make_folder, sweep, write, write_if};
pub use error::{Context, Error, Result, ride_out};
pub use folders::{folder_of, list, move_aside, remove, share};
pub use lease::{LEASE_TIME, Lease};
pub use lock::{Holder, Lock};

/// How far a file is checked for damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Its structure and length, and its checksums only if it is small.
    Quick,
    /// Every byte.
    Thorough,
}
