//! Hiding objects and lights from kinds of ray, showing lights, changing a file's lights, and limits on bounces.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use serde_json::{Value, json};

use super::closed_form::*;
use crate::support::Studio;

const WHITE_SKY: &str = "environment: {color: [1, 1, 1]}";
const DIRECT: &str = "max_bounces: 1";

fn mirror() -> Value {
    json!({"pbrMetallicRoughness": {"roughnessFactor": 0}})
}

fn hide(name: &str, kinds: &str) -> String {
    format!("objects: {{name: {name}, hidden_from: [{kinds}]}}")
}

#[test]
fn shadows_go_by_shadow_rays_alone_whatever_the_light() {
    let studio = Studio::new();
    let materials = [matte(ALBEDO, 0.0), matte(0.0, 0.0), matte(0.0, 1.0)];
    let (roof, lamp) = (named("Roof", square(1, 1.0, 500.0)), facing_down(square(2, 1.01, 1.01)));
    // The share of a surface's light that comes from a square which spans 45 degrees each way above it.
    let form_factor = 4.0 / PI * FRAC_1_SQRT_2 * FRAC_1_SQRT_2.atan();
    for (nodes, light, unshaded) in [
        (vec![floor(), roof.clone()], "lights: {type: sun, direction: [0, -1, 0]}", ALBEDO / PI),
        (vec![floor(), roof.clone()], WHITE_SKY, ALBEDO),
        (vec![floor(), roof, lamp], BLACK_SKY, ALBEDO * form_factor),
    ] {
        write_scene(&studio, &materials, &nodes, false);
        expect(&studio, &[AT_ORIGIN, DIRECT, light, &hide("Roof", "shadow")], unshaded, 0.02);
        studio.job(
            "job.yaml",
            &[AT_ORIGIN, DIRECT, light, "output: out.exr", &hide("Roof", "camera, diffuse")].join("\n"),
        );
        studio.render("job.yaml").succeeds();
        let green = studio.channel("out.exr", "G");
        assert!(green.iter().sum::<f32>() < 1e-4 * green.len() as f32, "{light}");
    }
}

#[test]
fn an_object_is_hidden_from_each_kind_of_ray_apart() {
    let studio = Studio::new();
    let mut glass = mirror();
    glass["pbrMetallicRoughness"]["metallicFactor"] = json!(0);
    glass["extensions"] = json!({
        "KHR_materials_transmission": {"transmissionFactor": 1},
        "KHR_materials_volume": {"thicknessFactor": 1},
        "KHR_materials_specular": {"specularFactor": 0},
    });
    let lamp = |height, size| named("Lamp", square(1, height, size));
    for (kind, surface, lamp, camera, lit) in [
        ("camera", matte(0.0, 0.0), lamp(1.0, 1.0), FROM_ABOVE, 1.0),
        ("diffuse", matte(ALBEDO, 0.0), facing_down(lamp(1.0, 30.0)), AT_ORIGIN, ALBEDO),
        ("glossy", mirror(), facing_down(lamp(1.0, 30.0)), AT_ORIGIN, 1.0),
        ("transmission", glass, lamp(-1.0, 30.0), FROM_ABOVE, 1.0),
    ] {
        write_scene(&studio, &[surface, matte(0.0, 1.0)], &[floor(), lamp], kind == "glossy");
        let others =
            ["camera", "shadow", "diffuse", "glossy", "transmission"].map(|it| if it == kind { "shadow" } else { it });
        expect(&studio, &[camera, DIRECT, &hide("Lamp", &others.join(", "))], lit, 0.01);
        expect(&studio, &[camera, DIRECT, &hide("Lamp", kind)], 0.0, 1.0);
    }
}

#[test]
fn the_diffuse_and_the_glossy_parts_of_a_light_add_up_to_it() {
    let studio = Studio::new();
    let plastic = json!({"pbrMetallicRoughness": {"baseColorFactor": [0.1, 0.1, 0.1, 1], "metallicFactor": 0, "roughnessFactor": 0.4}});
    write_scene(&studio, &[plastic], &[floor()], false);
    let [all, diffuse, glossy] = ["", "glossy", "diffuse"].map(|hidden| {
        let light = format!("lights: {{type: area, position: [0, 1, -1], size: 1.5, hidden_from: [{hidden}]}}");
        studio.job("job.yaml", &[AT_ORIGIN, "samples: 64", "output: out.exr", &light].join("\n"));
        studio.render("job.yaml").succeeds();
        studio.channel("out.exr", "G").iter().sum::<f32>()
    });
    assert!(diffuse.min(glossy) > 0.2 * all && (diffuse + glossy - all).abs() < 0.01 * all, "{diffuse} {glossy} {all}");
}

#[test]
fn an_area_light_and_the_sky_can_light_a_scene_unseen() {
    let studio = Studio::new();
    write_scene(&studio, &[matte(ALBEDO, 0.0)], &[square(0, 0.0, 0.5)], false);
    let card = "lights: {type: area, position: [0, 1, 0], size: 60, hidden_from: camera}";
    expect(&studio, &[FROM_ABOVE, DIRECT, card], ALBEDO, 0.01);
    let sky = "environment: {color: [1, 1, 1], hidden_from: camera}";
    expect(&studio, &[FROM_ABOVE, sky], ALBEDO, 0.001);
    expect(&studio, &["camera: {position: [0, 1, 0], look_at: [0, 2, 1]}", sky], 0.0, 0.0);
}

#[test]
fn a_light_with_a_size_can_show_in_mirrors_and_gives_the_same_light() {
    let studio = Studio::new();
    let decoys: String =
        (1..9).map(|x| format!("{{type: point, position: [{x}, -2, 0], radius: 0.1, shown: true}}, ")).collect();
    let bulb =
        |keys| format!("lights: [{decoys}{{type: point, position: [0, 3, -3], radius: 2, intensity: 18, {keys}}}]");
    let sun = |keys| format!("lights: {{type: sun, direction: [0, -1, 1], angular_diameter: 60, {keys}}}");
    for (light, radiance) in [(&bulb as &dyn Fn(&'static str) -> String, 18.0 / (4.0 * PI)), (&sun, 4.0 / PI)] {
        write_scene(&studio, &[mirror()], &[floor()], false);
        expect(&studio, &[AT_ORIGIN, &light("shown: false")], 0.0, 0.0);
        expect(&studio, &[AT_ORIGIN, &light("shown: true, hidden_from: camera")], radiance, 0.001);
        let looking_at_it = "camera: {position: [0, 0.5, -0.5], look_at: [0, 3, -3], fov: 1}";
        expect(&studio, &[looking_at_it, &light("shown: true")], radiance, 0.001);
        expect(&studio, &[looking_at_it, &light("shown: true, hidden_from: camera")], 0.0, 0.0);
        write_scene(&studio, &[matte(ALBEDO, 0.0)], &[floor()], false);
        expect(&studio, &[AT_ORIGIN, &light("shown: true")], ALBEDO / PI * 0.5f32.sqrt(), 0.01);
    }
}

#[test]
fn a_light_that_is_hidden_from_shadows_casts_none() {
    let studio = Studio::new();
    write_scene(&studio, &[matte(ALBEDO, 0.0)], &[floor(), square(0, 1.0, 1.0)], false);
    let sun = "lights: {type: sun, direction: [0, -1, 0], hidden_from: shadow}";
    expect(&studio, &[AT_ORIGIN, DIRECT, sun], ALBEDO / PI, 0.001);
}

#[test]
fn a_manifest_changes_or_switches_off_the_lights_of_a_file() {
    let studio = Studio::new();
    // Its intensity is 6.
    let bulb = json!({"name": "Bulb", "translation": [0, 2, 0], "extensions": {"KHR_lights_punctual": {"light": 0}}});
    write_scene(&studio, &[matte(ALBEDO, 0.0)], &[floor(), bulb], false);
    for (changes, intensity) in [
        ("{name: Bulb, scale: 2}", 12.0),
        ("{name: B*, intensity: 3, radius: 0.5}", 3.0),
        ("{name: '*', color: [1, 0.5, 0]}", 3.0),
        ("{name: '*', enabled: false}", 0.0),
        ("[{name: '*', enabled: false}, {name: Bulb, enabled: true}]", 6.0),
    ] {
        expect(
            &studio,
            &[AT_ORIGIN, BLACK_SKY, &format!("file_lights: {changes}")],
            ALBEDO / PI * intensity / 4.0,
            0.002,
        );
    }
    for (keys, message) in [
        ("file_lights: {name: Blub, scale: 2}", "no light called `Blub`; choose from `Bulb`"),
        ("objects: {name: Bulb, hidden_from: camera}", "no object called `Bulb`"),
        ("objects: {name: '*'}", "add `hidden_from`"),
        ("lights: {type: sun, shown: true}", "give it an `angular_diameter`"),
        ("clipping: {near: 2, far: 1}", "put `far` beyond `near`"),
    ] {
        studio.job("job.yaml", keys);
        studio.run("check job.yaml").exits(2).says("job.yaml").says(message);
    }
}

#[test]
fn each_kind_of_bounce_has_a_limit_of_its_own() {
    let studio = Studio::new();
    let inside = "camera: {position: [0, 0.1, 0.2], look_at: [1, 0.3, 0.1], fov: 1}";
    let mut glowing_mirror = mirror();
    glowing_mirror["emissiveFactor"] = json!([1, 1, 1]);
    for (mut wall, own, other) in [(matte(1.0, 1.0), "diffuse", "glossy"), (glowing_mirror, "glossy", "diffuse")] {
        wall["doubleSided"] = json!(true);
        write_scene(&studio, &[wall], &cube(0, 0.0, 1.0), false);
        // Walls that lose no light add their glow once more with each bounce.
        expect(&studio, &[inside, "max_bounces: 5", &format!("bounces: {{{own}: 2}}")], 3.0, 0.01);
        expect(&studio, &[inside, "max_bounces: 5", &format!("bounces: {{{other}: 1, transmission: 1}}")], 6.0, 0.01);
    }
}
