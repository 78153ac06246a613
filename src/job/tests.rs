//! Manifests as people write them, and as they get them wrong.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::keys::{Key, MANIFEST};
use super::model::CheckpointSettings;
use super::*;
use crate::film::Resolution;
use crate::scene::settings::{CameraSetting, EnvironmentSetting, LightUnits};

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::Builder::new().prefix("shot #1 ").tempdir().unwrap());
        for file in ["a.gltf", "a.blend", "a.usda", "kitchen.gltf", "sky.hdr", "sky.exr"] {
            fs::write(folder.path(file), "").unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, text: impl AsRef<[u8]>, sets: &[(&str, &str)]) -> Result<Job, String> {
        let mut overrides = Overrides::default();
        sets.iter().for_each(|(key, value)| overrides.set(key, value));
        fs::write(self.path("shot.yaml"), text).unwrap();
        let inside = format!("{}/", self.0.path().display());
        load(&self.path("shot.yaml"), &overrides).map_err(|error| error.to_string().replace(&inside, ""))
    }

    /// The job of a manifest whose first line names the scene.
    fn job(&self, rest: &str) -> Job {
        self.read(format!("scene: a.gltf\n{rest}"), &[]).unwrap()
    }

    fn refusal(&self, rest: &str) -> String {
        self.read(format!("scene: a.gltf\n{rest}"), &[]).unwrap_err()
    }
}

#[test]
fn a_manifest_with_only_a_scene_has_the_documented_defaults() {
    let folder = Folder::new();
    let spelt_out = "frames: 1\nfps: 24\nresolution: [1920, 1080]\nsamples: 256\nmax_bounces: 8\nseed: 0\n\
                     filter: blackman-harris\nexposure: 0\nlight_units: auto\ntile_size: auto\n\
                     output: [output/shot.####.exr, output/shot.####.png]\n\
                     checkpoint: {every: 30s, keep: false, dir: output/.checkpoints}";
    assert_eq!(folder.job(""), folder.job(spelt_out));
    assert_eq!(folder.job("").outputs[1].path(12), folder.path("output/shot.0012.png"));
}

#[test]
fn every_key_reaches_its_field() {
    let folder = Folder::new();
    let job = folder.job(
        "camera: {position: [0, 1, 4], look_at: [0, 1, 0], up: [1, 1, 0], fov: 35}\n\
         environment: {file: sky.hdr, intensity: 2, rotation: -90}\nframes: 1-5x2\nfps: 29.97\nresolution: [64, 32]\n\
         samples: 9\nmax_bounces: 0\nseed: 18446744073709551615\nfilter: gaussian\nexposure: -1.5\n\
         light_units: unitless\ntile_size: 16\noutput: r/##/a.#.PNG\ncheckpoint: {every: 1m 30s, keep: true}",
    );
    let camera =
        CameraSetting::LookAt { position: [0.0, 1.0, 4.0], look_at: [0.0, 1.0, 0.0], up: [1.0, 1.0, 0.0], fov: 35.0 };
    assert_eq!(job.camera, camera);
    let sky = EnvironmentSetting::Map { file: folder.path("sky.hdr"), intensity: 2.0, rotation: -90.0 };
    assert_eq!(job.environment, Some(sky));
    assert_eq!((job.frames.as_slice(), job.fps), (&[1, 3, 5][..], 29.97));
    assert_eq!(job.resolution, Resolution { width: 64, height: 32 });
    assert_eq!((job.samples, job.max_bounces, job.seed, job.tile_size), (9, 0, u64::MAX, Some(16)));
    assert_eq!((job.filter, job.exposure, job.light_units), (Filter::Gaussian, -1.5, LightUnits::Unitless));
    assert_eq!((job.outputs[0].format, job.outputs[0].path(3)), (OutputFormat::Png, folder.path("r/03/a.3.PNG")));
    assert_eq!(job.outputs[0].path(123), folder.path("r/123/a.123.PNG"));
    let checkpoint =
        CheckpointSettings { dir: folder.path("r/.checkpoints"), every: Duration::from_secs(90), keep: true };
    assert_eq!(job.checkpoint, checkpoint);
    let tinted = folder.job("environment: {color: [1, 0.5, 0], intensity: 2}");
    assert_eq!(tinted.environment, Some(EnvironmentSetting::Color([2.0, 1.0, 0.0])));
}

#[test]
fn every_example_in_the_table_changes_the_job() {
    let folder = Folder::new();
    fs::create_dir(folder.path("downloads")).unwrap();
    ["A.gltf", "downloads/Fox.glb", "downloads/chair.obj"]
        .iter()
        .for_each(|file| fs::write(folder.path(file), "").unwrap());
    for Key { name, example, .. } in MANIFEST {
        let file = match *name {
            "blender_scene" | "view_layer" | "trust_scripts" | "export_timeout" => "a.blend",
            "variants" | "render_settings" | "mask" | "subdivision_level" => "a.usda",
            _ => "a.gltf",
        };
        let read = |text: String| {
            fs::write(folder.path("shot.yaml"), text).unwrap();
            unopened(&folder.path("shot.yaml"), &Overrides::default()).unwrap()
        };
        let beside = match *name {
            "only" | "share" => "models: [downloads, A.gltf]\n",
            "scene_frame" => "views: 2\n",
            "movie" => "output: a.mp4\n",
            _ => "",
        };
        let scene = if *name == "scene" { String::new() } else { format!("scene: {file}\n") };
        assert_ne!(read(format!("{beside}{scene}{name}: {example}")), read(format!("{beside}scene: {file}")), "{name}");
    }
}

#[test]
fn the_manual_lists_every_key() {
    let manual = ["manifest", "lights", "visibility", "camera", "scenes", "outputs", "passes", "data-sets"]
        .map(|page| fs::read_to_string(format!("{}/docs/{page}.md", env!("CARGO_MANIFEST_DIR"))).unwrap())
        .concat();
    let mut keys: Vec<&Key> = MANIFEST.iter().collect();
    while let Some(key) = keys.pop() {
        assert!(manual.contains(&format!("{}`", key.name)), "the manual lacks `{}`", key.name);
        keys.extend(key.shape.keys());
    }
}

#[test]
fn a_bare_scene_is_a_job_named_after_it() {
    let folder = Folder::new();
    let scene = folder.path("kitchen.gltf");
    let job = load(&scene, &Overrides::default()).unwrap();
    assert_eq!(job, Job::of_scene(&scene));
    assert_eq!(job.outputs[0].path(1), folder.path("output/kitchen.0001.exr"));
}

#[test]
fn a_manifest_reads_the_same_however_it_was_saved_or_typed() {
    let folder = Folder::new();
    let clean = folder.job("samples: 1000\nfilter: box\nresolution: [64, 32]\nframes: 1-3\ncheckpoint: {keep: true}");
    for text in [
        "\u{feff}scene: a.gltf\r\n\r\nsamples: 1000  \r\nfilter: box\r\nresolution: [64, 32]\r\nframes: 1-3\r\n\
         checkpoint:\r\n  keep: true\r\n",
        "---\nScene: ./a.gltf\nSAMPLES: 1e3\nfilter: Box\nresolution: 64x32\nframes: [1, 2-3]\n\
         checkpoint: {keep: yes, every: 30}\n---\n",
        r#"{"scene": "a.gltf", "samples": "1000", "filter": "box", "resolution": [64.0, 32], "frames": "1,2,3",
            "checkpoint": {"keep": true}, "exposure": -0.0}"#,
        "x-base: &base {samples: 1000, filter: gaussian, resolution: [64, 32]}\n<<: *base\nscene: a.gltf\n\
         filter: box\nframes: 0001-0003\ncheckpoint: {keep: true}",
    ] {
        assert_eq!(folder.read(text, &[]).as_ref(), Ok(&clean), "{text}");
    }
}

#[test]
fn a_misspelt_key_is_refused_with_its_place_and_a_suggestion() {
    let folder = Folder::new();
    assert_eq!(folder.refusal("\nsampels: 4"), "shot.yaml:3:1: unknown key `sampels`; did you mean `samples`?");
    assert_eq!(
        folder.refusal("environment: {file: sky.hdr, rotaton: 3}\nspp: 4"),
        "shot.yaml:2:30: unknown key `environment.rotaton`; did you mean `rotation`?\n\
         shot.yaml:3:1: unknown key `spp`; did you mean `samples`?"
    );
}

#[test]
fn a_bad_manifest_is_refused_with_its_place_and_cure() {
    let folder = Folder::new();
    for (text, place, cure) in [
        ("fov: 30", "2:1", "`camera: {fov: ...}`"),
        ("max-bounces: 3", "2:1", "`max_bounces`"),
        ("checkpoint.keep: true", "2:1", "`checkpoint: {keep: ...}`"),
        ("checkpoint:\n  samples: 3", "3:3", "top level"),
        ("zzz: 1", "2:1", "the keys here are scene, models"),
        ("samples: 0", "2:10", "from 1 to"),
        ("samples: 1.5", "2:10", "whole number"),
        ("samples: 1,024", "2:10", "without commas"),
        ("samples: 4\nSamples: 8", "3:1", "set twice"),
        ("seed: -1", "2:7", "from 0 to"),
        ("fps: .nan", "2:6", "a number from"),
        ("exposure: .inf", "2:11", "a number from"),
        ("filter: gausian", "2:9", "did you mean `gaussian`?"),
        ("tile_size: atuo", "2:12", "did you mean `auto`?"),
        ("resolution: [64]", "2:13", "a width and a height"),
        ("resolution: [0, 64]", "2:13", "not `[0, 64]`"),
        ("resolution: [65536, 65536]", "2:13", "pixels that a frame may have"),
        ("frames: 9-3", "2:9", "3-9"),
        ("frames: 1-2\noutput: a.exr", "3:9", "`a.####.exr`"),
        ("output: ####.exr", "2:1", "in quotes"),
        ("output: [a.exr, a.gif]", "2:17", ".png, .jpg, .tif, .bmp or"),
        ("output: []", "2:9", "must be a path"),
        ("output: [a.#.exr, ./a.1.exr]", "2:9", "both write a.1.exr"),
        ("environment: sky.exr\noutput: sky.exr", "3:9", "own environment"),
        ("environment: {file: Sky.HDR}", "2:21", "did you mean `sky.hdr`?"),
        ("environment: maps\\sky.hdr", "2:14", "write `/`"),
        ("environment: {file: sky.hdr, color: [1, 1, 1]}", "2:37", "not both"),
        ("environment: {color: [1, -1, 1]}", "2:22", "3 numbers from 0"),
        ("camera: 1.10", "2:9", "put it in quotes"),
        ("camera: {fov: 30}", "2:9", "needs a `position`"),
        ("camera: {position: [0, 0, 0]}", "2:9", "one point"),
        ("camera: {position: [0, 5, 0]}", "2:9", "up: [0, 0, -1]"),
        ("checkpoint: {every: soon}", "2:21", "30s, 2m"),
        ("checkpoint: {every: -1}", "2:21", "30s, 2m"),
        ("checkpoint:\n\tkeep: true", "3:1", "has a tab"),
        ("camera: !Main", "2:9", "in quotes"),
    ] {
        let message = folder.refusal(text);
        assert!(message.starts_with(&format!("shot.yaml:{place}: ")) && message.contains(cure), "{text}: {message}");
    }
    for (text, cure) in [
        (&b""[..], "this one is empty"),
        (b"samples: 4", "`scene` is missing"),
        (b"```yaml\nscene: a.gltf\n```", "remove the ``` lines"),
        (b"{\n// note\n\"scene\": \"a.gltf\"}", "not `//`"),
        (b"scene: a.gltf\nsamples:\xc2\xa04", "shot.yaml:2:9: U+00A0 looks like a space"),
        (b"scene: a.gltf\ncheckpoint:\n\xc2\xa0keep: true", "shot.yaml:3:1: U+00A0 looks like a space"),
        (b"scene:a.gltf", "`key: value`"),
        (b"scene: a.gltf\n---\nscene: a.gltf", "second document"),
        (b"\xff\xfes\0c\0", "save it as UTF-8"),
    ] {
        let message = folder.read(text, &[]).unwrap_err();
        assert!(message.starts_with("shot.yaml:") && message.contains(cure), "{message}");
    }
}

#[test]
fn a_manifest_past_a_limit_is_refused() {
    let folder = Folder::new();
    let mut aliases = String::from("x-0: &a0 [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]\n");
    for level in 1..12 {
        aliases += &format!("x-{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 10].join(", "));
    }
    let long_aliases = format!("x-a: &a {}\nx-b: [{}]", "a".repeat(500_000), "*a, ".repeat(50_000));
    for (text, cause) in [
        (aliases, "aliases"),
        (long_aliases, "aliases expanded"),
        ("x-a: &a [*a]".into(), "limit"),
        (format!("x-a: {}", "[".repeat(500_000)), "nested more than"),
        (format!("x-a:\n  {}1", "- ".repeat(100_000)), "limit"),
        ("# ".repeat(1 << 20), "at most 1 MiB"),
    ] {
        let message = folder.refusal(&text);
        assert!(message.contains(cause) && message.len() < 400, "{message}");
    }
}

#[test]
fn overrides_replace_the_manifest_s_values() {
    let folder = Folder::new();
    let text = "scene: a.gltf\nsamples: not read\nenvironment: sky.hdr\nresolution: [64, 32]";
    let sets = [("samples", "2"), ("samples", "3"), ("environment.intensity", "2"), ("resolution.1", "16")];
    let expected = folder.job("samples: 3\nenvironment: {file: sky.hdr, intensity: 2}\nresolution: [64, 16]");
    assert_eq!(folder.read(text, &sets), Ok(expected));

    let sets = [("environment.color", "[1, 2, 3]"), ("camera", "Take #2: wide")];
    let job = folder.read("scene: a.gltf\nenvironment: {file: sky.hdr}", &sets).unwrap();
    assert_eq!(job.environment, Some(EnvironmentSetting::Color([1.0, 2.0, 3.0])));
    assert_eq!(job.camera, CameraSetting::Named("Take #2: wide".into()));
}

#[test]
fn any_character_of_a_flag_arrives_as_it_was_typed() {
    let folder = Folder::new();
    let name = format!("[{}]", String::from_iter(('\u{1}'..='\u{a0}').chain("\u{2028} \u{2029}\u{ffff}🙂".chars())));
    let mut overrides = Overrides::default();
    overrides.flag("--camera", "camera", std::slice::from_ref(&name));
    assert_eq!(load(&folder.path("a.gltf"), &overrides).unwrap().camera, CameraSetting::Named(name));
}

#[test]
fn an_override_reaches_into_a_key_s_short_form() {
    let folder = Folder::new();
    for (short, key, value, whole) in [
        ("ground: true", "ground.height", "2", "ground: {height: 2}"),
        ("motion_blur: off", "motion_blur.shutter", "1", "motion_blur: {shutter: 1}"),
        ("turntable: true", "turntable.frames", "9", "turntable: {frames: 9}"),
        ("environment: Neutral", "environment.rotation", "9", "environment: {neutral: true, rotation: 9}"),
        ("environment: neutral", "environment.color", "[1, 2, 3]", "environment: {color: [1, 2, 3]}"),
        ("environment: sky.hdr", "environment.neutral", "true", "environment: neutral"),
    ] {
        assert_eq!(folder.read(format!("scene: a.gltf\n{short}"), &[(key, value)]), Ok(folder.job(whole)), "{short}");
    }
}

#[test]
fn empty_lists_and_switches_that_are_off_ask_for_nothing() {
    let folder = Folder::new();
    let nothing = "passes: []\nlight_groups: []\nholdouts: []\nlights: []\nmaterials: []\nignore_extensions: []\n\
                   turntable: false";
    assert_eq!(folder.job(nothing), folder.job(""));
    assert_eq!(folder.job("turntable: true"), folder.job("turntable: {frames: 96}"));
}

#[test]
fn a_path_in_an_override_starts_from_the_current_folder() {
    let job = Folder::new().read("scene: a.gltf", &[("output", "##.exr")]).unwrap();
    let here = std::env::current_dir().unwrap();
    assert_eq!((job.outputs[0].path(1), job.checkpoint.dir), (here.join("01.exr"), here.join(".checkpoints")));
}

#[test]
fn a_bad_override_is_blamed_and_not_the_manifest() {
    let folder = Folder::new();
    for (key, value, cure) in [
        ("sampels", "4", "did you mean `samples`?"),
        ("samples", "many", "whole number"),
        ("samples", "", "no value"),
        ("resolution", "[1,", "while parsing"),
        ("scene.x", "1", "has no keys"),
    ] {
        let message = folder.read("scene: a.gltf", &[(key, value)]).unwrap_err();
        assert!(message.starts_with(&format!("shot.yaml: --set {key}={value}: ")), "{message}");
        assert!(message.contains(cure), "{message}");
    }
}

#[test]
fn dot_dot_leaves_a_linked_folder_as_the_system_would() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("shots/one")).unwrap();
    std::os::unix::fs::symlink("shots/one", folder.path("link")).unwrap();
    fs::write(folder.path("link/job.yaml"), "scene: ../../a.gltf\noutput: ../a.exr").unwrap();
    let job = load(&folder.path("link/job.yaml"), &Overrides::default()).unwrap();
    assert_eq!(
        job.outputs[0].path(1),
        folder.path("shots/a.exr").parent().unwrap().canonicalize().unwrap().join("a.exr")
    );
}

#[test]
fn jobs_clash_only_where_they_write_one_file() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(".", folder.path("link")).unwrap();
    let early = folder.job("frames: 1-10\noutput: out/a.##.exr");
    let late = folder.job("frames: 11-20\noutput: out/a.##.exr");
    let tenth = folder.job("frames: 10\noutput: link/out/a.#.exr");
    assert!(clashes(&[&early, &late]).is_empty());
    let found = clashes(&[&early, &late, &tenth]);
    assert_eq!(found.keys().collect::<Vec<_>>(), [&0, &2]);
    assert!(found[&0].contains("a.10.exr too"), "{}", found[&0]);
}
