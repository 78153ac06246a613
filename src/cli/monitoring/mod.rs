//! The commands that show how far jobs have come. They change no job's files.

mod models_status;
pub mod preview;
pub mod report;
mod spool_status;
pub mod status;
mod summary;
