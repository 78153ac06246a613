//! Where to divide a set of primitives, by the surface area heuristic: between them, or through them.
//!
//! Stich, Friedrich and Dietrich, "Spatial Splits in Bounding Volume Hierarchies", 2009.

use glam::Vec3;
use rayon::prelude::*;

use super::Bounds;

const BINS: usize = 32;
const SPATIAL_BINS: usize = 16;
/// Sets are binned in parallel, in pieces of this size.
const PIECE: usize = 1 << 14;

/// The part of a primitive that lies in a box.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub bounds: Bounds,
    pub primitive: u32,
}

#[derive(Clone, Copy)]
struct Bin {
    bounds: Bounds,
    entering: u32,
    leaving: u32,
}

type Bins<const N: usize> = [[Bin; N]; 3];

/// Equal steps along each axis of a box.
#[derive(Clone, Copy)]
struct Grid {
    origin: Vec3,
    per_unit: Vec3,
    bins: usize,
}

impl Grid {
    fn over(bounds: Bounds, bins: usize) -> Self {
        let per_unit = bounds.size().map(|size| if size > 1e-30 { bins as f32 / size } else { 0.0 });
        Self { origin: bounds.least(), per_unit, bins }
    }

    #[inline(always)]
    fn bin(&self, axis: usize, place: f32) -> usize {
        (((place - self.origin[axis]) * self.per_unit[axis]) as u32 as usize).min(self.bins - 1)
    }

    fn plane(&self, axis: usize, bin: usize) -> f32 {
        self.origin[axis] + bin as f32 / self.per_unit[axis]
    }
}

#[derive(Clone, Copy)]
pub struct Split {
    pub cost: f32,
    pub bounds: [Bounds; 2],
    pub counts: [usize; 2],
    grid: Grid,
    axis: usize,
    /// The first bin on the upper side.
    bin: usize,
}

fn fill_bins<const N: usize>(references: &[Reference], add: &(impl Fn(&mut Bins<N>, &Reference) + Sync)) -> Bins<N> {
    if references.len() > PIECE {
        let (first, second) = references.split_at(references.len() / 2);
        let (mut bins, others) = rayon::join(|| fill_bins(first, add), || fill_bins(second, add));
        for (bin, other) in bins.as_flattened_mut().iter_mut().zip(others.as_flattened()) {
            bin.bounds = bin.bounds.union(other.bounds);
            bin.entering += other.entering;
            bin.leaving += other.leaving;
        }
        return bins;
    }
    let mut bins = [[Bin { bounds: Bounds::EMPTY, entering: 0, leaving: 0 }; N]; 3];
    references.iter().for_each(|reference| add(&mut bins, reference));
    bins
}

fn cheapest<const N: usize>(bins: &Bins<N>, grid: Grid) -> Option<Split> {
    let mut best: Option<Split> = None;
    let mut above = [(Bounds::EMPTY, 0); N];
    for (axis, bins) in bins.iter().enumerate() {
        let mut side = (Bounds::EMPTY, 0);
        for bin in (1..grid.bins).rev() {
            side = (side.0.union(bins[bin].bounds), side.1 + bins[bin].leaving as usize);
            above[bin] = side;
        }
        let mut below = (Bounds::EMPTY, 0);
        for bin in 1..grid.bins {
            below = (below.0.union(bins[bin - 1].bounds), below.1 + bins[bin - 1].entering as usize);
            let above = above[bin];
            let cost = below.0.area() * below.1 as f32 + above.0.area() * above.1 as f32;
            if below.1 > 0 && above.1 > 0 && best.as_ref().is_none_or(|best| cost < best.cost) {
                best = Some(Split { cost, bounds: [below.0, above.0], counts: [below.1, above.1], grid, axis, bin });
            }
        }
    }
    best
}

/// `None` where the references' centres coincide.
pub fn between(references: &[Reference]) -> Option<Split> {
    fn binned<const N: usize>(references: &[Reference], centres: Bounds) -> Option<Split> {
        let grid = Grid::over(centres, N);
        let bins = fill_bins::<N>(references, &|bins, reference| {
            let centre = reference.bounds.centre();
            for (axis, bins) in bins.iter_mut().enumerate() {
                let bin = &mut bins[grid.bin(axis, centre[axis])];
                bin.bounds = bin.bounds.union(reference.bounds);
                bin.entering += 1;
                bin.leaving += 1;
            }
        });
        cheapest(&bins, grid)
    }
    let centres = |piece: &[Reference]| Bounds::around(piece.iter().map(|reference| reference.bounds.centre()));
    match references.len() {
        ..=16 => binned::<8>(references, centres(references)),
        17..=PIECE => binned::<BINS>(references, centres(references)),
        _ => binned::<BINS>(
            references,
            references.par_chunks(PIECE).map(centres).reduce(|| Bounds::EMPTY, Bounds::union),
        ),
    }
}

pub fn through(references: &[Reference], bounds: Bounds, triangles: &[[Vec3; 3]]) -> Option<Split> {
    let grid = Grid::over(bounds, references.len().clamp(4, SPATIAL_BINS));
    let bins = fill_bins::<SPATIAL_BINS>(references, &|bins, reference| {
        for (axis, bins) in bins.iter_mut().enumerate() {
            let mut rest = reference.bounds;
            let (first, last) = (grid.bin(axis, rest.lower[axis]), grid.bin(axis, rest.upper[axis]));
            for (bin, slot) in bins.iter_mut().enumerate().take(last).skip(first) {
                let [below, above] =
                    cut(&triangles[reference.primitive as usize], rest, axis, grid.plane(axis, bin + 1));
                slot.bounds = slot.bounds.union(below);
                rest = above;
            }
            bins[last].bounds = bins[last].bounds.union(rest);
            bins[first].entering += 1;
            bins[last].leaving += 1;
        }
    });
    cheapest(&bins, grid)
}

/// Boxes around what lies of a triangle within `bounds`, on each side of a plane.
fn cut(triangle: &[Vec3; 3], bounds: Bounds, axis: usize, plane: f32) -> [Bounds; 2] {
    // With the axis known, every box stays in a register.
    [cut_along::<0>, cut_along::<1>, cut_along::<2>][axis](triangle, bounds, plane)
}

fn cut_along<const AXIS: usize>(triangle: &[Vec3; 3], bounds: Bounds, plane: f32) -> [Bounds; 2] {
    let [a, b, c] = [triangle[0][AXIS] > plane, triangle[1][AXIS] > plane, triangle[2][AXIS] > plane];
    // The corner that has a side to itself, if any has.
    let lone = usize::from(a != b) * usize::from(a == c) + 2 * usize::from(a == b);
    let (apex, next, last) = (triangle[lone], triangle[(lone + 1) % 3], triangle[(lone + 2) % 3]);
    let crossing = |to: Vec3| {
        let point = apex + (to - apex) * ((plane - apex[AXIS]) / (to[AXIS] - apex[AXIS]));
        let rounding = (apex.abs() + to.abs()) * (2.0 * f32::EPSILON);
        let mut crossing = Bounds::point(point - rounding).union(Bounds::point(point + rounding));
        (crossing.lower[AXIS], crossing.upper[AXIS]) = (plane, plane);
        crossing
    };
    let (tip, base) = (Bounds::point(apex), Bounds::point(next).union(Bounds::point(last)));
    let (tip, base) = if a == b && b == c {
        (tip.union(base), Bounds::EMPTY)
    } else {
        let seam = crossing(next).union(crossing(last));
        (tip.union(seam), base.union(seam))
    };
    let clip = |side: Bounds| Some(side.intersection(bounds)).filter(|side| !side.is_empty()).unwrap_or(Bounds::EMPTY);
    if apex[AXIS] > plane { [clip(base), clip(tip)] } else { [clip(tip), clip(base)] }
}

impl Split {
    /// For a split from `between`: moves the lower side's references to the front.
    pub fn partition(&self, references: &mut [Reference]) {
        let mut below = 0;
        for index in 0..references.len() {
            let is_below = self.grid.bin(self.axis, references[index].bounds.centre()[self.axis]) < self.bin;
            references.swap(index, below);
            below += usize::from(is_below);
        }
    }

    /// For a split from `through`. A triangle stays whole where that is cheaper than cutting it.
    pub fn divide(&self, references: &[Reference], triangles: &[[Vec3; 3]]) -> [Vec<Reference>; 2] {
        let mut sides = self.counts.map(Vec::with_capacity);
        let (mut bounds, mut counts) = (self.bounds, self.counts.map(|count| count as f32));
        for &reference in references {
            let whole = reference.bounds;
            if self.grid.bin(self.axis, whole.upper[self.axis]) < self.bin {
                sides[0].push(reference);
            } else if self.grid.bin(self.axis, whole.lower[self.axis]) >= self.bin {
                sides[1].push(reference);
            } else {
                let extra_cost = |side: usize| {
                    (bounds[side].union(whole).area() - bounds[side].area()) * counts[side] - bounds[1 - side].area()
                };
                let side = usize::from(extra_cost(1) < extra_cost(0));
                if extra_cost(side) < 0.0 {
                    bounds[side] = bounds[side].union(whole);
                    counts[1 - side] -= 1.0;
                    sides[side].push(reference);
                    continue;
                }
                let plane = self.grid.plane(self.axis, self.bin);
                let parts = cut(&triangles[reference.primitive as usize], whole, self.axis, plane);
                for (side, bounds) in sides.iter_mut().zip(parts).filter(|(_, part)| !part.is_empty()) {
                    side.push(Reference { bounds, ..reference });
                }
            }
        }
        sides
    }
}
