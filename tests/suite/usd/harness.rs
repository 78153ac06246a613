//! Stages as text, and what is read off their pictures.

use std::path::{Path, PathBuf};

use crate::support::{Run, Running, Studio};

/// It looks down -Z at the square from -1 to 1.
pub const CAMERA: &str = r#"def Camera "Camera" {
    token projection = "orthographic"
    float horizontalAperture = 20
    float verticalAperture = 20
    double3 xformOp:translate = (0, 0, 5)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}"#;

/// The inside of a mesh that fills that square, and faces the camera.
pub const SQUARE: &str = r#"
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    point3f[] points = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
    texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")
    uniform token subdivisionScheme = "none"
"#;

/// The material `/Glow`, which emits the display colour of whatever it is bound to.
pub const GLOW: &str = r#"def Material "Glow" {
    token outputs:mtlx:surface.connect = </Glow/Unlit.outputs:out>
    def Shader "Unlit" {
        uniform token info:id = "ND_surface_unlit"
        color3f inputs:emission_color.connect = </Glow/Color.outputs:out>
        token outputs:out
    }
    def Shader "Color" {
        uniform token info:id = "ND_geompropvalue_color3"
        string inputs:geomprop = "displayColor"
        color3f inputs:default = (1, 1, 1)
        color3f outputs:out
    }
}"#;

pub const RED: [f32; 3] = [1.0, 0.0, 0.0];
pub const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
pub const BLUE: [f32; 3] = [0.0, 0.0, 1.0];
pub const WHITE: [f32; 3] = [1.0; 3];
pub const BLACK: [f32; 3] = [0.0; 3];

/// For a picture of 16 by 16 pixels, under no sky.
pub const SMALL: &str = "--resolution 16x16 --samples 16 --set filter=box --set 'environment={color: [0, 0, 0]}'";

pub fn python() -> PathBuf {
    std::env::var_os("TILEFARM_USD").expect("set TILEFARM_USD to a Python that has pxr and MaterialX").into()
}

/// Runs a function of tests/usd/stages.py in the studio's folder.
#[track_caller]
pub fn run_python(studio: &Studio, name: &str) {
    let mut command = studio.program(python());
    command.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/usd/stages.py")).arg(name);
    Running::start(&mut command).finish().succeeds();
}

/// A studio with `shot.usda`.
pub fn stage(prims: &str) -> Studio {
    let studio = Studio::new();
    studio.write("shot.usda", format!("#usda 1.0\n{prims}\n"));
    studio
}

/// Under the camera, with `/Glow` bound to all.
pub fn glowing(prims: &str) -> Studio {
    stage(&format!("{CAMERA}\n{GLOW}\ndef Xform \"World\" ({BINDS}) {{\nrel material:binding = </Glow>\n{prims}\n}}"))
}

pub const BINDS: &str = r#"prepend apiSchemas = ["MaterialBindingAPI"]"#;

pub fn moved(x: f32, y: f32, z: f32) -> String {
    format!("double3 xformOp:translate = ({x}, {y}, {z})\nuniform token[] xformOpOrder = [\"xformOp:translate\"]")
}

/// Renders `shot.usda` small, to `out.exr`.
#[track_caller]
pub fn look(studio: &Studio, flags: &str) -> Run {
    studio.render(&format!("shot.usda {SMALL} -o out.exr {flags}")).succeeds()
}

pub fn mean(studio: &Studio, name: &str) -> [f32; 3] {
    let pixels = studio.exr(name).concat();
    std::array::from_fn(|channel| pixels.iter().map(|pixel| pixel[channel]).sum::<f32>() / pixels.len() as f32)
}

/// Each place is in the camera's square, with Y up.
#[track_caller]
pub fn assert_shows(studio: &Studio, expected: &[([f32; 2], [f32; 3])]) {
    let rows = studio.exr("out.exr");
    for &([x, y], color) in expected {
        let pixel =
            rows[((1.0 - y) / 2.0 * rows.len() as f32) as usize][((x + 1.0) / 2.0 * rows[0].len() as f32) as usize];
        assert!((0..3).all(|it| (pixel[it] - color[it]).abs() < 0.03), "at {x}, {y} there is {pixel:?}, not {color:?}");
    }
}

/// The middles of its quarters, in reading order.
#[track_caller]
pub fn assert_quarters(studio: &Studio, colors: [[f32; 3]; 4]) {
    let places = [[-0.55, 0.55], [0.55, 0.55], [-0.55, -0.55], [0.55, -0.55]];
    assert_shows(studio, &places.into_iter().zip(colors).collect::<Vec<_>>());
}

/// Writes `quarters.png`, which is red, green, blue and white in reading order.
pub fn paint_quarters(studio: &Studio) {
    let texel =
        |x: u32, y: u32| [RED, GREEN, BLUE, WHITE][(y / 8 * 2 + x / 8) as usize].map(|it| it as u8 * 255).into();
    image::RgbImage::from_fn(16, 16, texel).save(studio.path("quarters.png")).unwrap();
}
