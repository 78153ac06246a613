//! The pictures of the report's contact sheet.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;

use crate::checkpoint::{self, Key};
use crate::farm::{FrameStatus, JobStatus, State};
use crate::job::Job;
use crate::node::checkpoint_spec;
use crate::output::{Picture, thumbnail};

/// A longer job shows evenly spaced frames, which keeps the page to about 10 MB.
const MOST_PICTURES: usize = 240;
/// Shown beside those.
const MOST_FLAGGED: usize = 60;

/// A frame on the contact sheet.
pub struct Thumbnail<'a> {
    pub status: &'a FrameStatus,
    /// A data URL.
    pub picture: Option<String>,
}

/// How many of the job's frames there are to each that is shown.
pub fn spacing(job: &Job) -> usize {
    job.frames.count().div_ceil(MOST_PICTURES)
}

pub fn thumbnails<'a>(job: &Job, status: &'a JobStatus) -> Vec<Thumbnail<'a>> {
    let keys = &status.keys;
    let side = match keys.len() {
        0..=12 => 1280,
        13..=72 => 960,
        _ => 560,
    };
    let flagged: Vec<_> = (0..keys.len()).filter(|&place| !status.frames[place].flags.is_empty()).collect();
    let flagged = flagged.iter().copied().step_by(flagged.len().div_ceil(MOST_FLAGGED).max(1));
    let places: BTreeSet<_> = (0..keys.len()).step_by(spacing(job)).chain(flagged).collect();
    let shown = places.into_par_iter().map(|place| (&keys[place], &status.frames[place]));
    let entry = |(&key, status): (&Key, &'a FrameStatus)| {
        let so_far = || {
            thumbnail::of_picture(job, &Picture::of(&checkpoint::so_far(&checkpoint_spec(job, key)).ok()??, job), side)
        };
        let written = || thumbnail::of_outputs(job, key.frame, side);
        let jpeg = match status.state {
            State::Done | State::Stale => written(),
            State::Partial => so_far().or_else(written),
            State::Missing | State::Damaged | State::Failed => so_far(),
        };
        Thumbnail { status, picture: jpeg.map(data_url) }
    };
    shown.map(entry).collect()
}

pub fn data_url(jpeg: Vec<u8>) -> String {
    format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg))
}
