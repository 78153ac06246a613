//! Seeded mutations of small files in every format. Each must be refused, or give a scene that keeps the model's
//! promises. For a longer run: `TILEFARM_FUZZ_CASES=100000 cargo test --lib scene::tests::fuzz`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::animation::{skinned, with_animated_properties};
use super::formats::{MTL, TEXT_PLY, TEXT_STL, TEXTURED_OBJ, binary_ply, binary_stl, sky, textured_folder};
use super::gltf::{draco_triangle, meshopt_triangle};
use super::images::{MAPPED_OBJ, sample};
use super::*;
use crate::scene::model::mesh::is_in_range;
use crate::scene::{Light, Mesh, Texels};

const NUMBERS: [&str; 16] = [
    "0",
    "1",
    "2",
    "3",
    "4",
    "-1",
    "0.5",
    "255",
    "65536",
    "5121",
    "5126",
    "1e9",
    "4294967296",
    "1e15",
    "1e-40",
    "-1e39",
];
const WORDS: [&str; 10] =
    ["null", "[]", "{}", "true", "\"\"", "\"VEC4\"", "\"SCALAR\"", "\"CUBICSPLINE\"", "[0,0,0]", "[0]"];
const FLOATS: [f32; 8] = [f32::NAN, f32::INFINITY, f32::MAX, -1e14, 9e8, 1e-44, 0.0, -1.0];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound.max(1) as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Keeps the length.
    fn overwrite(&mut self, bytes: &mut [u8]) {
        let at = self.below(bytes.len());
        match (self.below(3), bytes.get_mut(at / 4 * 4..at / 4 * 4 + 4)) {
            (0, Some(word)) => word.copy_from_slice(&self.pick(&FLOATS).to_le_bytes()),
            (1, Some(word)) => word[at % 4] ^= 1 << self.below(8),
            (_, Some(word)) => word[at % 4] = self.pick(&[0, 1, 2, 127, 128, 255]),
            (_, None) => {}
        }
    }

    fn mutate_bytes(&mut self, bytes: &mut Vec<u8>) {
        let (start, end) = (self.below(bytes.len()), self.below(bytes.len()));
        let span = start.min(end)..start.max(end);
        match self.below(8) {
            0 => drop(bytes.drain(span)),
            1 => drop(bytes.splice(end..end, bytes[span].to_vec())),
            2..=4 => self.overwrite(bytes),
            _ => {
                let start = (start..bytes.len()).find(|&at| bytes[at].is_ascii_digit()).unwrap_or(start);
                let digits = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                let number = if self.below(9) == 0 { "nan" } else { self.pick(&NUMBERS) };
                bytes.splice(start..start + digits, number.bytes());
            }
        }
    }

    /// Changes one value, and keeps the syntax.
    fn mutate_json(&mut self, value: &mut Value) {
        let mut children: Vec<&mut Value> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(entries) => entries.values_mut().collect(),
            _ => Vec::new(),
        };
        if !children.is_empty() && self.below(30) > 0 {
            let child = self.below(children.len());
            return self.mutate_json(children[child]);
        }
        let text = if value.is_number() && self.below(9) > 0 { self.pick(&NUMBERS) } else { self.pick(&WORDS) };
        *value = serde_json::from_str(text).unwrap();
    }
}

fn assert_sound_mesh(mesh: &Mesh) {
    let count = mesh.positions.len();
    let lengths = [mesh.normals.len(), mesh.tangents.len(), mesh.uvs[0].len(), mesh.uvs[1].len(), mesh.colors.len()];
    assert!(lengths.iter().all(|&length| length == 0 || length == count));
    assert!(mesh.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < count));
    assert!(mesh.positions.iter().all(|&position| is_in_range(position)));
    assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
    assert!(mesh.tangents.iter().all(|tangent| tangent.truncate().is_normalized() && tangent.w.abs() == 1.0));
    assert!(mesh.uvs.iter().flatten().all(|uv| uv.is_finite()) && mesh.colors.iter().all(|color| color.is_finite()));
}

fn assert_sound(scene: &StagedScene) {
    scene.at(0.0).meshes.iter().for_each(|mesh| assert_sound_mesh(mesh));
    assert!(
        scene
            .at(0.0)
            .environment
            .map
            .iter()
            .flat_map(|map| &map.texels)
            .all(|texel| texel.is_finite() && texel.x >= 0.0)
    );
    for bitmap in scene.at(0.0).images.iter().flat_map(|image| image.tiles()) {
        let (count, is_finite) = match &bitmap.texels {
            Texels::U8(codes) => (codes.len(), true),
            Texels::U16(codes) => (codes.len(), true),
            Texels::Half(values) => (values.len(), values.iter().all(|value| value.is_finite())),
            Texels::Float(values) => (values.len(), values.iter().all(|value| value.is_finite())),
        };
        assert!(is_finite && count > 0 && count == bitmap.texel_count() * bitmap.channels);
    }
    for seconds in [0.0, 0.7, 5.0] {
        let mut now = scene.at(seconds);
        for instance in &now.instances {
            assert_sound_mesh(instance.geometry(&now));
            assert!(instance.transform.is_finite() && instance.transform.inverse().is_finite());
            assert!(
                (instance.material as usize) < now.materials.len()
                    && (instance.object as usize) < scene.summary().names.objects.len()
            );
        }
        let mut camera = now.camera;
        assert!(camera.position.is_finite() && camera.right.cross(camera.up).abs_diff_eq(-camera.forward, 1e-3));
        for light in &now.lights {
            if let Light::Spot { direction, .. } | Light::Sun { direction, .. } = light {
                assert!(direction.is_normalized());
            }
        }
        for material in &mut now.materials {
            assert!(material.textures_mut().all(|texture| (texture.image as usize) < scene.at(0.0).images.len()));
            material.attenuation_distance = material.attenuation_distance.min(1.0);
        }
        camera.clipping.far = camera.clipping.far.min(f32::MAX);
        let numbers = format!("{:?}", (camera, &now.lights, &now.materials));
        assert!(!["NaN", "inf,", "inf)", "inf "].iter().any(|bad| numbers.contains(bad)), "{numbers}");
    }
}

/// `mutated` makes the content of the file `name`, which the manifest leads to.
fn fuzz(name: &str, manifest: &str, mutated: impl Fn(&mut Random) -> Vec<u8>) {
    let cases = std::env::var("TILEFARM_FUZZ_CASES").map_or(150, |cases| cases.parse().unwrap());
    let folder = textured_folder();
    folder.write("mapped.obj", MAPPED_OBJ).write("a.mtl", "newmtl a\nd 0.5\nmap_Kd map\nnorm map");
    let job = folder.write(name, "").job(&format!("{manifest}\nground: true\n<<: {{environment: {{}}}}")).unwrap();
    let mut accepted = 0;
    for seed in 0..cases {
        let content = mutated(&mut Random(seed));
        folder.write(name, &content);
        let outcome = catch_unwind(AssertUnwindSafe(|| job.load_scene().map(|scene| assert_sound(&scene))));
        match outcome.unwrap_or_else(|_| panic!("seed {seed} broke {name}: {}", content.escape_ascii())) {
            Ok(()) => accepted += 1,
            Err(error) => assert!(error.to_string().contains("100% scene"), "no file is named in: {error}"),
        }
    }
    assert!(accepted > 0 && accepted < cases, "{accepted} of {cases} mutations of {name} were accepted");
}

fn fuzz_bytes(name: &str, manifest: &str, original: impl AsRef<[u8]>) {
    fuzz(name, manifest, |random| {
        let mut bytes = original.as_ref().to_vec();
        (0..=random.below(3)).for_each(|_| random.mutate_bytes(&mut bytes));
        bytes
    });
}

fn fuzz_gltf(original: &Gltf) {
    fuzz("a.glb", "scene: a.glb", |random| {
        let mut gltf = original.clone();
        for _ in 0..=random.below(3) {
            let mut arrays: Vec<&mut Value> = gltf.json.as_object_mut().unwrap().values_mut().collect();
            let array = random.below(arrays.len());
            if random.below(2) == 0 { random.mutate_json(arrays[array]) } else { random.overwrite(&mut gltf.data) }
        }
        gltf.glb()
    });
}

#[test]
fn no_gltf_breaks_the_reader() {
    let mut rich = skinned()
        .attribute("TEXCOORD_0", &[[0.0_f32, 0.0], [1.0, 0.0], [0.0, 1.0]])
        .attribute("COLOR_0", &[[1.0_f32; 4]; 3])
        .array(&format!("{PRIMITIVE}/indices"), &[[0_u32], [1], [2]])
        .array(&format!("{PRIMITIVE}/targets/0/POSITION"), &TRIANGLE)
        .set(&format!("{PRIMITIVE}/mode"), 4)
        .set("/materials/0/extensions/KHR_materials_anisotropy/anisotropyStrength", 1)
        .set("/nodes/3", json!({"mesh": 0, "matrix": [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1], "camera": 0}))
        .set("/cameras/0/perspective/yfov", 1)
        .array("/nodes/3/extensions/EXT_mesh_gpu_instancing/attributes/SCALE", &[[1.0_f32; 3]; 2])
        .animate("/nodes/0/weights", [0.0], [1.0])
        .animate("/nodes/2/rotation", [0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0])
        .animate("/nodes/3/translation", [0.0; 3], [1.0; 3]);
    let indices = json!({"bufferView": rich.view(&[1_u8]), "componentType": 5121});
    let sparse = json!({"count": 1, "indices": indices, "values": {"bufferView": 0, "byteOffset": 12}});
    let rich = rich.set("/accessors/0/sparse", sparse).set("/bufferViews/0/byteStride", 12);
    fuzz_gltf(&rich);
    fuzz_gltf(&with_animated_properties().set("/extensions/KHR_lights_punctual/lights/0/type", "spot"));
    fuzz_bytes("a.glb", "scene: a.glb", Gltf::triangle().glb());
}

#[test]
fn no_compressed_gltf_breaks_the_reader() {
    fuzz_gltf(&draco_triangle());
    fuzz_gltf(&meshopt_triangle());
}

#[test]
fn no_obj_or_mtl_breaks_the_reader() {
    fuzz_bytes("a.obj", "scene: a.obj", format!("{TEXTURED_OBJ}v 2 2 0 1 1 1\nv 1 3 0\nvn 0 0 1\nf 1//1 2 4 5 -3\n"));
    fuzz_bytes("my things.mtl", "scene: a.obj", MTL);
}

#[test]
fn no_ply_or_stl_breaks_the_reader() {
    fuzz_bytes("a.ply", "scene: a.ply", TEXT_PLY);
    fuzz_bytes("a.ply", "scene: a.ply", binary_ply("binary_little_endian", "\n", |_| ()));
    fuzz_bytes("a.stl", "scene: a.stl", TEXT_STL);
    fuzz_bytes("a.stl", "scene: a.stl", binary_stl(1));
}

#[test]
fn no_environment_map_breaks_the_reader() {
    for extension in ["exr", "hdr"] {
        fuzz_bytes("sky", "scene: a.obj\nenvironment: sky", sky(extension, [1.0, 2.0]));
    }
}

/// Most mutations keep the length, since these formats are full of offsets.
fn fuzz_images(folder: &str, names: &[&str]) {
    let originals: Vec<_> = names.iter().map(|name| sample(&format!("{folder}/{name}"))).collect();
    fuzz("map", "scene: mapped.obj", |random| {
        let mut bytes = originals[random.below(originals.len())].clone();
        for _ in 0..=random.below(4) {
            if random.below(8) == 0 { random.mutate_bytes(&mut bytes) } else { random.overwrite(&mut bytes) }
        }
        bytes
    });
}

#[test]
fn no_tiff_breaks_the_reader() {
    let names = ["planar-tiles.tif", "extra-channel.tif", "big-float.tif", "jpeg.tif", "turned.tif", "grey.tif"];
    fuzz_images("tiff", &names);
}

#[test]
fn no_exr_breaks_the_reader() {
    fuzz_images("exr", &["mip-mapped.tx", "dwaa.exr", "premultiplied.exr"]);
}

#[test]
fn no_ktx2_breaks_the_reader() {
    fuzz_images("ktx2", &["etc1s.ktx2", "uastc.ktx2", "linear.ktx2"]);
}
