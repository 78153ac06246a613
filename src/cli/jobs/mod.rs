//! The commands that start, check, render and clear up after jobs.

pub mod check;
pub mod clean;
pub mod init;
pub mod merge;
pub mod render;
