//! The lights and the ground that settings add to a scene. They come after the source's own in every list.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, DAffine3, DVec3, Vec2, Vec3};

use crate::scene::error::{Result, ensure};
use crate::scene::graph::{PunctualKind, PunctualLight};
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::model::mesh::is_in_range;
use crate::scene::model::precision::about;
use crate::scene::settings::{Ground, LightKind, Shot, ShotLight};
use crate::scene::source::Summary;
use crate::scene::{
    Camera, Instance, LightVisibility, Material, Mesh, Names, PersistentId, Projection, RayKinds, Scene, Shared,
    SharedMesh, UpAxis, Variability,
};

#[derive(Default)]
pub struct Additions {
    /// Each with its name, and the node that it is on.
    lights: Vec<(String, PunctualLight, DAffine3, LightVisibility)>,
    surfaces: Vec<Surface>,
}

/// An area light or the ground. Its object has the name of its material.
struct Surface {
    mesh: SharedMesh,
    material: Material,
    transform: DAffine3,
    hidden_from: RayKinds,
}

impl Additions {
    pub fn new(shot: &Shot, source: &Summary) -> Result<Additions> {
        let mut additions = Additions::default();
        shot.lights.iter().for_each(|light| additions.add_light(light, source.up));
        if let Some(ground) = &shot.ground {
            additions.add_ground(ground, source)?;
        }
        Ok(additions)
    }

    fn add_light(&mut self, light: &ShotLight, axis: UpAxis) {
        // An area light's width stays level. One that faces straight up or down has it along X.
        let forward = Vec3::from(light.direction);
        let is_upright = (forward * (Vec3::ONE - axis.vector())).length() < 1e-6;
        let up = axis.stand(if is_upright { Vec3::NEG_Z } else { Vec3::Y });
        let Camera { right, up, .. } = Camera::aimed(Vec3::ZERO, forward, up, Projection::perspective(FRAC_PI_2));
        let frame = Affine3A::from_cols(right.into(), up.into(), (-forward).into(), Vec3::ZERO.into());
        // Adding zero turns -0 to 0, as the products below do.
        let translation = DVec3::from(light.position) + DVec3::ZERO;
        let placed = |turned: Affine3A| DAffine3 { translation, ..turned.as_daffine3() };
        // The products with the identity set the signs of zeros as a scene graph does. Samples depend on those.
        let transform = Affine3A::IDENTITY * frame;
        let (kind, cone) = match light.kind {
            LightKind::Sun => (PunctualKind::Sun, [0.0; 2]),
            LightKind::Point => (PunctualKind::Point, [0.0; 2]),
            LightKind::Spot { angle, blend } => {
                (PunctualKind::Spot, [1.0 - blend, 1.0].map(|share| share * angle.to_radians() / 2.0))
            }
            LightKind::Area { size } => {
                let black = Material { base_color: Vec3::ZERO, specular: 0.0, ..Material::plain(&light.name) };
                let mut material = Material { emissive: light.color.into(), ..black };
                material.clamp();
                let mesh = rectangle(Vec3::ZERO, Vec3::NEG_X * size[0], Vec3::Y * size[1]);
                let transform = placed(Affine3A::IDENTITY * transform * Affine3A::IDENTITY);
                return self.surfaces.push(Surface {
                    mesh,
                    material,
                    transform,
                    hidden_from: light.visibility.hidden_from,
                });
            }
        };
        let punctual =
            PunctualLight { kind, color: light.color.into(), intensity: 1.0, unit: 1.0, cone, radius: light.radius };
        self.lights.push((light.name.clone(), punctual, placed(transform), light.visibility));
    }

    fn add_ground(&mut self, ground: &Ground, source: &Summary) -> Result<()> {
        let (bounds, mut origin, up) = (source.bounds, source.origin, source.up.index());
        let mut center = bounds.center();
        center[up] = match ground.height {
            Some(height) if origin != DVec3::ZERO => {
                origin[up] = height;
                0.0
            }
            Some(height) => height as f32,
            // A hair below, so that a flat base does not coincide with it.
            None => bounds.min[up] - 1e-4 * bounds.radius(),
        };
        let size = ground.size.unwrap_or((200.0 * bounds.radius()).min(MAX_COORDINATE));
        let mesh = rectangle(center, Vec3::X * size, source.up.stand(Vec3::NEG_Z) * size);
        let fits = mesh.positions.iter().all(|&corner| is_in_range(corner));
        ensure!(fits, "the ground reaches beyond the limit of {MAX_COORDINATE:e}; give it a smaller `size`");
        let material =
            Material { base_color: ground.color.into(), roughness: ground.roughness, ..Material::plain(Ground::NAME) };
        self.surfaces.push(Surface {
            mesh,
            material,
            transform: DAffine3::from_translation(origin),
            hidden_from: RayKinds::NONE,
        });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.lights.is_empty() && self.surfaces.is_empty()
    }

    pub fn light_count(&self) -> usize {
        self.lights.len()
    }

    pub fn has_light(&self) -> bool {
        !self.lights.is_empty() || self.emitting_surfaces().any(|emits| emits)
    }

    /// For each object that is added, and so for each material, whether it emits.
    pub fn emitting_surfaces(&self) -> impl Iterator<Item = bool> {
        self.surfaces.iter().map(|surface| surface.material.emits())
    }

    /// The origin of the surface that has this name.
    pub fn position_of(&self, name: &str, origin: DVec3) -> Option<Vec3> {
        self.surfaces.iter().find(|it| it.material.name == name).map(|it| (it.transform.translation - origin).as_vec3())
    }

    pub fn surface_names(&self) -> impl Iterator<Item = &String> {
        self.surfaces.iter().map(|surface| &surface.material.name)
    }

    /// A source's names, followed by these.
    pub fn names_after(&self, names: &Names) -> Names {
        Names {
            objects: names.objects.iter().chain(self.surface_names()).cloned().collect(),
            materials: names.materials.iter().chain(self.surface_names()).cloned().collect(),
            lights: names.lights.iter().chain(self.lights.iter().map(|(name, ..)| name)).cloned().collect(),
        }
    }

    /// Adds all but the names. The ids count down from the greatest, away from a source's own.
    pub fn add_to(&self, scene: &mut Scene, variability: Variability) {
        let ids = || (0..=u64::MAX).rev().map(PersistentId);
        scene.lights.extend(self.lights.iter().map(|(_, light, node, _)| light.on(about(*node, scene.origin))));
        scene.light_visibility.extend(self.lights.iter().map(|(.., visibility)| visibility));
        scene.light_ids.extend(ids().take(self.lights.len()));
        scene.instances.reserve_exact(self.surfaces.len());
        scene.materials.reserve_exact(self.surfaces.len());
        for ((surface, id), object) in self.surfaces.iter().zip(ids()).zip(scene.names.objects.len() as u32..) {
            let (mesh, material) = (scene.meshes.len() as u32, scene.materials.len() as u32);
            let (transform, hidden_from) = (about(surface.transform, scene.origin), surface.hidden_from);
            scene.instances.push(Instance {
                id,
                mesh,
                deformed: None,
                material,
                transform,
                object,
                copy: Instance::NO_COPY,
                variability,
                hidden_from,
            });
            scene.meshes.push(surface.mesh.clone());
            scene.materials.push(surface.material.clone());
        }
    }
}

/// Its front is toward `across × along`.
fn rectangle(center: Vec3, across: Vec3, along: Vec3) -> SharedMesh {
    let corners = [Vec2::new(-0.5, -0.5), Vec2::new(0.5, -0.5), Vec2::new(0.5, 0.5), Vec2::new(-0.5, 0.5)];
    let positions = corners.iter().map(|corner| center + across * corner.x + along * corner.y).collect();
    let mesh = Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Mesh::default() };
    SharedMesh::new(Shared::new(mesh)).expect("it has four corners")
}
