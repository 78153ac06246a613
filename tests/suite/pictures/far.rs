//! Far from the origin, a scene renders as it does at the origin.

use exr::prelude::MetaData;
use glam::{DMat4, DQuat, DVec3};
use serde_json::{Value, json};

use crate::support::{self, Studio};

const UTM: DVec3 = DVec3::new(500_000.37, 100.21, 5_400_000.13);
const EARTH_CENTRED: DVec3 = DVec3::new(4_027_893.61, 307_045.27, -4_919_474.93);
const KEYS: &str = "guiding: false\npasses: [depth, position, motion]\noutput: out.exr";

fn render(studio: &Studio, keys: &str) -> [Vec<f32>; 3] {
    studio.job("job.yaml", &format!("{KEYS}\n{keys}"));
    studio.render("job.yaml").succeeds();
    ["G", "depth.Z", "forward.u"].map(|channel| studio.channel("out.exr", channel))
}

/// Both have the same samples, so only those that graze an edge may differ.
#[track_caller]
fn assert_alike(name: &str, near: &[Vec<f32>; 3], far: &[Vec<f32>; 3]) {
    assert!(near[1].iter().filter(|&&depth| depth < 1e9).count() > 50, "{name}: there is too little to see");
    for (channel, (near, far)) in near.iter().zip(far).enumerate() {
        let unlike = near.iter().zip(far).filter(|&(a, b)| (a - b).abs() > 2e-3 * a.abs().max(1.0)).count();
        assert!(unlike <= near.len() / 100, "{name}: {unlike} pixels differ in channel {channel}");
    }
}

fn text(point: DVec3) -> String {
    format!("{:?}", point.to_array())
}

/// A four-sided pyramid on a square, and in the OBJ file a stray vertex at the origin.
fn pyramid(format: &str, at: DVec3) -> String {
    let corners = [[-0.7, 0.0, 0.7], [0.7, 0.0, 0.7], [0.7, 0.0, -0.7], [-0.7, 0.0, -0.7], [0.1, 0.9, 0.0]];
    let corners = corners.map(|corner| DVec3::from(corner) + at).map(|it| format!("{} {} {}\n", it.x, it.y, it.z));
    let sides = [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]];
    let faces = |lead: &str| sides.map(|[a, b, c]| format!("{lead} {a} {b} {c}\n")).concat();
    match format {
        "obj" => format!("v {}v 0 0 0\nf 4 3 2 1\n{}", corners.join("v "), "f 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\n"),
        "ply" => format!(
            "ply\nformat ascii 1.0\nelement vertex 5\nproperty double x\nproperty double y\nproperty double z\n\
             element face 4\nproperty list uchar int vertex_indices\nend_header\n{}{}",
            corners.concat(),
            faces("3")
        ),
        _ => {
            let facet = |side: [usize; 3]| {
                format!("facet\nouter loop\nvertex {}endloop\nendfacet\n", side.map(|it| &*corners[it]).join("vertex "))
            };
            format!("solid\n{}endsolid\n", sides.map(facet).concat())
        }
    }
}

/// A camera, lights and a ground for something at `at`.
fn stage(at: DVec3) -> String {
    let [target, camera, spot, card] =
        [[0.0, 0.3, 0.0], [0.9, 1.3, 2.1], [1.1, 2.3, 0.7], [-1.3, 1.1, 0.9]].map(|it| text(at + DVec3::from(it)));
    format!(
        "camera: {{position: {camera}, look_at: {target}}}\ndepth_of_field: {{f_stop: 0.5}}\n\
         ground: {{height: {}, size: 9}}\nlights:\n- {{type: spot, position: {spot}, look_at: {target}, intensity: 9}}\n\
         - {{type: area, position: {card}, look_at: {target}, intensity: 4}}",
        at.y - 0.1
    )
}

#[test]
fn a_mesh_in_map_coordinates_keeps_its_shape() {
    let studio = Studio::new();
    for format in ["obj", "ply", "stl"] {
        studio.write(format!("near.{format}"), pyramid(format, DVec3::ZERO));
        studio.write(format!("far.{format}"), pyramid(format, UTM));
        let near = render(&studio, &format!("scene: near.{format}\n{}", stage(DVec3::ZERO)));
        assert_alike(format, &near, &render(&studio, &format!("scene: far.{format}\n{}", stage(UTM))));
        let moved_back = format!("scene: {{file: far.{format}, position: {}}}\n{}", text(-UTM), stage(DVec3::ZERO));
        assert_alike(&format!("{format}, moved back"), &near, &render(&studio, &moved_back));
    }
    let shown =
        |name| render(&studio, &format!("scene: {name}\nground: true\nturntable: {{frames: 9}}\nmotion_blur: true"));
    assert_alike("framed on a turntable", &shown("near.obj"), &shown("far.obj"));
}

#[test]
fn a_large_world_is_sharp_wherever_the_camera_is() {
    let studio = Studio::new();
    let other = pyramid("stl", EARTH_CENTRED);
    studio.write("near.stl", pyramid("stl", DVec3::ZERO));
    studio.write("both.stl", pyramid("stl", UTM) + &other);
    let seen = |name: &str, at| render(&studio, &format!("scene: {name}\n{}", stage(at).replace("ground:", "#")));
    let near = seen("near.stl", DVec3::ZERO);
    for at in [UTM, EARTH_CENTRED] {
        let far = seen("both.stl", at);
        // The origin is up to 512 m away here, so rays leave surfaces half a millimetre off them.
        assert_alike(
            "geometry",
            &[&near[1], &near[1], &near[2]].map(Vec::clone),
            &[&far[1], &far[1], &far[2]].map(Vec::clone),
        );
        let [near, far] = [&near[0], &far[0]].map(|pixels| pixels.iter().sum::<f32>());
        assert!((near - far).abs() < 0.02 * near, "{far} is not {near}");
    }
}

#[test]
fn a_hierarchy_of_nodes_is_placed_in_double_precision() {
    let studio = Studio::new();
    let keys = "frames: 12\nmotion_blur: {shutter: 9}\ndepth_of_field: {focus: Panel, f_stop: 0.3}";
    let under = |outer: Value, inner: Value| {
        let mut scene = support::scene();
        scene["nodes"].as_array_mut().unwrap().extend([inner, outer]);
        (scene["nodes"][4]["children"], scene["nodes"][5]["children"]) = (json!([0, 1, 2, 3]), json!([4]));
        scene["scenes"][0]["nodes"] = json!([5]);
        studio.write("scene.gltf", scene.to_string());
        render(&studio, keys)
    };
    let near = under(json!({}), json!({}));
    let placed = format!("{keys}\nscene: {{file: scene.gltf, position: {}}}", text(UTM));
    assert_alike("by the manifest", &near, &render(&studio, &placed));
    let (far, back) = (json!({"translation": UTM.to_array()}), json!({"translation": (-UTM).to_array()}));
    assert_alike("far", &near, &under(far.clone(), json!({})));
    assert_alike("there and back", &near, &under(far, back));
    let tilt = DQuat::from_rotation_x(0.7);
    let upright = DMat4::from_rotation_translation(tilt.inverse(), EARTH_CENTRED).to_cols_array();
    assert_alike("on a globe", &near, &under(json!({"rotation": tilt.to_array()}), json!({"matrix": upright})));
}

#[test]
fn passes_and_camera_matrices_stay_in_the_users_world() {
    let (studio, at) = (Studio::new(), DVec3::new(9_000.0, -7_000.0, 8_000.0));
    let measure = |at: DVec3| {
        let [_, depths, _] = render(&studio, &format!("scene: {{file: scene.gltf, position: {}}}", text(at)));
        let [x, y, z] = ["X", "Y", "Z"].map(|axis| studio.channel("out.exr", &format!("position.{axis}")));
        let positions = (0..x.len()).map(|it| DVec3::from([x[it], y[it], z[it]].map(f64::from)));
        let header = MetaData::read_from_file(studio.path("out.exr"), false).unwrap().headers.remove(0);
        let matrix = header.own_attributes.world_to_camera.unwrap();
        (positions.zip(depths).collect::<Vec<_>>(), DMat4::from_cols_array(&matrix.map(f64::from)))
    };
    let ((near, _), (far, to_camera)) = (measure(DVec3::ZERO), measure(at));
    assert!(near.iter().any(|it| it.1 < 1e9) && near.iter().any(|it| it.1 > 1e9));
    for ((near, _), (far, depth)) in near.into_iter().zip(far) {
        let is_sky = depth > 1e9;
        assert!(far.abs_diff_eq(if is_sky { DVec3::ZERO } else { near + at }, 2e-3), "{far} is not {near} moved");
        assert!(is_sky || (to_camera.transform_point3(far).z - f64::from(depth)).abs() < 5e-3);
    }
}
