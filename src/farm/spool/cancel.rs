//! `queue cancel`. Only the holder of a job's lock may change its ticket, so the request is a file of its own.
//!
//! The file names the runs that it is meant for. One that comes too late then does nothing to a later version of the
//! manifest, to a retry, or to another job that is given the same number.

use super::store::{Spool, refusal, unwritable};
use super::ticket::State;
use crate::node::Failure;
use crate::storage;

impl Spool {
    /// A job that is running saves and stops within a few seconds.
    pub fn cancel(&self, id: &str) -> Result<(), Failure> {
        let ticket = self.known(id)?;
        if ticket.state == State::Done || ticket.is_rendered {
            return Err(refusal(format!("job {id} is done already")));
        }
        self.prepare()?;
        // A dropped manifest may have changed since the run in hand began.
        let in_hand = self.stored(id).filter(|stored| stored.state == State::Running && stored.stamp != ticket.stamp);
        let names: Vec<_> = in_hand.iter().chain([&ticket]).map(|run| run.run_name() + "\n").collect();
        storage::write(&self.file(id, "cancel"), &names).map_err(unwritable)?;
        self.claim(id).map(drop)
    }
}
