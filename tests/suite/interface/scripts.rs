//! The scripts, by the paths that release 0.1.0 documented.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::{BINARY, Run, Running, Studio};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

fn run(studio: &Studio, line: &str) -> Run {
    let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
    let mut command = studio.tool(&format!("{CHECKOUT}/scripts/{name}"));
    Running::start(command.args(shlex::split(arguments).unwrap())).finish()
}

#[test]
fn every_documented_path_leads_to_its_script() {
    let run = "chart.py check-install compare_with_cycles.py drill.py fewer_samples.py get-nvrtc get-oidn \
               make-examples.py make_blender_shot.py make_material_chart.py make_peer_scenes.py overhead.py release \
               scale.py time-status";
    let read = "check_arithmetic.cu material_tables.cpp tilefarm.crontab tilefarm.service";
    for name in run.split(' ').chain(read.split(' ')) {
        let file = fs::metadata(format!("{CHECKOUT}/scripts/{name}")).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(file.is_file() && (read.contains(name) || file.permissions().mode() & 0o100 != 0), "{name}");
    }
}

#[test]
fn the_shell_scripts_run_by_their_documented_paths() {
    let studio = Studio::new();
    run(&studio, "get-nvrtc 11").exits(2).says("usage");
    run(&studio, &format!("time-status '{BINARY}' 1")).succeeds().says("1 done: status spool");
    // Packaging takes minutes, so the first tool that it calls only says where it was started.
    for (script, tool) in [("release", "cargo"), ("check-install", "git")] {
        let stand_in = studio.write(format!("bin/{tool}"), "#!/bin/sh\npwd -P >&2; exit 9\n");
        fs::set_permissions(stand_in, Permissions::from_mode(0o755)).unwrap();
        let mut command = studio.program(format!("{CHECKOUT}/scripts/{script}"));
        command.env("PATH", format!("{}:/usr/bin:/bin", studio.path("bin").display()));
        let folder = Running::start(&mut command).finish().exits(9).stderr;
        assert_eq!(folder.trim_end(), fs::canonicalize(CHECKOUT).unwrap().to_str().unwrap());
    }
}

#[test]
#[ignore = "needs Python with numpy"]
fn the_python_scripts_run_by_their_documented_paths_and_their_scenes_load() {
    let studio = Studio::new();
    ["drill", "fewer_samples", "make_peer_scenes", "overhead"]
        .iter()
        .for_each(|name| drop(run(&studio, &format!("{name}.py --help")).succeeds()));
    run(&studio, "make_material_chart.py chart.gltf").succeeds();
    studio.run("check chart.gltf --set camera=Main").succeeds();
    let tiny = "triangles --scales 0.00001 --device cpu --resolution 8x8 --samples 1";
    run(&studio, &format!("scale.py '{BINARY}' {tiny}")).succeeds().says("| triangles | 200 |");

    fs::create_dir(studio.path("jobs")).unwrap();
    Running::start(studio.program("cp").args(["-a", &format!("{CHECKOUT}/scripts"), "."])).finish().succeeds();
    Running::start(studio.tool("python3").arg("scripts/make-examples.py")).finish().succeeds();
    for name in ["jobs/still.glb", "jobs/ripple.glb"] {
        assert!(studio.read(name) == fs::read(format!("{CHECKOUT}/{name}")).unwrap(), "{name}");
    }
}

#[test]
fn the_systemd_unit_waits_for_mounts_and_outlives_a_worker_that_is_killed_for_memory() {
    let unit = fs::read_to_string(format!("{CHECKOUT}/scripts/tilefarm.service")).unwrap();
    let (about, service) = unit.split_once("[Service]").unwrap();
    for key in ["Wants=", "After="] {
        assert!(about.lines().any(|line| line.starts_with(key) && line.contains("remote-fs.target")), "{key}");
    }
    assert!(service.lines().any(|line| line == "OOMPolicy=continue"));
}
