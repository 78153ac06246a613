//! Cameras, and how to aim one.

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};

use super::bounds::Bounds;
use super::mesh::is_in_range;
use super::panorama::Panorama;
use super::up_axis::UpAxis;
use crate::scene::limits::MAX_COORDINATE;

/// In world space. `right`, `up` and `forward` are unit vectors, at right angles unless a parent shears the camera. The
/// image's width follows from its aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub position: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub forward: Vec3,
    pub projection: Projection,
    pub clipping: Clipping,
    /// From the line of sight to the middle of the frame, to the right and up, in halves of the frame's height.
    pub shift: Vec2,
    /// A pixel's width over its height.
    pub pixel_aspect: f32,
    /// Where it changes between two times there is a cut, and nothing moves across that.
    pub id: u64,
    /// What its file says of its lens, even while that is a pinhole.
    pub body: Option<Body>,
    pub shutter: Shutter,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// In world units, like `focus`.
    pub focal_length: f32,
    pub focus: f32,
}

/// How an exposure is spread over the time that the shutter is open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shutter {
    /// The share of that time which the rows take to open, one after another from the top.
    pub rolling: f32,
    /// The times, from 0 to 1, by which equal shares of the light have come in. `None` is even.
    pub curve: Option<[f32; Shutter::CURVE_STEPS + 1]>,
}

impl Shutter {
    pub const CURVE_STEPS: usize = 64;
}

/// A camera sees what lies between two planes, at these distances along its axis. A panorama has spheres instead.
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
    Perspective {
        tan_half_fov: f32,
    },
    /// Half the height of the view, in world units.
    Orthographic {
        half_height: f32,
    },
    Panoramic(Panorama),
}

/// A thin lens at one time, in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub radius: f32,
    /// From the camera to the plane that is sharp; more than 0.
    pub focus: f32,
    /// The corners of the aperture. `None` is a circle.
    pub blades: Option<u32>,
    /// Anticlockwise in radians, from where a corner is at the top.
    pub rotation: f32,
    /// What the aperture's width is multiplied by, once it is turned.
    pub stretch: f32,
}

impl Lens {
    pub(in crate::scene) fn new(focal_length: f32, f_stop: f32, distance: f32, blades: Option<u32>) -> Lens {
        const NEAREST: f32 = 1e-4;
        const FARTHEST: f32 = 1e10;
        let focus = if distance < FARTHEST { distance.max(NEAREST) } else { FARTHEST };
        Lens { radius: focal_length / (2.0 * f_stop), focus, blades, rotation: 0.0, stretch: 1.0 }
    }
}

impl Projection {
    /// Half the height of the view, one unit ahead. For a panorama, that of a wide lens which can stand in for it.
    pub fn half_height(self) -> f32 {
        match self {
            Projection::Perspective { tan_half_fov } => tan_half_fov,
            Projection::Orthographic { half_height } => half_height,
            Projection::Panoramic(_) => 1.0,
        }
    }

    pub fn is_orthographic(self) -> bool {
        matches!(self, Projection::Orthographic { .. })
    }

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
        Camera {
            position,
            right,
            up: right.cross(forward),
            forward,
            projection,
            clipping: Clipping::NONE,
            shift: Vec2::ZERO,
            pixel_aspect: 1.0,
            id: 0,
            body: None,
            shutter: Shutter::default(),
        }
    }

    /// The vectors whose dot products with an offset give its parts along `right`, `up` and `forward`.
    pub fn dual_axes(&self) -> [Vec3; 3] {
        let axes @ [right, up, forward] = [self.right, self.up, self.forward];
        if Vec3::new(right.dot(up), up.dot(forward), forward.dot(right)).abs().max_element() < 1e-4 {
            return axes;
        }
        let dual = Mat3::from_cols(right, up, forward).inverse().transpose();
        [dual.x_axis, dual.y_axis, dual.z_axis]
    }

    /// The camera a share of the way from one key to the next. It turns at an even rate, and zooms.
    pub fn between(from: &Camera, to: &Camera, share: f32) -> Camera {
        if share <= 0.0 || share >= 1.0 || from == to || from.id != to.id {
            return if share < 0.5 { *from } else { *to };
        }
        let attitude = |camera: &Camera| {
            let Camera { right, up, forward, .. } =
                Camera::aimed(Vec3::ZERO, camera.forward, camera.up, from.projection);
            Quat::from_mat3(&Mat3::from_cols(right, up, -forward)).normalize()
        };
        let (start, end) = (attitude(from), attitude(to));
        let now = start.slerp(end, share);
        let turned =
            |a: Vec3, b: Vec3| now * (start.inverse() * a).lerp(end.inverse() * b, share).normalize_or(Vec3::X);
        let (least, most) = (from.projection.half_height(), to.projection.half_height());
        let half_height = least + (most - least) * share;
        let projection = match (from.projection, to.projection) {
            (Projection::Perspective { .. }, Projection::Perspective { .. }) => {
                Projection::Perspective { tan_half_fov: half_height }
            }
            (own, _) => own,
        };
        Camera {
            position: from.position.lerp(to.position, share),
            right: turned(from.right, to.right),
            up: turned(from.up, to.up),
            forward: turned(from.forward, to.forward),
            projection,
            shift: from.shift.lerp(to.shift, share),
            ..*from
        }
    }

    /// Whether `other` is this camera at another time, so that something may move from the one to the other.
    pub fn is_continued_by(&self, other: &Camera) -> bool {
        self.id == other.id && std::mem::discriminant(&self.projection) == std::mem::discriminant(&other.projection)
    }

    /// A camera on a node looks down its -Z, and ignores its scale.
    pub(in crate::scene) fn on(node: Affine3A, projection: Projection) -> Camera {
        Camera::aimed(node.translation.into(), (-node.z_axis).into(), node.y_axis.into(), projection)
    }

    /// A view of all of `bounds` from the front, a little above and to the right, in an image of this aspect ratio.
    /// Over a ground it is higher, so that no sliver of sky shows.
    pub(in crate::scene) fn framing(bounds: Bounds, aspect: f32, has_ground: bool, up: UpAxis) -> Camera {
        const TAN_HALF_FOV: f32 = 0.25;
        const MARGIN: f32 = 1.08;
        let projection = Projection::Perspective { tan_half_fov: TAN_HALF_FOV };
        let rise = if has_ground { 0.33 } else { 0.25 };
        let camera = Camera::aimed(bounds.center(), -up.stand(Vec3::new(0.3, rise, 1.0)), up.vector(), projection);
        let distance = camera.distance_to_fit(bounds, aspect, MARGIN);
        Camera { position: camera.position - camera.forward * distance, ..camera }
    }

    /// How far a perspective camera must step back for its frame to be `margin` times as large as `bounds` need.
    pub(in crate::scene) fn distance_to_fit(&self, bounds: Bounds, aspect: f32, margin: f32) -> f32 {
        let of_corner = |corner: Vec3| {
            let offset = corner - self.position;
            let half_height = offset.dot(self.up).abs().max(offset.dot(self.right).abs() / aspect);
            half_height * margin / self.projection.half_height() - offset.dot(self.forward)
        };
        bounds.corners(Affine3A::IDENTITY).map(of_corner).fold(0.0, f32::max)
    }
}
