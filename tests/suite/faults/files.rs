//! What a run makes of the files that it finds: damaged, foreign, left by the dead, or in use by another run.

use std::fs;

use rustix::process::Signal;

use crate::support::{Studio, files_under, wait_until};

#[test]
fn a_damaged_checkpoint_costs_only_the_damaged_tiles() {
    let flip: fn(&mut Vec<u8>) = |bytes| bytes[1000] ^= 4;
    let cut: fn(&mut Vec<u8>) = |bytes| bytes.truncate(bytes.len() - 10);
    for (damage, tiles) in [(flip, 1), (cut, 1), (Vec::clear, 12)] {
        let studio = Studio::new();
        studio.job("job.yaml", "tile_size: 8\ncheckpoint: {keep: true, every: 1h}");
        studio.render("job.yaml").succeeds();
        let expected = studio.files("output");
        let segment = files_under(&studio.path("output/.checkpoints")).remove(0);
        let mut bytes = studio.read(&segment);
        damage(&mut bytes);
        studio.write(&segment, bytes);
        fs::remove_file(studio.path("output/job.0001.exr")).unwrap();
        let run = studio.render("job.yaml").succeeds().says("is damaged");
        assert_eq!(run.total("frame_finished", "samples_rendered"), tiles * 8 * 8 * 4);
        assert!(studio.files("output") == expected);
    }
}

#[test]
fn an_empty_cut_altered_or_foreign_output_is_never_taken_for_finished() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-7");
    studio.render("job.yaml").succeeds();
    let mut expected = studio.files("output");
    let mut altered = expected["job.0003.exr"].clone();
    altered[2000] ^= 1;
    studio.write("output/job.0001.exr", "");
    studio.write("output/job.0002.png", &expected["job.0002.png"][..500]);
    studio.write("output/job.0003.exr", altered);
    studio.write("output/job.0004.exr", &expected["job.0007.exr"]);
    studio.write("output/job.0005.png", studio.read("floor.png"));
    image::open(studio.path("output/job.0006.png")).unwrap().fliph().save(studio.path("output/job.0006.png")).unwrap();
    expected.insert("job.0005.png.bak".into(), studio.read("floor.png"));
    expected.insert("job.0006.png.bak".into(), studio.read("output/job.0006.png"));

    let run = studio.render("job.yaml").succeeds().says("job.0005.png.bak");
    assert_eq!((run.events("frame_finished").len(), run.events("frame_skipped").len()), (6, 1));
    assert!(studio.files("output") == expected);
}

#[test]
fn a_folder_under_an_outputs_name_is_refused_and_left_alone() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-2");
    let kept = studio.write("output/job.0002.png/notes.txt", "mine");
    studio.render("job.yaml --storage-wait 0s").exits(74).says("job.0002.png");
    assert!(kept.exists());
}

#[test]
fn a_folder_that_vanishes_in_mid_frame_is_made_again_with_every_sample() {
    let studio = Studio::new();
    studio.job("job.yaml", "samples: 1000000\ncheckpoint: {every: 50ms}");
    let mut running = studio.start_render("job.yaml");
    running.wait_for("checkpoint");
    fs::rename(studio.path("output"), studio.path("gone")).unwrap();
    let is_saved = || files_under(&studio.path("output")).iter().any(|path| path.extension().unwrap() == "tiles");
    wait_until("the checkpoint is back", is_saved);
    studio.render("job.yaml").exits(75).says("holds frame 1");
    running.signal(Signal::TERM);
    let saved = running.finish().exits(75).events("checkpoint").pop().unwrap()["samples"].clone();
    studio.run("status job.yaml").succeeds().says("exit 75");
    assert_eq!(studio.start_render("job.yaml").wait_for("frame_started")["samples_resumed"], saved);
}

#[test]
fn a_dead_runs_temporaries_and_locks_are_cleared_away() {
    let studio = Studio::new();
    studio.job("job.yaml", "");
    let mut running = studio.start_render("job.yaml --samples 1000000");
    running.wait_for("frame_started");
    running.kill();
    let lock = files_under(&studio.path("output")).into_iter().min().unwrap();
    studio.write(lock.with_extension("").join(".tilefarm-abandoned.tmp"), "half a segment");
    studio.write("output/.tilefarm-abandoned.tmp", "half a frame");
    studio.render("job.yaml").succeeds();
    assert_eq!(files_under(&studio.path("output")).len(), 2);
}

#[test]
fn runs_of_one_job_share_its_frames_and_render_each_once() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-24\nsamples: 32");
    studio.render("job.yaml -o alone/job.####.exr -o alone/job.####.png").succeeds();
    let runs = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| studio.render("job.yaml"))).map(|run| run.join().unwrap())
    });
    assert!(runs.iter().all(|run| matches!(run.code, Some(0 | 75))) && runs.iter().any(|run| run.code == Some(0)));
    assert_eq!(runs.iter().map(|run| run.events("frame_finished").len()).sum::<usize>(), 24);
    assert!(studio.files("output") == studio.files("alone"));
    assert_eq!(files_under(&studio.path("output")).len(), 48);
}

#[test]
fn a_held_frame_is_left_to_its_holder_until_it_dies() {
    let studio = Studio::new();
    studio.job("job.yaml", "frames: 1-3");
    let mut holder = studio.start_render("job.yaml --frames 2 --samples 1000000");
    holder.wait_for("frame_started");
    let run = studio.render("job.yaml").exits(75).says(&format!("process {}", holder.pid().as_raw_nonzero()));
    assert_eq!(run.total("frame_finished", "frame"), 1 + 3);
    studio.render("job.yaml --frames 2 --output output/other.exr").succeeds();
    holder.kill();
    assert_eq!(studio.render("job.yaml").succeeds().total("frame_finished", "frame"), 2);
}

#[test]
fn a_new_exposure_or_output_is_written_from_a_kept_checkpoint() {
    let studio = Studio::new();
    studio.job("job.yaml", "checkpoint: {keep: true}");
    studio.render("job.yaml").succeeds();
    let plain = studio.exr("output/job.0001.exr")[18][16];
    for (arguments, file) in [("", "output/job.0001.exr"), ("--output output/new.exr", "output/new.exr")] {
        let run = studio.render(&format!("job.yaml --set exposure=1 {arguments}")).succeeds();
        assert_eq!(run.total("frame_finished", "samples_resumed"), 32 * 24 * 4);
        assert!(plain[0] > 0.0 && studio.exr(file)[18][16][0] == 2.0 * plain[0]);
    }
}
