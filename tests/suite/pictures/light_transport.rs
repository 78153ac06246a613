//! Whole renders of scenes whose answer is known in closed form, with the guide and without it.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use serde_json::json;

use super::closed_form::*;
use crate::support::Studio;

#[test]
fn punctual_lights_follow_the_inverse_square_and_cosine_laws() {
    let studio = Studio::new();
    write_scene(&studio, &[matte(ALBEDO, 0.0)], &[floor()], false);
    let point = "{type: point, position: [3, 4, 0], intensity: 50}";
    let spot = "{type: spot, position: [0, 2, 0], intensity: 4}";
    let spot_aimed_away = "{type: spot, position: [0, 2, 0], look_at: [2, 0, 0], intensity: 4}";
    let sun = "{type: sun, direction: [0, -3, 4], intensity: 2}";
    let all = [point, spot, spot_aimed_away, sun].join(", ");
    for (lights, irradiance) in [(point, 1.6), (spot, 1.0), (spot_aimed_away, 0.0), (sun, 1.2), (&all, 3.8)] {
        expect(&studio, &[AT_ORIGIN, &format!("lights: [{lights}]")], ALBEDO / PI * irradiance, 0.002);
    }
}

#[test]
fn a_light_with_a_size_gives_the_same_irradiance_and_a_penumbra() {
    let studio = Studio::new();
    let lit_by = |lights: &str, irradiance: f32| {
        let keys = [AT_ORIGIN, "max_bounces: 1", &format!("lights: [{lights}]")];
        expect(&studio, &keys, ALBEDO / PI * irradiance, 0.004);
    };
    let point = "{type: point, position: [0, 4, 0], intensity: 16, radius: 2}";
    let spot = "{type: spot, position: [0, 4, 0], intensity: 16, radius: 2, angle: 10}";
    let sun = "{type: sun, direction: [0, -1, 0], angular_diameter: 60}";
    write_scene(&studio, &[matte(ALBEDO, 0.0)], &[floor()], false);
    lit_by(&[point, spot, sun, "{type: point, position: [3, 4, 0], intensity: 50}"].join(", "), 4.6);
    lit_by("{type: point, position: [0, 1, 0], intensity: 4, radius: 2}", 1.0);

    // Each fills a cone of 30 degrees, and a square that hides its centre takes its own form factor out of that.
    let blind = json!({"mesh": 1, "translation": [0, 1, 0], "scale": [0.2, 1, 0.2]});
    write_scene(&studio, &[matte(ALBEDO, 0.0), matte(0.0, 0.0)], &[floor(), blind], false);
    for light in [point, spot, sun] {
        lit_by(light, 1.0 - form_factor(0.2, 1.0) / 0.25);
    }
}

/// The share of a point's view that a square takes, which is centred above it.
fn form_factor(half_side: f32, height: f32) -> f32 {
    let slope = half_side / half_side.hypot(height);
    4.0 / PI * slope * slope.atan()
}

#[test]
fn a_square_lamp_gives_its_form_factor_however_it_is_built() {
    let studio = Studio::new();
    let materials = [matte(ALBEDO, 0.0), matte(0.0, 3.0)];
    let whole = json!({"mesh": 1, "translation": [0, 1.5, 0], "rotation": FACE_DOWN});
    let mirrored = json!({"mesh": 1, "translation": [0, 1.5, 0], "scale": [1, -1, 1]});
    let tile = |index: i32| {
        let [x, z] = [index % 8, index / 8].map(|step| (2 * step - 7) as f32 / 8.0);
        json!({"mesh": 1, "translation": [x, 1.5, z], "rotation": FACE_DOWN, "scale": [0.125, 1, 0.125]})
    };
    let expected = ALBEDO * 3.0 * form_factor(1.0, 1.5);
    for lamp in [vec![whole], vec![mirrored], (0..64).map(tile).collect()] {
        for instanced in [false, true] {
            write_scene(&studio, &materials, &[vec![floor()], lamp.clone()].concat(), instanced);
            expect(&studio, &[AT_ORIGIN, BLACK_SKY], expected, 0.004);
        }
    }
}

#[test]
fn a_lamp_shines_from_its_back_only_if_it_is_double_sided() {
    let studio = Studio::new();
    for (double_sided, expected) in [(false, 0.0), (true, ALBEDO * form_factor(1.0, 1.0))] {
        let mut lamp = matte(0.0, 1.0);
        lamp["doubleSided"] = json!(double_sided);
        write_scene(
            &studio,
            &[matte(ALBEDO, 0.0), lamp],
            &[floor(), json!({"mesh": 1, "translation": [0, 1, 0]})],
            false,
        );
        expect(&studio, &[AT_ORIGIN, BLACK_SKY], expected, 0.004);
    }
}

#[test]
fn a_glowing_room_sums_the_geometric_series_up_to_the_last_bounce() {
    let studio = Studio::new();
    let h = FRAC_1_SQRT_2;
    let walls = [
        ([0, -1, 0], [0.0, 0.0, 0.0, 1.0]),
        ([0, 1, 0], FACE_DOWN),
        ([0, 0, -1], [h, 0.0, 0.0, h]),
        ([0, 0, 1], [-h, 0.0, 0.0, h]),
        ([1, 0, 0], [0.0, 0.0, h, h]),
        ([-1, 0, 0], [0.0, 0.0, -h, h]),
    ];
    let nodes =
        walls.map(|(translation, rotation)| json!({"mesh": 0, "translation": translation, "rotation": rotation}));
    write_scene(&studio, &[matte(0.7, 1.0)], &nodes, false);
    let inside = "camera: {position: [0.2, 0.1, 0.5], look_at: [0, 0, 0], fov: 100}";
    for bounces in [0, 1, 2, 30] {
        let expected = (1.0 - 0.7f32.powi(bounces + 1)) / 0.3;
        expect(&studio, &[inside, &format!("max_bounces: {bounces}")], expected, 0.008);
    }
}

#[test]
fn a_half_transparent_roof_halves_direct_light_and_scattered_rays_alike() {
    let studio = Studio::new();
    let mut roof = matte(0.0, 0.0);
    roof["alphaMode"] = json!("BLEND");
    roof["pbrMetallicRoughness"]["baseColorFactor"][3] = json!(0.5);
    write_scene(&studio, &[matte(ALBEDO, 0.0), roof], &[floor(), json!({"mesh": 1, "translation": [0, 1, 0]})], false);
    expect(&studio, &[AT_ORIGIN, "lights: [{type: sun, direction: [0.1, -1, 0]}]"], ALBEDO / PI * 0.995 / 2.0, 0.012);
    expect(
        &studio,
        &[AT_ORIGIN, "environment: {color: [1, 1, 1]}"],
        ALBEDO * (1.0 - form_factor(1.0, 1.0) / 2.0),
        0.008,
    );
}

/// A map whose radiance is `1 + direction · lean`, laid out as the manual says.
fn write_sky(studio: &Studio, lean: [f32; 3]) {
    let texel = |x: usize, y: usize| {
        let (around, down) = (((x as f32 + 0.5) / 128.0 - 0.5) * 2.0 * PI, (y as f32 + 0.5) / 64.0 * PI);
        let radiance = 1.0 + down.sin() * (around.cos() * lean[0] + around.sin() * lean[2]) + down.cos() * lean[1];
        (radiance, radiance, radiance)
    };
    exr::prelude::write_rgb_file(studio.path("sky.exr"), 128, 64, texel).unwrap();
}

#[test]
fn an_environment_map_is_laid_out_and_turned_as_documented() {
    let studio = Studio::new();
    write_scene(&studio, &[matte(ALBEDO, 0.0)], &[floor()], false);
    write_sky(&studio, [0.2, 0.6, 0.5]);
    // A right-handed quarter turn about +Y takes +Z to +X, and +X to -Z.
    for (rotation, target, expected) in
        [(0, "1, 1, 0", 1.2), (0, "0, 1, 1", 1.5), (90, "1, 1, 0", 1.5), (90, "0, 1, 1", 0.8)]
    {
        let camera = format!("camera: {{position: [0, 1, 0], look_at: [{target}], fov: 0.1}}");
        expect(&studio, &[&camera, &format!("environment: {{file: sky.exr, rotation: {rotation}}}")], expected, 0.002);
    }
    let sky = "environment: {file: sky.exr, rotation: 50, intensity: 2}";
    expect(&studio, &[AT_ORIGIN, sky], ALBEDO * 2.0 * (1.0 + 0.6 * 2.0 / 3.0), 0.004);
}

#[test]
fn a_sun_of_one_texel_gives_its_irradiance() {
    let studio = Studio::new();
    write_scene(&studio, &[matte(ALBEDO, 0.0)], &[floor()], false);
    let texel = |x, y| if (x, y) == (0, 16) { (1e4f32, 1e4f32, 1e4f32) } else { (0.0, 0.0, 0.0) };
    exr::prelude::write_rgb_file(studio.path("sky.exr"), 128, 64, texel).unwrap();
    let down = 16.5 / 64.0 * PI;
    let irradiance = 1e4 * (PI / 64.0).powi(2) * down.sin() * down.cos();
    expect(&studio, &[AT_ORIGIN, "environment: sky.exr"], ALBEDO / PI * irradiance, 0.006);
}
