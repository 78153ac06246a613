//! Which NVRTC a card gets, and which one `fetch nvrtc` takes for good enough.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::stand_in::Rig;
use crate::support::{Run, Running};

fn blackwell() -> Rig {
    let rig = Rig::with_gpus(1);
    rig.set("capability", 120);
    rig
}

#[test]
fn an_nvrtc_with_the_cards_architecture_beats_an_earlier_one_without() {
    let rig = blackwell();
    rig.studio.write("data/tilefarm/nvrtc/libnvrtc.so.13", "not a library");
    let mut command = rig.render_command("");
    command.env_remove("TILEFARM_NVRTC").env("XDG_DATA_HOME", rig.studio.path("data"));
    Running::start(command.env("CUDA_HOME", rig.toolkit("old", 0, 90))).finish().succeeds();
    assert_eq!([rig.log("for-sm"), rig.log("for-compute")], [vec![120; rig.cached_kernels()], vec![]]);
}

#[test]
fn a_card_newer_than_any_nvrtc_gets_ptx_and_the_driver_may_take_its_time() {
    let rig = blackwell();
    rig.set("first-ptx-milliseconds", 4000);
    let mut command = rig.render_command("--hang-timeout 2s");
    let run = Running::start(command.env("TILEFARM_NVRTC", rig.toolkit("old", 0, 90))).finish().succeeds();
    assert!(run.events("fault").is_empty());
    assert_eq!([rig.log("for-compute"), rig.log("ptx")], [90, 0].map(|it| vec![it; rig.cached_kernels()]));
    rig.assert_right_pixels("");
}

#[test]
fn ptx_that_the_driver_would_refuse_is_never_made() {
    let rig = blackwell();
    rig.set("driver", 12080);
    let run = Running::start(rig.render_command("").env("TILEFARM_NVRTC", rig.toolkit("later", 9, 100))).finish();
    assert!(run.exits(69).says("update the driver").events("quarantined").is_empty());
    assert!(rig.log("compile").is_empty());
}

#[test]
fn ptx_can_be_tried_on_any_card() {
    let rig = Rig::with_gpus(1);
    let render = |architecture| Running::start(rig.render_command("").env("TILEFARM_PTX", architecture)).finish();
    render("ampere").exits(69).says("such as 80");
    render("80").succeeds();
    assert_eq!([rig.log("for-sm"), rig.log("for-compute")], [vec![], vec![80; rig.cached_kernels()]]);
}

/// On a node with one card, and with a pip that only says what it was asked for.
fn fetch(rig: &Rig, card: &str, toolkit: &std::path::Path) -> Run {
    let pip = r#"case "$*" in *--version) ;; *) echo "asked: $*" >&2; exit 9 ;; esac"#;
    for (name, script) in [("nvidia-smi", format!("echo '{card}'").as_str()), ("python3", pip)] {
        let program = rig.studio.write(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(program, Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = rig.studio.command("fetch nvrtc");
    command.env("PATH", format!("{}:/usr/bin:/bin", rig.studio.path("bin").display()));
    Running::start(command.env("HOME", rig.studio.path("home")).env("TILEFARM_NVRTC", toolkit)).finish()
}

#[test]
fn fetching_passes_over_a_toolkit_that_lacks_the_card() {
    let rig = Rig::with_gpus(1);
    let (old, recent) = (rig.toolkit("old", 0, 90), rig.toolkit("recent", 8, 120));
    let in_folder = |card, toolkit| fetch(&rig, card, toolkit);
    in_folder("580.65.06, 9.0", &old).succeeds().says("/old");
    in_folder("580.65.06, 12.0", &recent).succeeds().says("/recent");
    in_folder("580.65.06, 12.0", &old).exits(9).says("nvidia-cuda-nvrtc==13");
    in_folder("580.65.06, 10.3", &recent).exits(9).says("nvidia-cuda-nvrtc==13");
    // The download would replace the toolkit's own library.
    in_folder("570.86.10, 12.0", &old).exits(1).says("too old for this node's cards");
}
