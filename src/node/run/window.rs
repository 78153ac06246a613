//! How far the feeder works ahead of the devices.

use std::time::Duration;

use rustix::process::{Resource, getrlimit};

use crate::film::Block;
use crate::kernel::SLOT_COUNT;
use crate::worker::MAX_IN_FLIGHT;

/// Frames that are prepared or being written, beside those in launches. A small frame is written by one thread, which also
/// waits for the disk, so a large host needs more.
const SPARE_FRAMES: usize = 12;
const SPARE_FRAMES_PER_CORE: usize = 2;
const FILM_BYTES: u64 = 2 << 30;
/// File descriptors of one frame: a buffer in each slot of its pack, its lock, and the files being written.
const FRAME_DESCRIPTORS: u64 = SLOT_COUNT as u64 + 4;
const OTHER_DESCRIPTORS: u64 = 64;

/// A frame is prepared when those before it have this much work left. No earlier, or it would be locked against
/// another run that could start on it now.
pub fn lead(last_preparation: Duration) -> Duration {
    Duration::from_millis(300) + 2 * last_preparation
}

pub fn descriptor_limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// Never under two, so that one frame is written while the next renders.
pub fn most_open_frames(film_blocks: u64, workers: usize, cores: usize, descriptors: u64) -> usize {
    let useful = (MAX_IN_FLIGHT * workers + SPARE_FRAMES.max(SPARE_FRAMES_PER_CORE * cores)) as u64;
    let by_memory = FILM_BYTES / (film_blocks * size_of::<Block>() as u64);
    // Each worker has its socket, and the pack of its known-good unit.
    let by_descriptors =
        (descriptors.saturating_sub(OTHER_DESCRIPTORS) / FRAME_DESCRIPTORS).saturating_sub(workers as u64);
    useful.min(by_memory).min(by_descriptors).max(2) as usize
}
