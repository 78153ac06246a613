//! How a node runs jobs: every setting of `render` that is not a manifest key.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::device::Drills;
pub use crate::film::Shard;

/// Settings of a run. None of them changes a finished frame's pixels, except `skip_bad_samples`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// `--devices`, as typed: `auto`, `auto:N`, `cpu`, `cuda:0` or `cuda:GPU-<uuid>`, comma-separated.
    pub devices: String,
    /// `--threads`. `None` is what the cgroup allows.
    pub threads: Option<usize>,
    /// `--restart`: ignore finished frames and checkpoints.
    pub restart: bool,
    /// `--keep-finished`: leave whole frames alone, even if the scene has changed.
    pub keep_finished: bool,
    /// `--time-limit`, for each frame.
    pub time_limit: Option<Duration>,
    /// `--shard`.
    pub shard: Option<Shard>,
    /// `--device-wait`: how long to wait while no device is usable.
    pub device_wait: Duration,
    /// `--hang-timeout`: how long a worker may give no sign of life.
    pub hang_timeout: Duration,
    /// `--audit`: the share of units that is rendered twice, from 0 to 1.
    pub audit: f64,
    /// `--on-quarantine`: a shell command, run with the facts in its environment.
    pub on_quarantine: Option<String>,
    /// `--skip-bad-samples`: finish a frame without a sample that faults every time.
    pub skip_bad_samples: bool,
    /// `--only-sample`: render this one sample of each frame and write nothing, to repeat a fault.
    pub only_sample: Option<PixelSample>,
    /// `--inject`.
    pub inject: Drills,
    /// `--storage-wait`: how long a failing write is tried again.
    pub storage_wait: Duration,
    /// `--launch-samples`: the most pixel samples that a launch aims for. `None` sizes launches by time alone.
    pub launch_samples: Option<u64>,
}

impl Options {
    /// A shard is only saved, and a lone sample not even that.
    pub(crate) fn writes_frames(&self) -> bool {
        self.shard.is_none() && self.only_sample.is_none()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            devices: "auto".into(),
            threads: None,
            restart: false,
            keep_finished: false,
            time_limit: None,
            shard: None,
            device_wait: Duration::from_secs(120),
            hang_timeout: Duration::from_secs(30),
            audit: 0.01,
            on_quarantine: None,
            skip_bad_samples: false,
            only_sample: None,
            inject: Drills::default(),
            storage_wait: Duration::from_secs(10),
            launch_samples: None,
        }
    }
}

/// One sample of one pixel, counted from 0 at the top left. Written `X:Y:SAMPLE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PixelSample {
    pub x: u32,
    pub y: u32,
    pub sample: u32,
}

impl FromStr for PixelSample {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<u32>, _> = text.split(':').map(|part| part.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y, sample]) if sample < u32::MAX => Ok(Self { x, y, sample }),
            _ => Err("expected X:Y:SAMPLE, such as 640:360:17".into()),
        }
    }
}

impl fmt::Display for PixelSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.x, self.y, self.sample)
    }
}
