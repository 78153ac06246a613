use std::fs;

use serde_json::json;

use super::{geometry, materials};
use crate::identity::image_version;
use crate::job::{self, Job, Overrides};
use crate::pinned;
use crate::scene::StagedScene;
use crate::scene::tests::{Folder, Gltf};

#[test]
fn a_change_to_a_material_applies_to_the_scenes_that_have_it_alone() {
    let folder = tempfile::tempdir().unwrap();
    let load = |scene: &pinned::PinnedScene| {
        let job = scene.job_in(folder.path()).unwrap();
        (scene.name.clone(), job.load_scene().unwrap(), job)
    };
    let scenes: Vec<_> = pinned::scenes().iter().map(load).collect();
    let those_with = |has: fn(&Job, &StagedScene) -> bool| -> Vec<&str> {
        scenes.iter().filter(|(_, scene, job)| has(job, scene)).map(|(name, ..)| name.as_str()).collect()
    };
    assert_eq!(those_with(materials::has_glowing_coat), ["glowing-coat"]);
    assert_eq!(those_with(materials::has_iridescence), ["iridescent"]);
    assert_eq!(those_with(materials::has_nested_solids), ["nested-solids"]);
    assert_eq!(those_with(materials::has_blended_depth), ["bounce-limits", "object-blur"]);
    assert_eq!(those_with(materials::has_absorbing_solid), ["absorbing-glass", "nested-solids", "object-blur"]);
    // A map of roughness may leave some of a thin wall smooth.
    assert_eq!(those_with(materials::has_see_through_glass), ["thin-glass", "every-map", "sun-through-panes"]);
}

/// Of a square in the plane z = 0, these further statements, and a camera 4 m in front of it.
fn job_of(statements: &str, keys: &str) -> (Job, StagedScene) {
    let folder = tempfile::tempdir().unwrap();
    let square = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4";
    fs::write(folder.path().join("scene.obj"), format!("{square}\n{statements}\n")).unwrap();
    let manifest = folder.path().join("job.yaml");
    fs::write(&manifest, format!("scene: scene.obj\ncamera: {{position: [0, 0, 4]}}\n{keys}")).unwrap();
    let job = job::load(&manifest, &Overrides::default()).unwrap();
    let scene = job.load_scene().unwrap();
    (job, scene)
}

#[test]
fn a_flat_matte_scene_keeps_the_first_image_version() {
    let (job, scene) = job_of("", "ground: {height: -2}\nlights: {type: sun}\npasses: all");
    assert_eq!(image_version(&job, &scene).0, 1);
}

#[test]
fn a_change_to_geometry_applies_to_the_scenes_that_have_it_alone() {
    const BESIDE: &str = "v 3 0 0\nv 4 0 0\nv 4 1 0";
    let found = |statements: &str, keys: &str| {
        let (job, scene) = job_of(statements, keys);
        [geometry::has_opposed_faces, geometry::has_smooth_mesh, geometry::is_clipped].map(|has| has(&job, &scene))
    };
    assert_eq!(found("f 4 3 2 1", ""), [true, false, false]);
    assert_eq!(found(&format!("{BESIDE}\nf 7 6 5"), ""), [false; 3]);
    assert_eq!(found(&format!("{BESIDE}\nvn 0 0 1\nvn 0 1 1\nf 5//1 6//1 7//2"), ""), [false, true, false]);
    assert_eq!(found(&format!("{BESIDE}\nvn 0 0 1\nf 5//1 6//1 7//1"), ""), [false; 3]);
    assert_eq!(found("", "clipping: {near: 1, far: 5}"), [false; 3]);
    assert_eq!(found("", "clipping: {near: 4.5}"), [false, false, true]);
    assert_eq!(found("", "clipping: {far: 3.5}"), [false, false, true]);
}

#[test]
fn distance_deformation_and_spin_raise_the_versions_of_their_own_jobs_alone() {
    let folder = tempfile::tempdir().unwrap();
    let version = |name: &str, steps: Option<u32>| {
        let mut job = pinned::scenes().iter().find(|scene| scene.name == name).unwrap().job_in(folder.path()).unwrap();
        job.motion_blur.iter_mut().for_each(|blur| blur.steps = steps);
        Some(image_version(&job, &job.load_scene().unwrap()).0).filter(|version| (17..=19).contains(version))
    };
    assert_eq!([version("far-from-the-origin", None), version("plastic", None)], [Some(17), None]);
    assert_eq!([version("deformation-blur", Some(8)), version("morph-target", None)], [Some(18), None]);
    assert_eq!([version("fast-spin", None), version("fast-spin", Some(8))], [Some(19), None]);
    assert_eq!(version("object-blur", Some(3)), None);
}

#[test]
fn a_feature_that_animation_brings_in_later_raises_the_version() {
    let version = |gltf: Gltf| {
        let folder = Folder::new();
        let job = folder.write("a.gltf", gltf.text()).job("scene: a.gltf").unwrap();
        image_version(&job, &job.load_scene().unwrap()).0
    };
    let triangle = || Gltf::triangle().set("/materials/0/pbrMetallicRoughness/roughnessFactor", 0);
    let lighting_up = |gltf: Gltf| gltf.animate("/materials/0/emissiveFactor", [0.0; 3], [1.0; 3]);
    assert_eq!(version(lighting_up(triangle())), 1);
    let coated = triangle().set("/materials/0/extensions/KHR_materials_clearcoat", json!({"clearcoatFactor": 1}));
    assert_eq!(version(lighting_up(coated)), 12);
    let transmission = "/materials/0/extensions/KHR_materials_transmission/transmissionFactor";
    assert_eq!(version(triangle().set(transmission, 0).animate(transmission, [0.0], [1.0])), 15);
    let card = Gltf::triangle().array("/meshes/0/primitives/0/indices", &[[0_u16], [1], [2], [2], [1], [0]]);
    assert_eq!(version(card.animate("/nodes/0/scale", [0.0; 3], [1.0; 3])), 9);
}
