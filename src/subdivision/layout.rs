//! Splits each face into small tiles, and numbers their points.
//!
//! Every line, be it an edge of the cage or a split, is cut once, and the tiles on both sides name the same points.
//! That is why there are no cracks. A layout is about a tenth of the size of its triangles, and counts them exactly.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Vec2;
use rayon::prelude::*;

use super::segments::{Cutter, MOST_EVEN, Rate};
use super::surface::{Face, Surface, UNIT_SQUARE};

pub struct Layout {
    pub faces: Vec<FaceLayout>,
    pub points: usize,
    pub triangles: usize,
}

#[derive(Default)]
pub struct FaceLayout {
    pub tiles: Vec<Tile>,
    knots: Vec<Knot>,
    /// Where the points that no other face has begin.
    pub first_point: u32,
    points: u32,
}

/// A point on the side of a tile.
#[derive(Clone, Copy)]
pub struct Knot {
    pub uv: Vec2,
    index: u32,
    /// If so, the index counts from the face's first point.
    is_own: bool,
}

/// Knots from one corner of a tile to the next, both included.
#[derive(Clone, Copy)]
pub struct Side {
    first: u32,
    last: u32,
}

/// A quad on a patch, with an even grid inside it.
pub struct Tile {
    pub patch: u32,
    /// Anticlockwise.
    pub sides: [Side; 4],
    /// Of the grid, from the face's first point.
    pub first_point: u32,
}

impl Side {
    pub fn segments(self) -> usize {
        self.first.abs_diff(self.last) as usize
    }

    fn at(self, step: usize) -> u32 {
        if self.first < self.last { self.first + step as u32 } else { self.first - step as u32 }
    }

    fn reversed(self) -> Side {
        Side { first: self.last, last: self.first }
    }
}

impl Tile {
    /// The cells along the first side and along the second.
    pub fn grid(&self) -> [usize; 2] {
        let [a, b, c, d] = self.sides.map(Side::segments);
        [a.max(c), b.max(d)]
    }

    fn inner_points(&self) -> usize {
        let [columns, rows] = self.grid();
        (columns - 1) * (rows - 1)
    }

    pub fn triangles(&self) -> usize {
        self.sides.map(Side::segments).iter().sum::<usize>() + 2 * self.inner_points() - 2
    }
}

impl FaceLayout {
    /// The place and the point, `step` segments along a side.
    pub fn knot(&self, side: Side, step: usize) -> (Vec2, u32) {
        let knot = self.knots[side.at(step) as usize];
        (knot.uv, knot.index + if knot.is_own { self.first_point } else { 0 })
    }
}

/// Whether it runs out depends only on the total, and so not on the order in which threads spend it.
struct Budget {
    spent: AtomicUsize,
    most: usize,
}

impl Budget {
    fn new(most: usize) -> Budget {
        Budget { spent: AtomicUsize::new(0), most }
    }

    fn spend(&self, count: usize) -> Option<()> {
        (self.spent.fetch_add(count, Ordering::Relaxed).saturating_add(count) <= self.most).then_some(())
    }
}

/// The points of the cage's corners and edges, which faces share.
struct Shared {
    /// By point of the cage.
    corner_points: Vec<u32>,
    /// By edge: the fractions at which it is cut, as its first corner runs, and the point of the first cut.
    edges: Vec<(Vec<f32>, u32)>,
    points: usize,
}

impl Shared {
    fn new(surface: &Surface, cutter: &Cutter, most_triangles: usize) -> Option<Shared> {
        let (topology, cage) = (surface.topology, surface.topology.cage);
        // The patches of a face that is not a quad meet in the middles of its edges.
        let mut is_halved = vec![false; topology.edge_corners.len()];
        let (mut corner_points, mut points) = (vec![u32::MAX; cage.positions.len()], 0);
        for corner in topology.live_corners() {
            let size = cage.face_sizes[topology.corner_faces[corner] as usize];
            is_halved[topology.corner_edges[corner] as usize] |= size != 4;
            corner_points[cage.corner_verts[corner] as usize] = 0;
        }
        for point in corner_points.iter_mut().filter(|point| **point == 0) {
            *point = points as u32;
            points += 1;
        }
        // Each cut adds a triangle at least.
        let budget = Budget::new(most_triangles);
        let cut_face = |index: usize| {
            let corners = topology.corners(index);
            let (mut face, mut edges) = (None, Vec::new());
            for corner in corners.clone().filter(|_| corners.len() >= 3) {
                let edge = topology.corner_edges[corner] as usize;
                if topology.edge_corners[edge] as usize == corner {
                    let face = face.get_or_insert_with(|| surface.face(index));
                    let cuts = cut_edge(cutter, face, corner - corners.start, corners.len(), is_halved[edge]);
                    budget.spend(cuts.len())?;
                    edges.push((edge, cuts));
                }
            }
            Some(edges)
        };
        let by_face: Vec<_> = (0..cage.face_sizes.len()).into_par_iter().map(cut_face).collect::<Option<_>>()?;
        let mut edges = vec![(Vec::new(), 0); is_halved.len()];
        for (edge, cuts) in by_face.into_iter().flatten() {
            let first = points as u32;
            points += cuts.len();
            edges[edge] = (cuts, first);
        }
        Some(Shared { corner_points, edges, points })
    }

    /// The fraction of the way and the index of each point from a corner to the next, both included.
    fn along(&self, surface: &Surface, corner: usize) -> Vec<(f32, u32)> {
        let (topology, verts) = (surface.topology, &surface.topology.cage.corner_verts);
        let edge = topology.corner_edges[corner] as usize;
        let (cuts, first) = &self.edges[edge];
        let mut points = Vec::with_capacity(cuts.len() + 2);
        points.push((0.0, self.corner_points[verts[corner] as usize]));
        points.extend(cuts.iter().copied().zip(*first..));
        if verts[corner] != verts[topology.edge_corners[edge] as usize] {
            points[1..].reverse();
            points[1..].iter_mut().for_each(|(t, _)| *t = 1.0 - *t);
        }
        points.push((1.0, self.corner_points[verts[topology.next(corner)] as usize]));
        points
    }
}

fn cut_edge(cutter: &Cutter, face: &mut Face, corner: usize, size: usize, is_halved: bool) -> Vec<f32> {
    let (next, mut cuts) = ((corner + 1) % size, Vec::new());
    if is_halved {
        let halves = if size == 4 {
            let middle = (UNIT_SQUARE[corner] + UNIT_SQUARE[next]) * 0.5;
            [(0, 1.0, [UNIT_SQUARE[corner], middle]), (0, 1.0, [middle, UNIT_SQUARE[next]])]
        } else {
            [(corner, 0.5, [Vec2::ZERO, Vec2::X]), (next, 0.5, [Vec2::Y, Vec2::ZERO])]
        };
        for ((patch, span, line), start) in halves.into_iter().zip([0.0, 0.5]) {
            cutter.cut(face, patch, span, line, &mut |t| cuts.push(start + t * 0.5));
        }
    } else {
        cutter.cut(face, 0, 1.0, [UNIT_SQUARE[corner], UNIT_SQUARE[next]], &mut |t| cuts.push(t));
    }
    cuts.pop();
    cuts
}

struct Splitter<'a> {
    cutter: &'a Cutter<'a>,
    budget: &'a Budget,
    face: Face<'a>,
    /// How much of an edge of the cage a side of a patch is.
    span: f32,
    layout: FaceLayout,
}

impl Splitter<'_> {
    fn add_side(&mut self, knots: impl Iterator<Item = Knot>) -> Side {
        let first = self.layout.knots.len() as u32;
        self.layout.knots.extend(knots);
        Side { first, last: self.layout.knots.len() as u32 - 1 }
    }

    fn add_line(&mut self, patch: usize, from: Knot, to: Knot) -> Side {
        let FaceLayout { knots, points, .. } = &mut self.layout;
        let first = knots.len() as u32;
        knots.push(from);
        self.cutter.cut(&mut self.face, patch, self.span, [from.uv, to.uv], &mut |t| {
            if t < 1.0 {
                knots.push(Knot { uv: from.uv.lerp(to.uv, t), index: *points, is_own: true });
                *points += 1;
            }
        });
        knots.push(to);
        Side { first, last: knots.len() as u32 - 1 }
    }

    fn knot(&self, index: u32) -> Knot {
        self.layout.knots[index as usize]
    }

    fn add_quad(&mut self, edges: &[Vec<(f32, u32)>]) -> Option<()> {
        let sides = std::array::from_fn(|i| {
            let (from, to) = (UNIT_SQUARE[i], UNIT_SQUARE[(i + 1) % 4]);
            self.add_side(edges[i].iter().map(|&(t, index)| Knot { uv: from.lerp(to, t), index, is_own: false }))
        });
        self.split(0, sides)
    }

    fn add_polygon(&mut self, edges: &[Vec<(f32, u32)>]) -> Option<()> {
        let centre = Knot { uv: Vec2::ONE, index: 0, is_own: true };
        self.layout.points = 1;
        let mut halves_and_spokes = Vec::new();
        for (patch, edge) in edges.iter().enumerate() {
            let knot = |uv, index| Knot { uv, index, is_own: false };
            let near = edge.iter().filter(|it| it.0 <= 0.5).map(|&(t, index)| knot(Vec2::X * (2.0 * t), index));
            let half = self.add_side(near);
            halves_and_spokes.push((half, self.add_line(patch, self.knot(half.last), centre)));
        }
        for (patch, &(half, spoke)) in halves_and_spokes.iter().enumerate() {
            let previous = (patch + edges.len() - 1) % edges.len();
            // The patch before has the same spoke, with u and v exchanged.
            let Side { first, last } = halves_and_spokes[previous].1;
            let mirrored = |knot: Knot| Knot { uv: Vec2::new(knot.uv.y, knot.uv.x), ..knot };
            let back: Vec<_> = (first..=last).rev().map(|index| mirrored(self.knot(index))).collect();
            let back = self.add_side(back.into_iter());
            let far = edges[previous].iter().filter(|it| it.0 >= 0.5);
            let far =
                self.add_side(far.map(|&(t, index)| Knot { uv: Vec2::Y * (2.0 - 2.0 * t), index, is_own: false }));
            self.split(patch, [half, spoke, back, far])?;
        }
        Some(())
    }

    /// Parts a side of two segments or more at the knot nearest its middle.
    fn halves(&self, side: Side) -> [Side; 2] {
        let middle = (self.knot(side.first).uv + self.knot(side.last).uv) * 0.5;
        let distance = |index: &u32| self.knot(*index).uv.distance_squared(middle);
        let inner = side.first.min(side.last) + 1..side.first.max(side.last);
        let at = inner.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(side.first);
        [Side { first: side.first, last: at }, Side { first: at, last: side.last }]
    }

    fn split(&mut self, patch: usize, sides: [Side; 4]) -> Option<()> {
        let mut pending = vec![sides];
        while let Some(mut sides) = pending.pop() {
            let [u, v] = [0, 1].map(|i| {
                let (a, b) = (sides[i].segments(), sides[i + 2].segments());
                if a.min(b) >= 2 { a.max(b) } else { 0 }
            });
            if u.max(v) <= MOST_EVEN {
                let tile = Tile { patch: patch as u32, sides, first_point: self.layout.points };
                self.budget.spend(tile.triangles())?;
                self.layout.points += tile.inner_points() as u32;
                self.layout.tiles.push(tile);
                continue;
            }
            // The halves are turned back, so that the diagonals of all grids run the same way.
            let turn = usize::from(v > u);
            sides.rotate_left(turn);
            let ([low_left, low_right], [high_right, high_left]) = (self.halves(sides[0]), self.halves(sides[2]));
            let line = self.add_line(patch, self.knot(low_left.last), self.knot(high_left.first));
            for mut half in [[low_right, sides[1], high_right, line.reversed()], [low_left, line, high_left, sides[3]]]
            {
                half.rotate_right(turn);
                pending.push(half);
            }
        }
        Some(())
    }
}

impl Layout {
    /// Gives up as soon as there are too many triangles.
    pub fn new(surface: &Surface, rate: &Rate, coarsening: u32, most_triangles: usize) -> Option<Layout> {
        let (cutter, budget) = (&Cutter::new(rate, coarsening), &Budget::new(most_triangles));
        let shared = Shared::new(surface, cutter, most_triangles)?;
        let lay_out = |face: usize| {
            let corners = surface.topology.corners(face);
            if corners.len() < 3 {
                return Some(FaceLayout::default());
            }
            let edges: Vec<_> = corners.map(|corner| shared.along(surface, corner)).collect();
            let span = if edges.len() == 4 { 1.0 } else { 0.5 };
            let mut splitter = Splitter { cutter, budget, face: surface.face(face), span, layout: Default::default() };
            if edges.len() == 4 { splitter.add_quad(&edges) } else { splitter.add_polygon(&edges) }?;
            splitter.layout.tiles.shrink_to_fit();
            splitter.layout.knots.shrink_to_fit();
            Some(splitter.layout)
        };
        let faces = (0..surface.topology.cage.face_sizes.len()).into_par_iter();
        let mut faces: Vec<_> = faces.map(lay_out).collect::<Option<_>>()?;
        let mut points = shared.points;
        for face in &mut faces {
            face.first_point = points as u32;
            points += face.points as usize;
        }
        Some(Layout { faces, points, triangles: budget.spent.load(Ordering::Relaxed) })
    }
}

/// How many triangles a rate makes, from the finest layout that is cheap. Each level has four times as many.
pub fn estimate(surface: &Surface, rate: &Rate) -> u64 {
    let count = |coarsening, most| Some(Layout::new(surface, rate, coarsening, most)?.triangles);
    // No rate makes fewer than this, so it is not scaled up.
    let fewest = count(16, usize::MAX).unwrap_or(0);
    let mut estimate = fewest as u64;
    for coarsening in [12, 10, 8, 6, 4, 2, 0] {
        let Some(found) = count(coarsening, 2 * fewest + 1_000_000) else { break };
        estimate = fewest as u64 + ((found.saturating_sub(fewest) as u64) << (2 * coarsening));
    }
    estimate
}
