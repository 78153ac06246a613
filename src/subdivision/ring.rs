//! A point with the edges and faces round it, which is all that its subdivision and its limit depend on.
//!
//! The rules are those of DeRose, Kass and Truong, "Subdivision Surfaces in Character Animation", 1998.

use std::f32::consts::TAU;

use glam::Vec3;

use super::cage::INFINITELY_SHARP;

/// A boundary is a gap between two infinitely sharp spokes, so no rule reads the face that stands in for it.
#[derive(Clone)]
pub struct Ring {
    pub centre: Vec3,
    pub sharpness: f32,
    /// Anticlockwise, and at least two. The face that is being evaluated lies between the first and the second.
    pub spokes: Vec<Spoke>,
    pub has_only_quads: bool,
}

#[derive(Clone, Copy)]
pub struct Spoke {
    pub end: Vec3,
    pub sharpness: f32,
    /// The centroid of the face between this spoke and the next.
    pub face: Vec3,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Smooth,
    /// With the spokes that it runs along.
    Crease(usize, usize),
    Corner,
}

fn worn(sharpness: f32) -> f32 {
    if sharpness >= INFINITELY_SHARP { sharpness } else { (sharpness - 1.0).max(0.0) }
}

impl Ring {
    /// From the ends of its spokes, each with its sharpness and the far corner of the quad that follows it.
    fn of_quads(centre: Vec3, sharpness: f32, spokes: impl Iterator<Item = (Vec3, f32, Vec3)>) -> Ring {
        let mut spokes: Vec<_> = spokes.map(|(end, sharpness, face)| Spoke { end, sharpness, face }).collect();
        for i in 0..spokes.len() {
            spokes[i].face = (centre + spokes[i].end + spokes[i].face + spokes[(i + 1) % spokes.len()].end) * 0.25;
        }
        Ring { centre, sharpness, spokes, has_only_quads: true }
    }

    fn before(&self, i: usize) -> &Spoke {
        &self.spokes[if i == 0 { self.spokes.len() - 1 } else { i - 1 }]
    }

    fn after(&self, i: usize) -> &Spoke {
        &self.spokes[if i + 1 == self.spokes.len() { 0 } else { i + 1 }]
    }

    /// Counts only what is sharper than `threshold`.
    fn kind(&self, threshold: f32) -> Kind {
        let mut sharp = (0..self.spokes.len()).filter(|&i| self.spokes[i].sharpness > threshold);
        match (sharp.next(), sharp.next(), sharp.next()) {
            _ if self.sharpness > threshold => Kind::Corner,
            (_, None, _) => Kind::Smooth,
            (Some(a), Some(b), None) => Kind::Crease(a, b),
            _ => Kind::Corner,
        }
    }

    fn sharpnesses(&self) -> impl Iterator<Item = f32> {
        self.spokes.iter().map(|spoke| spoke.sharpness).chain([self.sharpness])
    }

    /// The means of the spokes' ends and of the faces, from the centre.
    fn means(&self) -> (Vec3, Vec3) {
        let (mut ends, mut faces) = (Vec3::ZERO, Vec3::ZERO);
        for spoke in &self.spokes {
            ends += spoke.end - self.centre;
            faces += spoke.face - self.centre;
        }
        (ends / self.spokes.len() as f32, faces / self.spokes.len() as f32)
    }

    fn moved_as(&self, kind: Kind) -> Vec3 {
        match kind {
            Kind::Smooth => {
                let (ends, faces) = self.means();
                self.centre + (ends + faces) / self.spokes.len() as f32
            }
            Kind::Crease(a, b) => self.centre * 0.75 + (self.spokes[a].end + self.spokes[b].end) * 0.125,
            Kind::Corner => self.centre,
        }
    }

    pub fn subdivided(&self) -> Ring {
        let (now, next) = (self.kind(0.0), self.kind(1.0));
        let mut centre = self.moved_as(now);
        if now != next {
            let fading = self.sharpnesses().filter(|&it| it > 0.0 && it <= 1.0);
            let (sum, count) = fading.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
            centre = self.moved_as(next).lerp(centre, sum / count);
        }
        let spokes = self.spokes.iter().enumerate().map(|(i, spoke)| {
            let middle = (self.centre + spoke.end) * 0.5;
            let smooth = middle * 0.5 + (self.before(i).face + spoke.face) * 0.25;
            let end = if spoke.sharpness >= 1.0 { middle } else { smooth.lerp(middle, spoke.sharpness) };
            (end, worn(spoke.sharpness), spoke.face)
        });
        Ring::of_quads(centre, worn(self.sharpness), spokes)
    }

    /// The ring of the new point on the edge between two subdivided corners of a face, which are `from` and `to`.
    /// `face` is the face's new point, and `across` that of the face beyond the edge.
    pub fn of_edge(from: &Ring, to: &Ring, face: Vec3, across: Vec3, is_for_from: bool) -> Ring {
        let Spoke { end: centre, sharpness, .. } = from.spokes[0];
        let mut spokes = [
            (to.centre, sharpness, to.spokes[0].end),
            (face, 0.0, from.spokes[1].end),
            (from.centre, sharpness, from.before(0).end),
            (across, 0.0, to.after(1).end),
        ];
        spokes.rotate_left(usize::from(is_for_from));
        Ring::of_quads(centre, 0.0, spokes.into_iter())
    }

    /// The ring of a face's new point, from its subdivided corners, for the child at `corner`.
    pub fn of_face(corners: &[Ring], face: Vec3, corner: usize) -> Ring {
        let around = corners[corner..].iter().chain(&corners[..corner]);
        Ring::of_quads(face, 0.0, around.map(|ring| (ring.spokes[1].end, 0.0, ring.centre)))
    }

    pub fn translate(&mut self, by: Vec3) {
        self.centre += by;
        for spoke in &mut self.spokes {
            spoke.end += by;
            spoke.face += by;
        }
    }

    pub fn is_smooth(&self) -> bool {
        self.sharpnesses().all(|it| it == 0.0)
    }

    /// Whether the face sees a uniform B-spline here, perhaps with a boundary or a corner.
    pub fn is_regular(&self) -> bool {
        if !self.has_only_quads || self.sharpnesses().any(|it| it > 0.0 && it < INFINITELY_SHARP) {
            return false;
        }
        match self.kind(0.0) {
            Kind::Smooth => self.spokes.len() == 4 && self.is_smooth(),
            Kind::Crease(a, b) => (a, b) == (0, 2) || (a, b) == (1, self.spokes.len() - 1),
            Kind::Corner => self.spokes[0].sharpness > 0.0 && self.spokes[1].sharpness > 0.0,
        }
    }

    /// The face's four Bézier points at this corner: the limit, along the first spoke, along the second, and inside.
    /// They are exact if the ring is regular. If it is smooth, the limit and the tangents still are.
    pub fn bezier_points(&self) -> [Vec3; 4] {
        let (centre, valence) = (self.centre, self.spokes.len());
        let limit = match self.kind(0.0) {
            Kind::Smooth => {
                let (ends, faces) = self.means();
                centre + (ends * 2.0 + faces * 4.0) / (valence + 5) as f32
            }
            Kind::Crease(a, b) => (centre * 4.0 + self.spokes[a].end + self.spokes[b].end) / 6.0,
            Kind::Corner => centre,
        };
        let inside =
            |i: usize| (centre * 3.0 + self.spokes[i].end + self.after(i).end + self.spokes[i].face * 4.0) / 9.0;
        let along = |i: usize| {
            if self.spokes[i].sharpness > 0.0 {
                (centre * 2.0 + self.spokes[i].end) / 3.0
            } else if valence != 4 && valence > 2 && self.is_smooth() {
                limit + self.tangent(i) / (9 * valence) as f32
            } else {
                (inside(i) + inside((i + valence - 1) % valence)) * 0.5
            }
        };
        [limit, along(0), along(1), inside(0)]
    }

    /// Along a spoke of a smooth ring: Halstead, Kass and DeRose, "Efficient, Fair Interpolation", 1993.
    fn tangent(&self, along: usize) -> Vec3 {
        let step = TAU / self.spokes.len() as f32;
        let weight = 1.0 + libm::cosf(step) + libm::cosf(step / 2.0) * (18.0 + 2.0 * libm::cosf(step)).sqrt();
        let (mut sum, mut cosine) = (Vec3::ZERO, libm::cosf(step * along as f32));
        for (i, spoke) in self.spokes.iter().enumerate() {
            let next_cosine = libm::cosf(step * (i + 1 - along) as f32);
            let (end, next_end) = (spoke.end - self.centre, self.after(i).end - self.centre);
            let far_corner = (spoke.face - self.centre) * 4.0 - end - next_end;
            sum += end * (weight * cosine) + far_corner * (cosine + next_cosine);
            cosine = next_cosine;
        }
        sum
    }
}
