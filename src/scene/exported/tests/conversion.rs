//! What becomes of a frame's meshes, transforms and materials.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Vec3};
use serde_json::json;

use super::{Draft, SQUARE, rows, stage};
use crate::export::Scalar;
use crate::scene::Notice;

fn square(transform: Affine3A) -> Draft {
    Draft::new().object("Tile", &SQUARE, transform, json!({"materials": [0]}))
}

#[test]
fn a_slot_past_the_last_takes_the_last_and_an_empty_one_the_default_surface() {
    let draft = |_| {
        let mut draft = Draft::new().object("Tile", &SQUARE, Affine3A::IDENTITY, json!({"materials": [0, null]}));
        draft.record["meshes"][0]["triangle_materials"] = draft.array(&[0_u32, 7], Scalar::U32);
        draft
    };
    let scene = stage("", draft).unwrap().1.scene_at(1.0).unwrap();
    let drawn = scene.instances.iter().map(|instance| {
        let mesh = instance.geometry(&scene);
        (scene.names.materials[instance.material as usize].as_str(), mesh.triangles.len(), mesh.attributes.len())
    });
    assert_eq!(drawn.collect::<Vec<_>>(), [("Places", 1, 1), ("default_surface", 1, 0)]);
}

#[test]
fn an_object_that_is_scaled_flat_is_drawn_and_one_that_is_scaled_to_a_line_is_not() {
    for (scale, count) in [([1.0, 1.0, 0.0], 1), ([-2.0, 0.0, 1.0], 1), ([1.0, 0.0, 0.0], 0), ([0.0; 3], 0)] {
        let transform = Affine3A::from_rotation_x(0.4) * Affine3A::from_scale(scale.into());
        let scene = stage("", move |_| square(transform)).unwrap().1.scene_at(1.0).unwrap();
        assert_eq!(scene.instances.len(), count, "{scale:?}");
        assert!(
            scene
                .instances
                .iter()
                .all(|it| it.transform.abs_diff_eq(transform, 1e-3) && it.transform.inverse().is_finite())
        );
    }
}

#[test]
fn what_is_not_a_number_is_left_out_and_named() {
    let draft = |_| {
        let torn = [SQUARE[0], SQUARE[1], SQUARE[2], Vec3::NAN];
        let draft = Draft::new().object("Torn\nsheet", &torn, Affine3A::IDENTITY, json!({}));
        draft.object("Lost", &SQUARE, Affine3A::from_translation(Vec3::INFINITY), json!({}))
    };
    let staged = stage("", draft).unwrap().1;
    let scene = staged.scene_at(1.0).unwrap();
    assert_eq!(scene.instances.iter().map(|it| it.geometry(&scene).triangles.len()).collect::<Vec<_>>(), [1]);
    let said: Vec<_> = staged.summary().notices.iter().map(Notice::message).collect();
    assert!(
        said[0].starts_with("object `Torn\\nsheet`: 1 triangles") && said[1].starts_with("object `Lost`"),
        "{said:?}"
    );
}

#[test]
fn an_index_out_of_range_is_an_error_that_names_the_mesh() {
    let draft = |_| {
        let mut draft = square(Affine3A::IDENTITY);
        draft.record["meshes"][0]["corner_verts"] = draft.array(&[0_u32, 1, 2, 4], Scalar::U32);
        draft
    };
    let error = stage("", draft).err().unwrap();
    assert!(error.contains("frame 1") && error.contains("mesh `Tile`") && error.contains("point 4"), "{error}");
}

#[test]
fn what_a_later_frame_lacks_is_named_with_its_material() {
    let draft = |frame| Draft::new().object("Tile", &SQUARE, Affine3A::IDENTITY, json!({"materials": [frame - 1]}));
    let staged = stage("", draft).unwrap().1;
    assert_eq!(staged.notices_at(1.0).unwrap(), []);
    let said = staged.notices_at(2.0).unwrap();
    assert!(matches!(&said[..], [Notice::Unsupported(text)] if text.starts_with("material `Odd`")), "{said:?}");
}

#[test]
fn a_manifest_changes_a_materials_nodes_or_is_told_why_it_cannot() {
    let draft = |_| square(Affine3A::IDENTITY).object("Plain", &SQUARE, Affine3A::IDENTITY, json!({}));
    let scene = stage("materials: {name: 'default*', emission: [1, 2, 3]}", draft).unwrap().1.scene_at(1.0).unwrap();
    assert!(scene.materials[1].shader.as_ref().unwrap().has(crate::shader::Role::Emission));
    for (keys, expected) in [
        ("materials: {name: Places, metallic: 1}", "no node of `Places` has a socket for `metallic`"),
        ("materials: {name: Plaices, metallic: 1}", "there is no material called `Plaices`"),
        ("materials: {name: Places, priority: 1}", "remove `priority`"),
        ("turntable: true", "animate the turn in it"),
    ] {
        let error = stage(keys, draft).err().unwrap();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_object_turns_evenly_between_two_steps_and_keeps_its_size() {
    let turned =
        |share: f32| Affine3A::from_rotation_z(share * FRAC_PI_2) * Affine3A::from_scale(Vec3::new(-1.0, 2.0, 3.0));
    let draft = move |_| {
        let mut draft = square(turned(0.5));
        let mut step =
            |time: f32| json!({"time": time, "instances": draft.array(&[rows(turned(time + 0.5))], Scalar::F32)});
        let steps = json!([step(-0.5), step(0.5)]);
        draft.record["motion"] = steps;
        draft
    };
    let staged = stage("motion_blur: {shutter: 1}", draft).unwrap().1;
    let motion = staged.motion(&mut staged.scene_at(1.0).unwrap(), 1.0).unwrap();
    let keys = motion.tracks.of_instance(0).unwrap().keys;
    assert_eq!(keys.len(), 17);
    assert!(keys.iter().enumerate().all(|(key, it)| it.abs_diff_eq(turned(key as f32 / 16.0), 1e-5)));
}

#[test]
fn velocities_blur_a_mesh_whose_points_cannot_be_followed() {
    let draft = |_| {
        let mut draft = square(Affine3A::IDENTITY);
        draft.record["meshes"][0]["velocity"] =
            draft.array(&[Vec3::Z, Vec3::ZERO, Vec3::NEG_Z, Vec3::ZERO], Scalar::F32);
        draft.record["motion"] = json!([{"time": -0.25}, {"time": 0.25}]);
        draft
    };
    let staged = stage("motion_blur: {shutter: 0.5}", draft).unwrap().1;
    let motion = staged.motion(&mut staged.scene_at(1.0).unwrap(), 1.0).unwrap();
    let heights: Vec<f32> =
        motion.tracks.deformation_of(0).unwrap().keys.iter().map(|key| key.positions[0].z).collect();
    assert_eq!(heights, [-0.25, 0.25]);
}
