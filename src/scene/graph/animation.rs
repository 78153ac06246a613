//! Keyframed values, and the things that they can drive.

use std::sync::Arc;

use glam::{Quat, Vec4};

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

    pub fn rotation_at(&self, seconds: f32) -> Quat {
        match self.locate(seconds) {
            (key, t) if t > 0.0 && self.interpolation == Interpolation::Linear => {
                rotation(self.value(key)).slerp(rotation(self.value(key + 1)), t).normalize()
            }
            _ => rotation(&self.at(seconds)),
        }
    }

    /// Exporters key every property of an object that has any key, so many curves never change.
    pub fn is_constant(&self) -> bool {
        let level = |key: usize| self.stored(3 * key).iter().chain(self.stored(3 * key + 2)).all(|&slope| slope == 0.0);
        (0..self.times.len())
            .all(|key| self.value(key) == self.value(0) && (self.interpolation != Interpolation::Cubic || level(key)))
    }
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
    }

    #[test]
    fn a_rotation_takes_the_short_way_at_an_even_pace() {
        let end = -Quat::from_rotation_y(2.0);
        let turn = curve(Interpolation::Linear, &[Quat::IDENTITY.to_array(), end.to_array()].concat());
        assert!(turn.rotation_at(1.5).abs_diff_eq(Quat::from_rotation_y(0.5), 1e-6));
    }

    #[test]
    fn equal_keys_are_constant_unless_their_slopes_bend_the_curve() {
        assert!(curve(Interpolation::Linear, &[1.0, 1.0]).is_constant());
        assert!(!curve(Interpolation::Cubic, &[0.0, 1.0, 2.0, 0.0, 1.0, 0.0]).is_constant());
    }
}
