//! What a running job reports. Serialised, an event is one line of `--progress json` and of the job's log.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::frame::{self, unsigned};
use crate::node::outcome::{Failure, FlaggedFrames, Status};

/// Something that happened in a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// The job's name.
    pub job: String,
    /// Seconds since the Unix epoch.
    pub time: f64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

impl Event {
    pub(crate) fn now(job: &str, kind: EventKind) -> Self {
        let millis = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        Self { job: job.to_owned(), time: millis as f64 / 1e3, kind }
    }

    /// The only event of a job that never reaches a node.
    pub(crate) fn refusal(job: &str, failure: &Failure) -> Self {
        let ended = EventKind::JobFinished {
            status: failure.status,
            frames_finished: 0,
            frames_skipped: 0,
            frames_failed: 0,
            frames_flagged: 0,
            flagged: Vec::new(),
            seconds: 0.0,
            message: Some(failure.message.clone()),
            devices: Vec::new(),
        };
        Self::now(job, ended)
    }
}

/// Counts of samples are pixel samples, unless a field says "a pixel". `device` is spelt as in `--devices`, and
/// `worker` is the worker's index. A `message` is a whole sentence for a person, and names the device and frame.
///
/// `signed_frame` is the frame's number, which JSON calls `frame`. So is `frame`, but for a negative one it is
/// `u32::MAX`. Only a job from [`Job::load_signed`](crate::Job::load_signed) has such frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// The job's first event. `resolution` is that of the part that is rendered, and `samples` is for a pixel.
    #[non_exhaustive]
    JobStarted { frames: u64, resolution: [u32; 2], samples: u32, host: String, pid: u32 },
    /// A frame is open for rendering. `samples` is the most that it is to have, with those resumed.
    #[non_exhaustive]
    FrameStarted {
        #[serde(flatten, skip_serializing, deserialize_with = "frame::read_unsigned")]
        frame: u32,
        #[serde(flatten, with = "frame")]
        signed_frame: i64,
        samples: u64,
        samples_resumed: u64,
    },
    /// A frame needs no work.
    #[non_exhaustive]
    FrameSkipped {
        #[serde(flatten, skip_serializing, deserialize_with = "frame::read_unsigned")]
        frame: u32,
        #[serde(flatten, with = "frame")]
        signed_frame: i64,
        reason: String,
        /// Those of its files that are on disk.
        #[serde(default, serialize_with = "paths_as_text")]
        outputs: Vec<PathBuf>,
        /// As in `FrameFinished`.
        #[serde(default)]
        flags: Vec<String>,
    },
    /// Sent about four times a second, also while nothing advances. It is not kept in the log.
    Progress(Progress),
    /// A frame's sums are safe on disk, `samples` of them.
    #[non_exhaustive]
    Checkpoint {
        #[serde(flatten, skip_serializing, deserialize_with = "frame::read_unsigned")]
        frame: u32,
        #[serde(flatten, with = "frame")]
        signed_frame: i64,
        samples: u64,
        seconds: f64,
    },
    /// Something that a person should know.
    #[non_exhaustive]
    Warning { message: String },
    /// A choice that was made for the user, or a hint. Nothing is wrong.
    #[non_exhaustive]
    Note { message: String },
    /// A device failed. `kind` is a name that `--inject` takes, `crash` or `other`, and `code` is CUDA's.
    #[non_exhaustive]
    Fault {
        device: String,
        worker: usize,
        kind: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        code: Option<u32>,
        #[serde(flatten, skip_serializing, deserialize_with = "frame::read_optional")]
        frame: Option<u32>,
        #[serde(flatten, with = "frame", skip_serializing_if = "Option::is_none")]
        signed_frame: Option<i64>,
        message: String,
    },
    /// A device renders again, `seconds` after its fault.
    #[non_exhaustive]
    Recovered { device: String, worker: usize, by: Recovery, seconds: f64, message: String },
    /// A device is taken out of service.
    #[non_exhaustive]
    Quarantined {
        device: String,
        worker: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        uuid: Option<String>,
        message: String,
    },
    /// A frame's outputs are on disk. A shard has no outputs.
    #[non_exhaustive]
    FrameFinished {
        #[serde(flatten, skip_serializing, deserialize_with = "frame::read_unsigned")]
        frame: u32,
        #[serde(flatten, with = "frame")]
        signed_frame: i64,
        #[serde(serialize_with = "paths_as_text")]
        outputs: Vec<PathBuf>,
        /// One class of device made it.
        exact: bool,
        samples_rendered: u64,
        samples_resumed: u64,
        /// From the frame's first dispatch to its last sum merged.
        render_seconds: f64,
        /// False if the time limit ended it before it had all its samples.
        complete: bool,
        /// Who rendered `samples_rendered`.
        devices: Vec<DeviceShare>,
        /// Why a person should look at it: `black`, `transparent`, `blown_out`, `dropped_samples`, `unsupported`,
        /// `missing_asset` or `brightness_jump`.
        #[serde(default)]
        flags: Vec<String>,
    },
    /// A frame on disk has a flag that only its neighbours could show. It may be another run's frame.
    #[non_exhaustive]
    FrameFlagged {
        #[serde(rename = "frame")]
        signed_frame: i64,
        flag: String,
        message: String,
    },
    /// A frame cannot be rendered or written. The others go on.
    #[non_exhaustive]
    FrameFailed {
        #[serde(flatten, skip_serializing, deserialize_with = "frame::read_unsigned")]
        frame: u32,
        #[serde(flatten, with = "frame")]
        signed_frame: i64,
        message: String,
    },
    /// The job's movie is on disk, made of this many frames.
    #[non_exhaustive]
    MovieFinished { path: String, frames: u64 },
    /// The job's last event. `message` says why, unless the status is `done`.
    #[non_exhaustive]
    JobFinished {
        status: Status,
        frames_finished: u64,
        frames_skipped: u64,
        frames_failed: u64,
        /// Those that are in `flagged`, each counted once.
        #[serde(default)]
        frames_flagged: u64,
        #[serde(default)]
        flagged: Vec<FlaggedFrames>,
        seconds: f64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        /// Each worker's work in the whole job.
        #[serde(default)]
        devices: Vec<DeviceUse>,
    },
}

impl EventKind {
    /// Its flags are added on its way to the caller.
    pub(crate) fn skipped(frame: i64, reason: String) -> Self {
        Self::FrameSkipped {
            frame: unsigned(frame),
            signed_frame: frame,
            reason,
            outputs: Vec::new(),
            flags: Vec::new(),
        }
    }

    pub(crate) fn failed(frame: i64, message: String) -> Self {
        Self::FrameFailed { frame: unsigned(frame), signed_frame: frame, message }
    }
}

/// JSON has no way to hold a name that is not UTF-8, and such a name must not cost the event.
fn paths_as_text<S: serde::Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

/// The rung of the recovery ladder that brought a device back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recovery {
    /// The same context.
    Retry,
    /// A new context in the same process.
    Context,
    /// A fresh process.
    Process,
}

/// Where a job stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// Of the whole job, from 0 to 1.
    pub fraction: f64,
    /// Frames that are finished, skipped or failed.
    pub frames_done: u64,
    pub frames_total: u64,
    /// All devices together.
    pub samples_per_second: f64,
    /// For the whole job. `None` until a rate is known.
    pub eta_seconds: Option<f64>,
    /// The frames that are open, oldest first.
    pub frames: Vec<FrameProgress>,
    pub devices: Vec<DeviceProgress>,
}

/// Where an open frame stands. `frame` and `signed_frame` are as in [`EventKind`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrameProgress {
    #[serde(flatten, skip_serializing, deserialize_with = "frame::read_unsigned")]
    pub frame: u32,
    #[serde(flatten, with = "frame")]
    pub signed_frame: i64,
    pub samples_done: u64,
    /// It falls as adaptive sampling finds pixels that need no more.
    pub samples_total: u64,
    pub eta_seconds: Option<f64>,
}

/// What a worker is doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceProgress {
    pub device: String,
    pub worker: usize,
    /// The model, such as "NVIDIA H100".
    pub name: String,
    /// `starting`, `rendering`, `idle`, `recovering`, `waiting`, `standby`, `quarantined` or `unusable`.
    pub state: String,
    pub samples_per_second: f64,
}

/// A worker's part in a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceShare {
    pub device: String,
    pub worker: usize,
    pub samples: u64,
}

/// A worker's part in a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceUse {
    pub device: String,
    pub worker: usize,
    pub name: String,
    pub launches: u64,
    /// All that it rendered, audits too.
    pub samples: u64,
    /// Time inside launches, as the worker measured it.
    pub busy_seconds: f64,
    /// From the start of the job.
    pub first_launch_seconds: Option<f64>,
    pub faults: u64,
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json, to_value};

    use super::*;

    #[test]
    fn json_has_one_frame_with_its_sign_and_rust_reads_both_fields_from_it() {
        for (number, expected) in [(7, 7), (u32::MAX.into(), u32::MAX), (-3, u32::MAX)] {
            let json = json!({"job": "a", "time": 1.5, "event": "frame_failed", "frame": number, "message": "no"});
            let event: Event = from_value(json.clone()).unwrap();
            assert_eq!(
                event.kind,
                EventKind::FrameFailed { frame: expected, signed_frame: number, message: "no".into() }
            );
            assert_eq!(serde_json::to_string(&event).unwrap().matches("\"frame\"").count(), 1);
            assert_eq!(to_value(event).unwrap(), json);
        }
        let mut fault = json!({"event": "fault", "device": "cpu", "worker": 0, "kind": "trap", "message": "no"});
        let read = |json: &Value| from_value::<EventKind>(json.clone()).unwrap();
        assert_eq!(to_value(read(&fault)).unwrap(), fault);
        fault["frame"] = json!(4);
        assert!(matches!(read(&fault), EventKind::Fault { frame: Some(4), signed_frame: Some(4), .. }));
        assert_eq!(to_value(read(&fault)).unwrap(), fault);
    }
}
