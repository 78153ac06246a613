//! Finding the tiles of UDIM sets.

use super::images::{MAPPED_OBJ, exr_of};
use super::*;
use crate::scene::{Texels, Tiled};

fn tiles(scene: &StagedScene) -> Vec<(u32, Texels)> {
    match &*scene.at(0.0).images[0] {
        Tiled::Udim(tiles) => tiles.iter().map(|(index, tile)| (1001 + index, tile.texels.clone())).collect(),
        Tiled::Single(_) => panic!("it is not a set"),
    }
}

fn with_statements(statements: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.obj", MAPPED_OBJ).write("a.mtl", format!("newmtl a\n{statements}"));
    folder
}

#[test]
fn a_set_is_found_wherever_one_file_would_be() {
    for (written, place) in [
        ("skin.<UDIM>.png", "skin.#.png"),
        ("Maps\\SKIN_<udim>.PNG # ours", "maps/skin_#.png"),
        ("C:\\Their project\\maps\\<UDIM>.png", "maps/#.png"),
        ("/nowhere/at/all/skin.<UDIM>.png", "skin.#.png"),
        ("tiles/<UDIM>/skin.png", "tiles/#/skin.png"),
    ] {
        let folder = with_statements(&format!("map_Kd {written}"));
        for number in ["1001", "1012", "1000", "2048", "10011"] {
            folder.write(&place.replace('#', number), png(&[[7; 4]]));
        }
        let scene = folder.load("scene: a.obj").unwrap();
        assert_eq!(tiles(&scene).iter().map(|tile| tile.0).collect::<Vec<_>>(), [1001, 1012], "{written}");
        assert_eq!((scene.summary().dependencies.len(), warnings(&scene)), (4, vec![]), "{written}");
    }
}

#[test]
fn a_gltf_names_a_set_with_or_without_percent_signs() {
    for uri in ["a.<UDIM>.tx", "a.%3CUDIM%3E.tx"] {
        let gltf = Gltf::triangle().texture("/materials/0/emissiveTexture", b"").set("/images/0", json!({"uri": uri}));
        let folder = Folder::new();
        folder.write("a.1001.tx", png(&[[7; 4]])).write("a.1011.tx", exr_of(&[("Y", &[8.0, 9.0])], |_| ()));
        let scene = folder.write("a.gltf", gltf.text()).load("scene: a.gltf").unwrap();
        assert_eq!(tiles(&scene), [(1001, Texels::U8(vec![7; 4])), (1011, Texels::Float(vec![8.0, 9.0]))]);
    }
}

#[test]
fn a_tile_that_comes_changes_or_moves_changes_the_inputs() {
    let folder = with_statements("map_Kd <UDIM>.png");
    let inputs = |folder: &Folder| folder.load("scene: a.obj").unwrap().inputs();
    let mut seen = vec![inputs(folder.write("1001.png", png(&[[7; 4]])))];
    seen.push(inputs(folder.write("1002.png", png(&[[8; 4]]))));
    seen.push(inputs(folder.write("1002.png", png(&[[9; 4]]))));
    fs::rename(folder.0.path().join("1002.png"), folder.0.path().join("1003.png")).unwrap();
    seen.push(inputs(&folder));
    assert!((1..seen.len()).all(|later| !seen[..later].contains(&seen[later])));
}

#[test]
fn a_missing_set_is_refused_and_a_missing_tile_is_named() {
    let folder = with_statements("map_Kd skin.<UDIM>.png");
    assert_refused(folder.load("scene: a.obj"), &["a.mtl: line 2: skin.<UDIM>.png is missing"]);
    let scene = folder.write("skin.1002.png", png(&[[7; 4]])).load("scene: a.obj\nenvironment: neutral").unwrap();
    assert!(matches!(&scene.summary().notices[..], [Notice::Missing(text)] if text.contains("no file (1001)")));
    assert_refused(folder.write("skin.1003.png", "hello").load("scene: a.obj"), &["skin.1003.png: it is not a PNG"]);
}

#[test]
fn a_set_of_masks_cuts_out_a_set_of_colours_tile_by_tile() {
    let folder = with_statements("map_Kd color<UDIM>.png\nmap_d mask<UDIM>.png");
    folder.write("color1001.png", png(&[[1, 2, 3, 255]])).write("color1002.png", png(&[[4, 5, 6, 255]]));
    let scene = folder.write("mask1002.png", png(&[[9, 9, 9, 255]])).load("scene: a.obj").unwrap();
    assert_eq!(tiles(&scene), [(1001, Texels::U8(vec![1, 2, 3, 255])), (1002, Texels::U8(vec![4, 5, 6, 9]))]);
}
