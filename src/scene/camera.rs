//! Cameras.

use glam::Vec3;

/// In world space. `right`, `up` and `forward` are orthonormal. The image's width follows from the job's resolution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub position: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub forward: Vec3,
    pub projection: Projection,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// The tangent of half the vertical field of view.
    Perspective { tan_half_fov: f32 },
    /// Half the height of the view, in world units.
    Orthographic { half_height: f32 },
}
