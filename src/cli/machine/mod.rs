//! The commands that set up and test this machine.

pub mod burn_in;
pub mod devices;
pub mod setup;
