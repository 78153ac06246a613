//! What a change to each key of the manifest invalidates.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fingerprint::{Project, fingerprint};
use crate::job::{Job, MANIFEST};
use crate::output::stamp_settings;
use crate::pack::Packer;
use Invalidates::{Files, Nothing, Sums};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Invalidates {
    /// The fingerprint changes, so saved samples are of no use.
    Sums,
    /// The sums serve, but a file must be written from them again.
    Files,
    Nothing,
}

const FILE: &str = "scene: {file: stage.gltf}";
const SPOT: &str = "lights: {type: spot, position: [1, 2, 3]}";
const PAINT: &str = "materials: {name: Paint, alpha: 0.5}";
const CAMERA: &str = "camera: {position: [0, 0, 5]}";
const VIEWS: &str = "views: {count: 2}";
const VIEW: &str = "views: {position: [0, 0, 5]}";
const SKY_VIEW: &str = "views: {environment: sky.hdr}";
const BULB: &str = "file_lights: {name: Bulb, scale: 2}";
const GROUP: &str = "light_groups: {name: a, lights: Bulb}";

/// They need Blender or USD, so the tests that have those have them.
const FOR_EXPORTERS: &str = "blender_scene view_layer trust_scripts export_timeout variants variants.prim variants.set \
    variants.variant render_settings mask subdivision_level materials.materialx materials.materialx.file \
    materials.materialx.material";

/// A key, its new value, the other keys of the manifest, and the effect on a frame that the job had before.
const CHANGES: &[(&str, &str, &str, Invalidates)] = &[
    ("scene", "wedge.obj", "", Sums),
    ("scene.file", "stage.glb", FILE, Sums),
    ("scene.position", "[1, 0, 0]", FILE, Sums),
    ("scene.rotation", "[0, 9, 0]", FILE, Sums),
    ("scene.scale", "2", FILE, Sums),
    ("scene.up_axis", "z", FILE, Sums),
    ("scene.gltf_scene", "Night", FILE, Sums),
    ("scene.clip", "Crane", FILE, Sums),
    ("scene.variant", "Navy", FILE, Sums),
    ("scene.ignore_extensions", "ACME_fur", FILE, Nothing),
    ("scene.normalize", "true", FILE, Sums),
    ("scene.own_lights", "false", FILE, Sums),
    ("scene.name", "left", FILE, Nothing),
    ("scene.name", "left", "scene: {file: stage.gltf}, passes: cryptomatte_object", Sums),
    ("scene.parts", "true", "scene: {file: stage.gltf, name: a}, passes: cryptomatte_object", Sums),
    ("scene.category", "set", "scene: {file: stage.gltf, name: a}, passes: cryptomatte_object", Nothing),
    ("models", "wedge.obj", "", Sums),
    ("only", "wedge", "models: [wedge.obj, fin.stl]", Sums),
    ("share", "{from: g}", "models: [wedge.obj, fin.stl]", Sums),
    ("share.from", "g", "models: [wedge.obj, fin.stl]", Sums),
    ("normalize", "true", "", Sums),
    ("own_lights", "false", "", Sums),
    ("views", "1", "", Sums),
    ("views.count", "9", VIEWS, Nothing),
    ("views.camera", "Main", VIEWS, Sums),
    ("views.position", "[0, 1, 5]", VIEW, Sums),
    ("views.look_at", "[0, 1, 0]", VIEW, Sums),
    ("views.up", "[1, 1, 0]", VIEW, Sums),
    ("views.fov", "[9, 20]", VIEW, Sums),
    ("views.fov", "20", VIEWS, Sums),
    ("views.azimuth", "9", VIEWS, Sums),
    ("views.elevation", "9", VIEWS, Sums),
    ("views.margin", "9", VIEWS, Sums),
    ("views.distance", "9", VIEWS, Sums),
    ("views.jitter", "1", VIEWS, Sums),
    ("views.seed", "9", VIEWS, Sums),
    ("views.seed", "9", VIEW, Nothing),
    ("views.per_model", "false", "views: {count: 2}, models: wedge.obj", Sums),
    ("views.environment", "neutral", VIEWS, Sums),
    ("views.environment.file", "dusk.hdr", SKY_VIEW, Sums),
    ("views.environment.color", "[1, 0, 0]", SKY_VIEW, Sums),
    ("views.environment.neutral", "true", SKY_VIEW, Sums),
    ("views.environment.intensity", "2", SKY_VIEW, Sums),
    ("views.environment.rotation", "9", SKY_VIEW, Sums),
    ("views.rotation", "[1, 9]", SKY_VIEW, Sums),
    ("scene_frame", "9", VIEWS, Sums),
    ("order", "spread", "", Nothing),
    ("movie", "{crf: 9}", "output: a.mp4", Nothing),
    ("movie.crf", "9", "output: a.mp4", Nothing),
    ("movie.frames", "1-9", "output: a.mp4", Nothing),
    ("up_axis", "z", "", Sums),
    ("gltf_scene", "Night", "", Sums),
    ("clip", "Crane", "", Sums),
    ("variant", "Navy", "", Sums),
    ("ignore_extensions", "ACME_fur", "", Nothing),
    ("missing_textures", "skip", "", Nothing),
    ("unsupported", "error", "", Nothing),
    ("time_limit", "9", "", Nothing),
    ("lights", "{type: sun}", "", Sums),
    ("lights.type", "point", SPOT, Sums),
    ("lights.color", "[1, 0, 0]", SPOT, Sums),
    ("lights.intensity", "2", SPOT, Sums),
    ("lights.position", "[1, 2, 4]", SPOT, Sums),
    ("lights.look_at", "[0, 1, 0]", SPOT, Sums),
    ("lights.direction", "[0, -1, 0]", SPOT, Sums),
    ("lights.angle", "30", SPOT, Sums),
    ("lights.blend", "0.5", SPOT, Sums),
    ("lights.radius", "0.1", SPOT, Sums),
    ("lights.name", "Key", SPOT, Nothing),
    ("lights.name", "Key", "lights: {type: area, position: [1, 2, 3]}, passes: cryptomatte_object", Sums),
    ("lights.angular_diameter", "2", "lights: {type: sun}", Sums),
    ("lights.size", "2", "lights: {type: area, position: [1, 2, 3]}", Sums),
    ("lights.shown", "true", "lights: {type: sun, angular_diameter: 1}", Sums),
    ("lights.hidden_from", "glossy", SPOT, Sums),
    ("file_lights", "{name: Bulb, scale: 2}", "", Sums),
    ("file_lights.name", "B*b", BULB, Nothing),
    ("file_lights.enabled", "false", BULB, Sums),
    ("file_lights.color", "[1, 0, 0]", BULB, Sums),
    ("file_lights.intensity", "2", BULB, Sums),
    ("file_lights.scale", "3", BULB, Sums),
    ("file_lights.radius", "2", BULB, Sums),
    ("file_lights.angular_diameter", "2", BULB, Sums),
    ("file_lights.shown", "true", BULB, Sums),
    ("file_lights.hidden_from", "shadow", BULB, Sums),
    ("objects", "{name: Body, hidden_from: camera}", "", Sums),
    ("objects.name", "Sign", "objects: {name: Body, hidden_from: camera}", Sums),
    ("objects.hidden_from", "shadow", "objects: {name: Body, hidden_from: camera}", Sums),
    ("materials.priority", "1", PAINT, Sums),
    ("environment.hidden_from", "camera", "environment: sky.hdr", Sums),
    ("clipping", "false", "", Sums),
    ("clipping.near", "1", "", Sums),
    ("clipping.far", "1", "", Sums),
    ("bounces", "{diffuse: 2}", "", Sums),
    ("bounces.diffuse", "1", "bounces: {diffuse: 2}", Sums),
    ("bounces.glossy", "2", "bounces: {diffuse: 2}", Sums),
    ("bounces.transmission", "2", "bounces: {diffuse: 2}", Sums),
    ("bounces.volume", "2", "bounces: {diffuse: 2}", Sums),
    ("bounces.transparent", "2", "bounces: {diffuse: 2}", Sums),
    ("alpha_threshold", "0.1", "passes: depth", Sums),
    ("alpha_threshold", "0.1", "", Nothing),
    ("ground", "true", "", Sums),
    ("ground.height", "0", "ground: true", Sums),
    ("ground.size", "0.5", "ground: true", Sums),
    ("ground.color", "[1, 0, 0]", "ground: true", Sums),
    ("ground.shadow_catcher", "true", "ground: true", Sums),
    ("ground.roughness", "0.1", "ground: true", Sums),
    ("materials", "{name: Paint, alpha: 0.5}", "", Sums),
    ("materials.name", "Neon", PAINT, Sums),
    ("materials.color", "[1, 0, 0]", PAINT, Sums),
    ("materials.emission", "[1, 0, 0]", PAINT, Sums),
    ("materials.alpha", "0.1", PAINT, Sums),
    ("materials.metallic", "0.5", PAINT, Sums),
    ("materials.roughness", "0.5", PAINT, Sums),
    ("materials.specular", "0.5", PAINT, Sums),
    ("materials.ior", "1.2", PAINT, Sums),
    ("materials.transmission", "0.5", PAINT, Sums),
    ("materials.clearcoat", "0.5", PAINT, Sums),
    ("turntable", "true", "", Sums),
    ("turntable.frames", "9", "turntable: true", Sums),
    ("camera", "Main", "", Sums),
    ("camera.position", "[0, 1, 5]", CAMERA, Sums),
    ("camera.look_at", "[0, 1, 0]", CAMERA, Sums),
    ("camera.up", "[1, 1, 0]", CAMERA, Sums),
    ("camera.fov", "20", CAMERA, Sums),
    ("depth_of_field", "true", CAMERA, Sums),
    ("depth_of_field.f_stop", "1", "depth_of_field: {focus: 2}", Sums),
    ("depth_of_field.focus", "Body", "depth_of_field: {focus: 2}", Sums),
    ("depth_of_field.sensor", "20", "depth_of_field: {focus: 2}", Sums),
    ("depth_of_field.blades", "5", "depth_of_field: {focus: 2}", Sums),
    ("motion_blur", "true", "", Sums),
    ("motion_blur.shutter", "1", "motion_blur: true", Sums),
    ("motion_blur.position", "end", "motion_blur: true", Sums),
    ("motion_blur.opens", "-0.1", "motion_blur: true", Sums),
    ("motion_blur.steps", "2", "motion_blur: true", Sums),
    ("environment", "neutral", "", Sums),
    ("environment.file", "dusk.hdr", "environment: sky.hdr", Sums),
    ("environment.color", "[1, 0, 0]", "environment: sky.hdr", Sums),
    ("environment.neutral", "true", "environment: sky.hdr", Sums),
    ("environment.intensity", "2", "environment: sky.hdr", Sums),
    ("environment.rotation", "9", "environment: sky.hdr", Sums),
    ("frames", "1-9", "", Nothing),
    ("fps", "30", "", Sums),
    ("fps", "30", "frames: 0", Nothing),
    ("fps", "30", "frames: 0, motion_blur: true", Sums),
    ("fps", "30", "frames: 0, passes: motion", Sums),
    ("fps", "30", "frames: 0, turntable: true", Sums),
    ("resolution", "16x8", "", Sums),
    ("crop", "{x: 1}", "", Sums),
    ("crop.x", "2", "crop: {x: 1, y: 1, width: 4, height: 4}", Sums),
    ("crop.y", "2", "crop: {x: 1, y: 1, width: 4, height: 4}", Sums),
    ("crop.width", "2", "crop: {x: 1, y: 1, width: 4, height: 4}", Sums),
    ("crop.height", "2", "crop: {x: 1, y: 1, width: 4, height: 4}", Sums),
    ("crop.x", "2", "crop: {x: 1, width: 4}, noise_threshold: 0.1", Files),
    ("samples", "9", "", Nothing),
    ("noise_threshold", "0.1", "", Sums),
    ("denoise", "true", "", Sums),
    ("denoise", "true", "passes: [denoising_albedo, denoising_normal]", Files),
    ("max_bounces", "2", "", Sums),
    ("guiding", "false", "", Sums),
    ("seed", "1", "", Sums),
    ("filter", "box", "", Sums),
    ("filter_width", "2", "", Sums),
    ("filter_width", "1.5", "", Nothing),
    ("exposure", "1", "", Files),
    ("exposure", "1", "noise_threshold: 0.1", Sums),
    ("light_units", "photometric", "", Sums),
    ("tile_size", "8", "", Nothing),
    ("output", "[b.exr, b.png]", "", Nothing),
    ("view", "agx", "", Files),
    ("exr", "{precision: half}", "", Files),
    ("exr.precision", "half", "", Files),
    ("exr.compression", "piz", "", Files),
    ("exr.color_space", "acescg", "", Files),
    ("png", "{bits: 16}", "", Files),
    ("png.bits", "16", "", Files),
    ("tiff", "{bits: 16}", "output: a.tif", Files),
    ("tiff.bits", "16", "output: a.tif", Files),
    ("channels", "grey", "", Files),
    ("dither", "0", "", Files),
    ("jpeg", "{quality: 9}", "output: a.jpg", Files),
    ("jpeg.quality", "9", "output: a.jpg", Files),
    ("jpeg.quality", "9", "", Nothing),
    ("passes", "depth", "", Sums),
    ("passes", "sample_count", "", Files),
    ("passes", "position", "passes: depth", Files),
    ("light_groups", "{name: a, lights: Bulb}", "", Sums),
    ("light_groups.name", "b", GROUP, Files),
    ("light_groups.lights", "Sign", GROUP, Sums),
    ("light_groups.materials", "Neon", GROUP, Sums),
    ("light_groups.environment", "true", GROUP, Sums),
    ("cryptomatte_levels", "8", "passes: cryptomatte_object", Sums),
    ("cryptomatte_levels", "8", "", Nothing),
    ("mist", "{start: 1}", "passes: mist", Sums),
    ("mist.start", "1", "passes: mist", Sums),
    ("mist.depth", "1", "passes: mist", Sums),
    ("mist.power", "1", "passes: mist", Sums),
    ("mist.power", "1", "", Nothing),
    ("transparent", "true", "", Sums),
    ("transparent", "true", "holdouts: Body", Sums),
    ("holdouts", "Sign", "holdouts: Body", Sums),
    ("clamp", "9", "", Sums),
    ("clamp_direct", "9", "", Sums),
    ("filter_glossy", "1", "", Sums),
    ("caustics", "{reflective: false}", "", Sums),
    ("caustics.reflective", "false", "", Sums),
    ("caustics.refractive", "false", "", Sums),
    ("transparent_glass", "0", "transparent: true", Sums),
    ("checkpoint", "{keep: true}", "", Nothing),
    ("checkpoint.every", "9", "", Nothing),
    ("checkpoint.keep", "true", "", Nothing),
    ("checkpoint.dir", "saved", "", Nothing),
];

#[test]
fn every_key_of_the_manifest_has_a_change_here() {
    let (mut all, mut unvisited) = (BTreeSet::new(), vec![(String::new(), MANIFEST)]);
    while let Some((prefix, keys)) = unvisited.pop() {
        all.extend(keys.iter().map(|key| format!("{prefix}{}", key.name)));
        unvisited.extend(keys.iter().map(|key| (format!("{prefix}{}.", key.name), key.shape.keys())));
    }
    // A model's keys are those of any file, and the end of a share only leaves jobs out.
    all.retain(|key| !key.starts_with("models.") && key != "share.before");
    let changed = CHANGES.iter().map(|(key, ..)| *key).chain(FOR_EXPORTERS.split(' ')).map(String::from).collect();
    assert_eq!(all.symmetric_difference(&changed).collect::<Vec<_>>(), [""; 0], "say in CHANGES what these invalidate");
}

#[test]
fn a_change_to_a_key_invalidates_what_it_should_and_no_more() {
    let project = Project::new();
    let stamped = |job: &Job| job.outputs.iter().map(|output| stamp_settings(job, output)).collect::<Vec<_>>();
    let packed = |job: &Job| {
        let pack = Packer::new(Arc::new(job.load_scene().unwrap()), job).pack(job.frames.first()).unwrap();
        (pack.frame, pack.buffers.map(|buffer| buffer.hash()))
    };
    for &(key, value, others, expected) in CHANGES {
        let [before, after] = [None, Some((key, value))].map(|set| project.job(&format!("{{{others}}}"), set));
        assert_ne!(before, after, "{key}: {value} is no change");
        let found = if fingerprint(&before) != fingerprint(&after) {
            Sums
        } else {
            assert!(packed(&before) == packed(&after), "{key}: {value} changes the pack, and not the fingerprint");
            if stamped(&before) != stamped(&after) { Files } else { Nothing }
        };
        assert_eq!(found, expected, "{key}: {value}, beside {{{others}}}");
    }
}
