//! What is converted and packed again from one frame of an export to the next.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use serde_json::json;

use super::{Draft, SQUARE, stage};
use crate::export::Scalar;
use crate::kernel::layout::*;
use crate::pack::{Pack, Packer};

/// A splash whose topology changes and a spark that comes and goes, listed before a floor, a wall and a mover.
fn shot(frame: i32) -> Draft {
    let rim = (0..3 + frame).map(|point| Vec3::new(point as f32, (point * point) as f32, frame as f32));
    let mut draft = Draft::new();
    if frame % 2 == 0 {
        draft = draft.object("Spark", &SQUARE[..3], Affine3A::IDENTITY, json!({"materials": [1], "changes": true}));
    }
    let moved = Affine3A::from_translation(Vec3::Z * frame as f32);
    draft
        .object("Splash", &Vec::from_iter(rim), Affine3A::IDENTITY, json!({"materials": [0], "changes": true}))
        .object("Floor", &SQUARE, Affine3A::IDENTITY, json!({"materials": [0]}))
        .object("Wall", &SQUARE, Affine3A::from_rotation_x(1.0), json!({}))
        .object("Mover", &SQUARE[1..], moved, json!({"materials": [0], "moves": true}))
}

fn packer() -> Packer {
    let (job, staged) = stage("", shot).unwrap();
    Packer::new(Arc::new(staged), &job)
}

fn hashes(pack: &Pack) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    pack.buffers.iter().map(|buffer| buffer.hash()).collect()
}

#[test]
fn a_mesh_that_keeps_its_shape_is_converted_and_packed_once_in_a_shot() {
    let (job, staged) = stage("", shot).unwrap();
    let staged = Arc::new(staged);
    let (first, second) = (staged.scene_at(1.0).unwrap(), staged.scene_at(2.0).unwrap());
    assert!(std::ptr::eq(first.instances[1].geometry(&first), second.instances[2].geometry(&second)));

    let packer = Packer::new(staged, &job);
    let packs = [1, 2, 3].map(|frame| packer.pack(frame).unwrap());
    let place = |pack: &Pack, slot: u32| pack.buffers[slot as usize].bytes().as_ptr();
    for pair in packs.windows(2) {
        for slot in [SLOT_NODES, SLOT_TRIANGLES, SLOT_ATTRIBUTES] {
            assert!(!pair[0].buffers[slot as usize].bytes().is_empty());
            assert_eq!(place(&pair[0], slot), place(&pair[1], slot), "slot {slot}");
            assert_ne!(place(&pair[0], slot + DEFORMED_SET), place(&pair[1], slot + DEFORMED_SET), "slot {slot}");
        }
    }
}

#[test]
fn a_pack_of_an_export_is_the_same_whatever_frames_came_before() {
    let reusing = packer();
    for frame in [2, 3, 4, 1, 1, 6] {
        assert_eq!(hashes(&reusing.pack(frame).unwrap()), hashes(&packer().pack(frame).unwrap()), "frame {frame}");
    }
}

#[test]
fn the_slots_of_an_instanced_mesh_share_a_tree_unless_that_would_store_them_twice() {
    for (second_slots, placements) in [([0, 1], 2), ([1, 1], 4)] {
        let draft = move |_| {
            let mut draft = Draft::new()
                .object("One", &SQUARE, Affine3A::IDENTITY, json!({"materials": [0, 1], "moves": true}))
                .object(
                    "Two",
                    &SQUARE,
                    Affine3A::from_rotation_x(1.0),
                    json!({"materials": second_slots, "moves": true}),
                );
            draft.record["materials"][0] = draft.record["materials"][1].clone();
            draft.record["meshes"][0]["triangle_materials"] = draft.array(&[0_u32, 1], Scalar::U32);
            draft.record["prototypes"][1]["mesh"] = 0.into();
            draft
        };
        let (job, staged) = stage("", draft).unwrap();
        let pack = Packer::new(Arc::new(staged), &job).pack(1).unwrap();
        assert_eq!(pack.buffers[SLOT_INSTANCES as usize].items::<Instance>().len(), placements);
        assert_eq!(pack.buffers[SLOT_TRIANGLES as usize].items::<Triangle>().len(), 2);
    }
}
