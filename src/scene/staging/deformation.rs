//! A mesh's vertices at the keys of an exposure.
//!
//! They hold only what the instance's track cannot. So the boxes of a mesh that travels as it bends stay tight.

use glam::{Affine3A, DVec3, Vec3};
use rayon::prelude::*;

use crate::scene::ContentId;

/// Vertices that differ by less than this share of their coordinates differ only by rounding.
const ROUNDING: f32 = 4e-6;
/// Normals that differ by less than this shade alike.
const SAME_NORMAL: f32 = 1e-3;

/// A mesh's shape at one time.
#[derive(Clone, Debug)]
pub struct Vertices {
    pub positions: Vec<Vec3>,
    /// Empty, or a unit vector for each position.
    pub normals: Vec<Vec3>,
}

#[derive(Debug)]
pub struct Deformation {
    pub id: ContentId,
    /// At least two, evenly spaced from the shutter's opening to its closing, in the space of the instance's track.
    pub keys: Vec<Vertices>,
}

impl Vertices {
    /// `transform` must be invertible.
    pub(super) fn under(&self, transform: Affine3A) -> Vertices {
        let for_normals = transform.matrix3.as_dmat3().inverse().transpose();
        let normal = |normal: &Vec3| (for_normals * normal.as_dvec3()).normalize_or(DVec3::Y).as_vec3();
        Vertices {
            positions: self.positions.iter().map(|&position| transform.transform_point3(position)).collect(),
            normals: self.normals.iter().map(normal).collect(),
        }
    }

    fn middle(&self) -> DVec3 {
        self.positions.iter().map(|position| position.as_dvec3()).sum::<DVec3>() / self.positions.len() as f64
    }

    fn is_halfway(&self, from: &Vertices, to: &Vertices, tolerance: f32) -> bool {
        let mut positions = self.positions.iter().zip(from.positions.iter().zip(&to.positions));
        let mut normals = self.normals.iter().zip(from.normals.iter().zip(&to.normals));
        positions.all(|(own, (from, &to))| own.abs_diff_eq(from.midpoint(to), tolerance))
            && normals.all(|(own, (from, to))| own.abs_diff_eq((from + to).normalize_or_zero(), SAME_NORMAL))
    }
}

impl Deformation {
    /// With how far the mesh as a whole is from `now` at each of `keys`, which is left for the track to do. `None` if it
    /// keeps the shape that it has now.
    pub(super) fn new(now: &Vertices, mut keys: Vec<Vertices>) -> Option<(Deformation, Vec<Vec3>)> {
        let tolerance = ROUNDING * now.positions.iter().map(|it| it.abs().max_element()).fold(0.0, f32::max);
        if keys.iter().all(|key| key.is_halfway(now, now, tolerance)) {
            return None;
        }
        let middle = now.middle();
        let take_drift = |key: &mut Vertices| {
            let drift = (key.middle() - middle).as_vec3();
            key.positions.iter_mut().for_each(|position| *position -= drift);
            drift
        };
        let drifts = keys.par_iter_mut().map(take_drift).collect();
        // Morph targets mostly move vertices in straight lines, which need one step.
        let is_straight = |three: &[Vertices]| three[1].is_halfway(&three[0], &three[2], tolerance);
        while keys.len() % 2 == 1 && keys.windows(3).step_by(2).all(is_straight) {
            keys = keys.into_iter().step_by(2).collect();
        }
        let hash = |array: &Vec<Vec3>| <[u8; 32]>::from(blake3::hash(bytemuck::cast_slice(array)));
        let hashes: Vec<_> = keys.par_iter().map(|key| [hash(&key.positions), hash(&key.normals)]).collect();
        let id = ContentId(blake3::hash(hashes.as_flattened().as_flattened()).into());
        Some((Deformation { id, keys }, drifts))
    }

    pub fn steps(&self) -> usize {
        self.keys.len() - 1
    }

    /// A triangle's corners at the `key`-th of so many evenly spaced `keys`.
    pub fn corners_at(&self, triangle: [u32; 3], key: usize, keys: usize) -> [Vec3; 3] {
        triangle.map(|vertex| resampled(|own| self.keys[own].positions[vertex as usize], self.keys.len(), key, keys))
    }
}

/// A path of `count` points, at the `key`-th of so many evenly spaced `keys`.
pub(super) fn resampled(point: impl Fn(usize) -> Vec3, count: usize, key: usize, keys: usize) -> Vec3 {
    let (place, steps) = (key * (count - 1), keys - 1);
    point(place / steps).lerp(point(place.div_ceil(steps)), (place % steps) as f32 / steps as f32)
}
