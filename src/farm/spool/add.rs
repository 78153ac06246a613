//! `queue add` and `queue retry`: the ways into the line. They take turns, so that each sees what the last one did.

use std::collections::HashMap;

use super::clash::{self, Contender};
use super::store::{Entry, Spool, refusal, unwritable};
use super::ticket::{State, Ticket};
use crate::job::Overrides;
use crate::node::Failure;
use crate::storage::Lease;

impl Spool {
    /// Gives each ticket's id, and whether it is new: the same job is not queued twice. If one of them would write
    /// another queued job's files, none is added.
    pub fn add(&self, tickets: &[Ticket]) -> Result<Vec<(String, bool)>, Failure> {
        let _turn = self.wait_for_turn()?;
        let entries = self.list()?;
        let line = clash::in_line(&entries);
        let joining: Vec<_> = tickets.iter().map(|ticket| ("", ticket)).collect();
        if let Some((_, clash)) = clash::on_joining(&line, &joining).pop_first() {
            return Err(refusal(clash.message));
        }
        let mut waiting: HashMap<_, Vec<Contender>> = HashMap::new();
        for &(id, ticket) in line.iter().filter(|(_, ticket)| matches!(ticket.state, State::Waiting | State::Held)) {
            waiting.entry(&ticket.job).or_default().push((id, ticket));
        }
        let mut last: u64 =
            entries.iter().filter_map(|entry| entry.id.parse().ok()).fold(self.highest_forgotten(), u64::max);
        let add = |ticket: &Ticket| {
            match waiting.get(&ticket.job).into_iter().flatten().find(|(_, other)| other.is_same_work(ticket)) {
                Some((twin, _)) => Ok((twin.to_string(), false)),
                None => {
                    last += 1;
                    // A job whose ticket was removed by hand may have had this number.
                    self.forget_orders(&last.to_string())?;
                    self.save(&last.to_string(), ticket).map(|()| (last.to_string(), true))
                }
            }
        };
        tickets.iter().map(add).collect()
    }

    /// Puts jobs that have ended back in line, with their retries unused. Gives what came of each.
    pub fn retry(&self, ids: &[String]) -> Result<Vec<Result<(), Failure>>, Failure> {
        let known: Vec<_> = ids.iter().map(|id| self.known(id)).collect();
        if known.iter().all(Result::is_err) {
            return Ok(known.into_iter().map(|it| it.map(drop)).collect());
        }
        let _turn = self.wait_for_turn()?;
        let entries = self.list()?;
        let places: Vec<_> = (0..ids.len()).filter(|&place| known[place].is_ok()).collect();
        let joining = ids.iter().zip(&known).filter_map(|(id, ticket)| Some((id.as_str(), ticket.as_ref().ok()?)));
        let clashes = clash::on_joining(&clash::in_line(&entries), &joining.collect::<Vec<_>>());
        let mut clashes: HashMap<_, _> = clashes.into_iter().map(|(index, clash)| (places[index], clash)).collect();
        let retry = |(place, id): (usize, &String)| {
            known[place].as_ref().map_err(Failure::clone)?;
            clashes.remove(&place).map_or(Ok(()), |clash| Err(refusal(clash.message)))?;
            let (_lease, mut ticket) = self.claim(id)?.ok_or_else(|| refusal(format!("job {id} is still running")))?;
            ticket.renew();
            self.save(id, &ticket)
        };
        Ok(ids.iter().enumerate().map(retry).collect())
    }

    /// The ids of the jobs that have failed. One that failed because another job has its files gives a refusal, since
    /// only somebody who names it can mean to replace that job's frames.
    pub fn failed(&self) -> Result<Vec<Result<String, Failure>>, Failure> {
        let failed = self.list()?.into_iter().filter(|entry| entry.ticket.state == State::Failed);
        let id = |Entry { id, ticket, .. }| match clash::with_rival(self, &id, &ticket, &Overrides::default()) {
            Some(clash) => Err(refusal(format!("{clash}, or retry job {id} by its id to replace what is there"))),
            None => Ok(id),
        };
        Ok(failed.map(id).collect())
    }

    pub(super) fn wait_for_turn(&self) -> Result<Lease, Failure> {
        self.prepare()?;
        loop {
            match Lease::try_acquire(&self.tickets().join(".numbering")).map_err(unwritable)? {
                Some(lease) => return Ok(lease),
                None => std::thread::sleep(std::time::Duration::from_millis(10)),
            }
        }
    }
}
