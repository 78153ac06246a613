//! `labels`. tests/python holds them against COCO's own reader.

use serde_json::json;

use super::{json, write_box};
use crate::support::Studio;

/// The box's near face is 1 by 0.5, and 2 from the camera. A pixel of it is 1/32 across.
fn studio() -> Studio {
    let studio = Studio::new();
    write_box(&studio, "box.obj", 1.0, 0.0);
    let fov = 2.0 * 0.375f64.atan().to_degrees();
    let view = format!("{{position: [0.25, 0.125, 2.25], look_at: [0.25, 0.125, 0], fov: {fov}, count: 2}}");
    let keys = "passes: [depth, cryptomatte_object]\nresolution: [64, 48]\nfilter: box\noutput: [out/#.exr, out/#.png]";
    studio.job("job.yaml", &format!("scene: box.obj\nviews: {view}\n{keys}"));
    studio
}

#[test]
fn labels_have_the_known_camera_box_mask_and_depth() {
    let studio = studio();
    studio.run("labels job.yaml --to labels").exits(1).says("no frame is finished");
    studio.render("job.yaml --frames 2").succeeds();
    studio.run("labels job.yaml --to labels").succeeds().says("left out: frames 1").says("labelled 1 frame");

    let transforms = json(&studio, "labels/transforms.json");
    let intrinsics = ["camera_model", "w", "h", "fl_x", "fl_y", "cx", "cy"].map(|key| &transforms[key]);
    assert_eq!(json!(intrinsics), json!(["OPENCV", 64, 48, 64.0, 64.0, 32.0, 24.0]));
    let frame = &transforms["frames"][0];
    let pose = [[1.0, 0.0, 0.0, 0.25], [0.0, 1.0, 0.0, 0.125], [0.0, 0.0, 1.0, 2.25], [0.0, 0.0, 0.0, 1.0]];
    assert_eq!((&frame["transform_matrix"], &frame["file_path"]), (&json!(pose), &json!("../out/2.png")));

    let found = &json(&studio, "labels/coco.json")["annotations"];
    assert_eq!(json!([found[0]["bbox"], found[0]["area"], found[1]]), json!([[24, 12, 32, 16], 512, null]));
    let open = |key: &str| image::open(studio.path("labels").join(frame[key].as_str().unwrap())).unwrap();
    let (mask, depth) = (open("mask_path").into_luma8(), open("depth_file_path").into_luma16());
    for (x, y, value) in mask.enumerate_pixels() {
        let is_box = (24..56).contains(&x) && (12..28).contains(&y);
        assert_eq!((value[0], depth[(x, y)][0]), if is_box { (1, 2000) } else { (0, 0) }, "at {x}, {y}");
    }
    studio.run("labels job.yaml --to labels --depth-unit 1e-5").succeeds().says("512 pixels are deeper than 0.655");
}

#[test]
fn labels_say_what_they_lack_and_replace_no_frame() {
    let studio = studio();
    studio.render("job.yaml -o a.#.png").succeeds();
    studio.run("labels job.yaml -o a.#.png --to poses").succeeds().says("no masks and no coco.json").says("no depth");
    assert_eq!(studio.files("poses").into_keys().collect::<Vec<_>>(), ["transforms.json"]);
    let outputs = "-o own/#.exr -o own/depth/####.png";
    studio.render(&format!("job.yaml {outputs}")).succeeds();
    let before = studio.files("own/depth");
    studio.run(&format!("labels job.yaml {outputs} --to own")).exits(2).says("one of its own frames");
    assert!(studio.files("own/depth") == before);
}
