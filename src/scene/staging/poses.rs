//! Following the shapes of a scene's instances through an exposure, whatever source they are from.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use glam::Affine3A;
use rayon::prelude::*;

use super::deformation::{Deformation, Vertices, resampled};
use super::motion::MotionTracks;
use crate::scene::model::mesh::is_invertible;
use crate::scene::source::Pose;
use crate::scene::{ContentId, Instance, Lookup, Mesh, Scene, Variability};

/// Meshes take fewer steps than they are given if their vertices at all keys would be more than this: 2 GiB on a device.
const MOST_VERTEX_KEYS: usize = 1 << 27;

/// The instances that have another shape at some key, by their indices in the scene.
pub struct Poses {
    /// A key is `None` where the instance has the frame's own mesh, or is not there.
    keys: BTreeMap<usize, Vec<Option<Key>>>,
    /// Those that have another topology at some key, or are mirrored, and so stay sharp.
    sharp: HashSet<usize>,
    count: usize,
}

#[derive(Clone)]
struct Key {
    id: ContentId,
    vertices: Arc<Vertices>,
    transform: Affine3A,
}

/// The most steps that divide `steps` and that the scene has room for.
pub fn affordable_steps(scene: &Scene, steps: u32) -> u32 {
    let own = scene.instances.iter().filter_map(|instance| instance.deformed.as_deref());
    let shared: HashSet<_> = scene.instances.iter().filter(|it| is_shared(it)).map(|it| it.mesh as usize).collect();
    let vertices: usize = own.chain(shared.iter().map(|&at| &*scene.meshes[at])).map(|it| it.positions.len()).sum();
    let fits = |&fewer: &u32| steps.is_multiple_of(fewer) && vertices * (fewer as usize + 1) <= MOST_VERTEX_KEYS;
    (1..=steps).rev().find(fits).unwrap_or(1)
}

/// Whether it is drawn from a mesh of the set that changes, which other instances may use too.
fn is_shared(instance: &Instance) -> bool {
    instance.variability == Variability::Transient && instance.deformed.is_none()
}

fn vertices_of(mesh: &Mesh) -> Vertices {
    Vertices { positions: mesh.positions.clone(), normals: mesh.normals.clone() }
}

impl Poses {
    /// For so many keys.
    pub fn new(count: usize) -> Poses {
        Poses { keys: BTreeMap::new(), sharp: HashSet::new(), count }
    }

    /// Keeps only the vertices, so that the whole meshes of one key at a time are in memory.
    pub fn add(&mut self, scene: &Scene, key: usize, poses: Vec<Pose>) {
        let mut instances = Lookup::new(&scene.instances, |instance| instance.id);
        let mut compared = HashMap::new();
        let mirrors = |transform: Affine3A| transform.matrix3.determinant() < 0.0;
        for Pose { id, mesh, transform } in poses {
            let Some((index, instance)) = instances.find(id).filter(|(_, it)| !it.is_static()) else { continue };
            let own_id = instance.deformed.is_none().then(|| scene.meshes[instance.mesh as usize].mesh.id());
            if own_id == Some(mesh.id()) {
                continue;
            }
            let now = instance.geometry(scene);
            let vertices = compared.entry((mesh.id(), std::ptr::from_ref(now))).or_insert_with(|| {
                let size = |mesh: &Mesh| (mesh.positions.len(), mesh.normals.len());
                let is_alike = !now.triangles.is_empty() && size(now) == size(&mesh) && now.triangles == mesh.triangles;
                is_alike.then(|| Arc::new(vertices_of(&mesh)))
            });
            match vertices
                .clone()
                .filter(|_| is_invertible(transform) && mirrors(transform) == mirrors(instance.transform))
            {
                Some(vertices) => {
                    let keys = self.keys.entry(index).or_insert_with(|| vec![None; self.count]);
                    keys[key] = Some(Key { id: mesh.id(), vertices, transform });
                }
                None => _ = self.sharp.insert(index),
            }
        }
    }

    /// Groups the instances by the deformation that they get. All those of a mesh stay instances of it if they change
    /// alike. Any other is given a shape of its own, as `Instance::deformed`.
    pub fn group(&mut self, scene: &mut Scene) -> Vec<Vec<usize>> {
        self.keys.retain(|index, _| !self.sharp.contains(index));
        let mut by_mesh: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (index, instance) in scene.instances.iter().enumerate().filter(|(_, it)| is_shared(it)) {
            by_mesh.entry(instance.mesh).or_default().push(index);
        }
        let ids =
            |index: &usize| Some(self.keys.get(index)?.iter().map(|key| Some(key.as_ref()?.id)).collect::<Vec<_>>());
        let is_alike = |group: &Vec<usize>| group.iter().all(|it| ids(it).is_some() && ids(it) == ids(&group[0]));
        let mut groups: Vec<_> = by_mesh.into_values().filter(is_alike).collect();
        let grouped: HashSet<usize> = groups.iter().flatten().copied().collect();
        for &index in self.keys.keys().filter(|index| !grouped.contains(index)) {
            let instance = &mut scene.instances[index];
            instance.deformed.get_or_insert_with(|| Box::new(Mesh::clone(&scene.meshes[instance.mesh as usize])));
            groups.push(vec![index]);
        }
        groups
    }

    /// Adds the deformation of each group to `tracks`, which have the rigid part of all motion already.
    pub fn deform(mut self, scene: &Scene, groups: Vec<Vec<usize>>, tracks: &mut MotionTracks) {
        for group in groups {
            let keys = self.keys.remove(&group[0]).expect("a group is of instances that have keys");
            let Some((deformation, drifts)) = deformation_of(scene, group[0], keys, tracks) else { continue };
            let deformation = Arc::new(deformation);
            for index in group {
                let mut track = tracks.rigid_keys(scene, index);
                let count = track.len();
                for (at, key) in track.iter_mut().enumerate() {
                    *key *= Affine3A::from_translation(resampled(|own| drifts[own], drifts.len(), at, count));
                }
                tracks.set_deforming(index, &track, Arc::clone(&deformation));
            }
        }
    }
}

fn deformation_of(
    scene: &Scene,
    index: usize,
    keys: Vec<Option<Key>>,
    tracks: &MotionTracks,
) -> Option<(Deformation, Vec<glam::Vec3>)> {
    let (instance, track) = (&scene.instances[index], tracks.rigid_keys(scene, index));
    // A shape of its own is packed in the world, and a shared one in its own space.
    let is_in_world = instance.deformed.is_some();
    let now = vertices_of(instance.geometry(scene));
    let now = if is_in_world { now.under(instance.transform) } else { now };
    let stride = (track.len() - 1) / (keys.len() - 1);
    let in_track = |(at, key): (usize, Option<Key>)| match key {
        None => now.clone(),
        Some(key) if is_in_world => key.vertices.under(track[at * stride].inverse() * key.transform),
        Some(key) => Vertices::clone(&key.vertices),
    };
    Deformation::new(&now, keys.into_par_iter().enumerate().map(in_track).collect())
}
