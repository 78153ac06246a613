//! Smooth meshes, faces that coincide, and what a camera clips.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use glam::{Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::start::at_start;
use crate::job::Job;
use crate::scene::{Bounds, Clipping, Instance, Mesh, Projection, Scene, StagedScene};

/// A scene with more, copies included, is taken to have a feature rather than searched for it.
const MOST_SEARCHED_TRIANGLES: usize = 30_000_000;

/// What is scaled to nothing now may appear later, so it counts with its shape at rest.
fn shape<'a>(instance: &'a Instance, scene: &'a Scene) -> &'a Mesh {
    let now = instance.geometry(scene);
    if now.triangles.is_empty() { &scene.meshes[instance.mesh as usize] } else { now }
}

fn is_too_large(scene: &Scene) -> bool {
    scene.instances.iter().map(|it| shape(it, scene).triangles.len()).sum::<usize>() > MOST_SEARCHED_TRIANGLES
}

fn triangles_in_world(scene: &Scene) -> impl ParallelIterator<Item = [Vec3; 3]> {
    scene.instances.par_iter().flat_map(|instance| {
        let mesh = shape(instance, scene);
        let in_world = |vertex: u32| instance.transform.transform_point3(mesh.positions[vertex as usize]);
        let is_mirrored = instance.transform.matrix3.determinant() < 0.0;
        let wound = move |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
        mesh.triangles.par_iter().with_min_len(4096).map(wound).map(move |triangle| triangle.map(in_world))
    })
}

pub fn has_smooth_mesh(_: &Job, staged: &StagedScene) -> bool {
    let is_smooth = |mesh: &Mesh| {
        let normals = |triangle: &[u32; 3]| triangle.map(|vertex| mesh.normals[vertex as usize]);
        let bends = |[a, b, c]: [Vec3; 3]| !(a.abs_diff_eq(b, 1e-3) && a.abs_diff_eq(c, 1e-3));
        !mesh.normals.is_empty() && mesh.triangles.iter().map(normals).any(bends)
    };
    // A skin or a morph target can bend normals that are parallel at rest.
    let may_bend = |mesh: &Mesh| staged.summary().deforms && !mesh.normals.is_empty();
    at_start(staged, |scene| scene.meshes.iter().any(|mesh| may_bend(mesh) || is_smooth(mesh)))
}

/// Whether some plane has faces that look both ways, near each other.
pub fn has_opposed_faces(_: &Job, staged: &StagedScene) -> bool {
    let Bounds { min, max } = staged.summary().bounds;
    let step = min.abs().max(max.abs()).max_element() / (1 << 17) as f32;
    // A hash of the plane, with the side that the triangle faces in its lowest bit.
    let side_of_plane = |[a, b, c]: [Vec3; 3]| {
        let normal = (b - a).cross(c - a).try_normalize()?;
        let is_flipped = normal.dot(Vec3::new(0.31, 0.57, 0.76)) < 0.0;
        let normal = if is_flipped { -normal } else { normal };
        let plane = ((normal * 1024.0).round().as_ivec3(), (normal.dot(a) / step).round() as i64);
        Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(plane) << 1 | u64::from(is_flipped))
    };
    at_start(staged, |scene| {
        if is_too_large(scene) {
            return true;
        }
        let mut sides: Vec<u64> = triangles_in_world(scene).filter_map(side_of_plane).collect();
        sides.par_sort_unstable();
        let shared: HashSet<u64> = sides.windows(2).filter(|it| it[0] ^ it[1] == 1).map(|it| it[0] >> 1).collect();
        let in_shared = |corners| Some((side_of_plane(corners).filter(|side| shared.contains(&(side >> 1)))?, corners));
        let mut boxes = HashMap::new();
        for (side, corners) in triangles_in_world(scene).filter_map(in_shared).collect::<Vec<_>>() {
            boxes.extend(Bounds::around(boxes.get(&side).copied(), Bounds::of(corners)).map(|all| (side, all)));
        }
        shared.iter().any(|plane| boxes[&(plane << 1)].touches(boxes[&(plane << 1 | 1)]))
    })
}

/// Whether anything may be in view before the camera's near plane, or lie beyond its far one.
pub fn is_clipped(job: &Job, staged: &StagedScene) -> bool {
    at_start(staged, |scene| {
        let camera = &scene.camera;
        let Clipping { near, far } = camera.clipping;
        if camera.clipping == Clipping::NONE || staged.may_move() || is_too_large(scene) {
            return camera.clipping != Clipping::NONE;
        }
        let half_height = match camera.projection {
            Projection::Perspective { tan_half_fov } => tan_half_fov * near,
            Projection::Orthographic { half_height } => half_height,
            Projection::Panoramic(_) => return true,
        };
        let half_side = half_height * (job.resolution.width as f32 / job.resolution.height as f32).max(1.0);
        triangles_in_world(scene).any(|corners| {
            let in_view = |corner: Vec3| {
                Vec3::from([camera.right, camera.up, camera.forward].map(|axis| axis.dot(corner - camera.position)))
            };
            let [a, b, c] = corners.map(in_view);
            let (least, most, normal) = (a.min(b).min(c), a.max(b).max(c), (b - a).cross(c - a).normalize_or_zero());
            let is_beside = least.xy().max(-most.xy()).max_element() > half_side;
            let passes_close = normal.dot(a).abs() <= Vec3::new(half_side, half_side, near).length();
            most.z > far || (near > 0.0 && least.z < near && most.z > 0.0 && !is_beside && passes_close)
        })
    })
}
