//! The camera, as OpenEXR's `worldToCamera` and `worldToNDC`.

use glam::{DMat4, DVec2, DVec3, DVec4, Vec3};

use crate::film::Resolution;
use crate::scene::{Camera, Projection};

/// Each by its name, in the order of an `m44f`, which a row vector multiplies from the left. They take the
/// user's world, and `camera` is measured from `origin`. No matrix projects as a panorama does, so that has only the first.
pub fn of(camera: &Camera, origin: DVec3, frame: Resolution) -> Vec<(&'static str, [f32; 16])> {
    exact(camera, origin, frame).into_iter().map(|(name, matrix)| (name, matrix.as_mat4().to_cols_array())).collect()
}

/// The same before they are rounded, for column vectors.
pub fn exact(camera: &Camera, origin: DVec3, frame: Resolution) -> Vec<(&'static str, DMat4)> {
    let position = origin + camera.position.as_dvec3();
    let along = |axis: Vec3| axis.as_dvec3().extend(-axis.as_dvec3().dot(position));
    let [x, y, z] = camera.dual_axes().map(along);
    let stored = |[x, y, z, w]: [DVec4; 4]| DMat4::from_cols(x, y, z, w).transpose();
    let to_camera = ("worldToCamera", stored([x, y, z, DVec4::W]));
    // Readers discard NDC's z. It grows with depth, and keeps the matrix invertible.
    let (ndc_z, w) = match camera.projection {
        Projection::Perspective { .. } => (z - DVec4::W, z),
        Projection::Orthographic { .. } => (z, DVec4::W),
        Projection::Panoramic(_) => return vec![to_camera],
    };
    let half_height = f64::from(camera.projection.half_height());
    let half_width = half_height * f64::from(camera.pixel_aspect) * f64::from(frame.width) / f64::from(frame.height);
    let shift = camera.shift.as_dvec2() * half_height;
    let [x, y] = if shift == DVec2::ZERO { [x, y] } else { [x - w * shift.x, y - w * shift.y] };
    let to_ndc = [(w + x / half_width) / 2.0, (w - y / half_height) / 2.0, ndc_z, w];
    vec![to_camera, ("worldToNDC", stored(to_ndc))]
}
