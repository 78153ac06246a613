//! What a newcomer meets: `init`, the generated files, fetching NVRTC, and a binary with no checkout.

use std::fs;

use serde_json::Value;

use crate::stand_in::Rig;
use crate::support::{AWKWARD, BINARY, Running, Studio};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn init_writes_a_manifest_that_renders_the_whole_animation_and_overwrites_nothing() {
    let studio = Studio::new();
    assert_eq!(studio.run("init scene.gltf").succeeds().stdout, "scene.yaml\n");
    studio.run("check scene.yaml").succeeds().says("frames 1-48 at 1920x1080, 256 samples");
    let written = String::from_utf8(studio.read("scene.yaml")).unwrap();
    assert!(
        written.contains("\nscene: scene.gltf\n") && written.contains("This scene has Main.\n#camera: "),
        "{written}"
    );
    assert_eq!(studio.run("init scene.gltf --to -").succeeds().stdout, written);

    studio.write("scene.yaml", written.replace("#camera:", "camera:"));
    studio.render("scene.yaml --frames 2 --resolution 8x8 --samples 1").succeeds();
    studio.run("init scene.gltf").exits(2).says("exists already");
    studio.run("init scene.yaml").exits(2).says("takes a scene file");
    studio.run("init scene.gltf --to floor.png").exits(2);
    studio.run("init sceen.gltf").exits(2).says("did you mean `scene.gltf`?");
}

#[test]
fn init_writes_its_overrides_into_a_manifest_that_renders_what_they_would() {
    let studio = Studio::new();
    image::Rgb32FImage::from_pixel(4, 2, image::Rgb([0.5, 0.2, 0.1])).save(studio.path("sky, blue.hdr")).unwrap();
    let flags = "--frames 2,5 --samples 2 --resolution 8x6 --seed 5 --checkpoint-every 90s --checkpoint-dir saved \
                 --keep-checkpoint --set 'environment=sky, blue.hdr' --set environment.intensity=1e-1 --set Ground=true \
                 --set 'lights=[{name: \"7\", type: point, position: [0, 1, 0]}]' --set passes=depth";
    studio.run(&format!("init scene.gltf --to jobs/shot.yaml {flags} -o a/%02d.exr -o a/#.png")).succeeds();
    let written = String::from_utf8(studio.read("jobs/shot.yaml")).unwrap();
    assert!(
        written.contains("\nseed: 5\n") && written.contains("\noutput: [../a/%02d.exr, ../a/#.png]\n"),
        "{written}"
    );
    studio.render("jobs/shot.yaml").succeeds();
    assert!(studio.path("saved").is_dir());
    studio.render(&format!("scene.gltf {flags} --restart -o b/##.exr -o b/#.png")).succeeds();
    assert!(studio.files("a").len() == 4 && studio.files("a") == studio.files("b"));

    studio
        .run("init scene.gltf --to - --set environment=neutral --set fps=2")
        .succeeds()
        .says("\nenvironment: neutral\n")
        .says("\nframes: 1-4\n");
    studio.run("init scene.gltf --to - --set clip=[] -o still.png").succeeds().says("\noutput: still.png\n");
    studio.run("init scene.gltf -o one.png").exits(2).says("one.####.png");
    studio.run("init scene.gltf --samples 0").exits(2).says("--samples");
    assert!(!studio.path("scene.yaml").exists());
}

#[test]
fn init_finds_any_scene_from_any_folder() {
    let studio = Studio::new();
    fs::create_dir_all(studio.path("deep/er")).unwrap();
    std::os::unix::fs::symlink("deep/er", studio.path("link")).unwrap();
    for name in [AWKWARD, "- a: #b", "two\nlines"] {
        let scene = studio.write(format!("{name}.gltf"), studio.read("scene.gltf"));
        for to in ["shot.yaml", "new/shot.yaml", "link/shot.yaml"] {
            Running::start(studio.command(&format!("init --to {to}")).arg(&scene)).finish().succeeds();
            studio.run(&format!("check {to}")).succeeds();
            fs::remove_file(studio.path(to)).unwrap();
        }
    }
}

#[test]
fn bash_completes_commands_flags_and_their_values() {
    let studio = Studio::new();
    studio.write("completions", studio.run("completions bash").succeeds().stdout);
    let complete = |line: &str| {
        let script = r#"source completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _tilefarm tilefarm "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
        Running::start(studio.program("bash").args(["-c", script, "bash"]).args(line.split(' '))).finish().stdout
    };
    assert_eq!(complete("tilefarm re"), "render report\n");
    assert_eq!(complete("tilefarm queue run --wa"), "--watch\n");
    assert_eq!(complete("tilefarm render --progress a"), "auto alfred\n");
    assert_eq!(complete("tilefarm _"), "\n");
}

#[test]
fn each_command_has_a_man_page() {
    let studio = Studio::new();
    studio.run("man").succeeds().says(".TH tilefarm 1").says("tilefarm\\-render(1)");
    studio.run("man --to man1").succeeds();
    let pages = studio.files("man1");
    assert!(String::from_utf8_lossy(&pages["tilefarm-queue-run.1"]).contains("on\\-finish"));
    assert!(pages.keys().all(|name| !name.contains("help") && !name.contains("__")));
}

#[test]
#[ignore = "needs check-jsonschema (pip install check-jsonschema)"]
fn the_schema_takes_good_manifests_and_refuses_bad_ones() {
    let studio = Studio::new();
    let schema = studio.run("schema").succeeds().stdout;
    studio.write("schema.json", &schema);
    let judge = |arguments: &[&str]| Running::start(studio.tool("check-jsonschema").args(arguments)).finish();
    judge(&["--check-metaschema", "schema.json"]).succeeds();

    let keys = serde_json::from_str::<Value>(&schema).unwrap()["properties"].take();
    let examples = keys.as_object().unwrap().iter().map(|(key, about)| format!("{key}: {}\n", about["examples"][0]));
    studio.write("examples.yaml", examples.collect::<String>() + "x-note: mine\n");
    studio.run("init scene.gltf").succeeds();
    let shipped = ["still", "ripple"].map(|name| format!("{CHECKOUT}/jobs/{name}.yaml"));
    judge(&["--schemafile", "schema.json", "examples.yaml", "scene.yaml", &shipped[0], &shipped[1]]).succeeds();

    let bad = ["sampels: 1", "samples: 0", "filter: tent", "camera: {fov: 30}", "frames: many", "resolution: [1]"];
    let names: Vec<_> = (0..bad.len()).map(|index| format!("bad{index}.yaml")).collect();
    names.iter().zip(bad).for_each(|(name, line)| drop(studio.write(name, format!("scene: scene.gltf\n{line}"))));
    let refused = Running::start(studio.tool("check-jsonschema").arg("--schemafile=schema.json").args(&names));
    names.iter().fold(refused.finish().exits(1), |run, name| run.says(&format!("{name}::")));
}

#[test]
fn a_missing_nvrtc_is_named_with_a_cure_that_needs_no_checkout() {
    let rig = Rig::with_gpus(1);
    let empty = rig.studio.path("nvrtc");
    let run = Running::start(rig.render_command("").env("TILEFARM_NVRTC", &empty)).finish();
    run.exits(69).says("libnvrtc.so.13").says("run `tilefarm fetch nvrtc`");
    assert!(rig.studio.files("out").is_empty());

    let fetch = |name, value| Running::start(rig.studio.command("fetch nvrtc 13").env(name, value)).finish();
    fetch("HOME", rig.studio.path("floor.png")).exits(74).says("set TILEFARM_NVRTC to another folder");
    rig.studio.write("nvrtc/libnvrtc.so.13", "");
    assert_eq!(fetch("TILEFARM_NVRTC", empty.clone()).succeeds().stdout.trim_end(), empty.to_str().unwrap());
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_card_without_its_driver_is_named_and_never_replaced_by_the_cpu() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    let script = r#"set -e; touch null; mount --bind /dev/null null; mount -t tmpfs dev /dev
        touch /dev/null /dev/nvidia0; mount --bind null /dev/null
        for driver in $(/sbin/ldconfig -p | grep -o '/.*/libcuda\.so.*'); do mount --bind null "$driver"; done
        exec "$0" render job.yaml"#;
    let run = Running::start(studio.program("unshare").args(["-rm", "sh", "-c", script, BINARY])).finish();
    run.exits(69).says("no libcuda.so.1; install the driver");
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_copy_of_the_binary_renders_on_a_gpu_with_the_checkout_gone() {
    let rig = Rig::with_gpus(1);
    let script = r#"set -e; cp "$0" .; cp -r "$LD_LIBRARY_PATH" lib; mount -t tmpfs gone "$1"
        LD_LIBRARY_PATH=$PWD/lib TILEFARM_NVRTC=$PWD/lib exec ./tilefarm render job.yaml"#;
    let mut command = rig.plug_in(rig.studio.program("unshare"));
    Running::start(command.args(["-rm", "sh", "-c", script, BINARY, CHECKOUT])).finish().succeeds();
    assert!(rig.cached_kernels() > 0);
    assert_eq!(rig.log("compile").len(), rig.cached_kernels());
    rig.assert_right_pixels("");
}
