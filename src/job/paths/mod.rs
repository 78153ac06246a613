//! Where a manifest's paths lead on this machine.

mod folders;
mod normal;
mod path_map;

pub use folders::{Folders, readable};
pub use normal::{real, tidy};
pub use path_map::PathMap;
