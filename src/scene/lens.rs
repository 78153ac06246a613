//! Depth of field: how wide the camera's lens is, and what it is focused on.

use glam::{Affine3A, Vec3};

use super::bounds::Bounds;
use super::error::{Result, error, no_such};
use super::hash::ContentHash;
use super::{Camera, Projection, Scene};
use crate::job::{self, DepthOfField, Job};

/// A thin lens at one time, in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub radius: f32,
    /// From the camera to the plane that is sharp; more than 0.
    pub focus: f32,
    /// The corners of the aperture. `None` is a circle.
    pub blades: Option<u32>,
}

/// What a [`Lens`] is made from at each time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Optics {
    pub focus: Focus,
    f_stop: f32,
    /// In metres.
    sensor_height: f32,
    blades: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Focus {
    Distance(f32),
    Point(Vec3),
    /// A point in the space of one of a prop's nodes.
    Node {
        prop: usize,
        node: usize,
        point: Vec3,
    },
}

impl Optics {
    /// `subject` is what a camera that frames the scene is aimed at.
    pub fn new(settings: &DepthOfField, job: &Job, scene: &Scene, subject: Bounds) -> Result<Optics> {
        let focus = match (&settings.focus, &job.camera) {
            (Some(job::Focus::Distance(distance)), _) => Focus::Distance(*distance),
            (Some(job::Focus::Named(name)), _) => find(name, scene)?,
            (Some(job::Focus::Point(point)), _) | (None, job::Camera::LookAt { look_at: point, .. }) => {
                Focus::Point((*point).into())
            }
            (None, _) if scene.motion.viewpoint.is_none() => Focus::Point(subject.center()),
            (None, _) => {
                let cure = "set `depth_of_field.focus` to a distance, a point or a node's name";
                return Err(error!("a glTF camera does not say where it is focused; {cure}"));
            }
        };
        let (width, height) = (job.resolution.width as f32, job.resolution.height as f32);
        let sensor_height = settings.sensor / 1000.0 * height / width.max(height);
        Ok(Optics { focus, f_stop: settings.f_stop, sensor_height, blades: settings.blades })
    }

    /// `node` takes the focus's node to the world, if it has one.
    pub fn lens(&self, camera: &Camera, node: Affine3A) -> Lens {
        const NEAREST: f32 = 1e-4;
        const FARTHEST: f32 = 1e10;
        let distance = match self.focus {
            Focus::Distance(distance) => distance,
            Focus::Point(point) | Focus::Node { point, .. } => {
                (node.transform_point3(point) - camera.position).dot(camera.forward).abs()
            }
        };
        let focal_length = match camera.projection {
            Projection::Perspective { tan_half_fov } => self.sensor_height / (2.0 * tan_half_fov),
            // It has none. This is the one that Cycles takes.
            Projection::Orthographic { .. } => 1.0,
        };
        let focus = if distance < FARTHEST { distance.max(NEAREST) } else { FARTHEST };
        Lens { radius: focal_length / (2.0 * self.f_stop), focus, blades: self.blades }
    }
}

/// A glTF node's origin, or else the middle of an object, since those of other formats have no origin of their own.
fn find(name: &str, scene: &Scene) -> Result<Focus> {
    let graphs = || scene.motion.props.iter().map(|prop| &prop.graph);
    for (prop, graph) in graphs().enumerate() {
        if let Some(&(node, _)) = graph.node_names.iter().find(|(_, known)| known == name) {
            return Ok(Focus::Node { prop, node, point: Vec3::ZERO });
        }
        let parts = || graph.parts.iter().filter(|part| graph.objects[part.object as usize] == name);
        if let Some(node) = parts().next().map(|part| part.node) {
            let corners = parts().filter(|part| part.node == node).flat_map(|part| {
                let shape = scene.motion.shapes.get(part.mesh as usize);
                shape.into_iter().flat_map(|shape| shape.bounds.corners(part.offset))
            });
            return Ok(Focus::Node { prop, node, point: Bounds::of(corners).map_or(Vec3::ZERO, Bounds::center) });
        }
    }
    let nodes = graphs().flat_map(|graph| &graph.node_names).map(|(_, name)| name);
    Err(error!("`depth_of_field.focus`: {}", no_such("node", name, nodes.chain(&scene.objects).map(String::as_str))))
}

pub(super) fn hash_settings(settings: &DepthOfField, hash: &mut ContentHash) {
    hash.numbers("depth_of_field", &[settings.f_stop, settings.sensor, settings.blades.unwrap_or(0) as f32]);
    match &settings.focus {
        None => {}
        Some(job::Focus::Distance(distance)) => hash.numbers("focus", &[*distance]),
        Some(job::Focus::Point(point)) => hash.numbers("focus", point),
        Some(job::Focus::Named(name)) => hash.text("focus.name", name),
    }
}
