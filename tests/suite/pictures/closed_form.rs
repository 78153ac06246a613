//! Scenes of a few squares, whose pictures are known in closed form.

use std::f32::consts::FRAC_1_SQRT_2;

use serde_json::{Value, json};

use crate::support::{self, Studio};

pub const ALBEDO: f32 = 0.5;
pub const BLACK_SKY: &str = "environment: {color: [0, 0, 0]}";
/// Every pixel sees the floor's centre.
pub const AT_ORIGIN: &str = "camera: {position: [0, 0.3, 0.3], look_at: [0, 0, 0], fov: 0.1}";
pub const FACE_DOWN: [f32; 4] = [1.0, 0.0, 0.0, 0.0];

pub fn matte(albedo: f32, radiance: f32) -> Value {
    json!({
        "pbrMetallicRoughness": {"baseColorFactor": [albedo, albedo, albedo, 1], "metallicFactor": 0},
        "emissiveFactor": [1, 1, 1],
        "extensions": {
            "KHR_materials_specular": {"specularFactor": 0},
            "KHR_materials_emissive_strength": {"emissiveStrength": radiance},
        },
    })
}

/// Each node draws a square from -1 to 1 that faces +Y, and its `mesh` is the number of its material. If `instanced`,
/// they hang from an animated node, which keeps them from being merged.
pub fn write_scene(studio: &Studio, materials: &[Value], nodes: &[Value], instanced: bool) {
    let mut scene = support::scene();
    let mesh = |material: usize| json!({"primitives": [{"attributes": {"POSITION": 0}, "material": material}]});
    scene["meshes"] = (0..materials.len()).map(mesh).collect();
    scene["materials"] = json!(materials);
    let parent = json!({"children": (0..nodes.len()).collect::<Vec<_>>()});
    // This undoes the animation at frame 24.
    let root = json!({"children": [nodes.len()], "translation": if instanced { [0.0, -0.6, 0.5] } else { [0.0; 3] }});
    scene["nodes"] = nodes.iter().cloned().chain([parent, root]).collect();
    scene["scenes"][0]["nodes"] = json!([nodes.len() + 1]);
    scene["animations"][0]["channels"][0]["target"]["node"] = json!(nodes.len());
    if !instanced {
        scene.as_object_mut().unwrap().remove("animations");
    }
    studio.write("scene.gltf", scene.to_string());
}

pub fn floor() -> Value {
    json!({"mesh": 0})
}

/// Checks the picture's mean. `tolerance` is relative.
#[track_caller]
pub fn expect(studio: &Studio, keys: &[&str], expected: f32, tolerance: f32) {
    for guiding in [false, true] {
        let keys = keys.join("\n");
        studio.job("job.yaml", &format!("samples: 128\nframes: 24\noutput: out.exr\nguiding: {guiding}\n{keys}"));
        studio.render("job.yaml").succeeds();
        let pixels = studio.exr("out.exr").concat();
        let mean = pixels.iter().map(|pixel| pixel[1]).sum::<f32>() / pixels.len() as f32;
        assert!((mean - expected).abs() <= tolerance * expected, "{mean}, not {expected}, with {keys} ({guiding})");
    }
}

/// Every pixel looks straight down the Y axis, from high above.
pub const FROM_ABOVE: &str = "camera: {position: [0.1, 20, 0.2], look_at: [0.1, 0, 0.2], up: [0, 0, -1], fov: 0.01}";

/// A level square, facing up, with this half side.
pub fn square(material: usize, height: f32, size: f32) -> Value {
    json!({"mesh": material, "translation": [0, height, 0], "scale": [size, size, size]})
}

pub fn facing_down(mut node: Value) -> Value {
    node["rotation"] = json!(FACE_DOWN);
    node
}

pub fn named(name: &str, mut node: Value) -> Value {
    node["name"] = json!(name);
    node
}

/// Six squares that face outwards, round a point on the Y axis.
pub fn cube(material: usize, height: f32, size: f32) -> Vec<Value> {
    const H: f32 = FRAC_1_SQRT_2;
    let faces = [
        ([0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]),
        ([0.0, -1.0, 0.0], FACE_DOWN),
        ([0.0, 0.0, 1.0], [H, 0.0, 0.0, H]),
        ([0.0, 0.0, -1.0], [-H, 0.0, 0.0, H]),
        ([-1.0, 0.0, 0.0], [0.0, 0.0, H, H]),
        ([1.0, 0.0, 0.0], [0.0, 0.0, -H, H]),
    ];
    let face = |([x, y, z], rotation): ([f32; 3], [f32; 4])| {
        let place = [x * size, height + y * size, z * size];
        json!({"mesh": material, "translation": place, "rotation": rotation, "scale": [size, size, size]})
    };
    faces.map(face).to_vec()
}
