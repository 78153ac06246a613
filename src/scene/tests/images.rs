//! Image files of every format, and what each slot makes of them.

use exr::meta::attribute::{AttributeValue, Chromaticities};
use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, WritableImage};
use glam::Vec4;
use half::f16;

use super::formats::CORNERS;
use super::*;
use crate::scene::model::image::{Depth, srgb_to_linear};
use crate::scene::source::ImportFeature;
use crate::scene::{Bitmap, Texels};

/// The quarters of the picture in tests/images, in reading order.
const QUARTERS: [[f32; 4]; 4] =
    [[0.8, 0.2, 0.2, 1.0], [0.2, 0.8, 0.2, 0.6], [0.2, 0.2, 0.8, 1.0], [0.4, 0.4, 0.4, 0.2]];
const BASE_COLOR: &str = "/materials/0/pbrMetallicRoughness/baseColorTexture";

pub(super) const MAPPED_OBJ: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.5 0.5\nusemtl a\nf 1/1 2/1 3/1";

pub(super) fn sample(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/images/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A scene whose one material has these MTL statements, beside the file `map`.
fn with_map(statements: &str, image: impl AsRef<[u8]>) -> Result<StagedScene, String> {
    let folder = Folder::new();
    folder.write("a.obj", MAPPED_OBJ).write("a.mtl", format!("newmtl a\n{statements}")).write("map", image);
    folder.load("scene: a.obj")
}

fn as_data(image: impl AsRef<[u8]>) -> Bitmap {
    bitmap(&with_map("map_Pr map", image).unwrap(), 0)
}

fn features(scene: &StagedScene) -> Vec<ImportFeature> {
    scene.summary().import_features.iter().copied().collect()
}

#[track_caller]
fn assert_picture(name: &str, bitmap: &Bitmap, tolerance: f32, expected: impl Fn(Vec4) -> Vec4) {
    assert_eq!(bitmap.size(), [24, 40], "{name}");
    for index in 0..bitmap.texel_count() {
        let (x, y) = (index % 24, index / 24);
        let expected = expected(QUARTERS[y / 20 * 2 + x / 12].into());
        // A lossy format rings at the edges.
        let is_spared = tolerance > 0.01 && (x.abs_diff(12) <= 4 || y.abs_diff(20) <= 4);
        let found = bitmap.texel(index);
        assert!(is_spared || found.abs_diff_eq(expected, tolerance), "{name} at {x}, {y}: {found} is not {expected}");
    }
}

#[test]
fn a_picture_is_the_same_however_another_program_stored_it() {
    let opaque: fn(Vec4) -> Vec4 = |texel| texel.with_w(1.0);
    for (name, depth, channels, tolerance, expected) in [
        ("tiff/strips.tif", Depth::U8, 4, 1e-6, opaque),
        ("tiff/planar-tiles.tif", Depth::U16, 4, 1e-6, opaque),
        ("tiff/extra-channel.tif", Depth::U8, 4, 1e-6, |texel| texel),
        ("tiff/big-float.tif", Depth::Float, 3, 0.0, opaque),
        ("tiff/half.tx", Depth::Half, 3, 1e-3, opaque),
        ("tiff/jpeg.tif", Depth::U8, 4, 0.02, opaque),
        ("tiff/turned.tif", Depth::U8, 4, 1e-6, opaque),
        ("tiff/grey.tif", Depth::U8, 1, 1e-6, |texel| Vec4::splat(texel.x).with_w(1.0)),
        ("exr/mip-mapped.tx", Depth::Half, 3, 1e-3, opaque),
        ("exr/dwaa.exr", Depth::Half, 3, 0.02, opaque),
        ("ktx2/etc1s.ktx2", Depth::U8, 4, 0.04, |texel| texel),
        ("ktx2/uastc.ktx2", Depth::U8, 4, 1e-6, |texel| texel),
    ] {
        let bitmap = as_data(sample(name));
        assert_eq!((bitmap.depth(), bitmap.channels), (depth, channels), "{name}");
        assert_picture(name, &bitmap, tolerance, expected);
    }
}

#[test]
fn an_image_that_is_cut_short_is_refused() {
    for name in ["tiff/strips.tif", "tiff/half.tx", "exr/premultiplied.exr", "ktx2/etc1s.ktx2", "ktx2/uastc.ktx2"] {
        let whole = sample(name);
        // A mip map's last bytes may be of levels that are not read.
        for length in (16..whole.len().min(300) - 1).step_by(23) {
            assert_refused(with_map("map_Kd map", &whole[..length]), &["a.mtl: line 2: map: "]);
        }
    }
}

#[test]
fn a_size_that_lies_is_refused_before_memory_is_spent_on_it() {
    let patched = |name: &str, at: fn(&[u8]) -> usize, value: &[u8]| {
        let mut bytes = sample(name);
        let at = at(&bytes);
        bytes[at..at + value.len()].copy_from_slice(value);
        with_map("map_Kd map", bytes)
    };
    assert_refused(patched("ktx2/uastc.ktx2", |_| 20, &40_000_u32.to_le_bytes()), &["40000 x 40 pixels are over"]);
    assert_refused(patched("ktx2/uastc.ktx2", |_| 96, &(1_u64 << 50).to_le_bytes()), &["damaged"]);
    assert_refused(patched("ktx2/uastc.ktx2", |_| 36, &[6]), &["cube map"]);
    let tiff_width = |bytes: &[u8]| bytes.windows(8).position(|entry| entry == [0, 1, 3, 0, 1, 0, 0, 0]).unwrap() + 8;
    assert_refused(patched("tiff/strips.tif", tiff_width, &40_000_u16.to_le_bytes()), &["40000 x 40 pixels are over"]);
    let exr_width = |bytes: &[u8]| bytes.windows(11).position(|name| name == b"dataWindow\0").unwrap() + 29;
    assert_refused(patched("exr/dwaa.exr", exr_width, &39_999_u32.to_le_bytes()), &["40000 x 40 pixels are over"]);
    // The last of the two blocks starts with its row, its length, and the version of its counts.
    let dwa_count =
        |bytes: &[u8]| bytes.windows(16).rposition(|it| it[0] == 32 && it[8..] == 2_u64.to_le_bytes()).unwrap() + 72;
    assert_refused(patched("exr/dwaa.exr", dwa_count, &(1_u64 << 50).to_le_bytes()), &["impossible sizes"]);
}

#[test]
fn a_tiff_with_a_palette_has_its_colours() {
    // Big-endian, with one row of two bits, 1 and 0, at byte 8, and the palette at byte 10.
    let entries = [(256, 2), (257, 1), (258, 1), (262, 3), (273, 8), (279, 1)];
    let entries = entries.map(|(tag, value)| [tag, 3, 0, 1, value, 0]).concat();
    let header: [u16; 12] = [0x4d4d, 42, 0, 22, 0x8000, 0, 65535, 65535, 0, 0, 0x3333, 7];
    let words = [&header[..], &entries, &[320, 3, 0, 6, 0, 10, 0, 0]].concat();
    let bytes: Vec<u8> = words.into_iter().flat_map(u16::to_be_bytes).collect();
    assert_eq!(as_data(bytes).texels, Texels::U8(vec![255, 0, 51, 255, 0, 255, 0, 255]));
}

#[test]
fn premultiplied_alpha_is_undone_only_where_it_cuts_a_surface_out() {
    for name in ["tiff/premultiplied.tif", "exr/premultiplied.exr"] {
        let gltf = Gltf::triangle().texture(BASE_COLOR, &sample(name)).set("/materials/0/emissiveTexture/index", 0);
        assert_eq!(gltf.scene().at(0.0).images.len(), 1);
        let scene = gltf.set("/materials/0/alphaMode", "BLEND").scene();
        assert_picture(name, &bitmap(&scene, 0), 1e-4, |texel| texel);
        assert_picture(name, &bitmap(&scene, 1), 1e-4, |texel| (texel * texel.w).with_w(texel.w));
    }
    let edge = exr_of(&[("Y", &[0.25, 0.0]), ("A", &[0.5, 0.0])], |_| ());
    let scene = Gltf::triangle().texture(BASE_COLOR, &edge).set("/materials/0/alphaMode", "MASK").scene();
    assert_eq!(bitmap(&scene, 0).texels, Texels::Float(vec![0.5, 0.5, 0.5, 0.0]), "a clear texel must not be black");
}

/// One row of floats.
pub(super) fn exr_of(channels: &[(&str, &[f32])], edit: impl FnOnce(&mut exr::prelude::ImageAttributes)) -> Vec<u8> {
    let list = channels.iter().map(|(name, values)| AnyChannel::new(*name, FlatSamples::F32(values.to_vec())));
    let mut image = exr::prelude::Image::from_channels((channels[0].1.len(), 1), AnyChannels::sort(list.collect()));
    edit(&mut image.attributes);
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write().non_parallel().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

#[test]
fn an_exr_is_read_whatever_its_channels_are_called() {
    // Each channel's value is its place in the list, from 1.
    for (names, expected, is_guessed) in [
        ("R G B Z", &[1, 2, 3][..], false),
        ("red green blue alpha", &[1, 2, 3, 4], false),
        ("Y", &[1], false),
        ("Y A Z", &[1, 2], false),
        ("A", &[1], false),
        ("height", &[1], false),
        ("R G", &[1, 2, 0], false),
        ("N.X N.Y N.Z", &[1, 2, 3], false),
        ("albedo.r albedo.g albedo.b", &[1, 2, 3], false),
        ("AO.R AO.G AO.B R G B", &[4, 5, 6], false),
        ("View.AO.R View.AO.G View.AO.B View.Combined.R View.Combined.G View.Combined.B", &[4, 5, 6], false),
        ("Z a.Y b.R b.G b.B c.R c.G c.B", &[3, 4, 5], true),
    ] {
        let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
        let channels: Vec<_> = names.split(' ').zip(values.chunks(1)).collect();
        let scene = with_map("map_Pr map", exr_of(&channels, |_| ())).unwrap();
        assert_eq!(bitmap(&scene, 0).texels, Texels::Float(expected.iter().map(|&it| it as f32).collect()), "{names}");
        let warning = warnings(&scene).concat();
        assert_eq!(warning.contains("of its 4 layers, `b` is used"), is_guessed, "{names}: {warning}");
    }
    let chroma = exr_of(&[("Y", &[1.0]), ("RY", &[0.0]), ("BY", &[0.0])], |_| ());
    assert_refused(with_map("map_Kd map", chroma), &["luminance and chroma"]);
}

#[test]
fn infinity_is_the_largest_half_or_more_and_nan_is_nothing() {
    let values = [f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -2.0];
    let finite = [65504.0, -65504.0, 0.0, -2.0];
    assert_eq!(as_data(exr_of(&[("Y", &values)], |_| ())).texels, Texels::Float(finite.into()));

    let halves = exr::prelude::SpecificChannels::build().with_channel("Y");
    let halves = halves.with_pixel_fn(|at| (f16::from_f32(values[at.x()]),));
    let mut bytes = std::io::Cursor::new(Vec::new());
    exr::prelude::Image::from_channels((4, 1), halves).write().non_parallel().to_buffered(&mut bytes).unwrap();
    assert_eq!(as_data(bytes.get_ref()).texels, Texels::Half(finite.map(f16::from_f32).into()));

    let folder = Folder::new();
    folder.write("a.obj", format!("{CORNERS}f 1 2 3")).write("sky", bytes.get_ref());
    let scene = folder.load("scene: a.obj\nenvironment: sky").unwrap();
    assert_eq!(scene.at(0.0).environment.map.unwrap().texels, [65504.0, 0.0, 0.0, 0.0].map(Vec3::splat));
    assert_eq!(features(&scene), [ImportFeature::InfiniteEnvironment]);
}

#[test]
fn primaries_are_converted_for_a_colour_and_never_for_data() {
    let [red, green, blue, white] =
        [(0.713, 0.293), (0.165, 0.830), (0.128, 0.044), (0.32168, 0.33767)].map(Into::into);
    let stored: [(&str, &[f32]); 3] = [("R", &[0.6131]), ("G", &[0.070_194]), ("B", &[0.020_616])];
    let named =
        |id: &str| exr_of(&stored, |it| _ = it.other.insert("colorInteropID".into(), AttributeValue::Text(id.into())));
    let by_points = exr_of(&stored, |it| it.chromaticities = Some(Chromaticities { red, green, blue, white }));
    for image in [by_points, named("lin_ap1_scene")] {
        let scene = with_map("map_Kd map\nmap_Pr map\nmap_Ke map", image).unwrap();
        assert_near(bitmap(&scene, 0).texel(0).truncate(), [1.0, 0.0, 0.0]);
        assert_near(bitmap(&scene, 1).texel(0).truncate(), [0.6131, 0.070_194, 0.020_616]);
        assert_eq!((scene.at(0.0).images.len(), scene.inputs().textures.len()), (2, 1));
    }
    let encoded = named("srgb_rec709_scene");
    let scene = with_map("map_Kd map", &encoded).unwrap();
    assert!(warnings(&scene)[0].contains("`srgb_rec709_scene`, but it is read as linear"));
    assert_eq!(warnings(&with_map("map_Pr map", encoded).unwrap()), [""; 0]);
}

/// One RGB texel, after these chunks.
fn tagged_png(chunk: &[u8; 4], content: &[u8], texel: [u8; 3]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::ChunkType(*chunk), content).unwrap();
    writer.write_image_data(&texel).unwrap();
    writer.finish().unwrap();
    bytes
}

fn jpeg_with(profile: moxcms::ColorProfile, texel: [u8; 3]) -> Vec<u8> {
    use image::ImageEncoder;
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut bytes, 100);
    encoder.set_icc_profile(profile.encode().unwrap()).unwrap();
    encoder.write_image(&texel, 1, 1, image::ExtendedColorType::Rgb8).unwrap();
    bytes
}

#[test]
fn integer_colours_are_srgb_unless_the_file_says_otherwise() {
    let texel = [153, 102, 51];
    let srgb = [0.6, 0.4, 0.2].map(srgb_to_linear);
    let gamma = |gamma: u32| tagged_png(b"gAMA", &gamma.to_be_bytes(), texel);
    let in_p3 = [0.3603, 0.1251, 0.0197];
    for (name, image, expected) in [
        ("gamma 2.2", gamma(45_455), None),
        ("an sRGB profile", jpeg_with(moxcms::ColorProfile::new_srgb(), texel), None),
        ("gamma 1", gamma(100_000), Some([0.6, 0.4, 0.2])),
        ("code points", tagged_png(b"cICP", &[12, 13, 0, 1], texel), Some(in_p3)),
        ("a P3 profile", jpeg_with(moxcms::ColorProfile::new_display_p3(), texel), Some(in_p3)),
    ] {
        let scene = with_map("map_Kd map", &image).unwrap();
        let (found, is_float) = (bitmap(&scene, 0).texel(0).truncate(), bitmap(&scene, 0).depth().is_float());
        let found = if is_float { found } else { found.map(srgb_to_linear) };
        assert!(found.abs_diff_eq(expected.unwrap_or(srgb).into(), 6e-3), "{name}: {found}");
        assert_eq!((is_float, features(&scene) == [ImportFeature::TaggedColorSpace]), (expected.is_some(), is_float));

        // Data is never decoded, and glTF forbids following these tags.
        for scene in [with_map("map_Pr map", &image).unwrap(), Gltf::triangle().texture(BASE_COLOR, &image).scene()] {
            assert_eq!((bitmap(&scene, 0).depth(), features(&scene)), (Depth::U8, vec![]), "{name}");
        }
    }
    let linear = bitmap(&Gltf::triangle().texture(BASE_COLOR, &sample("ktx2/linear.ktx2")).scene(), 0);
    assert_eq!(linear.depth(), Depth::Half);
    assert_picture("linear.ktx2", &linear, 1e-3, |texel| texel.with_w(1.0));
}

#[test]
fn a_basis_texture_is_read_unless_it_has_a_stand_in_or_is_ignored() {
    let gltf = Gltf::triangle()
        .texture(BASE_COLOR, &sample("ktx2/uastc.ktx2"))
        .set("/textures/0", json!({"extensions": {"KHR_texture_basisu": {"source": 0}}}))
        .set("/extensionsRequired", json!(["KHR_texture_basisu"]));
    let scene = gltf.scene();
    assert_picture("uastc.ktx2", &bitmap(&scene, 0), 1e-6, |texel| texel);
    assert_eq!((features(&scene), warnings(&scene)), (vec![ImportFeature::BasisTexture], vec![]));

    let ignoring = gltf.load_with("ignore_extensions: KHR_texture_basisu").unwrap();
    assert_eq!((ignoring.at(0.0).images.len(), features(&ignoring)), (0, vec![]));
    let with_png = gltf.texture("/extras", &png(&[[7; 4]])).set("/textures/0/source", 1).scene();
    assert_eq!((bitmap(&with_png, 0).size(), features(&with_png)), ([1, 1], vec![]));
}

#[test]
fn a_normal_map_of_two_channels_gets_its_third() {
    let image = exr_of(&[("R", &[0.8]), ("G", &[0.5])], |_| ());
    assert_near(bitmap(&with_map("norm map", image).unwrap(), 0).texel(0).truncate(), [0.8, 0.5, 0.9]);
}

#[test]
fn a_float_colour_keeps_its_range_under_a_mask() {
    let folder = Folder::new();
    folder.write("a.obj", MAPPED_OBJ).write("a.mtl", "newmtl a\nmap_Kd a.exr\nmap_d mask.png");
    folder.write("a.exr", exr_of(&[("Y", &[0.001])], |_| ())).write("mask.png", png(&[[51, 51, 51, 255]]));
    let scene = folder.load("scene: a.obj").unwrap();
    assert_eq!(bitmap(&scene, 0).texels, Texels::Float(vec![0.001, 0.001, 0.001, 0.2]));
    assert_eq!(features(&scene), [ImportFeature::FloatTexture]);
}

#[test]
fn tr_of_one_is_opaque_unless_d_says_otherwise() {
    for (statements, alpha, is_revised) in
        [("Tr 1", 1.0, true), ("Tr 0", 1.0, false), ("Tr 0.75", 0.25, false), ("Tr 1\nd 0", 0.0, false)]
    {
        let scene = with_map(statements, "").unwrap();
        let found = (scene.at(0.0).materials[0].alpha, features(&scene) == [ImportFeature::OpaqueTr]);
        assert_eq!(found, (alpha, is_revised), "{statements}");
    }
}
