//! What a job reports: its events, their wording, and the log that keeps them.

pub mod event;
pub mod log;
pub mod wording;
