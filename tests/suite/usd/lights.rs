//! UsdLux's lights, against closed forms.

use std::f32::consts::PI;

use super::harness::*;

/// A white Lambertian floor, of which the camera sees a speck round the origin.
fn floor() -> String {
    let camera = CAMERA.replace("= 20", "= 0.1").replace("0, 0, 5", "0, 0, 1.5");
    format!(
        r#"{camera}
def Mesh "Floor" ({BINDS}) {{ {SQUARE}
    rel material:binding = </White>
}}
def Material "White" {{
    token outputs:mtlx:surface.connect = </White/Surface.outputs:out>
    def Shader "Surface" {{
        uniform token info:id = "ND_surface"
        token inputs:bsdf.connect = </White/Diffuse.outputs:out>
        token outputs:out
    }}
    def Shader "Diffuse" {{
        uniform token info:id = "ND_oren_nayar_diffuse_bsdf"
        color3f inputs:color = (1, 1, 1)
        token outputs:out
    }}
}}"#
    )
}

/// Each light is there for one frame, with the luminance that it should give the floor.
#[track_caller]
fn assert_luminances(lights: &[(&str, String, f32)]) {
    let prim = |(frame, (kind, inside, _)): (usize, &(&str, String, f32))| {
        let (before, after) = (frame - 1, frame + 1);
        let api = if *kind == "Mesh" { "MeshLightAPI" } else { "ShapingAPI" };
        let schemas = if *kind == "Mesh" || inside.contains("shaping") {
            format!("prepend apiSchemas = [\"{api}\"]")
        } else {
            String::new()
        };
        let shown = format!(r#"{{{before}: "invisible", {frame}: "inherited", {after}: "invisible"}}"#);
        format!(
            "def {kind} \"Light{frame}\" ({schemas}) {{\n{}\ntoken visibility.timeSamples = {shown}\n}}\n",
            inside.replace("; ", "\n")
        )
    };
    let studio = stage(&((1..).zip(lights).map(prim).collect::<String>() + &floor()));
    studio.write(
        "ramp.ies",
        "IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 7 1 1 2 0 0 0\n1 1 0\n0 30 60 90 120 150 180\n0\n6 5 4 3 2 1 0\n",
    );
    studio
        .render(&format!("shot.usda --resolution 16x16 --samples 128 --frames 1-{} -o '#.exr'", lights.len()))
        .succeeds();
    for (frame, (kind, inside, expected)) in (1..).zip(lights) {
        let [red, green, blue] = mean(&studio, &format!("{frame}.exr"));
        let found = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
        assert!((found - expected).abs() <= 0.015 * expected, "{kind} with {inside} gives {found}, not {expected}");
    }
}

/// The share of the floor's view that a rectangle fills, whose middle is 2 above it.
fn form_factor(width: f32, height: f32) -> f32 {
    let term = |a: f32, b: f32| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
    2.0 / PI * (term(width / 4.0, height / 4.0) + term(height / 4.0, width / 4.0))
}

const NORMALIZED: &str = "bool inputs:normalize = 1";

#[test]
#[ignore = "needs USD"]
fn each_light_has_the_units_of_usdlux() {
    let above = |inputs: &str| format!("{inputs}; float inputs:intensity = 3; {}", moved(0.0, 0.0, 2.0));
    let placed = |operation: &str, value: &str| {
        let order = format!(r#"uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:{operation}"]"#);
        format!("double3 xformOp:translate = (0, 0, 2); float3 xformOp:{operation} = {value}; {order}")
    };
    let mesh = SQUARE.replace("0, 1, 2, 3", "3, 2, 1, 0") + "color3f[] primvars:displayColor = [(0, 0, 0)]\n";
    assert_luminances(&[
        ("SphereLight", above("float inputs:radius = 0.4"), 3.0 * 0.16 / 4.0),
        ("SphereLight", above(&format!("{NORMALIZED}; float inputs:exposure = 2")), 12.0 / (4.0 * PI * 4.0)),
        ("SphereLight", placed("scale", "(0.5, 0.5, 0.5)"), 0.0625 / 4.0),
        ("DiskLight", above("float inputs:radius = 1"), 3.0 / 5.0),
        ("DiskLight", above(&format!("float inputs:radius = 1; {NORMALIZED}")), 3.0 / 5.0 / PI),
        ("RectLight", above("float inputs:width = 3"), 3.0 * form_factor(3.0, 1.0)),
        ("RectLight", format!("{NORMALIZED}; {}", placed("scale", "(3, 2, 1)")), form_factor(3.0, 2.0) / 6.0),
        ("RectLight", placed("rotateXYZ", "(180, 0, 0)"), 0.0),
        ("CylinderLight", above("float inputs:radius = 0.4; float inputs:length = 24"), 3.0 * 0.4 / 2.0),
        (
            "CylinderLight",
            above(&format!("float inputs:radius = 0.4; float inputs:length = 24; {NORMALIZED}")),
            1.5 / (48.0 * PI),
        ),
        (
            "DistantLight",
            format!("float inputs:intensity = 3; {NORMALIZED}; {}", placed("rotateXYZ", "(60, 0, 0)")),
            1.5 / PI,
        ),
        ("DistantLight", above("float inputs:angle = 20"), 3.0 * 10_f32.to_radians().sin().powi(2)),
        ("DomeLight", above("color3f inputs:color = (0, 1, 0)"), 3.0 * 0.7152),
        ("DomeLight", above("bool inputs:enableColorTemperature = 1; float inputs:colorTemperature = 3000"), 3.0),
        ("Mesh", above(&mesh), 3.0 * form_factor(2.0, 2.0)),
        ("Mesh", above(&format!("{mesh}{NORMALIZED}")), 0.75 * form_factor(2.0, 2.0)),
    ]);
}

#[test]
#[ignore = "needs USD"]
fn cones_focus_profiles_and_links_shape_a_light() {
    // The floor is 30 degrees off its axis.
    let spot = |inputs: &str| {
        let order = r#"uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateX"]"#;
        let place = format!("double3 xformOp:translate = (0, 0, 2); float xformOp:rotateX = 30; {order}");
        format!("{inputs}; float inputs:radius = 0.01; float inputs:intensity = {}; {NORMALIZED}; {place}", 16.0 * PI)
    };
    let profile = |inputs: &str| spot(&format!("asset inputs:shaping:ies:file = @ramp.ies@; {inputs}"));
    assert_luminances(&[
        ("SphereLight", spot("float inputs:shaping:cone:angle = 35"), 1.0),
        ("SphereLight", spot("float inputs:shaping:cone:angle = 25"), 0.0),
        ("SphereLight", spot("float inputs:shaping:cone:angle = 40; float inputs:shaping:cone:softness = 0.5"), 0.5),
        ("SphereLight", spot("float inputs:shaping:focus = 2"), 0.75),
        ("SphereLight", profile(""), 5.0),
        ("SphereLight", profile("bool inputs:shaping:ies:normalize = 1"), 5.0 / 3.0),
        ("SphereLight", profile("float inputs:shaping:ies:angleScale = 0.5"), 4.0),
        ("SphereLight", spot("float inputs:diffuse = 0"), 0.0),
        ("SphereLight", spot("rel collection:lightLink:excludes = </Floor>"), 0.0),
        (
            "SphereLight",
            spot("uniform bool collection:lightLink:includeRoot = 0; rel collection:lightLink:includes = </Floor>"),
            1.0,
        ),
    ]);
}

#[test]
#[ignore = "needs USD"]
fn the_middle_of_a_domes_picture_is_towards_z() {
    let camera = "def Camera \"Camera\" {\nfloat verticalAperture = 20.955\nfloat focalLength = 10\nfloat xformOp:rotateY = 180\n\
        uniform token[] xformOpOrder = [\"xformOp:rotateY\"]\n}";
    let studio = stage(&format!("{camera}\ndef DomeLight \"Sky\" {{\nasset inputs:texture:file = @quarters.png@\n}}"));
    paint_quarters(&studio);
    studio.render("shot.usda --resolution 16x16 --samples 4 -o out.exr").succeeds();
    assert_quarters(&studio, [RED, GREEN, BLUE, WHITE]);
}
