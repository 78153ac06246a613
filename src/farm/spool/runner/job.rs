//! One job in a runner's hands: rendering it, telling of it, and recording how it ended.

use std::ffi::OsString;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::hook::{self, HookResult};
use super::log::Log;
use super::readiness::{self, Beginnings};
use super::{Policy, Runner, STOP_POLL, Session, must_stop};
use crate::farm::spool::store::unwritable;
use crate::farm::spool::ticket::{State, Ticket, now};
use crate::job::Overrides;
use crate::node::{self, Event, EventKind, Failure, Node, Outcome, Pending, Status, Stop, Work};
use crate::storage::Lease;

impl Runner<'_> {
    /// Runs a job, or fails it if there is a `refusal`, and records how it ended.
    pub(super) fn run_job(
        &mut self,
        id: &str,
        mut ticket: Ticket,
        refusal: Option<Failure>,
        beginnings: &Beginnings,
        lease: &Lease,
        session: &mut Session,
    ) -> Result<(), Failure> {
        let log = Log::open(&self.spool.log(id)).map_err(unwritable)?;
        let is_refused = refusal.is_some();
        ticket.state = State::Running;
        self.spool.save(id, &ticket)?;
        let holder = Lease::tenant(&self.spool.file(id, "lock")).map(|tenant| tenant.holder);
        log.write(&format!("taken by {}", holder.unwrap_or_default()));

        let job = refusal.map_or_else(|| ticket.work(&self.overrides), Err);
        let (outcome, was_held) = match &job {
            Ok(work) => self.render(id, work, &mut ticket, &log, lease, session)?,
            Err(failure) => {
                self.report(&Event::refusal(&ticket.job.display().to_string(), failure), &log);
                (Outcome::of(failure), false)
            }
        };
        if lease.is_lost() {
            self.leave_alone(id, "another runner has taken it over, since this one was silent for too long", session);
            return Ok(());
        }
        let mut status = outcome.status;
        let mut settled =
            Ticket { frames_flagged: outcome.frames_flagged, flagged: outcome.flagged.clone(), ..ticket.clone() };
        let (Policy { retries, retry_delay, .. }, why) = (&self.policy, outcome.message.clone().unwrap_or_default());
        let may_be_sound = status == Status::BadInput && !is_refused;
        let half_read = beginnings.continued().filter(|_| status == Status::Done);
        if may_be_sound && self.fails_only_with_our_overrides(&ticket) {
            (settled.state, settled.message) =
                (State::Waiting, Some(format!("a runner's flags do not suit it: {why}")));
            session.unsuited.insert((id.into(), ticket.stamp));
            session.statuses.push(status);
        } else if may_be_sound && !readiness::has_bad_manifest(&ticket, &self.overrides) {
            settled.wait_for_files(why, *retries, *retry_delay, now());
        } else if let Some(file) = half_read {
            let why = format!("{} was only half copied when it was read", file.display());
            log.write(&why);
            if !settled.try_again_for_free(&why, Duration::ZERO, now()) {
                status = Status::BadInput;
                settled.settle(status, Some(why), *retries, *retry_delay, now());
            }
        } else {
            settled.settle(status, outcome.message.clone(), *retries, *retry_delay, now());
        }
        if self.spool.is_cancelled(id, &ticket) {
            settled.cancel();
        }
        if settled.state == State::Done && self.policy.on_finish.is_some() {
            self.spool.save(id, &Ticket { is_rendered: true, ..ticket.clone() })?;
        }
        // The hook runs before the ticket is saved, so that if the runner dies here, the next one runs it.
        if matches!(settled.state, State::Done | State::Failed)
            && !self.run_hook(id, &settled, job.ok(), &outcome, &log)
        {
            (settled, status) = (Ticket { state: State::Waiting, ..ticket }, Status::Interrupted);
        }
        match (settled.state, status) {
            (State::Waiting, Status::Interrupted) if was_held => settled.message = None,
            (State::Waiting, Status::Interrupted) if !self.must_stop() => {
                // Another run holds its last frames.
                settled.not_before = Some(now() + self.policy.retry_delay.as_secs().max(1));
                session.left_alone.insert(id.into());
                session.statuses.extend((!self.policy.watch).then_some(status));
            }
            (State::Failed, _) | (State::Waiting, Status::NoDevice) => session.statuses.push(status),
            _ => {}
        }
        let has_drop = session.listed.is_some_and(|(_, changed)| changed != self.last_drop());
        if !settled.state.is_pending() && (has_drop || session.is_listing_old()) {
            // What came meanwhile is in line with this job only until now. A fault here will be met again.
            let _ = self.list(session);
            session.listed = None;
        }
        if lease.is_lost() {
            return Ok(());
        }
        self.spool.save(id, &settled)?;
        let state = if was_held && settled.state == State::Waiting { State::Held } else { settled.state };
        log.write(&format!("the job is now {}", state.name()));
        self.spool.bring_up_to_date(id).map(drop)
    }

    /// Whether a job that was refused is sound without this runner's overrides, and still not with them. One slip in a
    /// crontab must not fail every job in the spool.
    fn fails_only_with_our_overrides(&self, ticket: &Ticket) -> bool {
        let loads = |job: Pending| (job.load)().and_then(|job| node::keys(&job)).is_ok();
        let is_sound = |overrides| ticket.work(overrides).is_ok_and(|work| work.pending().into_iter().any(loads));
        let none = Overrides::default();
        !self.overrides.values.is_empty() && is_sound(&none) && !is_sound(&self.overrides)
    }

    /// With whether a hold stopped it.
    fn render(
        &mut self,
        id: &str,
        work: &Work,
        ticket: &mut Ticket,
        log: &Log,
        lease: &Lease,
        session: &mut Session,
    ) -> Result<(Outcome, bool), Failure> {
        let mut node = session.node.take().map_or_else(|| Node::start(self.options.clone(), Stop::default()), Ok)?;
        let (halt, held) = (Stop::default(), Stop::default());
        node.set_override_arguments(ticket.overrides(&self.overrides).words());
        let Runner { spool, policy, stop, on_event, describe, .. } = self;
        let taken = &ticket.clone();
        let (running, ended) = mpsc::channel::<()>();
        let outcome = std::thread::scope(|scope| {
            let (spool, policy, stop, halt, held) = (&**spool, &*policy, &*stop, &halt, &held);
            scope.spawn(move || {
                while ended.recv_timeout(STOP_POLL) == Err(RecvTimeoutError::Timeout) {
                    spool.is_held(id).then(|| held.request());
                    if held.requested() || must_stop(stop, policy) || spool.is_cancelled(id, taken) || lease.is_lost() {
                        halt.request();
                    }
                }
            });
            let _running = running;
            node.run_work(work, halt, &mut |event| {
                if matches!(event.kind, EventKind::Checkpoint { .. } | EventKind::FrameFinished { .. })
                    && ticket.note_progress()
                    && !lease.is_lost()
                {
                    // If this is lost, the save at the job's end carries it, or reports the fault.
                    let _ = spool.save(id, ticket);
                }
                describe(event).inspect(|line| log.write(line));
                on_event(event);
            })
        });
        session.node = Some(node);
        Ok((outcome, held.requested()))
    }

    fn report(&mut self, event: &Event, log: &Log) {
        (self.describe)(event).inspect(|line| log.write(line));
        (self.on_event)(event);
    }

    /// Runs `--on-finish`. False if the runner had to stop first.
    fn run_hook(&mut self, id: &str, ticket: &Ticket, work: Option<Work>, outcome: &Outcome, log: &Log) -> bool {
        let Some(command) = &self.policy.on_finish else { return true };
        let number = |number: u64| OsString::from(number.to_string());
        let first_output = work.as_ref().and_then(Work::job).map(|job| &job.outputs[0]);
        let facts = vec![
            ("TILEFARM_SPOOL", self.spool.folder.clone().into()),
            ("TILEFARM_JOB_ID", id.into()),
            ("TILEFARM_JOB", ticket.job.clone().into()),
            ("TILEFARM_RESULT", ticket.state.name().into()),
            ("TILEFARM_EXIT_CODE", number(outcome.status.exit_code().into())),
            ("TILEFARM_MESSAGE", outcome.message.as_deref().unwrap_or_default().replace('\0', " ").into()),
            ("TILEFARM_FRAMES_DONE", number(outcome.frames_finished + outcome.frames_skipped)),
            ("TILEFARM_FRAMES_FAILED", number(outcome.frames_failed)),
            ("TILEFARM_FRAMES_FLAGGED", number(outcome.frames_flagged)),
            ("TILEFARM_FLAGS", outcome.flagged.iter().map(|it| &*it.flag).collect::<Vec<_>>().join(" ").into()),
            ("TILEFARM_OUTPUT", first_output.map(|output| output.pattern()).unwrap_or_default().into()),
            ("TILEFARM_LOG", self.spool.log(id).into()),
        ];
        match hook::run(command, facts, log, || self.must_stop()) {
            HookResult::Succeeded => {}
            HookResult::CutShort => return false,
            HookResult::Failed(why) => {
                let message = format!("the --on-finish command failed: {why}; see {}", self.spool.log(id).display());
                self.report(&Event::now(&ticket.job.display().to_string(), EventKind::Warning { message }), log);
            }
        }
        true
    }
}
