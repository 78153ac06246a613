use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::names::{self, Place};
use super::record::Entry;
use super::write::{Resumed, Saved};
use super::*;
use crate::film::tests::{by, film, job, picture, range, render, result};
use crate::film::{Channel, Film, Resolution, TileId, Unit};
use crate::film::{Fingerprint, ImageVersion};
use crate::job::{Compositing, Job, Output, Pass};
use crate::node::checkpoint_spec as spec;
use crate::scene::settings::LightGroup;
use crate::storage::{self, Depth};

const KEY: Key = Key { frame: 3, fingerprint: Fingerprint([7; 32]), image_version: ImageVersion::FIRST, shard: None };
const CHANGED: Key = Key { fingerprint: Fingerprint([8; 32]), ..KEY };

fn claim(job: &Job, key: Key) -> Checkpoint {
    match Checkpoint::claim(&spec(job, key)).unwrap() {
        Claim::Ours(checkpoint) => *checkpoint,
        Claim::Held(holder) => panic!("held by {holder}"),
    }
}

fn resume(job: &Job, key: Key) -> Resumed {
    claim(job, key).resume(64).unwrap()
}

/// Renders what the checkpoint lacks, and saves it.
fn finish(job: &Job, key: Key, tile_size: u32) -> (Checkpoint, Film) {
    let mut checkpoint = claim(job, key);
    let mut film = checkpoint.resume(tile_size).unwrap().film;
    render(&mut film, spec(job, key).wanted());
    assert!(checkpoint.save(&film, None).unwrap().complete);
    (checkpoint, film)
}

fn segments(job: &Job, key: Key) -> Vec<PathBuf> {
    let folder = Place::of(&spec(job, key)).folder();
    names::segments(&folder).unwrap().into_iter().map(|number| names::segment(&folder, number)).collect()
}

fn add_sample(film: &mut Film, tile: TileId) {
    let next = film.tile(tile).samples.count();
    let unit = Unit { rect: film.grid().rect(tile), samples: range(next, next + 1) };
    film.merge(unit, &result(unit), &by("cpu")).unwrap();
}

fn differing_tiles(a: &Film, b: &Film) -> usize {
    a.grid().tiles().filter(|&tile| a.tile(tile) != b.tile(tile)).count()
}

fn shard(text: &str) -> Key {
    Key { shard: Some(text.parse().unwrap()), ..KEY }
}

fn with_output(job: &Job, root: &TempDir, name: &str) -> Job {
    Job { outputs: vec![Output::new(root.path(), name).unwrap()], ..job.clone() }
}

#[test]
fn a_resume_gives_the_saved_tiles_at_their_own_size() {
    let (_root, job) = job();
    let (_, saved) = finish(&job, KEY, 8);
    let Resumed { film, warnings } = resume(&job, KEY);
    assert_eq!((film.grid(), differing_tiles(&film, &saved), warnings), (saved.grid(), 0, vec![]));
}

#[test]
fn a_first_release_checkpoint_still_opens() {
    let (_root, job) = job();
    let sample = include_bytes!("../../tests/samples/v1.tiles");
    storage::write(&names::segment(&Place::of(&spec(&job, KEY)).folder(), 1), &[sample]).unwrap();
    assert_eq!(differing_tiles(&resume(&job, KEY).film, &film(16, 8)), 0);
}

#[test]
fn a_first_release_checkpoint_with_passes_still_opens() {
    // One pixel of a matte wall called `bunny`, 2 away under a white sky, with 4 samples.
    let sample = include_bytes!("../../tests/samples/v1-passes.tiles");
    let sky = LightGroup { name: "sky".into(), lights: Vec::new(), materials: Vec::new(), environment: true };
    let passes = Pass::ALL.into_iter().filter(|pass| pass.is_basic()).collect();
    let compositing = Compositing { passes, light_groups: vec![sky], transparent: true, ..<_>::default() };
    let channels = Job { compositing, ..job().1 }.channels();
    let Some(Entry::Sound(record)) = record::decode_all(sample, channels).pop() else { panic!("unread") };
    let mut film = Film::with_channels(record.origin.grid, channels);
    film.restore(record.id, record.tile);
    let pixel = film.pixels_of(record.id).next().unwrap();
    let colours = [pixel.mean(Channel::Albedo), pixel.mean(Channel::Direct), pixel.light_group(0)];
    assert_eq!((colours, pixel.direction(Channel::Normal)), ([[0.5, 0.25, 1.0]; 3], [0.0, 0.0, 1.0]));
    assert_eq!((pixel.floats(Channel::Centre)[3], pixel.opaque_samples()), (2.0, 4));
    assert_eq!(pixel.ids(Channel::ObjectIds).collect::<Vec<_>>(), [(0x1385_1a76, 4)]);
}

#[test]
fn the_names_of_checkpoints_never_change_and_move_with_the_project() {
    let name = |root: &str| {
        let job = Job::of_scene(&Path::new(root).join("my shot.gltf"));
        Place::of(&spec(&job, shard("2/4"))).folder().strip_prefix(root).unwrap().to_owned()
    };
    assert_eq!(
        name("/a"),
        Path::new("output/.checkpoints/frame-0003/my_shot_0003-3ffebe5d.0707070707070707.shard-2-of-4")
    );
    assert_eq!(name("/a"), name("/mnt/b"));
}

#[test]
fn a_flipped_bit_anywhere_costs_one_tile() {
    let (_root, job) = job();
    let (_, saved) = finish(&job, KEY, 8);
    let path = &segments(&job, KEY)[0];
    let sound = fs::read(path).unwrap();
    for at in (0..40).chain((40..sound.len()).step_by(97)) {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(path, bytes).unwrap();
        let Resumed { film, warnings } = resume(&job, KEY);
        assert_eq!((differing_tiles(&film, &saved), warnings.len()), (1, 1), "byte {at}");
    }
    assert_eq!(picture(&finish(&job, KEY, 8).1), picture(&saved));
}

#[test]
fn truncation_costs_the_tiles_that_were_cut_off() {
    let (_root, job) = job();
    let (_, saved) = finish(&job, KEY, 8);
    let path = &segments(&job, KEY)[0];
    let sound = fs::read(path).unwrap();
    for (length, lost) in [(sound.len() - 1, 1..=1), (sound.len() / 2, 4..=7)] {
        fs::write(path, &sound[..length]).unwrap();
        assert!(lost.contains(&differing_tiles(&resume(&job, KEY).film, &saved)));
    }
    fs::write(path, "").unwrap();
    let Resumed { film, warnings } = resume(&job, KEY);
    assert!(film.pixel_samples() == 0 && warnings[0].contains("damaged"));
}

#[test]
fn damage_is_mended_on_disk_so_it_is_reported_once() {
    let (_root, job) = job();
    finish(&job, KEY, 8);
    let path = &segments(&job, KEY)[0];
    fs::write(path, &fs::read(path).unwrap()[1..]).unwrap();
    finish(&job, KEY, 8);
    assert_eq!(resume(&job, KEY).warnings, [""; 0]);
}

#[test]
fn only_changed_tiles_are_saved_and_a_checkpoint_stays_compact() {
    let (_root, job) = job();
    let (mut checkpoint, mut film) = finish(&job, KEY, 4);
    let size = || segments(&job, KEY).iter().map(|path| path.metadata().unwrap().len()).sum::<u64>();
    let whole = size();
    assert_eq!(checkpoint.save(&film, None).unwrap().tiles, 0);
    // Each save leaves one more tile behind in its segment, which is the worst case.
    for first in 1..film.grid().tile_count() {
        (first..film.grid().tile_count()).for_each(|tile| add_sample(&mut film, TileId(tile)));
        assert_eq!(checkpoint.save(&film, None).unwrap().tiles as u32, film.grid().tile_count() - first);
        assert!(size() < whole * 21 / 10);
    }
    drop(checkpoint);
    assert_eq!(differing_tiles(&resume(&job, KEY).film, &film), 0);
}

#[test]
fn a_cleared_tile_does_not_come_back() {
    let (_root, job) = job();
    let (mut checkpoint, mut film) = finish(&job, KEY, 8);
    film.clear(TileId(4));
    checkpoint.save(&film, None).unwrap();
    drop(checkpoint);
    assert_eq!(differing_tiles(&resume(&job, KEY).film, &film), 0);
}

#[test]
fn what_a_deadline_or_a_vanished_folder_left_out_is_saved_next_time() {
    let (_root, job) = job();
    let (mut checkpoint, mut film) = finish(&job, KEY, 8);
    add_sample(&mut film, TileId(0));
    let past = Instant::now() - Duration::from_millis(1);
    assert_eq!(checkpoint.save(&film, Some(past)).unwrap(), Saved { complete: false, tiles: 0 });
    assert_eq!(checkpoint.save(&film, None).unwrap(), Saved { complete: true, tiles: 1 });
    fs::remove_dir_all(&job.checkpoint.dir).unwrap();
    assert_eq!(checkpoint.save(&film, None).unwrap(), Saved { complete: true, tiles: 9 });
    assert!(matches!(Checkpoint::claim(&spec(&job, KEY)).unwrap(), Claim::Held(_)));
}

#[test]
fn samples_of_another_fingerprint_are_never_resumed() {
    let (_root, job) = job();
    finish(&job, KEY, 8);
    assert!(inspect(&spec(&job, CHANGED)).unwrap().outdated);
    assert_eq!(resume(&job, CHANGED).film.pixel_samples(), 0);
    finish(&job, KEY, 8);
    fs::rename(Place::of(&spec(&job, KEY)).folder(), Place::of(&spec(&job, CHANGED)).folder()).unwrap();
    assert_eq!(resume(&job, CHANGED).film.pixel_samples(), 0);
}

#[test]
fn a_job_with_other_outputs_borrows_the_samples_but_not_the_lock() {
    let (root, job) = job();
    let (_held, saved) = finish(&job, KEY, 8);
    assert!(matches!(Checkpoint::claim(&spec(&job, KEY)).unwrap(), Claim::Held(_)));
    let other = with_output(&job, &root, "other.exr");
    assert_eq!(resume(&Job { samples: 4, ..other.clone() }, KEY).film.pixel_samples(), 0);
    assert_eq!(differing_tiles(&resume(&other, KEY).film, &saved), 0);
    finish(&other, KEY, 8).0.close(8).unwrap();
    assert_eq!(segments(&job, KEY).len(), 1);
}

#[test]
fn outputs_supersede_only_their_own_jobs_samples_of_their_own_fingerprint() {
    let (root, job) = job();
    let others = ["elsewhere/shot.####.exr", "output/shot.####.jpg"].map(|name| with_output(&job, &root, name));
    finish(&job, CHANGED, 8);
    others.iter().for_each(|other| drop(finish(other, KEY, 8)));
    finish(&job, KEY, 8).0.close(8).unwrap();
    let left =
        inventory(&Wants { spec: &spec(&job, KEY), has_frame: true, lacks_files: false, in_outputs: 8 }).unwrap();
    let mut left: Vec<_> = left.iter().map(|work| work.standing).collect();
    left.sort();
    assert_eq!(left, [Standing::Stale, Standing::OtherJob, Standing::OtherJob]);
}

#[test]
fn a_checkpoint_stays_until_outputs_have_the_most_samples_that_it_was_saved_towards() {
    let (_root, job) = job();
    let mut checkpoint = claim(&Job { samples: 100, ..job.clone() }, KEY);
    checkpoint.save(&film(8, 2), None).unwrap();
    drop(checkpoint);
    let (checkpoint, _) = finish(&job, KEY, 8);
    assert!(checkpoint.outlives(99) && !checkpoint.outlives(100));
    checkpoint.close(99).unwrap();
    assert_eq!(resume(&job, KEY).film.pixel_samples(), 360 * 8);
    claim(&job, KEY).close(100).unwrap();
    assert!(segments(&job, KEY).is_empty());
}

#[test]
fn a_first_release_checkpoint_goes_by_the_samples_that_it_holds() {
    // It has 8 samples, which as the first of two shards imply 16.
    for (key, goal) in [(KEY, 8), (shard("1/2"), 16)] {
        let (_root, job) = job();
        let sample = include_bytes!("../../tests/samples/v1.tiles");
        storage::write(&names::segment(&Place::of(&spec(&job, key)).folder(), 1), &[sample]).unwrap();
        finish(&job, shard("1/2"), 8);
        for (in_outputs, left) in [(goal - 1, 1), (goal, 0)] {
            claim(&job, KEY).close(in_outputs).unwrap();
            assert_eq!(segments(&job, key).len(), left);
        }
    }
}

#[test]
fn a_record_says_whom_it_was_saved_for() {
    let (root, job) = job();
    let sample = include_bytes!("../../tests/samples/v1-purpose.tiles");
    storage::write(&names::segment(&Place::of(&spec(&job, KEY)).folder(), 1), &[sample]).unwrap();
    let saved = provenance::Provenance::of(&Place::of(&spec(&job, KEY))).unwrap();
    let dir = &job.checkpoint.dir;
    assert_eq!(
        (saved.manifest(dir), saved.output(dir)),
        (Some(job.source.clone()), Some(root.path().join("output/shot.0003.exr")))
    );
    assert_eq!((saved.goal, resume(&job, KEY).film.pixel_samples()), (100, 360 * 2));
}

#[test]
fn a_frame_takes_up_shards_of_any_count_and_tile_size_even_in_part() {
    let (_root, job) = job();
    finish(&job, shard("1/4"), 5);
    finish(&job, shard("2/8"), 7);
    let (mut checkpoint, mut half) = finish(&job, shard("2/2"), 8);
    half.clear(TileId(0));
    checkpoint.save(&half, None).unwrap();
    let mut sum = resume(&job, KEY).film;
    assert_eq!(sum.pixel_samples(), 360 * 2 + (360 - 64) * 4);
    render(&mut sum, range(0, 8));
    assert_eq!(picture(&sum), picture(&film(8, 8)));
}

#[test]
fn a_tiles_own_few_samples_give_way_to_a_fuller_shard_and_its_many_do_not() {
    let (_root, job) = job();
    let mut own = film(8, 1);
    (0..5).for_each(|_| add_sample(&mut own, TileId(0)));
    claim(&job, KEY).save(&own, None).unwrap();
    let mut first_half = claim(&job, shard("1/2"));
    first_half.save(&film(16, 4), None).unwrap();
    let mut checkpoint = claim(&job, KEY);
    let sum = checkpoint.resume(8).unwrap().film;
    assert_eq!((differing_tiles(&sum, &film(8, 4)), sum.tile(TileId(0))), (1, own.tile(TileId(0))));
    assert_eq!(checkpoint.save(&sum, None).unwrap().tiles, 8);
}

#[test]
fn tidying_removes_a_dead_runs_checkpoint_but_not_a_kept_one() {
    let (_root, job) = job();
    finish(&job, KEY, 8);
    tidy(&spec(&job, KEY), || 8);
    assert_eq!(segments(&job, KEY).len(), 1);
    fs::write(Place::of(&spec(&job, KEY)).lock(), "").unwrap();
    tidy(&spec(&job, KEY), || 8);
    assert_eq!(storage::list(&job.checkpoint.dir).unwrap(), [""; 0]);
}

#[test]
fn a_large_frame_goes_into_several_segments() {
    let (_root, job) = job();
    let job = Job { resolution: Resolution { width: 80, height: 60 }, samples: 1, ..job };
    let (_, saved) = finish(&job, KEY, 1);
    assert_eq!(segments(&job, KEY).len(), 2);
    assert_eq!(differing_tiles(&resume(&job, KEY).film, &saved), 0);
}

#[test]
fn shards_of_any_tile_size_merge_to_the_sums_of_one_run() {
    for count in [1, 3, 11] {
        let (_root, job) = job();
        for index in 1..=count {
            finish(&job, shard(&format!("{index}/{count}")), 3 + index * 2);
        }
        let Merged { film: merged, warnings } = merge_shards(&spec(&job, KEY)).unwrap();
        assert_eq!((differing_tiles(&merged, &film(merged.grid().tile_size, 8)), warnings), (0, vec![]));
        claim(&job, KEY).close(8).unwrap();
        assert_eq!(storage::list(&job.checkpoint.dir).unwrap(), [""; 0]);
    }
}

#[test]
fn missing_doubled_and_foreign_shards_are_named() {
    let (_root, job) = job();
    for key in [shard("1/3"), shard("3/3"), shard("1/4"), Key { shard: shard("2/3").shard, ..CHANGED }] {
        finish(&job, key, 8);
    }
    let message = merge_shards(&spec(&job, KEY)).err().unwrap().to_string();
    for part in ["shard 2/3 is missing", "shard-1-of-4 doubles", "shard-2-of-3 is foreign"] {
        assert!(message.contains(part), "{message}");
    }
    finish(&job, shard("2/3"), 8);
    let Merged { film: merged, warnings } = merge_shards(&spec(&job, KEY)).unwrap();
    assert_eq!((picture(&merged), warnings.len()), (picture(&film(8, 8)), 2));
}

#[test]
fn shards_follow_a_raised_sample_count() {
    let (_root, job) = job();
    let raised = Job { samples: 12, ..job.clone() };
    let finish_both = |job| ["1/2", "2/2"].into_iter().for_each(|it| drop(finish(job, shard(it), 8)));
    finish_both(&job);
    let message = merge_shards(&spec(&raised, KEY)).err().unwrap().to_string();
    assert!(message.contains("1/2 has only 66%") && message.contains("2/2 is doubled, or of another"), "{message}");
    finish_both(&raised);
    assert_eq!(picture(&merge_shards(&spec(&raised, KEY)).unwrap().film), picture(&film(8, 12)));
}

#[test]
fn unfinished_shards_add_up_to_the_picture_so_far() {
    let (_root, job) = job();
    finish(&job, shard("1/2"), 8);
    let (mut checkpoint, mut second) = finish(&job, shard("2/2"), 8);
    second.clear(TileId(0));
    checkpoint.save(&second, None).unwrap();
    let sum = so_far(&spec(&job, KEY)).unwrap().unwrap();
    assert_eq!((differing_tiles(&sum, &film(8, 8)), sum.tile(TileId(0))), (1, film(8, 4).tile(TileId(0))));
    let found = tallies(&spec(&job, KEY), Depth::Quick).unwrap();
    let found: Vec<_> = found.iter().map(|tally| (tally.pixel_samples, tally.holder.is_some())).collect();
    assert_eq!(found, [(360 * 4, false), ((360 - 64) * 4, true)]);
}

#[test]
fn a_quick_tally_of_a_large_checkpoint_counts_its_samples_and_sees_a_cut() {
    let (_root, job) = job();
    let job = Job { resolution: Resolution { width: 512, height: 256 }, samples: 1, ..job };
    finish(&job, KEY, 64);
    let tally =
        || tallies(&spec(&job, KEY), Depth::Quick).unwrap().pop().map(|it| (it.pixel_samples, it.damaged)).unwrap();
    assert_eq!(tally(), (512 * 256, false));
    let path = &segments(&job, KEY)[0];
    let sound = fs::read(path).unwrap();
    assert!(sound.len() > 1 << 20);
    fs::write(path, &sound[..sound.len() - 1]).unwrap();
    assert_eq!(tally(), (512 * 256 - 64 * 64, true));
}

fn of_version(version: u32, key: Key) -> Key {
    Key { image_version: ImageVersion(version), ..key }
}

#[test]
fn each_image_version_keeps_a_checkpoint_of_its_own_and_leaves_the_others() {
    for (theirs, ours, age) in [(1, 2, "an older"), (2, 1, "a newer"), (3, 2, "a newer")] {
        let (_root, job) = job();
        let (theirs, ours) = (of_version(theirs, KEY), of_version(ours, KEY));
        let (held, saved) = finish(&job, theirs, 8);
        assert!(matches!(Checkpoint::claim(&spec(&job, ours)).unwrap(), Claim::Held(_)));
        drop(held);
        let Resumed { film, warnings } = resume(&job, ours);
        assert_eq!((film.pixel_samples(), warnings.len()), (0, 1));
        assert!(warnings[0].contains(&format!("image version {}, from {age}", theirs.image_version)), "{warnings:?}");
        finish(&job, ours, 4);
        assert_eq!(resume(&job, ours).film.grid().tile_size, 4);
        claim(&job, ours).close(8).unwrap();
        claim(&job, Key { fingerprint: CHANGED.fingerprint, ..ours }).close(8).unwrap();
        assert!(segments(&job, ours).is_empty());
        assert_eq!(differing_tiles(&resume(&job, theirs).film, &saved), 0);
    }
}

#[test]
fn shards_of_two_image_versions_are_never_added_up() {
    let (_root, job) = job();
    finish(&job, shard("1/2"), 8);
    finish(&job, of_version(2, shard("2/2")), 8);
    let refusal = |version| merge_shards(&spec(&job, of_version(version, KEY))).err().unwrap().to_string();
    assert!(refusal(1).starts_with("shard 2/2 is of image version 2, from a newer"), "{}", refusal(1));
    assert!(refusal(2).starts_with("shard 1/2 is of image version 1, from an older"), "{}", refusal(2));
    assert_eq!(so_far(&spec(&job, KEY)).unwrap().unwrap().pixel_samples(), 360 * 4);
    finish(&job, of_version(2, shard("1/2")), 8);
    let second = of_version(2, KEY);
    assert_eq!(picture(&merge_shards(&spec(&job, second)).unwrap().film), picture(&film(8, 8)));
    claim(&job, second).close(8).unwrap();
    assert_eq!([shard("1/2"), of_version(2, shard("1/2"))].map(|key| segments(&job, key).len()), [1, 0]);
}

#[test]
fn a_later_image_version_is_named_so_that_the_first_release_passes_it_over() {
    let (_root, job) = job();
    let place = Place::of(&spec(&job, of_version(2, shard("2/4"))));
    // That release takes a name only if there are just 16 characters between its first dot and `.shard-`.
    assert!(place.folder().to_str().unwrap().ends_with(".0707070707070707.image-2.shard-2-of-4"));
    assert!(place.lock().to_str().unwrap().ends_with(".0707070707070707.shard-2-of-4.lock"));
}
