//! Measuring and testing devices, with no coordinator in the way.

mod bare;
mod burn_in;
mod noise;

pub use bare::Bare;
pub use burn_in::{Verdict, burn_in};

use std::error::Error;

use crate::pinned::pack_first_frame;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;
