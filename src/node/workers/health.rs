//! What a node remembers of its cards between runs, and the site's `--on-quarantine` command.

use std::fmt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::device::Device;
use crate::node::schedule::QUARANTINE;
use crate::storage;
use crate::storage::places::{self, variable};

const STATE_DIR: &str = "TILEFARM_STATE_DIR";

/// A card that is out of service. It is stored as `STATE/quarantine/UUID.json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quarantine {
    version: u32,
    /// Seconds since the Unix epoch.
    since: u64,
    until: u64,
    reason: String,
}

impl Quarantine {
    /// How long it has yet to run. A clock that was set back cannot make it longer than it was meant to be.
    pub fn remaining(&self) -> Duration {
        Duration::from_secs(self.until.saturating_sub(unix_seconds().max(self.since)))
    }
}

impl fmt::Display for Quarantine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "quarantined for {} more minutes, after {}", self.remaining().as_secs().div_ceil(60), self.reason)
    }
}

/// The card's quarantine, unless it has none or that has run out.
pub fn quarantine_of(uuid: &str) -> Option<Quarantine> {
    let record = serde_json::from_slice(&std::fs::read(record_path(uuid)?).ok()?).ok();
    record.filter(|record: &Quarantine| !record.remaining().is_zero())
}

/// Puts a card back in service, for runs that start from now on.
pub fn clear_quarantine(uuid: &str) -> storage::Result<()> {
    record_path(uuid).map_or(Ok(()), |path| storage::remove(&path))
}

/// Keeps later runs off a card. A drill counts only where the state has been given a folder of its own.
pub fn remember(uuid: &str, reason: &str, drill: bool) -> storage::Result<()> {
    let Some(path) = record_path(uuid).filter(|_| !drill || variable(STATE_DIR).is_some()) else { return Ok(()) };
    let since = unix_seconds();
    let record = Quarantine { version: 1, since, until: since + QUARANTINE.as_secs(), reason: reason.into() };
    storage::write(&path, &[serde_json::to_vec(&record).expect("a record is plain data")])
}

/// Runs the site's command and waits for it. The facts are in its environment, so none can be taken for shell code.
pub fn run_hook(command: &str, device: &Device, job: &str, reason: &str) -> Result<(), String> {
    let status = Command::new("/bin/sh")
        .args(["-c", command])
        .env("TILEFARM_DEVICE", &device.label)
        .env("TILEFARM_UUID", device.gpu.as_ref().map_or("", |gpu| &gpu.uuid))
        .env("TILEFARM_REASON", reason)
        .env("TILEFARM_JOB", job)
        .env("TILEFARM_HOST", host())
        .stdin(Stdio::null())
        // Standard output may be a stream of events.
        .stdout(std::io::stderr())
        .status();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("the --on-quarantine command failed ({status})")),
        Err(error) => Err(format!("cannot run the --on-quarantine command: {error}")),
    }
}

/// The lock that a run holds on a card while it uses it.
pub fn claim_path(uuid: &str) -> Option<PathBuf> {
    Some(state_dir()?.join("claims").join(format!("{}.lock", file_name(uuid))))
}

pub fn host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

fn record_path(uuid: &str) -> Option<PathBuf> {
    Some(state_dir()?.join("quarantine").join(format!("{}.json", file_name(uuid))))
}

/// An older driver's MIG names hold slashes.
fn file_name(uuid: &str) -> String {
    uuid.replace('/', "_")
}

fn state_dir() -> Option<PathBuf> {
    variable(STATE_DIR).or_else(places::state)
}

fn unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_version_1_still_opens() {
        let text = r#"{"version":1,"since":99999999000,"until":99999999120,"reason":"launch failed (719)"}"#;
        let record: Quarantine = serde_json::from_str(text).unwrap();
        assert_eq!(record.to_string(), "quarantined for 2 more minutes, after launch failed (719)");
        assert!(Quarantine { since: 0, until: 120, ..record }.remaining().is_zero());
    }
}
