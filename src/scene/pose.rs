//! A scene at one time.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::bounds::Bounds;
use super::deform::{Rig, flatten, is_invertible};
use super::graph::{Graph, Part, Snapshot};
use super::lens::{Focus, Optics};
use super::mesh::is_in_reach;
use super::{Camera, Lens, Light, Material, Mesh, Scene};

/// Every pose of a scene has the same instances, lights and materials in the same order: only their values differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    pub instances: Vec<Instance>,
    pub camera: Camera,
    /// `None` for a pinhole.
    pub lens: Option<Lens>,
    /// A light may be black at this time.
    pub lights: Vec<Light>,
    pub materials: Vec<Material>,
}

/// A mesh, placed in the world.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// An index into [`Scene::meshes`].
    pub mesh: u32,
    /// What to draw in place of `mesh` at this time, where that is skinned, morphed or scaled flat. It may have no
    /// triangles. Only an `animated` instance has one.
    pub deformed: Option<Box<Mesh>>,
    /// An index into [`Pose::materials`].
    pub material: u32,
    /// From the mesh's space to the world. Finite and invertible; it may mirror or shear.
    pub transform: Affine3A,
    /// An index into [`Scene::objects`].
    pub object: u32,
    /// Whether `transform` or `deformed` may differ between poses.
    pub animated: bool,
    /// If it is also `animated`, it is `deformed` in every pose.
    pub skinned: bool,
}

impl Instance {
    /// The triangles to draw.
    pub fn geometry<'a>(&'a self, scene: &'a Scene) -> &'a Mesh {
        self.deformed.as_deref().unwrap_or(&scene.meshes[self.mesh as usize])
    }
}

/// All that poses are made from, beside the meshes.
#[derive(Debug)]
pub(super) struct Motion {
    /// Right at all times in whatever is not animated. Its instances are the props' parts, in order.
    pub rest: Pose,
    pub props: Vec<Prop>,
    /// One for each mesh that was imported.
    pub shapes: Vec<Shape>,
    /// A prop and one of its viewpoints, unless the camera is the one in `rest`.
    pub viewpoint: Option<(usize, usize)>,
    pub turntable: Option<Turntable>,
    pub optics: Option<Optics>,
    /// The seconds from a frame's time to each key of its exposure. Empty without motion blur.
    pub shutter: Vec<f64>,
}

impl Motion {
    /// What the turntable does to a prop's meshes.
    pub fn spin(&self, prop: usize, seconds: f64) -> Affine3A {
        self.turntable.filter(|_| self.props[prop].is_subject).map_or(Affine3A::IDENTITY, |table| table.at(seconds))
    }
}

/// A graph, placed in the world. A file that is placed twice has one graph.
#[derive(Debug)]
pub(super) struct Prop {
    pub graph: Arc<Graph>,
    pub transform: Affine3A,
    /// Whether it is part of what the shot is of, rather than its ground or its lights, which come after those.
    pub is_subject: bool,
}

#[derive(Debug)]
pub(super) struct Shape {
    pub bounds: Bounds,
    pub rig: Rig,
}

/// Spins the subject's meshes about a vertical axis, anticlockwise from above.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turntable {
    pub pivot: Vec3,
    /// The time at which the subject faces as its files have it.
    pub start: f64,
    pub seconds_per_turn: f64,
}

impl Turntable {
    fn at(self, seconds: f64) -> Affine3A {
        let turns = ((seconds - self.start) / self.seconds_per_turn).fract();
        let spin = Affine3A::from_rotation_y((turns * std::f64::consts::TAU) as f32);
        Affine3A::from_translation(self.pivot) * spin * Affine3A::from_translation(-self.pivot)
    }
}

impl Scene {
    /// A pure function of the time, the same to the bit on any host. Animation holds still before its first key and
    /// after its last.
    pub fn pose(&self, seconds: f64) -> Pose {
        self.pose_where(seconds, |instance| instance.animated)
    }

    /// Whether two poses can differ.
    pub fn is_animated(&self) -> bool {
        self.motion.turntable.is_some() || self.motion.props.iter().any(|prop| !prop.graph.tracks.is_empty())
    }

    /// The rest pose with its lights, camera and materials brought to a time, and the instances that `stale` picks.
    pub(super) fn pose_where(&self, seconds: f64, stale: impl Fn(&Instance) -> bool + Sync) -> Pose {
        let Motion { rest, props, viewpoint, optics, .. } = &self.motion;
        let mut pose = Pose { lights: Vec::new(), ..rest.clone() };
        let mut remaining = pose.instances.as_mut_slice();
        let mut focus_node = Affine3A::IDENTITY;
        for (index, Prop { graph, transform, .. }) in props.iter().enumerate() {
            let now = graph.at(seconds as f32, *transform, &mut pose.materials);
            let spin = self.motion.spin(index, seconds);
            let instances;
            (instances, remaining) = remaining.split_at_mut(graph.parts.len());
            instances.par_iter_mut().zip(&graph.parts).filter(|(instance, _)| stale(instance)).for_each(
                |(instance, part)| {
                    let (transform, deformed) = self.place(part, graph, &now, spin);
                    (instance.mesh, instance.transform) = (part.mesh, transform);
                    instance.deformed = deformed.map(Box::new);
                },
            );
            pose.lights.extend(graph.lights(&now));
            if let Some((_, viewpoint)) = viewpoint.filter(|&(prop, _)| prop == index) {
                pose.camera = graph.camera(viewpoint, &now);
            }
            if let Some(Focus::Node { prop, node, .. }) = optics.map(|optics| optics.focus)
                && prop == index
            {
                focus_node = spin * now.world[node];
            }
        }
        pose.lens = optics.map(|optics| optics.lens(&pose.camera, focus_node));
        pose
    }

    /// A part's transform, and its triangles where they are not simply its mesh's.
    fn place(&self, part: &Part, graph: &Graph, now: &Snapshot, spin: Affine3A) -> (Affine3A, Option<Mesh>) {
        let (mesh, shape) = (&self.meshes[part.mesh as usize], &self.motion.shapes[part.mesh as usize]);
        let skin = part.skin.map_or(&[][..], |skin| &graph.skins[skin as usize]);
        let joints: Vec<Affine3A> = skin.iter().map(|&(joint, bind)| now.world[joint] * bind).collect();
        let deformed = shape.rig.deform(mesh, &now.state.nodes[part.node].weights, &joints);
        let transform = if joints.is_empty() { spin * now.world[part.node] * part.offset } else { spin };
        let bounds = deformed.as_ref().map_or(Some(shape.bounds), |mesh| Bounds::of(mesh.positions.iter().copied()));
        if !bounds.is_some_and(|bounds| bounds.corners(transform).all(is_in_reach)) {
            (Affine3A::IDENTITY, Some(Mesh::default()))
        } else if is_invertible(transform) {
            (transform, deformed)
        } else {
            (Affine3A::IDENTITY, Some(flatten(deformed.as_ref().unwrap_or(mesh), transform)))
        }
    }
}
