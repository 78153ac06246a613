//! Bad glTF and bad images: each is refused with the file and the element.

use super::animation::skinned;
use super::*;

#[test]
fn a_bad_element_is_named() {
    let indexed = Gltf::triangle().array(&format!("{PRIMITIVE}/indices"), &[[0_u8], [1], [2]]);
    let moving = indexed.clone().animate("/nodes/0/scale", [1.0; 3], [2.0; 3]);
    let primitive = "meshes[0].primitives[0]: ";
    let cases: [(&Gltf, &str, Value, &[&str]); 19] = [
        (&indexed, "/asset/version", "1.0".into(), &["it is glTF 1.0"]),
        (&indexed, "/nodes/0/mesh", 5.into(), &["nodes[0]: it refers to meshes[5], but there are only 1"]),
        (&indexed, "/nodes/0/mesh", (-1).into(), &["nodes[0].mesh: -1e0 is not a possible count or index"]),
        (&indexed, "/nodes/0/scale", json!([1, 1e99, 1]), &["nodes[0].scale[1]: 1e99 is beyond the limit"]),
        (&indexed, "/nodes/0/children", json!([0]), &["nodes[0] is its own ancestor"]),
        (&indexed, "/nodes", json!([{}, {"children": [2]}, {"children": [1, 0]}]), &["is its own ancestor"]),
        (&indexed, "/nodes", json!([{}, {"children": [0]}, {"children": [0]}]), &["nodes[0] is a child of both"]),
        (&indexed, "/accessors/0/count", 2.into(), &[primitive, "index 2 is past its 2 vertices"]),
        (&indexed, "/accessors/0/count", 4.into(), &[primitive, "accessors[0]: it needs 48 bytes"]),
        (&indexed, "/accessors/0/type", "VEC2".into(), &["POSITION: accessors[0] has 2 components"]),
        (&indexed, "/accessors/1/count", 2.into(), &["2 corners do not make whole triangles"]),
        (&indexed, "/accessors/1/count", 3e9.into(), &[primitive, "1000000000 triangles are over the limit"]),
        (&indexed, "/accessors/0", json!({"componentType": 5126, "type": "VEC3", "count": 1e9}), &["but no data"]),
        (&indexed, "/bufferViews/0/byteLength", 1e12.into(), &["bufferViews[0]: it ends at byte 1000000000000"]),
        (&indexed, "/materials/0/emissiveFactor", json!([1]), &["materials[0]: emissiveFactor must be 3 numbers"]),
        (&indexed, "/materials/0/normalTexture/index", 0.into(), &["normalTexture: it refers to textures[0]"]),
        (&indexed, "/cameras/0/perspective/yfov", 45.into(), &["cameras[0]: yfov is 45"]),
        (&moving, "/accessors/3/type", "VEC2".into(), &["animations[0].channels[0]: its keys have 2 numbers each"]),
        (&skinned(), "/skins/0/joints", json!([1]), &["nodes[0]: its mesh uses joint 1, but skins[0] has only 1"]),
    ];
    for (gltf, pointer, value, parts) in cases {
        assert_refused(gltf.clone().set(pointer, value).load_with(""), &[&["a.gltf: "], parts].concat());
    }
}

#[test]
fn too_many_instances_are_refused_before_any_is_made() {
    let gltf = Gltf::triangle().array("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE", &[[1.0_f32; 3]]);
    assert_refused(gltf.set("/accessors/1/count", 1e10).load_with(""), &["nodes[0]: 10000000000 instances are over"]);
}

/// The buffer is missing, so a refusal for the limit shows that no file was loaded.
#[test]
fn instances_are_counted_over_all_files_and_placements_before_any_is_loaded() {
    let gltf = Gltf::triangle().array("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE", &[[1.0_f32; 3]]);
    let gltf = gltf.set("/accessors/1/count", 6e6);
    let unread = |gltf: Gltf| gltf.document(json!({"uri": "gone.bin", "byteLength": 48}));
    let folder = Folder::new();
    folder.write("a.gltf", unread(gltf.clone())).write("b.glb", gltf.glb());
    for scenes in ["[a.gltf, a.gltf]", "[a.gltf, b.glb]"] {
        assert_refused(folder.load(&format!("scene: {scenes}")), &["nodes[0]: 12000000 instances are over"]);
    }
    let scenes = json!([{"nodes": [1]}, {"name": "Empty"}]);
    folder.write("a.gltf", unread(gltf.set("/nodes/1", json!({"children": [0]})).set("/scenes", scenes)));
    assert_refused(folder.load("scene: [a.gltf, b.glb]"), &["12000000 instances are over"]);
    assert_refused(folder.load("scene: [{file: a.gltf, gltf_scene: Empty}, {file: a.gltf}]"), &["gone.bin"]);
}

/// Neither file defines its materials, which would be the complaint if one were made.
#[test]
fn too_many_materials_are_refused_before_any_is_made() {
    let numbers = 0..=crate::scene::limits::MAX_MATERIALS;
    let primitives: Vec<_> = numbers.clone().map(|number| format!(r#"{{"material": {number}}}"#)).collect();
    let gltf = format!(r#"{{"nodes": [{{"mesh": 0}}], "meshes": [{{"primitives": [{}]}}]}}"#, primitives.join(","));
    assert_refused(load_file("a.gltf", gltf), &["a.gltf: 500001 materials are over"]);
    let faces: String = numbers.step_by(2).map(|number| format!("usemtl {number}\nf 1 1 1\n")).collect();
    let (folder, obj) = (Folder::new(), format!("mtllib gone.mtl\nv 0 0 0\n{faces}"));
    folder.write("a.obj", &obj).write("b.obj", &obj);
    assert_refused(folder.load("scene: [a.obj, b.obj]"), &["b.obj: 500001 materials are over"]);
    assert_refused(folder.load(&format!("scene: {:?}", ["a.obj"; 1000])), &["a.obj: 10001000 instances are over"]);
}

#[test]
fn too_many_morph_targets_are_refused_before_any_is_read() {
    let gltf = Gltf::triangle()
        .set("/accessors/0", json!({"componentType": 5126, "type": "VEC3", "count": 3e6}))
        .set(&format!("{PRIMITIVE}/targets"), vec![json!({"POSITION": 0}); 1000]);
    assert_refused(gltf.load_with(""), &["primitives[0]: vertices times morph targets come to 3000000000"]);
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_refused() {
    let gltf = Gltf::triangle();
    let folder = Folder::new();
    for (name, whole) in [("a.glb", gltf.glb()), ("a.gltf", gltf.text().into_bytes())] {
        for length in (0..whole.len()).step_by(7) {
            assert_refused(folder.write(name, &whole[..length]).load(&format!("scene: {name}")), &[name]);
        }
    }
    let beside = gltf.document(json!({"uri": "a.bin", "byteLength": 36}));
    let result = folder.write("a.gltf", beside).write("a.bin", &gltf.data[..35]).load("scene: a.gltf");
    assert_refused(result, &["a.gltf: buffers[0]: a.bin is cut short: it has 35 of 36 bytes"]);
}

#[test]
fn a_bad_image_is_named() {
    let with_uri =
        |uri: &str| Gltf::triangle().texture("/materials/0/emissiveTexture", b"").set("/images/0", json!({"uri": uri}));
    let jpeg = picture(&[[200, 100, 0, 255]; 64], image::ImageFormat::Jpeg);
    let folder = Folder::new();
    folder.write("cut.jpg", &jpeg[..jpeg.len() - 9]).write("cut.png", &png(&[[1; 4]])[..45]).write("text.png", "hello");
    folder.write("wide.png", png(&vec![[0; 4]; 32_769])).write("folder.png/inside", "");
    let mut liar = jpeg.clone();
    let frame = liar.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    liar[frame + 5..][..4].fill(0x20);
    folder.write("liar.jpg", liar).write("lfs.png", "version https://git-lfs.github.com/spec/v1\nsize 9\n");
    for (uri, cause) in [
        ("liar.jpg", "cannot hold 8224 x 8224 pixels"),
        ("lfs.png", "lfs.png is only a Git LFS pointer; run `git lfs pull`"),
        ("gone.png", "gone.png is missing"),
        ("folder.png", "not a regular file"),
        ("cut.jpg", "cut.jpg: the JPEG image is cut short"),
        ("cut.png", "cut.png: the image is damaged"),
        ("text.png", "text.png: it is not a PNG"),
        ("wide.png", "32769 x 1 pixels are over the limit"),
        ("https://example.invalid/a.png", "nothing is downloaded"),
    ] {
        assert_refused(
            folder.write("a.gltf", with_uri(uri).text()).load("scene: a.gltf"),
            &["a.gltf", "images[0]", cause],
        );
    }
    folder.write("a.gltf", with_uri("whole.jpg").text()).write("whole.jpg", jpeg).load("scene: a.gltf").unwrap();
}

#[test]
fn an_empty_file_is_called_empty_in_every_format() {
    for name in ["a.gltf", "a.glb", "a.obj", "a.ply", "a.stl"] {
        assert_refused(load_file(name, ""), &[&format!("{name}: the file is empty")]);
    }
}

#[test]
fn gltf_1_is_refused_by_name() {
    let lists = r#""nodes": {"node_1": {"meshes": ["box"]}}, "meshes": {"box": {}}, "scene": "defaultScene""#;
    for asset in [r#""asset": {"version": "1.0"},"#, r#""asset": {"version": 1},"#, ""] {
        assert_refused(load_file("a.gltf", format!("{{{lists}, {asset} \"extras\": 0}}")), &["a.gltf: it is glTF 1.0"]);
    }
    let glb = [&b"glTF"[..], bytemuck::cast_slice(&[1_u32, 22, 2, 0]), b"{}"].concat();
    assert_refused(load_file("a.glb", glb), &["a.glb: it is glTF 1.0", "convert it"]);
    let broken = format!(r#"{{{lists}, "asset": {{"version": "2.0"}}}}"#);
    assert_refused(load_file("a.gltf", broken), &["a.gltf: nodes: invalid type"]);
}
