//! Which of a pinned scene's samples are rendered, and the hash of their sums.

use crate::film::{Rect, SampleRange, Unit};
use crate::kernel::pixel_words;
use crate::pack::Pack;

/// Every scene is rendered in these two ranges, since a kernel treats the one that starts at 0 differently.
const ROUNDS: [SampleRange; 2] = [SampleRange { start: 0, end: 5 }, SampleRange { start: 5, end: 16 }];
/// It divides no scene's width, so units differ in shape.
const UNIT_WIDTH: u32 = 13;

/// The work whose results are hashed.
pub fn units(pack: &Pack) -> Vec<Unit> {
    let (width, height) = (pack.frame.width, pack.frame.height);
    let strip = move |x| Rect { x, y: 0, width: UNIT_WIDTH.min(width - x), height };
    let strips = (0..width).step_by(UNIT_WIDTH as usize).map(strip);
    ROUNDS.into_iter().flat_map(|samples| strips.clone().map(move |rect| Unit { rect, samples })).collect()
}

/// Of the results of [`units`], one after another.
pub fn hash(sums: &[u64]) -> String {
    let bytes: Vec<u8> = sums.iter().flat_map(|word| word.to_le_bytes()).collect();
    blake3::hash(&bytes).to_hex()[..16].to_owned()
}

/// The results of `units` from the kernels' CPU build, in this process.
pub fn render_on_host(pack: &Pack, units: &[Unit]) -> Vec<u64> {
    let scene = pack.on_host();
    let guide = scene.train(&|| ());
    let render = |&unit: &Unit| {
        let mut sums = vec![0; unit.rect.pixels() * pixel_words(&pack.frame)];
        scene.render(&guide, unit, 0, bytemuck::Zeroable::zeroed(), &mut sums);
        sums
    };
    units.iter().flat_map(render).collect()
}
