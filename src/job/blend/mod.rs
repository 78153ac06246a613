//! Jobs whose scene is a `.blend` or an export: the file's own settings as defaults, and loading the scene.

mod defaults;
mod format;
mod lacking;
mod output;
mod read;

pub use read::{Depth, OwnSettings};
