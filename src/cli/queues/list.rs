//! `queue list`, as a table or as JSON.

use std::borrow::Cow;

use serde::Serialize;

use crate::cli::exit::CommandResult;
use crate::cli::terminal::{console, wording};
use crate::farm::spool::{Entry, Spool, State};
use crate::job::Override;
use crate::node::{FlaggedFrames, Status};
use crate::storage::Holder;

/// Times are in seconds since the Unix epoch.
#[derive(Serialize)]
struct Listed<'a> {
    id: &'a str,
    state: State,
    job: Cow<'a, str>,
    /// As words of a command line.
    overrides: Vec<String>,
    /// Where their relative paths start.
    relative_to: Option<Cow<'a, str>>,
    priority: i32,
    added: u64,
    ended: Option<u64>,
    not_before: Option<u64>,
    failures: u32,
    message: Option<&'a str>,
    frames_flagged: u64,
    flagged: &'a [FlaggedFrames],
    holder: Option<&'a Holder>,
    log: String,
}

pub fn list(spool: &Spool, json: bool) -> CommandResult {
    let entries = spool.list()?;
    if !spool.is_used() && !entries.is_empty() {
        console::note("note: no runner has used this folder, so its manifests may have been rendered without one");
    }
    if json {
        let listed = entries.iter().map(|Entry { id, ticket, holder, .. }| Listed {
            id,
            state: ticket.state,
            job: ticket.job.to_string_lossy(),
            overrides: ticket.overrides.iter().flat_map(Override::words).collect(),
            relative_to: ticket.overrides.first().map(|it| it.folder.to_string_lossy()),
            priority: ticket.priority,
            added: ticket.added,
            ended: ticket.ended,
            not_before: ticket.not_before,
            failures: ticket.failures,
            message: ticket.message.as_deref(),
            frames_flagged: ticket.frames_flagged,
            flagged: &ticket.flagged,
            holder: holder.as_ref(),
            log: spool.log(id).to_string_lossy().into(),
        });
        console::json(&listed.collect::<Vec<_>>());
    } else {
        console::table(["ID", "STATE", "PRIORITY", "JOB", "NOTE"], entries.into_iter().map(row));
    }
    Ok(Status::Done)
}

fn row(Entry { id, ticket, holder, .. }: Entry) -> [String; 5] {
    let job = wording::queued_job(&ticket);
    let note = match (holder, ticket.message) {
        (Some(holder), _) => holder.to_string(),
        (None, Some(message)) if ticket.not_before.is_some() => format!("will be tried again: {message}"),
        (None, message) => {
            let flagged = wording::flagged(ticket.frames_flagged, &ticket.flagged);
            message.into_iter().chain(flagged).collect::<Vec<_>>().join("; ")
        }
    };
    [id, ticket.state.name().into(), ticket.priority.to_string(), job, note]
}
