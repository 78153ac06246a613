//! The commands that start, check and render jobs.

pub mod check;
pub mod init;
pub mod merge;
pub mod render;
