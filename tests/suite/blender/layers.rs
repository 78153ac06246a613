//! Passes of light and shadow catchers, against Cycles' own layers.

use exr::prelude::read_first_flat_layer_from_file;

use super::harness::{Tolerance, assert_matches_cycles, build, compare};

/// Every channel that Cycles wrote must be there under its name, with the same picture.
#[track_caller]
fn assert_has_cycles_layers(name: &str, count: usize) {
    let studio = build("layers", name);
    studio.render("shot.blend --output ours.exr").succeeds();
    let theirs = read_first_flat_layer_from_file(studio.path("cycles-layers.exr")).unwrap().layer_data;
    let names: Vec<_> = theirs.channel_data.list.iter().map(|channel| channel.name.to_string()).collect();
    assert_eq!(names.len(), count, "{names:?}");
    let picture = |file: &str, name: &str| -> Vec<Vec<_>> {
        let rows = studio.channel(file, name);
        rows.chunks(theirs.size.0).map(|row| row.iter().map(|&value| [value, 0.0, 0.0, 1.0]).collect()).collect()
    };
    let tolerance = Tolerance { block: 16, median: 0.08, patch: 0.25 };
    let fault = |name: &String| {
        let ours = name.trim_start_matches("ViewLayer.").trim_start_matches("Combined.");
        let fault = compare(&picture("cycles-layers.exr", name), &picture("ours.exr", ours), tolerance).err()?;
        Some(format!("{name}: {fault}"))
    };
    // A colour AOV has no alpha here.
    assert_eq!(names.iter().filter(|name| !name.ends_with("Place.A")).filter_map(fault).collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs Blender"]
fn light_is_split_into_cycles_passes() {
    assert_has_cycles_layers("every_kind_of_light", 49);
}

#[test]
#[ignore = "needs Blender"]
fn a_shadow_catcher_has_cycles_pass() {
    assert_has_cycles_layers("catcher_with_its_pass", 7);
}

#[test]
#[ignore = "needs Blender"]
fn without_that_pass_the_shadow_falls_on_the_background() {
    assert_matches_cycles("layers", "cube_on_a_catcher", Tolerance::BLOCKS);
    assert_matches_cycles("layers", "catcher_on_clear_film", Tolerance::BLOCKS);
}

#[test]
#[ignore = "needs Blender"]
fn an_aov_may_have_any_name() {
    let studio = build("layers", "awkward_aovs");
    studio.render("shot.blend --output ours.exr").succeeds();
    let channels = read_first_flat_layer_from_file(studio.path("ours.exr")).unwrap().layer_data.channel_data.list;
    for (name, value) in [("normal_aov.X", -1.5), ("маска.X", -0.5), ("a name that is far longer than 31 bytes.X", 0.5)]
    {
        let channel = channels.iter().find(|it| it.name.as_slice() == name.as_bytes()).expect(name);
        assert!(channel.sample_data.values_as_f32().all(|found| found == value), "{name}");
    }
    assert!(studio.render("shot.blend --output ours.exr").succeeds().events("frame_finished").is_empty());
}
