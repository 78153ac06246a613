//! Every kind of output, as other programs read it.

use crate::support::{Running, Studio};

const COMPRESSIONS: [&str; 10] = ["none", "rle", "zips", "zip", "piz", "pxr24", "b44", "b44a", "dwaa", "dwab"];

fn oiiotool(studio: &Studio, arguments: &str) -> String {
    Running::start(studio.program("oiiotool").args(arguments.split(' '))).finish().succeeds().stdout
}

/// The root of the mean squared difference of two images, each of which may be a chain of `oiiotool` operations.
fn difference(studio: &Studio, a: &str, b: &str) -> f64 {
    let said = oiiotool(studio, &format!("{a} --ch R,G,B {b} --ch R,G,B --fail 1e9 --warn 0 --diff"));
    said.lines().find_map(|line| line.trim().strip_prefix("RMS error = ")).map_or(0.0, |rms| rms.parse().unwrap())
}

#[test]
#[ignore = "needs OpenImageIO's oiiotool"]
fn openimageio_reads_every_kind_of_output() {
    let studio = Studio::new();
    studio.job("job.yaml", "resolution: [70, 45]\nsamples: 16\ncheckpoint: {keep: true}\noutput: plain.exr");
    studio.render("job.yaml").succeeds();
    assert!(difference(&studio, "plain.exr", "plain.exr --flip") > 0.05);
    let write = |file: &str, keys: &[String]| {
        studio.render(&format!("job.yaml --output {file} --set {}", keys.join(" --set "))).succeeds();
        let facts = oiiotool(&studio, &format!("--info -v {file}"));
        assert!(facts.contains("70 x   45") && facts.contains("fingerprint"), "{facts}");
        facts
    };
    for (index, compression) in COMPRESSIONS.into_iter().enumerate() {
        for precision in ["float", "half"] {
            let facts =
                write("a.exr", &[format!("exr.compression={compression}"), format!("exr.precision={precision}")]);
            assert!(facts.contains(&format!("{precision} openexr")) && facts.contains(&format!("\"{compression}")));
            let limit = if index > 4 { 0.01 } else { f64::from(u8::from(precision == "half")) * 3e-4 };
            assert!(difference(&studio, "a.exr", "plain.exr") <= limit, "{compression} {precision}");
        }
    }
    // From ACEScg to Rec. 709.
    let back = "a.exr --ch R,G,B --ccmatrix:transpose=1 1.70505,-0.62179,-0.08326,-0.13026,1.1408,-0.01055,-0.024,-0.12897,1.15297";
    assert!(write("a.exr", &["exr.color_space=acescg".into()]).contains("0.713, 0.293"));
    assert!(difference(&studio, back, "plain.exr") < 1e-4);

    let shown = "plain.exr --clamp:max=1 --colorconvert linear sRGB";
    for (file, key, limit) in
        [("a.png", "png.bits=8", 3e-3), ("a.png", "png.bits=16", 1e-4), ("a.jpg", "jpeg.quality=98", 0.01)]
    {
        assert!(write(file, &[key.into()]).contains("oiio:ColorSpace: \"sRGB\""));
        assert!(difference(&studio, file, shown) < limit, "{key}");
    }
    for (key, limit) in [("tiff.bits=8", 3e-3), ("tiff.bits=16", 1e-4)] {
        write("a.tif", &[key.into()]);
        assert!(difference(&studio, "a.tif", shown) < limit, "{key}");
    }
}

#[test]
fn a_new_view_is_written_from_the_checkpoint_and_leaves_the_exr_as_it_was() {
    let studio = Studio::new();
    studio.job("job.yaml", "exposure: 2\ncheckpoint: {keep: true}\noutput: [out/a.exr, out/a.png, out/a.JPG]");
    studio.render("job.yaml").succeeds();
    let before = studio.files("out");
    let clipped =
        || image::open(studio.path("out/a.png")).unwrap().as_bytes().iter().filter(|&&code| code == 255).count();
    let clipped_before = clipped();
    assert_eq!(studio.render("job.yaml --set view=AgX").succeeds().total("frame_finished", "samples_rendered"), 0);
    let after = studio.files("out");
    assert!(after["a.exr"] == before["a.exr"] && after["a.JPG"] != before["a.JPG"]);
    assert!(clipped_before > 0 && clipped() == 0);
    studio.render("job.yaml --set png.bits=12").exits(2).says("8 or 16");
    studio.render("job.yaml --resolution 65501x1").exits(2).says("at most 65500");
}

/// Any format but JPEG, as 16-bit RGBA, and how many channels it has.
fn codes(studio: &Studio, name: &str) -> (Vec<u16>, usize) {
    if !name.ends_with(".tif") {
        let image = image::open(studio.path(name)).unwrap();
        return (image.to_rgba16().into_raw(), image.color().channel_count().into());
    }
    let mut decoder = tiff::decoder::Decoder::new(std::io::Cursor::new(studio.read(name))).unwrap();
    let (width, height) = decoder.dimensions().unwrap();
    let values: Vec<u16> = match decoder.read_image().unwrap() {
        tiff::decoder::DecodingResult::U8(values) => values.into_iter().map(|value| u16::from(value) * 257).collect(),
        tiff::decoder::DecodingResult::U16(values) => values,
        _ => panic!("{name} has neither 8 bits nor 16"),
    };
    let channels = values.len() / (width * height) as usize;
    let rgba = |pixel: &[u16]| [pixel[0], pixel[1 % channels], pixel[2 % channels], *pixel.get(3).unwrap_or(&u16::MAX)];
    (values.chunks(channels).flat_map(rgba).collect(), channels)
}

#[test]
fn a_tiff_and_a_bmp_hold_what_the_png_does_and_are_known_to_be_finished() {
    let studio = Studio::new();
    let outputs = "output: [a.png, a.tif, a.bmp, a.jpg]";
    studio.job(
        "job.yaml",
        &format!("resolution: [35, 41]\nsamples: 4\ntransparent: true\ncheckpoint: {{keep: true}}\n{outputs}"),
    );
    for (channels, count, bits) in [("auto", 4, 8), ("rgba", 4, 16), ("rgb", 3, 8), ("grey", 1, 16), ("grey", 1, 8)] {
        let arguments = format!("job.yaml --set channels={channels} --set png.bits={bits} --set tiff.bits={bits}");
        studio.render(&arguments).succeeds();
        let png = codes(&studio, "a.png");
        assert!(png.1 == count && png == codes(&studio, "a.tif"), "{arguments}");
        assert_eq!(png.0 == codes(&studio, "a.bmp").0, count < 4 && bits == 8, "{arguments}");
        assert_eq!(usize::from(image::open(studio.path("a.jpg")).unwrap().color().channel_count()), count.min(3));
        assert!(studio.render(&arguments).succeeds().events("frame_finished").is_empty(), "{arguments}");
    }
}

const CROP: &str = "--set 'crop={x: 5, y: 3, width: 21, height: 18}'";

fn cropped<T: Clone>(rows: &[Vec<T>]) -> Vec<Vec<T>> {
    rows[3..21].iter().map(|row| row[5..26].to_vec()).collect()
}

#[test]
fn a_crop_has_the_pixels_of_the_whole_frame_and_costs_only_its_own() {
    let studio = Studio::new();
    studio.job("job.yaml", "tile_size: 16\noutput: [out/a.exr, out/a.png]");
    let png = || -> Vec<Vec<_>> {
        image::open(studio.path("out/a.png")).unwrap().into_rgb8().rows().map(|row| row.copied().collect()).collect()
    };
    studio.render("job.yaml").succeeds();
    let (whole_exr, whole_png) = (studio.exr("out/a.exr"), png());
    let run = studio.render(&format!("job.yaml {CROP}")).succeeds();
    assert_eq!(run.total("frame_finished", "samples_rendered"), 21 * 18 * 4);
    assert!(studio.exr("out/a.exr") == cropped(&whole_exr) && png() == cropped(&whole_png));
    let header = exr::meta::MetaData::read_from_file(studio.path("out/a.exr"), true).unwrap().headers.remove(0);
    assert_eq!(header.data_window(), exr::prelude::IntegerBounds::new((5, 3), (21, 18)));
    assert_eq!(header.shared_attributes.display_window, exr::prelude::IntegerBounds::new((0, 0), (32, 24)));

    let direct = studio.files("out");
    std::fs::remove_dir_all(studio.path("out")).unwrap();
    for shard in ["1/2", "2/2"] {
        studio.render(&format!("job.yaml {CROP} --shard {shard}")).succeeds();
    }
    studio.run(&format!("merge job.yaml {CROP}")).succeeds();
    assert!(studio.files("out") == direct);
    studio.render(&format!("job.yaml {CROP} --resolution 24x24")).exits(2).says("add up to 26, and may add up to 24");
}

#[test]
fn a_transparent_crop_is_dithered_as_the_whole_frame_is() {
    let studio = Studio::new();
    studio.job("job.yaml", "transparent: true\noutput: out/a.png");
    let png = |flags: &str| -> Vec<Vec<_>> {
        studio.render(&format!("job.yaml {flags}")).succeeds();
        image::open(studio.path("out/a.png")).unwrap().into_rgba8().rows().map(|row| row.copied().collect()).collect()
    };
    assert!(cropped(&png("")) == png(CROP));
}

#[test]
fn a_fault_in_a_crop_is_named_by_its_place_in_the_frame() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 1\ncrop: {x: 20, y: 10, width: 2, height: 2}");
    studio.render("job.yaml --inject poison=21:11").exits(1).says("pixel 21:11, sample 0");
    studio.render("job.yaml --only-sample 21:11:0").succeeds();
    studio.render("job.yaml --only-sample 1:1:0").exits(2).says("outside the crop");
}

#[test]
fn the_camera_matrices_take_what_a_pixel_sees_to_that_pixel_and_its_depth() {
    let (studio, mut scene) = (Studio::new(), crate::support::scene());
    scene["animations"][0]["channels"][0]["target"]["node"] = 3.into();
    studio.write("moving.gltf", scene.to_string());
    scene["cameras"][0] = serde_json::json!({"orthographic": {"ymag": 0.5}});
    studio.write("orthographic.gltf", scene.to_string());
    let fixed = "camera: {position: [1, 2, 3], look_at: [0, 0, 0]}";
    for keys in [fixed, "scene: moving.gltf", "scene: orthographic.gltf"] {
        let crop = "crop: {x: 19, y: 17, width: 1, height: 1}";
        studio.job(
            "job.yaml",
            &format!("{keys}\n{crop}\nground: true\nframes: 9\npasses: [position, depth]\noutput: a.exr"),
        );
        studio.render("job.yaml").succeeds();
        let [x, y, z, depth] =
            ["position.X", "position.Y", "position.Z", "depth.Z"].map(|it| studio.channel("a.exr", it)[0]);
        let file = exr::meta::MetaData::read_from_file(studio.path("a.exr"), true).unwrap();
        let header = &file.headers[0].own_attributes;
        let seen =
            |matrix: Option<[f32; 16]>| glam::Mat4::from_cols_array(&matrix.unwrap()).project_point3([x, y, z].into());
        let pixel = seen(header.world_to_normalized_device).truncate() * glam::vec2(32.0, 24.0);
        assert!(pixel.distance([19.5, 17.5].into()) < 1e-3, "{pixel} with {keys}");
        let place = seen(header.world_to_camera);
        assert!((place.z - depth).abs() < 1e-4 && place.x > 0.0 && place.y < 0.0, "{place}, {depth} with {keys}");
    }
}
