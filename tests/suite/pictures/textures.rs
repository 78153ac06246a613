//! Images from their files to the pixels, on a square that fills the frame.

use exr::prelude::f16;

use crate::support::Studio;

const DARK: &str = "Kd 0\nKs 0";
const WHITE_SKY: &str = "environment: {color: [1, 1, 1]}";

/// The pixels of a square with these MTL statements, whose coordinates run from 0 to `tiles`.
fn render(studio: &Studio, statements: &str, tiles: [u32; 2], keys: &str) -> Vec<Vec<[f32; 4]>> {
    let [u, v] = tiles;
    let corners = format!("v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt {u} 0\nvt {u} {v}\nvt 0 {v}");
    studio.write("a.obj", format!("mtllib a.mtl\n{corners}\nusemtl a\nf 1/1 2/2 3/3 4/4"));
    studio.write("a.mtl", format!("newmtl a\n{statements}"));
    let view = "camera: {position: [0, 0, 1], look_at: [0, 0, 0], fov: 90}\nresolution: [6, 6]\nfilter: box";
    studio.job("job.yaml", &format!("scene: a.obj\n{view}\nsamples: 256\noutput: out.exr\n{keys}"));
    studio.render("job.yaml --restart").succeeds();
    studio.exr("out.exr")
}

fn write_half(studio: &Studio, name: &str, size: [usize; 2], texel: impl Fn(usize, usize) -> [f32; 3] + Sync) {
    let half = |x, y| <(f16, f16, f16)>::from(texel(x, y).map(f16::from_f32));
    exr::prelude::write_rgb_file(studio.path(name), size[0], size[1], half).unwrap();
}

#[track_caller]
fn assert_colour(found: [f32; 4], expected: [f32; 3]) {
    let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 1e-4 + 0.02 * expected);
    assert!(close, "{found:?} is not {expected:?}");
}

#[test]
fn a_float_emission_map_keeps_its_range_and_is_not_decoded() {
    let studio = Studio::new();
    write_half(&studio, "a.exr", [2, 2], |_, _| [8.0, 0.25, -3.0]);
    image::ImageBuffer::from_pixel(2, 2, image::Rgb([8.0_f32, 0.25, 0.0])).save(studio.path("a.hdr")).unwrap();
    for name in ["a.exr", "a.hdr"] {
        assert_colour(render(&studio, &format!("{DARK}\nmap_Ke {name}"), [1, 1], "")[2][2], [8.0, 0.25, 0.0]);
    }
}

#[test]
fn a_float_base_colour_reflects_no_more_than_arrives() {
    let studio = Studio::new();
    write_half(&studio, "a.exr", [2, 2], |_, _| [8.0, 0.25, -3.0]);
    assert_colour(render(&studio, "Ks 0\nmap_Kd a.exr", [1, 1], WHITE_SKY)[2][2], [1.0, 0.25, 0.0]);
}

#[test]
fn tiles_count_to_the_right_and_then_up_and_each_has_its_own_format() {
    let studio = Studio::new();
    let red_over_green = |_, y| image::Rgb(if y < 16 { [255_u8, 0, 0] } else { [0, 255, 0] });
    let png =
        |name: &str, image: image::DynamicImage| image.save_with_format(studio.path(name), image::ImageFormat::Png);
    png("t.1001.tx", image::RgbImage::from_fn(3, 32, red_over_green).into()).unwrap();
    png("t.1002.tx", image::GrayImage::from_pixel(3, 1, image::Luma([128])).into()).unwrap();
    write_half(&studio, "t.1011.tx", [32, 1], |x, _| [0.0, 0.0, if x < 16 { 4.0 } else { 2.0 }]);
    let pixels = render(&studio, &format!("{DARK}\nmap_Ke t.<UDIM>.tx"), [2, 2], "");
    assert_colour(pixels[3][0], [1.0, 0.0, 0.0]);
    assert_colour(pixels[5][0], [0.0, 1.0, 0.0]);
    assert_colour(pixels[4][4], [0.21586; 3]);
    assert_colour(pixels[1][0], [0.0, 0.0, 4.0]);
    assert_colour(pixels[1][2], [0.0, 0.0, 2.0]);
    assert_colour(pixels[1][4], [0.0; 3]);
    assert_colour(render(&studio, "Ks 0\nmap_Kd t.<UDIM>.tx", [2, 2], WHITE_SKY)[1][4], [1.0; 3]);
}

#[test]
fn a_sun_that_overflowed_lights_as_the_largest_half_does() {
    let studio = Studio::new();
    let lit_by = |sun: f32| {
        write_half(&studio, "sky.exr", [64, 32], |x, y| [if (x, y) == (48, 16) { sun } else { 0.0 }; 3]);
        let pixels = render(&studio, "Kd 0.5\nKs 0", [1, 1], "environment: sky.exr").concat();
        [0, 1, 2, 3].map(|channel| pixels.iter().map(|pixel| pixel[channel]).sum::<f32>() / pixels.len() as f32)
    };
    // The texel faces the square, and is a 32nd of a half turn each way.
    let expected = 0.5 * 65504.0 * std::f32::consts::PI / (32.0 * 32.0);
    assert_colour(lit_by(f32::INFINITY), [expected; 3]);
    assert_colour(lit_by(f32::NAN), [0.0; 3]);
}
