//! `views`, and the keys that ready a model for them.

use serde_json::json;

use super::{json, write_box};
use crate::support::Studio;

/// The left, top, right and bottom of the pixels that are not clear.
fn extent(studio: &Studio, name: &str) -> [usize; 4] {
    let rows = studio.exr(name);
    let covered =
        rows.iter().enumerate().flat_map(|(y, row)| (0..row.len()).filter(|&x| row[x][3] > 0.5).map(move |x| (x, y)));
    covered.fold([usize::MAX, usize::MAX, 0, 0], |[a, b, c, d], (x, y)| [a.min(x), b.min(y), c.max(x), d.max(y)])
}

#[test]
fn a_view_shows_what_its_camera_does_at_the_one_time_that_all_views_show() {
    let studio = Studio::new();
    let own = "{position: [2, 1, 3], look_at: [0, 0.5, 0], fov: 50}";
    studio.job("views.yaml", &format!("passes: position\nviews: [Main, {own}, {{camera: Main}}]\nscene_frame: 24"));
    assert_eq!(studio.render("views.yaml -o v.#.exr").succeeds().events("frame_finished").len(), 3);
    for (view, camera) in [(1, "Main"), (2, own), (3, "Main")] {
        studio.job("plain.yaml", &format!("passes: position\ncamera: {camera}\nframes: 24"));
        studio.render("plain.yaml -o plain.exr").succeeds();
        assert_eq!(studio.channel(&format!("v.{view}.exr"), "position.X"), studio.channel("plain.exr", "position.X"));
    }
    assert_ne!(studio.exr("v.1.exr"), studio.exr("v.3.exr"), "each view has noise of its own");
}

#[test]
fn a_model_that_moves_is_measured_as_the_views_show_it() {
    let studio = Studio::new();
    let bounds = |keys: &str| {
        studio.job("job.yaml", keys);
        studio.run("check job.yaml --json").succeeds().all_events()[0]["bounds"].clone()
    };
    let moving = |keys: &str| bounds(&format!("scene: {}/jobs/ripple.glb\n{keys}", env!("CARGO_MANIFEST_DIR")));
    let [first, later] = [1, 12].map(|frame| moving(&format!("views: 1\nscene_frame: {frame}")));
    assert!(first != later && first != moving(""), "{first} {later}");
}

#[test]
fn random_views_frame_the_model_wherever_it_is_and_more_of_them_redo_none() {
    for (size, x) in [(1.0, 0.0), (0.002, 0.0), (500.0, 9000.0), (2.0, 5e6)] {
        let studio = Studio::new();
        write_box(&studio, "box.obj", size, x);
        let views = "{count: 8, elevation: [-90, 90], fov: [20, 70]}";
        studio.job(
            "job.yaml",
            &format!("scene: box.obj\ntransparent: true\nresolution: [64, 48]\nviews: {views}\noutput: '#.exr'"),
        );
        studio.render("job.yaml").succeeds();
        let extents: Vec<_> = (1..=8).map(|view| extent(&studio, &format!("{view}.exr"))).collect();
        for &[left, top, right, bottom] in &extents {
            let nearest = [left, top, 63 - right, 47 - bottom].into_iter().min().unwrap();
            assert!((1..=5).contains(&nearest), "{size} at {x}: {extents:?}");
        }
        let more = studio.render("job.yaml --set views.count=9").succeeds();
        assert_eq!((more.events("frame_skipped").len(), more.events("frame_finished").len()), (8, 1));
        assert_eq!(more.events("frame_skipped")[0]["outputs"], json!([studio.path("1.exr")]));
        studio.render("job.yaml --frames 1 --set views.seed=1").succeeds();
        assert_ne!(extent(&studio, "1.exr"), extents[0]);
    }
}

#[test]
fn views_are_the_same_files_in_any_order_through_faults_and_as_shards() {
    let studio = Studio::new();
    studio.job("job.yaml", "views: {count: 5, environment: [neutral, {color: [1, 0, 0]}], rotation: [0, 360]}");
    studio.render("job.yaml -o plain/#.exr").succeeds();
    studio.render("job.yaml -o faulted/#.exr --order spread --inject trap=first:2 --tile-size 8").succeeds();
    for shard in ["2/2", "1/2"] {
        studio.render(&format!("job.yaml -o merged/#.exr --shard {shard}")).succeeds();
    }
    studio.run("merge job.yaml -o merged/#.exr").succeeds();
    assert_eq!(studio.files("plain").len(), 5);
    assert!(studio.files("plain") == studio.files("faulted") && studio.files("plain") == studio.files("merged"));
}

#[test]
fn each_view_has_its_own_environment_and_an_edit_to_one_redoes_only_its_views() {
    let studio = Studio::new();
    // The half of the map round +X is bright.
    let paint = |name: &str, color: [f32; 3]| {
        let texel = |x: u32, _| image::Rgb(if (4..12).contains(&x) { color } else { [0.0; 3] });
        image::Rgb32FImage::from_fn(16, 8, texel).save(studio.write(name, "")).unwrap();
    };
    paint("skies/red.hdr", [1.0, 0.0, 0.0]);
    paint("skies/more/GREEN.HDR", [0.0, 1.0, 0.0]);
    let away = "position: [9, 9, 0], look_at: [10, 9, 0]";
    let views = format!(
        "[{{{away}, environment: skies/red.hdr}}, {{{away}, environment: skies/red.hdr, rotation: 180}}, {{{away}}},
          {{{away}, count: 8, environment: {{file: skies, intensity: 2}}}}]"
    );
    studio.job("job.yaml", &format!("environment: {{color: [0, 0, 1]}}\noutput: '#.exr'\nviews: {views}"));
    studio.render("job.yaml").succeeds();
    let sky = |view: usize| studio.exr(&format!("{view}.exr"))[12][16].map(|it| it.round() as u8);
    assert_eq!([1, 2, 3].map(sky), [[1, 0, 0, 1], [0, 0, 0, 1], [0, 0, 1, 1]]);
    let [red, green] = [[2, 0, 0, 1], [0, 2, 0, 1]].map(|color| (4..=11).filter(|&view| sky(view) == color).count());
    assert!(red > 0 && green > 0 && red + green == 8, "{red} and {green}");
    paint("skies/more/GREEN.HDR", [0.0, 3.0, 0.0]);
    let again = studio.render("job.yaml").succeeds();
    assert_eq!(again.events("frame_finished").len(), green);
    assert!(!again.stdout.contains("brightness_jump"), "views have no order");
    studio.run("labels job.yaml --to labels").succeeds();
    let labelled = &super::json(&studio, "labels/transforms.json")["frames"];
    let drawn =
        |view: usize| serde_json::json!([labelled[view]["environment_path"], labelled[view]["environment_rotation"]]);
    assert_eq!([drawn(1), drawn(2)], [serde_json::json!(["../skies/red.hdr", 180.0]), serde_json::json!([null, 0.0])]);
    studio.write("skies/red.hdr", "not an image");
    studio.run("check job.yaml").exits(2).says("red.hdr");
    studio.run("queue add spool job.yaml").exits(2).says("red.hdr");
    let damaged = studio.render("job.yaml --restart").exits(1);
    assert_eq!([damaged.events("frame_finished").len(), damaged.events("frame_failed").len()], [1 + green, 2 + red]);
}

#[test]
fn a_model_is_centred_and_scaled_to_a_unit_before_it_is_placed() {
    let studio = Studio::new();
    write_box(&studio, "small.obj", 0.04, 3.0);
    write_box(&studio, "far.obj", 8.0, 4e6);
    for (scene, least, most) in [
        ("{file: small.obj, normalize: true}", [-0.5, -0.25, -0.125], [0.5, 0.25, 0.125]),
        ("{file: far.obj, normalize: true, up_axis: z}", [-0.5, -0.125, -0.25], [0.5, 0.125, 0.25]),
        ("{file: scene.gltf, normalize: true, scale: 4, position: [0, 1, 0]}", [-2.0, 0.5, -2.0], [2.0, 1.5, 2.0]),
        ("[small.obj, {file: small.obj, normalize: true}]", [-0.5, -0.25, -0.125], [3.04, 0.25, 0.125]),
    ] {
        studio.job("job.yaml", &format!("scene: {scene}"));
        let bounds = &studio.run("check job.yaml --json").succeeds().all_events()[0]["bounds"];
        for (corner, expected) in [("min", least), ("max", most)] {
            let is_near = |axis: usize| (bounds[corner][axis].as_f64().unwrap() - expected[axis]).abs() < 1e-4;
            assert!((0..3).all(is_near), "{scene}: {bounds}");
        }
    }
}

#[test]
fn a_model_can_lose_its_lights_and_every_extension_that_is_not_supported() {
    let studio = Studio::new();
    let mut scene = crate::support::scene();
    scene["extensionsRequired"] = json!(["ACME_fur", "ZETA_glitter"]);
    studio.write("odd.gltf", scene.to_string());
    write_box(&studio, "box.obj", 0.1, 0.0);
    studio.job("job.yaml", "scene: [odd.gltf, box.obj]\nignore_extensions: '*'\nmax_bounces: 1\noutput: a.exr");
    let floor = |flags: &str| {
        studio.render(&format!("job.yaml {flags}")).succeeds().says("ZETA_glitter");
        studio.exr("a.exr")[22][16][0]
    };
    assert!(floor("") > 20.0 * floor("--set own_lights=false"));
    studio.render("odd.gltf --set ignore_extensions=ACME_*").exits(2).says("requires ZETA_glitter");
    studio.job("bare.yaml", "ignore_extensions: *");
    studio.render("bare.yaml").exits(2).says("bare.yaml:2:").says("put a pattern in quotes");
}

#[test]
fn each_copy_of_a_file_has_its_own_matte() {
    let studio = Studio::new();
    write_box(&studio, "box.obj", 1.0, 0.0);
    let copies = ["name: left", "name: right, category: crate", "name: set, parts: true", "up_axis: y", "scale: 1"];
    let copies =
        copies.iter().zip(0..).map(|(keys, place)| format!("{{file: box.obj, position: [0, {place}, 0], {keys}}}"));
    let scene = copies.collect::<Vec<_>>().join(", ");
    studio.job(
        "job.yaml",
        &format!("scene: [{scene}]\nviews: {{azimuth: 0, elevation: 0}}\npasses: cryptomatte_object\nground: true"),
    );
    studio.render("job.yaml --resolution 64x64").succeeds();
    studio.run("labels job.yaml --resolution 64x64 --to labels").succeeds().says("no depth");
    let coco = json(&studio, "labels/coco.json");
    let mut found = coco["annotations"].as_array().unwrap().clone();
    found.sort_by_key(|it| std::cmp::Reverse(it["bbox"][1].as_u64()));
    let category = |id: &serde_json::Value| &coco["categories"][id.as_u64().unwrap() as usize - 1]["name"];
    let found: Vec<_> = found.iter().map(|it| json!([it["name"], category(&it["category_id"])])).collect();
    let expected = [["left", "box"], ["right", "crate"], ["set/Box", "Box"], ["Box", "Box"], ["Box.2", "Box"]];
    assert_eq!(json!(found), json!(expected));
}

#[test]
fn bad_views_are_refused_with_their_place_and_cure() {
    let studio = Studio::new();
    for (keys, cause) in [
        ("views: 3\nframes: 2-4", "job.yaml:3:9: frame N is view N, and the views are 1-3"),
        ("views: 3\ncamera: Main", "a `camera` or `views`, not both"),
        ("views: [Main, Mian]", "view 2: there is no camera called `Mian`"),
        ("views: {camera: Main, fov: 3}", "takes no `fov`"),
        ("views: {position: [1, 2, 3], azimuth: 4}", "takes no `azimuth`"),
        ("views: {look_at: [1, 2, 3]}", "needs a `position`"),
        ("views: {elevation: [60, 5]}", "did you mean `[5, 60]`?"),
        ("views: {distance: 2, margin: 2}", "takes no `margin`"),
        ("views: {rotation: 9}", "`rotation` turns an `environment`"),
        ("views: {environment: .}", "holds no .hdr, .exr file"),
        ("views: [{count: 1000000}, Main]", "at most 1000000 views"),
        ("views: 2\noutput: a.exr", "did you mean `a.####.exr`?"),
        ("scene_frame: 2", "did you mean `frames`?"),
    ] {
        studio.job("job.yaml", keys);
        studio.run("check job.yaml").exits(2).says(cause);
    }
}
