//! The nodes that bend normals or ask about the path, and the settings that shape paths.

use super::harness::{Tolerance, assert_matches_cycles, build};

macro_rules! as_in_cycles {
    ($($test:ident: $scene:literal, $tolerance:ident;)*) => {
        $(#[test]
        #[ignore = "needs Blender"]
        fn $test() {
            assert_matches_cycles("paths", $scene, Tolerance::$tolerance);
        })*
    };
}

as_in_cycles! {
    bumps_normal_maps_and_displacement_bend_normals_as_in_cycles: "normals", PIXELS;
    ambient_occlusion_and_bevels_find_what_they_do_in_cycles: "traced_nodes", BLOCKS;
    the_light_path_node_tells_each_ray_what_it_does_in_cycles: "ray_kinds", BLOCKS;
    lamps_fall_off_as_in_cycles: "falloff", BLOCKS;
    paths_and_shadows_pass_as_many_panes_as_in_cycles: "panes", BLOCKS;
    limits_on_bounces_and_caustics_end_paths_as_in_cycles: "limits", BLOCKS;
    the_clamps_and_filter_glossy_take_what_they_do_in_cycles: "clamps", BLOCKS;
    glass_and_holdouts_have_the_alpha_that_they_do_in_cycles: "transparent_film", BLOCKS;
    fast_gi_replaces_bounces_as_in_cycles: "fast_gi", BLOCKS;
    fast_gi_adds_the_light_that_it_does_in_cycles: "added_fast_gi", BLOCKS;
    portals_take_the_share_of_samples_that_they_do_in_cycles: "portal", BLOCKS;
    a_material_without_transparent_shadows_casts_a_whole_one: "opaque_shadow", BLOCKS;
    normals_that_face_away_from_their_triangles_are_kept: "normals_that_face_away", BLOCKS;
    faces_in_one_plane_shade_each_other_as_in_cycles: "faces_in_one_plane", BLOCKS;
    a_socket_that_a_left_out_node_feeds_has_its_own_value: "left_out_nodes", PIXELS;
    loose_ends_mean_what_they_do_in_cycles: "loose_ends", PIXELS;
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
#[ignore = "needs Blender"]
fn a_transparent_graph_has_its_share_of_the_passes() {
    let studio = build("paths", "veil");
    for (threshold, depth) in [(0.2, 9.0), (0.3, 10.0)] {
        let passes = "passes: [albedo, depth, cryptomatte_material]";
        studio.write("job.yaml", format!("scene: shot.blend\n{passes}\nalpha_threshold: {threshold}\noutput: a.exr"));
        studio.render("job.yaml").succeeds();
        let shares =
            [("albedo.R", 0.25), ("albedo.G", 0.75), ("CryptoMaterial00.G", 0.75), ("CryptoMaterial00.A", 0.25)];
        for (channel, expected) in shares.into_iter().chain([("depth.Z", depth)]) {
            let found = mean(&studio.channel("a.exr", channel));
            assert!((found - expected).abs() < 0.01, "{channel} is {found}, not {expected}");
        }
    }
}

#[test]
#[ignore = "needs Blender"]
fn guiding_changes_no_light_where_rays_disagree_or_are_clamped() {
    let studio = build("paths", "skylight");
    let [guided, unguided] = [true, false].map(|guiding| {
        studio.write("job.yaml", format!("scene: shot.blend\nguiding: {guiding}\noutput: a.exr"));
        studio.render("job.yaml").succeeds();
        studio.channel("a.exr", "G")
    });
    assert!(guided != unguided, "the guide was not used");
    let ratio = mean(&guided) / mean(&unguided);
    assert!((ratio - 1.0).abs() < 0.01, "the guided picture is {ratio} times as bright");
}
