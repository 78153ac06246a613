//! Which face a ray sees: of two in one plane, between a camera's planes, behind alpha, and at a shadow's terminator.

use std::f32::consts::{PI, TAU};
use std::fmt::Write;

use serde_json::{Value, json};

use super::closed_form::*;
use crate::support::Studio;

#[test]
fn of_two_faces_in_one_plane_the_one_that_faces_the_ray_is_seen() {
    let studio = Studio::new();
    // They are of different sizes, and lean, so that rounding differs between them.
    let (sine, cosine) = 0.2f32.sin_cos();
    let up = json!({"mesh": 0, "rotation": [sine, 0, 0, cosine], "scale": [3, 3, 3]});
    let down = json!({"mesh": 1, "rotation": [cosine, 0, 0, -sine], "scale": [4.1, 4.1, 4.1]});
    for (nodes, instanced) in
        [([up.clone(), down.clone()], false), ([down.clone(), up.clone()], false), ([down, up], true)]
    {
        write_scene(&studio, &[matte(0.0, 1.0), matte(0.0, 2.0)], &nodes, instanced);
        expect(&studio, &["camera: {position: [0.3, 2, 1], fov: 30}"], 1.0, 1e-5);
        expect(&studio, &["camera: {position: [0.3, -2, -1], fov: 30}"], 2.0, 1e-5);
    }
}

#[test]
fn a_small_back_face_does_not_show_in_a_vast_floor() {
    let studio = Studio::new();
    let nodes = [facing_down(square(1, 0.0, 0.1)), square(0, 0.0, 1000.0)];
    write_scene(&studio, &[matte(0.0, 1.0), matte(0.0, 0.0)], &nodes, false);
    expect(&studio, &["camera: {position: [0.7, 2, 1], fov: 3}"], 1.0, 1e-5);
}

#[test]
fn a_camera_sees_only_between_its_planes() {
    let studio = Studio::new();
    let materials = [matte(0.0, 1.0), matte(0.0, 2.0)];
    let looking_down = json!({"camera": 0, "translation": [0, 3, 0], "rotation": [-1, 0, 0, 1]});
    let with_planes = |camera: Value| {
        write_scene(&studio, &materials, &[square(0, 2.0, 9.0), square(1, 0.0, 9.0), looking_down.clone()], false);
        let mut scene: Value = serde_json::from_slice(&studio.read("scene.gltf")).unwrap();
        scene["cameras"][0] = camera;
        studio.write("scene.gltf", scene.to_string());
    };
    let sky = "environment: {color: [5, 5, 5]}";
    for (near, far, seen) in [(0.99, 9.0, 1.0), (1.01, 3.01, 2.0), (1.01, 2.99, 5.0)] {
        // The view is wide, so that a sphere would not pass for a plane.
        with_planes(json!({"type": "perspective", "perspective": {"yfov": 1.5, "znear": near, "zfar": far}}));
        expect(&studio, &[sky], seen, 1e-5);
        with_planes(
            json!({"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 1, "znear": near, "zfar": far}}),
        );
        expect(&studio, &[sky, "depth_of_field: {focus: 2}"], seen, 1e-5);
    }
    expect(&studio, &[sky, "clipping: false"], 1.0, 1e-5);
    expect(&studio, &[sky, "clipping: {far: 4}", "passes: depth"], 2.0, 1e-5);
    assert!(studio.channel("out.exr", "depth.Z").iter().all(|depth| (depth - 3.0).abs() < 1e-4));
    // The planes are in the file's units.
    with_planes(json!({"type": "perspective", "perspective": {"yfov": 1.5, "znear": 1.01, "zfar": 3.01}}));
    expect(&studio, &[sky, "scene: {file: scene.gltf, scale: 0.001}"], 2.0, 1e-5);
}

#[test]
fn depth_is_that_of_the_first_surface_with_enough_alpha() {
    let studio = Studio::new();
    for (alpha, keys, depth) in [
        (0.6, "", 18.0),
        (0.4, "", 20.0),
        (0.4, "alpha_threshold: 0.3", 18.0),
        (0.4, "bounces: {transparent: 4}", 20.0),
    ] {
        let mut veil = matte(0.0, 0.0);
        (veil["alphaMode"], veil["pbrMetallicRoughness"]["baseColorFactor"][3]) = (json!("BLEND"), json!(alpha));
        write_scene(&studio, &[matte(0.0, 1.0), veil], &[floor(), square(1, 2.0, 1.0)], false);
        expect(&studio, &[FROM_ABOVE, "passes: depth", keys], 1.0 - alpha, 0.02);
        assert!(
            studio.channel("out.exr", "depth.Z").iter().all(|found| (found - depth).abs() < 1e-3),
            "{alpha} {keys}"
        );
    }
}

/// A unit ball of few faces, with a normal at each vertex.
fn smooth_ball(meridians: usize, parallels: usize) -> String {
    let mut obj = String::new();
    for (row, column) in (0..=parallels).flat_map(|row| (0..meridians).map(move |column| (row, column))) {
        let (radius, y) = (PI * row as f32 / parallels as f32).sin_cos();
        let (z, x) = (TAU * column as f32 / meridians as f32).sin_cos();
        let point = format!("{} {y} {}", x * radius, z * radius);
        writeln!(obj, "v {point}\nvn {point}").unwrap();
        if row > 0 {
            let corner = |row: usize, column: usize| format!("{0}//{0}", row * meridians + column % meridians + 1);
            let corners = [(row - 1, column), (row - 1, column + 1), (row, column + 1), (row, column)];
            writeln!(obj, "# {}", corners.map(|(row, column)| corner(row, column)).join(" ")).unwrap();
        }
    }
    let (faces, vertices): (Vec<_>, Vec<_>) = obj.lines().partition(|line| line.starts_with('#'));
    vertices.join("\n") + "\n" + &faces.join("\n").replace('#', "f")
}

#[test]
fn a_smooth_ball_of_few_faces_is_lit_up_to_its_terminator_and_no_further() {
    let studio = Studio::new();
    studio.write("ball.obj", smooth_ball(12, 8));
    let to_sun = [0.8, 0.36, 0.48];
    for placing in ["", "turntable: true"] {
        let keys = format!(
            "scene: ball.obj\nresolution: [64, 64]\nmax_bounces: 1\npasses: normal\noutput: out.exr\nfilter: box\n\
             camera: {{position: [0, 0, 5], fov: 25}}\nmaterials: {{name: '*', color: [1, 1, 1], specular: 0}}\n\
             lights: {{type: sun, position: {to_sun:?}, intensity: {PI}}}\n{placing}"
        );
        studio.job("job.yaml", &keys);
        studio.render("job.yaml").succeeds();
        let [x, y, z, seen] = ["normal.X", "normal.Y", "normal.Z", "G"].map(|name| studio.channel("out.exr", name));
        let mut near_terminator = 0;
        for pixel in (0..seen.len()).filter(|&at| x[at].hypot(y[at]).hypot(z[at]) > 0.99) {
            let cosine = x[pixel] * to_sun[0] + y[pixel] * to_sun[1] + z[pixel] * to_sun[2];
            near_terminator += usize::from((0.04..0.2).contains(&cosine));
            assert!((seen[pixel] - cosine.max(0.0)).abs() < 0.03, "{} at a cosine of {cosine}", seen[pixel]);
        }
        assert!(near_terminator > 50);
    }
}

#[test]
fn a_hard_edge_that_was_smoothed_lifts_no_shadow_ray_over_a_wall() {
    let studio = Studio::new();
    // The top of a slab, with the normals that its corners get when they are averaged, and a low wall on it.
    let corners = ["-2 {} 2", "2 {} 2", "2 {} -2", "-2 {} -2"];
    let slab = corners.map(|it| format!("v {}\nvn {}\n", it.replace("{}", "0"), it.replace("{}", "2"))).concat();
    let wall = "v -0.2 0 -1\nv -0.2 0 1\nv -0.2 0.3 1\nv -0.2 0.3 -1\nf 5 6 7 8\n";
    studio.write("slab.obj", format!("{slab}f 1//1 2//2 3//3 4//4\n{wall}"));
    let sun = "lights: {type: sun, direction: [1, -0.03, 0]}";
    expect(&studio, &["scene: slab.obj", AT_ORIGIN, "max_bounces: 1", sun], 0.0, 0.0);
}
