//! Events in, Prometheus's text format out.
//!
//! Counters cover the whole process. Gauges are of the job in hand only, so that a spool adds no series over time.

use std::collections::BTreeMap;
use std::fmt;

use crate::node::{Event, EventKind, Recovery};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    /// After `tilefarm_`. Those that end in `_total` are counters, and the rest gauges.
    name: &'static str,
    help: &'static str,
}

const fn family(name: &'static str, help: &'static str) -> Family {
    Family { name, help }
}

const UPDATED: Family = family("last_event_timestamp_seconds", "When the last event happened.");
const RUNNING: Family = family("running", "Whether a job is being rendered.");
const JOBS: Family = family("jobs_total", "Jobs that ended, by their exit code.");
const FRAMES: Family = family("frames_total", "Frames that were finished, skipped or failed.");
const SAMPLES: Family = family("samples_total", "Pixel samples rendered for frames that were finished.");
const RENDERING: Family = family("render_seconds_total", "Time spent on frames that were finished.");
const CHECKPOINTS: Family = family("checkpoints_total", "Checkpoints saved.");
const WARNINGS: Family = family("warnings_total", "Warnings given.");
const FAULTS: Family = family("faults_total", "Faults of a device.");
const RECOVERIES: Family = family("recoveries_total", "Times that a device rendered again after a fault.");
const QUARANTINES: Family = family("quarantines_total", "Times that a device was taken out of service.");
const JOB_FRAMES: Family = family("job_frames", "Frames in the job.");
const JOB_FRAMES_DONE: Family = family("job_frames_done", "Frames of the job that are finished, skipped or failed.");
const JOB_FRAMES_FLAGGED: Family = family("job_frames_flagged", "Frames of the job that ended last that are flagged.");
const JOB_PROGRESS: Family = family("job_progress_ratio", "The share of the job that is done.");
const JOB_ETA: Family = family("job_eta_seconds", "The time that the job is expected to take from now.");
const WORKER_RATE: Family = family("worker_samples_per_second", "Pixel samples that a worker renders a second.");
const WORKER_STATE: Family = family("worker_state", "1 for the state that a worker is in.");

pub struct Metrics {
    /// By family and the text of the labels.
    series: BTreeMap<Family, BTreeMap<String, f64>>,
}

impl Default for Metrics {
    /// A counter must be seen at 0 for its first rise to count.
    fn default() -> Self {
        let mut metrics = Self { series: BTreeMap::new() };
        [RUNNING, RENDERING, CHECKPOINTS, WARNINGS].into_iter().for_each(|family| _ = metrics.at(family, &[]));
        ["finished", "skipped", "failed"].into_iter().for_each(|result| _ = metrics.at(FRAMES, &[("result", result)]));
        metrics
    }
}

impl Metrics {
    pub fn record(&mut self, Event { job, time, kind }: &Event) {
        // Prometheus keeps the label `job` for itself.
        let job = &[("render_job", job.as_str())];
        *self.at(UPDATED, &[]) = *time;
        match kind {
            EventKind::JobStarted { frames, .. } => {
                self.forget(&[JOB_FRAMES, JOB_FRAMES_DONE, JOB_PROGRESS]);
                *self.at(RUNNING, &[]) = 1.0;
                *self.at(JOB_FRAMES, job) = *frames as f64;
            }
            EventKind::Progress(progress) => {
                self.forget(&[JOB_ETA, WORKER_RATE, WORKER_STATE]);
                *self.at(JOB_FRAMES, job) = progress.frames_total as f64;
                *self.at(JOB_FRAMES_DONE, job) = progress.frames_done as f64;
                *self.at(JOB_PROGRESS, job) = progress.fraction;
                progress.eta_seconds.into_iter().for_each(|eta| *self.at(JOB_ETA, job) = eta);
                for device in &progress.devices {
                    let worker = device.worker.to_string();
                    let labels = [("device", device.device.as_str()), ("worker", &worker), ("state", &device.state)];
                    *self.at(WORKER_RATE, &labels[..2]) = device.samples_per_second;
                    *self.at(WORKER_STATE, &labels) = 1.0;
                    self.at(QUARANTINES, &labels[..1]);
                }
            }
            EventKind::FrameFinished { render_seconds, devices, .. } => {
                *self.at(FRAMES, &[("result", "finished")]) += 1.0;
                *self.at(RENDERING, &[]) += render_seconds;
                devices.iter().for_each(|it| *self.at(SAMPLES, &[("device", &it.device)]) += it.samples as f64);
            }
            EventKind::FrameSkipped { .. } => *self.at(FRAMES, &[("result", "skipped")]) += 1.0,
            EventKind::FrameFailed { .. } => *self.at(FRAMES, &[("result", "failed")]) += 1.0,
            EventKind::Checkpoint { .. } => *self.at(CHECKPOINTS, &[]) += 1.0,
            EventKind::Warning { .. } | EventKind::FrameFlagged { .. } => *self.at(WARNINGS, &[]) += 1.0,
            EventKind::Fault { device, kind, .. } => *self.at(FAULTS, &[("device", device), ("kind", kind)]) += 1.0,
            EventKind::Recovered { device, by, .. } => {
                let by = match by {
                    Recovery::Retry => "retry",
                    Recovery::Context => "context",
                    Recovery::Process => "process",
                };
                *self.at(RECOVERIES, &[("device", device), ("by", by)]) += 1.0;
            }
            EventKind::Quarantined { device, .. } => *self.at(QUARANTINES, &[("device", device)]) += 1.0,
            EventKind::JobFinished {
                status, frames_finished, frames_skipped, frames_failed, frames_flagged, ..
            } => {
                self.forget(&[JOB_ETA, WORKER_RATE, WORKER_STATE, JOB_FRAMES_DONE, JOB_FRAMES_FLAGGED]);
                *self.at(JOB_FRAMES_FLAGGED, job) = *frames_flagged as f64;
                *self.at(RUNNING, &[]) = 0.0;
                *self.at(JOBS, &[("exit_code", &status.exit_code().to_string())]) += 1.0;
                *self.at(JOB_FRAMES_DONE, job) = (frames_finished + frames_skipped + frames_failed) as f64;
                if status.exit_code() == 0 {
                    *self.at(JOB_PROGRESS, job) = 1.0;
                }
            }
            EventKind::FrameStarted { .. } | EventKind::Note { .. } | EventKind::MovieFinished { .. } => {}
        }
    }

    /// A series, which starts at 0.
    fn at(&mut self, family: Family, labels: &[(&str, &str)]) -> &mut f64 {
        let quoted = |value: &str| value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
        let labels: Vec<_> = labels.iter().map(|(name, value)| format!("{name}=\"{}\"", quoted(value))).collect();
        self.series.entry(family).or_default().entry(labels.join(",")).or_default()
    }

    fn forget(&mut self, families: &[Family]) {
        self.series.retain(|family, _| !families.contains(family));
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (Family { name, help }, series) in &self.series {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            writeln!(f, "# HELP tilefarm_{name} {help}\n# TYPE tilefarm_{name} {kind}")?;
            for (labels, value) in series {
                let labels = if labels.is_empty() { String::new() } else { format!("{{{labels}}}") };
                writeln!(f, "tilefarm_{name}{labels} {value}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_run_on_from_job_to_job_and_gauges_are_of_the_last() {
        let mut metrics = Metrics::default();
        for name in ["first", "a \"b\" \\ \n"] {
            for line in include_str!("../../tests/samples/v1-resumed.jsonl").lines() {
                metrics.record(&Event { job: name.into(), ..serde_json::from_str(line).unwrap() });
            }
        }
        let text = metrics.to_string();
        for line in [
            r#"tilefarm_faults_total{device="cuda:0",kind="trap"} 2"#,
            r#"tilefarm_samples_total{device="cuda:0"} 1200"#,
            r#"tilefarm_jobs_total{exit_code="1"} 2"#,
            r#"tilefarm_job_frames{render_job="a \"b\" \\ \n"} 2"#,
            "tilefarm_running 0",
        ] {
            assert!(text.lines().any(|found| found == line), "no {line} in:\n{text}");
        }
        assert!(!text.contains("first"));
    }
}
