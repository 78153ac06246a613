//! Light through thin panes, tinted solids, solids inside solids, and coats.

use std::f32::consts::PI;

use serde_json::{Value, json};

use super::closed_form::*;
use crate::support::Studio;

/// What a smooth pane of index 1.5 lets through head on, and of light from all of the sky.
const HEAD_ON: f32 = 0.96;
const FROM_ALL_SIDES: f32 = 0.9082;

fn thin_glass(tint: f32) -> Value {
    json!({
        "pbrMetallicRoughness": {"baseColorFactor": [1, tint, 1, 1], "metallicFactor": 0, "roughnessFactor": 0},
        "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}},
    })
}

fn solid(name: &str, ior: f32) -> Value {
    let mut material = named(name, thin_glass(1.0));
    material["extensions"]["KHR_materials_volume"] = json!({"thicknessFactor": 1});
    material["extensions"]["KHR_materials_ior"] = json!({"ior": ior});
    material
}

/// It halves green light every metre.
fn tinted(mut solid: Value) -> Value {
    solid["extensions"]["KHR_materials_volume"] =
        json!({"thicknessFactor": 1, "attenuationColor": [1, 0.5, 1], "attenuationDistance": 1});
    solid
}

/// What gets through parallel boundaries between these indices head on, with every reflection among them (Stokes).
fn through(indices: &[f32]) -> f32 {
    let reflectances = indices.windows(2).map(|pair| ((pair[0] - pair[1]) / (pair[0] + pair[1])).powi(2));
    1.0 / (1.0 + reflectances.map(|r| r / (1.0 - r)).sum::<f32>())
}

#[test]
fn every_kind_of_light_shines_through_a_thin_pane_in_its_colour() {
    let studio = Studio::new();
    let materials = [matte(ALBEDO, 0.0), thin_glass(0.5), matte(0.0, 1.0)];
    let keys = |light| [AT_ORIGIN, "max_bounces: 1", light];
    for instanced in [false, true] {
        write_scene(&studio, &materials, &[floor(), square(1, 1.0, 500.0)], instanced);
        for light in
            ["lights: {type: sun, direction: [0, -1, 0]}", "lights: {type: point, position: [0, 2, 0], intensity: 4}"]
        {
            // The light sample alone carries it, so there is no noise.
            expect(&studio, &keys(light), ALBEDO / PI * HEAD_ON * 0.5, 0.001);
        }
    }
    expect(&studio, &keys("environment: {color: [1, 1, 1]}"), ALBEDO * FROM_ALL_SIDES * 0.5, 0.005);
    // Here light samples and scattered rays each bring a share.
    let lamp = facing_down(square(2, 1.01, 30.0));
    write_scene(&studio, &materials, &[floor(), square(1, 1.0, 500.0), lamp], false);
    expect(&studio, &keys(BLACK_SKY), ALBEDO * FROM_ALL_SIDES * 0.5, 0.01);
}

#[test]
fn thin_panes_and_holes_count_only_as_transparent_bounces() {
    let studio = Studio::new();
    let mut veil = matte(0.0, 0.0);
    (veil["alphaMode"], veil["pbrMetallicRoughness"]["baseColorFactor"][3]) = (json!("BLEND"), json!(0.04));
    for layer in [thin_glass(1.0), veil] {
        let layers = (1..=12).map(|height| square(2, height as f32, 1.0));
        let materials = [matte(0.0, 1.0), matte(ALBEDO, 0.0), layer];
        write_scene(&studio, &materials, &layers.clone().chain([floor()]).collect::<Vec<_>>(), false);
        let seen = HEAD_ON.powi(12);
        expect(&studio, &[FROM_ABOVE, "max_bounces: 0"], seen, 0.01);
        expect(&studio, &[FROM_ABOVE, "max_bounces: 0", "bounces: {transparent: 12}"], seen, 0.01);
        expect(&studio, &[FROM_ABOVE, "max_bounces: 0", "bounces: {transparent: 11}"], 0.0, 0.0);

        write_scene(&studio, &materials, &layers.chain([square(1, 0.0, 1.0)]).collect::<Vec<_>>(), false);
        let lit = |limit| [AT_ORIGIN, "max_bounces: 1", "lights: {type: sun, direction: [0, -1, 0]}", limit];
        expect(&studio, &lit("bounces: {transparent: 12}"), ALBEDO / PI * seen, 0.001);
        expect(&studio, &lit("bounces: {transparent: 11}"), 0.0, 0.0);
    }
}

#[test]
fn glass_that_runs_out_of_bounces_is_named_with_the_cure() {
    let studio = Studio::new();
    let panes = (1..=5).flat_map(|at| [square(1, at as f32 + 0.1, 1.0), facing_down(square(1, at as f32, 1.0))]);
    write_scene(&studio, &[matte(0.0, 1.0), solid("Pane", 1.5)], &panes.chain([floor()]).collect::<Vec<_>>(), false);
    let warnings = |keys: &str| {
        studio.job("job.yaml", &format!("{FROM_ABOVE}\n{keys}"));
        let warnings = studio.render("job.yaml").succeeds().events("warning");
        warnings.iter().map(|it| it["message"].to_string()).filter(|it| it.contains("glass")).collect::<Vec<_>>()
    };
    assert!(matches!(&warnings("max_bounces: 8\nframes: 1-2")[..], [one] if one.contains("`max_bounces` (it is 8)")));
    assert!(warnings("max_bounces: 64\nbounces: {transmission: 9}")[0].contains("or `bounces`"));
    assert_eq!(warnings("max_bounces: 64"), [""; 0]);
    let pile: Vec<f32> = (0..11).map(|face| if face % 2 == 0 { 1.0 } else { 1.5 }).collect();
    expect(&studio, &[FROM_ABOVE, "max_bounces: 64"], through(&pile), 0.01);
}

#[test]
fn glass_that_leaves_no_bounce_for_what_is_behind_it_is_named_too() {
    let studio = Studio::new();
    write_scene(
        &studio,
        &[matte(ALBEDO, 0.0), solid("Pane", 1.5)],
        &[cube(1, 2.0, 1.0), vec![floor()]].concat(),
        false,
    );
    studio.job("job.yaml", &format!("{FROM_ABOVE}\nbounces: {{transmission: 2}}"));
    studio.render("job.yaml").succeeds().says("or `bounces`");
}

#[test]
fn a_pane_that_lies_on_a_face_opens_no_hole_in_it() {
    let studio = Studio::new();
    let materials = [matte(0.0, 0.0), thin_glass(1.0), matte(0.0, 1.0)];
    let (pane, lamp) = (square(1, 0.0, 0.7), square(2, -1.0, 1.0));
    for nodes in [[pane.clone(), floor(), lamp.clone()], [floor(), square(1, 0.0, 3.0), lamp]] {
        write_scene(&studio, &materials, &nodes, false);
        expect(&studio, &[FROM_ABOVE], 0.0, 0.0);
    }
}

#[test]
fn glass_that_is_hidden_from_some_rays_lets_light_in_once() {
    let studio = Studio::new();
    let sky = "environment: {color: [1, 1, 1]}";
    let mut clear = solid("Slab", 1.5);
    clear["extensions"]["KHR_materials_specular"] = json!({"specularFactor": 0});
    let slab = [square(1, 1.1, 500.0), facing_down(square(1, 1.0, 500.0))].map(|face| named("Glass", face));
    write_scene(&studio, &[matte(ALBEDO, 0.0), clear], &[&slab[..], &[floor()]].concat(), false);
    expect(&studio, &[AT_ORIGIN, sky, "objects: {name: Glass*, hidden_from: shadow}"], ALBEDO, 0.02);

    write_scene(&studio, &[matte(ALBEDO, 0.0), thin_glass(0.2)], &[slab[0].clone(), floor()], false);
    let keys = [AT_ORIGIN, sky, "max_bounces: 1", "objects: {name: Glass, hidden_from: diffuse}"];
    expect(&studio, &keys, ALBEDO * FROM_ALL_SIDES * 0.2, 0.02);
}

#[test]
fn water_that_casts_no_shadow_takes_nothing_from_a_lamp_above_it() {
    let studio = Studio::new();
    let nodes = [named("Pool", square(1, 1.0, 50.0)), floor()];
    write_scene(&studio, &[matte(ALBEDO, 0.0), tinted(solid("Water", 1.5))], &nodes, false);
    let bulb = "lights: {type: point, position: [0.1, 10, 0.2], intensity: 100}";
    let keys = [FROM_ABOVE, "max_bounces: 2", bulb, "objects: {name: Pool, hidden_from: shadow}"];
    // Only the camera's ray is absorbed.
    expect(&studio, &keys, HEAD_ON * ALBEDO / PI / 2.0, 0.005);
}

#[test]
fn light_samples_are_absorbed_inside_a_tinted_solid() {
    let studio = Studio::new();
    let bulb = "lights: {type: point, position: [0, 2, 0], intensity: 4}";
    // The camera's ray goes down through 3 m, and the bulb's light through 2 m.
    let nodes = [cube(1, 0.0, 3.0), vec![floor()]].concat();
    write_scene(&studio, &[matte(ALBEDO, 0.0), tinted(solid("Water", 1.5))], &nodes, false);
    let camera = "camera: {position: [0, 20, 0], up: [0, 0, -1], fov: 0.01}";
    expect(&studio, &[camera, "max_bounces: 2", bulb], HEAD_ON * ALBEDO / PI / 32.0, 0.005);

    // At an index of 1 it bends nothing, so a sun's samples go through it too.
    let nodes = [cube(1, 2.0, 1.0), vec![floor()]].concat();
    write_scene(&studio, &[matte(ALBEDO, 0.0), tinted(solid("Haze", 1.0))], &nodes, false);
    expect(
        &studio,
        &[AT_ORIGIN, "max_bounces: 1", "lights: {type: sun, direction: [0, -1, 0]}"],
        ALBEDO / PI / 4.0,
        0.001,
    );
}

#[test]
fn solids_refract_by_their_indices_relative_to_each_other() {
    let studio = Studio::new();
    let materials = [matte(0.0, 1.0), solid("Water", 1.5), solid("Gem", 3.0), solid("Air", 1.0)];
    let first = "materials: {name: Water, priority: 1}";
    for (solids, keys, indices) in [
        (vec![cube(1, 5.0, 2.0), cube(2, 5.0, 1.0)], "", &[1.0, 1.5, 3.0, 1.5, 1.0][..]),
        // Pieces of one material fuse once it has a priority.
        (vec![cube(1, 5.0, 2.0), cube(1, 5.0, 1.0)], first, &[1.0, 1.5, 1.0]),
        (vec![cube(2, 5.0, 3.0), cube(1, 5.0, 2.0), cube(3, 5.0, 1.0)], "", &[1.0, 3.0, 1.5, 1.0, 1.5, 3.0, 1.0]),
        // One stands on the other, first touching it and then sunk into it.
        (vec![cube(1, 5.0, 2.0), cube(2, 8.0, 1.0)], "", &[1.0, 3.0, 1.5, 1.0]),
        (vec![cube(1, 5.0, 2.0), cube(2, 7.5, 1.0)], "", &[1.0, 3.0, 1.5, 1.0]),
        (vec![cube(1, 5.0, 2.0), cube(2, 5.0, 1.0)], first, &[1.0, 1.5, 1.0]),
    ] {
        write_scene(&studio, &materials, &[solids.concat(), vec![floor()]].concat(), false);
        expect(&studio, &[FROM_ABOVE, "max_bounces: 64", keys], through(indices), 0.01);
    }
}

#[test]
fn a_solid_is_absorbing_again_beyond_one_that_floats_in_it() {
    let studio = Studio::new();
    let materials = [matte(0.0, 1.0), tinted(solid("Tea", 1.33)), solid("Ice", 1.33)];
    write_scene(&studio, &materials, &[cube(1, 5.0, 2.0), cube(2, 5.0, 1.0), vec![floor()]].concat(), false);
    expect(&studio, &[FROM_ABOVE, "max_bounces: 2"], 0.98f32.powi(2) / 4.0, 0.005);
}

#[test]
fn a_coat_darkens_the_emission_under_it() {
    let studio = Studio::new();
    let mut lamp = matte(0.0, 1.0);
    lamp["extensions"]["KHR_materials_clearcoat"] = json!({"clearcoatFactor": 1});
    write_scene(&studio, &[lamp.clone()], &[floor()], false);
    expect(&studio, &[FROM_ABOVE], HEAD_ON, 0.001);
    write_scene(&studio, &[matte(ALBEDO, 0.0), lamp], &[floor(), facing_down(square(1, 1.0, 30.0))], false);
    expect(&studio, &[AT_ORIGIN, "max_bounces: 1"], ALBEDO * FROM_ALL_SIDES, 0.01);
}
