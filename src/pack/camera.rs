//! The camera, as the corner and the steps of the film, with its lens and its shutter.

use std::f32::consts::TAU;

use bytemuck::Zeroable;
use glam::{Affine3A, Mat3, Vec2, Vec3};

use crate::film::Resolution;
use crate::job::Job;
use crate::kernel::layout::{self, Features};
use crate::scene::settings::MotionBlur;
use crate::scene::{Camera, Clipping, Lens, Mapping, Panorama, Projection, Scene, Shutter};

const _: () = assert!(Shutter::CURVE_STEPS == layout::SHUTTER_CURVE_STEPS as usize);

pub fn pack(camera: &Camera, resolution: Resolution) -> layout::Camera {
    let (half_height, is_orthographic) = (camera.projection.half_height(), camera.projection.is_orthographic());
    let mut centre = if is_orthographic { camera.position } else { camera.forward };
    if camera.shift != Vec2::ZERO {
        centre += (camera.right * camera.shift.x + camera.up * camera.shift.y) * half_height;
    }
    let pixel = 2.0 * half_height / resolution.height as f32;
    let (right, down) = (camera.right * (pixel * camera.pixel_aspect), camera.up * -pixel);
    let corner = centre - (right * resolution.width as f32 + down * resolution.height as f32) / 2.0;
    let [position, corner, right, down, forward] =
        [camera.position, corner, right, down, camera.forward].map(Into::into);
    layout::Camera { position, corner, right, down, forward, orthographic: is_orthographic.into() }
}

/// `moves` is whether the camera does while the shutter is open.
pub fn features(scene: &Scene, job: &Job, moves: bool) -> Features {
    let camera = &scene.camera;
    let used = [
        (scene.lens.is_some(), layout::FEATURE_LENS),
        (moves, layout::FEATURE_CAMERA_MOTION),
        (camera.clipping != Clipping::NONE, layout::FEATURE_CLIPPING),
        (matches!(camera.projection, Projection::Panoramic(_)), layout::FEATURE_PANORAMA),
        (job.motion_blur.is_some() && camera.shutter != Shutter::default(), layout::FEATURE_SHAPED_SHUTTER),
    ];
    used.into_iter().map(|(is_used, feature)| Features::from(is_used) * feature).sum()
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

pub fn pack_optics(scene: &Scene, job: &Job) -> layout::Optics {
    let (camera, size) = (&scene.camera, job.resolution);
    let (right, up, forward) = (camera.right, camera.up, camera.forward);
    let axes = match camera.projection {
        Projection::Panoramic(Panorama { mapping: Mapping::MirrorBall, .. }) => Mat3::from_cols(right, -forward, up),
        Projection::Panoramic(_) => Mat3::from_cols(forward, -right, up),
        _ => Mat3::from_cols(right, up, forward),
    };
    let from_camera = Affine3A::from_mat3_translation(axes, camera.position);
    let (panorama, from_view) = match camera.projection {
        Projection::Panoramic(panorama) => (pack_panorama(panorama, size), Mat3::IDENTITY),
        _ => {
            let [across, upwards] = [Vec3::X / size.width as f32, Vec3::Y / size.height as f32];
            (Zeroable::zeroed(), Mat3::from_cols(across, upwards, Vec3::new(0.5, 0.5, 1.0)))
        }
    };
    let to_window = Affine3A::from_mat3(from_view) * view(camera, size.height);
    let [to_camera, from_camera, to_window] =
        [from_camera.inverse(), from_camera, to_window].map(|map| bytemuck::cast(map.to_cols_array()));
    let (rotation, stretch) = scene.lens.map_or((0.0, 1.0), |lens| (lens.rotation, lens.stretch));
    let (sine, cosine) = libm::sincosf(rotation);
    layout::Optics {
        to_camera,
        from_camera,
        to_window,
        panorama,
        aperture_right: [cosine * stretch, -sine],
        aperture_down: [sine * stretch, cosine],
        filter_scale: job.filter_scale(),
        rolling_shutter: camera.shutter.rolling,
        has_shutter_curve: camera.shutter.curve.is_some().into(),
        unused: Default::default(),
    }
}

/// From the world to (x w, y w, w), in pixels from the middle with y upwards; for a panorama, to (right, up, forward).
pub fn view(camera: &Camera, height: u32) -> Affine3A {
    let [right, up, forward] = camera.dual_axes();
    let pixels = height as f32 / (2.0 * camera.projection.half_height());
    let (rows, w) = match camera.projection {
        Projection::Perspective { .. } => ([right * (pixels / camera.pixel_aspect), up * pixels, forward], 0.0),
        Projection::Orthographic { .. } => ([right * (pixels / camera.pixel_aspect), up * pixels, Vec3::ZERO], 1.0),
        Projection::Panoramic(_) => ([right, up, forward], 0.0),
    };
    let rows = Mat3::from_cols(rows[0], rows[1], rows[2]).transpose();
    let centred = Affine3A::from_mat3_translation(rows, Vec3::Z * w - rows * camera.position);
    if camera.shift == Vec2::ZERO {
        return centred;
    }
    let shift = camera.shift / Vec2::new(camera.pixel_aspect, 1.0) * (height as f32 / 2.0);
    Affine3A::from_mat3(Mat3::from_translation(-shift)) * centred
}

fn pack_panorama(Panorama { mapping, corners: [least, most] }: Panorama, size: Resolution) -> layout::Panorama {
    let (turns, as_they_are) = (Vec2::splat(1.0 / TAU), Vec2::ONE);
    let (code, units, rim) = match mapping {
        Mapping::Equirectangular => (layout::PANORAMA_EQUIRECTANGULAR, turns, 0.0),
        Mapping::Cylindrical => (layout::PANORAMA_CYLINDRICAL, turns.with_y(1.0), 0.0),
        Mapping::CubeFace => (layout::PANORAMA_CUBE_FACE, turns, 0.0),
        Mapping::MirrorBall => (layout::PANORAMA_EQUISOLID, as_they_are, 1.0),
        Mapping::Equisolid { fov } => (layout::PANORAMA_EQUISOLID, as_they_are, libm::sinf(fov / 4.0)),
        Mapping::Polynomial { fov, .. } => (layout::PANORAMA_POLYNOMIAL, as_they_are, fov / 2.0 / TAU),
    };
    let polynomial = match mapping {
        Mapping::Polynomial { coefficients, .. } => coefficients.map(|coefficient| coefficient / TAU),
        _ => [0.0; 5],
    };
    let corner = least.with_y(most.y) * units;
    let step = (most - least) * units / Vec2::new(size.width as f32, -(size.height as f32));
    layout::Panorama { mapping: code, rim, corner: corner.into(), step: step.into(), polynomial }
}
