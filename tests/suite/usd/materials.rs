//! UsdPreviewSurface and MaterialX, on stages and on scenes of other formats.

use super::harness::*;
use crate::support::{Running, Studio};

fn materialx(version: &str, nodes: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\n<materialx version=\"{version}\" colorspace=\"lin_rec709\">\n{nodes}\n</materialx>"
    )
}

/// The material `Quarters`, which emits quarters.png.
fn quarters() -> String {
    materialx(
        "1.38",
        r#"<image name="picture" type="color3"><input name="file" type="filename" value="quarters.png" colorspace="srgb_texture"/></image>
        <standard_surface name="shader" type="surfaceshader">
            <input name="base" type="float" value="0"/><input name="specular" type="float" value="0"/>
            <input name="emission" type="float" value="1"/><input name="emission_color" type="color3" nodename="picture"/>
        </standard_surface>
        <surfacematerial name="Quarters" type="material"><input name="surfaceshader" type="surfaceshader" nodename="shader"/></surfacematerial>"#,
    )
}

/// A square that emits a texture through UsdPreviewSurface.
pub fn preview(texture: &str, transform: &str) -> Studio {
    let studio = stage(&format!(
        r#"{CAMERA}
def Mesh "Square" ({BINDS}) {{ {SQUARE}
    rel material:binding = </Look>
}}
def Material "Look" {{
    token outputs:surface.connect = </Look/Surface.outputs:surface>
    def Shader "Surface" {{
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:emissiveColor.connect = </Look/Texture.outputs:rgb>
        token outputs:surface
    }}
    def Shader "Texture" {{
        uniform token info:id = "UsdUVTexture"
        {texture}
        float2 inputs:st.connect = </Look/Transform.outputs:result>
        float3 outputs:rgb
    }}
    def Shader "Transform" {{
        uniform token info:id = "UsdTransform2d"
        float2 inputs:in.connect = </Look/Reader.outputs:result>
        {transform}
        float2 outputs:result
    }}
    def Shader "Reader" {{
        uniform token info:id = "UsdPrimvarReader_float2"
        string inputs:varname = "st"
        float2 outputs:result
    }}
}}"#
    ));
    paint_quarters(&studio);
    studio
}

pub const QUARTERS: &str = "asset inputs:file = @quarters.png@";

#[test]
#[ignore = "needs USD"]
fn a_preview_texture_is_upright_and_turns_anticlockwise() {
    let repeated = format!("{QUARTERS}\ntoken inputs:wrapS = \"repeat\"\ntoken inputs:wrapT = \"repeat\"");
    for (texture, transform, expected) in [
        (QUARTERS, "", [RED, GREEN, BLUE, WHITE]),
        (QUARTERS, "float2 inputs:translation = (0.5, 0)", [GREEN, BLACK, WHITE, BLACK]),
        (&repeated, "float inputs:rotation = 90", [BLUE, RED, WHITE, GREEN]),
    ] {
        let studio = preview(texture, transform);
        look(&studio, "");
        assert_quarters(&studio, expected);
    }
}

#[test]
#[ignore = "needs USD"]
fn udim_tiles_are_found_and_only_colours_of_eight_bits_are_taken_for_srgb() {
    let studio = preview("asset inputs:file = @tile.<UDIM>.png@", "float2 inputs:scale = (2, 2)");
    image::RgbImage::from_pixel(2, 2, [128; 3].into()).save(studio.path("tile.1001.png")).unwrap();
    image::GrayImage::from_pixel(2, 2, [128].into()).save(studio.path("tile.1012.png")).unwrap();
    look(&studio, "");
    assert_shows(&studio, &[([-0.5, -0.5], [0.216; 3]), ([0.5, 0.5], [0.502; 3])]);
}

#[test]
#[ignore = "needs USD"]
fn white_models_keep_the_light_of_a_furnace() {
    let input =
        |(name, kind, value): &(&str, &str, &str)| format!(r#"<input name="{name}" type="{kind}" value="{value}"/>"#);
    let white = ("base_color", "color3", "1, 1, 1");
    for (model, inputs) in [
        ("standard_surface", &[white, ("base", "float", "1"), ("coat", "float", "1")][..]),
        ("standard_surface", &[("transmission", "float", "1"), ("specular_roughness", "float", "0.3")]),
        ("standard_surface", &[("subsurface", "float", "1"), ("coat", "float", "1"), ("specular_IOR", "float", "2")]),
        ("open_pbr_surface", &[white, ("fuzz_weight", "float", "1")]),
        ("open_pbr_surface", &[white, ("base_metalness", "float", "1"), ("specular_roughness", "float", "0.7")]),
        ("gltf_pbr", &[("metallic", "float", "0"), ("transmission", "float", "0.5"), ("roughness", "float", "0")]),
    ] {
        let (studio, inputs) = (Studio::new(), inputs.iter().map(input).collect::<String>());
        studio.write(
            "ball.mtlx",
            materialx("1.39", &format!(r#"<{model} name="M" type="surfaceshader">{inputs}</{model}>"#)),
        );
        let keys =
            "--set 'environment={color: [1, 1, 1]}' --set max_bounces=64 --set 'camera={position: [0, 0, 4], fov: 20}'";
        studio.render(&format!("ball.mtlx --resolution 16x16 --samples 64 {keys} -o out.exr")).succeeds();
        let found = mean(&studio, "out.exr");
        assert!(found.iter().all(|it| (it - 1.0).abs() < 0.02), "{model} with {inputs} gives {found:?}");
    }
}

#[test]
#[ignore = "needs USD"]
fn bindings_go_by_subset_collection_and_strength() {
    let square = |name: &str, x: f32, y: f32, inside: &str| {
        let small = SQUARE.replace("1, -1, 0", "0.5, -0.5, 0").replace("1, 1, 0", "0.5, 0.5, 0");
        format!("def Mesh \"{name}\" ({BINDS}) {{ {small}{}\n{inside}\n}}", moved(x, y, 0.0))
    };
    let colored = |name: &str, color: &str| GLOW.replace("Glow", name).replace("(1, 1, 1)", color);
    let subset = format!("def GeomSubset \"S\" ({BINDS}) {{\nint[] indices = [0]\nrel material:binding = </Blue>\n}}");
    let studio = stage(&format!(
        r#"{CAMERA}
{}
def Xform "Strong" ({BINDS}) {{
    rel material:binding = </Red> (bindMaterialAs = "strongerThanDescendants")
    {}
}}
def Xform "Group" (prepend apiSchemas = ["MaterialBindingAPI", "CollectionAPI:some"]) {{
    rel collection:some:includes = </Group/B>
    rel material:binding:collection:some = [</Group.collection:some>, </Green>]
    {}
}}"#,
        [colored("Red", "(1, 0, 0)"), colored("Green", "(0, 1, 0)"), colored("Blue", "(0, 0, 1)"), GLOW.into()]
            .join("\n"),
        square("A", -0.5, 0.5, "rel material:binding = </Blue>"),
        [
            square("B", 0.5, 0.5, ""),
            square("C", -0.5, -0.5, &format!("rel material:binding = </Red>\n{subset}")),
            square("D", 0.5, -0.5, "rel material:binding:preview = </Red>\nrel material:binding:full = </Glow>"),
        ]
        .join("\n"),
    ));
    look(&studio, "");
    assert_quarters(&studio, [RED, GREEN, BLUE, WHITE]);
}

#[test]
#[ignore = "needs USD"]
fn a_referenced_file_is_read_and_a_manifest_changes_its_inputs() {
    let bound = "rel material:binding = </Looks/Materials/Quarters>";
    let studio = stage(&format!(
        "{CAMERA}\ndef \"Looks\" (references = @look.mtlx@</MaterialX>) {{}}\ndef Mesh \"M\" ({BINDS}) {{ {SQUARE}{bound}\n}}"
    ));
    studio.write("look.mtlx", quarters());
    paint_quarters(&studio);
    look(&studio, "");
    assert_quarters(&studio, [RED, GREEN, BLUE, WHITE]);
    look(&studio, "--set 'materials={name: \"*/Quarters\", emission: [0, 1, 0]}'");
    assert_quarters(&studio, [GREEN; 4]);
}

#[test]
#[ignore = "needs USD"]
fn a_materialx_file_or_its_export_dresses_a_scene_of_any_format() {
    let studio = glowing(&format!("def Mesh \"M\" {{ {SQUARE} }}"));
    studio.write("look.mtlx", quarters());
    studio.write(
        "square.obj",
        "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n",
    );
    paint_quarters(&studio);
    let job = |scene: &str, look: &str| {
        let camera = "camera: {position: [0, 0, 10], fov: 11.4}";
        studio.write(
            "job.yaml",
            format!("scene: {scene}\n{camera}\nmaterials: {{name: '*', materialx: {look}}}\noutput: out.exr"),
        );
        studio.render_command(&format!("job.yaml {SMALL}"))
    };
    studio.run("export look.mtlx --to look.tfscene").succeeds();
    for scene in ["shot.usda", "square.obj"] {
        Running::start(&mut job(scene, "look.mtlx")).finish().succeeds();
        assert_quarters(&studio, [RED, GREEN, BLUE, WHITE]);
    }
    let bare = |look| Running::start(job("square.obj", look).env("TILEFARM_USD", "/nowhere")).finish();
    bare("look.mtlx").exits(69).says("tilefarm fetch usd");
    assert!(bare("look.tfscene").succeeds().events("frame_finished").is_empty());
    Running::start(&mut job("square.obj", "{file: look.mtlx, material: Quartets}")).finish().exits(2).says("Quarters");

    image::RgbImage::from_pixel(2, 2, [0, 0, 255].into()).save(studio.path("quarters.png")).unwrap();
    Running::start(&mut job("square.obj", "look.mtlx")).finish().succeeds();
    assert_quarters(&studio, [BLUE; 4]);
    std::fs::remove_file(studio.path("quarters.png")).unwrap();
    Running::start(&mut job("square.obj", "look.mtlx")).finish().exits(2).says("quarters.png");
}

#[test]
#[ignore = "needs USD"]
fn a_renderers_own_shader_or_procedural_is_named() {
    let own = GLOW.replace("mtlx:surface", "ri:surface").replace("ND_surface_unlit", "PxrSurface");
    let bound = "rel material:binding = </Glow>";
    let studio =
        stage(&format!("{own}\ndef Cube \"C\" ({BINDS}) {{\n{bound}\n}}\ndef GenerativeProcedural \"Fur\" {{}}"));
    studio.run("check shot.usda").succeeds().says("PxrSurface").says("</Fur>");
    studio.run("check shot.usda --set unsupported=error").exits(2);
}

#[test]
#[ignore = "needs USD"]
fn houdinis_context_and_a_material_node_lead_to_the_shader() {
    let terminal = "token outputs:mtlx:surface.connect = </Glow/Unlit.outputs:out>";
    let wrapped = "token outputs:kma:surface.connect = </Glow/Both.outputs:out>\ndef Shader \"Both\" {\n\
        uniform token info:id = \"ND_surfacematerial\"\ntoken inputs:surfaceshader.connect = </Glow/Unlit.outputs:out>\ntoken outputs:out\n}";
    let square = format!("def Mesh \"M\" ({BINDS}) {{ {SQUARE}rel material:binding = </Glow>\n}}");
    let studio = stage(&format!("{CAMERA}\n{}\n{square}", GLOW.replace(terminal, wrapped)));
    look(&studio, "--set unsupported=error");
    assert_quarters(&studio, [WHITE; 4]);
    stage(&format!("{}\n{square}", GLOW.replace("\"Unlit\"", "\"Gone\"")))
        .run("check shot.usda")
        .says("which is not there");
}
