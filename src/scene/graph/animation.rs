//! Keyframed values, and the things that they can drive.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec3, Quat, Vec3, Vec4};

use super::PunctualLight;
use crate::scene::{Clipping, Material, Projection, Texture, UvTransform};

#[derive(Clone, Debug)]
pub struct Track {
    pub target: Target,
    pub curve: Arc<Curve>,
}

/// Sets one property from as many numbers as the property has.
pub type Setter<T> = fn(&mut T, &[f32]);
pub type TextureSlot = fn(&mut Material) -> &mut Option<Texture>;

/// Nodes, projections and lights are those of the track's graph. Materials are the scene's.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    Translation(usize),
    Rotation(usize),
    Scale(usize),
    /// Morph weights, from the `first` on.
    Weights {
        node: usize,
        first: usize,
    },
    Projection(usize, Setter<Projection>),
    Clipping(usize, Setter<Clipping>),
    Light(usize, Setter<PunctualLight>),
    Material(usize, Setter<Material>),
    Texture(usize, TextureSlot, Setter<UvTransform>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    /// Hermite. Each key has three values: the slope before it, the value itself and the slope after it.
    Cubic,
}

#[derive(Debug)]
pub struct Curve {
    /// At least one, in order.
    pub times: Vec<f32>,
    /// The same number for each key.
    pub values: Vec<f32>,
    pub interpolation: Interpolation,
}

impl Curve {
    fn values_per_key(&self) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    /// How many numbers make one value.
    pub fn width(&self) -> usize {
        self.values.len() / self.times.len() / self.values_per_key()
    }

    fn value(&self, key: usize) -> &[f32] {
        self.stored(key * self.values_per_key() + self.values_per_key() / 2)
    }

    fn stored(&self, index: usize) -> &[f32] {
        &self.values[index * self.width()..][..self.width()]
    }

    /// The last key at or before the time, and how far it is from there to the next: 0 outside the keys.
    ///
    /// The time is an `f32` as the keys are, so that a frame lands exactly on a key that was set on that frame.
    fn locate(&self, seconds: f32) -> (usize, f32) {
        let next = self.times.partition_point(|&time| time <= seconds);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return (key, 0.0);
        }
        (key, (seconds - self.times[key]) / (self.times[next] - self.times[key]))
    }

    pub fn at(&self, seconds: f32) -> Vec<f32> {
        let (key, t) = self.locate(seconds);
        if t == 0.0 {
            return self.value(key).to_vec();
        }
        let (from, to) = (self.value(key), self.value(key + 1));
        if self.interpolation == Interpolation::Linear {
            return from.iter().zip(to).map(|(from, to)| from + (to - from) * t).collect();
        }
        let span = self.times[key + 1] - self.times[key];
        let (leaving, arriving) = (self.stored(3 * key + 2), self.stored(3 * key + 3));
        let blend = t * t * (3.0 - 2.0 * t);
        let slopes = |i: usize| span * t * (1.0 - t) * ((1.0 - t) * leaving[i] - t * arriving[i]);
        (0..from.len()).map(|i| from[i] + (to[i] - from[i]) * blend + slopes(i)).collect()
    }

    /// As [`Curve::at`], but smooth even between keys that are far from the origin.
    pub fn point_at(&self, seconds: f32) -> DVec3 {
        let (key, t) = self.locate(seconds);
        let (point, t) = (|values: &[f32]| Vec3::from_slice(values).as_dvec3(), f64::from(t));
        let from = point(self.value(key));
        if t == 0.0 {
            return from;
        }
        let to = point(self.value(key + 1));
        if self.interpolation == Interpolation::Linear {
            return from + (to - from) * t;
        }
        let span = f64::from(self.times[key + 1] - self.times[key]);
        let (leaving, arriving) = (point(self.stored(3 * key + 2)), point(self.stored(3 * key + 3)));
        from + (to - from) * t * t * (3.0 - 2.0 * t) + span * t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving)
    }

    pub fn rotation_at(&self, seconds: f32) -> Quat {
        match self.locate(seconds) {
            (key, t) if t > 0.0 && self.interpolation == Interpolation::Linear => {
                rotation(self.value(key)).slerp(rotation(self.value(key + 1)), t).normalize()
            }
            _ => rotation(&self.at(seconds)),
        }
    }

    /// The most radians that a rotation turns by in any stretch of so many seconds. A jump is not a turn.
    pub fn most_turned(&self, seconds: f64) -> f64 {
        let pieces = match self.interpolation {
            Interpolation::Step => return 0.0,
            Interpolation::Linear => 1,
            Interpolation::Cubic => 8,
        };
        // Times, each with the angle that has been turned by then.
        let mut turned = vec![(f64::from(self.times[0]), 0.0)];
        for (key, ends) in self.times.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]) {
            let mut before = rotation(self.value(key));
            for piece in 1..=pieces {
                let time = ends[0] + (ends[1] - ends[0]) * piece as f32 / pieces as f32;
                let now = if piece == pieces { rotation(self.value(key + 1)) } else { self.rotation_at(time) };
                let change = before.as_dquat().conjugate() * now.as_dquat();
                let angle = 2.0 * libm::atan2(change.xyz().length(), change.w.abs());
                turned.push((time.into(), turned[turned.len() - 1].1 + angle));
                before = now;
            }
        }
        let by = |time: f64| {
            let next = turned.partition_point(|&(at, _)| at <= time);
            let ((start, from), (end, to)) = (turned[next.saturating_sub(1)], turned[next.min(turned.len() - 1)]);
            if end > start { from + (to - from) * (time - start) / (end - start) } else { to }
        };
        turned
            .iter()
            .map(|&(time, so_far)| (by(time + seconds) - so_far).max(so_far - by(time - seconds)))
            .fold(0.0, f64::max)
    }

    /// Exporters key every property of an object that has any key, so many curves never change.
    pub fn is_constant(&self) -> bool {
        let level = |key: usize| self.stored(3 * key).iter().chain(self.stored(3 * key + 2)).all(|&slope| slope == 0.0);
        (0..self.times.len())
            .all(|key| self.value(key) == self.value(0) && (self.interpolation != Interpolation::Cubic || level(key)))
    }
}

/// Each material that these tracks animate, at the keys where one of its factors is least or greatest.
pub fn extreme_materials(tracks: &[Track], materials: &[Material]) -> Vec<Material> {
    let mut tracks_of: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for track in tracks {
        if let Target::Material(index, set) = track.target {
            tracks_of.entry(index).or_default().push((&track.curve, set));
        }
    }
    let mut extremes = Vec::new();
    for (index, tracks) in tracks_of {
        for (curve, _) in &tracks {
            let keys = curve.times.iter().map(|&time| (curve.at(time).iter().sum::<f32>(), time));
            let order = |a: &(f32, f32), b: &(f32, f32)| a.0.total_cmp(&b.0);
            for (_, time) in keys.clone().min_by(order).into_iter().chain(keys.max_by(order)) {
                let mut material = materials[index].clone();
                tracks.iter().for_each(|(curve, set)| set(&mut material, &curve.at(time)));
                material.clamp();
                extremes.push(material);
            }
        }
    }
    extremes
}

/// The rotation nearest to a quaternion as a file stores it.
pub fn rotation(xyzw: &[f32]) -> Quat {
    Quat::from_vec4(Vec4::from_slice(xyzw).normalize_or(Vec4::W))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve(interpolation: Interpolation, values: &[f32]) -> Curve {
        Curve { times: vec![1.0, 3.0], values: values.to_vec(), interpolation }
    }

    #[test]
    fn a_curve_holds_still_outside_its_keys() {
        let line = curve(Interpolation::Linear, &[10.0, 20.0]);
        assert_eq!([0.0, 1.0, 1.5, 3.0, 9.0].map(|time| line.at(time)[0]), [10.0, 10.0, 12.5, 20.0, 20.0]);
    }

    #[test]
    fn a_step_changes_on_its_key() {
        let step = curve(Interpolation::Step, &[10.0, 20.0]);
        assert_eq!([2.999, 3.0].map(|time| step.at(time)[0]), [10.0, 20.0]);
    }

    #[test]
    fn a_spline_with_a_cubics_slopes_is_that_cubic() {
        let cube = curve(Interpolation::Cubic, &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0]);
        assert_eq!([1.5, 2.0, 2.5].map(|time| cube.at(time)[0]), [3.375, 8.0, 15.625]);
        let diagonal = Curve { values: cube.values.iter().flat_map(|&value| [value; 3]).collect(), ..cube };
        assert_eq!(diagonal.point_at(2.5), DVec3::splat(15.625));
    }

    #[test]
    fn a_rotation_takes_the_short_way_at_an_even_pace() {
        let end = -Quat::from_rotation_y(2.0);
        let turn = curve(Interpolation::Linear, &[Quat::IDENTITY.to_array(), end.to_array()].concat());
        assert!(turn.rotation_at(1.5).abs_diff_eq(Quat::from_rotation_y(0.5), 1e-6));
    }

    #[test]
    fn a_spin_is_measured_over_many_keys_and_a_jolt_by_its_own_angle() {
        let spinning = |times: &[f32], interpolation| {
            let values = (0..times.len()).flat_map(|key| Quat::from_rotation_y(2.0 * key as f32).to_array());
            Curve { times: times.into(), values: values.collect(), interpolation }.most_turned(3.5)
        };
        assert!((spinning(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], Interpolation::Linear) - 7.0).abs() < 1e-5);
        assert!((spinning(&[0.0, 0.001], Interpolation::Linear) - 2.0).abs() < 1e-5);
        assert_eq!(
            [spinning(&[1.0, 1.0], Interpolation::Linear), spinning(&[0.0, 1.0], Interpolation::Step)],
            [0.0; 2]
        );
    }

    #[test]
    fn equal_keys_are_constant_unless_their_slopes_bend_the_curve() {
        assert!(curve(Interpolation::Linear, &[1.0, 1.0]).is_constant());
        assert!(!curve(Interpolation::Cubic, &[0.0, 1.0, 2.0, 0.0, 1.0, 0.0]).is_constant());
    }
}
