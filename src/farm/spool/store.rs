//! A spool's files: reading, saving and claiming its tickets.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::inbox::{self, FileVersion};
use super::ticket::{State, Ticket};
use crate::node::{Failure, Status};
use crate::storage::{self, Context, Holder, Lease};

pub struct Spool {
    pub(super) folder: PathBuf,
}

/// A job, as it stands now.
#[derive(Clone, Debug)]
pub struct Entry {
    /// A number for a job that was added, and the file's name for one that was dropped in.
    pub id: String,
    /// Its state is `Running` only while there is a holder.
    pub ticket: Ticket,
    pub holder: Option<Holder>,
    /// The holder's last heartbeat, if nothing else shows that it lives.
    pub(super) unconfirmed: Option<SystemTime>,
}

pub(super) fn unwritable(error: storage::Error) -> Failure {
    Failure::new(Status::CannotWrite, error)
}

pub(super) fn refusal(message: String) -> Failure {
    Failure::new(Status::BadInput, message)
}

impl Spool {
    pub fn open(folder: &Path) -> Result<Spool, Failure> {
        match fs::read_dir(folder).and_then(|_| std::path::absolute(folder)) {
            Ok(folder) => Ok(Spool { folder }),
            Err(error) => Err(refusal(format!(
                "cannot open the spool {}: {error}; a spool is a folder, which `mkdir` or `queue add` makes",
                folder.display()
            ))),
        }
    }

    pub fn create(folder: &Path) -> Result<Spool, Failure> {
        // `queue add shot.yaml`, with the spool forgotten, is a wrong argument and no fault of the disk's.
        if !folder.is_file() {
            storage::make_folder(folder).context("make", folder).map_err(unwritable)?;
        }
        Spool::open(folder)
    }

    /// Makes the spool's own folders, for everybody who may write in the spool.
    pub(super) fn prepare(&self) -> Result<(), Failure> {
        for folder in [self.tickets(), self.folder.join("logs")] {
            storage::make_folder(&folder).context("make", &folder).map_err(unwritable)?;
            storage::share(&folder);
        }
        Ok(())
    }

    /// Whether a runner or a `queue` command has ever written here. If not, it may be any folder of manifests.
    pub fn is_used(&self) -> bool {
        self.tickets().is_dir()
    }

    pub fn log(&self, id: &str) -> PathBuf {
        self.folder.join("logs").join(format!("{id}.log"))
    }

    pub(super) fn tickets(&self) -> PathBuf {
        self.folder.join("tickets")
    }

    pub(super) fn file(&self, id: &str, extension: &str) -> PathBuf {
        self.tickets().join(format!("{id}.{extension}"))
    }

    /// Every job, oldest first. It writes nothing.
    pub fn list(&self) -> Result<Vec<Entry>, Failure> {
        let tickets = storage::list(&self.tickets()).map_err(unwritable)?;
        let dropped = storage::list(&self.folder).map_err(unwritable)?;
        let added = tickets.iter().filter_map(|name| name.strip_suffix(".json")).filter(|id| is_number(id));
        let ids: Vec<_> = added.chain(dropped.iter().map(String::as_str).filter(|name| inbox::is_drop(name))).collect();
        let mut entries: Vec<_> = ids.par_iter().filter_map(|id| self.entry(id)).collect();
        entries.sort_by(|one, other| one.age().cmp(&other.age()));
        Ok(entries)
    }

    /// The jobs that wait, in the order in which runners take them.
    pub fn line(&self) -> Result<Vec<Entry>, Failure> {
        let mut entries = self.list()?;
        entries.retain(|entry| entry.ticket.state == State::Waiting);
        entries.sort_by_key(|entry| entry.ticket.rank());
        Ok(entries)
    }

    pub(super) fn entry(&self, id: &str) -> Option<Entry> {
        let mut ticket = self.ticket(id)?;
        let tenant = (ticket.state == State::Running).then(|| Lease::tenant(&self.file(id, "lock"))).flatten();
        if ticket.state == State::Running && tenant.is_none() {
            // The runner may have finished since the first look.
            ticket = self.ticket(id)?;
            ticket.recover();
        }
        if ticket.state != State::Done && self.is_cancelled(id, &ticket) {
            ticket.cancel();
        }
        if ticket.state == State::Waiting && self.is_held(id) {
            ticket.state = State::Held;
        }
        let unconfirmed = tenant.as_ref().and_then(|tenant| tenant.unconfirmed);
        Some(Entry { id: id.into(), ticket, holder: tenant.map(|tenant| tenant.holder), unconfirmed })
    }

    pub(super) fn stored(&self, id: &str) -> Option<Ticket> {
        let path = self.file(id, "json");
        let read = match fs::read(&path) {
            Ok(bytes) => Ticket::parse(&bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => Err(error.to_string()),
        };
        Some(read.unwrap_or_else(|why| Ticket::damaged(&path, &why)))
    }

    /// With the priority that it was last given.
    pub(super) fn ticket(&self, id: &str) -> Option<Ticket> {
        let ticket = self.on_file(id)?;
        Some(Ticket { priority: self.given_priority(id).unwrap_or(ticket.priority), ..ticket })
    }

    /// A manifest that is new or has changed gets a fresh ticket, which is not yet saved.
    fn on_file(&self, id: &str) -> Option<Ticket> {
        let stored = self.stored(id);
        if is_number(id) {
            return stored;
        }
        let manifest = self.folder.join(id);
        let stamp = FileVersion::of(&manifest).filter(|_| inbox::is_drop(id))?;
        // Each machine may mount the spool somewhere else. A link leads to the folder that its paths start from.
        let job = if manifest.is_symlink() { manifest.canonicalize().ok()? } else { manifest };
        let is_current = |ticket: &Ticket| ticket.stamp == Some(stamp) || ticket.state == State::Damaged;
        Some(match stored {
            Some(ticket) if is_current(&ticket) => Ticket { job, ..ticket },
            Some(Ticket { state: State::Running, .. }) => {
                Ticket { state: State::Running, ..Ticket::dropped(job, stamp) }
            }
            // The rest of a copy does not make it a later job.
            Some(Ticket { state: State::Waiting, rival, .. }) => Ticket { rival, ..Ticket::dropped(job, stamp) },
            _ => Ticket::dropped(job, stamp),
        })
    }

    pub(super) fn save(&self, id: &str, ticket: &Ticket) -> Result<(), Failure> {
        let text = serde_json::to_string_pretty(ticket)
            .map_err(|error| refusal(format!("{}: cannot be spooled: {error}", ticket.job.display())))?;
        storage::write(&self.file(id, "json"), &[text.as_str(), "\n"]).map_err(unwritable)
    }

    /// The job's lease and its ticket, unless a runner has it or it is gone.
    pub(super) fn claim(&self, id: &str) -> Result<Option<(Lease, Ticket)>, Failure> {
        let Some(lease) = Lease::try_acquire(&self.file(id, "lock")).map_err(unwritable)? else { return Ok(None) };
        Ok(self.bring_up_to_date(id)?.map(|ticket| (lease, ticket)))
    }

    /// Saves what has befallen a job whose lease is held and which is not being run: a death, or a cancel.
    pub(super) fn bring_up_to_date(&self, id: &str) -> Result<Option<Ticket>, Failure> {
        let Some(mut ticket) = self.ticket(id) else { return Ok(None) };
        let (on_file, has_request) = (ticket.state, self.file(id, "cancel").exists());
        ticket.recover();
        if has_request && self.is_cancelled(id, &ticket) {
            ticket.cancel();
        }
        if ticket.state != on_file {
            self.save(id, &ticket)?;
        }
        if has_request {
            self.forget_cancel(id)?;
        }
        if matches!(ticket.state, State::Done | State::Failed | State::Cancelled) {
            self.lift_hold(id)?;
        }
        Ok(Some(ticket))
    }

    pub(super) fn is_cancelled(&self, id: &str, ticket: &Ticket) -> bool {
        let path = self.file(id, "cancel");
        match fs::read_to_string(&path) {
            Ok(names) if !names.is_empty() => names.lines().any(|name| name == ticket.run_name()),
            // Release 0.1.0 names no run, and another user's file may be closed to us.
            _ => path.metadata().is_ok_and(|file| u64::try_from(file.mtime()).is_ok_and(|time| time >= ticket.added)),
        }
    }

    pub(super) fn forget_cancel(&self, id: &str) -> Result<(), Failure> {
        storage::remove(&self.file(id, "cancel")).map_err(unwritable)
    }

    pub fn known(&self, id: &str) -> Result<Ticket, Failure> {
        match self.known_or_damaged(id)? {
            Ticket { state: State::Damaged, message, .. } => Err(refusal(message.unwrap_or_default())),
            ticket => Ok(ticket),
        }
    }

    pub(super) fn known_or_damaged(&self, id: &str) -> Result<Ticket, Failure> {
        let ticket = Some(id).filter(|id| !id.contains('/')).and_then(|id| self.ticket(id));
        ticket
            .ok_or_else(|| refusal(format!("{} has no job `{id}`; `queue list` shows the ids", self.folder.display())))
    }
}

impl Entry {
    pub(super) fn age(&self) -> (u64, usize, &str) {
        (self.ticket.added, if is_number(&self.id) { self.id.len() } else { usize::MAX }, &self.id)
    }
}

pub(super) fn is_number(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_digit())
}
