//! `queue hold`, `release` and `priority`. Only the holder of a job's lock may change its ticket, so each order is a
//! file of its own. That also lets it outlast an edit to a dropped manifest.

use std::io::ErrorKind::NotFound;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::inbox;
use super::store::{Spool, refusal, unwritable};
use super::ticket::State;
use crate::node::Failure;
use crate::storage;

/// The content of a small file beside the tickets.
#[derive(Serialize, Deserialize)]
pub(super) struct Record<T> {
    version: u32,
    pub value: T,
}

impl<T: Serialize + for<'a> Deserialize<'a>> Record<T> {
    const VERSION: u32 = 1;

    pub fn write(path: &Path, value: T) -> Result<(), Failure> {
        let text = serde_json::to_string(&Record { version: Self::VERSION, value }).expect("it is plain data");
        storage::write(path, &[text.as_str(), "\n"]).map_err(unwritable)
    }

    /// `None` if there is none that this release can read.
    pub fn read(path: &Path) -> Option<T> {
        let record: Self = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        (record.version == Self::VERSION).then_some(record.value)
    }
}

impl Spool {
    /// A job that is running saves and stops within a few seconds. It keeps its place in line.
    pub fn hold(&self, id: &str) -> Result<(), Failure> {
        self.refuse_ended(id)?;
        self.prepare()?;
        Record::write(&self.file(id, "hold"), true)
    }

    pub fn release(&self, id: &str) -> Result<(), Failure> {
        self.refuse_ended(id)?;
        self.lift_hold(id)
    }

    /// It does not stop a job that is running, whichever of the two is the more urgent.
    pub fn set_priority(&self, id: &str, priority: i32) -> Result<(), Failure> {
        self.known(id)?;
        self.prepare()?;
        Record::write(&self.file(id, "priority"), priority)
    }

    pub(super) fn is_held(&self, id: &str) -> bool {
        self.file(id, "hold").exists()
    }

    pub(super) fn lift_hold(&self, id: &str) -> Result<(), Failure> {
        storage::remove(&self.file(id, "hold")).map_err(unwritable)
    }

    pub(super) fn given_priority(&self, id: &str) -> Option<i32> {
        Record::read(&self.file(id, "priority"))
    }

    /// Every order that was given for this id.
    pub(super) fn forget_orders(&self, id: &str) -> Result<(), Failure> {
        let remove = |kind| storage::remove(&self.file(id, kind)).map_err(unwritable);
        ["cancel", "hold", "priority"].into_iter().try_for_each(remove)
    }

    /// Those of dropped manifests that have been removed, which must not reach a later one of the same name. A new
    /// order stays, since NFS may not show its manifest yet.
    pub(super) fn sweep_orders(&self) {
        const OLD: Duration = Duration::from_secs(120);
        for name in storage::list(&self.tickets()).unwrap_or_default() {
            let Some(id) = name.strip_suffix(".hold").or(name.strip_suffix(".priority")) else { continue };
            let path = self.tickets().join(&name);
            let is_old =
                path.metadata().and_then(|it| it.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > OLD));
            if is_old
                && inbox::is_drop(id)
                && self.folder.join(id).symlink_metadata().is_err_and(|it| it.kind() == NotFound)
            {
                storage::remove(&path).ok();
            }
        }
    }

    fn refuse_ended(&self, id: &str) -> Result<(), Failure> {
        let known = self.known(id)?;
        match self.entry(id).map_or(known.state, |entry| entry.ticket.state) {
            _ if known.is_rendered && known.state == State::Running => {
                Err(refusal(format!("job {id} is done already")))
            }
            state if state.is_pending() => Ok(()),
            state => {
                Err(refusal(format!("job {id} has ended, as {}; `queue retry` puts it back in line", state.name())))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_version_1_opens() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (stored, expected) in [(r#"{"version":1,"value":-5}"#, Some(-5)), (r#"{"version":2,"value":-5}"#, None)] {
            std::fs::write(&file, stored).unwrap();
            assert_eq!(Record::<i32>::read(file.path()), expected);
        }
    }
}
