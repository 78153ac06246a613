//! A frame's images: making them, writing them, and telling whether they are finished.
//!
//! Their bytes depend only on the sums and the job's settings. Each carries a stamp that says how it was made and
//! seals its content, so no list of finished frames is kept anywhere else.

mod catcher;
mod color;
mod denoise;
mod formats;
mod inspect;
pub mod labels;
pub mod movie;
mod passes;
mod picture;
pub mod read;
mod review;
mod stamp;
#[cfg(test)]
mod tests;
pub mod thumbnail;
mod view;
mod write;

pub use denoise::{DENOISER_COMMAND, Denoiser, DenoiserWatch, serve_denoiser};
pub use inspect::{FileState, Inspection, inspect, samples_finished};
pub use picture::Picture;
pub use review::{Assessment, Findings, Flag, is_jump};
#[cfg(test)]
pub use stamp::settings as stamp_settings;
pub use write::{Images, check_folders, sweep_folders};

pub use crate::storage::Depth;
