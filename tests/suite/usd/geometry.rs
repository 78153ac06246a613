//! Prims and their primvars, as the camera sees them and as the library computes them.

use super::harness::*;
use crate::support::Studio;

#[test]
#[ignore = "needs USD"]
fn points_and_transforms_are_the_librarys_at_fractional_times() {
    let studio = Studio::new();
    run_python(&studio, "write_motion");
    studio.run("export motion.usda --to motion.tfscene --frames 2-3").succeeds();
    run_python(&studio, "check_motion");
}

/// Four faces, in reading order.
const GRID: &str = r#"
    int[] faceVertexCounts = [4, 4, 4, 4]
    int[] faceVertexIndices = [3, 4, 7, 6, 4, 5, 8, 7, 0, 1, 4, 3, 1, 2, 5, 4]
    point3f[] points = [(-1, -1, 0), (0, -1, 0), (1, -1, 0), (-1, 0, 0), (0, 0, 0), (1, 0, 0), (-1, 1, 0), (0, 1, 0), (1, 1, 0)]
    color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0), (0, 0, 1)] (interpolation = "uniform")
    int[] primvars:displayColor:indices = [2, 0, 0, 1]
    int[] holeIndices = [1]
"#;

#[test]
#[ignore = "needs USD"]
fn holes_and_indexed_primvars_hold_at_every_level_of_subdivision() {
    let studio = glowing(&format!("def Mesh \"Grid\" {{ {GRID} uniform token orientation = \"leftHanded\"\n}}"));
    for level in [0, 2] {
        look(&studio, &format!("--set subdivision_level={level}"));
        assert_quarters(&studio, [BLUE, BLACK, RED, GREEN]);
    }
}

#[test]
#[ignore = "needs USD"]
fn a_cube_shrinks_as_it_is_subdivided_unless_it_is_creased() {
    let cube = r#"def Mesh "Cube" {
        int[] faceVertexCounts = [4, 4, 4, 4, 4, 4]
        int[] faceVertexIndices = [0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6]
        point3f[] points = [(-1, -1, -1), (1, -1, -1), (-1, 1, -1), (1, 1, -1), (-1, -1, 1), (1, -1, 1), (-1, 1, 1), (1, 1, 1)]
        int[] creaseLengths = [5, 5, 2, 2, 2, 2]
        int[] creaseIndices = [0, 1, 3, 2, 0, 4, 5, 7, 6, 4, 0, 4, 1, 5, 2, 6, 3, 7]
        float[] creaseSharpnesses.timeSamples = {1: [0, 0, 0, 0, 0, 0], 2: [10, 10, 10, 10, 10, 10]}
    }"#;
    let studio = glowing(cube);
    // The outline of the limit surface is between 0.84 and 0.86 from its middle.
    for (flags, covered) in [("--frames 1", 0.567), ("--frames 2", 1.0), ("--frames 1 --set subdivision_level=0", 1.0)]
    {
        look(&studio, flags);
        let found = mean(&studio, "out.exr")[0];
        assert!((found - covered).abs() < 0.02, "{flags}: {found}");
    }
}

#[test]
#[ignore = "needs USD"]
fn a_concave_face_is_not_filled_in() {
    let studio = glowing(
        r#"def Mesh "Corner" {
        int[] faceVertexCounts = [6]
        int[] faceVertexIndices = [0, 1, 2, 3, 4, 5]
        point3f[] points = [(1, 0, 0), (0, 0, 0), (0, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]
        uniform token subdivisionScheme = "none"
    }"#,
    );
    look(&studio, "");
    assert!((mean(&studio, "out.exr")[0] - 0.75).abs() < 0.01);
}

#[test]
#[ignore = "needs USD"]
fn instances_take_their_primvars_purpose_and_visibility() {
    let ball = |name: &str, inside: &str| format!("def Sphere \"{name}\" {{\ndouble radius = 0.3\n{inside}\n}}");
    let studio = glowing(&format!(
        r#"def PointInstancer "Scatter" {{
            point3f[] positions = [(-0.55, 0.55, 0), (0.55, 0.55, 0), (0, 0, 0)]
            int[] protoIndices = [0, 0, 0]
            int64[] invisibleIds = [2]
            color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0), (1, 1, 1)] (interpolation = "vertex")
            rel prototypes = </World/Scatter/Ball>
            {}
        }}
        class Xform "Asset" {{
            {}
        }}
        def Xform "Native" (instanceable = true; references = </World/Asset>) {{
            color3f[] primvars:displayColor = [(0, 0, 1)]
            {}
        }}
        {}"#,
        ball("Ball", ""),
        ball("Ball", ""),
        moved(-0.55, -0.55, 0.0),
        ball("Proxy", &format!("uniform token purpose = \"proxy\"\n{}", moved(0.55, -0.55, 0.0))),
    ));
    look(&studio, "");
    assert_quarters(&studio, [RED, GREEN, BLUE, BLACK]);
    assert_shows(&studio, &[([0.0, 0.0], BLACK)]);
}

#[test]
#[ignore = "needs USD"]
fn curves_points_and_shapes_cover_their_areas() {
    let pi = std::f32::consts::PI;
    for (prim, area) in [
        ("Points \"P\" {\npoint3f[] points = [(0, 0, 0)]\nfloat[] widths = [1]", pi / 4.0),
        (
            "BasisCurves \"C\" {\nuniform token basis = \"bezier\"\nint[] curveVertexCounts = [4]\nfloat[] widths = [0.5]\n\
            point3f[] points = [(-2, 0, 0), (-1, 0, 0), (1, 0, 0), (2, 0, 0)]",
            1.0,
        ),
        ("Capsule \"C\" {\nuniform token axis = \"X\"\ndouble radius = 0.25", 0.5 + pi / 16.0),
        ("Cone \"C\" {\nuniform token axis = \"Y\"", 2.0),
    ] {
        let studio = glowing(&format!("def {prim}\n}}"));
        look(&studio, "");
        let found = 4.0 * mean(&studio, "out.exr")[0];
        assert!((found - area).abs() < 0.03, "{prim}: {found}");
    }
}

#[test]
#[ignore = "needs USD"]
fn velocities_blur_over_the_cameras_own_shutter() {
    // Its right edge goes from -0.25 to 0.75.
    let camera = CAMERA.replace("float vert", "double shutter:open = -0.125\ndouble shutter:close = 0.375\nfloat vert");
    let square = SQUARE.replace("(1, -1, 0), (1, 1, 0)", "(0, -1, 0), (0, 1, 0)").replace("(-1, ", "(-9, ");
    let speeds = "vector3f[] velocities = [(48, 0, 0), (48, 0, 0), (48, 0, 0), (48, 0, 0)]";
    let studio = stage(&format!(
        "{camera}\n{GLOW}\ndef Mesh \"M\" ({BINDS}) {{ {square}{speeds}\nrel material:binding = </Glow>\n}}"
    ));
    look(&studio, "--samples 256");
    assert_shows(&studio, &[([-0.3, 0.0], WHITE), ([0.1, 0.0], [0.6875; 3]), ([0.8, 0.0], BLACK)]);
}
