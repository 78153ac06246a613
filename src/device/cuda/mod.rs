//! The CUDA back end.

mod driver;

pub use driver::DEVICE_UNAVAILABLE;
pub(super) use driver::{NO_DEVICE, STUB_LIBRARY, driver_is_installed, list_gpus};
