//! What a job reports: its events, their wording, the flags of its frames, and the log that keeps them.

pub mod event;
pub mod flagger;
pub mod frame;
pub mod log;
pub mod review;
pub mod wording;
