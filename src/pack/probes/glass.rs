//! Finding out, before a frame is rendered, whether its glass will be dark for want of bounces.

use crate::kernel::layout::FEATURE_TRANSMISSION;
use crate::pack::Pack;

/// A grid of this many paths each way is traced, in a few milliseconds.
const PROBES: u32 = 32;

/// The share of a white picture that would be missing because limits on bounces end paths at glass.
pub fn share_lost_in_glass(pack: &Pack) -> f32 {
    if pack.frame.features & FEATURE_TRANSMISSION == 0 {
        return 0.0;
    }
    let (scene, frame) = (pack.on_host(), &pack.frame);
    let along = |index: u32, side: u32| (2 * index + 1) * side / (2 * PROBES);
    let lost = |index| scene.lost_in_glass(along(index % PROBES, frame.width), along(index / PROBES, frame.height));
    // Roulette can give a rare path a weight that would pass for many.
    (0..PROBES * PROBES).map(|index| lost(index).min(1.0)).sum::<f32>() / (PROBES * PROBES) as f32
}
