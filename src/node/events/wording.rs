//! Faults and their cures, as events and in words.

use std::time::Duration;

use crate::device::{Device, Fault};
use crate::job::Job;
use crate::node::events::frame::unsigned;
use crate::node::schedule::{Step, WorkerId};
use crate::node::{EventKind, Options, PixelSample, Recovery};

pub fn fault(device: &Device, worker: WorkerId, frame: Option<i64>, fault: &Fault, step: Step) -> EventKind {
    let cure = match step {
        Step::Retry => "trying again with smaller work buffers".into(),
        Step::NewContext => "making a new context".into(),
        Step::NewProcess(Duration::ZERO) => "starting a fresh process".into(),
        Step::NewProcess(pause) => format!("starting a fresh process in {:.2} s", pause.as_secs_f64()),
        Step::Wait(pause) => format!("trying again in {:.1} s", pause.as_secs_f64()),
        Step::Quarantine => "that is one fault too many".into(),
        Step::Retire => "leaving it out of this job".into(),
    };
    let place = frame.map(|frame| format!(" frame {frame}")).unwrap_or_default();
    let message = format!("{device}{place}: {fault}; {cure}");
    EventKind::Fault {
        device: device.label.clone(),
        worker,
        kind: fault.kind.name().into(),
        code: fault.code,
        frame: frame.map(unsigned),
        signed_frame: frame,
        message,
    }
}

pub fn recovered(device: &Device, worker: WorkerId, by: Recovery, after: Duration) -> EventKind {
    let rung = match by {
        Recovery::Retry => "in the same context",
        Recovery::Context => "in a new context",
        Recovery::Process => "in a fresh process",
    };
    let seconds = after.as_secs_f64();
    let message = format!("{device}: resumed {rung} after {seconds:.2} s");
    EventKind::Recovered { device: device.label.clone(), worker, by, seconds, message }
}

pub fn quarantined(device: &Device, worker: WorkerId, fault: &Fault) -> EventKind {
    let message = format!("{device} keeps failing, last with {fault}; it is quarantined for an hour");
    let uuid = device.gpu.as_ref().map(|gpu| gpu.uuid.clone());
    EventKind::Quarantined { device: device.label.clone(), worker, uuid, message }
}

/// Names a sample that faults every time.
pub fn culprit(frame: i64, PixelSample { x, y, sample }: PixelSample, fault: &Fault) -> String {
    format!("frame {frame}: pixel {x}:{y}, sample {sample}, fails every time with {fault}, and no device is to blame")
}

pub fn inconclusive(frame: i64, fault: &Fault) -> String {
    format!(
        "frame {frame}: a tile fails again and again with {fault}, though no one pixel does; try a smaller --tile-size"
    )
}

/// A shell command that renders one sample and nothing else.
pub fn repeat_command(job: &Job, options: &Options, overrides: &[String], frame: i64, sample: PixelSample) -> String {
    let mut words = vec!["tilefarm".into(), "render".into(), job.source.display().to_string()];
    words.extend_from_slice(overrides);
    words.extend(job.model.iter().map(|model| format!("--set=only={}", serde_json::json!(model.name))));
    words.extend(["--frames".into(), frame.to_string(), "--only-sample".into(), sample.to_string()]);
    words.extend(["--devices".into(), options.devices.clone()]);
    let poisons: Vec<_> = options.inject.poisons().iter().map(|(x, y)| format!("poison={x}:{y}")).collect();
    if !poisons.is_empty() {
        words.extend(["--inject".into(), poisons.join(",")]);
    }
    // No argument or path can hold the NUL that is the only thing a shell cannot be given.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
