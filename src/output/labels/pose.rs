//! A frame's camera, as Nerfstudio's `transforms.json` has it.

use glam::{DMat4, DVec3};
use serde_json::{Map, Value, json};

use crate::film::{Region, Resolution};

/// The keys that may stand once for all frames.
pub const INTRINSICS: [&str; 8] = ["camera_model", "w", "h", "fl_x", "fl_y", "cx", "cy", "camera_angle_x"];

pub struct Pose {
    /// The camera has X to the right, Y up and Z behind it, as in OpenGL and Blender.
    to_world: DMat4,
    is_orthographic: bool,
    /// In pixels, or if it is orthographic in pixels for each unit of length.
    focal: [f64; 2],
    /// From the top left corner of the image, so that the first pixel's centre is at a half.
    centre: [f64; 2],
    size: Resolution,
}

impl Pose {
    /// From `worldToCamera` and `worldToNDC`, in that order. `window` is the part of the frame that the image has.
    pub fn of(matrices: &[(&str, DMat4)], frame: Resolution, window: Region) -> Option<Pose> {
        let &[(_, to_camera), (_, to_ndc)] = matrices else { return None };
        let from_camera = to_camera.inverse();
        let [x, y, w] = [0, 1, 3].map(|row| (to_ndc * from_camera).row(row));
        let (is_orthographic, [width, height]) = (w.z.abs() < 0.5, [frame.width, frame.height].map(f64::from));
        let middle = if is_orthographic { [x.w, y.w] } else { [x.z, y.z] };
        Some(Pose {
            to_world: from_camera * DMat4::from_scale(DVec3::new(1.0, 1.0, -1.0)),
            is_orthographic,
            focal: [x.x * width, -y.y * height],
            centre: [middle[0] * width - f64::from(window.x), middle[1] * height - f64::from(window.y)],
            size: window.size,
        })
    }

    pub fn record(&self) -> Map<String, Value> {
        // Rounding differs with the pose, and would keep frames with one lens from sharing it.
        let rounded = |value: f64| format!("{value:.5e}").parse().unwrap_or(value);
        let ([fl_x, fl_y], [cx, cy]) = (self.focal.map(rounded), self.centre.map(|it| (it * 1e3).round() / 1e3));
        let Resolution { width, height } = self.size;
        let (model, angle) = match self.is_orthographic {
            true => ("ORTHOPHOTO", None),
            false => ("OPENCV", Some(2.0 * libm::atan(f64::from(width) / 2.0 / fl_x))),
        };
        let values =
            [json!(model), json!(width), json!(height), json!(fl_x), json!(fl_y), json!(cx), json!(cy), json!(angle)];
        let known = INTRINSICS.into_iter().zip(values).filter(|(_, value)| !value.is_null());
        let rows = ("transform_matrix", json!(self.to_world.transpose().to_cols_array_2d()));
        known.chain([rows]).map(|(key, value)| (key.into(), value)).collect()
    }
}
