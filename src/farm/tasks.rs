//! A job cut into tasks for somebody else's queue.

use std::path::PathBuf;

use crate::job::{Frames, Job};

pub struct Tasks {
    /// Of a manifest that has models, that of one of them.
    pub job: Job,
    pub shares: Shares,
    /// With some, each share is that many tasks, and one more that merges them.
    pub shards: Option<u32>,
    pub gpus: u32,
    /// The binary, as the nodes know it.
    pub tilefarm: String,
    /// For `render` and `merge` alike: the job's path and the flags, but nothing that tells one task from another.
    pub words: Vec<String>,
    /// Every file that the job reads.
    pub inputs: Vec<PathBuf>,
    /// Those that hold all its images and movies, with that of the first output first.
    pub output_folders: Vec<PathBuf>,
    pub checkpoint_folder: PathBuf,
}

/// What each task renders.
pub struct Shares {
    /// What they are of, in a word.
    pub kind: &'static str,
    /// With a value after it, it is one word of a command line.
    pub flag: &'static str,
    /// None has a space or a pair of braces, which queues would read.
    pub values: Vec<String>,
}

impl Shares {
    /// Frames that go ahead of their turn get tasks of their own, at the front.
    pub fn of_frames(job: &Job, size: usize) -> Shares {
        let ordered: Vec<_> = job.order.of(&job.frames, None).collect();
        let (leaders, rest) = ordered.split_at(job.order.leaders(&job.frames).len());
        let chunks = leaders.chunks(1).chain(rest.chunks(size)).filter_map(|chunk| Frames::of(chunk.iter().copied()));
        Shares { kind: "Frames", flag: "--frames=", values: chunks.map(|frames| frames.to_string()).collect() }
    }

    /// `names` are sorted. The ranges meet and are open at both ends, so a model that comes later falls to one task.
    pub fn of_models(names: &[&str], size: usize) -> Shares {
        let escaped = |c: char| match c {
            _ if c.is_whitespace() || c.is_control() || "{}\"\\".contains(c) => format!("\\u{:04x}", c as u32),
            _ => c.into(),
        };
        let end = |key: &str, place: usize| {
            let name = names.get(place).filter(|_| place > 0)?;
            Some(format!("\"{key}\":\"{}\"", name.chars().map(escaped).collect::<String>()))
        };
        let range = |first| [end("from", first), end("before", first + size)].into_iter().flatten().collect::<Vec<_>>();
        let values = (0..names.len()).step_by(size).map(|first| format!("{{{}}}", range(first).join(",")));
        Shares { kind: "Models", flag: "--set=share=", values: values.collect() }
    }
}

impl Tasks {
    /// The frames for a last task, which makes the movie. On a shared disk the task that ends last has made it already,
    /// but one whose disk is its own or lags sees only some of the frames.
    pub fn movie_frames(&self) -> Option<&Frames> {
        (self.job.movie.is_some() && self.job.model.is_none() && self.shares.values.len() > 1)
            .then_some(&self.job.frames)
    }

    /// The job's name, in characters that mean nothing to any queue.
    pub fn name(&self) -> String {
        let stem = self.job.source.file_stem().unwrap_or_default().to_string_lossy();
        let plain = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
        stem.trim_start_matches(['.', '-'])
            .chars()
            .take(40)
            .map(plain)
            .chain(stem.starts_with(['.', '-']).then_some('_'))
            .collect()
    }
}
