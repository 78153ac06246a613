//! Where things are at one time, and the shapes of those that deform: all that motion blur asks of the times beside a frame's own.

use glam::{Affine3A, Vec3, Vec3A};

use crate::scene::{Camera, Instance, Light, Mesh, PersistentId, Scene, Shared};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Movable {
    Instance(PersistentId),
    Light(PersistentId),
}

/// What never moves may be left out.
#[derive(Default)]
pub struct Placements {
    pub camera: Option<Camera>,
    /// An instance's is the rigid part of its motion, and a light's is its [`light_transform`].
    pub transforms: Vec<(Movable, Affine3A)>,
}

impl Placements {
    pub fn of(scene: &Scene) -> Placements {
        let instances = scene.instances.iter().filter(|instance| !instance.is_static());
        let instances = instances.map(|instance| (Movable::Instance(instance.id), instance.transform));
        let lights = scene.light_ids.iter().zip(&scene.lights);
        let lights = lights.filter(|(_, light)| light.lamp().is_none());
        let lights = lights.map(|(&id, light)| (Movable::Light(id), light_transform(light)));
        Placements { camera: Some(scene.camera), transforms: instances.chain(lights).collect() }
    }
}

/// An instance's triangles at one time.
pub struct Pose {
    pub id: PersistentId,
    /// It has the id of the scene's own mesh, if that is what is drawn.
    pub mesh: Shared<Mesh>,
    pub transform: Affine3A,
}

impl Pose {
    /// Of every instance that is not static.
    pub fn all(Scene { instances, meshes, .. }: Scene) -> Vec<Pose> {
        let pose = |Instance { id, mesh, deformed, transform, .. }| {
            let mesh = deformed.map_or_else(|| meshes[mesh as usize].mesh.clone(), |own| Shared::new(*own));
            Pose { id, mesh, transform }
        };
        instances.into_iter().filter(|instance| !instance.is_static()).map(pose).collect()
    }
}

/// Its translation is the light's position, and its Z axis the light's direction.
pub fn light_transform(light: &Light) -> Affine3A {
    let (position, direction) = match *light {
        Light::Point { position, .. } => (position, Vec3::Z),
        Light::Spot { position, direction, .. } => (position, direction),
        Light::Sun { direction, .. } => (Vec3::ZERO, direction),
        Light::Lamp(ref lamp) => (lamp.to_world.translation.into(), -Vec3::from(lamp.to_world.z_axis)),
    };
    Affine3A::from_cols(Vec3A::ZERO, Vec3A::ZERO, direction.into(), position.into())
}
