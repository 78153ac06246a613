//! `queue forget`: taking jobs that have ended off the list. Their frames stay.

use std::fs;

use super::orders::Record;
use super::store::{Spool, is_number, refusal, unwritable};
use super::ticket::State;
use crate::node::Failure;
use crate::storage::{self, Context};

impl Spool {
    /// Gives what came of each.
    pub fn forget(&self, ids: &[String]) -> Result<Vec<Result<(), Failure>>, Failure> {
        let _turn = ids.iter().any(|id| self.known_or_damaged(id).is_ok()).then(|| self.wait_for_turn()).transpose()?;
        Ok(ids.iter().map(|id| self.forget_one(id)).collect())
    }

    /// The ids of the jobs that are done, and have no flagged frame for somebody to look at.
    pub fn done_and_unflagged(&self) -> Result<Vec<String>, Failure> {
        let done =
            self.list()?.into_iter().filter(|it| it.ticket.state == State::Done && it.ticket.frames_flagged == 0);
        Ok(done.map(|entry| entry.id).collect())
    }

    /// No later job gets a number up to this, since a script may still know the forgotten one by it.
    pub(super) fn highest_forgotten(&self) -> u64 {
        Record::read(&self.tickets().join(".forgotten")).unwrap_or(0)
    }

    fn forget_one(&self, id: &str) -> Result<(), Failure> {
        self.known_or_damaged(id)?;
        let in_line = || refusal(format!("job {id} is still in line or running; cancel it first, and let it stop"));
        let (_lease, _) = self.claim(id)?.filter(|(_, ticket)| !ticket.state.is_pending()).ok_or_else(in_line)?;
        if !is_number(id) {
            // Without its ticket it would be taken for a new job.
            self.put_away(id).map_err(unwritable)?;
        } else if let Some(number) = id.parse::<u64>().ok().filter(|&number| number > self.highest_forgotten()) {
            Record::write(&self.tickets().join(".forgotten"), number)?;
        }
        [self.file(id, "json"), self.log(id)].iter().try_for_each(|path| storage::remove(path)).map_err(unwritable)?;
        self.forget_orders(id)
    }

    fn put_away(&self, name: &str) -> storage::Result<()> {
        let (manifest, folder) = (self.folder.join(name), self.folder.join("forgotten"));
        storage::make_folder(&folder).context("make", &folder)?;
        storage::share(&folder);
        let place = folder.join(name);
        place.symlink_metadata().ok().map(|_| storage::move_aside(&place)).transpose()?;
        fs::rename(&manifest, &place).context("move", &manifest)
    }
}
