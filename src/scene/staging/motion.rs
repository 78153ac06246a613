//! Motion blur: where the camera, the instances and the lights are while the shutter is open.
//!
//! Materials, the strength of lights and the focus stay as they are at the frame's time.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Affine3A;

use super::deformation::Deformation;
use crate::scene::model::mesh::{is_in_range, is_invertible};
use crate::scene::source::{Movable, Placements};
use crate::scene::{Camera, Instance, Lookup, Scene};

/// What moves in an exposure. Each thing has a key at each of the same times, evenly spaced from opening to closing.
#[derive(Clone, Debug, Default)]
pub struct Motion {
    /// Empty if the camera is still.
    pub cameras: Vec<Camera>,
    pub tracks: MotionTracks,
}

#[derive(Clone, Debug, Default)]
pub struct MotionTracks {
    /// The keys of one track after another.
    pub keys: Vec<Affine3A>,
    keys_per_track: usize,
    /// The first key of each instance and each light that moves, by its index in the scene.
    instances: BTreeMap<usize, u32>,
    lights: BTreeMap<usize, u32>,
    /// Of each instance that changes shape. It has a track too.
    deformations: BTreeMap<usize, Arc<Deformation>>,
}

#[derive(Clone, Copy)]
pub struct MotionTrack<'a> {
    /// Where it begins in [`MotionTracks::keys`].
    pub first: u32,
    pub keys: &'a [Affine3A],
}

impl MotionTracks {
    /// The keys stand in for the instance's transform. Those of a `deformed` one come after its transform instead.
    /// All are invertible, and mirror alike.
    pub fn of_instance(&self, index: usize) -> Option<MotionTrack<'_>> {
        self.instances.get(&index).map(|&first| self.starting(first))
    }

    /// A key's translation is the light's position, and its Z axis the light's direction.
    pub fn of_light(&self, index: usize) -> Option<MotionTrack<'_>> {
        self.lights.get(&index).map(|&first| self.starting(first))
    }

    /// Each instance that moves and then each light, by its index and its first key.
    pub fn firsts(&self) -> [impl ExactSizeIterator<Item = (usize, u32)>; 2] {
        [&self.instances, &self.lights].map(|firsts| firsts.iter().map(|(&index, &first)| (index, first)))
    }

    /// Instances that are drawn from one mesh, and not `deformed`, have the same one or none.
    pub fn deformation_of(&self, index: usize) -> Option<&Deformation> {
        self.deformations.get(&index).map(Arc::as_ref)
    }

    pub fn deformations(&self) -> impl Iterator<Item = (usize, &Deformation)> {
        self.deformations.iter().map(|(&index, deformation)| (index, &**deformation))
    }

    /// An instance's track, even if it stands still.
    pub(super) fn rigid_keys(&self, scene: &Scene, index: usize) -> Vec<Affine3A> {
        let instance = &scene.instances[index];
        let still = if instance.deformed.is_some() { Affine3A::IDENTITY } else { instance.transform };
        self.of_instance(index).map_or_else(|| vec![still; self.keys_per_track], |track| track.keys.into())
    }

    pub(super) fn set_deforming(&mut self, index: usize, keys: &[Affine3A], deformation: Arc<Deformation>) {
        let first = self.instances.get(&index).copied().unwrap_or_else(|| self.add(keys));
        self.keys[first as usize..][..keys.len()].copy_from_slice(keys);
        self.instances.insert(index, first);
        self.deformations.insert(index, deformation);
    }

    /// For an instance that has one already.
    pub fn replace_deformation(&mut self, index: usize, deformation: Arc<Deformation>) {
        self.deformations.insert(index, deformation);
    }

    fn starting(&self, first: u32) -> MotionTrack<'_> {
        MotionTrack { first, keys: &self.keys[first as usize..][..self.keys_per_track] }
    }

    fn add(&mut self, keys: &[Affine3A]) -> u32 {
        self.keys.extend(keys);
        (self.keys.len() - keys.len()) as u32
    }
}

impl Motion {
    /// `now` is at the time of `scene`, and `keys` are at the times of the motion keys.
    pub(super) fn new(scene: &Scene, now: &Placements, keys: &[Placements]) -> Motion {
        let mut tracks = MotionTracks { keys_per_track: keys.len(), ..MotionTracks::default() };
        let mut instances = Lookup::new(&scene.instances, |instance| instance.id);
        let mut lights = Lookup::new(&scene.light_ids, |&id| id);
        let mut at_keys: Vec<_> = keys.iter().map(|key| Lookup::new(&key.transforms, |&(thing, _)| thing)).collect();
        for &(thing, transform) in &now.transforms {
            let found: Vec<_> = at_keys.iter_mut().map(|key| key.find(thing).map(|(_, &(_, at))| at)).collect();
            let Some(keys) = fill_gaps(&found).filter(|keys| varies(keys)) else { continue };
            match thing {
                Movable::Instance(id) => {
                    if let Some((index, instance)) = instances.find(id).filter(|(_, it)| !it.is_static())
                        && let Some(keys) = instance_keys(scene, instance, transform, keys)
                    {
                        let first = tracks.add(&keys);
                        tracks.instances.insert(index, first);
                    }
                }
                Movable::Light(id) => {
                    if let Some((index, _)) = lights.find(id) {
                        let first = tracks.add(&keys);
                        tracks.lights.insert(index, first);
                    }
                }
            }
        }
        let is_own = |camera: &Camera| scene.camera.is_continued_by(camera);
        let cameras = fill_gaps(&keys.iter().map(|key| key.camera.filter(is_own)).collect::<Vec<_>>());
        Motion { cameras: cameras.filter(|cameras| varies(cameras)).unwrap_or_default(), tracks }
    }
}

fn varies<T: PartialEq>(keys: &[T]) -> bool {
    keys.iter().any(|key| *key != keys[0])
}

/// What comes or goes while the shutter is open waits at the nearest key that has it. `None` if no key does.
fn fill_gaps<T: Copy>(keys: &[Option<T>]) -> Option<Vec<T>> {
    let nearest = |at: usize| (0..keys.len()).filter(|&other| keys[other].is_some()).min_by_key(|it| it.abs_diff(at));
    (0..keys.len()).map(|at| keys[at].or_else(|| keys[nearest(at)?])).collect()
}

/// `None` if the instance is squashed flat, mirrored or moved out of range on the way: it then stays sharp.
fn instance_keys(scene: &Scene, instance: &Instance, now: Affine3A, keys: Vec<Affine3A>) -> Option<Vec<Affine3A>> {
    let mirrors = |transform: Affine3A| transform.matrix3.determinant() < 0.0;
    let bounds = scene.meshes[instance.mesh as usize].bounds;
    let is_usable =
        |&key: &Affine3A| is_invertible(key) && mirrors(key) == mirrors(now) && bounds.corners(key).all(is_in_range);
    (is_invertible(now) && keys.iter().all(is_usable)).then(|| match instance.deformed {
        None => keys,
        Some(_) => keys.iter().map(|&key| key * now.inverse()).collect(),
    })
}
