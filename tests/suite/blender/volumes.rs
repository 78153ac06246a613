//! Volumes, against closed forms and against Cycles.

use std::f32::consts::PI;

use super::harness::{Tolerance, assert_matches_cycles, build};

#[track_caller]
fn assert_mean(name: &str, expected: [f32; 3], tolerance: f32) {
    let studio = build("volumes", name);
    studio.render("shot.blend --output ours.exr").succeeds();
    let pixels = studio.exr("ours.exr").concat();
    let mean = [0, 1, 2].map(|channel| pixels.iter().map(|pixel| pixel[channel]).sum::<f32>() / pixels.len() as f32);
    let is_near = |(found, wanted): (f32, f32)| (found / wanted - 1.0).abs() <= tolerance;
    assert!(mean.into_iter().zip(expected).all(is_near), "{name}: the mean is {mean:?}, not {expected:?}");
}

/// What the scenes' absorber lets through, at this optical depth in blue.
fn beyond(depth: f32) -> [f32; 3] {
    [0.25, 0.5, 1.0].map(|share| (-share * depth).exp())
}

#[test]
#[ignore = "needs Blender"]
fn uniform_volumes_follow_beers_law_without_noise() {
    assert_mean("two_slabs_that_overlap", beyond(2.5), 0.001);
    assert_mean("camera_inside", beyond(1.4), 0.001);
    assert_mean("glowing_slab", beyond(2.0).map(|_| 3.0 * (1.0 - (-2.0_f32).exp())), 0.001);
}

#[test]
#[ignore = "needs Blender"]
fn tracking_finds_the_transmittance_even_where_a_majorant_is_too_low() {
    assert_mean("density_that_rises", beyond(2.0), 0.02);
    assert_mean("layer_that_the_majorants_miss", beyond(1.5), 0.03);
    assert_mean("glow_over_a_volume_that_varies", [3.0; 3], 0.02);
}

/// Light goes in and comes straight back through an optical depth of 1, however the density is spread.
#[test]
#[ignore = "needs Blender"]
fn single_scattering_has_its_closed_form() {
    let (irradiance, anisotropy) = (10.0, -0.3_f32);
    let backwards = (1.0 - anisotropy) / (4.0 * PI * (1.0 + anisotropy).powi(2));
    for name in ["sunlit_slab", "sunlit_slab_that_varies"] {
        assert_mean(name, [irradiance * backwards * (1.0 - (-2.0_f32).exp()) / 2.0; 3], 0.02);
    }
    assert_mean("sun_that_its_fog_does_not_block", [irradiance * backwards * (1.0 - (-1.0_f32).exp()); 3], 0.02);
}

#[test]
#[ignore = "needs Blender"]
fn the_worlds_volume_is_lit_from_inside() {
    assert_matches_cycles("volumes", "lamp_in_a_misty_world", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn grids_give_density_colour_and_heat() {
    assert_matches_cycles("volumes", "fire_from_grids", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn a_material_reads_many_grids() {
    assert_mean("six_grids_in_one_material", beyond(2.0), 0.02);
}

#[test]
#[ignore = "needs Blender"]
fn depth_is_that_of_the_surface_behind_any_volumes() {
    let studio = build("volumes", "floor_behind_many_slabs");
    studio.render("shot.blend --set passes=depth --output ours.exr").succeeds();
    let depths = studio.channel("ours.exr", "depth.Z");
    assert!(depths.iter().all(|depth| (depth - 5.0).abs() < 1e-3), "{depths:?}");
}

#[test]
#[ignore = "needs Blender"]
fn smoke_has_its_share_of_the_mattes_inside_fog() {
    let studio = build("volumes", "smoke_in_thin_fog");
    studio.render("shot.blend --set passes=cryptomatte_object --output ours.exr").succeeds();
    let coverages = studio.channel("ours.exr", "CryptoObject00.G");
    let mean = coverages.iter().sum::<f32>() / coverages.len() as f32;
    assert!((mean - (1.0 - (-1f32).exp())).abs() < 0.02, "{mean}");
}

#[test]
#[ignore = "needs Blender"]
fn a_denoised_flame_keeps_its_light_though_it_has_no_alpha() {
    let studio = build("volumes", "flame_on_clear_film");
    studio.render("shot.blend --set denoise=true --output ours.exr").succeeds();
    let pixels = studio.exr("ours.exr").concat();
    assert!(pixels.iter().all(|pixel| (pixel[1] - 3.0).abs() < 0.3 && pixel[3] == 0.0), "{pixels:?}");
}
