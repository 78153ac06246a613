//! What the kernels need for a job's passes.

mod motion;
mod tables;

pub use tables::{add_tables, settings};
