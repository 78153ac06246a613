//! Passes, alpha and the clamp: that each holds what it should, and is as repeatable as the image.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::stand_in::Rig;
use crate::support::{self, Running, Studio};

/// The panel faces this camera, 3.5 away, and is in the middle of the picture at frame 24.
const FACING: &str = "camera: {position: [0, 0.6, 3], look_at: [0, 0.6, 0], fov: 40}\nframes: 24\n";
const WIDTH: usize = 32;
const PIXELS: usize = WIDTH * 24;
const ON_PANEL: usize = 12 * WIDTH + 16;
const ON_FLOOR: usize = 23 * WIDTH + 10;
const ON_SKY: usize = 0;
/// The pixels that a unit covers at a depth of 1, with that camera.
const FOCAL: f32 = 12.0 / 0.363_970_23;

const SKY: &str = "environment: {color: [0.2, 0.3, 0.5]}\n";
const LAYERS: &str = "passes: all\nlight_groups: [{name: lamp, lights: Lamp}, {name: glow, materials: Glow}]\n";
const EVERYTHING: &str = "environment: {color: [0.2, 0.3, 0.5]}\npasses: all\ntransparent: true\nholdouts: ground\n\
    light_groups: [{name: lamp, lights: Lamp}, {name: sky, environment: true}]\nground: {size: 6}\nclamp: 2\n\
    motion_blur: {shutter: 2}\ndepth_of_field: {f_stop: 1, focus: 3}\n";

struct Exr(BTreeMap<String, Vec<f32>>);

impl Exr {
    fn read(studio: &Studio, name: &str) -> Exr {
        let image = exr::prelude::read_first_flat_layer_from_file(studio.path(name)).unwrap();
        let channels = image.layer_data.channel_data.list.into_iter();
        Exr(channels.map(|it| (it.name.to_string(), it.sample_data.values_as_f32().collect())).collect())
    }

    fn render(studio: &Studio, keys: &str) -> Exr {
        studio.job("job.yaml", &format!("{keys}\noutput: a.exr"));
        studio.render("job.yaml").succeeds();
        Exr::read(studio, "a.exr")
    }

    /// The channels `prefix` + a letter of `parts`, one after another.
    fn all(&self, prefix: &str, parts: &str) -> Vec<f32> {
        parts.chars().flat_map(|part| self.0[&format!("{prefix}{part}")].clone()).collect()
    }

    fn at(&self, prefix: &str, parts: &str, pixel: usize) -> Vec<f32> {
        parts.chars().map(|part| self.0[&format!("{prefix}{part}")][pixel]).collect()
    }

    fn sum(&self, layers: &[&str]) -> Vec<f32> {
        let colours = layers.iter().map(|layer| self.all(&format!("{layer}."), "RGB"));
        colours.reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap()
    }
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "value {index} is {found}, not {expected}");
    }
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

fn studio_with(change: impl FnOnce(&mut Value)) -> Studio {
    let (studio, mut scene) = (Studio::new(), support::scene());
    change(&mut scene);
    studio.write("scene.gltf", scene.to_string());
    studio
}

#[test]
fn passes_leave_the_image_as_it_was_and_each_set_of_light_sums_to_it() {
    let studio = Studio::new();
    let keys = format!("{FACING}{SKY}samples: 40\nexposure: 1\nexr: {{color_space: acescg}}\n");
    let (plain, layered) = (Exr::render(&studio, &keys), Exr::render(&studio, &format!("{keys}{LAYERS}")));
    assert_eq!((plain.0.len(), layered.0.len()), (4, 71));
    assert!(plain.all("", "RGBA") == layered.all("", "RGBA"));
    for set in [&["direct", "indirect"][..], &["light_lamp", "light_glow", "light_other"]] {
        assert_close(&layered.sum(set), &plain.all("", "RGB"), 1e-5);
        assert!(set.iter().all(|layer| mean(&layered.sum(&[layer])) > 1e-3), "{set:?}");
    }
    assert_eq!(layered.0["sample_count.Y"], [40.0; PIXELS]);
}

#[test]
fn direct_light_is_the_render_of_one_bounce() {
    let (studio, keys) = (Studio::new(), format!("{FACING}{SKY}guiding: false\n"));
    let once = Exr::render(&studio, &format!("{keys}max_bounces: 1"));
    assert!(Exr::render(&studio, &format!("{keys}passes: direct")).sum(&["direct"]) == once.all("", "RGB"));
}

#[test]
fn a_light_group_has_the_light_of_its_members_alone() {
    // On grey surfaces, light keeps the colour of its source.
    let studio = studio_with(|scene| {
        scene["extensions"]["KHR_lights_punctual"]["lights"][0]["color"] = json!([1, 0, 0]);
        scene["materials"][1]["emissiveFactor"] = json!([0, 1, 0]);
    });
    let keys = "environment: {color: [0, 0, 1]}\nsamples: 16\n\
                lights: [{type: point, position: [0, 9, 0], intensity: 0}, {type: sun, color: [0, 0, 1]}, \
                {type: area, position: [1, 1, 1], color: [1, 0, 0]}]\n\
                light_groups: [{name: red, lights: [La*, lights.2]}, {name: green, lights: [Panel, Lamp]}, \
                {name: blue, lights: lights.1, environment: true}]";
    let exr = Exr::render(&studio, &format!("{FACING}{keys}"));
    for (group, own, others) in [("red", "R", "GB"), ("green", "G", "RB"), ("blue", "B", "RG")] {
        let layer = format!("light_{group}.");
        assert!(exr.all(&layer, own) == exr.all("", own) && mean(&exr.all("", own)) > 0.01, "{group}");
        assert_eq!(mean(&exr.all(&layer, others)), 0.0, "{group}");
    }
    assert_eq!(mean(&exr.sum(&["light_other"])), 0.0);
}

#[test]
fn surface_passes_hold_what_the_camera_sees_at_any_exposure_and_precision() {
    let keys = "passes: all\nexposure: 3\nexr: {precision: half}\nmaterials: {name: Glow, color: [0.5, 0.25, 1]}";
    let exr = Exr::render(&Studio::new(), &format!("{FACING}{keys}"));
    let half_pixel = 0.5 * 3.5 / FOCAL;
    assert_close(&exr.at("position.", "XYZ", ON_PANEL), &[half_pixel, 0.6 - half_pixel, -0.5], 1e-5);
    assert_close(&exr.at("depth.", "Z", ON_PANEL), &[3.5], 1e-5);
    assert_close(&exr.at("depth.", "Z", ON_FLOOR), &[0.6 * FOCAL / 11.5], 1e-5);
    assert_close(&exr.at("normal.", "XYZ", ON_PANEL), &[0.0, 0.0, 1.0], 1e-5);
    assert_close(&exr.at("normal.", "XYZ", ON_FLOOR), &[0.0, 1.0, 0.0], 1e-5);
    assert_eq!(exr.at("albedo.", "RGB", ON_PANEL), [0.5, 0.25, 1.0]);
    assert_eq!(exr.at("depth.", "Z", ON_SKY), [1e10]);
    for (layer, parts) in [("position.", "XYZ"), ("normal.", "XYZ"), ("albedo.", "RGB")] {
        assert_eq!(exr.at(layer, parts, ON_SKY), [0.0; 3]);
    }
}

#[test]
fn the_denoising_passes_look_through_a_mirror() {
    let keys = "passes: all\nmaterials: {name: Tiles, color: [1, 1, 1], metallic: 1, roughness: 0}";
    let exr = Exr::render(&Studio::new(), &format!("{FACING}{SKY}{keys}"));
    let on_reflection = 22 * WIDTH + 16;
    assert_close(&exr.at("normal.", "XYZ", on_reflection), &[0.0, 1.0, 0.0], 1e-5);
    assert_close(&exr.at("denoising_normal.", "XYZ", on_reflection), &[0.0, 0.0, 1.0], 1e-5);
    assert_close(&exr.at("denoising_albedo.", "RGB", ON_FLOOR - 5), &[0.2, 0.3, 0.5], 1e-5);
}

#[test]
fn motion_vectors_follow_objects_cameras_and_deforming_meshes() {
    let (keys, step) = (format!("{FACING}passes: [motion, vector]\n"), 0.8 / 24.0 * FOCAL);
    let both = |exr: &Exr, pixel| [exr.at("backward.", "uv", pixel), exr.at("forward.", "uv", pixel)].concat();
    for blur in ["false", "{shutter: 4}"] {
        let sliding = Exr::render(&Studio::new(), &format!("{keys}motion_blur: {blur}"));
        assert_close(&both(&sliding, ON_PANEL), &[-step / 3.5, 0.0, step / 3.5, 0.0], 1e-4);
        assert_close(&sliding.at("vector.", "XYZW", ON_PANEL), &[-step / 3.5, 0.0, -step / 3.5, 0.0], 1e-4);
        assert_eq!([both(&sliding, ON_FLOOR), both(&sliding, ON_SKY)], [[0.0; 4]; 2]);
    }

    let studio = studio_with(|scene| {
        scene["animations"][0]["channels"][0]["target"]["node"] = json!(3);
        scene["nodes"][3]["rotation"] = json!([0, 0, 0, 1]);
    });
    let tracking = Exr::render(&studio, "frames: 24\nground: true\npasses: [motion, depth]\nfps: 48");
    let moved = 0.8 / 48.0 * 12.0 / 0.4f32.tan() / tracking.0["depth.Z"][ON_FLOOR];
    assert!(moved > 0.1);
    assert_close(&both(&tracking, ON_FLOOR), &[moved, 0.0, -moved, 0.0], 1e-4);
    assert_close(&both(&tracking, ON_SKY), &[0.0; 4], 1e-4);

    // The panel grows about its centre by its first size each second. At frame 0 it is not yet deformed.
    for (mirror, frame, back, forth) in [(1.0, 24, -48.0, 48.0), (-1.0, 24, -48.0, 48.0), (-1.0, 0, f32::MAX, 24.0)] {
        let studio = studio_with(|scene| {
            scene["meshes"][1]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
            scene["nodes"][1]["translation"] = json!([0, 0.6, -0.5]);
            scene["nodes"][1]["scale"][0] = json!(0.4 * mirror);
            scene["animations"][0]["samplers"][0]["output"] = json!(2);
            scene["animations"][0]["channels"][0]["target"]["path"] = json!("weights");
        });
        let growing = Exr::render(&studio, &keys.replace("frames: 24", &format!("frames: {frame}")));
        for (pixel, [x, y]) in [(9 * WIDTH + 17, [1.5, 2.5]), (13 * WIDTH + 13, [-2.5, -1.5])] {
            assert_close(&both(&growing, pixel), &[x / back, y / back, x / forth, y / forth], 1e-4);
        }
    }
}

#[test]
fn variance_agrees_with_the_difference_between_two_seeds() {
    let studio = Studio::new();
    for samples in [16, 24] {
        let keys = format!("{FACING}{SKY}resolution: [96, 72]\nsamples: {samples}\npasses: variance\nexposure: 2\n");
        let [one, other] = [1, 2].map(|seed| Exr::render(&studio, &format!("{keys}seed: {seed}")));
        let squares: Vec<_> = one.0["G"].iter().zip(&other.0["G"]).map(|(a, b)| (a - b).powi(2) / 2.0).collect();
        let ratio = mean(&one.0["variance.G"]) / mean(&squares);
        assert!((0.8..4.0).contains(&ratio), "{samples} samples: {ratio}");
        assert_eq!(one.0["variance.G"][ON_SKY], 0.0);
    }
}

#[test]
fn a_transparent_frame_over_its_environment_is_the_opaque_frame() {
    let studio = Studio::new();
    let keys = format!("{FACING}{SKY}samples: 16\n");
    let (opaque, clear) = (Exr::render(&studio, &keys), Exr::render(&studio, &format!("{keys}transparent: true")));
    let alpha = &clear.0["A"];
    assert_eq!((alpha[ON_SKY], alpha[ON_PANEL]), (0.0, 1.0));
    for (channel, sky) in [("R", 0.2), ("G", 0.3), ("B", 0.5)] {
        let over: Vec<_> =
            clear.0[channel].iter().zip(alpha).map(|(light, alpha)| light + sky * (1.0 - alpha)).collect();
        assert_close(&over, &opaque.0[channel], 1e-5);
    }

    let edge = (0..PIXELS).find(|&pixel| alpha[pixel] == 0.25 && clear.0["R"][pixel] < 0.2).unwrap();
    for bits in [8, 16] {
        studio.render(&format!("job.yaml --output a.png --set png.bits={bits}")).succeeds();
        let png = image::open(studio.path("a.png")).unwrap().into_rgba32f().into_raw();
        assert_close(
            &png.iter().copied().skip(3).step_by(4).collect::<Vec<_>>(),
            alpha,
            0.51 / ((1 << bits) - 1) as f32,
        );
        assert_close(&[((png[4 * edge] + 0.055) / 1.055).powf(2.4)], &[4.0 * clear.0["R"][edge]], 0.01);
    }
}

#[test]
fn a_holdout_is_a_hole_that_still_gives_light_and_shadow() {
    let (studio, keys) = (Studio::new(), format!("{FACING}{SKY}"));
    let (whole, holed) =
        (Exr::render(&studio, &keys), Exr::render(&studio, &format!("{keys}holdouts: Pan*\n{LAYERS}")));
    assert_eq!([holed.at("", "RGBA", ON_PANEL), holed.at("CryptoObject00.", "RGBA", ON_PANEL)], [[0.0; 4]; 2]);
    let untouched: Vec<_> = (0..PIXELS).filter(|&pixel| holed.0["A"][pixel] == 1.0).collect();
    assert!(untouched.contains(&ON_FLOOR) && untouched.contains(&ON_SKY));
    assert!(untouched.into_iter().all(|pixel| holed.at("", "RGB", pixel) == whole.at("", "RGB", pixel)));
    studio.render("job.yaml --set holdouts='*' --set transparent=true").succeeds().says("is all transparent");
}

#[test]
fn the_clamp_limits_indirect_light_and_leaves_direct_light_alone() {
    let (studio, keys) = (Studio::new(), format!("{FACING}{SKY}passes: [direct, indirect]\nmax_bounces: 2\n"));
    let [free, clamped, loose] = ["none", "0.01", "1e9"].map(|it| Exr::render(&studio, &format!("{keys}clamp: {it}")));
    let brightest = |exr: &Exr| exr.sum(&["indirect"]).into_iter().fold(0.0, f32::max);
    // The second bounce has a light sample and a scattered ray.
    assert!(brightest(&free) > 0.1 && (0.005..0.0201).contains(&brightest(&clamped)));
    assert!(clamped.sum(&["direct"]) == free.sum(&["direct"]) && loose.0 == free.0);
}

#[test]
fn the_direct_clamp_limits_direct_light_and_leaves_indirect_light_alone() {
    let (studio, keys) = (Studio::new(), format!("{FACING}{SKY}passes: [direct, indirect]\nmax_bounces: 2\n"));
    let [free, clamped] = ["none", "0.01"].map(|it| Exr::render(&studio, &format!("{keys}clamp_direct: {it}")));
    let brightest = |exr: &Exr| exr.sum(&["direct"]).into_iter().fold(0.0, f32::max);
    // What glows, its light sample and its scattered ray.
    assert!(brightest(&free) > 0.1 && (0.005..0.0301).contains(&brightest(&clamped)));
    let apart = clamped.sum(&["indirect"]).into_iter().zip(free.sum(&["indirect"])).map(|(a, b)| (a - b).abs());
    assert!(apart.fold(0.0, f32::max) < 1e-5);
}

#[test]
fn a_crowded_pixel_keeps_exact_counts_of_the_largest_things_in_any_order_of_work() {
    let studio = studio_with(|scene| {
        for index in 0..64 {
            let place = [f64::from(index % 8) * 0.08 - 0.28, f64::from(index / 8) * 0.08 + 0.32, -0.4];
            let speck = json!({"name": format!("Speck {index}"), "mesh": 0, "translation": place,
                "scale": [0.02, 0.02, 0.02], "rotation": scene["nodes"][1]["rotation"]});
            scene["nodes"].as_array_mut().unwrap().push(speck);
            scene["scenes"][0]["nodes"].as_array_mut().unwrap().push(json!(4 + index));
        }
    });
    let view = "camera: {position: [0, 0.6, 3], look_at: [0, 0.6, 0], fov: 11}\nframes: 24\nresolution: [1, 1]\n\
                filter: box\nsamples: 500\npasses: [cryptomatte_object, cryptomatte_material]\n";
    let exr = Exr::render(&studio, view);
    // The panel alone has its material, and a list of two materials loses nothing.
    assert_eq!(exr.0["CryptoObject00.G"], exr.0["CryptoMaterial00.G"]);
    assert!(exr.0["CryptoObject00.G"][0] > 0.6 && exr.0["CryptoObject02.A"][0] > 0.0);
    for shard in [5, 2, 7, 1, 3, 6, 4] {
        studio.render(&format!("job.yaml -o b.exr --shard {shard}/7 --launch-samples 9")).succeeds();
    }
    studio.run("merge job.yaml -o b.exr").succeeds().says("raise `cryptomatte_levels`");
    assert!(studio.read("a.exr") == studio.read("b.exr"));
}

#[test]
fn every_pass_is_identical_across_tiles_shards_faults_and_kills() {
    let studio = Studio::new();
    studio.job("job.yaml", &format!("{EVERYTHING}frames: 20\nsamples: 150"));
    studio.render("job.yaml").succeeds();
    let expected = studio.files("output");
    let check = |how: &str| {
        assert!(studio.files("output") == expected, "{how}");
        std::fs::remove_dir_all(studio.path("output")).unwrap();
    };
    check("at first");

    let faults = "illegal-address=first:1,context-lost=first:2,corrupt=first:1";
    let options = format!("--tile-size 7 --devices cpu,cpu,cpu --launch-samples 4000 --audit 1 --inject {faults}");
    assert!(studio.render(&format!("job.yaml {options}")).succeeds().events("fault").len() >= 3);
    check("after faults");

    for (shard, tile_size) in [(3, 5), (1, 32), (2, 16)] {
        studio.render(&format!("job.yaml --shard {shard}/3 --tile-size {tile_size}")).succeeds();
    }
    studio.run("merge job.yaml").succeeds();
    check("from shards");

    // With more samples to go, no run can end before it is killed, and each has those that the last one saved.
    let mut saved = 0;
    for _ in 0..3 {
        let options = "--samples 1000000 --tile-size 9 --threads 1 --checkpoint-every 10ms --launch-samples 500";
        let mut running = studio.start_render(&format!("job.yaml {options}"));
        running.wait_for("checkpoint");
        let resumed = running.kill().total("frame_started", "samples_resumed");
        assert!(resumed >= saved);
        saved = resumed + 1;
    }
    studio.run("preview job.yaml --to so-far.exr").succeeds();
    let most = Exr::read(&studio, "so-far.exr").0["sample_count.Y"].iter().copied().fold(0.0, f32::max);
    assert!(
        studio.render(&format!("job.yaml --samples {most}")).succeeds().total("frame_finished", "samples_resumed") > 0
    );
    let resumed = studio.files("output");
    studio.render(&format!("job.yaml --samples {most} --restart")).succeeds();
    assert!(studio.files("output") == resumed);
}

#[test]
fn every_pass_is_identical_after_faults_where_pixels_stop_early() {
    let studio = Studio::new();
    let exr = Exr::render(&studio, &format!("{FACING}{EVERYTHING}samples: 256\nnoise_threshold: 0.02"));
    let (counts, expected) = (&exr.0["sample_count.Y"], studio.read("a.exr"));
    assert!(counts[ON_SKY] < 256.0 && counts.contains(&256.0));
    assert_eq!((exr.0["A"][ON_SKY], exr.0["normal.Z"][ON_SKY]), (0.0, 0.0));
    assert_close(&exr.sum(&["light_lamp", "light_sky", "light_other"]), &exr.all("", "RGB"), 1e-5);
    let options = "--tile-size 16 --devices cpu,cpu --launch-samples 4000 --audit 1";
    let run = studio.render(&format!("job.yaml --restart {options} --inject trap=first:1,corrupt=first:1"));
    assert!(run.succeeds().events("fault").len() >= 2 && studio.read("a.exr") == expected);
}

#[test]
fn a_skipped_pixel_changes_no_other_in_any_pass() {
    let studio = Studio::new();
    let whole = Exr::render(&studio, &format!("{FACING}{EVERYTHING}tile_size: 8"));
    studio.render("job.yaml --restart --inject poison=16:12 --skip-bad-samples").succeeds();
    for (name, mut values) in Exr::read(&studio, "a.exr").0 {
        let skipped = std::mem::replace(&mut values[ON_PANEL], whole.0[&name][ON_PANEL]);
        assert!(values == whole.0[&name] && skipped == if name == "depth.Z" { 1e10 } else { 0.0 }, "{name}");
    }
}

#[test]
fn a_crop_has_the_passes_of_the_whole_frame() {
    let (studio, keys) = (Studio::new(), format!("{FACING}{EVERYTHING}"));
    let whole = Exr::render(&studio, &keys);
    for (name, values) in Exr::render(&studio, &format!("{keys}crop: {{x: 9, y: 14, width: 11, height: 1}}")).0 {
        assert_eq!(values, whole.0[&name][14 * WIDTH + 9..][..11], "{name}");
    }
}

#[test]
fn a_gpu_renders_passes_between_jobs_without_them() {
    let rig = Rig::with_gpus(1);
    rig.studio.job("layered.yaml", &format!("{EVERYTHING}samples: 16\ntile_size: 8\noutput: layered.exr"));
    rig.studio.job("after.yaml", "output: after.exr");
    assert!(rig.render("layered.yaml after.yaml").succeeds().events("fault").is_empty());
    rig.assert_right_pixels("");
    rig.studio.render("layered.yaml -o on-cpu.exr").succeeds();
    assert!(rig.studio.read("layered.exr") == rig.studio.read("on-cpu.exr"));
}

#[test]
fn a_frame_is_rendered_again_only_for_a_change_to_its_sums() {
    let studio = Studio::new();
    let keys = "passes: [depth, direct, motion]\nlight_groups: {name: key, lights: Lamp}\ntransparent: true";
    studio.job("job.yaml", &format!("{keys}\ncheckpoint: {{keep: true}}\noutput: a.exr"));
    let rendered = |set: &str| {
        studio.render(&format!("job.yaml --set {set}")).succeeds().total("frame_finished", "samples_rendered")
    };
    assert!(rendered("clamp=none") > 0);
    assert_eq!(rendered("'passes=[position, indirect, motion, sample_count]'"), 0);
    assert!(Exr::read(&studio, "a.exr").0.contains_key("position.X"));
    assert_eq!(rendered("'light_groups={name: main, lights: L*}'"), 0);
    assert!(Exr::read(&studio, "a.exr").0.contains_key("light_main.R"));
    for change in [
        "clamp=3",
        "holdouts=Floor",
        "holdouts=Panel",
        "passes=albedo",
        "'light_groups={name: key, lights: Panel}'",
        "'light_groups={name: key, lights: Lamp, environment: true}'",
    ] {
        assert!(rendered(change) > 0, "{change}");
    }
}

#[test]
fn a_lossy_compression_is_refused_or_leaves_the_data_passes_right() {
    let studio = Studio::new();
    let data = "depth normal denoising_normal position motion vector variance sample_count cryptomatte_object";
    for precision in ["half", "float"] {
        let keys = |passes: &[&str], compression: &str| {
            format!("passes: {passes:?}\nexr: {{precision: {precision}, compression: {compression}}}\nguiding: false")
        };
        let right = Exr::render(&studio, &keys(&Vec::from_iter(data.split(' ')), "zip"));
        for compression in ["pxr24", "b44", "b44a", "dwaa", "dwab"] {
            let is_allowed = |pass: &&str| {
                studio.job("one.yaml", &keys(&[pass], compression));
                let check = studio.run("check one.yaml");
                assert!(check.code == Some(0) || check.stderr.contains(&format!("would spoil `{pass}`")), "{check:?}");
                check.code == Some(0)
            };
            let allowed: Vec<_> = data.split(' ').filter(is_allowed).collect();
            assert!(
                allowed.contains(&"depth")
                    && (allowed.contains(&"normal") || compression != "b44" || precision == "half")
            );
            // PXR24 keeps 15 bits of a float's 23.
            let tolerance = if compression == "pxr24" { 2f32.powi(-15) } else { 0.0 };
            let found = Exr::render(&studio, &keys(&allowed, compression));
            for (name, values) in found.0.iter().filter(|(name, _)| name.contains('.')) {
                let is_near = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance * b.abs();
                assert!(values.iter().zip(&right.0[name]).all(is_near), "{name} in {precision} {compression}");
            }
        }
    }
}

#[test]
fn a_mistake_in_the_passes_is_refused_with_its_cure() {
    let studio = Studio::new();
    let many: Vec<_> = (0..17).map(|index| json!({"name": format!("g{index}"), "lights": "Lamp"})).collect();
    for (keys, message) in [
        ("passes: [depth, nromal]", "did you mean `normal`?"),
        ("passes: dpeth", "did you mean `depth`?"),
        ("passes: depth\noutput: a.png", "add an .exr"),
        ("passes: all\nexr: {compression: pxr24}", "would spoil `cryptomatte_object`"),
        ("passes: position\nexr: {compression: dwaa}", "would spoil `position`"),
        ("passes: all\nresolution: [16000, 16000]", "fewer `passes`"),
        ("cryptomatte_levels: 5", "must be even"),
        ("holdouts: Flor", "no object called `Flor`; choose from `Floor`"),
        ("light_groups: {name: a, lights: lamp}", "no light or object called `lamp`; choose from `Lamp`"),
        ("light_groups: {name: a, materials: Gold}", "no material called `Gold`"),
        ("light_groups: {name: a.b, lights: Lamp}", "names a layer"),
        ("light_groups: {name: Other, lights: Lamp}", "another name"),
        ("light_groups: [{name: a, lights: Lamp}, {name: A, lights: Panel}]", "is there twice"),
        ("light_groups: {name: a}", "is empty"),
        (&format!("light_groups: {}", json!(many)), "at most 16"),
    ] {
        studio.job("job.yaml", keys);
        studio.run("check job.yaml").exits(2).says("job.yaml").says(message);
    }
    studio.job("job.yaml", &format!("passes: all\ncryptomatte_levels: 16\nlight_groups: {}", json!(many[1..])));
    studio.render("job.yaml --set transparent=true").succeeds();
    studio.render("job.yaml --output look.png").succeeds();
}

#[test]
#[ignore = "needs Python with OpenEXR, mmh3 and numpy"]
fn a_cryptomatte_decoded_by_another_program_isolates_the_named_object() {
    const NAME: &str = "Pané \"1\"\\";
    let studio = studio_with(|scene| scene["nodes"][1]["name"] = json!(NAME));
    let keys = format!("{FACING}{LAYERS}samples: 32\nmotion_blur: {{shutter: 4}}\nground: true\n");
    // A holdout's alpha says which samples meet it.
    let holed = Exr::render(&studio, &format!("{keys}holdouts: Pan*"));
    let expected: Vec<_> = holed.0["A"].iter().map(|alpha| 1.0 - alpha).collect();
    assert!(expected[ON_PANEL] == 1.0 && expected.iter().filter(|share| share.fract() > 0.0).count() > 20);
    let keys = keys.replace("passes: all", "passes: [depth, cryptomatte_object, cryptomatte_material]");
    for compression in ["zip", "piz", "b44a"] {
        let exr = Exr::render(&studio, &format!("{keys}exr: {{precision: half, compression: {compression}}}"));
        for (kind, name, names) in
            [("CryptoObject", NAME, ["Floor", NAME, "ground"]), ("CryptoMaterial", "Glow", ["Glow", "Tiles", "ground"])]
        {
            let mut python = Command::new("python3");
            python
                .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/matte.py"))
                .arg(studio.path("a.exr"))
                .args([kind, name]);
            let found: Value = serde_json::from_str(&Running::start(&mut python).finish().succeeds().stdout).unwrap();
            assert_eq!((&found["names"], &found["channels"]), (&json!(names), &json!(Vec::from_iter(exr.0.keys()))));
            assert_eq!(found["matte"], json!(expected), "{kind} in {compression}");
        }
    }
}

#[test]
#[ignore = "needs OpenImageIO's oiiotool"]
fn openimageio_reads_every_layer_and_alpha() {
    let studio = Studio::new();
    let exr = Exr::render(&studio, &format!("{FACING}{EVERYTHING}"));
    let oiiotool =
        |arguments: &str| Running::start(studio.program("oiiotool").args(arguments.split(' '))).finish().succeeds();
    oiiotool("a.exr --compression none -o copy.exr");
    assert!(Exr::read(&studio, "copy.exr").0 == exr.0);
    oiiotool("--info -v a.exr").says("71 channel").says("MurmurHash3_32");
    for bits in [8, 16] {
        studio.render(&format!("job.yaml --output a.png --set png.bits={bits}")).succeeds();
        oiiotool("a.png --ch A a.exr --ch A --fail 0.002 --diff");
    }
}

#[test]
fn asking_for_the_catchers_pass_takes_the_shadows_out_of_a_finished_png_too() {
    let studio = Studio::new();
    let keys = "ground: {shadow_catcher: true, height: -0.2}\nenvironment: {color: [1, 1, 1]}\nsamples: 8";
    studio.job("job.yaml", &format!("{keys}\noutput: [a.exr, a.png]"));
    let png = |flags: &str| {
        studio.render(&format!("job.yaml {flags}")).succeeds();
        image::load_from_memory(&studio.read("a.png")).unwrap().into_bytes()
    };
    let (shadowed, apart) = (png(""), png("--set passes=shadow_catcher"));
    assert!(apart != shadowed && apart == png("--set passes=shadow_catcher --restart"));
}
