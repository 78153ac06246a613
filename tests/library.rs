//! The library, as a program uses it. A worker is that program started again, so this test has a `main` of its own.

use std::fs;
use std::path::Path;

use tilefarm::{EventKind, Job, Node, Options, Outcome, Status, Stop};

fn main() {
    tilefarm::serve_if_worker();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wedge.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    a_cancel_ends_one_run_and_leaves_the_node_warm(folder.path());
    the_nodes_own_stop_ends_every_run(folder.path());
}

fn job(folder: &Path, name: &str, samples: u32) -> Job {
    let manifest = folder.join(name).with_extension("yaml");
    fs::write(&manifest, format!("scene: wedge.obj\nresolution: [16, 12]\nsamples: {samples}\noutput: {name}.exr"))
        .unwrap();
    Job::load(manifest).unwrap()
}

fn start(stop: Stop) -> Node {
    let mut options = Options::default();
    (options.devices, options.threads) = ("cpu".into(), Some(1));
    Node::start(options, stop).unwrap()
}

/// The process ids of this program's children.
fn workers() -> String {
    let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect()
}

/// Cancels a run once it has added samples. Gives its outcome, and the samples that it resumed and saved.
fn cancel_midway(node: &mut Node, job: &Job, cancel: &Stop) -> (Outcome, u64, u64) {
    let (mut resumed, mut saved) = (0, 0);
    let outcome = node.run_cancellable(job, cancel, |event| match &event.kind {
        EventKind::FrameStarted { samples_resumed, .. } => resumed = *samples_resumed,
        EventKind::Progress(progress) if progress.frames.iter().any(|it| it.samples_done > resumed) => cancel.request(),
        EventKind::Checkpoint { samples, .. } => saved = *samples,
        _ => {}
    });
    (outcome, resumed, saved)
}

fn a_cancel_ends_one_run_and_leaves_the_node_warm(folder: &Path) {
    let (endless, short) = (job(folder, "endless", 16_000_000), job(folder, "short", 8));
    assert_eq!(start(Stop::default()).run(&short, |_| {}).status, Status::Done);
    let undisturbed = fs::read(&short.outputs(1)[0]).unwrap();
    fs::remove_file(&short.outputs(1)[0]).unwrap();

    let (mut node, cancel) = (start(Stop::default()), Stop::default());
    let (outcome, _, saved) = cancel_midway(&mut node, &endless, &cancel);
    assert!(outcome.status == Status::Interrupted && saved > 0, "{outcome:?}");
    let warm = workers();
    assert!(!warm.is_empty());

    let outcome = node.run(&short, |_| cancel.request());
    assert_eq!((outcome.status, outcome.frames_finished), (Status::Done, 1), "a late cancel touched another run");
    assert!(fs::read(&short.outputs(1)[0]).unwrap() == undisturbed);

    assert_eq!(node.run_cancellable(&endless, &cancel, |_| {}).status, Status::Interrupted, "an early cancel was lost");
    let (_, resumed, saved_again) = cancel_midway(&mut node, &endless, &Stop::default());
    assert!(resumed == saved && saved_again > saved);
    assert!(workers().split_whitespace().all(|worker| warm.contains(worker)), "a worker was replaced");
}

fn the_nodes_own_stop_ends_every_run(folder: &Path) {
    let (endless, stop, cancel) = (job(folder, "stopped", 16_000_000), Stop::default(), Stop::default());
    let mut node = start(stop.clone());
    assert_eq!(node.run_cancellable(&endless, &cancel, |_| stop.request()).status, Status::Interrupted);
    assert!(!cancel.requested());
    assert_eq!(node.run(&endless, |_| {}).status, Status::Interrupted);
}
