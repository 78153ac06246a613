//! Cuts a straight line across a patch into segments of the wanted length, halving it until each part is short and
//! even: Fisher and others, "DiagSplit", 2009, with the thresholds of Cycles.

use glam::{Vec2, Vec3};

use super::surface::Face;

/// The most segments that are spaced evenly.
pub const MOST_EVEN: usize = 8;
/// Places on a patch are single floats, which must tell the points apart.
const FINEST_LEVEL: u32 = 16;

pub enum Rate<'a> {
    /// Cuts each edge into 2 to this power. The edges of a face that is not a quad are cut at least once.
    Level(u32),
    /// `edge_length` gives the length wanted near a point in object space. Nothing is finer than `Level(most_level)`.
    Adaptive { edge_length: &'a (dyn Fn(Vec3) -> f32 + Sync), most_level: u32 },
}

pub struct Cutter<'a> {
    edge_length: Option<&'a (dyn Fn(Vec3) -> f32 + Sync)>,
    /// What the wanted lengths are multiplied by.
    stretch: f32,
    /// Along a whole edge of the cage.
    most_segments: f32,
}

impl<'a> Cutter<'a> {
    /// `coarsening` is how many levels coarser than the rate it cuts.
    pub fn new(rate: &Rate<'a>, coarsening: u32) -> Self {
        let (edge_length, level) = match *rate {
            Rate::Level(level) => (None, level),
            Rate::Adaptive { edge_length, most_level } => (Some(edge_length), most_level),
        };
        let most_segments = (1 << level.min(FINEST_LEVEL).saturating_sub(coarsening)) as f32;
        Cutter { edge_length, stretch: (1 << coarsening) as f32, most_segments }
    }

    /// Calls `cut` with each fraction of the way at which a segment ends, in order, and last with 1.
    /// `span` is how much of an edge of the cage a side of the patch is.
    pub fn cut(&self, face: &mut Face, patch: usize, span: f32, [from, to]: [Vec2; 2], cut: &mut impl FnMut(f32)) {
        let most = self.most_segments * span * from.distance(to);
        let Some(edge_length) = self.edge_length else {
            return evenly([0.0, 1.0], most as usize, cut);
        };
        let mut point = |t: f32| face.value(patch, from.lerp(to, t));
        let segments = |a: Vec3, b: Vec3| a.distance(b) / (edge_length((a + b) * 0.5) * self.stretch);
        let ends = [point(0.0), point(1.0)];
        halve([0.0, 1.0], ends, most, &mut point, &segments, cut);
    }
}

fn halve(
    [start, end]: [f32; 2],
    [a, b]: [Vec3; 2],
    most: f32,
    point: &mut impl FnMut(f32) -> Vec3,
    segments: &impl Fn(Vec3, Vec3) -> f32,
    cut: &mut impl FnMut(f32),
) {
    if most < 2.0 {
        return cut(end);
    }
    let half = (start + end) * 0.5;
    let middle = point(half);
    let (first, second) = (segments(a, middle), segments(middle, b));
    // NaN fails both comparisons, and becomes one segment.
    let (needed, if_even) = ((first + second).ceil(), (2.0 * first.max(second)).ceil());
    if if_even - needed > 1.0 || if_even > MOST_EVEN as f32 {
        halve([start, half], [a, middle], most * 0.5, point, segments, cut);
        halve([half, end], [middle, b], most * 0.5, point, segments, cut);
    } else {
        evenly([start, end], (if_even as usize).min(most as usize), cut);
    }
}

fn evenly([start, end]: [f32; 2], count: usize, cut: &mut impl FnMut(f32)) {
    (1..count).for_each(|i| cut(start + (end - start) * (i as f32 / count as f32)));
    cut(end);
}
