//! Evaluating the files' animation at a time.

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::asset::PlacedAsset;
use super::turntable::Turntable;
use crate::scene::graph::deform::{Rig, flatten};
use crate::scene::graph::{Graph, Part, Snapshot};
use crate::scene::model::Bounds;
use crate::scene::model::mesh::{is_in_range, is_invertible};
use crate::scene::source::{Movable, Placements, light_transform};
use crate::scene::{Instance, Mesh, Scene};

/// Every scene that it gives has the same lists in the same order: only their values differ.
pub struct AnimatedScene {
    /// Right at all times in whatever is not animated. Its instances are the assets' parts, in order.
    pub rest: Scene,
    pub assets: Vec<PlacedAsset>,
    /// One for each mesh that was imported.
    pub rigs: Vec<Rig>,
    /// The asset that has the camera, and which of its cameras that is.
    pub camera: Option<(usize, usize)>,
    pub turntable: Option<Turntable>,
}

impl AnimatedScene {
    /// The same to the bit on any host. Animation holds still before its first key and after its last.
    pub fn at(&self, seconds: f64) -> Scene {
        self.evaluate(seconds, |instance| !instance.is_static())
    }

    /// The rest scene with its lights, camera and materials brought to a time, and the instances that `is_stale` picks.
    pub fn evaluate(&self, seconds: f64, is_stale: impl Fn(&Instance) -> bool + Sync) -> Scene {
        let (mut scene, spin) = (self.rest.clone(), self.spin(seconds));
        let mut remaining = scene.instances.as_mut_slice();
        for (index, PlacedAsset { graph, transform }) in self.assets.iter().enumerate() {
            let now = graph.at(seconds as f32, *transform, &mut scene.materials);
            let instances;
            (instances, remaining) = remaining.split_at_mut(graph.parts.len());
            instances.par_iter_mut().zip(&graph.parts).filter(|(instance, _)| is_stale(instance)).for_each(
                |(instance, part)| {
                    let (transform, deformed) = self.place(part, graph, &now, spin);
                    (instance.mesh, instance.transform) = (part.mesh, transform);
                    instance.deformed = deformed.map(Box::new);
                },
            );
            scene.lights.extend(graph.lights(&now));
            if let Some(camera) = self.camera_in(index) {
                scene.camera = graph.camera(camera, &now);
            }
        }
        scene
    }

    /// A skinned mesh counts as moving with the node that its skeleton hangs from.
    pub fn placements(&self, seconds: f64) -> Placements {
        let (mut placements, spin) = (Placements::default(), self.spin(seconds));
        let (mut instances, mut lights) = (&self.rest.instances[..], &self.rest.light_ids[..]);
        for (index, PlacedAsset { graph, transform }) in self.assets.iter().enumerate() {
            let (own_instances, own_lights);
            (own_instances, instances) = instances.split_at(graph.parts.len());
            (own_lights, lights) = lights.split_at(graph.light_nodes.len());
            if graph.tracks.is_empty() && self.turntable.is_none() {
                continue;
            }
            let (now, parents) = (graph.transforms_at(seconds as f32, *transform), graph.skeleton_parents());
            for (instance, part) in own_instances.iter().zip(&graph.parts).filter(|(it, _)| !it.is_static()) {
                let transform = match part.skin {
                    None => spin * now.world[part.node] * part.offset,
                    Some(skin) => parents[skin as usize].map_or(spin, |parent| spin * now.world[parent]),
                };
                placements.transforms.push((Movable::Instance(instance.id), transform));
            }
            let placed = own_lights.iter().zip(graph.lights(&now));
            placements.transforms.extend(placed.map(|(&id, light)| (Movable::Light(id), light_transform(light))));
            if let Some(camera) = self.camera_in(index) {
                placements.camera = Some(graph.camera(camera, &now));
            }
        }
        placements
    }

    /// A glTF node's origin, or else the middle of an object, since those of other formats have no origin of their own.
    pub fn position_of(&self, name: &str, seconds: f64) -> Option<Vec3> {
        self.assets.iter().find_map(|PlacedAsset { graph, transform }| {
            let (node, point) = match graph.node_names.iter().find(|(_, known)| known == name) {
                Some(&(node, _)) => (node, Vec3::ZERO),
                None => {
                    let parts = || graph.parts.iter().filter(|part| graph.objects[part.object as usize] == name);
                    let node = parts().next()?.node;
                    let corners = |part: &Part| self.rest.meshes[part.mesh as usize].bounds.corners(part.offset);
                    (node, Bounds::of(parts().filter(|part| part.node == node).flat_map(corners))?.center())
                }
            };
            let to_world = self.spin(seconds) * graph.transforms_at(seconds as f32, *transform).world[node];
            Some(to_world.transform_point3(point))
        })
    }

    fn camera_in(&self, asset: usize) -> Option<usize> {
        self.camera.filter(|&(holder, _)| holder == asset).map(|(_, camera)| camera)
    }

    fn spin(&self, seconds: f64) -> Affine3A {
        self.turntable.map_or(Affine3A::IDENTITY, |turntable| turntable.at(seconds))
    }

    /// A part's transform, and its triangles where they are not simply its mesh's.
    fn place(&self, part: &Part, graph: &Graph, now: &Snapshot, spin: Affine3A) -> (Affine3A, Option<Mesh>) {
        let (mesh, rig) = (&self.rest.meshes[part.mesh as usize], &self.rigs[part.mesh as usize]);
        let skin = part.skin.map_or(&[][..], |skin| &graph.skins[skin as usize]);
        let joints: Vec<Affine3A> = skin.iter().map(|&(joint, bind)| now.world[joint] * bind).collect();
        let deformed = rig.deform(mesh, &now.state.nodes[part.node].weights, &joints);
        let transform = if joints.is_empty() { spin * now.world[part.node] * part.offset } else { spin };
        let bounds = deformed.as_ref().map_or(Some(mesh.bounds), |mesh| Bounds::of(mesh.positions.iter().copied()));
        if !bounds.is_some_and(|bounds| bounds.corners(transform).all(is_in_range)) {
            (Affine3A::IDENTITY, Some(Mesh::default()))
        } else if is_invertible(transform) {
            (transform, deformed)
        } else {
            (Affine3A::IDENTITY, Some(flatten(deformed.as_ref().unwrap_or(mesh), transform)))
        }
    }
}
