//! The steps by which `load` puts a scene together, and what it asks of one that is half made.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::animation::Target;
use super::error::Result;
use super::import::Library;
use super::limits::{MAX_COORDINATE, check_instances};
use super::pose::{Motion, Prop};
use super::{Camera, Environment, Image, Instance, Material, Notice, Pose, Projection, Roles, Scene};
use crate::job::{self, Job, MotionBlur};

impl Scene {
    /// A white sky and nothing else, made without reading a file.
    pub fn empty() -> Scene {
        Scene::unstaged(Library::default(), Vec::new(), Environment::uniform(Vec3::ONE))
    }

    /// A scene in which nothing is placed yet.
    pub(super) fn unstaged(library: Library, images: Vec<Image>, environment: Environment) -> Scene {
        let Library { meshes, shapes, materials, notices, hash, files, .. } = library;
        let camera = Camera::on(Affine3A::IDENTITY, Projection::perspective(1.0));
        let rest = Pose { instances: Vec::new(), camera, lens: None, lights: Vec::new(), materials };
        let motion = Motion {
            rest,
            props: Vec::new(),
            shapes,
            viewpoint: None,
            turntable: None,
            optics: None,
            shutter: Vec::new(),
        };
        let (objects, cameras, files) = (Vec::new(), Vec::new(), files.into_iter().collect());
        Scene {
            meshes,
            images,
            objects,
            roles: Roles::default(),
            cameras,
            environment,
            files,
            notices,
            hash: hash.finish(),
            motion,
        }
    }

    /// Adds a prop's instances at the origin, for [`Scene::settle`] to place.
    pub(super) fn add(&mut self, prop: Prop) -> Result<()> {
        let (graph, instances) = (&prop.graph, &mut self.motion.rest.instances);
        check_instances(instances.len() + graph.parts.len())?;
        instances.extend(graph.parts.iter().zip(graph.animated_parts()).map(|(part, animated)| Instance {
            mesh: part.mesh,
            deformed: None,
            material: part.material,
            transform: Affine3A::IDENTITY,
            object: self.objects.len() as u32 + part.object,
            animated,
            skinned: part.skin.is_some(),
        }));
        self.objects.extend_from_slice(&graph.objects);
        for viewpoint in &graph.viewpoints {
            let name = viewpoint.names.iter().find(|name| !name.is_empty());
            self.cameras.push(name.cloned().unwrap_or_else(|| self.cameras.len().to_string()));
        }
        self.motion.props.push(prop);
        Ok(())
    }

    /// Places what does not move, once and for all. A shape that such an instance is deformed into becomes a mesh of
    /// its own, and an instance with nothing left to draw is removed.
    pub(super) fn settle(&mut self) {
        let mut instances = self.pose_where(0.0, |instance| !instance.animated).instances.into_iter();
        self.motion.rest.instances.clear();
        let mut lost = Vec::new();
        for prop in &mut self.motion.props {
            let mut is_kept = Vec::new();
            for mut instance in instances.by_ref().take(prop.graph.parts.len()) {
                let deformed = instance.deformed.take();
                let is_empty = deformed.as_ref().is_some_and(|mesh| mesh.triangles.is_empty());
                is_kept.push(!is_empty);
                if is_empty {
                    lost.push(instance.object);
                    continue;
                }
                if let Some(mesh) = deformed {
                    instance.mesh = self.meshes.len() as u32;
                    self.meshes.push(*mesh);
                }
                self.motion.rest.instances.push(instance);
            }
            if is_kept.contains(&false) {
                let mut is_kept = is_kept.into_iter();
                Arc::make_mut(&mut prop.graph).parts.retain(|_| is_kept.next() == Some(true));
            }
        }
        lost.dedup();
        if let Some(&first) = lost.first() {
            let others = if lost.len() > 1 { format!(" and {} more", lost.len() - 1) } else { String::new() };
            let (name, why) =
                (&self.objects[first as usize], format!("scaled to nothing or beyond {MAX_COORDINATE:e}"));
            self.notices.push(Notice::Info(format!("not drawn, being {why}: `{name}`{others}")));
        }
    }

    pub(super) fn open_shutter(&mut self, MotionBlur { shutter, opens, steps }: MotionBlur, fps: f64) {
        let offset = |key: u32| (f64::from(opens) + f64::from(shutter) * f64::from(key) / f64::from(steps)) / fps;
        self.motion.shutter = (0..=steps).map(offset).collect();
        if self.motion.props.iter().any(|prop| prop.graph.deforms()) {
            let notice = "motion blur leaves skins and morph targets sharp: such a mesh blurs only as it moves whole";
            self.notices.push(Notice::Info(notice.into()));
        }
    }

    /// Whether neither its files nor its job have a camera or a lamp.
    pub(super) fn is_bare_model(&self, job: &Job) -> bool {
        let is_staged = job.camera != job::Camera::Auto || !job.shot.lights.is_empty();
        !is_staged && self.cameras.is_empty() && self.motion.props.iter().all(|prop| prop.graph.fixtures.is_empty())
    }

    pub(super) fn has_light(&self) -> bool {
        let (Motion { rest, props, .. }, emits) = (&self.motion, self.emitters());
        props.iter().any(|prop| !prop.graph.fixtures.is_empty())
            || rest.instances.iter().any(|instance| emits[instance.material as usize])
    }

    /// For each material, whether it emits at any time.
    pub(super) fn emitters(&self) -> Vec<bool> {
        let Motion { rest, props, .. } = &self.motion;
        let mut emits: Vec<bool> = rest.materials.iter().map(Material::emits).collect();
        for track in props.iter().flat_map(|prop| &prop.graph.tracks) {
            if let Target::Material(index, set) = track.target {
                let mut material = rest.materials[index].clone();
                for &time in &track.curve.times {
                    set(&mut material, &track.curve.at(time));
                    emits[index] |= material.emits();
                }
            }
        }
        emits
    }
}
