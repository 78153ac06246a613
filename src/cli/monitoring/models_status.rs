//! `status` of a manifest that has several models, as a table or as JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use super::summary::{section, show_devices, tally};
use crate::cli::terminal::{console, wording};
use crate::farm::{DeviceHistory, JobStatus, State};
use crate::node::Pending;
use crate::storage::Depth;

#[derive(Serialize)]
struct Json<'a> {
    job: &'a str,
    time: f64,
    /// Frames, of the models that load.
    total: usize,
    #[serde(flatten)]
    counts: BTreeMap<&'static str, usize>,
    flagged: usize,
    models_done: usize,
    models_broken: usize,
    models: &'a [Model],
    devices: &'a [DeviceHistory],
}

#[derive(Default, Serialize)]
struct Model {
    job: String,
    /// Why it does not load.
    error: Option<String>,
    /// The number in each state.
    frames: BTreeMap<&'static str, usize>,
    frames_flagged: usize,
}

impl Model {
    fn is_done(&self) -> bool {
        self.error.is_none() && self.frames.iter().all(|(state, count)| *state == State::Done.name() || *count == 0)
    }
}

/// It loads each model, since only that tells finished frames from stale ones.
pub fn show(name: &str, jobs: Vec<Pending>, depth: Depth, as_json: bool) {
    let mut devices = Vec::new();
    let model = |Pending { name: job, load }| match load().and_then(|job| JobStatus::of(&job, depth)) {
        Ok(status) => {
            let (frames, frames_flagged) = (status.counts().into(), status.flagged().count());
            devices.extend(status.history.devices);
            Model { job, error: None, frames, frames_flagged }
        }
        Err(failure) => Model { job, error: Some(failure.message), ..Model::default() },
    };
    let models: Vec<_> = jobs.into_iter().map(model).collect();
    let devices = &DeviceHistory::add_up(devices);
    let counts = State::ALL.map(|it| (it.name(), models.iter().flat_map(|model| model.frames.get(it.name())).sum()));
    let (total, flagged) = (counts.iter().map(|it| it.1).sum(), models.iter().map(|it| it.frames_flagged).sum());
    let [models_done, models_broken] =
        [Model::is_done, |it: &Model| it.error.is_some()].map(|is| models.iter().filter(|it| is(it)).count());
    if as_json {
        let (time, counts) = (wording::now(), counts.into());
        return console::json(&Json {
            job: name,
            time,
            total,
            counts,
            flagged,
            models_done,
            models_broken,
            models: &models,
            devices,
        });
    }
    let frames = tally(&[&counts[..], &[("flagged", flagged)]].concat());
    console::out(format_args!(
        "{name}: {models_done} of {} models done, {models_broken} broken; frames: {frames}",
        models.len()
    ));
    let mut notable: Vec<_> = models.iter().filter(|model| !model.is_done() || model.frames_flagged > 0).collect();
    notable.sort_by_key(|model| (model.error.is_none(), model.frames_flagged == 0));
    let row = |model: &Model| {
        let counts: Vec<_> = model.frames.clone().into_iter().chain([("flagged", model.frames_flagged)]).collect();
        [wording::path(model.job.as_ref()), model.error.clone().unwrap_or_else(|| tally(&counts))]
    };
    section(["MODEL", "FRAMES"], notable.into_iter().map(row));
    show_devices(devices);
}
