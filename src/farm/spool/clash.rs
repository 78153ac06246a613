//! Keeping two jobs in a spool from writing the same files, of which only the later job's would be left.
//!
//! One manifest may be queued twice, as with more samples the second time.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::inbox::FileVersion;
use super::store::{Entry, Spool, refusal};
use super::ticket::Ticket;
use crate::job::{self, Job, Overrides};
use crate::node::Failure;

/// For `queue add`.
pub fn refuse_new(new: &[Ticket], pending: &[&Entry]) -> Result<(), Failure> {
    let manifests: BTreeSet<_> = new.iter().map(|ticket| &ticket.job).collect();
    let others = pending.iter().map(|entry| &entry.ticket).filter(|other| !manifests.contains(&other.job));
    match clashes(&new.iter().chain(others).collect::<Vec<_>>(), &Overrides::default()).pop_first() {
        Some((place, message)) if place < new.len() => Err(refusal(message)),
        _ => Ok(()),
    }
}

/// For a runner with an `--output` of its own, which every job gets.
pub fn refuse_shared_output(spool: &Spool, overrides: &Overrides) -> Result<(), Failure> {
    if !overrides.sets("output") {
        return Ok(());
    }
    let entries = spool.line()?;
    let tickets = one_for_each_manifest(entries.iter().map(|entry| &entry.ticket));
    clashes(&tickets, overrides).pop_first().map_or(Ok(()), |(_, message)| Err(refusal(format!("--output: {message}"))))
}

/// The dropped manifests that are known to clash with nothing. They skip `queue add`, so a runner checks them.
#[derive(Default)]
pub struct ClashFree(HashSet<(PathBuf, FileVersion)>);

impl ClashFree {
    /// Why a job must not run, if it would write the files of another that is pending.
    /// It remembers every pending job that has no clash, so that the next call need not load them again.
    pub fn check(&mut self, spool: &Spool, ticket: &Ticket) -> Result<Option<Failure>, Failure> {
        let version = |ticket: &Ticket| Some((ticket.job.clone(), ticket.stamp?));
        if version(ticket).is_none_or(|version| self.0.contains(&version)) {
            return Ok(None);
        }
        let entries = spool.list()?;
        let pending = entries.iter().map(|entry| &entry.ticket).filter(|other| other.state.is_pending());
        let tickets = one_for_each_manifest([ticket].into_iter().chain(pending));
        let mut found = clashes(&tickets, &Overrides::default());
        let sound = tickets.iter().enumerate().filter(|(place, _)| !found.contains_key(place));
        self.0 = sound.filter_map(|(_, ticket)| version(ticket)).collect();
        Ok(found.remove(&0).map(refusal))
    }
}

fn one_for_each_manifest<'a>(tickets: impl Iterator<Item = &'a Ticket>) -> Vec<&'a Ticket> {
    let mut seen = HashSet::new();
    tickets.filter(|ticket| seen.insert(&ticket.job)).collect()
}

/// Why each ticket clashes, by its index. A job that does not load clashes with none.
fn clashes(tickets: &[&Ticket], overrides: &Overrides) -> BTreeMap<usize, String> {
    let load = |(place, ticket): (usize, &&Ticket)| Some((place, ticket.load(overrides).ok()?));
    let (places, jobs): (Vec<usize>, Vec<Job>) = tickets.par_iter().enumerate().filter_map(load).unzip();
    let found = job::clashes(&jobs.iter().collect::<Vec<_>>());
    found.into_iter().map(|(index, message)| (places[index], message)).collect()
}
