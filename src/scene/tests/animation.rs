//! glTF that moves.

use glam::Mat4;

use super::*;
use crate::scene::{Light, Projection};

fn sliding() -> Gltf {
    Gltf::triangle().animate("/nodes/0/translation", [0.0; 3], [4.0, 0.0, 0.0])
}

/// The triangle, with its last corner on node 2, which is bound one unit up, and its others on node 1.
pub(super) fn skinned() -> Gltf {
    let binds = [Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Y)].map(|matrix| matrix.to_cols_array());
    Gltf::triangle()
        .attribute("NORMAL", &[[0.0_f32, 0.0, 1.0]; 3])
        .attribute("JOINTS_0", &[[0_u8, 0, 0, 0], [0, 1, 0, 0], [1, 9, 9, 9]])
        .attribute("WEIGHTS_0", &[[255_u8, 0, 0, 0], [100, 100, 0, 0], [255, 0, 0, 0]])
        .set(
            "/nodes",
            json!([{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"children": [2]}, {"translation": [0, 1, 0]}]),
        )
        .set("/skins/0/joints", json!([1, 2]))
        .array("/skins/0/inverseBindMatrices", &binds)
}

#[test]
fn a_scene_depends_on_its_time_alone_and_only_what_moves_is_flagged() {
    let scene = sliding().set("/nodes/0/children", json!([1])).set("/nodes/1/mesh", 0).set("/nodes/2/mesh", 0).scene();
    let first = scene.at(0.5);
    assert_eq!(triangles(&scene, 9.0).iter().map(|corners| corners[0][0]).collect::<Vec<_>>(), [4.0, 4.0, 0.0]);
    assert_eq!(scene.at(0.5), first);
    assert_eq!(first.instances.iter().map(|instance| !instance.is_static()).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn keys_that_never_change_are_applied_but_are_not_animation() {
    let scene = Gltf::triangle().animate("/nodes/0/translation", [3.0; 3], [3.0; 3]).scene();
    assert_eq!(triangles(&scene, 0.0)[0][0], [3.0; 3]);
    assert!(scene.at(0.0).instances[0].is_static());
}

#[test]
fn a_step_that_was_keyed_on_a_frame_shows_on_that_frame() {
    let times: Vec<[f32; 1]> = (0..50).map(|frame| [frame as f32 / 24.0]).collect();
    let places: Vec<[f32; 3]> = (0..50).map(|frame| [frame as f32; 3]).collect();
    let scene = Gltf::triangle()
        .array("/animations/0/samplers/0/input", &times)
        .array("/animations/0/samplers/0/output", &places)
        .set("/animations/0/samplers/0/interpolation", "STEP")
        .set("/animations/0/channels/0", json!({"sampler": 0, "target": {"node": 0, "path": "translation"}}))
        .scene();
    for frame in 0..50_u8 {
        assert_eq!(triangles(&scene, f64::from(frame) / 24.0)[0][0][0], f32::from(frame));
    }
}

#[test]
fn clips_play_together_unless_they_clash_or_one_is_chosen() {
    let gltf = sliding()
        .animate("/nodes/0/translation", [0.0; 3], [0.0, 0.0, 4.0])
        .animate("/nodes/0/scale", [1.0; 3], [3.0; 3])
        .set("/animations/1/name", "Approach");
    let corner = |keys| triangles(&gltf.load_with(keys).unwrap(), 1.0)[0][2];
    assert_eq!(corner(""), [2.0, 2.0, 0.0]);
    assert_eq!(corner("clip: Approach"), [0.0, 1.0, 2.0]);
    assert_eq!(corner("clip: [Approach, 2]"), [0.0, 2.0, 2.0]);
    assert_refused(gltf.load_with("clip: Run"), &["no clip called `Run`; choose from `Approach`"]);
}

#[test]
fn a_skin_follows_its_joints_and_not_its_node() {
    let scene = skinned().animate("/nodes/2/translation", [0.0, 1.0, 0.0], [0.0, 1.0, 4.0]).scene();
    assert_eq!(triangles(&scene, 0.0), [TRIANGLE]);
    assert_eq!(triangles(&scene, 1.0), [[[0.0; 3], [1.0, 0.0, 1.0], [0.0, 1.0, 2.0]]]);
}

#[test]
fn a_mirrored_skeleton_keeps_the_front_outside() {
    let scene = skinned().set("/nodes/1/scale", json!([-1, 1, 1])).scene();
    let scene = scene.at(0.0);
    let instance = &scene.instances[0];
    let mesh = instance.geometry(&scene);
    assert_eq!((mesh.area_vector(mesh.triangles[0]).z, mesh.normals[0]), (1.0, Vec3::Z));
    assert!(instance.deformed.is_none(), "a shape that never changes is made once");
}

#[test]
fn morph_weights_come_from_the_mesh_the_node_or_a_clip() {
    let gltf = Gltf::triangle()
        .array(&format!("{PRIMITIVE}/targets/0/POSITION"), &[[0.0_f32, 0.0, 1.0]; 3])
        .array(&format!("{PRIMITIVE}/targets/1/POSITION"), &[[0.0_f32, 0.0, 10.0]; 3])
        .set("/meshes/0/weights", json!([1, 0]));
    let depth = |gltf: Gltf| triangles(&gltf.scene(), 1.0)[0][0][2];
    assert_eq!(depth(gltf.clone()), 1.0);
    assert_eq!(depth(gltf.clone().set("/nodes/0/weights", json!([0, 1]))), 10.0);
    assert_eq!(depth(gltf.clone().animate("/nodes/0/weights", [0.0; 2], [1.0; 2])), 5.5);
    assert_eq!(depth(gltf.animate("/nodes/0/weights/1", [0.0], [1.0])), 6.0);
}

#[test]
fn an_instance_that_shrinks_to_nothing_keeps_its_place_in_the_list() {
    let scene = Gltf::triangle().animate("/nodes/0/scale", [0.0; 3], [1.0; 3]).scene();
    assert_eq!((scene.at(0.0).instances.len(), triangles(&scene, 0.0).len()), (1, 0));
    assert_eq!(triangles(&scene, 2.0), [TRIANGLE]);
}

pub(super) fn with_animated_properties() -> Gltf {
    Gltf::triangle()
        .texture("/materials/0/emissiveTexture", &png(&[[255; 4]]))
        .set("/cameras/0/orthographic/ymag", 1)
        .set("/extensions/KHR_lights_punctual/lights/0/type", "point")
        .set("/nodes/1", json!({"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}))
        .animate("/nodes/1/translation", [0.0; 3], [2.0; 3])
        .animate("/cameras/0/orthographic/ymag", [1.0], [3.0])
        .animate("/extensions/KHR_lights_punctual/lights/0/intensity", [0.0], [8.0])
        .animate("/materials/0/pbrMetallicRoughness/baseColorFactor", [0.0; 4], [1.0, 0.0, 8.0, 0.5])
        .animate("/materials/0/emissiveTexture/extensions/KHR_texture_transform/offset", [0.0; 2], [2.0, 4.0])
}

#[test]
fn pointers_animate_cameras_lights_and_materials() {
    let scene = with_animated_properties().animate("/materials/0/extensions/ACME_fur/length", [0.0], [1.0]).scene();
    let now = scene.at(1.0);
    assert_eq!(
        (now.camera.position, now.camera.projection),
        (Vec3::ONE, Projection::Orthographic { half_height: 2.0 })
    );
    assert_eq!(now.lights, [Light::Point { position: Vec3::ONE, radius: 0.0, intensity: Vec3::splat(4.0) }]);
    let material = &now.materials[0];
    assert_eq!((material.base_color.to_array(), material.alpha), ([0.5, 0.0, 1.0], 0.25));
    assert_eq!(material.emissive_texture.unwrap().transform.offset.to_array(), [1.0, 2.0]);
    assert!(matches!(warnings(&scene)[..], [only] if only.contains("ACME_fur/length cannot be animated")));
}

#[test]
fn a_light_that_fades_in_counts_as_light() {
    let scene = Gltf::triangle().animate("/materials/0/emissiveFactor", [0.0; 3], [1.0; 3]).scene();
    assert_eq!(scene.at(0.0).environment.color, Vec3::ZERO);
}

#[test]
fn all_frames_run_from_the_first_key_to_the_last() {
    let frames = |gltf: Gltf, keys: &str| {
        let job = Folder::new().write("a.gltf", gltf.text()).job(&format!("scene: a.gltf\nframes: all\n{keys}"));
        job.map(|job| job.frames.to_string())
    };
    let between = |first: f32, last: f32| sliding().array("/animations/0/samplers/0/input", &[[first], [last]]);
    assert_eq!(frames(sliding(), "").unwrap(), "1-48");
    assert_eq!(frames(sliding(), "fps: 30").unwrap(), "1-60");
    assert_eq!(frames(between(1001.0 / 24.0, 1100.0 / 24.0), "").unwrap(), "1001-1100");
    assert_eq!(frames(Gltf::triangle(), "").unwrap(), "1");
    assert_eq!(frames(Gltf::triangle(), "turntable: {frames: 10}").unwrap(), "1-10");
    assert_refused(frames(between(0.0, 1e9), ""), &["at most 1000000"]);
    assert_refused(frames(sliding(), "output: a.exr"), &["all the frames would go to `a.exr`"]);
}
