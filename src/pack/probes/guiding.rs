//! How long a frame's guide trains, and how fine it is. Neither may depend on the number of samples, or a frame that
//! was topped up would differ from one rendered at once.

use glam::Vec3;

use crate::kernel::layout::{FIRST_PASS_DIVISOR, Guiding};
use crate::pack::Pack;

const PATHS_PER_PIXEL: u64 = 2;
/// A guide needs paths whatever the resolution, so a small frame takes more for each pixel, up to this many in all.
const SMALL_FRAME_PATHS_PER_PIXEL: u64 = 8;
const SMALL_FRAME_PATHS: u64 = 1 << 19;
const FEWEST_PATHS: u64 = 1 << 12;
const MOST_PATHS: u64 = 1 << 23;
/// The subject's distance is the median over a grid of this many rays each way.
const PROBES: u32 = 16;

/// `None` where the camera sees nothing to guide.
pub fn plan(pack: &Pack) -> Option<Guiding> {
    let (frame, scene) = (&pack.frame, pack.on_host());
    let camera = &frame.camera;
    let along =
        |step: [f32; 3], index: u32, side: u32| Vec3::from(step) * ((index as f32 + 0.5) / PROBES as f32 * side as f32);
    let depth = |index: u32| {
        let across =
            along(camera.right, index % PROBES, frame.width) + along(camera.down, index / PROBES, frame.height);
        let on_film = (Vec3::from(camera.corner) + across).into();
        if camera.orthographic == 0 {
            scene.distance(camera.position, on_film)
        } else {
            scene.distance(on_film, camera.forward)
        }
    };
    let mut depths: Vec<f32> = (0..PROBES * PROBES).filter_map(depth).collect();
    depths.sort_by(f32::total_cmp);
    let distance = *depths.get(depths.len() / 2)?;

    let pixels = u64::from(frame.width) * u64::from(frame.height);
    let wanted = (pixels * PATHS_PER_PIXEL).max((pixels * SMALL_FRAME_PATHS_PER_PIXEL).min(SMALL_FRAME_PATHS));
    let paths = wanted.clamp(FEWEST_PATHS, MOST_PATHS).next_multiple_of(FIRST_PASS_DIVISOR.into()) as u32;
    let view = Vec3::from(frame.camera.down).length() * (pixels as f32).sqrt();
    let view = if frame.camera.orthographic == 0 { view * distance } else { view };
    // Surfaces have two dimensions, so this keeps the visits to a cell the same at any resolution.
    let cells_across = (paths as f32).sqrt() * 0.009;
    Some(Guiding {
        slots: (paths / 4).next_power_of_two().max(1 << 14),
        training_paths: paths,
        inverse_distance: 1.0 / distance.max(view),
        cells_per_unit: cells_across / view,
    })
    .filter(|guiding| guiding.inverse_distance.is_normal() && guiding.cells_per_unit.is_normal())
}
