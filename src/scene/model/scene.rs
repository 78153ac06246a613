//! A scene at one time.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, DVec3};

use super::{
    Bounds, Camera, Environment, Image, Lens, Light, LightVisibility, Material, Mesh, Objects, RayKinds, Shared,
    SharedMesh,
};
use crate::scene::error::{Result, ensure};
use crate::scene::limits::{check_instances, check_materials};

/// Its indices hold for this time alone: at another, each list may have other members, in another order.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// Where in the user's world its positions are measured from. To the renderer, this space is the world.
    pub origin: DVec3,
    /// Each has at least one triangle.
    pub meshes: Vec<SharedMesh>,
    /// Only those that some material uses.
    pub images: Vec<Shared<Image>>,
    pub materials: Vec<Material>,
    pub instances: Vec<Instance>,
    pub objects: Objects,
    /// A light may be black at this time.
    pub lights: Vec<Light>,
    /// One for each light.
    pub light_ids: Vec<PersistentId>,
    /// One for each light.
    pub light_visibility: Vec<LightVisibility>,
    pub environment: Environment,
    pub camera: Camera,
    /// `None` for a pinhole.
    pub lens: Option<Lens>,
    pub names: Arc<Names>,
}

/// What users call the things of a [`Scene`]. Names need not be unique.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// An object may have several instances, one for each material.
    pub objects: Vec<String>,
    /// One for each material.
    pub materials: Vec<String>,
    /// One for each light.
    pub lights: Vec<String>,
}

/// Tells an instance from the other instances, or a light from the other lights, and is the same at every time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PersistentId(pub u64);

/// A mesh, placed in the world.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub id: PersistentId,
    /// An index into [`Scene::meshes`].
    pub mesh: u32,
    /// What to draw in place of `mesh` at this time, where that is skinned, morphed or scaled flat. It may have no
    /// triangles.
    pub deformed: Option<Box<Mesh>>,
    /// An index into [`Scene::materials`].
    pub material: u32,
    /// From the mesh's space to the world. Finite and invertible; it may mirror or shear.
    pub transform: Affine3A,
    /// An index into [`Names::objects`].
    pub object: u32,
    /// An index into [`Objects::copies`], or [`Instance::NO_COPY`].
    pub copy: u32,
    pub variability: Variability,
    pub hidden_from: RayKinds,
}

/// How an instance may differ at other times.
///
/// A pack may not depend on the frames before it, so this is how the packer knows what to keep apart. An instance that
/// changes more than it says is still drawn right, at the price of packing its neighbours again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variability {
    /// It never changes, so it gets no motion blur.
    Static,
    /// It may move, and at times be `deformed`.
    Animated,
    /// It may move, and is always `deformed`.
    Skinned,
    /// It may also come and go, or have another mesh or material index.
    Transient,
}

impl Instance {
    pub const NO_COPY: u32 = u32::MAX;

    /// The triangles to draw.
    pub fn geometry<'a>(&'a self, scene: &'a Scene) -> &'a Mesh {
        self.deformed.as_deref().unwrap_or(&scene.meshes[self.mesh as usize])
    }

    pub fn is_static(&self) -> bool {
        self.variability == Variability::Static
    }
}

impl Scene {
    /// Whether a solid may reach into one of another material, or has a priority. It errs towards yes.
    ///
    /// Pieces of one material are not asked after, just as the pieces of one mesh are not.
    pub fn has_nested_solids(&self) -> bool {
        const MOST_COMPARED: usize = 1000;
        let material = |instance: &Instance| &self.materials[instance.material as usize];
        let solids: Vec<_> = self.instances.iter().filter(|instance| material(instance).is_solid()).collect();
        if solids.iter().any(|solid| material(solid).priority > 0) {
            return true;
        }
        if solids.iter().all(|solid| solid.material == solids[0].material) {
            return false;
        }
        if !solids.iter().all(|solid| solid.is_static()) {
            return true;
        }
        // One box for each material, since a solid's surface may be in several pieces.
        let mut boxes = BTreeMap::new();
        for solid in solids {
            let own = Bounds::of(self.meshes[solid.mesh as usize].bounds.corners(solid.transform));
            boxes.extend(Bounds::around(boxes.get(&solid.material).copied(), own).map(|all| (solid.material, all)));
        }
        boxes.len() > MOST_COMPARED || boxes.iter().any(|(a, one)| boxes.range(..a).any(|(_, it)| it.touches(*one)))
    }

    /// Refuses a scene whose lists do not fit together, so that nothing after it need check an index.
    pub(in crate::scene) fn check(&mut self) -> Result<()> {
        check_instances(self.instances.len())?;
        check_materials(self.materials.len())?;
        let Names { objects, materials, lights } = &*self.names;
        ensure!(materials.len() == self.materials.len(), "its materials and their names differ in number");
        let has_all = [lights.len(), self.light_ids.len(), self.light_visibility.len()] == [self.lights.len(); 3];
        ensure!(has_all, "its lights, their names and their ids differ in number");
        for (index, instance) in self.instances.iter().enumerate() {
            for (kind, used, count) in [
                ("mesh", instance.mesh, self.meshes.len()),
                ("material", instance.material, materials.len()),
                ("object", instance.object, objects.len()),
            ] {
                ensure!((used as usize) < count, "instance {index} has {kind} {used}, and there are only {count}");
            }
        }
        for (material, name) in self.materials.iter_mut().zip(materials) {
            let has_images = material.textures_mut().all(|texture| (texture.image as usize) < self.images.len());
            ensure!(has_images, "the material `{name}` uses an image that is not there");
        }
        Ok(())
    }
}
