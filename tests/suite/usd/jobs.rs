//! A stage as a job: its files, its faults and its exports.

use std::fs;

use super::harness::*;
use super::materials::{QUARTERS, preview};
use crate::blender::jobs::write_program;
use crate::support::{Run, Running, Studio};

fn without_usd(studio: &Studio, arguments: &str) -> Run {
    Running::start(studio.render_command(arguments).env("TILEFARM_USD", "/nowhere")).finish()
}

#[test]
fn a_missing_usd_is_exit_69_with_the_cure() {
    let studio = stage("");
    without_usd(&studio, "shot.usda").exits(69).says("TILEFARM_USD").says("tilefarm fetch usd");
    let mut bare = studio.render_command("shot.usda");
    Running::start(bare.env_remove("TILEFARM_USD").env("XDG_DATA_HOME", studio.path("data"))).finish().exits(69);
}

#[test]
#[ignore = "needs USD"]
fn text_binary_a_package_and_an_export_give_identical_pixels() {
    let studio = preview(QUARTERS, "");
    run_python(&studio, "convert");
    let keys = "--resolution 16x16 --samples 8";
    studio.render(&format!("shot.usda {keys} -o text.exr")).succeeds();
    studio.run("export shot.usda --to shot.tfscene").succeeds();
    studio.render(&format!("shot.usdc {keys} -o binary.exr")).succeeds();
    fs::remove_file(studio.path("quarters.png")).unwrap();
    studio.render(&format!("shot.usdz {keys} -o package.exr")).succeeds();
    without_usd(&studio, &format!("shot.tfscene {keys} -o export.exr")).succeeds();
    assert!(mean(&studio, "text.exr")[0] > 0.4);
    for other in ["binary", "package", "export"] {
        assert!(studio.exr(&format!("{other}.exr")) == studio.exr("text.exr"), "{other}");
    }
    without_usd(&studio, "shot.tfscene --set mask=/Square").exits(2).says("export it again");
}

#[test]
#[ignore = "needs USD"]
fn a_killed_exporter_and_a_faulting_device_change_no_pixel() {
    let studio = Studio::new();
    run_python(&studio, "write_motion");
    let job = "motion.usda --resolution 24x24 --samples 8 --frames 1-3";
    studio.render(&format!("{job} -o calm/#.exr")).succeeds();
    let script =
        format!("exec {} -B {}/tests/usd/stages.py die_once \"$@\"", python().display(), env!("CARGO_MANIFEST_DIR"));
    let mut command = studio.render_command(&format!("{job} -o out/#.exr --inject illegal-address=first:1"));
    let run = Running::start(command.env("TILEFARM_USD", write_program(&studio, "frail", &script))).finish();
    run.succeeds().says("USD failed to export frame 2").says("it was killed");
    assert!(studio.files("out") == studio.files("calm") && studio.exr("out/1.exr") != studio.exr("out/2.exr"));
}

#[test]
#[ignore = "needs USD"]
fn a_finished_frame_needs_no_usd_until_a_layer_or_a_texture_changes() {
    let studio = preview(QUARTERS, "");
    fs::rename(studio.path("shot.usda"), studio.path("under.usda")).unwrap();
    studio.write("shot.usda", "#usda 1.0\n(\nsubLayers = [@under.usda@]\n)\n");
    look(&studio, "");
    assert!(
        without_usd(&studio, &format!("shot.usda {SMALL} -o out.exr")).succeeds().events("frame_finished").is_empty()
    );

    image::RgbImage::from_pixel(2, 2, [0, 0, 255].into()).save(studio.path("quarters.png")).unwrap();
    look(&studio, "");
    assert_quarters(&studio, [BLUE; 4]);
    let under = String::from_utf8(studio.read("under.usda")).unwrap();
    studio.write("under.usda", under.replace(QUARTERS, "float4 inputs:fallback = (0, 1, 0, 1)"));
    look(&studio, "");
    assert_quarters(&studio, [GREEN; 4]);
}

#[test]
#[ignore = "needs USD"]
fn what_is_missing_is_refused_with_its_layer_and_its_prim() {
    let studio = preview("asset inputs:file = @lost.png@", "");
    studio.render("shot.usda").exits(2).says("lost.png").says("</Look/Texture>").says("shot.usda");
    look(&studio, "--set missing_textures=skip");
    for (prims, named) in [
        ("def \"Prop\" (payload = @lost.usda@) {}", "</Prop>"),
        ("def \"Prop\" (references = </Nowhere>) {}", "</Nowhere>"),
        ("(\nsubLayers = [@lost.usda@]\n)", "lost.usda"),
        (
            "def Mesh \"Torn\" {\nint[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 7]\npoint3f[] points = [(0, 0, 0)]\n}",
            "</Torn>",
        ),
        ("def Mesh {", "cannot open"),
    ] {
        stage(prims).run("check shot.usda").exits(2).says(named).says("shot.usda");
    }
}

#[test]
#[ignore = "needs USD"]
fn a_tile_or_a_clip_that_arrives_later_is_noticed() {
    let studio = preview("asset inputs:file = @tile.<UDIM>.png@", "float2 inputs:scale = (2, 1)");
    for (tile, color) in [(1001, [255, 0, 0]), (1002, [0, 255, 0])] {
        image::RgbImage::from_pixel(2, 2, color.into()).save(studio.path(format!("tile.{tile}.png"))).unwrap();
        look(&studio, "");
    }
    assert_quarters(&studio, [RED, GREEN, RED, GREEN]);

    let template = "string templateAssetPath = \"./c.##.usda\"\ndouble templateStartTime = 1\ndouble templateEndTime = 2\n\
        double templateStride = 1\nstring primPath = \"/C\"";
    let studio = stage(&format!("def Cube \"C\" (\nclips = {{\ndictionary default = {{\n{template}\n}}\n}}\n) {{}}"));
    studio.write("c.01.usda", "#usda 1.0\n");
    studio.run("check shot.usda").exits(2).says("c.02.usda").says("</C>");
    studio.write("c.02.usda", "#usda 1.0\n");
    studio.run("check shot.usda").succeeds();
}
