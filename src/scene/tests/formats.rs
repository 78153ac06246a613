//! OBJ with MTL, PLY, STL and environment maps.

use glam::{Vec2, Vec4};

use super::*;
use crate::scene::{AlphaMode, Texels, Wrap};

pub(super) const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn an_obj_reads_the_same_however_it_was_written() {
    for text in [
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3",
        "\u{feff}# one\r\n\r\nv 0 0 0 1\r\n\tv  1e0\t0 0 # two\r\nv +0 1. .0\r\nf -3 -2 -1\r\n\x1a",
        "V 0 0 0\rV 1 0 0\rV 0 1 0\rF 1/1/1 2/2/2 \\\r 3/3/3\r",
        "v 9 9 9\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 1.#QNAN 0 0\nvn 0 0 1\ng\nusemtl (null)\ns off\nf 2//1 3//-1 4//1\n",
    ] {
        let scene = load_file("a.OBJ", text).unwrap();
        assert_eq!((triangles(&scene, 0.0), warnings(&scene)), (vec![TRIANGLE], vec![]), "{text}");
    }
}

#[test]
fn a_bad_obj_is_refused_with_its_line() {
    for (rest, cause) in [
        ("f 1 2 4", "a.obj: line 4: it refers to vertex 4, but 3 come before it"),
        ("f 0 1 2", "line 4: it refers to vertex 0"),
        ("f -4 1 2", "line 4: it refers to vertex -4"),
        ("\nv 0,5 0 0", "line 5: `0,5` is not a valid number here; write `.`"),
        ("v 1 2", "line 4: it has 2 numbers"),
        ("f 1 2 3\nf 1 2", "line 5: a face needs three corners"),
        ("l 1 2", "it has no faces"),
        ("mtllib gone.mtl\nusemtl a\nf 1 2 3", "a.obj: mtllib: gone.mtl is missing; put it there, or set"),
        (&format!("f{}", " 1".repeat(20_001)), "the limit is 20000"),
    ] {
        assert_refused(load_file("a.obj", format!("{CORNERS}{rest}")), &[cause]);
    }
}

#[test]
fn faces_are_flat_unless_they_share_a_smoothing_group() {
    let roof = |first, second| {
        let text = format!("v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\ns {first}\nf 1 2 3\ns {second}\nf 2 1 4");
        load_file("a.obj", text).unwrap().at(0.0).meshes.remove(0)
    };
    assert!(roof("off", "0").normals.is_empty());
    assert_near(roof("1", "1").normals[0], [0.0, 1.0, 0.0]);
    assert_near(roof("1", "2").normals[0] * 2_f32.sqrt(), [1.0, 1.0, 0.0]);
}

#[test]
fn objects_keep_their_names_and_vertices_their_colours() {
    let scene = load_file("a.obj", "v 0 0 0\nv 1 0 0 1 0.5 0\nv 0 1 0\nf 1 2 3\no Left arm\ng part\nf 3 2 1").unwrap();
    assert_eq!(scene.summary().names.objects, ["a", "Left arm"]);
    assert_eq!(scene.at(0.0).meshes[0].colors[0], Vec4::ONE);
    assert_near(scene.at(0.0).meshes[0].colors[1].truncate(), [1.0, 0.21404, 0.0]);
}

pub(super) const TEXTURED_OBJ: &str = "mtllib My Things.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n\
                                       usemtl Old oak\nf 1/1 2/2 3/3\nusemtl Leaf\ns 1\nf 1/1 2/2 3/3\n";
pub(super) const MTL: &str = "newmtl Old oak \nKd 0.1 0.2 0.3\nKs 0.25\nNs 250\nNi 1\nKe 1 2 3\n\
                              map_Kd -s 2 4 -o 0 0.5 0 -clamp on .\\Maps\\OAK wood.PNG\n\
                              map_bump -bm 3 maps/ramp.png\n\
                              NEWMTL Leaf\nkd 0.1 0.2 0.3\nTr 0.25\nPm 1\nmap_d maps/ramp.png\n";

pub(super) fn textured_folder() -> Folder {
    let folder = Folder::new();
    folder.write("a.obj", TEXTURED_OBJ).write("my things.mtl", MTL).write("maps/oak wood.png", png(&[[1, 2, 3, 255]]));
    folder.write("maps/ramp.png", png(&[0, 100, 200].map(|grey| [grey, grey, grey, 255]).repeat(30)));
    folder
}

#[test]
fn an_mtl_maps_onto_the_one_material() {
    let scene = textured_folder().load("scene: a.obj").unwrap();
    let [oak, leaf] = &scene.at(0.0).materials[..] else { panic!("not two materials") };
    assert_eq!((oak.base_color, oak.specular, oak.roughness, oak.ior), (Vec3::ONE, 0.5, 0.5, 1.5));
    assert_eq!((oak.emissive.z, oak.normal_scale), (3.0, 3.0));
    assert_eq!((leaf.base_color.z, leaf.alpha, leaf.alpha_mode, leaf.metallic), (0.3, 0.75, AlphaMode::Blend, 1.0));
    assert_eq!(warnings(&scene), [""; 0]);

    // The corner at vt 0 1 is scaled to 4 and moved to 4.5, counted from the image's bottom.
    let (wood, mesh) = (oak.base_color_texture.unwrap(), &scene.at(0.0).meshes[0]);
    let top = mesh.uvs[0][mesh.triangles[0][2] as usize];
    assert_eq!((wood.transform.matrix().transform_point2(top), wood.wrap[0]), (Vec2::new(0.0, -3.5), Wrap::Clamp));
    let second_texel = |texture: Option<crate::scene::Texture>| match bitmap(&scene, texture.unwrap().image).texels {
        Texels::U8(values) => values.as_chunks::<4>().0[1],
        _ => panic!("it grew beyond 8 bits"),
    };
    assert_eq!(second_texel(leaf.base_color_texture), [255, 255, 255, 100]);
    assert!(
        matches!(second_texel(oak.normal_texture), [0..120, 128, 240..=255, 255]),
        "a slope up to the right faces left"
    );
}

/// The triangle with its first corner orange, in a format whose numbers `bytes` puts in order.
pub(super) fn binary_ply(format: &str, ending: &str, order: fn(&mut [u8])) -> Vec<u8> {
    let header = format!(
        "ply\nformat {format} 1.0\ncomment end_header\nelement face 1\nproperty list uchar short vertex_indices\n\
         element edge 1\nproperty list int uchar unused\nelement vertex 3\nproperty double x\nproperty float y\n\
         property short z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
    );
    let mut fields: Vec<Vec<u8>> = vec![vec![3], vec![0, 0], vec![1, 0], vec![2, 0], vec![1, 0, 0, 0], vec![10]];
    for [x, y, _] in TRIANGLE {
        fields.extend([
            f64::from(x).to_le_bytes().into(),
            y.to_le_bytes().into(),
            vec![0, 0],
            vec![255],
            vec![128],
            vec![0],
        ]);
    }
    fields.iter_mut().for_each(|field| order(field));
    [header.replace('\n', ending).into_bytes(), fields.concat()].concat()
}

pub(super) const TEXT_PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
                                   property float z\nproperty float red\nproperty float green\nproperty float blue\n\
                                   element face 1\nproperty list uint8 int32 vertex_index\nend_header\n\
                                   0 0 0 1 0.50196 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2\n";

#[test]
fn a_ply_reads_the_same_in_every_encoding() {
    let strip = TEXT_PLY.replace("element face", "element tristrips").replace("3 0 1 2", "4 0 1 2 -1");
    for bytes in [
        TEXT_PLY.into(),
        format!("\u{feff}{}", TEXT_PLY.replace('\n', " \r\n\r\n")).into(),
        strip.into(),
        binary_ply("binary_little_endian", "\n", |_| ()),
        binary_ply("binary_big_endian", "\r\n", <[u8]>::reverse),
    ] {
        let scene = load_file("a.ply", bytes).unwrap();
        assert_eq!(triangles(&scene, 0.0), [TRIANGLE]);
        assert_near(scene.at(0.0).meshes[0].colors[0].truncate(), [1.0, 0.21586, 0.0]);
    }
}

#[test]
fn a_ply_can_have_a_texture_with_coordinates_on_its_faces() {
    let text = TEXT_PLY
        .replace("end_header", "property list uchar float texcoord\ncomment TextureFile My skin.png\nend_header");
    let folder = Folder::new();
    folder.write("a.ply", text.replace("3 0 1 2", "3 0 1 2 6 0 0 1 0 0 0.25")).write("My skin.png", png(&[[7; 4]]));
    let scene = folder.load("scene: a.ply").unwrap();
    assert_eq!((scene.at(0.0).images.len(), scene.at(0.0).meshes[0].uvs[0][2]), (1, Vec2::new(0.0, 0.75)));
}

#[test]
fn a_ply_whose_header_lies_is_refused() {
    for (from, to, cause) in [
        ("vertex 3", "vertex 4000000000000", "a.ply: vertex 3 of 4000000000000: the file is cut short"),
        ("face 1", "face 4000000000", "over the limit"),
        ("face 1", "face 0", "it has no faces"),
        ("property float blue\n", "", "vertex 0 of 3: it does not have the numbers that the header declares"),
        ("3 0 1 2", "3 0 1 2\n3 0 1 2", "it holds more than its header declares"),
        ("3 0 1 2", "3 0 1 3", "face 0 refers to vertex 3, but there are only 3"),
        ("3 0 1 2", "3 0 1 -2", "face 0 of 1: -2 is not the number of a vertex"),
        ("end_header", "element tristrips 1\nproperty list int int vertex_indices\nend_header", "several tables"),
        ("end_header", "element vertex 0\nend_header", "several tables"),
        ("float z", "quad z", "line 6: `quad` is not a PLY type"),
    ] {
        assert_refused(load_file("a.ply", TEXT_PLY.replace(from, to)), &[cause]);
    }
}

pub(super) const TEXT_STL: &str = "solid Hinge pin\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n\
                                   vertex 0 1 0\nendloop\nendfacet\nendsolid Hinge pin\n";

pub(super) fn binary_stl(count: u32) -> Vec<u8> {
    let header = format!("{:80}", "solid, says this binary file");
    [header.as_bytes(), &count.to_le_bytes(), &[0; 12], bytemuck::cast_slice(&TRIANGLE), &[0; 2]].concat()
}

#[test]
fn an_stl_reads_the_same_as_text_or_binary() {
    for bytes in [TEXT_STL.into(), TEXT_STL.to_uppercase().replace('\n', "\r\n").into(), binary_stl(1), binary_stl(0)] {
        assert_eq!(triangles(&load_file("a.stl", bytes).unwrap(), 0.0), [TRIANGLE]);
    }
    assert_eq!(load_file("a.stl", TEXT_STL.repeat(2)).unwrap().summary().names.objects, ["Hinge pin"; 2]);
    assert_refused(load_file("a.stl", binary_stl(2)), &["a.stl: the file is cut short: it declares 2 triangles"]);
    assert_refused(load_file("a.stl", binary_stl(u32::MAX)), &["cut short"]);
    assert_refused(load_file("a.stl", TEXT_STL.split("endsolid").next().unwrap()), &["no `endsolid`"]);
}

pub(super) fn sky(extension: &str, texels: [f32; 2]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    if extension == "exr" {
        use exr::prelude::{Image, SpecificChannels, WritableImage};
        let channels = SpecificChannels::rgb(|at: exr::math::Vec2<usize>| (texels[at.y()], 0.0_f32, 0.0_f32));
        Image::from_channels((1, 2), channels).write().non_parallel().to_buffered(&mut bytes).unwrap();
    } else {
        let pixels = texels.map(|red| image::Rgb([red, 0.0, 0.0]));
        image::codecs::hdr::HdrEncoder::new(&mut bytes).encode(&pixels, 1, 2).unwrap();
    }
    bytes.into_inner()
}

#[test]
fn an_environment_map_is_linear_from_the_top_and_holds_only_light() {
    let reds = |name: &str, bytes: Vec<u8>| {
        let folder = Folder::new();
        let keys = format!("scene: a.stl\nenvironment: {{file: {name}, intensity: 2, rotation: 180}}");
        let environment = folder.write("a.stl", TEXT_STL).write(name, bytes).load(&keys).unwrap().at(0.0).environment;
        assert_eq!((environment.color.x, environment.rotation), (2.0, std::f32::consts::PI));
        environment.map.unwrap().texels.iter().map(|texel| texel.x).collect::<Vec<_>>()
    };
    assert_eq!(reds("a.hdr", sky("hdr", [64.0, 0.5])), [64.0, 0.5]);
    assert_eq!(reds("a.hdr", [b"#?RGBE", &sky("hdr", [64.0, 0.5])[10..]].concat()), [64.0, 0.5]);
    assert_eq!(reds("a.exr", sky("exr", [64.0, 0.5])), [64.0, 0.5]);
    assert_eq!(reds("a.exr", sky("exr", [-1.0, f32::NAN])), [0.0, 0.0]);
    assert_eq!(reds("a.exr", sky("exr", [f32::INFINITY, 9.0])), [65504.0, 9.0]);
    assert_eq!(reds("a.exr", sky("exr", [f32::INFINITY, 1e6])), [1e6, 1e6]);
    assert_eq!(reds("a.png", png(&[[255; 4], [0; 4]])), [1.0, 0.0]);
}

#[test]
fn a_scene_lists_every_file_that_it_read() {
    let folder = textured_folder();
    let scene = folder.write("sky.hdr", sky("hdr", [1.0, 2.0])).load("scene: a.obj\nenvironment: sky.hdr").unwrap();
    let files: Vec<String> = scene.summary().dependencies.iter().map(|path| folder.shorten(path.display())).collect();
    assert_eq!(files, ["a.obj", "maps/oak wood.png", "maps/ramp.png", "my things.mtl", "sky.hdr"]);
}

#[test]
fn a_missing_texture_is_refused_unless_the_job_skips_it() {
    let (folder, skipping) = (textured_folder(), "scene: a.obj\nmissing_textures: skip");
    let whole = folder.load("scene: a.obj").unwrap();
    assert_eq!(folder.load(skipping).unwrap().inputs(), whole.inputs());
    fs::remove_file(folder.0.path().join("maps/oak wood.png")).unwrap();
    assert_refused(folder.load("scene: a.obj"), &["my things.mtl: line 7", "OAK wood.PNG is missing", "skip`"]);

    let scene = folder.load(skipping).unwrap();
    let oak = &scene.at(0.0).materials[0];
    assert!(oak.base_color_texture.is_none() && oak.normal_texture.is_some() && scene.inputs() != whole.inputs());
    assert!(matches!(warnings(&scene)[..], [only] if only.ends_with("OAK wood.PNG is missing, and is left out")));
}

#[test]
fn a_map_that_no_face_can_show_is_not_needed() {
    let folder = Folder::new();
    folder
        .write("a.mtl", ["a", "b", "unused"].map(|name| format!("newmtl {name}\nKd 0.25\nmap_Kd gone.png\n")).concat());
    let obj = format!("mtllib a.mtl\n{CORNERS}vt 0 0\nusemtl a\nf 1 2 3\nusemtl b\nf 3 2 1\n");
    let scene = folder.write("a.obj", &obj).load("scene: a.obj\nenvironment: neutral").unwrap();
    assert_eq!(scene.at(0.0).materials[0].base_color, Vec3::splat(0.25));
    assert!(
        matches!(&scene.summary().notices[..], [crate::scene::Notice::Info(only)] if only.ends_with("without their maps"))
    );
    assert_refused(
        folder.write("a.obj", obj + "f 1/1 2/1 3/1").load("scene: a.obj"),
        &["line 6", "gone.png is missing"],
    );
}

#[test]
fn a_missing_mtl_file_can_be_skipped_too() {
    let (folder, skipping) = (textured_folder(), "scene: a.obj\nmissing_textures: skip");
    let whole = folder.load(skipping).unwrap();
    fs::remove_file(folder.0.path().join("my things.mtl")).unwrap();
    let scene = folder.load(skipping).unwrap();
    assert_eq!(folder.shorten(warnings(&scene)[0]), "a.obj: mtllib: My Things.mtl is missing, and is left out");
    assert!(scene.at(0.0).images.is_empty() && scene.inputs() != whole.inputs());
}

#[test]
fn a_map_is_found_wherever_writers_mean_it() {
    for (written, place) in [
        ("a.png # the wood", "mtl/a.png"),
        ("take #2.png", "mtl/take #2.png"),
        ("maps/a.png", "maps/a.png"),
        ("..\\..\\Their project\\maps\\a.png", "mtl/maps/a.png"),
    ] {
        let folder = Folder::new();
        folder.write("a.obj", format!("mtllib mtl/a.mtl # ours\n{CORNERS}vt 0 0\nusemtl a\nf 1/1 2/1 3/1"));
        folder.write("mtl/a.mtl", format!("newmtl a\nmap_Kd {written}")).write(place, png(&[[7; 4]]));
        assert_eq!(folder.load("scene: a.obj").map(|scene| scene.at(0.0).images.len()), Ok(1), "{written}");
    }
}

#[test]
fn tf_makes_glass_in_a_pbr_file_only() {
    let transmission = |statements: &str| {
        let folder = Folder::new();
        folder.write("a.obj", format!("mtllib a.mtl\n{CORNERS}usemtl a\nf 1 2 3"));
        let scene = folder.write("a.mtl", format!("newmtl a\n{statements}")).load("scene: a.obj").unwrap();
        scene.at(0.0).materials[0].transmission
    };
    // The first is as Blender writes glass, and the second as Maya writes paint.
    assert_eq!(["illum 2\nPr 0\nTf 1 1 1", "illum 4\nTf 1 1 1"].map(transmission), [1.0, 0.0]);
}

#[test]
fn an_exr_sky_is_converted_from_its_own_primaries() {
    use exr::prelude::{Image, SpecificChannels, WritableImage};
    let texel = |points: [(f32, f32); 4], stored: [f32; 3]| {
        let mut image = Image::from_channels((1, 1), SpecificChannels::rgb(|_| <(f32, f32, f32)>::from(stored)));
        let [red, green, blue, white] = points.map(Into::into);
        image.attributes.chromaticities = Some(exr::meta::attribute::Chromaticities { red, green, blue, white });
        let mut bytes = std::io::Cursor::new(Vec::new());
        image.write().non_parallel().to_buffered(&mut bytes).unwrap();
        let folder = Folder::new();
        let scene =
            folder.write("a.stl", TEXT_STL).write("a.exr", bytes.get_ref()).load("scene: a.stl\nenvironment: a.exr");
        scene.map(|scene| scene.at(0.0).environment.map.unwrap().texels[0])
    };
    let aces_cg = [(0.713, 0.293), (0.165, 0.830), (0.128, 0.044), (0.32168, 0.33767)];
    assert_near(texel(aces_cg, [0.6131, 0.070_194, 0.020_616]).unwrap(), [1.0, 0.0, 0.0]);
    assert_near(texel(aces_cg, [2.0; 3]).unwrap(), [2.0; 3]);
    let rec_709 = [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06), (0.312_71, 0.329_02)];
    assert_eq!(texel(rec_709, [1.0, 2.0, 3.0]), Ok(Vec3::new(1.0, 2.0, 3.0)));
    assert_refused(texel([(0.0, 0.0); 4], [1.0; 3]), &["a.exr: its `chromaticities` are not"]);
}

#[test]
fn a_missing_file_of_an_mtllib_list_drops_no_other() {
    for (list, missing, is_revised) in [
        ("gone.mtl a.mtl", Some("gone.mtl"), true),
        ("a.mtl gone.mtl", Some("gone.mtl"), false),
        ("long gone.MTL My a.mtl # ours", Some("long gone.MTL"), true),
        ("\"a.mtl\" \"My a.mtl\"", None, true),
        ("plain a.mtl", None, false),
    ] {
        let folder = Folder::new();
        folder.write("a.mtl", "newmtl a\nKd 0.25").write("My a.mtl", "newmtl a\nKd 0.25").write("plain", "");
        folder.write("a.obj", format!("mtllib {list}\n{CORNERS}usemtl a\nf 1 2 3"));
        let scene = folder.load("scene: a.obj\nmissing_textures: skip").unwrap();
        assert_eq!(scene.at(0.0).materials[0].base_color, Vec3::splat(0.25), "{list}");
        assert_eq!(!scene.summary().import_features.is_empty(), is_revised, "{list}");
        match missing {
            Some(name) => assert_refused(folder.load("scene: a.obj"), &[&format!("mtllib: {name} is missing")]),
            None => assert_eq!(warnings(&scene), [""; 0], "{list}"),
        }
    }
}
