//! A shape of strands or spheres: its leaves, and the tree over them.
//!
//! A thin diagonal piece fills almost none of its box. So it is given to the builder as several shorter boxes, and the
//! pieces that waste the most get the most. Karras and Aila, "Fast Parallel Construction of High-Quality Bounding Volume
//! Hierarchies", 2013.

use glam::Vec3;
use rayon::prelude::*;

use super::bvh::{Bounds, Reference, Tree};
use crate::export::RoundForm;
use crate::kernel::layout::{self, Triangle};
use crate::scene::{Deformation, Mesh};

/// A shape may have this many more boxes than pieces, or half as many again if that is more.
const SPARE_BOXES: usize = 1 << 21;
const MOST_BOXES_OF_A_PIECE: f32 = 256.0;

/// A round mesh, in its own space, as part of a shape.
pub struct Piece<'a> {
    pub mesh: &'a Mesh,
    pub deformation: Option<&'a Deformation>,
    /// As `Triangle::material`.
    pub flags: u32,
}

/// One primitive.
#[derive(Clone, Copy)]
struct Element<'a> {
    piece: &'a Piece<'a>,
    ends: [usize; 2],
    /// The first primitive of its strand, and its `ROUND_` bits.
    strand: u32,
    bits: u32,
}

impl Element<'_> {
    fn radii(&self) -> [f32; 2] {
        self.ends.map(|end| self.piece.mesh.round.as_ref().map_or(0.0, |round| round.radii[end]))
    }

    /// Of the part between two shares of its length, throughout the exposure.
    fn bounds(&self, shares: [f32; 2]) -> Bounds {
        let radii = self.radii();
        let within = |positions: &[Vec3]| {
            let [from, to] = self.ends.map(|end| positions[end]);
            let ball = |share: f32| {
                let (centre, radius) = (from.lerp(to, share), radii[0] + (radii[1] - radii[0]) * share);
                Bounds::point(centre).grown(radius + from.abs().max(to.abs()) * 4.0 * f32::EPSILON)
            };
            ball(shares[0]).union(ball(shares[1]))
        };
        match self.piece.deformation {
            Some(deformation) => {
                deformation.keys.iter().map(|key| within(&key.positions)).fold(Bounds::EMPTY, Bounds::union)
            }
            None => within(&self.piece.mesh.positions),
        }
    }

    /// The root of the area that cutting it could save, and the number of boxes beyond which little more is saved.
    fn waste(&self) -> (f32, f32) {
        let [from, to] = self.ends.map(|end| self.piece.mesh.positions[end]);
        let (size, radii) = ((to - from).abs(), self.radii());
        let saved = size.dot(Vec3::new(size.y, size.z, size.x));
        let useful = saved / (4.0 * size.element_sum() * radii[0].max(radii[1]));
        (saved.sqrt(), if useful > 1.0 { useful.min(MOST_BOXES_OF_A_PIECE) } else { 1.0 })
    }
}

fn elements<'a>(pieces: &'a [Piece<'a>], first_primitive: u32) -> Vec<Element<'a>> {
    let mut all: Vec<Element> = Vec::with_capacity(pieces.iter().map(|piece| piece.mesh.triangles.len()).sum());
    for piece in pieces {
        let form = match piece.mesh.round.as_ref().map(|round| round.form) {
            Some(RoundForm::Ribbons) => layout::ROUND_RIBBON,
            Some(RoundForm::Tubes) => layout::ROUND_TUBE,
            _ => layout::ROUND_SPHERE,
        };
        let is_cut_off = piece.mesh.round.as_ref().is_some_and(|round| !round.has_round_ends);
        for pieces in piece.mesh.triangles.chunk_by(|before, after| before[1] == after[0]) {
            let strand = first_primitive + all.len() as u32;
            all.extend(pieces.iter().enumerate().map(|(place, &[from, to, _])| {
                let ends = u32::from(place == 0) * layout::ROUND_ROOT
                    + u32::from(place + 1 == pieces.len()) * layout::ROUND_TIP;
                Element {
                    piece,
                    ends: [from as usize, to as usize],
                    strand,
                    bits: if is_cut_off { form | ends } else { form },
                }
            }));
        }
    }
    all
}

fn references(elements: &[Element]) -> Vec<Reference> {
    let wasted: f64 = elements.iter().map(|element| f64::from(element.waste().0)).sum();
    let boxes_per_waste = (SPARE_BOXES.max(elements.len() / 2) as f64 / wasted.max(f64::MIN_POSITIVE)).min(1e30) as f32;
    let cut = |(primitive, element): (usize, &Element)| {
        let (waste, useful) = element.waste();
        let count = if element.radii() == [0.0; 2] { 0 } else { (1.0 + waste * boxes_per_waste).min(useful) as u32 };
        let share = |place: u32| place as f32 / count as f32;
        Vec::from_iter((0..count).map(|place| Reference {
            bounds: element.bounds([share(place), share(place + 1)]),
            primitive: primitive as u32,
        }))
    };
    elements.par_iter().enumerate().with_min_len(4096).flat_map_iter(cut).collect()
}

/// As for triangles.
pub fn build_shape(pieces: &[Piece], first_primitive: u32, tree: Option<Tree>) -> (Tree, Vec<Triangle>) {
    let elements = elements(pieces, first_primitive);
    let tree = tree.unwrap_or_else(|| Tree::over_parts(|| references(&elements)));
    let leaf = |&index: &u32| {
        let element @ Element { piece, ends, strand, bits } = elements[index as usize];
        let ([from, to], radii) = (ends.map(|end| piece.mesh.positions[end]), element.radii());
        Triangle {
            x: [from.x, to.x, radii[0]],
            y: [from.y, to.y, radii[1]],
            z: [from.z, to.z, f32::from_bits(strand)],
            primitive: first_primitive + index,
            material: piece.flags,
            light: layout::LEAF_ROUND + bits,
        }
    };
    let leaves = tree.order.par_iter().with_min_len(4096).map(leaf).collect();
    (tree, leaves)
}
