//! Seeded sequences of commands over three jobs that share a folder, with the rule checked after each.
//!
//! A seed fixes the commands, but not the moment at which a kill lands, so every check must hold for any timing.
//! `TILEFARM_MODEL_SEEDS=100-140` runs other seeds.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::disk::{self, Saved, stamp};
use crate::support::{Run, Running, Studio, wait_until};

const STEPS: usize = 30;
const FRAMES: [u64; 2] = [1, 2];
const SAMPLES: [u64; 3] = [6, 24, 90];
const ENDLESS: u64 = 16_000_000;
const TILE_PIXELS: u64 = 4 * 4;
const RUN: &str = "--devices cpu --threads 1 --progress json";
/// Many launches and many saves, so that a kill lands in the middle of a frame.
const SLOWLY: &str = "--launch-samples 32 --checkpoint-every 1ms";

#[derive(Debug)]
struct Job {
    name: &'static str,
    scene: &'static str,
    stem: &'static str,
    extension: &'static str,
    keep: bool,
}

/// The first two differ only in their extension, and the third has their fingerprint whenever the scenes are alike.
const JOBS: [Job; 3] = [
    Job { name: "final.yaml", scene: "shot.obj", stem: "shot", extension: "exr", keep: false },
    Job { name: "dailies.yaml", scene: "shot.obj", stem: "shot", extension: "jpg", keep: false },
    Job { name: "prop.yaml", scene: "prop.obj", stem: "prop", extension: "exr", keep: true },
];

impl Job {
    fn manifest(&self, scene: &str, folder: &str) -> String {
        let Self { stem, extension, keep, .. } = self;
        format!(
            "scene: {scene}\nenvironment: neutral\nresolution: [8, 4]\ntile_size: 4\nguiding: false\nframes: 1-2\n\
             output: {folder}/{stem}.#.{extension}\ncheckpoint: {{keep: {keep}}}\n"
        )
    }

    fn file(&self, frame: u64) -> String {
        format!("{}.{frame}.{}", self.stem, self.extension)
    }
}

fn triangle(shape: usize) -> String {
    format!("v -1 0 0\nv 1 0 0\nv {shape} 1 0\nf 1 2 3\n")
}

/// Faultless renders, each in a folder of its own.
struct References {
    studio: Studio,
    made: HashMap<String, BTreeMap<String, Vec<u8>>>,
}

impl References {
    fn image(&mut self, job: &Job, shape: usize, samples: u64, frame: u64) -> &[u8] {
        let (studio, folder) = (&self.studio, format!("{}-{shape}-{samples}", job.name));
        let files = self.made.entry(folder.clone()).or_insert_with(|| {
            studio.write("reference.obj", triangle(shape));
            studio.write("reference.yaml", job.manifest("reference.obj", &folder));
            studio.run(&format!("render reference.yaml --samples {samples} {RUN}")).succeeds();
            studio.files(&folder)
        });
        &files[&job.file(frame)]
    }
}

/// What the user asked to be rid of.
#[derive(Clone, Copy, PartialEq)]
enum Asked {
    Nothing,
    Restart(&'static str),
    Clean(&'static str),
    CleanAll(&'static str),
}

/// A checkpoint or a shard, with what the model knows of it from the commands alone.
struct Work {
    saved: Saved,
    job: &'static Job,
    /// The most samples of a run that saved in it.
    goal: u64,
    /// A suspended run has superseded it, and may remove it when it goes on.
    is_doomed: bool,
}

impl Work {
    fn is_superseded(&self, frame: u64, files: &BTreeMap<String, Vec<u8>>) -> bool {
        let output = files.get(&self.job.file(frame)).map(|image| stamp(image));
        !self.job.keep && output.is_some_and(|it| it.fingerprint == self.saved.fingerprint && it.samples >= self.goal)
    }
}

struct Model<'a> {
    studio: Studio,
    references: &'a mut References,
    random: u64,
    shapes: HashMap<&'static str, usize>,
    work: BTreeMap<PathBuf, Work>,
    files: BTreeMap<String, Vec<u8>>,
    /// Those of jobs that can finish.
    tickets: Vec<String>,
}

impl<'a> Model<'a> {
    fn new(seed: u64, references: &'a mut References) -> Self {
        let studio = Studio::new();
        for job in &JOBS {
            studio.write(job.name, job.manifest(job.scene, "output"));
            studio.write(job.scene, triangle(0));
        }
        let (shapes, (work, files, tickets)) = (JOBS.map(|job| (job.scene, 0)).into(), Default::default());
        Self { studio, references, random: seed, shapes, work, files, tickets }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.random >> 33) as usize % bound
    }

    /// A failing test shows what it has printed, which is how to repeat it.
    fn start(&self, command: &str) -> Running {
        println!("tilefarm {command}");
        Running::start(&mut self.studio.command(command))
    }

    fn run(&self, command: &str) -> Run {
        self.start(command).finish()
    }

    fn step(&mut self) {
        let (job, samples) = (&JOBS[self.below(JOBS.len())], SAMPLES[self.below(SAMPLES.len())]);
        let (name, count) = (job.name, 2 + self.below(2));
        let (flags, index) = (format!("{name} --samples {samples} {RUN}"), 1 + self.below(count));
        match self.below(20) {
            0..=2 => self.render(job, samples),
            3 => self.check(self.run(&format!("render {flags} --keep-checkpoint")).succeeds(), Asked::Nothing),
            4 => self.check(self.run(&format!("render {flags} --restart")).succeeds(), Asked::Restart(name)),
            5 | 6 => self.shard(&flags, index, count),
            7 => {
                (1..=count).for_each(|index| self.shard(&flags, index, count));
                self.check(self.run(&format!("merge {flags}")).succeeds(), Asked::Nothing);
            }
            8 => self.check(self.run(&format!("merge {flags}")), Asked::Nothing),
            9 => self.kill(&format!("render {flags}")),
            10 => self.kill(&format!("render {flags} --shard {index}/{count}")),
            11 => self.kill(&format!("render {name} --samples {ENDLESS} {RUN}")),
            12 | 13 => self.edit(job),
            14 => self.overtake(job, samples),
            15 => self.clean(job, samples),
            16 => self.queue(job, samples),
            17 => self.cancel_or_retry(),
            18 => self.interrupt_the_runner(job),
            _ => {
                self.queue(job, samples);
                self.check(self.run(&format!("queue run spool {RUN}")).succeeds(), Asked::Nothing);
            }
        }
    }

    fn render(&mut self, job: &'static Job, samples: u64) {
        let run = self.run(&format!("render {} --samples {samples} {RUN}", job.name)).succeeds();
        for started in run.events("frame_started") {
            let fingerprint = self.fingerprint(job, started["frame"].as_u64().unwrap());
            let usable: Vec<_> =
                self.work.values().map(|it| &it.saved).filter(|it| it.fingerprint == fingerprint).collect();
            let fullest = usable.iter().map(|saved| (saved.count(0) + saved.count(1)) * TILE_PIXELS).max();
            let is_taken_up = started["samples_resumed"].as_u64() >= fullest;
            assert!(is_taken_up || usable.iter().any(|saved| saved.end() > samples), "saved samples are passed over");
        }
        self.check(run, Asked::Nothing);
    }

    fn shard(&mut self, flags: &str, index: usize, count: usize) {
        let run = self.run(&format!("render {flags} --shard {index}/{count}")).succeeds();
        self.check_losses(&run, Asked::Nothing);
    }

    fn kill(&mut self, command: &str) {
        let mut running = self.start(&format!("{command} {SLOWLY}"));
        running.next_event(|event| event["event"] == "checkpoint");
        let signal = [Signal::KILL, Signal::KILL, Signal::TERM][self.below(3)];
        println!("{signal:?}");
        running.signal(signal);
        self.check_losses(&running.finish(), Asked::Nothing);
    }

    fn edit(&mut self, job: &Job) {
        let shape = (self.shapes[job.scene] + 1 + self.below(2)) % 3;
        println!("{} takes shape {shape}", job.scene);
        self.studio.write(job.scene, triangle(shape));
        self.shapes.insert(job.scene, shape);
    }

    /// A run is suspended, the scene is edited and rendered, and the first run goes on.
    fn overtake(&mut self, job: &'static Job, samples: u64) {
        let mut old = self.start(&format!("render {} --samples {samples} {RUN} --launch-samples 16", job.name));
        old.next_event(|event| event["event"] == "frame_started");
        old.signal(Signal::STOP);
        let threads = format!("/proc/{}/task", old.pid().as_raw_nonzero());
        let is_halted = |thread: fs::DirEntry| {
            let state = fs::read_to_string(thread.path().join("status")).unwrap_or_default();
            state.contains("State:\tT") || state.contains("State:\tZ")
        };
        wait_until("it has halted", || fs::read_dir(&threads).unwrap().flatten().all(is_halted));
        // Its events cannot be read yet, and all that the check needs is who ran.
        let started = json!({"event": "job_started", "job": job.name, "samples": samples}).to_string();
        self.check_losses(&Run { code: None, stdout: started, stderr: String::new() }, Asked::Nothing);
        for (folder, work) in &mut self.work {
            work.is_doomed = work.job.name == job.name && work.is_superseded(frame_of(folder), &self.files);
        }
        self.edit(job);
        let new = self.run(&format!("render {} --samples {samples} {RUN}", job.name)).succeeds();
        let written = new.events("frame_finished");
        self.check(new, Asked::Nothing);
        old.signal(Signal::CONT);
        let old = old.finish();
        assert!(matches!(old.code, Some(0 | 75)), "{old:?}");
        written.iter().for_each(|event| self.check_done(job, event["frame"].as_u64().unwrap(), samples));
        self.check_losses(&old, Asked::Nothing);
        self.work.values_mut().for_each(|work| work.is_doomed = false);
    }

    fn clean(&mut self, job: &Job, samples: u64) {
        let (flag, asked) = [("", Asked::Clean(job.name)), ("--all", Asked::CleanAll(job.name))][self.below(4) / 3];
        let cleaned = self.run(&format!("clean {} --samples {samples} {flag}", job.name)).succeeds();
        self.check_losses(&Run { stdout: String::new(), ..cleaned }, asked);
    }

    /// It is refused if that job is in line already.
    fn queue(&mut self, job: &Job, samples: u64) {
        let added = self.run(&format!("queue add spool {} --samples {samples}", job.name));
        self.tickets.extend((added.code == Some(0)).then(|| added.stdout.trim().to_owned()));
    }

    fn cancel_or_retry(&mut self) {
        let (verbs, index) = (1 + self.below(2), self.below(self.tickets.len().max(1)));
        if let Some(id) = self.tickets.get(index) {
            ["cancel", "retry"][..verbs].iter().for_each(|verb| drop(self.run(&format!("queue {verb} spool {id}"))));
            self.check(self.run(&format!("queue run spool {RUN}")).succeeds(), Asked::Nothing);
        }
    }

    /// Queues an endless top-up ahead of the others, and cancels it, perhaps after killing its runner.
    fn interrupt_the_runner(&mut self, job: &Job) {
        let kills = self.below(2) == 0;
        let added = self.run(&format!("queue add spool {} --samples {ENDLESS} --priority 9", job.name));
        if added.code != Some(0) {
            return;
        }
        let mut runner = self.start(&format!("queue run spool {RUN} {SLOWLY}"));
        runner.wait_for("checkpoint");
        kills.then(|| runner.signal(Signal::KILL));
        self.run(&format!("queue cancel spool {}", added.stdout.trim())).succeeds();
        self.check(runner.finish(), Asked::Nothing);
    }

    fn fingerprint(&mut self, job: &Job, frame: u64) -> String {
        stamp(self.references.image(job, self.shapes[job.scene], SAMPLES[0], frame)).fingerprint
    }

    /// Holds a run to every job that it called done.
    fn check(&mut self, run: Run, asked: Asked) {
        let mut samples = 0;
        for event in run.all_events() {
            if event["event"] == "job_started" {
                samples = event["samples"].as_u64().unwrap();
            } else if event["event"] == "job_finished" && event["status"] == "done" {
                FRAMES.into_iter().for_each(|frame| self.check_done(job_of(&event), frame, samples));
            }
        }
        self.check_losses(&run, asked);
    }

    fn check_done(&mut self, job: &Job, frame: u64, samples: u64) {
        let (name, shape) = (job.file(frame), self.shapes[job.scene]);
        let image = self.studio.read(format!("output/{name}"));
        let found = stamp(&image);
        assert!(found.fingerprint == self.fingerprint(job, frame), "{name} is called done, but is of another scene");
        assert!(found.samples >= samples, "{name} is called done with too few samples");
        if found.samples == samples && found.is_even && self.files.get(&name) != Some(&image) {
            assert!(image == self.references.image(job, shape, samples, frame), "{name} is not what one run gives");
        }
    }

    /// Compares the disk with what was there before `run`, and takes it as the new state.
    fn check_losses(&mut self, run: &Run, asked: Asked) {
        let (files, mut saved) = (self.studio.files("output"), disk::saved(&self.studio));
        let started: Vec<_> =
            run.events("job_started").iter().map(|event| (job_of(event), event["samples"].as_u64().unwrap())).collect();
        let goal_of = |job: &Job| started.iter().find(|(it, _)| it.name == job.name).map(|&(_, samples)| samples);
        for (job, frame) in JOBS.iter().flat_map(|job| FRAMES.map(|frame| (job, frame))) {
            let name = job.file(frame);
            let Some(old) = self.files.get(&name).filter(|&old| files.get(&name) != Some(old)) else { continue };
            assert!(goal_of(job).is_some(), "{name} is changed by another job");
            let (old, new) = (stamp(old), stamp(&files[&name]));
            let is_worse = old.fingerprint == new.fingerprint && old.samples > new.samples;
            assert!(!is_worse || asked == Asked::Restart(job.name), "{name} is replaced by one with fewer samples");
        }
        for (folder, mut work) in std::mem::take(&mut self.work) {
            let (job, frame, now) = (work.job, frame_of(&folder), saved.remove(&folder).unwrap_or_default());
            if work.saved.tiles.keys().any(|&tile| now.count(tile) < work.saved.count(tile)) {
                let is_superseded = work.is_doomed || work.is_superseded(frame, &files);
                let is_stale = work.saved.fingerprint != self.fingerprint(job, frame);
                let is_asked = asked == Asked::CleanAll(job.name)
                    || asked == if is_stale { Asked::Clean(job.name) } else { Asked::Restart(job.name) };
                assert!(is_asked || is_superseded, "{} loses samples in {}", job.name, folder.display());
            }
            if now != work.saved && !now.tiles.is_empty() {
                let goal = goal_of(job).unwrap_or_else(|| panic!("another job writes in {}", folder.display()));
                work.goal = if asked == Asked::Restart(job.name) { goal } else { goal.max(work.goal) };
            }
            self.work.extend((!now.tiles.is_empty()).then_some((folder, Work { saved: now, ..work })));
        }
        for (folder, saved) in saved {
            let name = folder.file_name().unwrap().to_str().unwrap();
            let &(job, goal) = started.iter().find(|(job, _)| name.starts_with(job.stem)).expect("a run made it");
            self.work.insert(folder, Work { saved, job, goal, is_doomed: false });
        }
        self.files = files;
    }

    /// `status` must call done just what is, and when every job is rendered and cleaned, nothing may be left.
    fn wind_up(&mut self) {
        for job in &JOBS {
            let status = self.run(&format!("status {} --samples {} --json", job.name, SAMPLES[1])).succeeds();
            let frames = status.all_events()[0]["frames"].as_array().unwrap().clone();
            for frame in frames.iter().filter(|frame| frame["state"] == "done") {
                self.check_done(job, frame["frame"].as_u64().unwrap(), SAMPLES[1]);
            }
            self.render(job, SAMPLES[2]);
            let cleaned = self.run(&format!("clean {} --all", job.name)).succeeds();
            self.check_losses(&Run { stdout: String::new(), ..cleaned }, Asked::CleanAll(job.name));
        }
        assert!(self.work.is_empty(), "{:?} are left", self.work.keys());
    }
}

fn job_of(event: &Value) -> &'static Job {
    JOBS.iter().find(|job| event["job"].as_str().unwrap().ends_with(job.name)).unwrap()
}

fn frame_of(folder: &Path) -> u64 {
    let name = folder.parent().unwrap().file_name().unwrap().to_str().unwrap();
    name.strip_prefix("frame-").unwrap().parse().unwrap()
}

#[test]
fn no_sequence_of_commands_loses_samples_or_calls_a_wrong_frame_done() {
    let seeds = std::env::var("TILEFARM_MODEL_SEEDS").unwrap_or("1-6".into());
    let (first, last) = seeds.split_once('-').unwrap_or((&seeds, &seeds));
    let mut references = References { studio: Studio::new(), made: HashMap::new() };
    for seed in first.parse().unwrap()..=last.parse().unwrap() {
        println!("\nseed {seed}");
        let mut model = Model::new(seed, &mut references);
        (0..STEPS).for_each(|_| model.step());
        model.wind_up();
    }
}
