//! Which way is up in a scene.

use glam::Vec3;

/// The front is +Z where Y is up, and -Y where Z is. +X is to the right in both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UpAxis {
    #[default]
    Y,
    Z,
}

impl UpAxis {
    pub fn index(self) -> usize {
        match self {
            UpAxis::Y => 1,
            UpAxis::Z => 2,
        }
    }

    pub fn vector(self) -> Vec3 {
        Vec3::AXES[self.index()]
    }

    /// What a vector of a world with Y up is in this one.
    pub fn stand(self, vector: Vec3) -> Vec3 {
        match self {
            UpAxis::Y => vector,
            UpAxis::Z => Vec3::new(vector.x, -vector.z, vector.y),
        }
    }
}
