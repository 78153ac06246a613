//! Where things are at one time, without their shapes: all that motion blur asks of the times beside a frame's own.

use glam::{Affine3A, Vec3, Vec3A};

use crate::scene::{Camera, Light, PersistentId, Scene};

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
        let lights = lights.map(|(&id, &light)| (Movable::Light(id), light_transform(light)));
        Placements { camera: Some(scene.camera), transforms: instances.chain(lights).collect() }
    }
}

/// Its translation is the light's position, and its Z axis the light's direction.
pub fn light_transform(light: Light) -> Affine3A {
    let (position, direction) = match light {
        Light::Point { position, .. } => (position, Vec3::Z),
        Light::Spot { position, direction, .. } => (position, direction),
        Light::Sun { direction, .. } => (Vec3::ZERO, direction),
    };
    Affine3A::from_cols(Vec3A::ZERO, Vec3A::ZERO, direction.into(), position.into())
}
