//! What a job's event log adds up to: its runs, the time that each frame took, and each device's work and faults.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::node::{Event, EventKind, Status};

#[derive(Debug, Default)]
pub struct History {
    /// The pixel samples of the frame that was finished last.
    pub latest_frame_samples: Option<u64>,
    /// Oldest first.
    pub runs: Vec<Run>,
    pub frames: BTreeMap<i64, FrameHistory>,
    /// Sorted by host and device.
    pub devices: Vec<DeviceHistory>,
    /// Oldest first.
    pub incidents: Vec<Incident>,
    /// Each once, oldest first.
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

/// Times are seconds since the Unix epoch, by the clock of the run's own host.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Run {
    pub host: String,
    pub pid: u32,
    pub started: f64,
    pub last_event: f64,
    /// `None` while it runs, and if it was killed.
    pub status: Option<Status>,
    pub message: Option<String>,
    /// Pixel samples, up to its last checkpoint or finished frame.
    pub samples: u64,
    /// From opening its first frame to that checkpoint or frame.
    pub seconds: f64,
}

#[derive(Clone, Debug, Default)]
pub struct FrameHistory {
    /// Spent on the samples that it has now, over all runs and shards.
    pub seconds: f64,
    /// Why it failed, unless a run has taken it up again.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct DeviceHistory {
    pub host: String,
    pub device: String,
    /// The model. Empty if no run with it has ended.
    pub name: String,
    /// Pixel samples in finished frames.
    pub samples: u64,
    /// By kind.
    pub faults: BTreeMap<String, u64>,
    pub quarantines: u64,
}

#[derive(Clone, Debug)]
pub struct Incident {
    pub time: f64,
    pub host: String,
    /// `None` for a frame that failed.
    pub device: Option<String>,
    /// Otherwise a device was quarantined, or a frame failed.
    pub is_fault: bool,
    pub message: String,
    /// Seconds until the device rendered again.
    pub recovery: Option<f64>,
}

impl Run {
    /// Pixel samples a second.
    pub fn rate(&self) -> Option<f64> {
        (self.samples > 0 && self.seconds > 0.0).then(|| self.samples as f64 / self.seconds)
    }
}

impl DeviceHistory {
    pub fn fault_count(&self) -> u64 {
        self.faults.values().sum()
    }

    /// One for each host and device, in that order.
    pub fn add_up(parts: Vec<Self>) -> Vec<Self> {
        let mut devices = BTreeMap::new();
        for Self { host, device, name, samples, faults, quarantines } in parts {
            let sum = entry(&mut devices, &host, &device);
            sum.name = name.max(std::mem::take(&mut sum.name));
            sum.samples += samples;
            sum.quarantines += quarantines;
            faults.into_iter().for_each(|(kind, count)| *sum.faults.entry(kind).or_default() += count);
        }
        devices.into_values().collect()
    }
}

impl History {
    pub fn of(logs: &[Vec<Event>]) -> Self {
        // Runs overlap, and a frame's latest event is the one that counts.
        let mut events: Vec<_> =
            logs.iter().enumerate().flat_map(|(run, log)| log.iter().map(move |event| (run, event))).collect();
        events.sort_by(|(_, a), (_, b)| a.time.total_cmp(&b.time));
        let mut reader = Reader { runs: vec![RunReader::default(); logs.len()], ..Reader::default() };
        events.into_iter().for_each(|(run, event)| reader.read(run, event));
        let Reader { mut history, runs, devices, .. } = reader;
        history.runs = runs.into_iter().map(|reading| reading.run).filter(|run| run.started > 0.0).collect();
        history.devices = devices.into_values().collect();
        let mut seen = std::collections::BTreeSet::new();
        history.warnings.retain(|warning| seen.insert(warning.clone()));
        history.notes.retain(|note| seen.insert(note.clone()));
        history
    }

    /// The runs, devices and incidents of two jobs together, in no order.
    pub fn with(mut self, other: Self) -> Self {
        self.runs.extend(other.runs);
        self.incidents.extend(other.incidents);
        self.devices.extend(other.devices);
        Self { devices: DeviceHistory::add_up(self.devices), ..self }
    }

    /// The time that a frame has taken, or 0 if the log does not say.
    pub fn seconds(&self, frame: i64) -> f64 {
        self.frames.get(&frame).map_or(0.0, |frame| frame.seconds)
    }
}

#[derive(Default)]
struct Reader {
    history: History,
    runs: Vec<RunReader>,
    devices: BTreeMap<(String, String), DeviceHistory>,
}

/// A run whose log is being read, with the state that its later events need.
#[derive(Clone, Default)]
struct RunReader {
    run: Run,
    /// The pixel samples of a whole frame.
    frame_samples: u64,
    first_frame_started: Option<f64>,
    open_frames: BTreeMap<i64, OpenFrame>,
    /// For each worker, the index in `incidents` of its latest fault.
    faults: BTreeMap<usize, usize>,
}

/// A frame in progress, as it was at its start or its last checkpoint.
#[derive(Clone, Copy)]
struct OpenFrame {
    time: f64,
    samples: u64,
    /// What its checkpoints have added to the frame's time.
    seconds: f64,
}

impl RunReader {
    fn advance(&mut self, time: f64, samples: u64) {
        self.run.samples += samples;
        self.run.seconds = time - self.first_frame_started.unwrap_or(time);
    }
}

impl Reader {
    fn read(&mut self, run: usize, &Event { time, ref kind, .. }: &Event) {
        let Self { history, runs, devices } = self;
        let reading = &mut runs[run];
        reading.run.last_event = time;
        let host = reading.run.host.clone();
        let incident = |device: Option<&String>, is_fault, message: &String| Incident {
            time,
            host: host.clone(),
            device: device.cloned(),
            is_fault,
            message: message.clone(),
            recovery: None,
        };
        match kind {
            EventKind::JobStarted { host, pid, resolution: [width, height], samples, .. } => {
                reading.run = Run { host: host.clone(), pid: *pid, started: time, last_event: time, ..Run::default() };
                reading.frame_samples = u64::from(*width) * u64::from(*height) * u64::from(*samples);
            }
            &EventKind::FrameStarted { signed_frame: frame, samples, samples_resumed, .. } => {
                let known = history.frames.entry(frame).or_default();
                known.failure = None;
                // Shards start from nothing too, but their times add up.
                if samples_resumed == 0 && samples == reading.frame_samples {
                    known.seconds = 0.0;
                }
                reading.first_frame_started.get_or_insert(time);
                reading.open_frames.insert(frame, OpenFrame { time, samples: samples_resumed, seconds: 0.0 });
            }
            &EventKind::Checkpoint { signed_frame: frame, samples, .. } => {
                let Some(open) = reading.open_frames.get_mut(&frame) else { return };
                let (seconds, new) = (time - open.time, samples.saturating_sub(open.samples));
                *open = OpenFrame { time, samples, seconds: open.seconds + seconds };
                history.frames.entry(frame).or_default().seconds += seconds;
                reading.advance(time, new);
            }
            EventKind::FrameFinished {
                signed_frame: frame,
                samples_rendered,
                samples_resumed,
                render_seconds,
                complete,
                devices: shares,
                ..
            } => {
                if *complete {
                    history.latest_frame_samples = Some(samples_rendered + samples_resumed);
                }
                let open = reading.open_frames.remove(frame);
                let (counted, estimate) = open.map_or((*samples_resumed, 0.0), |open| (open.samples, open.seconds));
                let known = history.frames.entry(*frame).or_default();
                *known = FrameHistory { seconds: (known.seconds - estimate).max(0.0) + render_seconds, failure: None };
                reading.advance(time, (samples_rendered + samples_resumed).saturating_sub(counted));
                shares.iter().for_each(|share| entry(devices, &host, &share.device).samples += share.samples);
            }
            EventKind::FrameFailed { signed_frame: frame, message, .. } => {
                history.frames.entry(*frame).or_default().failure = Some(message.clone());
                history.incidents.push(incident(None, false, message));
            }
            EventKind::Fault { device, worker, kind, message, .. } => {
                *entry(devices, &host, device).faults.entry(kind.clone()).or_default() += 1;
                reading.faults.insert(*worker, history.incidents.len());
                history.incidents.push(incident(Some(device), true, message));
            }
            EventKind::Recovered { worker, seconds, .. } => {
                if let Some(fault) = reading.faults.remove(worker) {
                    history.incidents[fault].recovery = Some(*seconds);
                }
            }
            EventKind::Quarantined { device, message, .. } => {
                entry(devices, &host, device).quarantines += 1;
                history.incidents.push(incident(Some(device), false, message));
            }
            EventKind::Warning { message } | EventKind::FrameFlagged { message, .. } => {
                history.warnings.push(message.clone())
            }
            EventKind::Note { message } => history.notes.push(message.clone()),
            EventKind::JobFinished { status, message, devices: used, .. } => {
                (reading.run.status, reading.run.message) = (Some(*status), message.clone());
                used.iter().for_each(|used| entry(devices, &host, &used.device).name.clone_from(&used.name));
            }
            EventKind::FrameSkipped { .. } | EventKind::Progress(_) | EventKind::MovieFinished { .. } => {}
        }
    }
}

fn entry<'a>(
    devices: &'a mut BTreeMap<(String, String), DeviceHistory>,
    host: &str,
    device: &str,
) -> &'a mut DeviceHistory {
    let new = || DeviceHistory { host: host.into(), device: device.into(), ..DeviceHistory::default() };
    devices.entry((host.into(), device.into())).or_insert_with(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A night on two hosts: one is killed in mid-frame, and the other finishes that frame through a fault.
    fn night() -> History {
        let events = |log: &str| log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let logs =
            [include_str!("../../tests/samples/v1-killed.jsonl"), include_str!("../../tests/samples/v1-resumed.jsonl")];
        History::of(&logs.map(events))
    }

    #[test]
    fn a_frames_time_adds_up_over_the_runs_that_made_it() {
        let seconds: Vec<_> = night().frames.values().map(|frame| frame.seconds).collect();
        assert_eq!(seconds, [4.0 + 5.5, 0.0]);
    }

    #[test]
    fn a_runs_rate_counts_only_the_samples_that_it_rendered() {
        let runs: Vec<_> = night().runs.iter().map(|run| (run.status, run.rate())).collect();
        assert_eq!(runs, [(None, Some(400.0 / 4.0)), (Some(Status::FrameFailed), Some(600.0 / 6.0))]);
    }

    #[test]
    fn faults_and_failures_are_charged_to_their_device_and_frame() {
        let History { devices, incidents, frames, .. } = night();
        assert_eq!((&*devices[0].host, devices[0].samples, devices[0].faults["trap"]), ("b", 600, 1));
        assert_eq!(incidents.iter().map(|it| it.recovery).collect::<Vec<_>>(), [Some(0.25), None]);
        assert_eq!([frames[&1].failure.as_deref(), frames[&2].failure.as_deref()], [None, Some("frame 2 is bad")]);
    }
}
