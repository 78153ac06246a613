//! The origin that a frame is rendered about. Single precision is finest there, so it lies by what is nearest the camera.
//!
//! Moving it means packing the static world again, so it keeps to a grid that the camera seldom crosses.

use glam::{DVec3, Vec3};

use crate::scene::model::Bounds;
use crate::scene::model::precision::{NEAR, reach};
use crate::scene::source::Summary;
use crate::scene::{Camera, Projection};

const FINEST_GRID: f64 = 1024.0;
/// A camera at its usual speed takes at least this many frames to cross a cell.
const FRAMES_IN_A_CELL: f64 = 64.0;
/// With a narrower view than this, a pixel is small even at a distance.
const TELEPHOTO: f32 = 0.01;

/// Whether the scene is too large for its summary's origin to serve everywhere.
pub fn depends_on_camera(summary: &Summary) -> bool {
    reach((summary.bounds.max - summary.bounds.min).as_dvec3()) > NEAR
}

/// `camera` is measured from the summary's origin.
pub fn for_camera(camera: &Camera, summary: &Summary) -> DVec3 {
    if !depends_on_camera(summary) {
        return summary.origin;
    }
    let nearest = camera.position.clamp(summary.bounds.min, summary.bounds.max);
    let (subject, tolerated) = match camera.projection {
        // From afar, a pixel hides the rounding.
        Projection::Perspective { tan_half_fov } if tan_half_fov > TELEPHOTO => {
            (nearest, 16.0 * nearest.distance(camera.position))
        }
        Projection::Panoramic(_) => (nearest, 16.0 * nearest.distance(camera.position)),
        _ => (entry(camera, summary.bounds).unwrap_or(nearest), 0.0),
    };
    let subject = summary.origin + subject.as_dvec3();
    if reach(subject) <= NEAR.max(tolerated.into()) {
        return DVec3::ZERO;
    }
    let wanted = FINEST_GRID.max(FRAMES_IN_A_CELL * f64::from(summary.camera_travel));
    let cell = (wanted as u64).next_power_of_two() as f64;
    // Adding zero leaves no -0, which would pack differently on the two sides of an axis.
    (subject / cell).round() * cell + DVec3::ZERO
}

/// Where the line of sight is first within the box.
fn entry(camera: &Camera, bounds: Bounds) -> Option<Vec3> {
    let grown = [bounds.min - 1.0, bounds.max + 1.0];
    let [to_min, to_max] = grown.map(|corner| (corner - camera.position) / camera.forward);
    let (enters, leaves) = (to_min.min(to_max).max_element().max(0.0), to_min.max(to_max).min_element());
    (enters <= leaves).then(|| camera.position + camera.forward * enters)
}
