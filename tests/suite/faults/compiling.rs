//! When a card waits for the compiler, and when it starts on general kernels.

use std::fs;

use crate::stand_in::Rig;
use crate::support::{Running, wait_until};

/// A feature that neither the job nor the known scene has.
const NEW_FEATURES: &str = "--restart --set clamp=5";

fn start(rig: &Rig, choice: &str, arguments: &str) -> Running {
    Running::start(rig.render_command(arguments).env("TILEFARM_KERNELS", choice))
}

/// Whether some process, in the foreground or the background, has this node's settings.
fn has_processes(rig: &Rig) -> bool {
    let mark = format!("STAND_IN_DIR={}\0", rig.studio.path("driver").display());
    let environments =
        fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("environ")));
    environments.into_iter().any(|environment| String::from_utf8_lossy(&environment).contains(&mark))
}

fn node_that_has_rendered() -> Rig {
    let rig = Rig::with_gpus(1);
    start(&rig, "auto", "").finish().succeeds();
    wait_until("the general kernels are compiled", || !has_processes(&rig));
    rig
}

#[test]
fn a_new_kind_of_scene_waits_for_no_compiler_and_its_kernels_are_finished_after_the_job() {
    let rig = node_that_has_rendered();
    let before = rig.cached_kernels();
    rig.set("compile-hangs", 1);
    start(&rig, "auto", NEW_FEATURES).finish().succeeds();
    rig.assert_right_pixels(NEW_FEATURES);
    assert!(rig.cached_kernels() == before && has_processes(&rig));

    rig.set("compile-hangs", 0);
    wait_until("the compiler has ended", || !has_processes(&rig));
    let compiled = rig.log("compile").len();
    start(&rig, "special", NEW_FEATURES).finish().succeeds();
    assert!(rig.cached_kernels() > before && rig.log("compile").len() == compiled);
}

#[test]
fn special_kernels_are_swapped_in_while_a_frame_renders() {
    let rig = node_that_has_rendered();
    let (before, waves) = (rig.cached_kernels(), rig.log("wave").len());
    rig.set("compile-hangs", 1);
    let running = start(&rig, "auto", &format!("{NEW_FEATURES} --samples 1000000"));
    wait_until("it renders", || rig.log("wave").len() > waves);
    let loaded = rig.log("module").len();
    rig.set("compile-hangs", 0);
    // The start, and the shading of samples and of training paths.
    wait_until("all three are in use", || rig.log("module").len() == loaded + 3);
    let waves = rig.log("wave").len();
    wait_until("it renders on", || rig.log("wave").len() > waves + 2);
    assert!(running.kill().events("fault").is_empty() && rig.cached_kernels() == before + 3);
}

#[test]
fn the_burn_in_leaves_a_node_ready_for_any_scene() {
    let rig = Rig::with_gpus(1);
    rig.set("memory", 32 << 20);
    let mut test = rig.command("devices --test --duration 0s");
    Running::start(test.env("TILEFARM_KERNELS", "general")).finish().succeeds();
    let compiled = rig.log("compile").len();
    start(&rig, "General", NEW_FEATURES).finish().succeeds();
    assert_eq!(rig.log("compile").len(), compiled);
    start(&rig, "fastest", "--restart").finish().exits(69).says("auto, special or general");
}

#[test]
fn a_slow_compiler_is_not_a_hang() {
    let rig = Rig::with_gpus(1);
    rig.render("").succeeds();
    rig.set("compile-milliseconds", 3000);
    assert!(rig.render(&format!("{NEW_FEATURES} --hang-timeout 2s")).succeeds().events("fault").is_empty());
}

#[test]
fn kernels_are_compiled_once_for_all_cards_even_with_a_read_only_home() {
    let rig = Rig::with_gpus(3);
    let (blocked, spare) = (rig.studio.write("a file", ""), rig.studio.path("tmp"));
    fs::create_dir(&spare).unwrap();
    rig.set("compile-milliseconds", 100);
    for _ in 0..2 {
        let mut command = rig.render_command("--restart");
        command.env_remove("TILEFARM_CACHE_DIR").env_remove("TILEFARM_STATE_DIR");
        command.env("HOME", &blocked).env("TMPDIR", &spare);
        Running::start(&mut command).finish().succeeds();
    }
    assert_eq!(rig.log("compile").len(), rig.cached_kernels());
}
