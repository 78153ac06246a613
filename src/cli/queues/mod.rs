//! The commands that put jobs in a spool or in another system's queue.

mod list;
pub mod queue;
pub mod submit;
