//! A job's frames: what each needs, its film while it is open, and finishing it. Nothing here needs a device.

pub mod adaptive;
mod exports;
pub mod finish;
pub mod ledger;
pub mod merge;
pub mod movie;
pub mod plan;
pub mod saved_work;
pub mod scope;
pub mod shared_film;
pub mod source;
mod spec;
pub mod visit;
