//! Gives the files' materials the MaterialX looks that the settings ask for.

use crate::scene::error::Result;
use crate::scene::exported::Looks;
use crate::scene::settings::Settings;
use crate::scene::{Material, Mesh, Notice, Scene, Shared, SharedMesh};
use crate::shader::{Attribute, MeshAttribute, Role, Surroundings};

pub fn apply(scene: &mut Scene, settings: &Settings, notices: &mut Vec<Notice>) -> Result<()> {
    let (looks, mut said) = (Looks { settings, first_image: scene.images.len() }, Vec::new());
    for (material, choice) in scene.materials.iter_mut().zip(looks.choices(&scene.names.materials)) {
        if let Some(choice) = choice {
            let shader = Some(choice.compile(&material.name, &Surroundings::default(), &mut said)?);
            *material = Material { shader, ..Material::plain(&material.name) };
        }
    }
    said.into_iter().for_each(|notice| notices.extend((!notices.contains(&notice)).then_some(notice)));
    scene.images.extend(looks.images());

    let mut wanted = vec![Vec::new(); scene.meshes.len()];
    for instance in &scene.instances {
        let Some(shader) = &scene.materials[instance.material as usize].shader else { continue };
        let read =
            shader.attributes().iter().filter_map(|it| if let Attribute::Mesh(name) = it { Some(name) } else { None });
        let names = &mut wanted[instance.mesh as usize];
        names.extend(read.cloned().chain(shader.has(Role::Displacement).then_some(MeshAttribute::SmoothNormal)));
        names.sort_unstable();
        names.dedup();
    }
    for (shared, names) in scene.meshes.iter_mut().zip(wanted).filter(|(_, names)| !names.is_empty()) {
        let mut mesh = Mesh::clone(shared);
        mesh.derive_attributes(&names);
        *shared = SharedMesh::new(Shared::new(mesh)).expect("it has the triangles that it had");
    }
    Ok(())
}
