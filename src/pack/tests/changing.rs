//! Packing a source in which everything changes from frame to frame.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::reuse::changed_slots;
use crate::film::{BLOCK_WORDS, Channel, Rect, SampleRange, Unit};
use crate::job::Job;
use crate::kernel::layout::*;
use crate::pack::geometry::meshes::{GeometrySet, Piece};
use crate::pack::{Pack, PackError, Packer};
use crate::scene::tests::changing::{Changing, MOVER, stage};
use crate::scene::{Instance, Scene, Variability};

const EVERYTHING: &str = "motion_blur: {shutter: 1.5, steps: 3}\npasses: all\nholdouts: Fluid\nground: true\n\
                          lights: {type: area, position: [0, 4, 4]}\nlight_groups: {name: a, lights: ['Spark*', Lamp 1]}\n\
                          depth_of_field: {focus: Mover}";

fn packer(source: Changing, keys: &str) -> (Job, Packer) {
    let (job, staged) = stage(source, keys);
    let packer = Packer::new(Arc::new(staged), &job);
    (job, packer)
}

fn render(source: Changing, keys: &str, frame: i64, channel: Channel) -> Vec<u64> {
    let (job, packer) = packer(source, keys);
    let (pack, channels) = (packer.pack(frame).unwrap(), job.channels());
    let unit = Unit { rect: Rect { x: 0, y: 0, width: 16, height: 12 }, samples: SampleRange { start: 0, end: 4 } };
    let (host, mut sums) = (pack.on_host(), vec![0; unit.rect.pixels() * channels.blocks() * BLOCK_WORDS]);
    host.render(&host.train(&|| ()), unit, 0, bytemuck::Zeroable::zeroed(), &mut sums);
    let pixels = sums.as_chunks::<BLOCK_WORDS>().0.chunks(channels.blocks());
    pixels.flat_map(|pixel| pixel[channels.place(channel)].concat()).collect()
}

#[test]
fn a_pack_is_the_same_whatever_frames_came_before() {
    // From one frame to the next, each of these changes one thing alone, which some memo must notice.
    let one_thing: [fn(&mut Scene, u32); _] = [
        |scene, frame| scene.meshes[0] = scene.meshes[frame as usize % 2].clone(),
        |scene, frame| scene.images.rotate_left(frame as usize % 2),
        |scene, frame| scene.materials[0].unlit = frame % 2 == 0,
        |scene, frame| scene.environment.color *= (frame % 2) as f32,
        |scene, frame| scene.environment.rotation = frame as f32,
        |scene, frame| scene.lights.rotate_left(frame as usize % 2),
        |scene, frame| Arc::make_mut(&mut scene.names).objects.rotate_left(frame as usize % 2),
        |scene, frame| scene.instances[1].transform.translation.z = [0.0, -0.0][frame as usize % 2],
        |scene, frame| scene.instances[0].variability = [Variability::Static, Variability::Skinned][frame as usize % 2],
    ];
    let frozen = one_thing.map(|edit| Changing { frozen_at: Some(2.0), edit, ..Changing::default() });
    let shuffled = Changing { shuffles: true, ..Changing::default() };
    for (index, source) in [Changing::default(), shuffled].into_iter().chain(frozen).enumerate() {
        for keys in ["", EVERYTHING] {
            let (_, reusing) = packer(source.clone(), keys);
            let mut kinds = std::collections::HashSet::new();
            for frame in [1, 2, 3, 4, 6, 5, 5, 2] {
                let (after_others, alone) =
                    (reusing.pack(frame).unwrap(), packer(source.clone(), keys).1.pack(frame).unwrap());
                assert_eq!(changed_slots(&after_others, &alone), [0; 0], "source {index}, frame {frame}: {keys}");
                assert_eq!(after_others.frame, alone.frame, "source {index}, frame {frame}: {keys}");
                kinds.insert((alone.buffers.map(|buffer| buffer.hash()), alone.frame.sky.turn.to_bits()));
            }
            assert!(kinds.len() > 1 || keys.is_empty(), "source {index} never changes");
        }
    }
}

#[test]
fn what_does_not_change_is_built_and_uploaded_once() {
    let (_, packer) = packer(Changing::default(), "ground: true");
    let packs: Vec<Pack> = (2..8).map(|frame| packer.pack(frame).unwrap()).collect();
    let memory = |pack: &Pack, slot: u32| pack.buffers[slot as usize].bytes().as_ptr();
    let kept = |slot| packs.windows(2).map(|pair| memory(&pair[0], slot) == memory(&pair[1], slot)).collect::<Vec<_>>();
    assert_eq!(kept(SLOT_TRIANGLES + DEFORMED_SET), [false; 5]);
    assert_eq!([SLOT_NODES, SLOT_TRIANGLES, SLOT_SHADING].map(kept), [[true; 5]; 3]);
    assert_eq!(kept(SLOT_TEXELS), [true, false, true, false, true]);
    assert_eq!(memory(&packs[0], SLOT_SKY), memory(&packs[2], SLOT_SKY));
}

#[test]
fn a_tree_that_is_read_back_from_its_set_is_the_tree_that_was_built() {
    let meshes = [30, 1, 12].map(|columns| Changing::strip(columns, 9.0, false).mesh);
    let shape = |index: usize| {
        let (mesh, transform) = (&meshes[index], Affine3A::IDENTITY);
        vec![Piece {
            mesh,
            id: mesh.id(),
            transform,
            deformation: None,
            material: 0,
            has_lights: false,
            textured: false,
        }]
    };
    let set = GeometrySet::build(&[0, 1, 2].map(shape), vec![None, None, None]).unwrap();
    let reordered = |trees| GeometrySet::build(&[2, 0].map(shape), trees).unwrap().buffers.map(|buffer| buffer.hash());
    assert_eq!(reordered(vec![Some(set.tree_of(2)), Some(set.tree_of(0))]), reordered(vec![None, None]));
    assert_ne!(reordered(vec![Some(set.tree_of(1)), None]), reordered(vec![None, None]), "a given tree is not used");
}

#[test]
fn transient_instances_look_as_they_would_in_the_rigid_set() {
    fn make_permanent(scene: &mut Scene, _: u32) {
        let transient = scene.instances.iter_mut().filter(|it| it.variability == Variability::Transient);
        transient.for_each(|instance| instance.variability = Variability::Animated);
    }
    let image =
        |edit, frame| render(Changing { edit, ..Changing::default() }, "motion_blur: true", frame, Channel::Image);
    for frame in [1, 2, 5] {
        assert!(image(|_, _| {}, frame) == image(make_permanent, frame), "frame {frame}");
        let hidden = image(|scene, _| scene.instances.retain(|it| it.variability != Variability::Transient), frame);
        assert!(image(|_, _| {}, frame) != hidden, "frame {frame} shows none");
    }
}

#[test]
fn motion_vectors_follow_an_instance_wherever_it_is_in_the_lists() {
    let vectors = |source, frame| render(source, "passes: motion", frame, Channel::Motion);
    for frame in 1..5 {
        let in_order = vectors(Changing::default(), frame);
        assert!(in_order == vectors(Changing { shuffles: true, ..Changing::default() }, frame), "frame {frame}");
        assert!(in_order.iter().any(|&bits| f32::from_bits(bits as u32).abs() > 0.1));
    }
}

#[test]
fn a_new_mesh_has_motion_vectors_only_if_it_has_the_same_topology() {
    let deforming_parts = |edit| {
        let source = Changing { frozen_at: Some(2.0), edit, ..Changing::default() };
        let pack = packer(source, "passes: motion").1.pack(3).unwrap();
        let parts = pack.buffers[SLOT_PARTS as usize].items::<Part>();
        parts.iter().filter(|part| part.first_motion != NONE).map(|part| part.deforms).collect::<Vec<_>>()
    };
    assert_eq!(deforming_parts(|scene, frame| scene.meshes[2] = Changing::strip(2, frame as f32, false)), [1]);
    assert_eq!(deforming_parts(|scene, frame| scene.meshes[2] = Changing::strip(frame, frame as f32, false)), [0; 0]);
    assert_eq!(deforming_parts(|scene, frame| scene.meshes[2] = Changing::strip(2, frame as f32, frame == 3)), [0; 0]);
}

#[test]
fn motion_blur_follows_what_is_there_and_holds_what_comes_or_goes() {
    let (_, staged) = stage(Changing { shuffles: true, ..Changing::default() }, "motion_blur: {shutter: 2, steps: 4}");
    let mut scene = staged.scene_at(2.0).unwrap();
    let tracks = staged.motion(&mut scene, 2.0).unwrap().tracks;
    let heights = |keys: &[Affine3A]| keys.iter().map(|key| key.translation.y * 4.0).collect::<Vec<_>>();
    let path = |is_it: &dyn Fn(&Instance) -> bool| {
        tracks.of_instance(scene.instances.iter().position(is_it).unwrap()).map(|track| heights(track.keys))
    };
    assert_eq!(path(&|it| it.id == MOVER).unwrap(), [1.0, 1.5, 2.0, 2.5, 3.0]);
    assert_eq!(path(&|it| it.id == Changing::spark(2)).unwrap(), [1.0, 1.5, 2.0, 2.5, 2.5]);
    assert_eq!(path(&|it| it.id == Changing::spark(3)).unwrap(), [2.0, 2.0, 2.0, 2.5, 3.0]);
    assert_eq!(path(&Instance::is_static), None);
    let lamp = |name| tracks.of_light(scene.names.lights.iter().position(|it| it == name).unwrap()).unwrap().keys;
    assert_eq!(heights(lamp("Lamp 0")), [1.0, 1.5, 2.0, 2.5, 2.5]);
    assert_eq!(heights(lamp("Lamp 1")), [2.0, 2.0, 2.0, 2.5, 2.5]);
}

#[test]
fn any_sources_mesh_deforms_unless_its_topology_changes() {
    // The exposure is the last half of frame 2 and the first of frame 3. Mesh 2 has one instance, and mesh 3 has two.
    let steps_of_triangles = |edit| {
        let mut source = Changing { frozen_at: Some(2.0), edit, ..Changing::default() };
        source.summary.deforms = true;
        let pack = packer(source, "motion_blur: {shutter: 1, steps: 3}").1.pack(3).unwrap();
        let keyed = pack.buffers[SLOT_KEYED_TRIANGLES as usize].items::<KeyedTriangle>();
        assert_eq!(pack.frame.features & FEATURE_DEFORMATION != 0, !keyed.is_empty());
        keyed.iter().map(|triangle| triangle.steps).filter(|&steps| steps > 0).collect::<Vec<_>>()
    };
    assert_eq!(steps_of_triangles(|_, _| {}), [0; 0]);
    assert_eq!(steps_of_triangles(|scene, frame| scene.meshes[2] = Changing::strip(2, frame as f32, false)), [3; 4]);
    assert_eq!(steps_of_triangles(|scene, frame| scene.meshes[3] = Changing::strip(1, frame as f32, false)), [3; 2]);
    assert_eq!(steps_of_triangles(|scene, frame| scene.meshes[2] = Changing::strip(frame, 0.0, false)), [0; 0]);
    assert_eq!(steps_of_triangles(|scene, frame| scene.meshes[2] = Changing::strip(2, 0.0, frame == 3)), [0; 0]);
}

#[test]
fn instances_that_share_a_deforming_mesh_look_as_they_would_with_their_own() {
    fn bend(scene: &mut Scene, frame: u32) {
        scene.meshes[3] = Changing::strip(3, 90.0 * (frame as f32 - 3.0), false);
        scene.instances[4].transform *=
            Affine3A::from_translation(Vec3::X) * Affine3A::from_scale(Vec3::ONE.with_x(-1.0));
    }
    let light = |edit, deforms| {
        let mut source = Changing { frozen_at: Some(3.0), edit, ..Changing::default() };
        source.summary.deforms = deforms;
        render(source, "motion_blur: {shutter: 1}\nmax_bounces: 0\nenvironment: {color: [0, 0, 0]}", 3, Channel::Image)
    };
    let apart = |scene: &mut Scene, frame| {
        bend(scene, frame);
        scene.instances[3..].iter_mut().for_each(|it| it.variability = Variability::Animated);
    };
    let unlike = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).filter(|&(a, b)| a.abs_diff(b) > 1 << 16).count();
    assert_eq!(unlike(light(bend, true), light(apart, true)), 0);
    assert!(unlike(light(bend, true), light(bend, false)) > 3);
}

#[test]
fn a_frame_that_a_source_cannot_give_fails_alone() {
    let refusal = |source, keys, frame| {
        let (_, packer) = packer(source, keys);
        let Err(PackError::Scene(error)) = packer.pack(frame) else { panic!("frame {frame} was packed") };
        packer.pack(1).unwrap();
        error.to_string()
    };
    let failing = || Changing { fails_at: Some(3), ..Changing::default() };
    assert_eq!(refusal(failing(), "", 3), "frame 3 is lost");
    assert_eq!(refusal(failing(), "passes: motion", 4), "frame 3 is lost");
    assert_eq!(refusal(failing(), "motion_blur: true", 4), "frame 3 is lost");
    assert!(refusal(Changing::default(), "depth_of_field: {focus: Spark 1}", 3).contains("`Spark 1` is not there"));
    let broken = Changing { edit: |scene, frame| scene.instances[0].mesh = 3 * frame, ..Changing::default() };
    assert!(refusal(broken, "", 3).ends_with("the scene at 3 s: instance 0 has mesh 9, and there are only 4"));
}
