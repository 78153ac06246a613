//! Materials from a glTF file to its pixels, on surfaces whose right value is known in closed form.

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{self, Studio};

/// One square of `material` that faces up, two units wide. U runs along X.
fn square_of(material: Value) -> Value {
    let mut scene = support::scene();
    scene["materials"] = json!([material]);
    scene["meshes"] = json!([scene["meshes"][0]]);
    scene["nodes"] = json!([{"mesh": 0}]);
    scene["scenes"] = json!([{"nodes": [0]}]);
    scene.as_object_mut().unwrap().remove("animations");
    scene
}

fn dielectric(colour: [f32; 4], roughness: f32, extensions: Value) -> Value {
    let base = json!({"baseColorFactor": colour, "metallicFactor": 0, "roughnessFactor": roughness});
    json!({"pbrMetallicRoughness": base, "extensions": extensions})
}

fn paint(colour: [f32; 4]) -> Value {
    dielectric(colour, 1.0, json!({"KHR_materials_specular": {"specularFactor": 0}}))
}

/// The colour of the scene's middle, seen from straight above under an even sky.
fn colour_of(studio: &Studio, scene: &Value, sky: f32) -> [f32; 3] {
    studio.write("scene.gltf", scene.to_string());
    let camera = "camera: {position: [0, 5, 0], look_at: [0, 0, 0], up: [0, 0, -1], fov: 0.1}";
    let image = "resolution: [1, 1]\nsamples: 16384\nmax_bounces: 16\noutput: out.exr";
    studio.job("job.yaml", &format!("{camera}\n{image}\nenvironment: {{color: [{sky}, {sky}, {sky}]}}"));
    studio.render("job.yaml").succeeds();
    let [red, green, blue, _] = studio.exr("out.exr")[0][0];
    [red, green, blue]
}

#[track_caller]
fn assert_colour(name: &str, found: [f32; 3], expected: [f32; 3]) {
    let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 0.002 + 0.02 * expected);
    assert!(close, "{name}: {found:?} is not {expected:?}");
}

#[test]
fn each_extension_reflects_what_its_specification_says() {
    let (black, white) = ([0.0, 0.0, 0.0, 1.0], [1.0; 4]);
    let orange = [0.9, 0.5, 0.1];
    let on_black = |name: &str, values| dielectric(black, 0.0, json!({format!("KHR_materials_{name}"): values}));
    let matte = json!({"specularFactor": 0});
    let paper = json!({"diffuseTransmissionFactor": 0.5, "diffuseTransmissionColorFactor": orange});
    let glossy = json!({"diffuseFactor": black, "specularFactor": orange, "glossinessFactor": 1});
    let layers = json!({
        "KHR_materials_sheen": {"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.8},
        "KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.5},
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.7},
        "KHR_materials_transmission": {"transmissionFactor": 0.5},
    });
    let studio = Studio::new();
    for (name, material, expected) in [
        ("paint", paint([0.9, 0.5, 0.1, 1.0]), orange),
        ("rough white metal", json!({}), [1.0; 3]),
        ("every white layer", dielectric(white, 0.7, layers), [1.0; 3]),
        ("ior", on_black("ior", json!({"ior": 2})), [1.0 / 9.0; 3]),
        ("specular", on_black("specular", json!({"specularColorFactor": [10, 1, 0]})), [0.4, 0.04, 0.0]),
        ("clearcoat", on_black("clearcoat", json!({"clearcoatFactor": 1})), [0.04 + 0.96 * 0.04; 3]),
        ("specular-glossiness", on_black("pbrSpecularGlossiness", glossy), orange),
        (
            "thin glass",
            dielectric([1.0, 0.5, 0.0, 1.0], 0.0, json!({"KHR_materials_transmission": {"transmissionFactor": 1}})),
            [1.0, 0.52, 0.04],
        ),
        (
            "diffuse transmission",
            dielectric(
                black,
                1.0,
                json!({"KHR_materials_specular": matte, "KHR_materials_diffuse_transmission": paper}),
            ),
            [0.45, 0.25, 0.05],
        ),
    ] {
        assert_colour(name, colour_of(&studio, &square_of(material), 1.0), expected);
    }
}

#[test]
fn alpha_lets_the_sky_through_in_each_mode() {
    let studio = Studio::new();
    for (mode, alpha, seen) in [("OPAQUE", 0.25, 0.0), ("BLEND", 0.25, 0.75), ("MASK", 0.49, 1.0), ("MASK", 0.5, 0.0)] {
        let mut material = paint([0.0, 0.0, 0.0, alpha]);
        material["alphaMode"] = json!(mode);
        assert_colour(mode, colour_of(&studio, &square_of(material), 1.0), [seen; 3]);
    }
}

#[test]
fn a_slab_absorbs_over_its_real_thickness() {
    let mut scene = square_of(dielectric(
        [1.0; 4],
        0.0,
        json!({
            "KHR_materials_transmission": {"transmissionFactor": 1},
            "KHR_materials_volume": {"thicknessFactor": 9, "attenuationColor": [1, 0.5, 0], "attenuationDistance": 0.25},
        }),
    ));
    scene["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "translation": [0, -0.5, 0], "rotation": [1, 0, 0, 0]}]);
    scene["scenes"][0]["nodes"] = json!([0, 1]);
    // The first reflection, then the series of passes to and fro.
    let expected = [1.0, 0.25, 0.0].map(|left| 0.04 + 0.96 * 0.96 * left / (1.0 - 0.04 * left));
    assert_colour("slab", colour_of(&Studio::new(), &scene, 1.0), expected);
}

#[test]
fn glass_from_blender_is_solid_unless_the_file_has_volumes() {
    let glass =
        dielectric([0.25, 0.25, 0.25, 1.0], 0.0, json!({"KHR_materials_transmission": {"transmissionFactor": 1}}));
    let mut scene = square_of(glass);
    scene["asset"]["generator"] = json!("Khronos glTF Blender I/O v5.0.21");
    let studio = Studio::new();
    // One face of a solid gives half the tint.
    assert_colour("solid", colour_of(&studio, &scene, 1.0), [0.04 + 0.96 * 0.5; 3]);
    scene["extensionsUsed"] = json!(["KHR_materials_volume"]);
    assert_colour("thin", colour_of(&studio, &scene, 1.0), [0.04 + 0.96 * 0.25; 3]);
}

#[test]
fn an_unlit_surface_shows_in_the_dark_and_lights_nothing() {
    let unlit = dielectric([0.9, 0.5, 0.1, 1.0], 1.0, json!({"KHR_materials_unlit": {}}));
    let studio = Studio::new();
    assert_colour("seen", colour_of(&studio, &square_of(unlit.clone()), 0.0), [0.9, 0.5, 0.1]);

    let mut scene = square_of(paint([1.0; 4]));
    scene["materials"] = json!([scene["materials"][0], unlit]);
    scene["meshes"] = support::scene()["meshes"].take();
    scene["nodes"] = json!([{"mesh": 0}, {"mesh": 1, "translation": [0, 6, 0], "scale": [99, 1, 99]}]);
    scene["scenes"][0]["nodes"] = json!([0, 1]);
    assert_eq!(colour_of(&studio, &scene, 0.0), [0.0; 3]);
}

#[test]
fn the_base_colour_takes_a_moved_texture_on_the_second_uvs_and_the_vertex_colour() {
    let studio = Studio::new();
    let texel = |x, _| image::Rgb(if x == 3 { [255_u8, 128, 255] } else { [0; 3] });
    image::RgbImage::from_fn(4, 1, texel).save(studio.path("floor.png")).unwrap();
    let mut material = paint([1.0; 4]);
    let transform = json!({"KHR_texture_transform": {"offset": [0.625, 0], "scale": [0.5, 1]}});
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0, "texCoord": 1, "extensions": transform});

    let mut scene = square_of(material);
    let colours: Vec<u8> = [[1.0f32, 1.0, 0.5]; 6].as_flattened().iter().flat_map(|part| part.to_le_bytes()).collect();
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(colours));
    let mut add = |list: &str, item| {
        scene[list].as_array_mut().unwrap().push(item);
        scene[list].as_array().unwrap().len() - 1
    };
    let buffer = add("buffers", json!({"byteLength": 72, "uri": uri}));
    let view = add("bufferViews", json!({"buffer": buffer, "byteLength": 72}));
    let colour = add("accessors", json!({"bufferView": view, "componentType": 5126, "count": 6, "type": "VEC3"}));
    let zeros = add("accessors", json!({"componentType": 5126, "count": 6, "type": "VEC2"}));
    scene["meshes"][0]["primitives"][0]["attributes"] =
        json!({"POSITION": 0, "TEXCOORD_0": zeros, "TEXCOORD_1": 1, "COLOR_0": colour});
    assert_colour("textured", colour_of(&studio, &scene, 1.0), [1.0, 0.2159, 0.5]);
}
