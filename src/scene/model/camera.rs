//! Cameras, and how to aim one.

use glam::{Affine3A, Vec3};

use super::bounds::Bounds;
use super::mesh::is_in_range;
use crate::scene::limits::MAX_COORDINATE;

/// In world space. `right`, `up` and `forward` are orthonormal. The image's width follows from its aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub position: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub forward: Vec3,
    pub projection: Projection,
    pub clipping: Clipping,
}

/// A camera sees what lies between two planes, at these distances along its axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clipping {
    pub near: f32,
    pub far: f32,
}

impl Clipping {
    pub const NONE: Self = Self { near: 0.0, far: f32::INFINITY };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// The tangent of half the vertical field of view.
    Perspective { tan_half_fov: f32 },
    /// Half the height of the view, in world units.
    Orthographic { half_height: f32 },
}

/// A thin lens at one time, in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub radius: f32,
    /// From the camera to the plane that is sharp; more than 0.
    pub focus: f32,
    /// The corners of the aperture. `None` is a circle.
    pub blades: Option<u32>,
}

impl Projection {
    /// `fov` is vertical, in radians.
    pub(in crate::scene) fn perspective(fov: f32) -> Projection {
        Projection::Perspective { tan_half_fov: libm::tanf(fov.clamp(1e-6, 3.1) / 2.0) }
    }

    pub(in crate::scene) fn orthographic(half_height: f32) -> Projection {
        Projection::Orthographic { half_height: half_height.abs().clamp(f32::MIN_POSITIVE, MAX_COORDINATE) }
    }
}

impl Camera {
    /// `up` need only be roughly up. Directions that a zero scale has wiped out fall back on the world's axes.
    pub(in crate::scene) fn aimed(position: Vec3, forward: Vec3, up: Vec3, projection: Projection) -> Camera {
        let position = if is_in_range(position) { position } else { Vec3::ZERO };
        let forward = forward.normalize_or(Vec3::NEG_Z);
        let right = forward.cross(up).try_normalize().unwrap_or_else(|| forward.any_orthonormal_vector());
        Camera { position, right, up: right.cross(forward), forward, projection, clipping: Clipping::NONE }
    }

    /// A camera on a node looks down its -Z, and ignores its scale.
    pub(in crate::scene) fn on(node: Affine3A, projection: Projection) -> Camera {
        Camera::aimed(node.translation.into(), (-node.z_axis).into(), node.y_axis.into(), projection)
    }

    /// A view of all of `bounds` from the front, a little above and to the right, in an image of this aspect ratio.
    /// Over a ground it is higher, so that no sliver of sky shows.
    pub(in crate::scene) fn framing(bounds: Bounds, aspect: f32, has_ground: bool) -> Camera {
        const TAN_HALF_FOV: f32 = 0.25;
        const MARGIN: f32 = 1.08;
        let projection = Projection::Perspective { tan_half_fov: TAN_HALF_FOV };
        let rise = if has_ground { 0.33 } else { 0.25 };
        let camera = Camera::aimed(bounds.center(), -Vec3::new(0.3, rise, 1.0), Vec3::Y, projection);
        let distance_to_fit = |corner: Vec3| {
            let offset = corner - camera.position;
            let half_height = offset.dot(camera.up).abs().max(offset.dot(camera.right).abs() / aspect);
            half_height * MARGIN / TAN_HALF_FOV - offset.dot(camera.forward)
        };
        let distance = bounds.corners(Affine3A::IDENTITY).map(distance_to_fit).fold(0.0, f32::max);
        Camera { position: camera.position - camera.forward * distance, ..camera }
    }
}
