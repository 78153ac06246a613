//! `clean`: removes the checkpoints and shards that a job does not want.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use indicatif::HumanBytes;
use serde::Serialize;

use crate::checkpoint::{SavedWork, Standing};
use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::terminal::{console, wording};
use crate::job::{Frames, Job};
use crate::node::{self, SavedFrames, Status};
use crate::storage::{Depth, Holder};

/// What `--also` takes.
const OPTIONAL: [Standing; 7] = [
    Standing::Unfinished,
    Standing::Ahead,
    Standing::Kept,
    Standing::OtherRelease,
    Standing::Unattributed,
    Standing::MissingAsset,
    Standing::Orphaned,
];

#[derive(clap::Args)]
pub struct Clean {
    /// Manifests, or bare scene files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove these kinds too, comma-separated
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true, value_parser = kinds())]
    also: Vec<Standing>,
    /// Remove all that is saved for the job's frames and outputs: every kind but orphaned
    #[arg(long)]
    all: bool,
    /// One JSON object for each job, with every checkpoint and shard
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
}

fn kinds() -> impl TypedValueParser<Value = Standing> {
    let values = OPTIONAL.map(|kind| PossibleValue::new(describe(kind).0).help(describe(kind).1));
    PossibleValuesParser::new(values).try_map(|word| {
        OPTIONAL.into_iter().find(|&kind| describe(kind).0.eq_ignore_ascii_case(&word)).ok_or("it is no kind")
    })
}

/// Its word and its meaning.
fn describe(kind: Standing) -> (&'static str, &'static str) {
    match kind {
        Standing::Empty => ("empty", "left by a run that died before it saved"),
        Standing::Superseded => ("superseded", "the frame has all its samples"),
        Standing::Stale => ("stale", "of another scene or other settings"),
        Standing::Unfinished => ("unfinished", "the next render resumes it"),
        Standing::Ahead => ("ahead", "saved towards more samples than the finished frame has"),
        Standing::Kept => ("kept", "the job keeps its checkpoints"),
        Standing::OtherRelease => ("other-release", "of another image version or format"),
        Standing::Unattributed => ("unattributed", "saved by release 0.1.0: stale, or of a job with the same stem"),
        Standing::MissingAsset => ("missing-asset", "stale, or saved with a file that the scene lacks here"),
        Standing::Orphaned => ("orphaned", "saved by this manifest for another frame or output"),
        Standing::OtherJob => ("other-job", "another job's"),
    }
}

#[derive(Serialize)]
struct Item {
    frame: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<String>,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    bytes: u64,
    kind: &'static str,
    #[serde(skip)]
    standing: Standing,
    #[serde(skip_serializing_if = "Option::is_none")]
    holder: Option<Holder>,
    /// In a dry run, whether it would be.
    removed: bool,
}

impl Item {
    fn of(work: SavedWork, removed: bool) -> Self {
        Self {
            frame: work.frame,
            shard: work.shard.map(|shard| shard.to_string()),
            path: work.folder.display().to_string(),
            output: work.output.map(|path| path.display().to_string()),
            bytes: work.bytes,
            kind: describe(work.standing).0,
            standing: work.standing,
            holder: work.holder,
            removed,
        }
    }
}

#[derive(Serialize)]
struct Cleaned<'a> {
    job: &'a str,
    dry_run: bool,
    removed_bytes: u64,
    /// Without those of other jobs.
    left_bytes: u64,
    saved: Vec<Item>,
}

impl Clean {
    pub fn run(self) -> CommandResult {
        let clean = |(_, job): (String, Result<Job, _>)| self.clean(&job?);
        let ended = self.overrides.load_all(&self.jobs).map(clean);
        Ok(ended.map(|ended| ended.unwrap_or_else(|failure| console::refuse(&failure))).fold(Status::Done, Ord::max))
    }

    fn clean(&self, job: &Job) -> CommandResult {
        let is_named = |kind: &Standing| self.also.contains(kind) || (self.all && *kind != Standing::Orphaned);
        let also: Vec<_> = OPTIONAL.into_iter().filter(is_named).collect();
        // The frames that --frames leaves out are no orphans.
        let other_frames = !self.overrides.resolve().sets("frames");
        let (keys, review) = node::keys_and_review(job)?;
        let frames = SavedFrames { job, keys: &keys, omissions: &review.omissions, other_frames };
        let (mut status, mut saved) = (Status::Done, Vec::new());
        if self.dry_run {
            for work in frames.list(Depth::Thorough)? {
                let removed = work.is_unwanted(&also);
                saved.push(Item::of(work, removed));
            }
        } else {
            for (work, removed) in frames.clean(&also)? {
                let removed = removed.map_err(|error| status = console::refuse(&error.into()));
                saved.push(Item::of(work, removed == Ok(true)));
            }
        }
        let own = || saved.iter().filter(|item| item.standing != Standing::OtherJob);
        let [removed_bytes, left_bytes] =
            [true, false].map(|removed| own().filter(|item| item.removed == removed).map(|item| item.bytes).sum());
        let cleaned = Cleaned { job: &job.name, dry_run: self.dry_run, removed_bytes, left_bytes, saved };
        if self.json {
            console::json(&cleaned)
        } else {
            show(&cleaned)
        }
        Ok(status)
    }
}

fn show(Cleaned { job, dry_run, removed_bytes, left_bytes, saved }: &Cleaned) {
    let [removed, left] = if *dry_run { ["would remove", "would leave"] } else { ["removed", "left"] };
    console::out(format_args!(
        "{job}: {removed} {}, and {left} {}",
        HumanBytes(*removed_bytes),
        HumanBytes(*left_bytes)
    ));
    let mut groups: BTreeMap<_, Vec<&Item>> = BTreeMap::new();
    for item in saved {
        let holder = item.holder.as_ref().filter(|_| item.standing != Standing::OtherJob).map(Holder::to_string);
        groups.entry((!item.removed, item.standing, holder)).or_default().push(item);
    }
    for ((stays, kind, holder), items) in groups {
        let (word, meaning) = describe(kind);
        let note = match holder {
            Some(holder) => format!("; {holder} holds it"),
            None if stays && OPTIONAL.contains(&kind) => format!("; --also {word} removes it"),
            None => String::new(),
        };
        let frames = Frames::of(items.iter().map(|item| item.frame)).map(|frames| wording::frames(&frames));
        let (verb, bytes) = (if stays { left } else { removed }, HumanBytes(items.iter().map(|it| it.bytes).sum()));
        console::out(format_args!("  {verb} {bytes} of {}: {word} ({meaning}{note})", frames.unwrap_or_default()));
    }
}
