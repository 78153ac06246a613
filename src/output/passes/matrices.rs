//! The camera, as OpenEXR's `worldToCamera` and `worldToNDC`.

use glam::{DMat4, DVec3, DVec4, Vec3};

use crate::film::Resolution;
use crate::scene::{Camera, Projection};

/// Each by its name, in the order of an `m44f`, which a row vector multiplies from the left. They take the
/// user's world, and `camera` is measured from `origin`.
pub fn of(camera: &Camera, origin: DVec3, frame: Resolution) -> [(&'static str, [f32; 16]); 2] {
    let position = origin + camera.position.as_dvec3();
    let along = |axis: Vec3| axis.as_dvec3().extend(-axis.as_dvec3().dot(position));
    let [x, y, z] = [camera.right, camera.up, camera.forward].map(along);
    // Readers discard NDC's z. It grows with depth, and keeps the matrix invertible.
    let (half_height, ndc_z, w) = match camera.projection {
        Projection::Perspective { tan_half_fov } => (tan_half_fov, z - DVec4::W, z),
        Projection::Orthographic { half_height } => (half_height, z, DVec4::W),
    };
    let half_height = f64::from(half_height);
    let half_width = half_height * f64::from(frame.width) / f64::from(frame.height);
    let to_ndc = [(w + x / half_width) / 2.0, (w - y / half_height) / 2.0, ndc_z, w];
    let stored = |[x, y, z, w]: [DVec4; 4]| DMat4::from_cols(x, y, z, w).transpose().as_mat4().to_cols_array();
    [("worldToCamera", stored([x, y, z, DVec4::W])), ("worldToNDC", stored(to_ndc))]
}
