//! glTF that stands still.

use glam::{Vec2, Vec4};

use super::*;
use crate::scene::{Light, Material, Projection, Texels, Wrap};

const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
const BASE_COLOR: &str = "/materials/0/pbrMetallicRoughness/baseColorTexture";

#[test]
fn every_way_of_storing_a_buffer_gives_the_same_triangles() {
    let gltf = Gltf::triangle();
    let beside = |uri: &str| gltf.document(json!({"uri": uri, "byteLength": 36.0}));
    let folder = Folder::new();
    folder.write("Data/my ❤.bin", &gltf.data).write("50%25.bin", &gltf.data);
    for (name, content) in [
        ("a.gltf", gltf.text().into_bytes()),
        ("A.GLB", gltf.glb()),
        ("bom.gltf", format!("\u{feff}{}\r\n", gltf.text()).into()),
        ("encoded.gltf", beside("Data/my%20%E2%9D%A4.bin").into()),
        ("windows.gltf", beside(".\\data\\MY ❤.BIN").into()),
        ("absolute.gltf", beside("C:\\Users\\me\\Data\\my ❤.bin").into()),
        ("unencoded.gltf", beside("50%25.bin").into()),
    ] {
        let scene = folder.write(name, content).load(&format!("scene: {name}")).unwrap();
        assert_eq!(triangles(&scene, 0.0), [TRIANGLE], "{name}");
    }
}

#[test]
fn interleaved_quantised_and_sparse_accessors_are_read() {
    let mut gltf =
        Gltf::triangle().attribute("POSITION", &[[0_i16, 0, 0], [9, 9, 9], [-32768, 0, 0], [9, 9, 9], [0; 3]]);
    let (indices, values) = (gltf.view(&[2_u8]), gltf.view(&[0_i16, 32767, 0]));
    let sparse = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    let gltf = gltf.set("/bufferViews/1/byteStride", 12).set("/accessors/1/count", 3);
    let scene = gltf.set("/accessors/1/normalized", true).set("/accessors/1/sparse", sparse).scene();
    assert_eq!(triangles(&scene, 0.0), [[[0.0; 3], [-1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]]);
}

#[test]
fn strips_and_fans_keep_their_fronts() {
    for (mode, order) in [(5, [0_u8, 1, 2, 3]), (6, [0, 1, 3, 2])] {
        let gltf = Gltf::of(&SQUARE).array(&format!("{PRIMITIVE}/indices"), &order.map(|index| [index]));
        let mesh = &gltf.set(&format!("{PRIMITIVE}/mode"), mode).scene().at(0.0).meshes[0];
        assert_eq!(mesh.triangles.iter().map(|&triangle| mesh.area_vector(triangle).z).collect::<Vec<_>>(), [1.0; 2]);
    }
}

pub(super) fn meshopt_triangle() -> Gltf {
    let mut gltf = Gltf::triangle().array(&format!("{PRIMITIVE}/indices"), &[[0_u32], [1], [2]]);
    let vertices = meshopt::encode_vertex_buffer(&TRIANGLE).unwrap();
    let indices = meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap();
    for (view, (packed, stride, mode)) in [(vertices, 12, "ATTRIBUTES"), (indices, 4, "TRIANGLES")].iter().enumerate() {
        let stored = gltf.view(packed);
        let mut extension = gltf.json["bufferViews"][stored].clone();
        (extension["count"], extension["byteStride"], extension["mode"]) = (3.into(), (*stride).into(), (*mode).into());
        let stand_in =
            json!({"buffer": 1, "byteLength": 3 * stride, "extensions": {"EXT_meshopt_compression": extension}});
        gltf = gltf.set(&format!("/bufferViews/{view}"), stand_in);
    }
    gltf
}

#[test]
fn meshopt_gives_back_what_was_compressed() {
    assert_eq!(triangles(&meshopt_triangle().scene(), 0.0), [TRIANGLE]);
}

/// [`TRIANGLE`], as Google's encoder compresses it.
pub(super) fn draco_triangle() -> Gltf {
    let mut gltf = Gltf::triangle().set("/accessors/0/bufferView", Value::Null);
    let packed = "RFJBQ08CAgEBAAAAAwEAAQAAAQf/AREB/wAAAQAJAwAAAgEBAQADA1UVrSoDBHCBMRAAAAAA/z8AAAAAAAAAAAAAAAAAAAAAgD8O";
    let view = gltf.view(&BASE64_STANDARD.decode(packed).unwrap());
    let extension = json!({"bufferView": view, "attributes": {"POSITION": 0}});
    gltf.set(&format!("{PRIMITIVE}/extensions/KHR_draco_mesh_compression"), extension)
}

#[test]
fn draco_gives_back_what_was_compressed() {
    let [mut corners] = triangles(&draco_triangle().scene(), 0.0)[..] else { panic!("not one triangle") };
    let origin = corners.iter().position(|corner| *corner == [0.0; 3]).unwrap();
    corners.rotate_left(origin);
    assert_eq!(corners, TRIANGLE);
}

#[test]
fn transforms_compose_down_the_tree_and_meshes_are_shared() {
    let matrix = [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 10, 0, 0, 1];
    let gltf =
        Gltf::triangle().set("/nodes/0/rotation", json!([0, 0, 1, 1])).set("/nodes/0/translation", json!([0, 0, 3]));
    let scene = gltf.set("/nodes/1", json!({"children": [0], "matrix": matrix, "mesh": 0})).scene();
    assert_near(triangles(&scene, 0.0)[0][1], [10.0, 2.0, 6.0]);
    assert_eq!((scene.at(0.0).meshes.len(), scene.at(0.0).instances.len()), (1, 2));
    assert_eq!(scene.summary().names.objects, ["Thing", "node 1"]);
}

#[test]
fn a_chain_of_nodes_may_be_any_length() {
    let chain = (1..20_000).map(|node| json!({"children": [node - 1], "translation": [0, 0, 1]}));
    let nodes: Vec<Value> = [json!({"mesh": 0})].into_iter().chain(chain).collect();
    assert_eq!(triangles(&Gltf::triangle().set("/nodes", nodes).scene(), 0.0)[0][0], [0.0, 0.0, 19_999.0]);
}

#[test]
fn gpu_instances_stay_instances() {
    let copies = [[0.0_f32; 3], [5.0, 0.0, 0.0]];
    let gltf = Gltf::triangle().array("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", &copies);
    let scene = gltf.set("/nodes/0/scale", json!([2, 2, 2])).scene();
    assert_eq!(triangles(&scene, 0.0).iter().map(|corners| corners[0][0]).collect::<Vec<_>>(), [0.0, 10.0]);
    assert_eq!(scene.at(0.0).meshes.len(), 1);
}

#[test]
fn a_flattened_mesh_is_drawn_flat_and_one_of_no_size_is_not_drawn() {
    let scaled = |scale: [i32; 3]| Gltf::triangle().set("/nodes/0/scale", json!(scale)).scene();
    let flat = scaled([1, 1, 0]);
    assert_eq!(triangles(&flat, 0.0), [TRIANGLE]);
    assert!(flat.at(0.0).instances[0].transform.inverse().is_finite());
    assert!(scaled([0, 1, 1]).at(0.0).instances.is_empty());
}

#[test]
fn triangles_without_area_or_without_numbers_are_left_out() {
    let corners = [TRIANGLE, [[1.0; 3]; 3], [[f32::NAN; 3], TRIANGLE[1], TRIANGLE[2]]];
    let scene = Gltf::of(corners.as_flattened()).attribute("NORMAL", &[[0.0_f32; 3]; 9]).scene();
    assert_eq!(triangles(&scene, 0.0), [TRIANGLE]);
    assert_eq!(scene.at(0.0).meshes[0].normals, [Vec3::Z; 3]);
    assert!(matches!(warnings(&scene)[..], [only] if only.contains("primitives[0]: left out 1 of its triangles")));
}

#[test]
fn the_scene_and_the_variant_can_be_chosen() {
    let gltf = Gltf::triangle()
        .set("/nodes/1", json!({"name": "Moon", "mesh": 0}))
        .set("/scenes", json!([{"name": "Day", "nodes": [0]}, {"name": "Night", "nodes": [1]}]))
        .set("/materials/1/name", "Gilt")
        .set("/extensions/KHR_materials_variants/variants/0/name", "Fancy")
        .set(
            &format!("{PRIMITIVE}/extensions/KHR_materials_variants/mappings/0"),
            json!({"material": 1, "variants": [0]}),
        );
    let shown = |keys| {
        gltf.load_with(keys)
            .map(|scene| [scene.summary().names.objects.concat(), scene.at(0.0).materials[0].name.clone()])
    };
    assert_eq!(shown("").unwrap(), ["Thing", "Paint"]);
    assert_eq!(shown("gltf_scene: Night\nvariant: Fancy").unwrap(), ["Moon", "Gilt"]);
    assert_eq!(shown("gltf_scene: 1").unwrap(), ["Moon", "Paint"]);
    assert_refused(shown("gltf_scene: Nigt"), &["no scene called `Nigt`; choose from `Night`, `Day`"]);
}

#[test]
fn a_camera_is_found_by_either_name_and_ignores_scale() {
    let gltf = Gltf::triangle()
        .set("/cameras", json!([{"perspective": {"yfov": 1}}, {"name": "Lens", "orthographic": {"ymag": 3}}]))
        .set("/nodes/1", json!({"camera": 0}))
        .set("/nodes/2", json!({"name": "Side", "camera": 1, "rotation": [0, 1, 0, 1], "scale": [5, 6, 7]}));
    assert!(matches!(gltf.scene().at(0.0).camera.projection, Projection::Perspective { .. }));
    for name in ["Side", "Lens", "1"] {
        let camera = gltf.load_with(&format!("camera: {name}")).unwrap().at(0.0).camera;
        assert_eq!(camera.projection, Projection::Orthographic { half_height: 3.0 });
        assert_near(camera.forward, [-1.0, 0.0, 0.0]);
        assert_near(camera.right, [0.0, 0.0, -1.0]);
    }
    assert_refused(gltf.load_with("camera: side"), &["job.yaml: there is no camera called `side`; choose from `Side`"]);
}

#[test]
fn lights_from_blender_are_photometric_unless_the_job_says_otherwise() {
    let gltf = Gltf::triangle()
        .set("/materials/0/pbrMetallicRoughness/metallicFactor", 0)
        .set("/extensions/KHR_lights_punctual/lights/0", json!({"type": "directional", "intensity": 683}))
        .set("/nodes/1/extensions/KHR_lights_punctual/light", 0);
    let blender = gltf.clone().set("/asset/generator", "Khronos glTF Blender I/O v5.0");
    let cases =
        [(&gltf, "auto", 683.0), (&blender, "auto", 1.0), (&gltf, "photometric", 1.0), (&blender, "unitless", 683.0)];
    for (gltf, units, expected) in cases {
        let scene = gltf.load_with(&format!("light_units: {units}")).unwrap();
        let [Light::Sun { direction: Vec3::NEG_Z, irradiance, .. }] = scene.at(0.0).lights[..] else {
            panic!("no sun")
        };
        assert_near(irradiance, [expected; 3]);
        assert_eq!(
            (scene.summary().notices.len(), scene.at(0.0).environment.color),
            (usize::from(units == "auto"), Vec3::ZERO)
        );
    }
}

#[test]
fn every_layer_of_a_material_is_read() {
    let extensions = json!({
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.1, "anisotropyRotation": 2},
        "KHR_materials_clearcoat": {"clearcoatFactor": 0.2, "clearcoatRoughnessFactor": 0.3},
        "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0.4, "diffuseTransmissionColorFactor": [1, 0, 0]},
        "KHR_materials_emissive_strength": {"emissiveStrength": 5},
        "KHR_materials_ior": {"ior": 1.25},
        "KHR_materials_iridescence":
            {"iridescenceFactor": 0.7, "iridescenceIor": 2, "iridescenceThicknessMinimum": 50, "iridescenceThicknessMaximum": 90},
        "KHR_materials_sheen": {"sheenColorFactor": [0, 1, 0], "sheenRoughnessFactor": 0.5},
        "KHR_materials_specular": {"specularFactor": 0.6, "specularColorFactor": [2, 2, 2]},
        "KHR_materials_transmission": {"transmissionFactor": 7},
        "KHR_materials_unlit": {},
        "KHR_materials_volume": {"thicknessFactor": 8, "attenuationColor": [0, 0, 1], "attenuationDistance": 9},
    });
    let material = json!({"extensions": extensions, "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.75]}});
    let expected = Material {
        alpha: 0.75,
        anisotropy: 0.1,
        anisotropy_rotation: 2.0,
        clearcoat: 0.2,
        clearcoat_roughness: 0.3,
        diffuse_transmission: 0.4,
        diffuse_transmission_color: Vec3::X,
        emissive_strength: 5.0,
        ior: 1.25,
        iridescence: 0.7,
        iridescence_ior: 2.0,
        iridescence_thickness: [50.0, 90.0],
        sheen_color: Vec3::Y,
        sheen_roughness: 0.5,
        specular: 0.6,
        specular_color: Vec3::splat(2.0),
        transmission: 1.0,
        unlit: true,
        thickness: 8.0,
        attenuation_color: Vec3::Z,
        attenuation_distance: 9.0,
        ..Material::default()
    };
    assert_eq!(Gltf::triangle().set("/materials/0", material).scene().at(0.0).materials, [expected]);
}

#[test]
fn a_job_that_ignores_iridescence_has_none() {
    let gltf = Gltf::triangle().set("/materials/0/extensions/KHR_materials_iridescence/iridescenceFactor", 1);
    let amount = |keys| gltf.load_with(keys).unwrap().at(0.0).materials[0].iridescence;
    assert_eq!([amount(""), amount("ignore_extensions: KHR_materials_iridescence")], [1.0, 0.0]);
}

#[test]
fn a_material_whose_nodes_blender_could_not_export_gets_a_warning() {
    let empty = Gltf::triangle().set("/materials/0", json!({"name": "Paint", "doubleSided": true}));
    assert!(warnings(&empty.scene()).is_empty());
    let blender = empty.set("/asset/generator", "Khronos glTF Blender I/O v5.0");
    assert!(
        matches!(warnings(&blender.scene())[..], [only] if only.contains("`Paint` is empty") && only.contains(".blend"))
    );
    assert!(warnings(&blender.set("/materials/0/pbrMetallicRoughness/metallicFactor", 0).scene()).is_empty());
}

#[test]
fn glossiness_becomes_roughness() {
    let glossy = "/materials/0/extensions/KHR_materials_pbrSpecularGlossiness";
    let gltf = Gltf::triangle().set(&format!("{glossy}/glossinessFactor"), 0.75);
    let plain = &gltf.scene().at(0.0).materials[0];
    assert_eq!((plain.roughness, plain.metallic, plain.ior), (0.25, 0.0, Material::MAX_IOR));
    let scene = gltf.texture(&format!("{glossy}/specularGlossinessTexture"), &png(&[[9, 9, 9, 200]])).scene();
    let mapped = &scene.at(0.0).materials[0];
    let roughness = bitmap(&scene, mapped.roughness_texture.unwrap().image);
    assert_eq!((mapped.roughness, &roughness.texels), (1.0, &Texels::U8(vec![255 - 150; 4])));
}

#[test]
fn a_texture_keeps_its_sampler_transform_and_coordinates() {
    let transform = json!({"offset": [1, 0], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 2], "texCoord": 3});
    let scene = Gltf::triangle()
        .attribute("TEXCOORD_3", &[[0.5_f32, 0.25]; 3])
        .texture(BASE_COLOR, &png(&[[1, 2, 3, 4]]))
        .set(&format!("{BASE_COLOR}/extensions/KHR_texture_transform"), transform)
        .set("/textures/0/sampler", 0)
        .set("/samplers/0", json!({"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}))
        .scene();
    let texture = scene.at(0.0).materials[0].base_color_texture.unwrap();
    assert_eq!((texture.wrap, texture.nearest), ([Wrap::Clamp, Wrap::Mirror], true));
    assert_eq!(scene.at(0.0).meshes[0].uvs[texture.uv_set as usize], [Vec2::new(0.5, 0.25); 3]);
    assert_near(texture.transform.matrix().transform_point2(Vec2::X).extend(0.0), [1.0, -2.0, 0.0]);
}

#[test]
fn images_keep_their_depth_and_webp_is_read() {
    let mut deep = std::io::Cursor::new(Vec::new());
    image::ImageBuffer::from_pixel(1, 1, image::Luma([1001_u16])).write_to(&mut deep, image::ImageFormat::Png).unwrap();
    let scene = Gltf::triangle()
        .texture(BASE_COLOR, &picture(&[[1, 2, 3, 4]], image::ImageFormat::WebP))
        .set("/textures/0", json!({"extensions": {"EXT_texture_webp": {"source": 0}}}))
        .texture("/materials/0/emissiveTexture", deep.get_ref())
        .scene();
    assert_eq!(bitmap(&scene, 0).texels, Texels::U8(vec![1, 2, 3, 4]));
    assert_eq!(bitmap(&scene, 1).texels, Texels::U16(vec![1001]));
}

#[test]
fn tangents_follow_u_and_up_the_image_and_split_at_a_mirror() {
    // Both halves have the image upright, and the second has it mirrored.
    let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]];
    let scene = Gltf::of(&positions)
        .attribute("NORMAL", &[[0.0_f32, 0.0, 1.0]; 4])
        .attribute("TEXCOORD_0", &[[0.0_f32, 1.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0]])
        .array(&format!("{PRIMITIVE}/indices"), &[0_u16, 1, 2, 0, 2, 3].map(|index| [index]))
        .texture("/materials/0/normalTexture", &png(&[[128, 128, 255, 255]]))
        .scene();
    let mesh = &scene.at(0.0).meshes[0];
    let tangents = [0, 1].map(|half| mesh.triangles[half].map(|vertex| mesh.tangents[vertex as usize]));
    assert_eq!(tangents, [[Vec4::new(1.0, 0.0, 0.0, 1.0); 3], [Vec4::new(-1.0, 0.0, 0.0, -1.0); 3]]);
}

#[test]
fn an_unknown_extension_gets_one_warning_or_an_error_if_it_is_required() {
    let used = Gltf::triangle().set("/extensionsUsed", json!(["KHR_materials_sheen", "KHR_materials_dispersion"]));
    let required = used.clone().set("/extensionsRequired", json!(["KHR_materials_dispersion"]));
    assert_refused(required.load_with(""), &["a.gltf: it requires KHR_materials_dispersion"]);
    for scene in [used.scene(), required.load_with("ignore_extensions: KHR_materials_dispersion").unwrap()] {
        assert!(matches!(warnings(&scene)[..], [only] if only.contains("KHR_materials_dispersion")));
    }
}
