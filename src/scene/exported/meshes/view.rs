//! The camera that a cage is diced for.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use glam::{Affine3A, DVec3, Vec2, Vec3};

use crate::export::{self, Frame};
use crate::scene::error::Result;
use crate::scene::exported::camera::view_among;
use crate::scene::settings::{CameraSetting, Settings};
use crate::scene::{Camera, Projection};
use crate::subdivision::{DicingCamera, DicingProjection};

/// Where a cage is before the camera that it is diced for.
#[derive(Clone, Debug, PartialEq)]
pub struct DicingView {
    camera: DicingCamera,
    to_world: Affine3A,
}

impl Eq for DicingView {}

/// A frame has one for each mesh, so the mesh's index is hash enough.
impl Hash for DicingView {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl DicingView {
    /// By mesh, for the cages whose rate is in pixels. All copies of one share the dicing of the largest in the picture.
    pub fn of_each(frame: &Frame, rows: &[export::Instance], settings: &Settings) -> Result<HashMap<usize, Self>> {
        let is_by_pixel = |mesh: &export::Mesh| mesh.cage.as_ref().is_some_and(|cage| cage.space == "pixel");
        let mut views = HashMap::new();
        if !frame.meshes.iter().any(is_by_pixel) {
            return Ok(views);
        }
        let camera = dicing_camera(frame, settings)?;
        for row in rows.iter().filter(|row| row.matrix.is_finite()) {
            let Some(mesh) = frame.prototypes[row.prototype].mesh.filter(|&it| is_by_pixel(&frame.meshes[it])) else {
                continue;
            };
            let view = DicingView { camera, to_world: row.matrix };
            let middle = Vec3::from(frame.meshes[mesh].texture_space.location);
            if views.get(&mesh).is_none_or(|best: &Self| view.pixel_size(middle) < best.pixel_size(middle)) {
                views.insert(mesh, view);
            }
        }
        Ok(views)
    }

    /// In the object's own units, along its most stretched axis.
    pub(super) fn pixel_size(&self, point: Vec3) -> f32 {
        let axes = self.to_world.matrix3;
        let scale = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        self.camera.pixel_size(self.to_world.transform_point3(point)) / scale
    }
}

fn dicing_camera(frame: &Frame, settings: &Settings) -> Result<DicingCamera> {
    let scene = &frame.settings.scene;
    let own = scene.text("cycles.dicing_camera").filter(|&name| frame.cameras.iter().any(|it| it.name == name));
    let camera = own.map_or_else(|| settings.camera.clone(), |name| CameraSetting::Named(name.into()));
    let (camera, ..) = view_among(frame, &frame.cameras, &Settings { camera, ..settings.clone() }, DVec3::ZERO)?;
    let Camera { position, right, up, forward, projection, shift, pixel_aspect, .. } = camera;
    let resolution = [settings.size.width, settings.size.height];
    let shape = Vec2::new(resolution[0] as f32 * pixel_aspect / resolution[1] as f32, 1.0);
    Ok(DicingCamera {
        to_world: Affine3A::from_cols(right.into(), up.into(), (-forward).into(), position.into()),
        projection: match projection {
            Projection::Perspective { .. } => DicingProjection::Perspective,
            Projection::Orthographic { .. } => DicingProjection::Orthographic,
            Projection::Panoramic(_) => DicingProjection::Panoramic,
        },
        view_min: (shift - shape) * projection.half_height(),
        view_max: (shift + shape) * projection.half_height(),
        resolution,
        offscreen_scale: scene.number("cycles.offscreen_dicing_scale").unwrap_or(1.0) as f32,
    })
}
