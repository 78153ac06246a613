//! A `.blend` as a job: its settings, its records, and its exports.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::harness::{Tolerance, assert_matches_cycles, build, python, run_kit};
use crate::stand_in::Rig;
use crate::support::{Run, Running, Studio, files_under};

/// Runs a command that must not need Blender, since there is none.
pub fn without_blender(studio: &Studio, arguments: &str) -> Run {
    Running::start(studio.command(arguments).env("TILEFARM_BLENDER", "/nowhere")).finish()
}

pub fn exports_left(studio: &Studio, folder: &str) -> usize {
    files_under(&studio.path(folder)).iter().filter(|path| path.to_string_lossy().contains(".tfscene")).count()
}

pub fn write_program(studio: &Studio, name: &str, script: &str) -> PathBuf {
    let path = studio.write(name, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path
}

fn checked(studio: &Studio, arguments: &str) -> Value {
    studio.run(&format!("check --json {arguments}")).succeeds().all_events().remove(0)
}

const RENDER: &str = "render --devices cpu --progress json";

#[test]
#[ignore = "needs Blender"]
fn a_blend_gives_cycles_picture() {
    assert_matches_cycles("jobs", "lit", Tolerance::BLOCKS);
}

#[test]
fn a_missing_blender_is_exit_69_with_the_cure() {
    let studio = Studio::new();
    studio.write("shot.blend", "BLENDER");
    let mut bare = studio.render_command("shot.blend");
    bare.env_remove("TILEFARM_BLENDER").env("PATH", "/nowhere").env("XDG_DATA_HOME", studio.path("data"));
    Running::start(&mut bare).finish().exits(69).says("tilefarm fetch blender");
    for (program, cause) in [("/nowhere", "is not a program"), ("false", "before the exporter began")] {
        let mut named = studio.command("check shot.blend");
        Running::start(named.env("TILEFARM_BLENDER", program)).finish().exits(69).says(cause).says("fetch blender");
    }
}

#[test]
#[ignore = "needs Blender"]
fn a_finished_shot_starts_no_blender_until_a_texture_is_edited() {
    let studio = build("jobs", "shot");
    // As `blender` on the path, by way of a script that counts its starts.
    write_program(&studio, "bin/blender", &format!("echo >>starts\nexec {} \"$@\"", python().display()));
    let mut first = studio.render_command("shot.blend");
    Running::start(first.env_remove("TILEFARM_BLENDER").env("PATH", studio.path("bin"))).finish().succeeds();
    assert_eq!(studio.read("starts").len(), 1);
    let frames = studio.files("out");
    assert_eq!(frames.keys().collect::<Vec<_>>(), ["f_01.exr", "f_02.exr", "f_03.exr"]);
    assert_eq!(exports_left(&studio, "out"), 0);

    // Another machine has no cache, and a file's time is no change.
    studio.write("tiles.png", studio.read("tiles.png"));
    let mut elsewhere = studio.command(&format!("{RENDER} shot.blend"));
    elsewhere.env("TILEFARM_BLENDER", "/nowhere").env("TILEFARM_CACHE_DIR", studio.path("other cache"));
    assert_eq!(Running::start(&mut elsewhere).finish().succeeds().events("frame_skipped").len(), 3);
    let finished = || without_blender(&studio, "status shot.blend --json").all_events()[0]["done"].clone();
    assert_eq!(finished(), 3);

    studio.paint_floor([0, 200, 0]);
    studio.write("tiles.png", studio.read("floor.png"));
    assert_eq!(finished(), 0);
    without_blender(&studio, &format!("{RENDER} shot.blend")).exits(69);
    studio.render("shot.blend --frames 1").succeeds();
    assert!(studio.exr("out/f_01.exr").concat().iter().any(|[red, green, ..]| *green > 4.0 * red));

    std::fs::remove_file(studio.path("tiles.png")).unwrap();
    let refused = studio.render("shot.blend").exits(2).says("tiles.png").says("missing_textures: skip");
    assert_eq!(refused.events("frame_started").len(), 0);
}

#[test]
#[ignore = "needs Blender"]
fn an_export_resumes_and_renders_without_blender_to_the_same_files() {
    let studio = build("jobs", "shot");
    studio.render("shot.blend").succeeds();
    studio.run("export shot.blend --to farm/shot.tfscene --frames 2").succeeds();
    without_blender(&studio, "check farm/shot.tfscene --frames 1-3").exits(2).says("lacks frames 3");
    studio.run("export shot.blend --to farm/shot.tfscene").succeeds().says("1 frame added");
    without_blender(&studio, "export shot.blend --to farm/shot.tfscene").succeeds().says("0 frames added");
    for pack in files_under(&studio.path("farm/shot.tfscene/packs")) {
        std::fs::write(&pack, &studio.read(&pack)[..100]).unwrap();
    }
    studio.write("farm/shot.tfscene/frames/2.json", "{");
    studio.run("export shot.blend --to farm/shot.tfscene --frames 1").succeeds().says("1 frame added");
    without_blender(&studio, "check farm/shot.tfscene").exits(2).says("lacks frames 2-3, or parts of them");
    studio.run("export shot.blend --to farm/shot.tfscene").succeeds().says("2 frames added");
    studio.write("mine.tfscene/notes.txt", "mine");
    without_blender(&studio, "export shot.blend --to mine.tfscene").exits(2).says("is not an export");

    let texture = studio.read("tiles.png");
    std::fs::remove_file(studio.path("tiles.png")).unwrap();
    without_blender(&studio, &format!("{RENDER} farm/shot.tfscene/")).succeeds();
    assert!(studio.files("farm/out") == studio.files("out"));
    studio.write("job.yaml", "scene: farm/shot.tfscene\nmotion_blur: true\n");
    without_blender(&studio, "check job.yaml").exits(2).says("export it again with the same `motion_blur`");

    without_blender(&studio, "queue add spool farm/shot.tfscene --output spooled/#.exr").succeeds();
    without_blender(&studio, "queue run spool --devices cpu").succeeds();
    assert!(studio.read("spooled/3.exr") == studio.read("out/f_03.exr"));
    without_blender(&studio, "submit openjd farm/shot.tfscene --dry-run").succeeds().says("shot.tfscene");

    studio.write("tiles.png", [texture, vec![0]].concat());
    studio.run("export shot.blend --to farm/shot.tfscene --frames 1").succeeds().says("is written anew");
    assert!(!studio.path("farm/shot.tfscene/frames/3.json").exists());
}

#[test]
#[ignore = "needs Blender"]
fn a_files_settings_are_defaults_and_keys_win() {
    let studio = build("jobs", "settings");
    let found = checked(&studio, "shot.blend");
    let expected = json!({
        "frames": "2-6:2", "resolution": [40, 30], "crop": {"x": 10, "y": 15, "width": 30, "height": 15}, "samples": 6,
        "max_bounces": 1, "seed": 5, "noise_threshold": 0.25, "transparent": true, "filter": "box", "denoise": false,
        "passes": ["depth", "cryptomatte_object"], "light_groups": ["key"], "output": [studio.path("Scene/take.####.exr")],
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&found["settings"][key], value, "{key}"));
    assert!((found["settings"]["fps"].as_f64().unwrap() - 23.976).abs() < 1e-3);
    assert_eq!([&found["cameras"], &found["bounds"]["max"]], [&json!(["Camera"]), &json!([4.0, 4.0, 1.0])]);
    assert_eq!(found["files"], json!([studio.path("shot.blend"), studio.path("tiles.png")]));
    assert!(found["unsupported"].to_string().contains("sample subset"));
    assert!(found["unsupported"].to_string().contains("animates cycles.film_exposure"));

    studio.write("job.yaml", "scene: shot.blend\nview_layer: Quick\nframes: all\nbounces: {diffuse: 1}\n");
    let found = &checked(&studio, "job.yaml --resolution 80x20")["settings"];
    assert_eq!([&found["samples"], &found["frames"], &found["crop"]["x"]], [&json!(2), &json!("2-6:2"), &json!(20)]);
    assert_eq!([&found["bounces"]["diffuse"], &found["bounces"]["glossy"]], [1, 5]);
    assert_eq!(checked(&studio, "shot.blend --set blender_scene=Night")["settings"]["frames"], "9");
    studio.run("check shot.blend --set blender_scene=Day").exits(2).says("`Night`");

    let run = studio.render("shot.blend --frames 2").succeeds().says("sample subset");
    assert_eq!(run.events("frame_finished")[0]["flags"], json!(["unsupported"]));
    assert!(studio.channel("Scene/take.0002.exr", "light_key.R").iter().any(|&red| red > 0.0));
    without_blender(&studio, &format!("{RENDER} shot.blend --set unsupported=error")).exits(2).says("sample subset");
}

#[test]
#[ignore = "needs Blender"]
fn awkward_names_stay_text() {
    const NAME: &str = "it's \"é\" $(exit 9) {x}\n\\ 球";
    let (studio, file) = (Studio::new(), "é \"$(exit 9)\"\n#/it's.blend");
    studio.write(file, "");
    run_kit(&studio, "jobs", "awkward_names", &[file]);
    let keys = json!({"scene": file, "blender_scene": NAME, "view_layer": NAME, "camera": NAME, "output": "a.exr"});
    studio.write("job.json", keys.to_string());
    studio.render("job.json").succeeds();
    studio.run("export job.json --to 'é \"x\".tfscene'").succeeds();
    assert_eq!(checked(&studio, "'é \"x\".tfscene'")["cameras"], json!(["Behind", NAME]));
    without_blender(&studio, &format!("{RENDER} 'é \"x\".tfscene' -o b.exr")).succeeds();
    assert!(studio.exr("a.exr") != studio.exr("b.exr"));
}

#[test]
#[ignore = "needs Blender"]
fn what_only_a_later_frame_has_is_named_and_watched() {
    let studio = build("jobs", "late_arrival");
    assert_eq!(checked(&studio, "shot.blend")["unsupported"], json!([]));
    let run = studio.render("shot.blend").succeeds().says("`Late`");
    let last = run.events("frame_finished").into_iter().find(|event| event["frame"] == 3).unwrap();
    assert!(last["flags"].as_array().unwrap().contains(&json!("unsupported")));
    let finished = || without_blender(&studio, "status shot.blend --json").all_events()[0]["done"].clone();
    assert_eq!(finished(), 3);
    studio.write("late.png", studio.read("floor.png"));
    assert_eq!(finished(), 0);
}

#[test]
#[ignore = "needs Blender"]
fn a_lost_library_and_a_damaged_or_later_file_are_explained_before_any_frame() {
    let studio = build("jobs", "linked");
    let (mut plain, library) = (studio.read("plain.blend"), studio.read("props.blend"));
    studio.write("cut.blend", &plain[..3000]);
    studio.render("cut.blend").exits(2).says("cut.blend").says("copy it again");
    std::fs::remove_file(studio.path("props.blend")).unwrap();
    let refused = studio.render("shot.blend").exits(2).says("props.blend, which is missing");
    assert_eq!(refused.events("frame_started").len(), 0);
    studio.write("props.blend", library);

    // The file's header ends with the release that saved it, such as `v405` or `v0500`.
    let release = plain.iter().position(|&byte| byte == b'v').unwrap() + 1;
    let digits = plain[release..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    plain[release + digits - 1] = b'9';
    studio.write("later.blend", plain);
    studio.render("later.blend --frames 1").succeeds().says(".9 saved this file");
    without_blender(&studio, "status later.blend").succeeds();
    // The cure is another Blender, so what this one made of the file must not stand in for that.
    Running::start(studio.command("status later.blend").env("TILEFARM_BLENDER", "false")).finish().exits(69);
}

#[test]
#[ignore = "needs Blender"]
fn a_static_mesh_is_uploaded_once_while_another_changes_its_topology() {
    let rig = Rig::with_gpus(1);
    run_kit(&rig.studio, "jobs", "growing", &["shot.blend"]);
    let render = |frames: &str| {
        Running::start(&mut rig.command(&format!("render shot.blend --samples 1 --frames {frames}")))
            .finish()
            .succeeds();
        rig.log("upload").iter().sum::<u64>()
    };
    let one = render("1");
    let five = render("2-6") - one;
    assert!(one > 1 << 20 && five > one && five < one + one / 4, "{one} bytes for one frame, and {five} for five");
    rig.studio.render("shot.blend --samples 1 --frames 6 -o cpu.exr").succeeds();
    assert!(rig.studio.exr("cpu.exr") == rig.studio.exr("out/f_06.exr"));
}

#[test]
#[ignore = "needs Blender"]
fn views_of_a_blend_are_those_of_its_export_and_their_labels_need_no_blender() {
    let studio = build("jobs", "shot");
    let keys = "views: [Camera, {count: 4}]\npasses: [depth, cryptomatte_object]\ndenoise: false";
    for (name, scene) in [("blend", "shot.blend"), ("export", "shot.tfscene")] {
        studio.write(format!("{name}.yaml"), format!("scene: {scene}\noutput: {name}/#.exr\n{keys}\n"));
    }
    studio.render("blend.yaml").succeeds();
    studio.run("export blend.yaml --to shot.tfscene").succeeds().says("with 1 frame added");
    without_blender(&studio, &format!("{RENDER} export.yaml")).succeeds();
    assert_eq!(studio.files("blend").len(), 5);
    assert!(studio.files("blend") == studio.files("export"));
    studio.render("shot.blend --frames 1 -o own.exr --set passes=depth --set denoise=false").succeeds();
    assert_eq!(studio.channel("own.exr", "depth.Z"), studio.channel("blend/1.exr", "depth.Z"));

    without_blender(&studio, "status export.yaml").succeeds().says("5 of 5 frames done");
    without_blender(&studio, "status shot.tfscene").succeeds().says("0 of 1 frame done");
    without_blender(&studio, "labels blend.yaml --to labels").succeeds().says("labelled 5 frames");
    let transforms: Value = serde_json::from_slice(&studio.read("labels/transforms.json")).unwrap();
    assert_eq!(transforms["up"], json!([0.0, 0.0, 1.0]));
    let is_above = |frame: &Value| frame["transform_matrix"][2][3].as_f64().unwrap() > 0.5;
    assert!(transforms["frames"].as_array().unwrap().iter().all(is_above));
    studio.render("blend.yaml --set normalize=true").exits(2).says("`normalize` cannot");
}

#[test]
#[ignore = "needs Blender"]
fn a_blend_among_models_is_one_thing_with_the_sets_own_settings() {
    let studio = build("jobs", "cropped");
    let settings =
        |job: &str| studio.run(&format!("check {job} --json")).succeeds().all_events()[0]["settings"].clone();
    let [own, viewed] = ["shot.blend", "shot.blend --set views=2"].map(settings);
    for key in ["motion_blur", "crop"] {
        assert!(!own[key].is_null() && viewed[key].is_null(), "{key}: {} and {}", own[key], viewed[key]);
    }

    studio.write("empty.blend", build("jobs", "nothing").read("shot.blend"));
    let keys = "normalize: true\nown_lights: false\nenvironment: {color: [0, 0, 0]}\nviews: 1\nresolution: [20, 20]\nsamples: 2";
    let files = "models: [shot.blend, empty.blend]\npasses: cryptomatte_object\noutput: '{job}.exr'";
    studio.write("set.yaml", format!("{keys}\n{files}"));
    studio.render("set.yaml").exits(2).says("empty.blend: it has no surface").says("in its own units");
    assert_eq!(studio.exr("shot.exr"), vec![vec![[0.0, 0.0, 0.0, 1.0]; 20]; 20], "it is opaque, and has no lamp");
    studio.run("labels set.yaml --to labels").succeeds().says("with 1 annotation");
    let transforms: Value = serde_json::from_slice(&studio.read("labels/shot/transforms.json")).unwrap();
    assert_eq!(transforms["instances"], json!([{"category": "shot", "mask_value": 1, "name": "shot"}]));
}
