//! What the manifest adds to its files.

use super::formats::TEXT_STL;
use super::*;
use crate::scene::{Light, Projection, Texels};

fn staged(keys: &str) -> Result<StagedScene, String> {
    Gltf::triangle().load_with(keys)
}

#[test]
fn a_file_is_stood_up_scaled_rotated_and_moved_and_read_once() {
    let placed = "{file: a.stl, up_axis: z, scale: [1, 1, 2], rotation: [90, 0, 90], position: [0, 0, 5]}";
    let scene = Folder::new().write("a.stl", TEXT_STL).load(&format!("scene: [a.stl, {placed}]")).unwrap();
    let [plain, moved] = triangles(&scene, 0.0)[..] else { panic!("not two triangles") };
    assert_eq!((plain, scene.at(0.0).meshes.len(), scene.summary().names.objects.len()), (TRIANGLE, 1, 2));
    assert_near(moved[1], [0.0, 1.0, 5.0]);
    assert_near(moved[2], [-2.0, 0.0, 5.0]);
}

#[test]
fn a_scene_with_no_light_gets_a_grey_studio_and_a_notice() {
    let dark = staged("").unwrap();
    assert!(dark.at(0.0).environment.map.unwrap().texels.iter().all(|texel| texel.x > 0.1 && texel.x == texel.z));
    assert!(matches!(&dark.summary().notices[..], [Notice::Info(text)] if text.contains("no light")));
    for keys in ["lights: {type: sun}", "materials: {name: Paint, emission: [1, 1, 1]}", "environment: {intensity: 0}"]
    {
        let lit = staged(keys).unwrap();
        assert_eq!(lit.at(0.0).environment.color, Vec3::ZERO, "{keys}");
        assert!(!format!("{:?}", lit.summary().notices).contains("no light"), "{keys}");
    }
}

#[test]
fn the_automatic_camera_just_holds_the_whole_animation_at_any_aspect() {
    let gltf = Gltf::triangle().animate("/nodes/0/translation", [0.0; 3], [4.0, 0.0, 0.0]);
    for (resolution, aspect) in [("200x100", 2.0), ("100x400", 0.25)] {
        let scene = gltf.load_with(&format!("resolution: {resolution}")).unwrap();
        let camera = scene.at(0.0).camera;
        let Projection::Perspective { tan_half_fov } = camera.projection else { panic!("not perspective") };
        let from_middle = |corner: &[f32; 3]| {
            let offset = Vec3::from(*corner) - camera.position;
            let across = offset.dot(camera.up).abs().max(offset.dot(camera.right).abs() / aspect);
            across / offset.dot(camera.forward) / tan_half_fov
        };
        let corners = [0.0, 2.0].map(|seconds| triangles(&scene, seconds)[0]);
        let farthest = corners.as_flattened().iter().map(from_middle).fold(0.0, f32::max);
        assert!((0.8..1.0).contains(&farthest), "{farthest} at {resolution}");
    }
}

#[test]
fn lights_are_placed_and_aimed() {
    let spot = "{type: spot, position: [0, 2, 0], angle: 120, blend: 1, intensity: 3, color: [1, 0, 0]}";
    let area = "{type: area, position: [5, 0, 0], size: [4, 2], intensity: 7}";
    let scene = staged(&format!("lights: [{spot}, {area}]")).unwrap();
    let now = scene.at(0.0);
    let [Light::Spot { position, direction, intensity, cos_inner, cos_outer, .. }] = now.lights[..] else { panic!() };
    assert_eq!([position, direction, intensity], [Vec3::Y * 2.0, Vec3::NEG_Y, Vec3::X * 3.0]);
    assert_near([cos_inner, cos_outer, 0.0], [1.0, 0.5, 0.0]);
    for corners in &triangles(&scene, 0.0)[1..] {
        let [a, b, c] = corners.map(Vec3::from);
        assert_near((b - a).cross(c - a), [-8.0, 0.0, 0.0]);
        assert_near(a.abs(), [5.0, 1.0, 2.0]);
    }
    assert_eq!(now.materials[now.instances[1].material as usize].emissive, Vec3::splat(7.0));
}

#[test]
fn the_ground_faces_up_just_under_the_lowest_vertex() {
    // Turned so, the corner of the triangle's box hangs lower than any of its vertices.
    let scene =
        Folder::new().write("a.stl", TEXT_STL).load("scene: {file: a.stl, rotation: [0, 0, 225]}\nground: true");
    let [a, b, c] = triangles(&scene.unwrap(), 0.0)[1].map(Vec3::from);
    assert!((0.0..4e-4).contains(&(-a.y - 0.5_f32.sqrt())), "{}", a.y);
    assert_near((b - a).cross(c - a).normalize(), [0.0, 1.0, 0.0]);
}

#[test]
fn a_turntable_spins_the_subject_alone_and_loops() {
    let scene = staged("turntable: {frames: 4}\nground: true\nfps: 1").unwrap();
    assert_near(triangles(&scene, 1.0)[0][1], TRIANGLE[1]);
    assert_near(triangles(&scene, 2.0)[0][1], [0.5, 0.0, -0.5]);
    assert_eq!(triangles(&scene, 2.0)[1..], triangles(&scene, 1.0)[1..]);
    assert_eq!(scene.at(6.0), scene.at(2.0));
}

#[test]
fn an_override_replaces_the_factor_its_texture_and_its_animation() {
    let scene = Gltf::triangle()
        .texture("/materials/0/pbrMetallicRoughness/baseColorTexture", b"never decoded")
        .animate("/materials/0/pbrMetallicRoughness/roughnessFactor", [0.0], [1.0])
        .load_with("materials: [{name: '*', color: [0, 0, 1], roughness: 0.5}, {name: Pa*, roughness: 0.25}]")
        .unwrap();
    let material = &scene.at(2.0).materials[0];
    assert_eq!((material.base_color, material.base_color_texture, material.roughness), (Vec3::Z, None, 0.25));
}

#[test]
fn an_override_leaves_other_factors_animated() {
    let scene = Gltf::triangle()
        .animate("/materials/0/emissiveFactor", [0.0; 3], [1.0; 3])
        .animate("/materials/0/pbrMetallicRoughness/baseColorFactor", [0.0; 4], [1.0; 4])
        .load_with("materials: {name: Paint, color: [0, 0, 1]}")
        .unwrap();
    let material = &scene.at(1.0).materials[0];
    assert_eq!((material.base_color, material.emissive), (Vec3::Z, Vec3::splat(0.5)));
}

#[test]
fn a_new_colour_replaces_that_of_vertices_and_keeps_cutouts() {
    let scene = Gltf::triangle()
        .attribute("COLOR_0", &[[1.0_f32, 0.0, 0.0, 0.5]; 3])
        .texture("/materials/0/pbrMetallicRoughness/baseColorTexture", &png(&[[1, 2, 3, 0], [4, 5, 6, 255]]))
        .set("/materials/0/alphaMode", "MASK")
        .load_with("materials: {name: Paint, color: [0, 0, 1]}")
        .unwrap();
    assert_eq!(scene.at(0.0).meshes[0].colors[0].to_array(), [1.0, 1.0, 1.0, 0.5]);
    assert_eq!(bitmap(&scene, 0).texels, Texels::U8([[255, 255, 255, 0], [255; 4]].concat()));
}

#[test]
fn an_override_is_not_hidden_by_a_metal_or_an_unlit_material() {
    let unlit = Gltf::triangle().set("/materials/0/extensions/KHR_materials_unlit", json!({}));
    let changed = |keys: &str| {
        let now = unlit.load_with(&format!("materials: {{name: Paint, {keys}}}")).unwrap().at(0.0);
        (now.materials[0].unlit, now.materials[0].metallic)
    };
    assert_eq!(changed("color: [1, 0, 0]"), (true, 1.0));
    assert_eq!(changed("roughness: 0.5"), (false, 1.0));
    assert_eq!(changed("transmission: 1"), (false, 0.0));
    assert_eq!(changed("transmission: 1, metallic: 0.5"), (false, 0.5));
}

#[test]
fn the_ground_fills_the_automatic_camera_s_frame() {
    for (resolution, aspect) in [("200x100", 2.0), ("90x160", 0.5625)] {
        let scene = staged(&format!("ground: true\nresolution: {resolution}")).unwrap();
        let (camera, corner) = (scene.at(0.0).camera, Vec3::from(triangles(&scene, 0.0)[1][0]));
        let Projection::Perspective { tan_half_fov } = camera.projection else { panic!("not perspective") };
        for side in [-aspect, 0.0, aspect] {
            let ray = camera.forward + (camera.up + camera.right * side) * tan_half_fov;
            let hit = camera.position + ray * (corner.y - camera.position.y) / ray.y;
            assert!(ray.y < 0.0 && hit.abs().max_element() < corner.x.abs(), "{hit} at {resolution}");
        }
    }
}

#[test]
fn a_light_group_takes_named_lights_and_only_what_shines() {
    let groups_of = |scene: StagedScene| scene.tags(&scene.summary().names).light_groups;
    let grouped = |members: &str| {
        staged(&format!("lights: [{{type: sun}}, {{type: sun, name: Rim}}]\nlight_groups: {{name: a, {members}}}"))
    };
    assert_eq!(groups_of(grouped("lights: Rim").unwrap()), [1, 0]);
    assert_eq!(groups_of(grouped("lights: lights.0").unwrap()), [0, 1]);
    assert_refused(grouped("lights: [Rim, Thing]"), &["the light group `a`: `Thing` gives no light"]);
    assert_refused(grouped("materials: Paint"), &["`Paint` gives no light"]);
}

#[test]
fn an_empty_list_of_clips_leaves_the_scene_at_rest() {
    let gltf = Gltf::triangle().animate("/nodes/0/translation", [0.0; 3], [4.0, 0.0, 0.0]);
    let still = gltf.load_with("clip: []").unwrap();
    assert_eq!(triangles(&still, 1.0), [TRIANGLE]);
}

#[test]
fn keys_that_cannot_apply_are_refused() {
    for (keys, cause) in [
        ("materials: {name: paint}", "job.yaml: there is no material called `paint`; choose from `Paint`"),
        ("lights: {type: point}", "job.yaml:2:9: this light needs a `position`"),
        ("lights: {type: sun, angle: 2}", "soften its shadows with `angular_diameter`"),
        ("lights: {type: sun, size: 2}", "a light of type `sun` has no `size`"),
        ("lights: {type: spot, position: [0, 0, 0]}", "faces nowhere"),
        ("clip: Walk", "there is no clip called `Walk`, nor any other"),
    ] {
        assert_refused(staged(keys), &[cause]);
    }
    let folder = Folder::new();
    assert_refused(folder.write("a.stl", TEXT_STL).load("scene: a.stl\nclip: Walk"), &["only for glTF"]);
    assert_refused(folder.load("scene: [a.stl, a.stl]\nclip: Walk"), &["put `clip` beside the `file`"]);
    assert_refused(folder.write("a.fbx", "").load("scene: a.fbx"), &["a.fbx: it is not a .blend, .usd, .gltf"]);
}

#[test]
fn a_bare_model_that_only_glows_gets_a_hint() {
    let glowing = Gltf::triangle().set("/materials/0/emissiveFactor", json!([1, 1, 1]));
    let notices = |keys: &str| glowing.load_with(keys).unwrap().summary().notices.clone();
    assert!(matches!(&notices("")[..], [Notice::Info(text)] if text.contains("`environment: neutral`")));
    assert_eq!(notices("camera: {position: [0, 0, 4]}"), []);
    assert_eq!(
        glowing.load_with("environment: neutral").unwrap().at(0.0).environment,
        staged("").unwrap().at(0.0).environment
    );
}

#[test]
fn a_model_that_its_glow_leaves_dark_gets_a_warning_from_any_camera() {
    // A box two units wide with a square in front of it, or inside it.
    let is_warned = |camera: f32, [size, depth]: [f32; 2], radiance: f32| {
        let corners = (0..8).map(|bits| [1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }));
        let square = [[-size, -size], [size, -size], [size, size], [-size, size]].map(|[x, y]| [x, y, depth]);
        let vertices: String = corners.chain(square).map(|[x, y, z]| format!("v {x} {y} {z}\n")).collect();
        let faces = "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\nusemtl glow\nf 9 10 11 12";
        let folder = Folder::new();
        folder.write("a.obj", format!("mtllib a.mtl\n{vertices}{faces}"));
        folder.write("a.mtl", format!("newmtl glow\nKe {radiance}"));
        let scene = folder.load(&format!("scene: a.obj\ncamera: {{position: [0, 0, {camera}], look_at: [0, 0, -9]}}"));
        warnings(&scene.unwrap()).concat().contains("nearly black; set `environment: neutral`")
    };
    assert!(is_warned(6.0, [0.05, 1.002], 1.0), "a dial");
    assert!(is_warned(6.0, [0.05, 1.002], 50.0), "a bright dial lights nothing either");
    assert!(is_warned(2.0, [0.05, 1.002], 1.0), "a dial from close by");
    assert!(!is_warned(6.0, [0.9, 1.002], 1.0), "a screen");
    assert!(!is_warned(0.0, [0.05, 0.5], 200.0), "a room with a small lamp behind the camera");
}

/// A triangle that glows faintly, a point light called Bulb, a sun called Sun, and a camera that sees from 1 to 10.
fn with_lights_and_camera(keys: &str) -> Result<StagedScene, String> {
    let light = |name, index| json!({"name": name, "extensions": {"KHR_lights_punctual": {"light": index}}});
    Gltf::triangle()
        .set("/materials/0/emissiveFactor", json!([0.001, 0.001, 0.001]))
        .set("/extensions/KHR_lights_punctual/lights", json!([{"type": "point"}, {"type": "directional"}]))
        .set("/cameras", json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 1, "zfar": 10}}]))
        .set("/nodes", json!([{"mesh": 0}, light("Bulb", 0), light("Sun", 1), {"camera": 0, "translation": [0, 0, 3]}]))
        .set("/scenes", json!([{"nodes": [0, 1, 2, 3]}]))
        .load_with(keys)
}

#[test]
fn a_change_to_a_light_that_does_nothing_is_pointed_out() {
    let said = |change: &str| warnings(&with_lights_and_camera(&format!("file_lights: {change}")).unwrap()).concat();
    assert!(said("{name: Sun, radius: 1}").contains("for `Sun`, a sun has no `radius`"));
    assert!(said("{name: Bulb, angular_diameter: 1}").contains("only a sun has an `angular_diameter`"));
    assert!(said("{name: Bulb, shown: true}").contains("no size cannot be `shown`"));
    assert_eq!(said("[{name: Bulb, shown: true}, {name: '*', radius: 1, angular_diameter: 1}]"), "");
    assert_refused(with_lights_and_camera("file_lights: {name: Bulb}"), &["job.yaml:2:", "changes nothing"]);
}

#[test]
fn a_clipping_plane_on_the_wrong_side_of_the_camera_s_other_is_refused() {
    assert_refused(with_lights_and_camera("clipping: {near: 20}"), &["job.yaml: `clipping`", "give `far` too"]);
    assert_refused(with_lights_and_camera("clipping: {far: 0.5}"), &["give `near` too"]);
    assert!(with_lights_and_camera("clipping: {near: 9}").is_ok());
}

#[test]
fn a_model_left_to_its_glow_by_switching_its_lights_off_gets_the_warning() {
    let is_warned = |name: &str| {
        let scene = with_lights_and_camera(&format!("file_lights: {{name: {name}, enabled: false}}")).unwrap();
        warnings(&scene).concat().contains("nearly black; set `environment: neutral`")
    };
    assert!(is_warned("'*'"));
    assert!(!is_warned("Bulb"));
}
