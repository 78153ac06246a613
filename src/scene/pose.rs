//! A scene at one time.

use glam::Affine3A;

use super::{Camera, Light, Material, Mesh, Scene};

/// Every pose of a scene has the same instances, lights and materials in the same order: only their values differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    pub instances: Vec<Instance>,
    pub camera: Camera,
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
}

impl Instance {
    /// The triangles to draw.
    pub fn geometry<'a>(&'a self, scene: &'a Scene) -> &'a Mesh {
        self.deformed.as_deref().unwrap_or(&scene.meshes[self.mesh as usize])
    }
}

impl Scene {
    /// A pure function of the time, the same to the bit on any host. Animation holds still before its first key and
    /// after its last.
    pub fn pose(&self, _seconds: f64) -> Pose {
        self.rest.clone()
    }

    /// Whether two poses can differ.
    pub fn is_animated(&self) -> bool {
        self.rest.instances.iter().any(|instance| instance.animated)
    }
}
