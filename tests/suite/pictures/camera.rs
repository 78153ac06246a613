//! Depth of field and motion blur, on scenes whose pixels are known in closed form.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_3, PI};

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{self, Studio};

const WHITE: u32 = 0;
const GLOW: u32 = 1;
const BLACK: u32 = 2;
/// Turns -Z, which cameras and lights face, to -Y.
const DOWN: [f32; 4] = [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
/// Frame 1 is exposed from 0 s to 2 s, which is all of every animation here.
const BLUR: &str = "motion_blur: {shutter: 2, steps: 32}";

/// Nodes that draw level squares two units wide, which face up.
#[derive(Clone)]
struct Set(Value);

impl Set {
    /// Node 0 is an orthographic camera that looks down on X from -2 to 2, at 16 pixels.
    fn from_above(height: f32) -> Set {
        let mut scene = support::scene();
        let matte = |shade: f32, glow: f32| {
            json!({
                "pbrMetallicRoughness": {"baseColorFactor": [shade, shade, shade, 1], "metallicFactor": 0},
                "emissiveFactor": [glow, glow, glow],
                "extensions": {"KHR_materials_specular": {"specularFactor": 0}},
            })
        };
        let square = |material: u32| json!({"primitives": [{"attributes": {"POSITION": 0}, "material": material}]});
        scene["materials"] = json!([matte(1.0, 0.0), matte(0.0, 1.0), matte(0.0, 0.0)]);
        scene["meshes"] = json!([WHITE, GLOW, BLACK].map(square));
        scene["nodes"] = json!([{"camera": 0, "translation": [0, height, 0], "rotation": DOWN}]);
        scene["cameras"] = json!([{"orthographic": {"ymag": 0.125}}]);
        scene["animations"] = json!([]);
        for key in ["scene", "scenes"] {
            scene.as_object_mut().unwrap().remove(key);
        }
        Set(scene)
    }

    /// A white floor, of which the camera sees only the origin.
    fn floor() -> Set {
        let mut set = Set::from_above(0.01).with(json!({"mesh": WHITE, "scale": [9, 1, 9]}));
        set.0["cameras"][0]["orthographic"]["ymag"] = json!(1e-4);
        set
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        self.0[list].as_array_mut().unwrap().push(item);
        self.0[list].as_array().unwrap().len() - 1
    }

    fn with(mut self, node: Value) -> Set {
        self.push("nodes", node);
        self
    }

    /// A light above the origin that shines down, and makes a white floor read 1 at one unit.
    fn with_light(mut self, kind: &str, height: f32) -> Set {
        let light = json!({"type": kind, "intensity": PI, "spot": {"innerConeAngle": 0.499, "outerConeAngle": 0.501}});
        self.0["extensions"]["KHR_lights_punctual"]["lights"] = json!([light]);
        self.with(json!({"translation": [0, height, 0], "rotation": DOWN, "extensions": {"KHR_lights_punctual": {"light": 0}}}))
    }

    fn accessor<const N: usize>(&mut self, rows: &[[f32; N]]) -> usize {
        let bytes: Vec<u8> = rows.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
        let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
        let buffer = self.push("buffers", json!({"byteLength": bytes.len(), "uri": uri}));
        let view = self.push("bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}));
        let kind = if N == 1 { "SCALAR".into() } else { format!("VEC{N}") };
        self.push("accessors", json!({"bufferView": view, "componentType": 5126, "count": rows.len(), "type": kind}))
    }

    fn animate<const N: usize>(mut self, node: usize, path: &str, keys: [[f32; N]; 2]) -> Set {
        let sampler = json!({"input": 2, "output": self.accessor(&keys)});
        let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
        self.push("animations", json!({"samplers": [sampler], "channels": [channel]}));
        self
    }

    /// The node's square is as large as its mesh times one more than the weight.
    fn morph(mut self, node: usize, mesh: u32, from: f32, to: f32) -> Set {
        self.0["meshes"][mesh as usize]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
        self.animate(node, "weights", [[from], [to]])
    }

    /// From X = -1 to X = 1.
    fn slide(self, node: usize, height: f32) -> Set {
        self.animate(node, "translation", [[-1.0, height, 0.0], [1.0, height, 0.0]])
    }

    /// Something that faces down, from 60 degrees to one side to 60 degrees to the other.
    fn swing(self, node: usize) -> Set {
        let tilted = |angle: f32| glam::Quat::from_rotation_x(angle - PI / 2.0).to_array();
        self.animate(node, "rotation", [tilted(-FRAC_PI_3), tilted(FRAC_PI_3)])
    }

    fn run(&self, keys: &str) -> (Studio, support::Run) {
        let studio = Studio::new();
        studio.write("scene.gltf", self.0.to_string());
        let base = "fps: 1, resolution: [16, 1], samples: 4096, max_bounces: 1, filter: box, output: out.exr";
        studio
            .write("job.yaml", format!("<<: {{scene: scene.gltf, environment: {{color: [0, 0, 0]}}, {base}}}\n{keys}"));
        let run = studio.render("job.yaml");
        (studio, run)
    }

    fn row(&self, keys: &str) -> Vec<f32> {
        let (studio, run) = self.run(keys);
        run.succeeds();
        studio.exr("out.exr").concat().iter().map(|pixel| pixel[0]).collect()
    }

    #[track_caller]
    fn assert_mean(&self, name: &str, expected: f32) {
        let found = self.row(BLUR).iter().sum::<f32>() / 16.0;
        assert!((found - expected).abs() <= 0.01 * expected, "{name}: {found} is not {expected}");
    }
}

/// The mean of a function from one bound to another.
fn mean(from: f32, to: f32, function: impl Fn(f32) -> f32) -> f32 {
    (0..1000).map(|step| function(from + (to - from) * (step as f32 + 0.5) / 1000.0)).sum::<f32>() / 1000.0
}

/// `expected` takes a place across the frame, from -2 to 2.
#[track_caller]
fn assert_profile(name: &str, row: &[f32], expected: impl Fn(f32) -> f32) {
    let pixel = |index: usize| mean(index as f32 / 4.0 - 2.0, index as f32 / 4.0 - 1.75, &expected);
    let expected: Vec<f32> = (0..16).map(pixel).collect();
    let close = row.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 0.008);
    assert!(close && row.len() == 16, "{name}: {row:?} is not {expected:?}");
}

/// The form factor of a rectangle one unit up, with one corner straight overhead.
fn corner(a: f32, b: f32) -> f32 {
    let half = |a: f32, b: f32| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
    (half(a, b) + half(b, a)) / (2.0 * PI)
}

fn inside_square(x: f32) -> f32 {
    f32::from(x.abs() < 1.0)
}

#[test]
fn a_sliding_square_is_smeared_over_the_exposure() {
    let set = Set::from_above(5.0).with(json!({"mesh": GLOW}));
    let smeared = |from: f32, to: f32| move |x: f32| mean(from, to, |centre| inside_square(x - centre));
    let sliding = set.clone().slide(1, 0.0);
    assert_profile("off", &sliding.row(""), inside_square);
    assert_profile("default", &sliding.row("motion_blur: true"), smeared(-0.25, 0.25));
    assert_profile("long", &sliding.row(BLUR), smeared(-1.0, 1.0));
    assert_profile("start", &sliding.row("motion_blur: {shutter: 1, position: start}"), smeared(0.0, 1.0));
    assert_profile("end", &sliding.row("motion_blur: {shutter: 1, position: end, steps: 1}"), smeared(-1.0, 0.0));
    assert_profile("camera", &set.slide(0, 5.0).row("motion_blur: {shutter: 1, position: start}"), smeared(-1.0, 0.0));
    assert_profile("tracked", &sliding.slide(0, 5.0).row(BLUR), inside_square);
}

#[test]
fn a_spinning_object_follows_its_arc() {
    let turned = |angle: f32| glam::Quat::from_rotation_y(angle).to_array();
    let mut set = Set::floor().with(json!({"mesh": GLOW, "translation": [1, 0, 0], "scale": [0.1, 1, 0.1]}));
    set = set.with(json!({"children": [2], "translation": [-1, 0.005, 0]}));
    set.0["materials"][0] = set.0["materials"][BLACK as usize].clone();
    let set = set.animate(3, "rotation", [turned(-FRAC_PI_3), turned(FRAC_PI_3)]);
    set.assert_mean("the middle of the arc", 0.1_f32.asin() / FRAC_PI_3);
}

#[test]
fn a_moving_light_gives_the_mean_of_its_light() {
    Set::floor().with_light("point", 1.0).slide(2, 1.0).assert_mean("point", FRAC_1_SQRT_2);
    Set::floor().with_light("spot", 1.0).swing(2).assert_mean("spot", 0.5 / FRAC_PI_3);
    Set::floor().with_light("directional", 1.0).swing(2).assert_mean("sun", FRAC_PI_3.sin() / FRAC_PI_3);
}

#[test]
fn a_moving_emitter_gives_the_mean_of_its_light() {
    // Scattered rays never find the first, and they often find the others. Mirroring in Y turns a square to face down.
    for (size, flip) in [(0.02, [1.0, -1.0, 1.0]), (1.0, [1.0, -1.0, 1.0]), (1.0, [1.0, -1.0, -1.0])] {
        let lamp = json!({"mesh": GLOW, "scale": flip.map(|sign| sign * size)});
        let expected = mean(-1.0, 1.0, |x| 2.0 * (corner(x + size, size) - corner(x - size, size)));
        Set::floor().with(lamp).slide(2, 1.0).assert_mean(&format!("{size} {flip:?}"), expected);
    }
}

#[test]
fn a_shadow_ray_sees_the_moment_of_its_path() {
    let blind = json!({"mesh": BLACK, "scale": [0.25, 1, 0.25]});
    Set::floor().with_light("directional", 2.0).with(blind.clone()).slide(3, 1.0).assert_mean("passing", 0.75);
    let in_the_way = [[-0.5, 0.5, 0.0], [0.5, 0.5, 0.0]];
    let following = Set::floor().with_light("point", 1.0).slide(2, 1.0).with(blind);
    following.animate(3, "translation", in_the_way).assert_mean("following", 0.0);
}

#[test]
fn a_morphing_mesh_is_smeared_as_it_deforms_and_moves() {
    let growing = Set::from_above(5.0).with(json!({"mesh": GLOW, "scale": [0.5, 1, 1]})).morph(1, GLOW, 0.0, 2.0);
    let covered = |x: f32, slide: f32| mean(0.0, 2.0, |t| inside_square((x - slide * (t - 1.0)) / (0.5 + t / 2.0)));
    assert_profile("growing", &growing.row(BLUR), |x| covered(x, 0.0));
    assert_profile("sliding", &growing.clone().slide(1, 0.0).row(BLUR), |x| covered(x, 1.0));
    let from_rest = growing.row("frames: 0\nmotion_blur: {shutter: 2, position: start}");
    assert_profile("from rest", &from_rest, |x| covered(x, 0.0));
}

#[test]
fn a_skin_is_smeared_as_its_joints_move() {
    let skinned = |joints: [f32; 6]| {
        let mut set = Set::from_above(5.0).with(json!({"mesh": GLOW, "skin": 0})).with(json!({"children": [3]}));
        let (joints, weights) = (joints.map(|joint| [joint, 0.0, 0.0, 0.0]), [[1.0, 0.0, 0.0, 0.0]; 6]);
        let attributes = json!({"POSITION": 0, "JOINTS_0": set.accessor(&joints), "WEIGHTS_0": set.accessor(&weights)});
        set.0["meshes"][GLOW as usize]["primitives"][0]["attributes"] = attributes;
        set.0["skins"] = json!([{"joints": [2, 3]}]);
        set.with(json!({})).slide(3, 0.0)
    };
    assert_profile("whole", &skinned([1.0; 6]).row(BLUR), |x| 1.0 - x.abs() / 2.0);
    let stretched = |x: f32| f32::from(x > -1.0) * (1.0 - x / 2.0).min(1.0);
    let one_edge = skinned([0.0, 1.0, 1.0, 0.0, 1.0, 0.0]);
    assert_profile("one edge", &one_edge.row(BLUR), stretched);
    let far = format!("{BLUR}\nscene: {{file: scene.gltf, position: [500000.3, 0, 5400000.3]}}");
    assert_profile("far from the origin", &one_edge.row(&far), stretched);
}

#[test]
fn a_deforming_emitter_gives_the_mean_of_its_light() {
    // Scattered rays hardly find the first. The last has no area at the frame's time.
    for (size, [from, to]) in [(0.02, [0.0, 2.0]), (0.5, [0.0, 2.0]), (0.5, [-3.0, 1.0])] {
        let lamp = json!({"mesh": GLOW, "translation": [0, 1, 0], "scale": [size, -size, size]});
        let expected = mean(from, to, |weight| 4.0 * corner(size * (1.0 + weight), size * (1.0 + weight)));
        Set::floor().with(lamp).morph(2, GLOW, from, to).assert_mean(&format!("{size} from {from}"), expected);
    }
}

#[test]
fn a_deforming_mesh_casts_its_shadow_and_turns_its_normals() {
    let blind = json!({"mesh": BLACK, "translation": [0.5, 1, 0], "scale": [0.25, 1, 0.25]});
    Set::floor().with_light("directional", 2.0).with(blind).morph(3, BLACK, 0.0, 4.0).assert_mean("shadow", 0.25);

    let mut set = Set::floor().with_light("directional", 2.0);
    // The floor is nine times as wide as its mesh, which makes its normals lean a ninth as far.
    let (normals, leaning) = (set.accessor(&[[0.0, 1.0, 0.0]; 6]), set.accessor(&[[9.0, 0.0, 0.0]; 6]));
    let floor = &mut set.0["meshes"][WHITE as usize]["primitives"][0];
    (floor["attributes"]["NORMAL"], floor["targets"]) = (json!(normals), json!([{"NORMAL": leaning}]));
    set.animate(1, "weights", [[-0.5], [0.5]]).assert_mean("normals", mean(-0.5, 0.5, |lean| 1.0 / lean.hypot(1.0)));
}

#[test]
fn a_propeller_gets_the_steps_that_it_needs() {
    // A small square one unit from the axis, which the camera's speck of a view is on the way of.
    let mut set = Set::floor().with(json!({"mesh": GLOW, "translation": [1, 0, 0], "scale": [0.02, 1, 0.5]}));
    set = set.with(json!({"children": [2], "translation": [-1, 0.005, 0]}));
    set.0["materials"][0] = set.0["materials"][BLACK as usize].clone();
    let times: [_; 81] = std::array::from_fn(|key| [key as f32 / 4.0]);
    let turns = times.map(|[seconds]| glam::Quat::from_rotation_y(seconds * 2.0 * PI).to_array());
    let sampler = json!({"input": set.accessor(&times), "output": set.accessor(&turns)});
    let channel = json!({"sampler": 0, "target": {"node": 3, "path": "rotation"}});
    set.push("animations", json!({"samplers": [sampler], "channels": [channel]}));

    let seen = |blur: &str| set.row(&format!("frames: 10\nmotion_blur: {blur}")).iter().sum::<f32>() / 16.0;
    let expected = 0.98_f32.acos() / PI;
    assert!((seen("{shutter: 3}") - expected).abs() < 0.03 * expected, "three turns");
    assert!((seen("{shutter: 3, steps: 8}") - expected).abs() > 0.2 * expected, "the steps that were given");
    let says = |shutter: u32| set.run(&format!("samples: 1\nmotion_blur: {{shutter: {shutter}}}")).1.succeeds().stdout;
    assert!(says(12).contains("12.0 turns while the shutter is open") && !says(8).contains("turns while"));
}

#[test]
fn what_is_squashed_on_the_way_stays_sharp() {
    let set = Set::from_above(5.0).with(json!({"mesh": GLOW}));
    assert_profile("from nothing", &set.animate(1, "scale", [[0.0; 3], [2.0; 3]]).row(BLUR), inside_square);
}

#[test]
fn a_still_scene_has_the_same_pixels_with_motion_blur() {
    let set = Set::floor().with(json!({"mesh": GLOW, "translation": [0, 1, 0], "scale": [1, -1, 1]}));
    assert_eq!(set.row(BLUR), set.row(""));
}

/// A glowing half plane, X > 0, four units below a camera whose frame is four units wide there.
fn edge() -> Set {
    let mut set = Set::from_above(4.0).with(json!({"mesh": GLOW, "translation": [9, 0, 0], "scale": [9, 1, 9]}));
    set.0["cameras"] = json!([{"perspective": {"yfov": 2.0 * (1.0_f32 / 32.0).atan()}}]);
    set
}

/// The share of a disc of this radius, centred on `x`, that is at X > 0.
fn disc(radius: f32) -> impl Fn(f32) -> f32 {
    move |x| {
        let x = (x / radius).clamp(-1.0, 1.0);
        0.5 + (x.asin() + x * (1.0 - x * x).sqrt()) / PI
    }
}

#[test]
fn an_edge_is_blurred_by_the_circle_of_confusion() {
    // The focal length is the sensor's width, 36 mm, so at f/0.018 the lens has a radius of 1.
    let row = |keys: &str| edge().row(&format!("depth_of_field: {{f_stop: 0.018, {keys}}}"));
    assert_profile("in focus", &row("focus: 4"), |x| f32::from(x > 0.0));
    assert_profile("near", &row("focus: 2"), disc(1.0));
    assert_profile("far", &row("focus: 8"), disc(0.5));
    assert_profile("large sensor", &row("focus: 8, sensor: 108"), disc(1.5));
    let diamond = |x: f32| 0.5 + (0.5 - (1.0 - x.abs()).max(0.0).powi(2) / 2.0).copysign(x);
    assert_profile("four blades", &row("focus: 2, blades: 4"), diamond);

    let mut orthographic = edge();
    orthographic.0["cameras"] = Set::from_above(4.0).0["cameras"].take();
    assert_profile("orthographic", &orthographic.row("depth_of_field: {f_stop: 0.5, focus: 2}"), disc(1.0));
}

#[test]
fn the_focus_follows_a_named_node() {
    let set = edge().with(json!({"name": "Mark"})).animate(2, "translation", [[7.0, 8.0, 0.0], [7.0, -4.0, 0.0]]);
    let row = |keys: &str| set.row(&format!("depth_of_field: {{f_stop: 0.018, focus: Mark}}\n{keys}"));
    assert_profile("frame 1", &row(""), disc(1.0));
    assert_profile("frame 2", &row("frames: 2"), disc(0.5));
    set.run("depth_of_field: {focus: mark}").1.exits(2).says("there is no node called `mark`; choose from `Mark`");
    set.run("depth_of_field: true").1.exits(2).says("set `depth_of_field.focus`");
}

#[test]
fn a_camera_of_ones_own_focuses_on_what_it_looks_at() {
    let camera = "camera: {position: [0, 4, 0], look_at: [0, 2, 0], up: [0, 0, -1], fov: 3.5798}";
    assert_profile("look_at", &edge().row(&format!("{camera}\ndepth_of_field: {{f_stop: 0.018}}")), disc(1.0));
}

#[test]
fn the_lens_and_the_shutter_blur_independently() {
    let set = edge().animate(1, "translation", [[8.0, 0.0, 0.0], [10.0, 0.0, 0.0]]);
    let row = set.row(&format!("{BLUR}\ndepth_of_field: {{f_stop: 0.018, focus: 2}}\nsamples: 32768"));
    assert_profile("both", &row, |x| mean(x - 1.0, x + 1.0, disc(1.0)));
}

#[test]
fn a_changed_lens_or_shutter_renders_the_frame_again() {
    let studio = Studio::new();
    studio.job("job.yaml", "output: out.exr");
    let renders = |keys: &str| studio.render(&format!("job.yaml {keys}")).succeeds().events("frame_finished").len();
    assert_eq!(renders(""), 1);
    assert_eq!(renders("--set depth_of_field=false --set motion_blur.shutter=0"), 0);
    for keys in ["motion_blur=true", "motion_blur.steps=2", "depth_of_field.focus=3", "depth_of_field.focus=Panel"] {
        assert_eq!(renders(&format!("--set {keys}")), 1, "{keys}");
    }
}
