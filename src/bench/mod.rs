//! Measuring and testing devices, with no coordinator in the way.

mod bare;
mod burn_in;
mod noise;

pub use bare::Bare;
pub use burn_in::{Verdict, burn_in};

use std::error::Error;
use std::sync::Arc;

use crate::job::Job;
use crate::pack::{Pack, Packer};
use crate::scene;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn pack_first_frame(job: &Job) -> Result<Arc<Pack>> {
    let scene = Arc::new(scene::load(job)?);
    Ok(Arc::new(Packer::new(scene, job).pack(job.frames.first())?))
}
