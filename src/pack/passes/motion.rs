//! Where the camera and each part are in the frames before and after, for motion vectors.

use glam::{Affine3A, DAffine3, DMat3, Mat3, Vec3};

use crate::job::Job;
use crate::kernel::layout::{Affine, MotionTransform, Part};
use crate::pack::geometry::meshes::mirrors;
use crate::pack::geometry::places::Place;
use crate::scene::{Camera, Instance, Pose, Projection, Scene};

/// The content of `SLOT_MOTION_TRANSFORMS`. It tells each part that moves where its own are.
pub fn of_frame<'a>(
    scene: &Scene,
    pose: &Pose,
    job: &Job,
    frame: u32,
    parts: impl Iterator<Item = (&'a Place, &'a mut Part)>,
) -> Vec<MotionTransform> {
    let others = [-1.0, 1.0].map(|step| scene.pose((f64::from(frame) + step) / job.fps));
    let view = |pose: &Pose| view(&pose.camera, job.resolution.height);
    let mut transforms = vec![motion_transform(others.each_ref().map(view)), motion_transform([view(pose); 2])];
    for (place, part) in parts {
        let now = &pose.instances[place.instance];
        let mesh = now.geometry(scene);
        // What has vanished or lost triangles cannot be followed, and counts as still.
        let others = others.each_ref().map(|pose| &pose.instances[place.instance]).map(|then| {
            let other = then.geometry(scene);
            let is_whole =
                (other.positions.len(), other.triangles.len()) == (mesh.positions.len(), mesh.triangles.len());
            if is_whole { then } else { now }
        });
        if others == [now; 2] {
            continue;
        }
        part.first_motion = transforms.len() as u32;
        if others.iter().chain([&now]).all(|instance| instance.deformed.is_none()) {
            transforms.push(motion_transform(others.map(|then| rigid_displacement(now.transform, then.transform))));
            continue;
        }
        part.deforms = 1;
        let is_rewound = place.is_baked && mirrors(&now.transform);
        let corner =
            |of: &Instance, vertex: u32| of.transform.transform_point3(of.geometry(scene).positions[vertex as usize]);
        transforms.extend(mesh.triangles.iter().map(|&[a, b, c]| {
            let vertices = if is_rewound { [a, c, b] } else { [a, b, c] };
            motion_transform(others.map(|then| {
                let [a, b, c] = vertices.map(|vertex| corner(then, vertex) - corner(now, vertex));
                Affine3A::from_mat3_translation(Mat3::from_cols(b - a, c - a, Vec3::ZERO), a)
            }))
        }));
    }
    transforms
}

fn motion_transform(maps: [Affine3A; 2]) -> MotionTransform {
    let [backward, forward] = maps.map(|map| bytemuck::cast::<_, Affine>(map.to_cols_array()));
    MotionTransform { backward, forward }
}

fn rigid_displacement(now: Affine3A, then: Affine3A) -> Affine3A {
    let [now, then] = [now, then].map(|map| DAffine3::from_cols_array(&map.to_cols_array().map(f64::from)));
    let matrix3: DMat3 = (then.matrix3 - now.matrix3) * now.matrix3.inverse();
    let translation = then.translation - now.translation - matrix3 * now.translation;
    Affine3A::from_cols_array(&DAffine3 { matrix3, translation }.to_cols_array().map(|entry| entry as f32))
}

fn view(camera: &Camera, height: u32) -> Affine3A {
    let (half_height, forward, w) = match camera.projection {
        Projection::Perspective { tan_half_fov } => (tan_half_fov, camera.forward, 0.0),
        Projection::Orthographic { half_height } => (half_height, Vec3::ZERO, 1.0),
    };
    let pixels = height as f32 / (2.0 * half_height);
    let rows = Mat3::from_cols(camera.right * pixels, camera.up * pixels, forward).transpose();
    Affine3A::from_mat3_translation(rows, Vec3::Z * w - rows * camera.position)
}
