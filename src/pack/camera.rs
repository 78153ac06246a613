//! The camera, as the corner and the steps of the film, with its lens and its shutter.

use crate::film::Resolution;
use crate::kernel::layout;
use crate::scene::settings::MotionBlur;
use crate::scene::{Camera, Clipping, Lens, Projection};

pub fn pack(camera: &Camera, resolution: Resolution) -> layout::Camera {
    let (half_height, centre, orthographic) = match camera.projection {
        Projection::Perspective { tan_half_fov } => (tan_half_fov, camera.forward, 0),
        Projection::Orthographic { half_height } => (half_height, camera.position, 1),
    };
    let pixel = 2.0 * half_height / resolution.height as f32;
    let (right, down) = (camera.right * pixel, camera.up * -pixel);
    let corner = centre - (right * resolution.width as f32 + down * resolution.height as f32) / 2.0;
    let [position, corner, right, down, forward] =
        [camera.position, corner, right, down, camera.forward].map(Into::into);
    layout::Camera { position, corner, right, down, forward, orthographic }
}

pub fn pack_clipping(Clipping { near, far }: Clipping) -> layout::Clipping {
    layout::Clipping { near, far }
}

pub fn pack_lens(lens: Lens) -> layout::Lens {
    layout::Lens { radius: lens.radius, focus: lens.focus, blades: lens.blades.unwrap_or(0) }
}

pub fn pack_shutter(MotionBlur { shutter, opens, .. }: MotionBlur, steps: u32) -> layout::Shutter {
    let frame_time = (-opens / shutter * layout::TIME_STEPS as f32) as u32;
    layout::Shutter { steps, frame_time: frame_time.min(layout::TIME_STEPS - 1) }
}
