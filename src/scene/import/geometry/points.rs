//! A file's positions with all their digits, and the centre from which a mesh in map coordinates is measured.

use glam::{DVec3, Vec3};

use crate::scene::model::mesh::is_in_range;
use crate::scene::model::precision::{ALWAYS_NEAR, NEAR, is_lost_at, is_off_centre, reach};

/// A centre is the median of about this many points, so a few stray ones do not move it.
const SAMPLED: usize = 1024;

/// They take the memory of single precision until one needs more.
#[derive(Default)]
pub struct Points {
    rounded: Vec<Vec3>,
    /// What rounding took away, up to the last point at which that matters.
    residuals: Vec<Vec3>,
}

/// Where most of some points lie.
struct Cluster {
    median: DVec3,
    /// Half of them are within this of the median, and all within `radius`.
    spread: f64,
    radius: f64,
}

impl Points {
    pub fn push(&mut self, point: DVec3) {
        let rounded = point.as_vec3();
        if reach(point) > ALWAYS_NEAR && rounded.as_dvec3() != point {
            self.residuals.resize(self.rounded.len(), Vec3::ZERO);
            self.residuals.push((point - rounded.as_dvec3()).as_vec3());
        }
        self.rounded.push(rounded);
    }

    pub fn len(&self) -> usize {
        self.rounded.len()
    }

    fn exact(&self, index: usize) -> DVec3 {
        self.rounded[index].as_dvec3() + self.residuals.get(index).map_or(DVec3::ZERO, |it| it.as_dvec3())
    }

    pub fn about(&self, index: usize, centre: DVec3) -> Vec3 {
        if centre == DVec3::ZERO { self.rounded[index] } else { (self.exact(index) - centre).as_vec3() }
    }

    pub fn all_about(self, centre: DVec3) -> Vec<Vec3> {
        if centre == DVec3::ZERO { self.rounded } else { (0..self.len()).map(|at| self.about(at, centre)).collect() }
    }

    /// A centre about which a face with this corner keeps its shape.
    pub fn centre_near(&self, index: usize) -> DVec3 {
        Some(self.exact(index)).filter(|&point| reach(point) > NEAR).unwrap_or_default()
    }

    /// What they are all best measured from: zero, unless they are far from it. The shot scales them by `scale`.
    pub fn centre(&self, scale: f64) -> DVec3 {
        let is_far = |&Cluster { median, spread, .. }: &Cluster| {
            let distance = reach(median) * scale;
            let radius = || self.rounded.iter().map(|it| reach(it.as_dvec3() - median)).fold(0.0, f64::max) * scale;
            is_off_centre(distance, spread * scale) || (distance > ALWAYS_NEAR && is_lost_at(distance, radius()))
        };
        self.cluster(0..self.len()).filter(is_far).map_or(DVec3::ZERO, |cluster| cluster.median)
    }

    /// As [`Points::centre`], for one mesh of a file. Meshes keep to the file's centre where they can, so that the
    /// vertices that they share are rounded alike.
    pub fn centre_of(&self, indices: impl ExactSizeIterator<Item = usize>, of_file: DVec3, scale: f64) -> DVec3 {
        let is_apart = |it: &Cluster| is_off_centre(reach(it.median - of_file) * scale, it.radius * scale);
        self.cluster(indices).filter(is_apart).map_or(of_file, |cluster| cluster.median)
    }

    fn cluster(&self, indices: impl ExactSizeIterator<Item = usize>) -> Option<Cluster> {
        let step = (indices.len() / SAMPLED) | 1;
        let sample: Vec<_> =
            indices.step_by(step).filter(|&at| is_in_range(self.rounded[at])).map(|at| self.exact(at)).collect();
        let median_of = |measure: &dyn Fn(DVec3) -> f64| {
            let mut values: Vec<_> = sample.iter().copied().map(measure).collect();
            (!values.is_empty()).then(|| *values.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1)
        };
        let median = DVec3::new(median_of(&|it| it.x)?, median_of(&|it| it.y)?, median_of(&|it| it.z)?);
        let radius = sample.iter().map(|&point| reach(point - median)).fold(0.0, f64::max);
        Some(Cluster { median, spread: median_of(&|point| reach(point - median))?, radius })
    }
}
