//! The camera that settings give in place of a source's own, and depth of field.

use glam::DVec3;

use super::origin;
use crate::film::Resolution;
use crate::scene::error::{Result, ensure, error};
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::model::mesh::is_in_range;
use crate::scene::settings::{CameraSetting, DepthOfField, Focus, Settings, aim};
use crate::scene::source::Summary;
use crate::scene::{Camera, Lens, Projection};

/// The camera with the origin that it is measured from. `None` if the source's own is used.
pub fn fixed(asked: &CameraSetting, settings: &Settings, source: &Summary) -> Result<Option<(Camera, DVec3)>> {
    let CameraSetting::LookAt { position, look_at, up, fov } = *asked else {
        let aspect = settings.size.width as f32 / settings.size.height as f32;
        let has_ground = settings.shot.ground.is_some();
        let framing = || (Camera::framing(source.bounds, aspect, has_ground, source.up), source.origin);
        return Ok(source.cameras.is_empty().then(framing));
    };
    let (place, projection) = (DVec3::from(position), Projection::perspective(fov.to_radians()));
    ensure!(is_in_range(place.as_vec3()), "the camera's `position` is beyond the limit of {MAX_COORDINATE:e}");
    let forward = if source.is_far { (DVec3::from(look_at) - place).as_vec3() } else { aim(position, look_at) };
    let about = |origin: DVec3| Camera::aimed((place - origin).as_vec3(), forward, up.into(), projection);
    let origin = origin::for_camera(&about(source.origin), source);
    Ok(Some((about(origin), origin)))
}

/// The focus that is set, or else what the camera is aimed at. `None` if the source's camera has its own.
pub fn focus(lens: &DepthOfField, camera: &CameraSetting, source: &Summary) -> Result<Option<Focus>> {
    match (&lens.focus, camera) {
        (Some(focus), _) => Ok(Some(focus.clone())),
        (None, CameraSetting::LookAt { look_at, .. }) => Ok(Some(Focus::Point(*look_at))),
        (None, _) if source.cameras.is_empty() => {
            Ok(Some(Focus::Point((source.origin + source.bounds.center().as_dvec3()).into())))
        }
        (None, _) if source.is_authored => Ok(None),
        (None, _) => {
            let cure = "set `depth_of_field.focus` to a distance, a point or a node's name";
            Err(error!("a glTF camera does not say where it is focused; {cure}"))
        }
    }
}

/// `distance` is to the focus, along the line of sight.
pub fn lens(settings: &DepthOfField, size: Resolution, camera: &Camera, distance: f32) -> Lens {
    let (width, height) = (size.width as f32, size.height as f32);
    let sensor_height = settings.sensor / 1000.0 * height / width.max(height);
    let focal_length = match (camera.body, camera.projection) {
        (Some(body), _) => body.focal_length,
        // It has none. This is the one that Cycles takes.
        (None, Projection::Orthographic { .. }) => 1.0,
        (None, projection) => sensor_height / (2.0 * projection.half_height()),
    };
    Lens::new(focal_length, settings.f_stop, distance, settings.blades)
}
