//! UsdGeomCamera, fitted to the frame as UsdRender's settings say.

use glam::Vec2;
use serde::Deserialize;

use crate::export::{self, Rna};
use crate::film::Resolution;
use crate::scene::error::{Result, ensure};
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::{Body, Camera, Clipping, Lens, Notice, Projection};

/// Apertures and focal lengths are in these of the stage's unit.
const TENTH: f32 = 0.1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    projection: String,
    focal_length: f32,
    horizontal_aperture: f32,
    vertical_aperture: f32,
    horizontal_aperture_offset: f32,
    vertical_aperture_offset: f32,
    clipping_range: [f32; 2],
    f_stop: f32,
    focus_distance: f32,
}

/// `placed` has its position and its axes.
pub fn read(own: &export::Camera, scene: &Rna, size: Resolution, placed: Camera) -> Result<(Camera, Option<Lens>)> {
    let record: Record = own.data.parse()?;
    let aperture = Vec2::new(record.horizontal_aperture, record.vertical_aperture);
    let is_orthographic = record.projection == "orthographic";
    let is_sound = aperture.min_element() > 0.0 && (is_orthographic || record.focal_length > 0.0);
    ensure!(is_sound, "its apertures and its focal length must be above 0; mend them");

    let sides = size.width as f32 / size.height as f32;
    let mut pixel_aspect = scene.number("view.pixelAspectRatio").unwrap_or(1.0).clamp(1e-3, 1e3) as f32;
    let by_width = aperture.x / (sides * pixel_aspect);
    let height = match scene.text("view.aspectRatioConformPolicy") {
        Some("cropAperture") => by_width.min(aperture.y),
        Some("adjustApertureWidth") => aperture.y,
        Some("adjustApertureHeight") => by_width,
        Some("adjustPixelAspectRatio") => {
            pixel_aspect = aperture.x / (aperture.y * sides);
            aperture.y
        }
        _ => by_width.max(aperture.y),
    };
    let near = record.clipping_range[0].clamp(0.0, MAX_COORDINATE);
    let body = Body { focal_length: record.focal_length * TENTH, focus: record.focus_distance };
    let camera = Camera {
        projection: match is_orthographic {
            true => Projection::orthographic(height * TENTH / 2.0),
            false => Projection::Perspective { tan_half_fov: (height / (2.0 * record.focal_length)).clamp(1e-7, 1e4) },
        },
        clipping: Clipping { near, far: record.clipping_range[1].max(near) },
        shift: (Vec2::new(record.horizontal_aperture_offset, record.vertical_aperture_offset) * 2.0 / height)
            .clamp(Vec2::splat(-1e4), Vec2::splat(1e4)),
        pixel_aspect,
        body: Some(body),
        ..placed
    };
    let is_blurred = record.f_stop > 0.0 && body.focus > 0.0 && scene.flag("view.disableDepthOfField") != Some(true);
    Ok((camera, is_blurred.then(|| Lens::new(body.focal_length, record.f_stop.max(1e-5), body.focus, None))))
}

pub fn notice(own: &export::Camera) -> Option<Notice> {
    let has_planes = own.data.0["clippingPlanes"].as_array().is_some_and(|planes| !planes.is_empty());
    has_planes.then(|| Notice::Unsupported(format!("camera <{}>: its `clippingPlanes` are left out", own.name)))
}
