//! Fingerprints are those of the first release, and change with all that a frame's sums depend on.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use crate::film::Fingerprint;
use crate::identity::Fingerprinter;
use crate::job::{self, Job, Overrides};
use crate::scene::tests::changing::{Changing, stage};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1-fingerprints");

/// A copy of the sample scenes.
pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new() -> Project {
        let folder = tempfile::tempdir().unwrap();
        for file in fs::read_dir(SAMPLES).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
        Project(folder)
    }

    /// `keys` is a YAML map, and `set` is as `--set`.
    pub fn job(&self, keys: &str, set: Option<(&str, &str)>) -> Job {
        let (path, mut overrides) = (self.0.path().join("job.yaml"), Overrides::default());
        fs::write(&path, format!("<<: [{keys}, {{scene: stage.gltf, resolution: [16, 12]}}]")).unwrap();
        if let Some((key, value)) = set {
            overrides.set(key, value);
            overrides.values[0].folder = self.0.path().into();
        }
        job::unopened(&path, &overrides).unwrap()
    }
}

pub fn fingerprint(job: &Job) -> Fingerprint {
    Fingerprinter::new(Arc::new(job.clone()), Arc::new(job.load_scene().unwrap())).of_frame(job.frames.first()).unwrap()
}

/// A release that changed one would render every finished frame again.
#[test]
fn fingerprints_are_those_that_the_first_release_stamped() {
    let (project, pinned) = (Project::new(), fs::read_to_string(Path::new(SAMPLES).join("pinned.txt")).unwrap());
    let cases: Vec<_> =
        pinned.lines().filter(|line| !line.starts_with('#')).map(|it| it.split_once(' ').unwrap()).collect();
    for (expected, keys) in &cases {
        assert_eq!(fingerprint(&project.job(keys, None)).to_string(), *expected, "{keys}");
    }
    assert_eq!(cases.len(), 64);
}

#[test]
fn defaults_that_are_spelt_out_change_no_fingerprint() {
    let project = Project::new();
    let spelt_out =
        "{scene: [{file: stage.gltf, scale: 1, position: [0, 0, 0]}], up_axis: y, ground: false, clamp: none}";
    assert_eq!(fingerprint(&project.job(spelt_out, None)), fingerprint(&project.job("{}", None)));
}

#[test]
fn a_change_to_any_file_that_is_read_changes_the_fingerprint() {
    let project = Project::new();
    let job = project.job("{scene: [stage.gltf, wedge.obj, tile.ply, fin.stl], environment: sky.hdr}", None);
    let files = job.load_scene().unwrap().summary().dependencies.clone();
    assert_eq!(files.len(), 9);
    for file in files {
        let before = fingerprint(&job);
        fs::write(&file, [fs::read(&file).unwrap(), b"\n".into()].concat()).unwrap();
        assert_ne!(fingerprint(&job), before, "{}", file.display());
    }
}

#[test]
fn an_edit_to_one_frame_of_a_source_invalidates_only_the_frames_that_read_it() {
    let edited =
        Changing { edit: |scene, frame| scene.instances.truncate(if frame == 3 { 2 } else { 9 }), ..<_>::default() };
    for (keys, expected) in [("", &[3][..]), ("motion_blur: true", &[3, 4]), ("passes: motion", &[2, 3, 4])] {
        let [before, after] = [Changing::default(), edited.clone()].map(|source| {
            let (job, staged) = stage(source, keys);
            Fingerprinter::new(Arc::new(job), Arc::new(staged))
        });
        let stale = (1..7).filter(|&frame| before.of_frame(frame).unwrap() != after.of_frame(frame).unwrap());
        assert_eq!(stale.collect::<Vec<_>>(), expected, "{keys}");
    }
}

#[test]
fn digits_past_single_precision_count_only_far_from_the_origin() {
    let project = Project::new();
    let differ = |keys: &str, numbers: [&str; 2]| {
        let [first, second] = numbers.map(|number| fingerprint(&project.job(&keys.replace("X", number), None)));
        first != second
    };
    let far = "scene: {file: stage.gltf, position: [5400000, 5400000, 0]}";
    for keys in [
        "{scene: {file: stage.gltf, position: [X, 0, 0]}}".into(),
        format!("{{{far}, camera: {{position: [X, 0, 9]}}}}"),
        format!("{{{far}, camera: {{position: [0, 0, 9], look_at: [X, 0, 0]}}}}"),
        format!("{{{far}, lights: {{type: point, position: [X, 0, 9]}}}}"),
        format!("{{{far}, depth_of_field: {{focus: [X, 0, 9]}}}}"),
        format!("{{{far}, ground: {{height: X}}}}"),
    ] {
        assert!(differ(&keys, ["5400000.1", "5400000.2"]), "{keys}");
    }
    assert!(!differ("{scene: {file: stage.gltf, position: [X, 0, 0]}}", ["1.00000001", "1.00000002"]));
}

#[test]
fn steps_are_told_from_the_usual_eight_only_in_a_fast_spin() {
    let project = Project::new();
    let differ = |frames: u32| {
        let job = |blur| {
            project.job(&format!("{{scene: wedge.obj, turntable: {{frames: {frames}}}, motion_blur: {blur}}}"), None)
        };
        fingerprint(&job("true")) != fingerprint(&job("{steps: 8}"))
    };
    assert_eq!([12, 4, 3].map(differ), [false, false, true]);
}
