//! Where the camera and each part are in the frames before and after, for motion vectors.

use glam::{Affine3A, DAffine3, DMat3, Mat3, Vec3};

use crate::kernel::layout::{Affine, MotionTransform, Part};
use crate::pack::camera;
use crate::pack::geometry::meshes::mirrors;
use crate::pack::geometry::places::Place;
use crate::scene::{ContentId, Instance, Lookup, Mesh, Scene};

/// An instance at one time, apart from the indices of that time's scene.
#[derive(Clone, Copy)]
struct PlacedMesh<'a> {
    transform: Affine3A,
    /// What is drawn.
    mesh: &'a Mesh,
    /// Of the mesh before it was deformed.
    rest_id: ContentId,
    is_deformed: bool,
}

impl<'a> PlacedMesh<'a> {
    fn of(instance: &'a Instance, scene: &'a Scene) -> Self {
        let (rest_id, is_deformed) = (scene.meshes[instance.mesh as usize].mesh.id(), instance.deformed.is_some());
        Self { transform: instance.transform, mesh: instance.geometry(scene), rest_id, is_deformed }
    }

    /// Whether each vertex stands for the same point of the surface. Deforming keeps the numbers of the vertices.
    fn has_topology_of(self, other: Self) -> bool {
        let size = |mesh: &Mesh| (mesh.positions.len(), mesh.triangles.len());
        size(self.mesh) == size(other.mesh)
            && (self.rest_id == other.rest_id || self.mesh.triangles == other.mesh.triangles)
    }

    fn has_shape_of(self, other: Self) -> bool {
        let is_same_mesh = !self.is_deformed && self.rest_id == other.rest_id;
        self.is_deformed == other.is_deformed && (is_same_mesh || self.mesh == other.mesh)
    }
}

/// The content of `SLOT_MOTION_TRANSFORMS`. It tells each part that moves where its own are.
pub fn of_frame<'a>(
    scene: &Scene,
    neighbours: &[Scene; 2],
    height: u32,
    parts: impl Iterator<Item = (&'a Place, &'a mut Part)>,
) -> Vec<MotionTransform> {
    // Across a cut the camera counts as still.
    let view = |then: &Scene| {
        camera::view(if scene.camera.is_continued_by(&then.camera) { &then.camera } else { &scene.camera }, height)
    };
    let mut transforms = vec![motion_transform(neighbours.each_ref().map(view)), motion_transform([view(scene); 2])];
    let mut lookups = neighbours.each_ref().map(|scene| (scene, Lookup::new(&scene.instances, |it| it.id)));
    for (place, part) in parts {
        let instance = &scene.instances[place.instance];
        let now = PlacedMesh::of(instance, scene);
        // What is not there, or has another topology, cannot be followed, and counts as still.
        let others = lookups.each_mut().map(|(scene, lookup)| {
            let then = lookup.find(instance.id).map(|(_, then)| PlacedMesh::of(then, scene));
            then.filter(|then| then.has_topology_of(now)).unwrap_or(now)
        });
        if others.iter().all(|then| then.transform == now.transform && then.has_shape_of(now)) {
            continue;
        }
        part.first_motion = transforms.len() as u32;
        if others.iter().all(|then| !then.is_deformed && !now.is_deformed && then.has_shape_of(now)) {
            transforms.push(motion_transform(others.map(|then| rigid_displacement(now.transform, then.transform))));
            continue;
        }
        part.deforms = 1;
        let is_rewound = place.is_baked && mirrors(&now.transform);
        let corner = |of: PlacedMesh, vertex: u32| of.transform.transform_point3(of.mesh.positions[vertex as usize]);
        transforms.extend(now.mesh.triangles.iter().map(|&[a, b, c]| {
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
