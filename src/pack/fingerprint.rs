//! What decides a frame's sums. Finished frames are recognised by this, so a key that is added later must leave it
//! unchanged at its default.

use crate::film::Fingerprint;
use crate::job::{Filter, Job};
use crate::kernel::layout;
use crate::scene::Scene;

pub fn fingerprint(scene: &Scene, job: &Job, frame: u32) -> Fingerprint {
    let mut hasher = blake3::Hasher::new_derive_key("tilefarm frame fingerprint 1");
    hasher.update(scene.hash.as_bytes()).update(&job.seconds(frame).to_le_bytes()).update(&job.seed.to_le_bytes());
    for number in [job.resolution.width, job.resolution.height, job.max_bounces, filter_code(job.filter)] {
        hasher.update(&number.to_le_bytes());
    }
    if !job.guiding {
        hasher.update(b"unguided");
    }
    if let Some(threshold) = job.noise_threshold {
        // Noise is judged as it is exposed.
        hasher.update(b"noise threshold").update(&threshold.to_le_bytes()).update(&job.exposure.to_le_bytes());
    }
    if job.crop.is_some() {
        hasher.update(format!("region {};", job.region()).as_bytes());
    }
    super::passes::add_to_fingerprint(job, &mut hasher);
    hasher.finalize().into()
}

/// Each frame of an animation gets its own noise, which a temporal denoiser needs.
pub(super) fn sampler_seed(job: &Job, frame: u32) -> u32 {
    let hash =
        blake3::Hasher::new().update(&job.seed.to_le_bytes()).update(&job.seconds(frame).to_le_bytes()).finalize();
    u32::from_le_bytes(std::array::from_fn(|i| hash.as_bytes()[i]))
}

pub(super) fn filter_code(filter: Filter) -> u32 {
    match filter {
        Filter::Box => layout::FILTER_BOX,
        Filter::Gaussian => layout::FILTER_GAUSSIAN,
        Filter::BlackmanHarris => layout::FILTER_BLACKMAN_HARRIS,
    }
}
