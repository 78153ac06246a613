//! Evaluating the files' animation at a time.

use std::collections::HashMap;

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::asset::PlacedAsset;
use super::turntable::Turntable;
use crate::scene::graph::deform::{Rig, flatten};
use crate::scene::graph::{Graph, Part, Snapshot};
use crate::scene::model::Bounds;
use crate::scene::model::mesh::{is_in_range, is_invertible};
use crate::scene::model::precision::{Precision, about};
use crate::scene::source::{Movable, Placements, Pose, light_transform};
use crate::scene::{Instance, Mesh, Scene, Shared};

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
    /// The only time that is ever shown, if the job has views.
    pub still_at: Option<f64>,
    pub precision: Precision,
    /// For the meshes that are far from their own origins, where their positions are measured from.
    pub centres: HashMap<u32, DVec3>,
    /// In double precision, the translation of each of the rest scene's instances. Otherwise empty.
    pub translations: Vec<DVec3>,
}

impl AnimatedScene {
    /// The same to the bit on any host. Animation holds still before its first key and after its last.
    pub fn at(&self, seconds: f64, origin: DVec3) -> Scene {
        let mut scene = self.evaluate(seconds, origin, |instance| !instance.is_static());
        if origin != DVec3::ZERO {
            let still = scene.instances.par_iter_mut().enumerate().filter(|(_, instance)| instance.is_static());
            still.for_each(|(index, instance)| instance.transform = self.static_transform(index, origin));
        }
        scene
    }

    pub fn static_transform(&self, instance: usize, origin: DVec3) -> Affine3A {
        let mut transform = self.rest.instances[instance].transform.as_daffine3();
        transform.translation = self.translations.get(instance).copied().unwrap_or(transform.translation);
        about(transform, origin)
    }

    /// What `translations` should be, once the static instances are placed.
    pub fn translations_at_rest(&self) -> Vec<DVec3> {
        let mut translations = Vec::new();
        for asset in self.assets.iter().filter(|_| self.precision == Precision::Double) {
            let (graph, now) = (&asset.graph, asset.transforms_at(0.0, self.precision));
            let of_part = |part| self.place(part, graph, &now, DAffine3::IDENTITY).0.translation;
            translations.par_extend(graph.parts.par_iter().map(of_part));
        }
        translations
    }

    /// The rest scene with its lights, camera and materials brought to a time, and the instances that `is_stale` picks.
    pub fn evaluate(&self, seconds: f64, origin: DVec3, is_stale: impl Fn(&Instance) -> bool + Sync) -> Scene {
        let (mut scene, spin) = (Scene { origin, ..self.rest.clone() }, self.spin(seconds));
        let mut remaining = scene.instances.as_mut_slice();
        for (index, asset @ PlacedAsset { graph, .. }) in self.assets.iter().enumerate() {
            let now = graph.at(seconds as f32, asset.transform(self.precision), self.precision, &mut scene.materials);
            let instances;
            (instances, remaining) = remaining.split_at_mut(graph.parts.len());
            instances.par_iter_mut().zip(&graph.parts).filter(|(instance, _)| is_stale(instance)).for_each(
                |(instance, part)| {
                    let (transform, deformed) = self.place(part, graph, &now, spin);
                    (instance.mesh, instance.transform) = (part.mesh, about(transform, origin));
                    instance.deformed = deformed.map(Box::new);
                },
            );
            scene.lights.extend(graph.lights(&now, origin));
            if let Some(camera) = self.camera_in(index) {
                scene.camera = graph.camera(camera, &now, origin);
            }
        }
        scene
    }

    /// A skinned mesh counts as moving with the node that its skeleton hangs from.
    pub fn placements(&self, seconds: f64, origin: DVec3) -> Placements {
        let (mut placements, spin) = (Placements::default(), self.spin(seconds));
        let (mut instances, mut lights) = (&self.rest.instances[..], &self.rest.light_ids[..]);
        for (index, asset @ PlacedAsset { graph, .. }) in self.assets.iter().enumerate() {
            let (own_instances, own_lights);
            (own_instances, instances) = instances.split_at(graph.parts.len());
            (own_lights, lights) = lights.split_at(graph.light_nodes.len());
            if graph.tracks.is_empty() && self.turntable.is_none() {
                continue;
            }
            let (now, roots) = (asset.transforms_at(seconds, self.precision), graph.skeleton_roots());
            for (instance, part) in own_instances.iter().zip(&graph.parts).filter(|(it, _)| !it.is_static()) {
                let transform = match part.skin.and_then(|skin| roots[skin as usize]) {
                    None => self.rigid_transform(part, &now, spin),
                    Some(root) if self.precision == Precision::Single => {
                        root.parent.map_or(spin, |parent| self.precision.product(spin, now.world[parent]))
                    }
                    // The parent's own origin may be far away, where its keys would be rounded.
                    Some(root) => {
                        let parent = root.parent.map_or(asset.transform(self.precision), |parent| now.world[parent]);
                        spin * parent * DAffine3::from_translation(root.local(self.precision).translation)
                    }
                };
                placements.transforms.push((Movable::Instance(instance.id), about(transform, origin)));
            }
            let placed = own_lights.iter().zip(graph.lights(&now, origin));
            placements.transforms.extend(placed.map(|(&id, light)| (Movable::Light(id), light_transform(&light))));
            if let Some(camera) = self.camera_in(index) {
                placements.camera = Some(graph.camera(camera, &now, origin));
            }
        }
        placements
    }

    /// Of the parts whose shape is animated.
    pub fn poses(&self, seconds: f64, origin: DVec3) -> Vec<Pose> {
        let (mut poses, mut instances, spin) = (Vec::new(), self.rest.instances.iter(), self.spin(seconds));
        for asset @ PlacedAsset { graph, .. } in &self.assets {
            let parts = graph.parts.iter().zip(graph.deforming_parts()).zip(instances.by_ref());
            let parts = parts.filter_map(|((part, deforms), instance)| deforms.then_some((part, instance.id)));
            let parts: Vec<_> = parts.collect();
            if parts.is_empty() {
                continue;
            }
            let now = asset.transforms_at(seconds, self.precision);
            poses.par_extend(parts.into_par_iter().map(|(part, id)| {
                let (transform, deformed) = self.place(part, graph, &now, spin);
                let mesh = deformed.map_or_else(|| self.rest.meshes[part.mesh as usize].mesh.clone(), Shared::new);
                Pose { id, mesh, transform: about(transform, origin) }
            }));
        }
        poses
    }

    /// A glTF node's origin, or else the middle of an object, since those of other formats have no origin of their own.
    pub fn position_of(&self, name: &str, seconds: f64, origin: DVec3) -> Option<Vec3> {
        self.assets.iter().find_map(|asset @ PlacedAsset { graph, .. }| {
            let (node, point) = match graph.node_names.iter().find(|(_, known)| known == name) {
                Some(&(node, _)) => (node, DVec3::ZERO),
                None => {
                    let parts = || graph.parts.iter().filter(|part| graph.objects[part.object as usize] == name);
                    let first = parts().next()?;
                    let centre = self.centres.get(&first.mesh).copied().unwrap_or_default();
                    let corners = |part: &Part| {
                        let to_node = about(self.centred(part, part.offset.as_daffine3()), centre);
                        self.rest.meshes[part.mesh as usize].bounds.corners(to_node)
                    };
                    let bounds = Bounds::of(parts().filter(|part| part.node == first.node).flat_map(corners))?;
                    (first.node, centre + bounds.center().as_dvec3())
                }
            };
            let unspun = asset.transforms_at(seconds, self.precision).world[node];
            Some((self.precision.apply(self.precision.product(self.spin(seconds), unspun), point) - origin).as_vec3())
        })
    }

    pub fn camera_in(&self, asset: usize) -> Option<usize> {
        self.camera.filter(|&(holder, _)| holder == asset).map(|(_, camera)| camera)
    }

    fn spin(&self, seconds: f64) -> DAffine3 {
        self.turntable.map_or(DAffine3::IDENTITY, |turntable| turntable.at(seconds, self.precision))
    }

    /// Takes a transform of a part's mesh as its file has it to one of the mesh as it is stored.
    fn centred(&self, part: &Part, transform: DAffine3) -> DAffine3 {
        self.centres.get(&part.mesh).map_or(transform, |&centre| transform * DAffine3::from_translation(centre))
    }

    /// Of a part that has no skin.
    fn rigid_transform(&self, part: &Part, now: &Snapshot, spin: DAffine3) -> DAffine3 {
        let node = self.precision.product(spin, now.world[part.node]);
        self.centred(part, self.precision.product(node, part.offset.as_daffine3()))
    }

    /// A part's transform, and its triangles where they are not simply its mesh's. Those stay near their own origin.
    fn place(&self, part: &Part, graph: &Graph, now: &Snapshot, spin: DAffine3) -> (DAffine3, Option<Mesh>) {
        let (mesh, rig) = (&self.rest.meshes[part.mesh as usize], &self.rigs[part.mesh as usize]);
        let is_far = self.precision == Precision::Double;
        let skin = part.skin.map_or(&[][..], |skin| &graph.skins[skin as usize]);
        let joint = |&(node, bind): &(usize, Affine3A)| {
            self.centred(part, self.precision.product(now.world[node], bind.as_daffine3()))
        };
        let (exact, anchor) = match skin.first().map(joint) {
            None => (self.rigid_transform(part, now, spin), DVec3::ZERO),
            Some(first) if is_far => {
                let anchor = first.transform_point3(mesh.bounds.center().as_dvec3());
                (spin * DAffine3::from_translation(anchor), anchor)
            }
            Some(_) => (spin, DVec3::ZERO),
        };
        let joints: Vec<Affine3A> = skin.iter().map(|each| about(joint(each), anchor)).collect();
        let deformed = rig.deform(mesh, &now.state.nodes[part.node].weights, &joints);
        let transform = exact.as_affine3a();
        let bounds = deformed.as_ref().map_or(Some(mesh.bounds), |mesh| Bounds::of(mesh.positions.iter().copied()));
        if !bounds.is_some_and(|bounds| bounds.corners(transform).all(is_in_range)) {
            (DAffine3::IDENTITY, Some(Mesh::default()))
        } else if is_invertible(transform) {
            (exact, deformed)
        } else {
            let anchor = if is_far { exact.translation } else { DVec3::ZERO };
            (DAffine3::from_translation(anchor), Some(flatten(deformed.as_ref().unwrap_or(mesh), about(exact, anchor))))
        }
    }
}
