//! The tree that kernels/light/tree.h descends to choose a light.

use glam::Vec3;

use crate::kernel::layout::{LIGHT_LEAF, LightCluster, NONE};
use crate::pack::geometry::bvh::Bounds;

const BINS: usize = 8;

/// What the tree needs to know of a light.
#[derive(Clone, Copy)]
pub struct Emitter {
    pub light: u32,
    pub bounds: Bounds,
    /// The way that it faces, or zero if it also shines backwards.
    pub facing: Vec3,
    /// Its intensity in its brightest direction.
    pub power: f32,
    /// Whether it has `LIGHT_SHOWN`.
    pub is_shown: bool,
    /// As `LightCluster::beam`.
    pub beam: u8,
}

pub struct LightTree {
    /// As `Lighting::tree_root`.
    pub root: u32,
    pub clusters: Vec<LightCluster>,
    /// Each light, and its `Light::trail`.
    pub trails: Vec<(u32, u32)>,
}

pub fn build(mut emitters: Vec<Emitter>) -> LightTree {
    let mut tree = LightTree { root: NONE, clusters: Vec::new(), trails: Vec::new() };
    if !emitters.is_empty() {
        tree.root = grow(&mut emitters, 0, 0, &mut tree);
    }
    if emitters.len() == 1 {
        tree.clusters.push(LightCluster { next: tree.root, ..cluster_of(&emitters) });
    }
    tree
}

/// Returns what `LightCluster::next` should be for these emitters.
fn grow(emitters: &mut [Emitter], trail: u32, depth: u32, tree: &mut LightTree) -> u32 {
    if let [only] = emitters {
        tree.trails.push((only.light, trail));
        return only.light | LIGHT_LEAF;
    }
    // A trail has 32 turns, so once they only just suffice, the rest is halved.
    let has_turns_to_spare = depth + emitters.len().next_power_of_two().ilog2() < u32::BITS;
    let middle = has_turns_to_spare.then(|| partition(emitters)).flatten().unwrap_or(emitters.len() / 2);
    let fork = tree.clusters.len();
    let (first, second) = emitters.split_at_mut(middle);
    tree.clusters.extend([cluster_of(first), cluster_of(second)]);
    tree.clusters[fork].next = grow(first, trail, depth + 1, tree);
    tree.clusters[fork + 1].next = grow(second, trail | 1 << depth, depth + 1, tree);
    fork as u32
}

#[derive(Clone, Copy)]
struct Extent {
    places: Bounds,
    facings: Bounds,
    power: f32,
}

impl Extent {
    const EMPTY: Self = Self { places: Bounds::EMPTY, facings: Bounds::EMPTY, power: 0.0 };

    fn of(emitter: &Emitter) -> Self {
        Self { places: emitter.bounds, facings: Bounds::point(emitter.facing), power: emitter.power }
    }

    fn union(self, other: Self) -> Self {
        let (places, facings) = (self.places.union(other.places), self.facings.union(other.facings));
        Self { places, facings, power: self.power + other.power }
    }

    /// How much light a cluster describes loosely.
    fn cost(&self) -> f32 {
        self.power * self.places.size().length_squared() * (1.0 + self.facings.size().length())
    }
}

/// Divides by place or by facing, whichever is cheapest, and says how many come first. `None` if all are alike.
fn partition(emitters: &mut [Emitter]) -> Option<usize> {
    let all = emitters.iter().map(Extent::of).fold(Extent::EMPTY, Extent::union);
    let bin_of = |emitter: &Emitter, axis: usize| {
        let (value, range) =
            if axis < 3 { (emitter.bounds.centre(), all.places) } else { (emitter.facing, all.facings) };
        let share = (value - range.least())[axis % 3] / range.size()[axis % 3];
        ((share * BINS as f32) as usize).min(BINS - 1)
    };
    let mut best: Option<(f32, usize, usize)> = None;
    for axis in 0..6 {
        let mut bins = [Extent::EMPTY; BINS];
        for emitter in emitters.iter() {
            let bin = &mut bins[bin_of(emitter, axis)];
            *bin = bin.union(Extent::of(emitter));
        }
        for middle in (1..BINS).filter(|&middle| !bins[middle].places.is_empty()) {
            let [first, second] =
                [&bins[..middle], &bins[middle..]].map(|side| side.iter().copied().fold(Extent::EMPTY, Extent::union));
            let cost = first.cost() + second.cost();
            if !first.places.is_empty() && best.is_none_or(|best| cost < best.0) {
                best = Some((cost, axis, middle));
            }
        }
    }
    let (_, axis, middle) = best?;
    emitters.sort_by_key(|emitter| bin_of(emitter, axis) >= middle);
    Some(emitters.partition_point(|emitter| bin_of(emitter, axis) < middle))
}

fn cluster_of(emitters: &[Emitter]) -> LightCluster {
    let all = emitters.iter().map(Extent::of).fold(Extent::EMPTY, Extent::union);
    let axis = all.facings.centre().normalize_or(Vec3::Z);
    let cosine = |emitter: &Emitter| if emitter.facing == Vec3::ZERO { -1.0 } else { emitter.facing.dot(axis) };
    let spread = emitters.iter().map(cosine).fold(1.0, f32::min).max(-1.0);
    LightCluster {
        centre: all.places.centre().to_array(),
        radius: all.places.size().length() / 2.0,
        axis: axis.to_array(),
        spread,
        power: all.power,
        next: NONE,
        spread_sine: (1.0 - spread * spread).sqrt(),
        has_shown: emitters.iter().any(|emitter| emitter.is_shown).into(),
        beam: emitters.iter().map(|emitter| emitter.beam).min().unwrap_or(0),
        link: 0,
    }
}
