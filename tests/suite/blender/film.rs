//! Blender's cameras, skies and views.

use super::harness::{Tolerance, build, compare};
use crate::support::Studio;

/// The rim of a fisheye's circle or of the sun is noisy in both pictures.
const WITH_RIMS: Tolerance = Tolerance { block: 2, patch: 0.04, ..Tolerance::PIXELS };

/// The scene has rendered its own frames with Cycles.
fn assert_frames_match(name: &str, count: u32, tolerance: Tolerance) -> Studio {
    let studio = build("film", name);
    studio.render("shot.blend").succeeds();
    let frames = (1..=count).map(|frame| {
        let [cycles, ours] = ["cycles", "ours"].map(|by| studio.exr(&format!("{by}.{frame}.exr")));
        compare(&cycles, &ours, tolerance).map_err(|difference| format!("frame {frame}: {difference}"))
    });
    assert_eq!(frames.filter_map(Result::err).collect::<Vec<_>>(), [""; 0]);
    studio
}

#[test]
#[ignore = "needs Blender"]
fn every_kind_of_lens_sees_what_it_does_in_cycles() {
    assert_frames_match("lenses", 12, WITH_RIMS);
}

#[test]
#[ignore = "needs Blender"]
fn apertures_and_shutters_blur_as_in_cycles_and_cuts_do_not() {
    assert_frames_match("blurs", 4, Tolerance { block: 2, median: 0.01, patch: 0.08 });
}

#[test]
#[ignore = "needs Blender"]
fn skies_and_the_suns_disc_are_those_of_cycles() {
    assert_frames_match("skies", 4, WITH_RIMS);
}

#[test]
#[ignore = "needs Blender"]
fn a_png_is_the_one_that_blender_saves_unless_the_manifest_has_a_view() {
    for (name, frames) in [("filmic", 2), ("agx", 1)] {
        let studio = build("film", name);
        let worst_difference = |frame: u32| {
            let [cycles, ours] =
                ["cycles", "ours"].map(|by| image::open(studio.path(format!("{by}.{frame}.png"))).unwrap());
            assert_eq!(cycles.color(), ours.color());
            let [cycles, ours] = [cycles, ours].map(|image| image.into_rgba16().into_raw());
            cycles.iter().zip(ours).map(|(theirs, own)| theirs.abs_diff(own)).max().unwrap() / 257
        };
        studio.render("shot.blend").succeeds();
        (1..=frames).map(worst_difference).for_each(|worst| assert!(worst <= 1, "{name} is off by {worst}"));
        studio.render("shot.blend --frames 1 --set view=srgb").succeeds();
        assert!(worst_difference(1) > 20, "{name}");
    }
}

#[test]
#[ignore = "needs Blender"]
fn what_a_manifest_adds_to_a_blender_scene_has_z_up() {
    let studio = build("film", "unstaged");
    studio.render("shot.blend --output a.exr --set ground=true --set passes=normal").succeeds();
    let upward = studio.channel("a.exr", "normal.Z");
    assert!([0, 15, 240, 255].iter().all(|&corner| upward[corner] > 0.99), "the framing shows ground all round");

    // The studio is lighter above than below, and has its key light behind the camera.
    studio
        .render("shot.blend --output b.exr --set environment=neutral --set 'camera={position: [0, -9, 0]}'")
        .succeeds();
    let sky = studio.exr("b.exr");
    assert!(sky[0][0][0] > sky[15][0][0] + 0.1 && (sky[0][0][0] - sky[0][15][0]).abs() < 0.01);
}
