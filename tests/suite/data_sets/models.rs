//! One manifest for many models.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::write_box;
use crate::support::{AWKWARD, Run, Running, Studio, files_under};

const KEYS: &str = "resolution: [16, 12]\nsamples: 2\nviews: 2\nnormalize: true\noutput: 'out/{job}/#.exr'\n";

/// With `set.yaml`, and a model of each name in `models`.
fn studio(names: &[&str]) -> Studio {
    let studio = Studio::new();
    names.iter().zip(1..).for_each(|(name, size)| write_box(&studio, &format!("models/{name}.obj"), size.into(), 0.0));
    studio.write("set.yaml", format!("models: models\n{KEYS}"));
    studio
}

/// The stem and the status of each job that ended.
fn endings(run: &Run) -> Value {
    let stem = |event: &Value| {
        std::path::Path::new(event["job"].as_str().unwrap()).file_stem().unwrap().to_str().map(String::from)
    };
    run.events("job_finished").iter().map(|event| json!([stem(event), event["status"]])).collect()
}

fn frames(studio: &Studio) -> usize {
    files_under(&studio.path("out")).iter().filter(|path| path.extension().is_some_and(|it| it == "exr")).count()
}

#[test]
fn a_broken_model_is_reported_and_skipped_and_the_others_are_as_if_rendered_alone() {
    let studio = studio(&["a", "deep/er/c #1 %d", ".hidden/x"]);
    studio.write("models/b.GLB", "glTF");
    studio.write("models/d.obj", "# nothing\nv 0 0 0\n");
    studio.write("models/notes.txt", "no model");
    let run = studio.render("set.yaml --set ignore_extensions=ACME_fur").exits(2).says("2 of 4 models are done");
    assert_eq!(endings(&run), json!([["a", "done"], ["b", "bad_input"], ["c #1 %d", "done"], ["d", "bad_input"]]));
    assert_ne!(studio.exr("out/a/1.exr"), studio.exr("out/c #1 %d/1.exr"), "each has views of its own");
    studio.render("set.yaml --set 'only=c*' -o 'alone/{job}.#.exr'").succeeds();
    assert!(studio.read("alone/c #1 %d.2.exr") == studio.read("out/c #1 %d/2.exr"));
    assert_eq!(studio.render("set.yaml").exits(2).events("frame_skipped").len(), 4);

    let status = &studio.run("status set.yaml --json").succeeds().all_events()[0];
    assert_eq!(
        json!([status["models_done"], status["models_broken"], status["done"], status["total"]]),
        json!([2, 2, 4, 4])
    );
    studio.run("status set.yaml").succeeds().says("2 of 4 models done, 2 broken").says("b.GLB");
    studio.run("status set.yaml --set only=a").succeeds().says("2 of 2 frames done");
    assert_eq!(studio.run("check set.yaml --json").exits(2).all_events().len(), 4);
    studio.run("preview set.yaml").exits(2).says("--set only=NAME");
    studio.run("report set.yaml").succeeds();
    let page = String::from_utf8(studio.read("set.report.html")).unwrap();
    assert_eq!((page.matches("<article class=\"failed\"").count(), page.matches("<img src=").count()), (2, 2));
}

#[test]
fn the_first_model_renders_while_a_later_one_is_still_being_read() {
    let studio = studio(&["a"]);
    assert!(studio.program("mkfifo").arg("models/b.obj").status().unwrap().success());
    for jobs in ["set.yaml", "models/a.obj models/b.obj --resolution 8x8 --samples 1 -o {job}.exr"] {
        let mut running = studio.start_render(jobs);
        assert_eq!(running.wait_for("job_finished")["status"], "done");
        running.signal(Signal::TERM);
        let code = running.finish().code;
        assert!(matches!(code, Some(2 | 75)), "{code:?}");
    }
    assert!(studio.path("a.exr").exists());
}

#[test]
fn a_killed_run_resumes_to_the_same_files_and_a_stop_says_to_run_it_again() {
    let studio = studio(&["b", "c", "d", "e"]);
    studio.write("models/a.glb", "broken");
    studio.render("set.yaml --samples 64 -o 'whole/{job}.#.exr'").exits(2);
    let flags = "set.yaml --samples 64 -o 'cut/{job}.#.exr'";
    let mut running = studio.start_render(flags);
    running.wait_for("frame_finished");
    running.kill();
    let mut running = studio.start_render(&format!("{flags} --restart --inject hang=1"));
    running.wait_for("frame_started");
    running.signal(Signal::TERM);
    running.finish().exits(75).says("were not begun");
    studio.render(flags).exits(2);
    assert_eq!(studio.files("cut").len(), 8);
    assert!(studio.files("cut") == studio.files("whole"));
}

#[test]
fn a_list_reads_the_same_however_it_was_saved_and_a_scene_stands_round_each_model() {
    let studio = studio(&["a b", "more/c", "left out"]);
    studio
        .write("lists/Some.TXT", "\u{feff}# chosen\r\n\r\n../models/a b.obj \r\n../models/more\r\n../models/gone.ply");
    studio.write("set.yaml", format!("models: lists/Some.TXT\nscene: scene.gltf\n{KEYS}"));
    let run = studio.render("set.yaml").exits(2).says("gone.ply: there is no such file");
    assert_eq!(endings(&run), json!([["a b", "done"], ["c", "done"], ["gone", "bad_input"]]));
    let checked = &studio.run("check set.yaml --json --set only=c").succeeds().all_events()[0];
    assert_eq!(checked["bounds"]["min"], json!([-2.0, -0.25, -2.0]), "only the model is normalised");
}

#[test]
fn a_line_of_a_list_may_start_from_the_home_folder() {
    let studio = studio(&["a", "b"]);
    studio.write("list.txt", "~/b.obj");
    let mut command = studio.render_command("set.yaml --set models=list.txt");
    let run = Running::start(command.env("HOME", studio.path("models"))).finish().succeeds();
    assert_eq!(endings(&run), json!([["b", "done"]]));
}

#[test]
fn views_frame_the_model_and_not_the_scene_round_it() {
    let studio = studio(&["box"]);
    let poses = |flags: &str| {
        studio.render(&format!("set.yaml {flags}")).succeeds();
        studio.run(&format!("labels set.yaml --to labels {flags}")).succeeds();
        let all = super::json(&studio, "labels/box/transforms.json");
        [0, 1].map(|frame| all["frames"][frame]["transform_matrix"].as_array().unwrap().clone())
    };
    assert_eq!(poses("--set scene=scene.gltf"), poses(""));
}

#[test]
fn a_model_shares_no_matte_with_a_namesake_and_its_category_has_one_id_in_every_subset() {
    let studio = studio(&["Box", "ground"]);
    write_box(&studio, "room.obj", 1.0, 1.0);
    let keys = "scene: room.obj\nground: true\npasses: cryptomatte_object\nviews: {position: [0.7, 0.3, 4], look_at: [0.7, 0, 0]}";
    studio.write("set.yaml", format!("models: models\n{}{keys}", KEYS.replace("views: 2\n", "")));
    studio.render("set.yaml").succeeds();
    let annotated = |flags: &str| {
        studio.run(&format!("labels set.yaml --to labels {flags}")).succeeds();
        let coco = super::json(&studio, "labels/coco.json");
        coco["annotations"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["name"], it["category_id"]]))
            .collect::<Value>()
    };
    assert_eq!(annotated(""), json!([["Box", 1], ["Box.2", 1], ["Box", 1], ["ground.2", 2]]));
    assert_eq!(annotated("--set only=ground"), json!([["Box", 1], ["ground.2", 2]]));
}

#[test]
fn bad_sets_are_refused_with_their_place_and_cure() {
    let studio = studio(&["chair"]);
    studio.write("empty/notes.md", "");
    for (text, cause) in [
        ("models: models\noutput: out/#.exr", "set.yaml:2:9: every model would write `out/#.exr`; put {job} in it"),
        ("models: models\noutput: 'out/{job}#.exr'", "put a `.` between the two"),
        ("models: models\noutput: {job}/#.exr", "in quotes"),
        ("models: models\noutput: [out/{job}.exr]", "in quotes"),
        ("models: models\nviews: {count: 2, azimuth: [330, 30]}", "`[30, 330]`, or `[-30, 30]` for the other way"),
        ("models: empty", "holds no .gltf"),
        ("models: gone.txt", "gone.txt"),
        ("models: models\nonly: chiar", "did you mean `chair`?"),
        ("scene: scene.gltf\nonly: chair", "chooses among `models`"),
        ("scene: models", "write `models` in place of `scene`"),
    ] {
        studio.write("set.yaml", text);
        studio.run("check set.yaml").exits(2).says(cause);
    }
}

#[test]
fn a_spool_runs_a_set_as_one_job() {
    let studio = studio(&["a", "b"]);
    assert_eq!(studio.run("queue add spool set.yaml").succeeds().stdout, "1\n");
    studio.run("queue run spool --devices cpu").succeeds().says("2 of 2 models are done");
    assert_eq!(frames(&studio), 4);
    studio.run("status spool 1").succeeds().says("2 of 2 models done");
    let counted = &studio.run("status spool --verify --json").succeeds().all_events()[0]["jobs"][0];
    assert_eq!((&counted["frames"]["done"], &counted["message"]), (&json!(4), &Value::Null));
    studio.run("labels spool 1 --to labels").succeeds().says("labelled 4 frames");
    studio.run("report spool").succeeds();
    assert!(String::from_utf8(studio.read("spool/report.html")).unwrap().contains("2 models"));
}

#[test]
fn submit_gives_each_model_to_one_task_even_one_that_comes_later() {
    let studio = studio(&["b", "c", AWKWARD, "k \u{a0}k", "m"]);
    let script = studio
        .run("submit slurm set.yaml --chunk 2 --devices cpu --frames 2 --progress json --dry-run")
        .succeeds()
        .stdout;
    assert!(script.contains("--array=0-2"), "{script}");
    ["a", "j", "z"].iter().for_each(|name| write_box(&studio, &format!("models/{name}.obj"), 1.0, 0.0));
    studio.write("task.sh", script);
    let task = |index: u8| {
        let ran = Running::start(studio.program("bash").arg("task.sh").env("SLURM_ARRAY_TASK_ID", index.to_string()))
            .finish();
        ran.succeeds().stdout.matches("\"frame_finished\"").count()
    };
    assert_eq!((0..3).map(task).collect::<Vec<_>>(), [3, 3, 2]);
    assert_eq!(frames(&studio), 8);
}

#[test]
#[ignore = "needs openjd (pip install openjd-cli)"]
fn openjd_renders_the_shares_of_a_set() {
    let studio = studio(&["b", "c", AWKWARD]);
    studio.run("submit openjd set.yaml --chunk 1 --devices cpu").succeeds().says("out/set.openjd");
    let mut openjd = studio.tool("openjd");
    Running::start(openjd.args(["run", "out/set.openjd/template.yaml"])).finish().succeeds().says("Chunks run: 3");
    assert_eq!(frames(&studio), 6);
}
