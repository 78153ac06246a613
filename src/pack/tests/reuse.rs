//! What is packed again from one frame to the next, and that a pack renders alike in every build.

use std::sync::Arc;

use serde_json::json;

use crate::film::{Rect, SampleRange, Unit};
use crate::kernel::layout::*;
use crate::pack::{Pack, Packer};
use crate::scene::tests::{Folder, Gltf, PRIMITIVE, TRIANGLE};

/// Frame N shows the scene at N seconds.
fn packer_of(gltf: &Gltf) -> Packer {
    let folder = Folder::new();
    let job = folder.write("a.gltf", gltf.text()).job("scene: a.gltf\nfps: 1").unwrap();
    Packer::new(Arc::new(job.load_scene().unwrap()), &job)
}

/// Node 0 stands still, and node 1 is there to be animated.
fn two_triangles() -> Gltf {
    let morphing = Gltf::triangle().array(&format!("{PRIMITIVE}/targets/0/POSITION"), &TRIANGLE);
    morphing
        .set("/nodes/1", json!({"mesh": 0, "translation": [0, 0, 1]}))
        .set("/nodes/2/camera", 0)
        .set("/cameras/0/perspective/yfov", 1)
}

pub fn changed_slots(before: &Pack, after: &Pack) -> Vec<u32> {
    (0..SLOT_COUNT)
        .filter(|&slot| before.buffers[slot as usize].hash() != after.buffers[slot as usize].hash())
        .collect()
}

#[test]
fn only_what_changed_is_built_and_uploaded_again() {
    let placed = [SLOT_INSTANCE_NODES, SLOT_INSTANCES];
    let bent = [SLOT_NODES + DEFORMED_SET, SLOT_TRIANGLES + DEFORMED_SET, SLOT_INSTANCE_NODES, SLOT_INSTANCES];
    let colour = "/materials/0/pbrMetallicRoughness/baseColorFactor";
    for (name, gltf, changed) in [
        ("camera", two_triangles().animate("/nodes/2/translation", [0.0; 3], [1.0; 3]), &[][..]),
        ("colour", two_triangles().animate(colour, [1.0; 4], [0.5, 0.5, 0.5, 1.0]), &[SLOT_MATERIALS]),
        ("move", two_triangles().animate("/nodes/1/translation", [0.0; 3], [1.0; 3]), &placed),
        (
            "grow from nothing",
            two_triangles().animate("/nodes/1/scale", [0.0; 3], [1.0; 3]),
            &[SLOT_NODES + DEFORMED_SET, placed[0], placed[1]],
        ),
        ("morph from rest", two_triangles().animate("/nodes/1/weights", [0.0], [1.0]), &bent),
    ] {
        let packer = packer_of(&gltf);
        let (before, after) = (packer.pack(0).unwrap(), packer.pack(1).unwrap());
        assert_eq!(changed_slots(&before, &after), changed, "{name}");
        let address = |pack: &Pack| pack.buffers[SLOT_TRIANGLES as usize].bytes().as_ptr();
        assert_eq!(address(&before), address(&after), "{name}: the rigid meshes were built twice");

        let alone = packer_of(&gltf).pack(1).unwrap();
        assert_eq!((alone.frame, changed_slots(&alone, &after)), (after.frame, vec![]), "{name}");
    }
}

#[test]
fn the_lights_are_packed_again_only_when_one_changes() {
    let lamp = json!({"emissiveFactor": [1, 1, 1]});
    let mut gltf = Gltf::triangle().set("/materials/1", lamp).set("/nodes/1/mesh", 1);
    gltf = gltf.set("/meshes/1/primitives/0", json!({"attributes": {"POSITION": 0}, "material": 1}));
    let is_reused = |gltf: Gltf| {
        let packer = packer_of(&gltf);
        let [before, after] = [0, 1].map(|frame| packer.pack(frame).unwrap().buffers[SLOT_LIGHTS as usize].clone());
        assert!(!before.bytes().is_empty());
        before.bytes().as_ptr() == after.bytes().as_ptr()
    };
    assert!(is_reused(gltf.clone().animate("/nodes/0/translation", [0.0; 3], [1.0; 3])));
    assert!(!is_reused(gltf.clone().animate("/nodes/1/translation", [0.0; 3], [1.0; 3])));
    assert!(!is_reused(gltf.animate("/materials/1/emissiveFactor", [1.0; 3], [0.5; 3])));
}

#[test]
fn every_instruction_set_gives_the_same_sums() {
    let scene = concat!(env!("CARGO_MANIFEST_DIR"), "/jobs/still.glb");
    let keys = "resolution: [16, 12]\nenvironment: neutral\nlights: [{type: area, position: [1, 4, 2]}]";
    let job = Folder::new().job(&format!("scene: {scene:?}\n{keys}")).unwrap();
    let pack = Packer::new(Arc::new(job.load_scene().unwrap()), &job).pack(1).unwrap();
    let unit = Unit { rect: Rect { x: 0, y: 0, width: 16, height: 12 }, samples: SampleRange { start: 0, end: 8 } };
    let render = |scene: crate::kernel::host::HostScene| {
        let mut sums = vec![0; unit.rect.pixels() * SUM_WORDS as usize];
        scene.render(&scene.train(&|| ()), unit, 0, bytemuck::Zeroable::zeroed(), &mut sums);
        sums
    };
    let expected = render(pack.on_host());
    assert!(expected.iter().any(|&sum| sum > 0));
    assert!(pack.on_host().in_each_build().all(|scene| render(scene) == expected));
}
