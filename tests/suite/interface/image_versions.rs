//! Releases that share a folder. The other release's files are ours, with their versions rewritten.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Run, Studio, files_under};

const SAVED: &str = "output/.checkpoints";
const OLDER: (u32, &str) = (0, "image version 0, from an older release");
const NEWER: (u32, &str) = (9999, "image version 9999, from a newer release");

/// How another release would have saved the same samples.
#[derive(Clone, Copy)]
enum Other {
    ImageVersion(u32),
    /// Under the usual name.
    LaterFormat,
}

const OTHERS: [(Other, &str); 3] = [
    (Other::ImageVersion(OLDER.0), OLDER.1),
    (Other::ImageVersion(NEWER.0), NEWER.1),
    (Other::LaterFormat, "in the format of a newer release"),
];

fn saved(studio: &Studio) -> BTreeMap<PathBuf, Vec<u8>> {
    files_under(&studio.path(SAVED)).into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Hands all that is saved over to another release, by the layout in docs/formats.md.
fn hand_over(studio: &Studio, other: Other) -> BTreeMap<PathBuf, Vec<u8>> {
    let segments = saved(studio);
    assert!(!segments.is_empty());
    fs::remove_dir_all(studio.path(SAVED)).unwrap();
    for (path, bytes) in segments {
        let (mut rest, mut segment) = (&bytes[..], Vec::new());
        while !rest.is_empty() {
            let head = rest.split_off(..24).unwrap();
            let label = rest.split_off(..u32::from_le_bytes(head[12..16].try_into().unwrap()) as usize).unwrap();
            let sums = rest.split_off(..u64::from_le_bytes(head[16..].try_into().unwrap()) as usize).unwrap();
            rest.split_off(..32).unwrap();
            let (mut label, mut format): (Value, u32) = (serde_json::from_slice(label).unwrap(), 1);
            match other {
                Other::ImageVersion(version) => label["look"] = version.into(),
                Other::LaterFormat => format = 2,
            }
            let label = label.to_string();
            let lengths = [&(label.len() as u32).to_le_bytes(), &head[16..]].concat();
            let record = [&head[..8], &format.to_le_bytes(), &lengths, label.as_bytes(), sums].concat();
            segment.extend([&record[..], blake3::hash(&record).as_bytes()].concat());
        }
        let mut folder = path.parent().unwrap().to_owned();
        if let Other::ImageVersion(version) = other {
            let name = folder.file_name().unwrap().to_str().unwrap().split('.').map(String::from);
            let mut parts: Vec<_> = name.filter(|part| !part.starts_with("image-")).collect();
            parts.insert(2, format!("image-{version}"));
            folder.set_file_name(parts.join("."));
        }
        studio.write(folder.join(path.file_name().unwrap()), segment);
    }
    saved(studio)
}

/// Gives a finished EXR another image version, and seals it again. Its offsets go wrong, but only its stamp is read.
fn restamp(studio: &Studio, name: &str, version: u32) {
    const STAMP_LENGTH: usize = 24;
    let bytes = studio.read(name);
    let (head, rest) = bytes.split_at(STAMP_LENGTH);
    let (length, rest) = rest.split_first_chunk().unwrap();
    let (stamp, rest) = rest.split_at(u32::from_le_bytes(*length) as usize);
    let mut stamp: Value = serde_json::from_slice(stamp).unwrap();
    stamp.as_object_mut().unwrap().remove("seal");
    stamp["look"] = version.into();
    let sealed = |seal: &str| {
        let text = format!(r#"{{"seal":"{seal}",{}"#, &stamp.to_string()[1..]);
        [head, &(text.len() as u32).to_le_bytes(), text.as_bytes(), rest].concat()
    };
    let blank = sealed(&"0".repeat(48));
    studio.write(name, sealed(&format!("{:016x}{:.32}", blank.len(), blake3::hash(&blank).to_hex().as_str())));
}

/// Without the scene's notice about its lights.
fn warnings(run: &Run) -> Vec<String> {
    let all = run.events("warning").into_iter().map(|event| event["message"].as_str().unwrap().to_owned());
    all.filter(|message| !message.contains("light_units")).collect()
}

#[test]
fn another_releases_checkpoint_is_neither_resumed_nor_removed() {
    for (other, what) in OTHERS {
        let studio = Studio::new();
        studio.job("job.yaml", "");
        studio.render("job.yaml --samples 2 --keep-checkpoint").succeeds();
        let theirs = hand_over(&studio, other);
        studio.run("status job.yaml").succeeds().says(what);
        studio.render("job.yaml --dry-run").succeeds().says(what);
        let run = studio.render("job.yaml --keep-checkpoint").succeeds();
        assert_eq!(run.total("frame_finished", "samples_resumed"), 0);
        assert!(matches!(&warnings(&run)[..], [only] if only.contains(what) && only.contains("left for that release")));
        // This release resumes and removes a checkpoint of its own beside it.
        let run = studio.render("job.yaml --samples 6").succeeds();
        assert_eq!(run.total("frame_finished", "samples_resumed"), 32 * 24 * 4);
        for arguments in ["--restart", "--seed 5"] {
            studio.render(&format!("job.yaml {arguments}")).succeeds();
            assert!(saved(&studio) == theirs, "{what}, {arguments}");
        }
        studio.run("clean job.yaml").succeeds().says("other-release");
        assert!(saved(&studio) == theirs, "{what}");
        studio.run("clean job.yaml --also other-release").succeeds();
        assert!(saved(&studio).is_empty(), "{what}");
    }
}

#[test]
fn another_releases_shards_are_named_as_such_and_outlive_a_merge() {
    for (other, what) in OTHERS {
        let studio = Studio::new();
        studio.job("job.yaml", "");
        let render_shards =
            || (1..=2).for_each(|it| drop(studio.render(&format!("job.yaml --shard {it}/2")).succeeds()));
        render_shards();
        let theirs = hand_over(&studio, other);
        studio.run("status job.yaml").succeeds().says("it has shards that are").says(what);
        studio.render("job.yaml -o output/look.exr").succeeds().says("it has shards that are").says(what);
        let refusal = studio.run("merge job.yaml").exits(1).says(what).says("merge with that release");
        assert!(!refusal.stderr.contains("0% of") && !refusal.stderr.contains("missing"), "{}", refusal.stderr);
        render_shards();
        studio.run("merge job.yaml").succeeds().says("is left out");
        assert!(saved(&studio) == theirs, "{what}");
    }
}

#[test]
fn finished_frames_of_another_image_version_are_kept_with_one_warning() {
    for (version, what) in [OLDER, NEWER] {
        let studio = Studio::new();
        studio.job("job.yaml", "frames: 1-5\noutput: output/job.#.exr");
        studio.render("job.yaml --frames 1,2,4,5").succeeds();
        [1, 2, 5].into_iter().for_each(|frame| restamp(&studio, &format!("output/job.{frame}.exr"), version));
        let before = studio.files("output");
        let rendered = studio.render("job.yaml").succeeds();
        assert_eq!((rendered.total("frame_finished", "frame"), rendered.events("frame_skipped").len()), (3, 4));
        assert!(before.iter().all(|(name, bytes)| studio.files("output")[name] == *bytes));
        studio.run("status job.yaml").succeeds().says("5 of 5").says(what);
        for run in [rendered, studio.run("merge job.yaml --progress json").succeeds()] {
            let [warning] = &warnings(&run)[..] else { panic!("{}", run.stdout) };
            let (_, cure) = warning.split_once("run this one with ").unwrap();
            assert!(warning.contains(what) && cure == "--restart --frames 1-2,5", "{warning}");
        }
        studio.render("job.yaml --restart --frames 1-2,5").succeeds();
        assert!(warnings(&studio.render("job.yaml").succeeds()).is_empty());
    }
}
