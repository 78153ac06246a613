//! Packing about the camera.

use std::sync::Arc;

use glam::Vec3;
use serde_json::json;

use super::reuse::changed_slots;
use crate::kernel::layout::*;
use crate::pack::{Pack, Packer};
use crate::scene::tests::{Folder, Gltf};

/// Two triangles so far apart, and a camera that goes from the first to the second in `frames`.
fn flight(length: f32, frames: u32) -> impl Fn() -> Packer {
    let gltf = Gltf::triangle()
        .set("/nodes/1", json!({"mesh": 0, "translation": [length, 0, 0]}))
        .set("/nodes/2/camera", 0)
        .set("/cameras/0/perspective/yfov", 1)
        .animate("/nodes/2/translation", [0.0, 0.0, 3.0], [length, 0.0, 3.0]);
    move || {
        let folder = Folder::new();
        let keys = format!("scene: {{file: a.gltf, position: [5000000.1, 0, 0]}}\nfps: {}\nguiding: false", frames / 2);
        let job = folder.write("a.gltf", gltf.text()).job(&keys).unwrap();
        Packer::new(Arc::new(job.load_scene().unwrap()), &job)
    }
}

#[test]
fn a_moving_camera_seldom_moves_the_origin_and_never_strays_from_it() {
    for (length, frames, most_rebuilt, farthest) in [(900.0, 40, 0, 500.0), (6e3, 400, 6, 513.0), (2e6, 200, 3, 6e5)] {
        let (fresh, packer) = (flight(length, frames), flight(length, frames)());
        let packs: Vec<Pack> = (0..=frames).map(|frame| packer.pack(frame.into()).unwrap()).collect();
        let rebuilt = packs.windows(2).filter(|pair| changed_slots(&pair[0], &pair[1]).contains(&SLOT_TRIANGLES));
        assert!(rebuilt.count() <= most_rebuilt, "{length}");
        assert!(packs.iter().all(|pack| Vec3::from(pack.frame.camera.position).length() < farthest), "{length}");
        let (alone, last) = (fresh().pack(frames.into()).unwrap(), &packs[frames as usize]);
        assert_eq!((alone.frame, changed_slots(&alone, last)), (last.frame, vec![]), "{length}");
    }
}

#[test]
fn a_distant_view_of_the_origin_keeps_that_origin() {
    let folder = Folder::new();
    folder.write("a.gltf", Gltf::triangle().text());
    folder.write("plain.obj", "v -9000 0 9000\nv 9000 0 9000\nv 0 0 -9000\nf 1 2 3\n");
    for camera in ["{position: [0, 9000, 9000], fov: 0.01}", "{position: [0, 9000, 9000]}", "{position: [0, 1, 9]}"] {
        let job = folder.job(&format!("scene: [a.gltf, plain.obj]\ncamera: {camera}")).unwrap();
        assert!(!job.load_scene().unwrap().summary().is_far, "{camera}");
    }
}
