//! The box around all that glows. A path's last ray is not traced if it points elsewhere, under a black sky.

use glam::Vec3;

use crate::kernel::layout;
use crate::scene::{Bounds, Scene};

const EVERYWHERE: Bounds = Bounds { min: Vec3::splat(-1e17), max: Vec3::splat(1e17) };

/// `is_light` is asked with the index of each instance.
pub fn around(scene: &Scene, is_light: impl Fn(usize) -> bool) -> layout::Aabb {
    let lights = scene.instances.iter().enumerate().filter(|&(index, _)| is_light(index));
    let corners = lights.flat_map(|(_, it)| match it.is_static() && it.deformed.is_none() {
        true => scene.meshes[it.mesh as usize].bounds.corners(it.transform),
        false => EVERYWHERE.corners(Default::default()),
    });
    let Bounds { min, max } = Bounds::of(corners).unwrap_or(Bounds { min: Vec3::ZERO, max: Vec3::ZERO });
    let room = 1e-3 * min.abs().max(max.abs()).max_element();
    layout::Aabb { least: (min - room).into(), most: (max + room).into() }
}
