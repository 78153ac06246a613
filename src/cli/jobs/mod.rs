//! The commands that start, check, render and clear up after jobs.

mod batch;
pub mod check;
pub mod clean;
mod description;
pub mod export;
pub mod init;
pub mod labels;
pub mod merge;
pub mod render;
