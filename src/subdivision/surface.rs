//! The limit surface of three numbers, at any place on any face.
//!
//! A quad is one patch, and another face has one for each corner. A patch is subdivided, only where it is asked about,
//! until the part in question is bicubic.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::cage::{Cage, INFINITELY_SHARP, Scheme};
use super::ring::{Ring, Spoke};
use super::topology::{Joints, Topology};

/// Every finite crease has worn off by then, and what is still irregular is a thousandth of the face across.
const DEEPEST: u32 = 10;

pub const UNIT_SQUARE: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];

pub struct Surface<'a> {
    pub topology: &'a Topology<'a>,
    /// Without them it is bilinear.
    joints: Option<&'a Joints>,
    /// By corner.
    values: Vec<Vec3>,
    centroids: Vec<Vec3>,
}

impl<'a> Surface<'a> {
    pub fn new(topology: &'a Topology, joints: Option<&'a Joints>, values: Vec<Vec3>) -> Self {
        let mean = |values: &[Vec3]| values.iter().sum::<Vec3>() / values.len() as f32;
        let faces = (0..topology.cage.face_sizes.len()).into_par_iter();
        let centroids = faces.map(|face| mean(&values[topology.corners(face)])).collect();
        Surface { topology, joints: joints.filter(|_| topology.cage.scheme == Scheme::CatmullClark), values, centroids }
    }

    pub fn of_positions(cage: &Cage, topology: &'a Topology) -> Self {
        let values = cage.corner_verts.iter().map(|&point| cage.positions[point as usize]).collect();
        Surface::new(topology, Some(&topology.joints), values)
    }

    fn ring(&self, joints: &Joints, corner: usize) -> Ring {
        let (topology, centre) = (self.topology, self.values[corner]);
        let mut has_only_quads = true;
        let mut spoke = |corner: usize| {
            let face = topology.corner_faces[corner] as usize;
            has_only_quads &= topology.cage.face_sizes[face] == 4;
            let crease = topology.edge_sharpness[topology.corner_edges[corner] as usize];
            let sharpness = if joints.twin(corner).is_some() { crease } else { INFINITELY_SHARP };
            Spoke { end: self.values[topology.next(corner)], sharpness, face: self.centroids[face] }
        };
        let (mut spokes, mut at) = (Vec::with_capacity(4), corner);
        loop {
            spokes.push(spoke(at));
            let back = topology.previous(at);
            at = joints.twin(back).unwrap_or_else(|| {
                spokes.push(Spoke { end: self.values[back], sharpness: INFINITELY_SHARP, face: centre });
                let mut first = corner;
                while let Some(twin) = joints.twin(first) {
                    first = topology.next(twin);
                }
                first
            });
            if at == corner {
                break;
            }
        }
        // A face that doubles back on itself is its own neighbour.
        if let [only] = spokes[..] {
            spokes.push(only);
        }
        Ring { centre, sharpness: joints.sharpness[corner], spokes, has_only_quads }
    }

    pub fn face(&self, face: usize) -> Face<'_> {
        let corners = self.topology.corners(face);
        let Some(joints) = self.joints else {
            return Face::Bilinear { corners: &self.values[corners], centroid: self.centroids[face] };
        };
        let rings: Vec<_> = corners.map(|corner| self.ring(joints, corner)).collect();
        if rings.len() == 4 {
            Face::Quad(Patch::new(Vec3::ZERO, rings))
        } else {
            Face::Polygon { split: Split::new(&rings), latest: None }
        }
    }
}

pub enum Face<'a> {
    Bilinear { corners: &'a [Vec3], centroid: Vec3 },
    Quad(Box<Patch>),
    Polygon { split: Split, latest: Option<(usize, Box<Patch>)> },
}

impl Face<'_> {
    pub fn value(&mut self, patch: usize, uv: Vec2) -> Vec3 {
        self.evaluate::<false>(patch, uv).0
    }

    /// The value and, if it is asked for, a unit normal, which is zero where there is no area.
    ///
    /// The patch of a corner has that corner at (0, 0), the middle of its edge at (1, 0), and the centre at (1, 1).
    pub fn evaluate<const WITH_NORMAL: bool>(&mut self, patch: usize, uv: Vec2) -> (Vec3, Vec3) {
        match self {
            Face::Bilinear { corners, centroid } => {
                let middle = |step: usize| (corners[patch] + corners[(patch + step) % corners.len()]) * 0.5;
                let [a, b, c, d] = match **corners {
                    [a, b, c, d] => [a, b, c, d],
                    _ => [corners[patch], middle(1), *centroid, middle(corners.len() - 1)],
                };
                let (low, high) = (a + (b - a) * uv.x, d + (c - d) * uv.x);
                let normal = || unit_normal((b - a).lerp(c - d, uv.y), high - low, [a, b, c, d]);
                (low + (high - low) * uv.y, if WITH_NORMAL { normal() } else { Vec3::ZERO })
            }
            Face::Quad(whole) => whole.evaluate::<WITH_NORMAL>(uv, 0),
            Face::Polygon { split, latest } => {
                latest.take_if(|(corner, _)| *corner != patch);
                let (_, child) = latest.get_or_insert_with(|| (patch, split.child(Vec3::ZERO, patch)));
                child.evaluate::<WITH_NORMAL>(uv, 1)
            }
        }
    }
}

/// Where the tangents are parallel, as at a rounded corner of a boundary, the quad's own normal serves.
fn unit_normal(du: Vec3, dv: Vec3, [a, b, c, d]: [Vec3; 4]) -> Vec3 {
    let normal = du.normalize_or_zero().cross(dv.normalize_or_zero());
    if normal.length_squared() > 1e-8 {
        normal.normalize()
    } else {
        (c - a).normalize_or_zero().cross((d - b).normalize_or_zero()).normalize_or_zero()
    }
}

/// A face after one step of subdivision.
pub struct Split {
    corners: Vec<Ring>,
    centre: Vec3,
    /// The new point of the face beyond each edge.
    across: Vec<Vec3>,
}

impl Split {
    fn new(rings: &[Ring]) -> Split {
        let across = rings.iter().map(|ring| ring.spokes[ring.spokes.len() - 1].face).collect();
        Split { corners: rings.iter().map(Ring::subdivided).collect(), centre: rings[0].spokes[0].face, across }
    }

    fn child(&self, origin: Vec3, corner: usize) -> Box<Patch> {
        let Split { corners, centre, across } = self;
        let (next, previous) = ((corner + 1) % corners.len(), (corner + corners.len() - 1) % corners.len());
        let rings = vec![
            corners[corner].clone(),
            Ring::of_edge(&corners[corner], &corners[next], *centre, across[corner], true),
            Ring::of_face(corners, *centre, corner),
            Ring::of_edge(&corners[previous], &corners[corner], *centre, across[previous], false),
        ];
        Patch::new(origin, rings)
    }
}

pub struct Patch {
    /// All else is measured from here, so that a small patch keeps the precision of its tangents.
    origin: Vec3,
    rings: Vec<Ring>,
    /// Rows of rising v.
    bezier: [[Vec3; 4]; 4],
    is_regular: bool,
    split: Option<Split>,
    children: [Option<Box<Patch>>; 4],
}

impl Patch {
    fn new(origin: Vec3, mut rings: Vec<Ring>) -> Box<Patch> {
        let shift = rings[0].centre;
        rings.iter_mut().for_each(|ring| ring.translate(-shift));
        let [a, b, c, d] = std::array::from_fn(|corner| rings[corner].bezier_points());
        let bezier =
            [[a[0], a[1], b[2], b[0]], [a[2], a[3], b[3], b[1]], [d[1], d[3], c[3], c[2]], [d[0], d[2], c[1], c[0]]];
        let is_regular = rings.iter().all(Ring::is_regular);
        Box::new(Patch { origin: origin + shift, rings, bezier, is_regular, split: None, children: Default::default() })
    }

    fn evaluate<const WITH_NORMAL: bool>(&mut self, uv: Vec2, depth: u32) -> (Vec3, Vec3) {
        if !self.is_regular && depth < DEEPEST {
            let Vec2 { x: u, y: v } = uv;
            let (corner, from_corner) = match (u > 0.5, v > 0.5) {
                (false, false) => (0, uv),
                (true, false) => (1, Vec2::new(v, 1.0 - u)),
                (true, true) => (2, Vec2::new(1.0 - u, 1.0 - v)),
                (false, true) => (3, Vec2::new(1.0 - v, u)),
            };
            let ring = &self.rings[corner];
            if from_corner != Vec2::ZERO || !(ring.is_smooth() || ring.is_regular()) {
                let split = self.split.get_or_insert_with(|| Split::new(&self.rings));
                let child = self.children[corner].get_or_insert_with(|| split.child(self.origin, corner));
                return child.evaluate::<WITH_NORMAL>(from_corner * 2.0, depth + 1);
            }
        }
        let [a, b, c, d] = &self.bezier;
        let (across, up) = (bernstein(uv.x), bernstein(uv.y));
        let column = [mix(a, across), mix(b, across), mix(c, across), mix(d, across)];
        let value = self.origin + mix(&column, up);
        if !WITH_NORMAL {
            return (value, Vec3::ZERO);
        }
        let slope = bernstein_slope(uv.x);
        let du = mix(&[mix(a, slope), mix(b, slope), mix(c, slope), mix(d, slope)], up);
        (value, unit_normal(du, mix(&column, bernstein_slope(uv.y)), [a[0], a[3], d[3], d[0]]))
    }
}

fn bernstein(t: f32) -> [f32; 4] {
    let s = 1.0 - t;
    [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t]
}

/// A third of the derivative.
fn bernstein_slope(t: f32) -> [f32; 4] {
    let s = 1.0 - t;
    [-s * s, s * (s - 2.0 * t), t * (2.0 * s - t), t * t]
}

/// Written out, as glam's operators are calls in an unoptimised build and this is the inner loop.
fn mix([a, b, c, d]: &[Vec3; 4], [p, q, r, s]: [f32; 4]) -> Vec3 {
    Vec3 {
        x: a.x * p + b.x * q + c.x * r + d.x * s,
        y: a.y * p + b.y * q + c.y * r + d.y * s,
        z: a.z * p + b.z * q + c.z * r + d.z * s,
    }
}
