//! `queue add`: gives new jobs their numbers, and saves their tickets.

use super::clash;
use super::store::{Spool, unwritable};
use super::ticket::{State, Ticket};
use crate::node::Failure;
use crate::storage::Lock;

impl Spool {
    /// Gives each ticket's id, and whether it is new: the same job is not queued twice. If one of them would write
    /// another queued job's files, none is added.
    pub fn add(&self, tickets: &[Ticket]) -> Result<Vec<(String, bool)>, Failure> {
        self.prepare()?;
        let _numbering = loop {
            match Lock::try_acquire(&self.tickets().join(".numbering")).map_err(unwritable)? {
                Some(lock) => break lock,
                None => std::thread::sleep(std::time::Duration::from_millis(10)),
            }
        };
        let entries = self.list()?;
        let pending: Vec<_> = entries.iter().filter(|entry| entry.ticket.state.is_pending()).collect();
        clash::refuse_new(tickets, &pending)?;
        let mut last: u64 = entries.iter().filter_map(|entry| entry.id.parse().ok()).max().unwrap_or(0);
        let waiting = pending.iter().filter(|entry| entry.ticket.state == State::Waiting);
        let add = |ticket: &Ticket| match waiting.clone().find(|entry| entry.ticket.is_same_work(ticket)) {
            Some(twin) => Ok((twin.id.clone(), false)),
            None => {
                last += 1;
                self.save(&last.to_string(), ticket).map(|()| (last.to_string(), true))
            }
        };
        tickets.iter().map(add).collect()
    }
}
