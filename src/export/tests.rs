//! tests/samples/v1.tfscene is as version 1 was first written: four copies of a textured square, which drift. Never
//! make it again.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::error::Result;
use super::*;

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v1.tfscene")
}

fn files_of(folder: &Path) -> Vec<PathBuf> {
    let inside = |name| fs::read_dir(folder.join(name)).unwrap().map(|entry| entry.unwrap().path());
    inside("frames").chain(inside("packs")).chain([folder.join(Export::HEADER)]).collect()
}

fn copy_of_sample() -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in files_of(&sample()) {
        let to = copy.path().join(file.strip_prefix(sample()).unwrap());
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(file, to).unwrap();
    }
    copy
}

fn read_whole(frame: &Frame) -> Result<()> {
    frame.meshes.iter().try_for_each(|mesh| frame.read_mesh(mesh).map(drop))?;
    [&frame.instances, &frame.lamps].into_iter().try_for_each(|table| frame.read_instances(table).map(drop))
}

fn read_all(folder: &Path) -> Result<()> {
    let export = Export::open(folder)?;
    [1, 2].into_iter().try_for_each(|frame| read_whole(&export.frame(frame)?))
}

fn edit(path: &Path, change: impl FnOnce(&mut Value)) {
    let mut record = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    change(&mut record);
    fs::write(path, record.to_string()).unwrap();
}

#[test]
fn version_1_opens() {
    let export = Export::open(&sample()).unwrap();
    assert_eq!(export.frames().unwrap(), [1, 2]);
    assert_eq!(export.header.settings.scene.number("render.resolution_x"), Some(8.0));
    let frame = export.frame(2).unwrap();
    assert_eq!(export.summary(2).unwrap().hash, frame.hash);

    let mesh = frame.read_mesh(&frame.meshes[0]).unwrap();
    assert_eq!((mesh.positions[2], mesh.triangles.len()), (glam::vec3(1.0, 1.0, 0.0), 2));
    assert_eq!(mesh.attributes[0].values, [0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]);
    let copies = frame.read_instances(&frame.instances).unwrap();
    assert_eq!((copies.len(), copies[3].matrix.translation), (4, glam::vec3a(0.02, 1.0, 0.0)));
    assert_eq!(frame.objects[copies[3].parent.unwrap()].name, "field");
    assert_eq!(frame.motion.iter().map(|step| step.time).collect::<Vec<_>>(), [-0.25, 0.0, 0.25]);
    let pixels = frame.images[0].tiles[0].pixels.as_ref().unwrap();
    assert_eq!(frame.arrays.read::<[u8; 4]>(&pixels.values).unwrap(), [[0, 255, 0, 255]; 4]);
    assert_eq!(export.frame(1).unwrap().meshes[0].positions.hash, frame.meshes[0].positions.hash);
}

#[test]
fn a_file_that_is_cut_short_garbled_or_gone_is_named() {
    let copy = copy_of_sample();
    for file in files_of(copy.path()) {
        let whole = fs::read(&file).unwrap();
        let garbled: Vec<u8> = whole.iter().map(|byte| byte ^ 1).collect();
        for bytes in [&whole[..10], &garbled] {
            fs::write(&file, bytes).unwrap();
            let Error(message) = read_all(copy.path()).unwrap_err();
            assert!(message.contains(file.to_str().unwrap()) && message.contains("export again"), "{message}");
        }
        fs::remove_file(&file).unwrap();
        assert!(read_all(copy.path()).unwrap_err().0.contains(copy.path().to_str().unwrap()));
        fs::write(&file, whole).unwrap();
    }
    assert_eq!(read_all(copy.path()), Ok(()));
}

#[test]
fn a_later_version_a_vast_array_or_a_pack_elsewhere_is_refused() {
    type Change = fn(&mut Value);
    let changes: [(&str, Change, &str); 5] = [
        ("export.json", |header| header["version"] = json!(2), "upgrade tilefarm"),
        ("frames/1.json", |frame| frame["frame"] = json!(2), "not the record of frame 1"),
        ("frames/1.json", |frame| frame["sections"]["meshes"]["count"] = json!(1u64 << 60), "it ends before"),
        ("frames/1.json", |frame| frame["instances"]["count"] = json!(5), "where 5 by 1 U32 belong"),
        ("frames/1.json", |frame| frame["packs"]["../other"] = json!({}), "not the name of a pack"),
    ];
    for (file, change, expected) in changes {
        let copy = copy_of_sample();
        edit(&copy.path().join(file), change);
        let Error(message) = read_all(copy.path()).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_index_out_of_range_is_refused() {
    let frame = |[point, corner, mesh, prototype]: [u32; 4]| {
        let mut arrays = Arrays::default();
        let record = json!({
            "meshes": [{
                "hash": "",
                "positions": arrays.add(&[0.0f32; 9], Scalar::F32, 3),
                "corner_verts": arrays.add(&[0, 1, point], Scalar::U32, 1),
                "triangles": arrays.add(&[0, 1, corner], Scalar::U32, 3),
            }],
            "objects": [{}],
            "prototypes": [{"object": 0, "mesh": mesh}],
            "instances": {
                "count": 1,
                "prototype": arrays.add(&[prototype], Scalar::U32, 1),
                "matrix": arrays.add(&[0.0f32; 16], Scalar::F32, 16),
            },
        });
        read_whole(&Frame::from_json(record, arrays)?)
    };
    let sound = [2, 2, 0, 0];
    assert_eq!(frame(sound), Ok(()));
    for (place, kind) in ["point 3", "corner 3", "mesh 1", "prototype 1"].into_iter().enumerate() {
        let mut indices = sound;
        indices[place] += 1;
        assert!(frame(indices).unwrap_err().0.contains(kind), "{kind}");
    }
}
