//! Strands and spheres as round primitives. A strand's spline is cut into as many straight pieces as its bends need.

use std::ops::Range;

use super::attributes::to_generated;
use super::knots::Knot;
use super::{Piece, Pieces, Request};
use crate::export::{self, AttributeData, Domain, Frame, MeshData, RoundForm, Rounds};
use crate::scene::error::{Result, ensure};
use crate::scene::exported::hash;
use crate::scene::limits::check_triangles;
use crate::scene::model::mesh::is_in_range;
use crate::scene::{Mesh, Round, TriangleValues};
use crate::shader::MeshAttribute;

/// A piece may stray from the spline by this share of its radius, or else by this share of its segment's length.
const STRAY_BY_RADIUS: f32 = 0.1;
const STRAY_BY_LENGTH: f32 = 0.01;
const MOST_PIECES: u32 = 64;

struct Source<'a> {
    record: &'a export::Mesh,
    rounds: &'a Rounds,
    data: &'a MeshData,
    radii: Vec<f32>,
    /// The points of each strand or sphere.
    members: Vec<Range<usize>>,
}

/// The primitives of one slot.
#[derive(Default)]
struct Cut {
    knots: Vec<Knot>,
    triangles: Vec<[u32; 3]>,
    /// For each triangle, its strand or sphere.
    owners: Vec<u32>,
}

pub fn by_slot(
    frame: &Frame,
    (record, rounds): (&export::Mesh, &Rounds),
    data: &MeshData,
    request: &Request,
    key: &blake3::Hash,
) -> Result<Pieces> {
    let points = data.positions.len();
    let sizes: Vec<u32> = rounds.sizes.as_ref().map_or(Ok(vec![1; points]), |sizes| frame.arrays.read(sizes))?;
    let total = sizes.iter().map(|&size| size as usize).sum::<usize>();
    ensure!(total == points, "its strands have {total} points, and it has {points}; export it again");
    let mut end = 0;
    let members = sizes.iter().map(|&size| (end..end + size as usize, end += size as usize).0).collect();
    let source = Source { record, rounds, data, radii: frame.arrays.read(&rounds.radii)?, members };
    let slots: Vec<u32> = frame.arrays.read_optional(rounds.materials.as_ref())?;

    let (mut cuts, mut out_of_range) = (Vec::from_iter(request.slots.iter().map(|_| Cut::default())), 0);
    for (owner, points) in source.members.iter().enumerate() {
        if !data.positions[points.clone()].iter().all(|&point| is_in_range(point)) {
            out_of_range += 1;
            continue;
        }
        let cut = &mut cuts[slots.get(owner).map_or(0, |&slot| slot as usize).min(request.slots.len() - 1)];
        source.add(points.clone(), cut);
        cut.owners.resize(cut.triangles.len(), owner as u32);
        check_triangles(cut.triangles.len())?;
    }
    let piece = |(slot, cut): (usize, Cut)| {
        let attributes = request.slots[slot].iter().filter_map(|name| source.attribute(name, &cut)).collect();
        let (positions, mut normals): (Vec<_>, Vec<_>) =
            cut.knots.iter().map(|knot| knot.position(&data.positions).into()).unzip();
        if rounds.form == RoundForm::Spheres {
            normals = Vec::new();
        }
        let round = Some(Round {
            form: rounds.form,
            has_round_ends: rounds.form != RoundForm::Ribbons && rounds.pieces == 1,
            radii: cut.knots.iter().map(|knot| knot.radius(&source.radii)).collect(),
        });
        let mesh = Mesh { positions, normals, triangles: cut.triangles, attributes, round, ..Mesh::default() };
        Piece::new(slot, mesh, key, if request.deforms { cut.knots } else { Vec::new() })
    };
    Ok(Pieces { all: cuts.into_iter().enumerate().filter_map(piece).collect(), out_of_range })
}

impl Source<'_> {
    fn add(&self, points: Range<usize>, cut: &mut Cut) {
        let most = self.rounds.pieces.clamp(1, MOST_PIECES);
        let knot = |point: usize, along| Knot {
            point: point as u32,
            has_neighbours: [point > points.start, point + 2 < points.end],
            along,
            is_straight: most == 1,
        };
        if self.rounds.form == RoundForm::Spheres {
            cut.triangles.push([cut.knots.len() as u32; 3]);
            return cut.knots.push(knot(points.start, None));
        }
        let first = cut.knots.len();
        for point in points.start..points.end.saturating_sub(1) {
            let pieces = self.pieces_for(knot(point, Some(0.0))).min(most);
            if pieces > 0 && cut.knots.len() == first {
                cut.knots.push(knot(point, Some(0.0)));
            }
            for piece in 1..=pieces {
                let from = cut.knots.len() as u32 - 1;
                cut.triangles.push([from, from + 1, from]);
                cut.knots.push(knot(point, Some(piece as f32 / pieces as f32)));
            }
        }
    }

    /// A cubic strays from n chords by at most its second derivative over 8 n^2. A segment of no length gets none.
    fn pieces_for(&self, knot: Knot) -> u32 {
        let [a, b, c, d] = knot.controls(&self.data.positions);
        let Some(chord) = (c - b).try_normalize() else { return 0 };
        let bends = [a * 2.0 - b * 5.0 + c * 4.0 - d, d * 2.0 - c * 5.0 + b * 4.0 - a];
        let bend = bends.map(|bend| bend.reject_from_normalized(chord).length());
        let stray = (knot.radius(&self.radii) * STRAY_BY_RADIUS).max(b.distance(c) * STRAY_BY_LENGTH);
        ((bend[0].max(bend[1]) / (8.0 * stray)).sqrt().ceil() as u32).max(1)
    }

    /// How far along its strand each point is.
    fn distances(&self) -> Vec<f32> {
        let mut distances = vec![0.0; self.data.positions.len()];
        for point in self.members.iter().flat_map(|points| points.clone().skip(1)) {
            distances[point] =
                distances[point - 1] + self.data.positions[point].distance(self.data.positions[point - 1]);
        }
        distances
    }

    /// `None` if they lack it.
    fn attribute(&self, name: &MeshAttribute, cut: &Cut) -> Option<TriangleValues> {
        let (is_strand, positions) = (self.rounds.form != RoundForm::Spheres, &self.data.positions);
        let made = |width: usize, is_flat, values: Vec<f32>| {
            let values = values.into_iter().map(|value| if value.is_finite() { value } else { 0.0 }).collect();
            Some(TriangleValues { name: name.clone(), width: width as u32, is_flat, values })
        };
        let by_owner = |width: usize, value: &dyn Fn(usize, usize) -> f32| {
            made(
                width,
                true,
                cut.owners.iter().flat_map(|&owner| (0..width).map(move |part| value(owner as usize, part))).collect(),
            )
        };
        let by_point = |width: usize, value: &dyn Fn(usize, usize) -> f32| {
            if !is_strand {
                return by_owner(width, value);
            }
            let knots = cut.triangles.as_flattened().iter().map(|&vertex| cut.knots[vertex as usize]);
            made(
                width,
                false,
                knots.flat_map(|knot| (0..width).map(move |part| knot.value(|point| value(point, part)))).collect(),
            )
        };
        let stored = |name: Option<&str>| {
            let AttributeData { domain, kind, values, .. } =
                self.data.attributes.iter().find(|it| Some(it.name.as_str()) == name)?;
            let value = |index: usize, part: usize| values[index * kind.width() + part];
            match domain {
                Domain::Point => by_point(kind.width(), &value),
                Domain::Face if is_strand => by_owner(kind.width(), &value),
                _ => None,
            }
        };
        match (name, is_strand) {
            (MeshAttribute::Named(name), _) if name == "position" => by_point(3, &|point, part| positions[point][part]),
            (MeshAttribute::Named(name), _) => stored(Some(name)),
            (MeshAttribute::Uv, _) => stored(self.record.active_uv.as_deref()),
            (MeshAttribute::Color, _) => stored(self.record.default_color.as_deref()),
            (MeshAttribute::Generated, _) => {
                let [scale, shift] = to_generated(self.record);
                by_owner(3, &|owner, part| (positions[self.members[owner].start] * scale + shift)[part])
            }
            (MeshAttribute::Intercept, true) => {
                let mut shares = self.distances();
                for points in self.members.iter().filter(|points| !points.is_empty()) {
                    let length = shares[points.end - 1];
                    shares[points.clone()].iter_mut().for_each(|share| *share /= length);
                }
                by_point(1, &|point, _| shares[point])
            }
            (MeshAttribute::StrandLength, true) => {
                let distances = self.distances();
                by_owner(1, &|owner, _| distances[self.members[owner].end - 1])
            }
            (MeshAttribute::StrandRandom, true) | (MeshAttribute::SphereRandom, false) => {
                by_owner(1, &|owner, _| hash::to_unit(hash::of_words(&[owner as u32, 0])))
            }
            (MeshAttribute::StrandRadius, true) | (MeshAttribute::SphereRadius, false) => {
                by_point(1, &|point, _| self.radii[point])
            }
            (MeshAttribute::SphereCentre, false) => by_point(3, &|point, part| positions[point][part]),
            _ => None,
        }
    }
}
