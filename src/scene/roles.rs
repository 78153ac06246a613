//! What the manifest's keys for a compositor make of a scene's objects, materials and lights.

use std::sync::Arc;

use super::Scene;
use super::error::{Context, Result, ensure, no_such};
use super::hash::ContentHash;
use super::wildcard::matches;
use crate::job::{Compositing, LightGroup, Pass};

/// Each list is empty if the job has no use for it.
#[derive(Debug, Default)]
pub struct Roles {
    pub names: Arc<Names>,
    /// For each object.
    pub holdouts: Vec<bool>,
    /// The light group of each object, of each material and of each of a pose's lights. Where none is given, it is
    /// the number of groups.
    pub object_groups: Vec<u8>,
    pub material_groups: Vec<u8>,
    pub light_groups: Vec<u8>,
}

/// What a Cryptomatte calls each object and each material.
#[derive(Debug, Default)]
pub struct Names {
    pub objects: Vec<String>,
    pub materials: Vec<String>,
}

/// Sets the scene's roles, and adds them to its hash.
pub(super) fn assign(scene: &mut Scene, settings: &Compositing) -> Result<()> {
    let wants = |pass| settings.passes.contains(&pass);
    let materials = scene.motion.rest.materials.iter().enumerate();
    let materials: Vec<_> = materials
        .map(|(index, it)| if it.name.is_empty() { format!("material {index}") } else { it.name.clone() })
        .collect();
    let lights: Vec<_> = scene.motion.props.iter().flat_map(|prop| prop.graph.light_names.clone()).collect();
    let mut roles = Roles::default();

    if !settings.holdouts.is_empty() {
        check_names("object", &settings.holdouts, scene.objects.iter()).at(|| "`holdouts`")?;
        roles.holdouts = scene.objects.iter().map(|name| is_among(name, &settings.holdouts)).collect();
    }
    let groups = &settings.light_groups;
    for group in groups {
        let place = || format!("the light group `{}`", group.name);
        check_names("light or object", &group.lights, lights.iter().chain(&scene.objects)).at(place)?;
        check_names("material", &group.materials, materials.iter()).at(place)?;
    }
    if !groups.is_empty() {
        check_shining(scene, groups, &lights, &materials)?;
        let by_light = |name: &String| groups.iter().take_while(|it| !is_among(name, &it.lights)).count() as u8;
        let by_material = |name: &String| groups.iter().take_while(|it| !is_among(name, &it.materials)).count() as u8;
        roles.object_groups = scene.objects.iter().map(by_light).collect();
        roles.light_groups = lights.iter().map(by_light).collect();
        roles.material_groups = materials.iter().map(by_material).collect();
    }
    roles.names = Arc::new(Names {
        objects: if wants(Pass::CryptomatteObject) { scene.objects.clone() } else { Vec::new() },
        materials: if wants(Pass::CryptomatteMaterial) { materials } else { Vec::new() },
    });

    let Names { objects, materials } = &*roles.names;
    if settings.holdouts.len() + groups.len() + objects.len() + materials.len() > 0 {
        let mut hash = ContentHash::default();
        hash.file(scene.hash);
        hash.bytes("holdouts", bytemuck::cast_slice(&roles.holdouts));
        hash.bytes("groups", &[&roles.object_groups[..], &roles.material_groups, &roles.light_groups].concat());
        // Some formats name an object after its file, which the hash does not otherwise cover.
        objects.iter().chain(materials).for_each(|name| hash.text("name", name));
        scene.hash = hash.finish();
    }
    scene.roles = roles;
    Ok(())
}

/// A lamp's shade is easily named for its bulb, and its layer would be black.
fn check_shining(scene: &Scene, groups: &[LightGroup], lights: &[String], materials: &[String]) -> Result<()> {
    let rest = &scene.motion.rest;
    let shines: Vec<bool> =
        scene.emitters().iter().zip(&rest.materials).map(|(emits, it)| *emits || it.unlit).collect();
    let instances = rest.instances.iter().filter(|instance| shines[instance.material as usize]);
    let objects: Vec<_> = instances.map(|instance| &scene.objects[instance.object as usize]).chain(lights).collect();
    let materials: Vec<_> =
        materials.iter().zip(&shines).filter(|(_, shines)| **shines).map(|(name, _)| name).collect();
    for group in groups {
        for (patterns, known) in [(&group.lights, &objects), (&group.materials, &materials)] {
            for pattern in patterns {
                ensure!(
                    known.iter().any(|name| matches(pattern, name)),
                    "the light group `{}`: `{pattern}` gives no light; name a lamp, or something that glows",
                    group.name
                );
            }
        }
    }
    Ok(())
}

fn is_among(name: &str, patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| matches(pattern, name))
}

fn check_names<'a>(kind: &str, patterns: &[String], known: impl Iterator<Item = &'a String> + Clone) -> Result<()> {
    match patterns.iter().find(|pattern| !known.clone().any(|name| matches(pattern, name))) {
        Some(unknown) => Err(no_such(kind, unknown, known.map(String::as_str))),
        None => Ok(()),
    }
}
