//! Lenses that do not project on to a plane.

use glam::Vec2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Panorama {
    pub mapping: Mapping,
    /// The points of the film at the frame's bottom left and top right.
    pub corners: [Vec2; 2],
}

/// What a point of the film stands for. Angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mapping {
    /// A longitude and a latitude.
    Equirectangular,
    /// A longitude, and a height on a cylinder of radius 1.
    Cylindrical,
    /// Two angles, each about one axis of the film.
    CubeFace,
    /// A point of a mirrored ball of radius 1, seen from ahead.
    MirrorBall,
    /// Its distance from the middle is the sine of half the angle from the line of sight.
    Equisolid { fov: f32 },
    /// The angle from the line of sight is a polynomial in its distance from the middle, from the constant upwards.
    Polynomial { fov: f32, coefficients: [f32; 5] },
}
