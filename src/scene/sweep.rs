//! Motion blur: where the camera, the instances and the lights are while the shutter is open.
//!
//! Only places are swept. Shapes, materials, the strength of lights and the focus stay as they are in the frame's pose.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3, Vec3A};

use super::deform::is_invertible;
use super::graph::Part;
use super::mesh::is_in_reach;
use super::pose::Prop;
use super::{Camera, Instance, Light, Pose, Scene};

/// What moves in an exposure. Each thing has a key at each of the same times, evenly spaced from opening to closing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweep {
    /// Empty if the camera is still.
    pub cameras: Vec<Camera>,
    pub tracks: Tracks,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracks {
    /// The keys of one track after another.
    pub keys: Vec<Affine3A>,
    keys_per_track: usize,
    /// The first key of each instance and each light that moves, by its index in the pose.
    instances: BTreeMap<usize, u32>,
    lights: BTreeMap<usize, u32>,
}

#[derive(Clone, Copy)]
pub struct Track<'a> {
    /// Where it begins in [`Tracks::keys`].
    pub first: u32,
    pub keys: &'a [Affine3A],
}

impl Tracks {
    /// The keys stand in for the instance's transform. Those of a `deformed` one come after its transform instead.
    /// All are invertible, and mirror alike.
    pub fn of_instance(&self, index: usize) -> Option<Track<'_>> {
        self.instances.get(&index).map(|&first| self.starting(first))
    }

    /// A key's translation is the light's position, and its Z axis the light's direction.
    pub fn of_light(&self, index: usize) -> Option<Track<'_>> {
        self.lights.get(&index).map(|&first| self.starting(first))
    }

    fn starting(&self, first: u32) -> Track<'_> {
        Track { first, keys: &self.keys[first as usize..][..self.keys_per_track] }
    }

    fn add(&mut self, keys: &[Affine3A]) -> u32 {
        self.keys.extend(keys);
        (self.keys.len() - keys.len()) as u32
    }
}

fn varies<T: PartialEq>(keys: &[T]) -> bool {
    keys.iter().any(|key| *key != keys[0])
}

/// A prop at one time.
struct Moment {
    /// From each node to the world.
    world: Vec<Affine3A>,
    spin: Affine3A,
    lights: Vec<Light>,
    camera: Option<Camera>,
}

impl Moment {
    /// The rigid part of a part's motion. A skinned one rides on whatever its skeleton hangs from.
    fn carrier(&self, part: &Part, mounts: &[Option<usize>]) -> Affine3A {
        match part.skin {
            None => self.spin * self.world[part.node] * part.offset,
            Some(skin) => mounts[skin as usize].map_or(self.spin, |mount| self.spin * self.world[mount]),
        }
    }
}

impl Scene {
    /// What moves in the exposure of `pose`, which is the scene at `seconds`. Without motion blur, nothing does.
    pub fn sweep(&self, seconds: f64, pose: &Pose) -> Sweep {
        let offsets = &self.motion.shutter;
        let mut sweep = Sweep::default();
        if offsets.is_empty() || !self.is_animated() {
            return sweep;
        }
        let tracks = &mut sweep.tracks;
        tracks.keys_per_track = offsets.len();
        let (mut first_instance, mut first_light) = (0, 0);
        for (index, Prop { graph, .. }) in self.motion.props.iter().enumerate() {
            let now = self.moment(index, seconds);
            let moments: Vec<Moment> = offsets.iter().map(|offset| self.moment(index, seconds + offset)).collect();
            let mounts = graph.skin_mounts();
            for (index, part) in (first_instance..).zip(&graph.parts).filter(|&(at, _)| pose.instances[at].animated) {
                let carriers = moments.iter().map(|moment| moment.carrier(part, &mounts)).collect();
                if let Some(keys) = self.keys_of(&pose.instances[index], now.carrier(part, &mounts), carriers) {
                    let first = tracks.add(&keys);
                    tracks.instances.insert(index, first);
                }
            }
            for light in 0..graph.fixtures.len() {
                let keys: Vec<Affine3A> = moments.iter().map(|moment| key_of(moment.lights[light])).collect();
                if varies(&keys) {
                    let first = tracks.add(&keys);
                    tracks.lights.insert(first_light + light, first);
                }
            }
            let cameras: Vec<Camera> = moments.iter().filter_map(|moment| moment.camera).collect();
            if varies(&cameras) {
                sweep.cameras = cameras;
            }
            first_instance += graph.parts.len();
            first_light += graph.fixtures.len();
        }
        sweep
    }

    fn moment(&self, prop: usize, seconds: f64) -> Moment {
        let Prop { graph, transform, .. } = &self.motion.props[prop];
        let now = graph.places_at(seconds as f32, *transform);
        let viewpoint = self.motion.viewpoint.filter(|&(holder, _)| holder == prop);
        Moment {
            spin: self.motion.spin(prop, seconds),
            lights: graph.lights(&now).collect(),
            camera: viewpoint.map(|(_, viewpoint)| graph.camera(viewpoint, &now)),
            world: now.world,
        }
    }

    /// `None` if the instance is still, or if it is squashed flat or thrown out of reach on the way: it then stays sharp.
    fn keys_of(&self, instance: &Instance, now: Affine3A, carriers: Vec<Affine3A>) -> Option<Vec<Affine3A>> {
        let mirrors = |transform: Affine3A| transform.matrix3.determinant() < 0.0;
        if !varies(&carriers) || !is_invertible(now) {
            return None;
        }
        let bounds = self.motion.shapes[instance.mesh as usize].bounds;
        let is_sound = |&key: &Affine3A| {
            is_invertible(key) && mirrors(key) == mirrors(now) && bounds.corners(key).all(is_in_reach)
        };
        carriers.iter().all(is_sound).then(|| match instance.deformed {
            None => carriers,
            Some(_) => carriers.iter().map(|&carrier| carrier * now.inverse()).collect(),
        })
    }
}

fn key_of(light: Light) -> Affine3A {
    let (position, direction) = match light {
        Light::Point { position, .. } => (position, Vec3::Z),
        Light::Spot { position, direction, .. } => (position, direction),
        Light::Sun { direction, .. } => (Vec3::ZERO, direction),
    };
    Affine3A::from_cols(Vec3A::ZERO, Vec3A::ZERO, direction.into(), position.into())
}
