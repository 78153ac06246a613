//! Cameras, render settings, and the keys that choose among what a stage offers.

use serde_json::{Value, json};

use super::harness::*;
use super::materials::{QUARTERS, preview};
use crate::blender::harness::{Tolerance, compare, run_kit};
use crate::support::Studio;

const RENDER: &str = r#"def Scope "Render" {
    def RenderSettings "Final" {
        rel camera = </Camera>
        uniform int2 resolution = (40, 20)
        uniform float4 dataWindowNDC = (0.25, 0, 1, 0.5)
        rel products = [</Render/Beauty>, </Render/Deep>]
    }
    def RenderSettings "Rough" {
        uniform int2 resolution = (8, 8)
    }
    def RenderProduct "Beauty" {
        token productName = "frames/shot.$F4.exr"
        rel orderedVars = [</Render/C>, </Render/Z>, </Render/Lobe>, </Render/Other>]
    }
    def RenderProduct "Deep" {
        uniform token productType = "deepRaster"
    }
    def RenderVar "C" {
        uniform string sourceName = "Ci"
        uniform token dataType = "color4f"
    }
    def RenderVar "Z" {
        uniform string sourceName = "ray:hitPz"
    }
    def RenderVar "Lobe" {
        uniform string sourceName = "C<RD>L"
    }
    def RenderVar "Other" {
        uniform string sourceName = "curvature"
    }
}"#;

fn checked(studio: &Studio, flags: &str) -> Value {
    studio.run(&format!("check --json shot.usda {flags}")).succeeds().all_events().remove(0)
}

#[test]
#[ignore = "needs USD"]
fn render_settings_are_the_jobs_defaults() {
    let studio = stage(&format!(
        "(\nstartTimeCode = 1001\nendTimeCode = 1002\ntimeCodesPerSecond = 30\n)\n{CAMERA}\n{RENDER}\ndef Cube \"C\" {{}}"
    ));
    let job = checked(&studio, "");
    let crop = json!({"x": 10, "y": 10, "width": 30, "height": 10});
    let expected = json!(["1001-1002", 30.0, [40, 20], crop, ["depth", "diffuse_direct"], true]);
    assert_eq!(
        json!(["frames", "fps", "resolution", "crop", "passes", "transparent"].map(|it| &job["settings"][it])),
        expected
    );
    assert!(
        job["needs_usd"] == true
            && ["/Render/Deep", "Other"].iter().all(|it| job["unsupported"].to_string().contains(it))
    );
    assert_eq!(checked(&studio, "--set render_settings=/Render/Rough")["settings"]["resolution"], json!([8, 8]));
    studio.run("check shot.usda --set render_settings=/Render/Lost").exits(2).says("/Render/Rough");

    studio.render("shot.usda --samples 1").succeeds();
    assert_eq!(studio.files("frames").keys().collect::<Vec<_>>(), ["shot.1001.exr", "shot.1002.exr"]);
}

#[test]
#[ignore = "needs USD"]
fn the_aperture_is_offset_and_conformed_to_the_frame() {
    let studio = preview(QUARTERS, "");
    let plain = String::from_utf8(studio.read("shot.usda")).unwrap();
    // In perspective, with the same square in view.
    let plain = plain.replace("token projection = \"orthographic\"", "float focalLength = 50");
    studio.write("shot.usda", plain.replace("float vert", "float horizontalApertureOffset = 10\nfloat vert"));
    look(&studio, "");
    assert_quarters(&studio, [GREEN, BLACK, WHITE, BLACK]);
    for (policy, covered) in [("expandAperture", 0.5), ("cropAperture", 1.0)] {
        let settings =
            format!("def RenderSettings \"S\" {{\nuniform token aspectRatioConformPolicy = \"{policy}\"\n}}");
        studio.write("shot.usda", format!("{plain}def Scope \"Render\" {{\n{settings}\n}}"));
        look(&studio, "--resolution 32x16");
        let lit = studio.exr("out.exr").concat().iter().filter(|pixel| pixel[..3].iter().any(|&it| it > 0.1)).count();
        assert_eq!(lit as f32 / 512.0, covered, "{policy}");
    }
}

#[test]
#[ignore = "needs USD"]
fn the_lens_is_as_wide_as_its_focal_length_over_its_f_stop() {
    // It is 1 across and focused half way, so an edge is blurred from -0.5 to 0.5.
    let camera = CAMERA.replace(
        "token projection = \"orthographic\"",
        "float focalLength = 50\nfloat fStop = 5\nfloat focusDistance = 2.5",
    );
    let half = SQUARE
        .replace("(1, -1, 0), (1, 1, 0)", "(0, -9, 0), (0, 9, 0)")
        .replace("(-1, -1, 0)", "(-9, -9, 0)")
        .replace("(-1, 1, 0)", "(-9, 9, 0)");
    let studio =
        stage(&format!("{camera}\n{GLOW}\ndef Mesh \"M\" ({BINDS}) {{ {half}rel material:binding = </Glow>\n}}"));
    look(&studio, "--samples 256");
    assert_shows(&studio, &[([-0.55, 0.0], WHITE), ([0.2, 0.0], [0.268; 3]), ([0.55, 0.0], BLACK)]);
}

#[test]
#[ignore = "needs USD"]
fn a_manifest_chooses_variants_and_masks_prims() {
    let paint = |name: &str, color: &str| format!("\"{name}\" {{\ncolor3f[] primvars:displayColor = [{color}]\n}}");
    let studio = glowing(&format!(
        "def Mesh \"Wall\" (\nvariants = {{\nstring paint = \"red\"\n}}\nprepend variantSets = \"paint\"\n) {{ {SQUARE}variantSet \"paint\" = {{\n{}\n{}\n}}\n}}\n\
         def Sphere \"Ball\" {{\ndouble radius = 0.3\n}}",
        paint("red", "(1, 0, 0)"),
        paint("blue", "(0, 0, 1)"),
    ));
    for (flags, wall, middle) in [
        ("", RED, WHITE),
        ("--set 'variants={set: paint, variant: blue}'", BLUE, WHITE),
        ("--set 'mask=[/World/Wall, /Camera]'", RED, RED),
    ] {
        look(&studio, flags);
        assert_shows(&studio, &[([0.7, 0.7], wall), ([0.0, 0.0], middle)]);
    }
    studio.run("check shot.usda --set 'variants={set: paint, variant: teal}'").exits(2).says("`blue`, `red`");
    studio.run("check scene.gltf --set mask=/World").exits(2).says("`mask` is for a USD stage");
}

#[test]
#[ignore = "needs Blender and USD"]
fn blenders_usd_of_a_shot_is_within_five_percent_of_its_blend() {
    let studio = Studio::new();
    run_kit(&studio, "stages", "still_life", &["shot.blend"]);
    let keys = "--resolution 64x64 --samples 128 --set filter=box --set max_bounces=6";
    for scene in ["blend", "usdc"] {
        studio.render(&format!("shot.{scene} {keys} --frames 1 -o {scene}.exr")).succeeds();
    }
    let tolerance = Tolerance { block: 8, median: 0.02, patch: 0.05 };
    assert_eq!(compare(&studio.exr("blend.exr"), &studio.exr("usdc.exr"), tolerance), Ok(()));
}
