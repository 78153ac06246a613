//! Where a manifest's paths lead on this machine.

mod folders;
mod normal;
mod path_map;
mod search;

pub use folders::{Folders, readable};
pub use normal::{real, relative, tidy};
pub use path_map::PathMap;
pub use search::{has_extension, search};
