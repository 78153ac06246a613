//! Measuring and testing devices, with no coordinator in the way.

mod bare;
mod burn_in;
mod devices;
mod noise;
mod self_check;

pub use bare::Bare;
pub use burn_in::burn_in;
pub use self_check::self_check;
