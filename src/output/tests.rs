use std::fs;
use std::path::Path;

use glam::Vec3;

use super::*;
use crate::film::tests::{by, film, job, picture, range, render, result};
use crate::film::{Film, Fingerprint, Grid, ImageVersion, Resolution, TileId, Unit};
use crate::job::{ColorSpace, ExrCompression, FileSettings, Job, Output, View};
use crate::scene::tests::empty_metadata;
use crate::storage;

const FINGERPRINT: Fingerprint = Fingerprint([7; 32]);

fn with_jpeg() -> (tempfile::TempDir, Job) {
    let (root, mut job) = job();
    job.outputs.push(Output::new(root.path(), "shot.jpg").unwrap());
    (root, job)
}

fn write(job: &Job, film: &Film) -> Images {
    let Grid { width, height, .. } = film.grid();
    let job = &Job { resolution: Resolution { width, height }, ..job.clone() };
    let mut images = Images::encode(job, &empty_metadata(), 1, FINGERPRINT, ImageVersion::FIRST, film);
    images.write(false).unwrap();
    images
}

fn bytes(images: &Images) -> Vec<Vec<u8>> {
    images.paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn states(job: &Job, depth: Depth) -> Vec<FileState> {
    inspect(job, 1, FINGERPRINT, depth).files.into_iter().map(|(_, state)| state).collect()
}

fn read_exr(path: &Path) -> Vec<[f32; 4]> {
    let image = ::exr::prelude::read_first_rgba_layer_from_file(
        path,
        |size, _| (size.width(), vec![[0.0; 4]; size.area()]),
        |(width, pixels), at, (r, g, b, a): (f32, f32, f32, f32)| pixels[at.y() * *width + at.x()] = [r, g, b, a],
    );
    image.unwrap().layer_data.channel_data.pixels.1
}

fn sized(width: u32, height: u32) -> Film {
    let mut film = Film::new(Grid { width, height, tile_size: 32 });
    render(&mut film, range(0, 8));
    film
}

fn srgb(linear: f32) -> f32 {
    255.0 * if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.min(1.0).powf(1.0 / 2.4) - 0.055 }
}

#[test]
fn an_exr_holds_the_exposed_radiance_exactly() {
    let (_root, job) = job();
    for film in [film(8, 8), sized(1, 1), sized(3, 33)] {
        let images = write(&Job { exposure: 3.0, ..job.clone() }, &film);
        let expected: Vec<_> = picture(&film).iter().map(|[r, g, b]| [r * 8.0, g * 8.0, b * 8.0, 1.0]).collect();
        assert_eq!(read_exr(&images.paths[0]), expected);
    }
}

#[test]
fn a_png_is_tagged_srgb_and_within_one_code_of_it() {
    let (_root, job) = job();
    let file = &bytes(&write(&job, &film(8, 8)))[1];
    let mut reader = ::png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    assert!(reader.info().srgb.is_some());
    assert!(reader.info().uncompressed_latin1_text[0].text.contains(r#""samples":8"#));
    let mut codes = vec![0; 20 * 18 * 3];
    reader.next_frame(&mut codes).unwrap();
    for (code, linear) in codes.into_iter().zip(picture(&film(8, 8)).into_flattened()) {
        assert!((f32::from(code) - srgb(linear)).abs() < 1.0, "{linear} became {code}");
    }
}

#[test]
fn every_kind_of_exr_reads_back_within_its_precision() {
    let (_root, job) = job();
    let film = sized(21, 40);
    for (exr_compression, exr_half) in ExrCompression::ALL.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let files = FileSettings { exr_compression, exr_half, ..job.files };
        let tolerance = match (exr_compression as u8 > ExrCompression::Pxr24 as u8, exr_half) {
            (true, _) => 0.2,
            (false, true) => 1e-3,
            (false, false) => f32::from(u8::from(exr_compression == ExrCompression::Pxr24)) * 1e-4,
        };
        let found = read_exr(&write(&Job { files, ..job.clone() }, &film).paths[0]);
        for ([r, g, b, a], expected) in found.into_iter().zip(picture(&film)) {
            assert!(a == 1.0 && Vec3::new(r, g, b).abs_diff_eq(expected.into(), tolerance), "{files:?}: {r} {g} {b}");
        }
    }
}

#[test]
fn a_half_exr_has_no_infinity() {
    let (_root, job) = job();
    let job = Job { exposure: 30.0, files: FileSettings { exr_half: true, ..job.files }, ..job };
    assert_eq!(read_exr(&write(&job, &film(8, 8)).paths[0]).last(), Some(&[65504.0, 65504.0, 65504.0, 1.0]));
}

#[test]
fn a_setting_makes_only_the_files_that_it_shapes_stale() {
    let (_root, job) = with_jpeg();
    write(&job, &film(8, 8));
    for (files, expected) in [
        (FileSettings { view: View::Agx, ..job.files }, [false, true, true]),
        (FileSettings { exr_color_space: ColorSpace::AcesCg, ..job.files }, [true, false, false]),
        (FileSettings { png_bits: 16, ..job.files }, [false, true, false]),
        (FileSettings { jpeg_quality: 50, ..job.files }, [false, false, true]),
    ] {
        let (changed, before) = (Job { files, ..job.clone() }, bytes(&write(&job, &film(8, 8))));
        let stale: Vec<_> = states(&changed, Depth::Quick).iter().map(|it| matches!(it, FileState::Stale(_))).collect();
        let differ: Vec<_> = bytes(&write(&changed, &film(8, 8))).iter().zip(&before).map(|(a, b)| a != b).collect();
        assert_eq!([stale, differ], [expected; 2]);
    }
}

#[test]
fn files_are_identical_whatever_the_tiles_the_device_and_the_threads() {
    let (_root, job) = with_jpeg();
    let first = bytes(&write(&job, &film(8, 8)));
    let mut other = Film::new(Grid { tile_size: 64, ..film(8, 0).grid() });
    let unit = Unit { rect: other.grid().rect(TileId(0)), samples: range(0, 8) };
    other.merge(unit, &result(unit), &by("gpu")).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert_eq!(pool.install(|| bytes(&write(&job, &other))), first);
}

#[test]
fn first_release_outputs_are_still_finished_and_look_the_same() {
    let (_root, job) = with_jpeg();
    let images = write(&job, &film(8, 8));
    let pixels = || (read_exr(&images.paths[0]), image::open(&images.paths[1]).unwrap());
    let today = pixels();
    fs::write(&images.paths[0], include_bytes!("../../tests/samples/v1.exr")).unwrap();
    fs::write(&images.paths[1], include_bytes!("../../tests/samples/v1.png")).unwrap();
    fs::write(&images.paths[2], include_bytes!("../../tests/samples/v1.jpg")).unwrap();
    assert!(inspect(&job, 1, FINGERPRINT, Depth::Thorough).is_finished());
    assert_eq!(pixels(), today);
}

#[test]
fn a_frame_is_finished_only_if_it_matches_and_has_enough_samples() {
    let (_root, job) = job();
    let reason = |job: &Job, fingerprint| inspect(job, 1, fingerprint, Depth::Thorough).reason();
    assert_eq!(reason(&job, FINGERPRINT), "shot.0001.exr is missing");
    let exposed = Job { exposure: 0.1, ..job.clone() };
    let images = write(&exposed, &film(8, 8));
    assert!(inspect(&Job { samples: 4, ..exposed.clone() }, 1, FINGERPRINT, Depth::Thorough).is_finished());
    assert_eq!(reason(&Job { samples: 9, ..exposed.clone() }, FINGERPRINT), "shot.0001.exr has 8 of 9 samples");
    assert_eq!(reason(&job, FINGERPRINT), "shot.0001.exr is stale: `exposure` has changed");
    assert!(reason(&exposed, Fingerprint([8; 32])).contains("the scene"));
    assert!(inspect(&job, 1, Fingerprint([8; 32]), Depth::Thorough).is_whole());
    fs::remove_file(&images.paths[1]).unwrap();
    assert_eq!(reason(&exposed, FINGERPRINT), "shot.0001.png is missing");
}

#[test]
fn no_cut_and_no_flipped_bit_passes_for_whole() {
    let (_root, job) = with_jpeg();
    let images = write(&job, &sized(3, 2));
    for (path, sound) in images.paths.iter().zip(bytes(&images)) {
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 1 << (at % 8);
            for broken in [&sound[..at], &flipped] {
                fs::write(path, broken).unwrap();
                assert!(!inspect(&job, 1, FINGERPRINT, Depth::Quick).is_whole(), "{} at {at}", path.display());
            }
        }
        fs::write(path, sound).unwrap();
    }
}

#[test]
fn a_thorough_inspection_reads_all_of_a_large_file() {
    let (_root, job) = job();
    let mut film = Film::new(Grid { width: 256, height: 128, tile_size: 256 });
    let mut noise = vec![0u64; 256 * 128 * 4];
    blake3::Hasher::new().finalize_xof().fill(bytemuck::cast_slice_mut(&mut noise));
    noise.iter_mut().skip(3).step_by(4).for_each(|dropped| *dropped = 0);
    film.merge(Unit { rect: film.grid().rect(TileId(0)), samples: range(0, 8) }, &noise, &by("cpu")).unwrap();
    let images = write(&job, &film);
    assert_eq!(states(&job, Depth::Thorough)[0], FileState::Finished { samples: 8 });
    let mut file = bytes(&images).remove(0);
    *file.last_mut().unwrap() ^= 1;
    fs::write(&images.paths[0], &file).unwrap();
    assert_eq!(states(&job, Depth::Quick)[0], FileState::Finished { samples: 8 });
    assert_eq!(states(&job, Depth::Thorough)[0], FileState::Damaged("its checksum does not match"));
    fs::write(&images.paths[0], &file[..file.len() - 1]).unwrap();
    assert_eq!(states(&job, Depth::Quick)[0], FileState::Damaged("it is cut short"));
}

#[test]
fn a_foreign_file_is_moved_aside_and_no_backup_is_overwritten() {
    let (_root, job) = job();
    let path = job.outputs[0].path(1);
    for (content, extension) in [("first", "exr.bak"), ("second", "exr.bak.2")] {
        storage::write(&path, &[content]).unwrap();
        assert!(write(&job, &film(8, 8)).warnings[0].contains("not written by tilefarm"));
        assert_eq!(fs::read_to_string(path.with_extension(extension)).unwrap(), content);
    }
    fs::write(&path, "").unwrap();
    assert_eq!(write(&job, &film(8, 8)).warnings, [""; 0]);
    assert_eq!(storage::list(storage::folder_of(&path)).unwrap().len(), 4);
}

#[test]
fn a_frame_with_more_samples_is_replaced_only_by_a_restart() {
    let (_root, job) = job();
    fs::remove_file(&write(&job, &film(8, 16)).paths[1]).unwrap();
    write(&job, &film(8, 8));
    assert_eq!(states(&job, Depth::Quick), [16, 8].map(|samples| FileState::Finished { samples }));
    Images::encode(&job, &empty_metadata(), 1, FINGERPRINT, ImageVersion::FIRST, &film(8, 8)).write(true).unwrap();
    assert_eq!(states(&job, Depth::Quick)[0], FileState::Finished { samples: 8 });
}

#[test]
fn a_black_or_blown_out_frame_gets_a_warning_whose_cure_works() {
    let (_root, job) = job();
    let warnings = |exposure| {
        Images::encode(
            &Job { exposure, ..job.clone() },
            &empty_metadata(),
            1,
            FINGERPRINT,
            ImageVersion::FIRST,
            &film(8, 8),
        )
        .warnings
    };
    assert!(warnings(-10.0)[0].starts_with("frame 1 is almost black; try `exposure: -2`"));
    assert!(warnings(10.0)[0].starts_with("frame 1 is blown out; try `exposure: -2`"));
    assert!(warnings(-2.0).is_empty() && warnings(0.0).is_empty());
    let black = Picture::whole(2, 1, vec![[0.0; 3]; 2]);
    assert!(Assessment::of_picture(&Job { resolution: black.frame, ..job }, &black).warnings[0].contains("all black"));
}

#[test]
fn folders_are_checked_without_being_made() {
    let (root, job) = job();
    check_folders(&job, 1).unwrap();
    assert_eq!(storage::list(root.path()).unwrap(), [""; 0]);
    fs::write(root.path().join("output"), "").unwrap();
    assert!(check_folders(&job, 1).unwrap_err().to_string().contains("a file stands where a folder is needed"));
}
