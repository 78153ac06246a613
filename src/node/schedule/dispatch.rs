//! Choosing each worker's next launch.
//!
//! Work is handed out on demand, oldest frame first: failed work again, then audits, then fresh work.

use std::sync::Arc;
use std::time::Duration;

use super::audit::Audit;
use super::pace::LAUNCH_SECONDS;
use super::work::{Command, FrameKey, Handling, Launch, Piece, Task, WorkerId, overlap};
use super::worker_state::{InFlight, Phase, WorkerState};
use super::{Frame, Order, Scheduler};
use crate::device::{LAUNCH_BLOCKS, LAUNCH_PIXELS, split_mix};
use crate::film::{TileId, Unit};
use crate::kernel::wavefront::BEST_CAPACITY;
use crate::worker::MAX_IN_FLIGHT;

/// A launch's list of units stays short.
const LAUNCH_TASKS: usize = 4096;
/// A full launch has about this many pieces or more, so that one costly tile cannot make it long.
const LAUNCH_PIECES: u64 = 8;
/// A job's last launch is not cut below this, which fills a GPU.
const TAPERED_PATHS: u64 = BEST_CAPACITY as u64;
/// A worker whose merges fall this far behind waits for them, which bounds their memory.
const MAX_MERGING: usize = 3;
/// Where audits are rarer than `COMMON_AUDIT`, another worker checks this share of the launches late in a frame.
const CROSS_CHECKED: f64 = 0.125;
const COMMON_AUDIT: f64 = 0.25;
/// A slow worker checks most of its own work in a frame that has only this long to go.
const LATE_SECONDS: f64 = 0.5;

/// A launch that is being filled with tasks.
struct LaunchBuilder {
    tasks: Vec<Task>,
    audits: Vec<Audit>,
    paths: u64,
    pixels: usize,
    pixel_blocks: usize,
    /// The chance that a new piece is audited, and how many copies of it this launch then holds.
    audit_rate: f64,
    copies: usize,
    draws: u64,
}

impl LaunchBuilder {
    fn has_room(&self, paths: u64) -> bool {
        self.tasks.is_empty()
            || (self.paths < paths
                && self.pixels < LAUNCH_PIXELS
                && self.pixels * self.pixel_blocks < LAUNCH_BLOCKS
                && self.tasks.len() < LAUNCH_TASKS)
    }

    /// A random number, at least 0 and under 1.
    fn draw(&mut self) -> f64 {
        self.draws = self.draws.wrapping_add(1);
        (split_mix(self.draws) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn add(&mut self, piece: Piece, skipped: &[Unit]) {
        if self.draw() < self.audit_rate {
            self.add_audit(Audit::new(piece), self.copies, skipped);
        } else {
            self.push(piece, Handling::Merge, skipped);
        }
    }

    fn add_audit(&mut self, audit: Audit, copies: usize, skipped: &[Unit]) {
        self.push(audit.piece, audit.handling(copies), skipped);
        self.audits.push(audit);
    }

    fn push(&mut self, piece: Piece, handling: Handling, skipped: &[Unit]) {
        let holes = skipped.iter().filter(|hole| !piece.stopped.has(hole.rect));
        let skipped = holes.filter_map(|&hole| overlap(piece.unit, hole)).collect();
        let task = Task { piece, skipped, handling };
        self.paths += piece.paths();
        self.pixels += piece.unit.rect.pixels() * task.copies();
        self.tasks.push(task);
    }
}

impl Scheduler {
    pub(super) fn dispatch(&mut self, now: Duration) {
        // A job's first load can take seconds, which must not run down a frame's time limit.
        for (worker, state) in self.workers.iter_mut().enumerate() {
            if let Some(&key) = self.frames.keys().next()
                && state.phase == Phase::Ready
                && state.in_flight.is_empty()
                && !std::mem::replace(&mut state.primed, true)
            {
                state.phase = Phase::Starting;
                self.orders.push(Order::Device(worker, Command::Load(key)));
            }
        }
        // Every worker gets one launch before any gets a second.
        for depth in 0..MAX_IN_FLIGHT {
            for worker in 0..self.workers.len() {
                let state = &self.workers[worker];
                if state.phase == Phase::Ready
                    && state.primed
                    && state.in_flight.len() == depth
                    && state.merging.len() < MAX_MERGING
                    && let Some(flight) = self.next_flight(now, worker)
                {
                    self.send(now, worker, flight);
                }
            }
        }
    }

    fn send(&mut self, now: Duration, worker: WorkerId, flight: InFlight) {
        if let Some(frame) = flight.launch.frame.and_then(|key| self.frames.get_mut(&key)) {
            frame.launches += 1;
            frame.started.get_or_insert(now);
        }
        let state = &mut self.workers[worker];
        if state.in_flight.is_empty() {
            state.running_since = now;
        }
        self.orders.push(Order::Device(worker, Command::Launch(Arc::clone(&flight.launch))));
        state.in_flight.push_back(flight);
    }

    fn next_flight(&mut self, now: Duration, worker: WorkerId) -> Option<InFlight> {
        self.open_bisection_into_lone_sample(worker);
        let state = &self.workers[worker];
        if self.frames.is_empty() || (!state.is_available() && !state.in_flight.is_empty()) {
            return None;
        }
        if state.needs_control() {
            return Some(InFlight { launch: Arc::default(), audits: Vec::new(), failures: 0, probe: false });
        }
        let mut load = self.empty_load(worker);
        let (key, failures) = match &self.workers[worker].bisection {
            Some(bisection) => {
                let skipped = &self.frames[&bisection.frame].skipped;
                for &piece in bisection.suspect() {
                    if bisection.probes_count() {
                        load.add(piece, skipped)
                    } else {
                        load.push(piece, Handling::Discard, skipped)
                    }
                }
                (bisection.frame, 0)
            }
            None => self.fill(now, worker, &mut load)?,
        };
        let audits_guide = load.draw() < load.audit_rate || self.frames[&key].guides.is_disputed();
        self.draws = load.draws;
        let launch = Arc::new(Launch { frame: Some(key), tasks: load.tasks, audits_guide });
        Some(InFlight { launch, audits: load.audits, failures, probe: self.workers[worker].bisection.is_some() })
    }

    fn empty_load(&self, worker: WorkerId) -> LaunchBuilder {
        let state = &self.workers[worker];
        // With nobody else to check its work, both copies go into one launch, and no frame waits for a second.
        let alone = !self.others(worker).any(|other| can_check(other, state));
        // The CPU is too slow to check a GPU's pieces, so a suspect GPU is compared with it on all the CPU's own.
        let tests_suspect = state.is_reference
            && self.others(worker).any(|other| other.distrusted && other.in_service() && !other.is_reference);
        let audit_rate = if state.distrusted || tests_suspect { 1.0 } else { self.policy.audit };
        let copies = if alone { 2 } else { 1 };
        LaunchBuilder {
            tasks: Vec::new(),
            audits: Vec::new(),
            paths: 0,
            pixels: 0,
            pixel_blocks: 1,
            audit_rate,
            copies,
            draws: self.draws,
        }
    }

    /// Loads work of the oldest frame that has some for this worker. Gives that frame, and how often the work has failed.
    fn fill(&mut self, now: Duration, worker: WorkerId, load: &mut LaunchBuilder) -> Option<(FrameKey, u32)> {
        let state = &self.workers[worker];
        let slow = self.others(worker).any(|other| other.is_available() && state.pace.is_slow_beside(&other.pace));
        // A frame might wait for a slow card's whole wave.
        let budget = if slow { state.pace.within(LAUNCH_SECONDS) } else { state.pace.budget() };
        let budget = (budget as f64 / (1.0 + load.audit_rate * (load.copies - 1) as f64)) as u64;
        let keys: Vec<_> = self.frames.keys().copied().filter(|&key| !self.is_bisected(key)).collect();
        let all_pending = keys.iter().map(|key| self.frames[key].backlog.likely_pending()).sum();
        let mut ahead = 0;
        for key in keys {
            load.pixel_blocks = self.frames[&key].backlog.pixel_blocks;
            if !slow && let Some(failures) = self.load_retry(worker, key, budget, load) {
                return Some((key, failures));
            }
            self.load_audits(worker, key, budget, load);
            let pending = self.frames[&key].backlog.pending();
            ahead += pending;
            // Equal parts, so that no tiny launch is left over, and a short frame goes whole.
            let room = budget.saturating_sub(load.paths).max(1);
            let mut paths = pending.div_ceil((pending as f64 / room as f64).round().max(1.0) as u64);
            let late;
            if slow {
                // It never takes a frame's last work, so a faster device ends the frame, and later than it.
                let spare = self.fair_share(now, worker, ahead, true).min(pending / 2);
                let tile = self.frames[&key].backlog.grid().rect(TileId(0)).pixels() as u64;
                paths = if spare < tile.max(budget / LAUNCH_PIECES) { 0 } else { paths.min(spare) };
                late = paths > 0 && (pending as f64) < self.rate() * LATE_SECONDS && load.draw() >= CROSS_CHECKED;
            } else {
                if self.ending && self.others(worker).any(WorkerState::is_available) {
                    paths = paths.min(self.fair_share(now, worker, all_pending, false).max(budget / LAUNCH_PIECES));
                } else if self.ending {
                    // Nothing hides the time that the last launch's results take to be merged, so launches taper off.
                    paths = paths.min((all_pending / 2).max(budget / LAUNCH_PIECES).max(TAPERED_PATHS));
                }
                late = paths > 0 && paths == pending && load.draw() >= CROSS_CHECKED;
            }
            // So late in a frame, another worker's check would be a small launch of its own that the frame waits for.
            if late && load.audit_rate < COMMON_AUDIT {
                load.copies = 2;
            }
            let (Frame { backlog, skipped, .. }, end) = (self.frames.get_mut(&key)?, load.paths + paths);
            while load.paths < end
                && load.has_room(end)
                && let Some(piece) = backlog.take((budget / LAUNCH_PIECES).min(end - load.paths))
            {
                load.add(piece, skipped);
            }
            if !load.tasks.is_empty() {
                return Some((key, 0));
            }
        }
        None
    }

    /// How much of `paths` a worker can take and be done no later than the others. For a slow one, well before.
    fn fair_share(&self, now: Duration, worker: WorkerId, paths: u64, slow: bool) -> u64 {
        let state = &self.workers[worker];
        let team = || {
            self.workers
                .iter()
                .filter(|other| other.is_available() && (!slow || state.pace.is_slow_beside(&other.pace)))
        };
        if slow && !team().all(|member| member.pace.is_settled()) {
            return 0;
        }
        let rate: f64 = team().map(|member| member.pace.rate()).sum();
        let queued: f64 = team().map(|member| member.queued_seconds(now) * member.pace.rate()).sum();
        let end = (queued + paths as f64) / rate.max(1.0) * if slow { 0.6 } else { 1.0 };
        ((end - state.queued_seconds(now)) * state.pace.rate()) as u64
    }

    /// Failed work goes to another worker if there is one, which tells a bad card from bad work soonest.
    fn load_retry(&mut self, worker: WorkerId, key: FrameKey, budget: u64, load: &mut LaunchBuilder) -> Option<u32> {
        let pace = self.workers[worker].pace;
        let alone = !self.others(worker).any(|other| other.in_service() && !other.pace.is_slow_beside(&pace));
        let Frame { retries, skipped, .. } = self.frames.get_mut(&key)?;
        let at = retries.iter().position(|batch| alone || batch.failed_on != worker)?;
        let batch = &mut retries[at];
        // It may have been cut for a faster worker.
        let limit = 2 * budget;
        while load.has_room(limit)
            && let Some(mut piece) = batch.pieces.pop()
        {
            let fits = (limit.saturating_sub(load.paths) / piece.pixels()).clamp(1, u32::MAX.into());
            batch.pieces.extend(piece.cut(fits as u32));
            load.add(piece, skipped);
        }
        let failures = batch.failures;
        retries.retain(|batch| !batch.pieces.is_empty());
        Some(failures)
    }

    /// An audit goes to the worker of its class that has rendered it least.
    fn load_audits(&mut self, worker: WorkerId, key: FrameKey, budget: u64, load: &mut LaunchBuilder) {
        let (workers, Some(Frame { audits, backlog, skipped, .. })) = (&self.workers, self.frames.get_mut(&key)) else {
            return;
        };
        for audit in std::mem::take(audits) {
            let renderer = audit.first_renderer().unwrap_or(worker);
            let able = |&checker: &WorkerId| {
                (checker == renderer && workers[checker].is_available())
                    || can_check(&workers[checker], &workers[renderer])
            };
            let least = (0..workers.len()).filter(able).map(|checker| audit.renderings_by(checker)).min();
            // A GPU that is always wrong would win by agreeing with itself, so the CPU breaks a tie between the two.
            let is_next = |&checker: &WorkerId| able(&checker) && least == Some(audit.renderings_by(checker));
            let is_for_cpu = audit.is_disputed()
                && !workers[worker].is_reference
                && (0..workers.len()).filter(is_next).any(|checker| workers[checker].is_reference);
            if least.is_none() && !workers[renderer].in_service() {
                backlog.give_back(audit.piece);
            } else if able(&worker)
                && !is_for_cpu
                && (least == Some(audit.renderings_by(worker)) || audit.interruptions > 0)
                && load.has_room(budget)
            {
                load.add_audit(audit, 1, skipped);
            } else {
                audits.push_back(audit);
            }
        }
    }

    pub(super) fn others(&self, worker: WorkerId) -> impl Iterator<Item = &WorkerState> {
        self.workers.iter().enumerate().filter(move |&(other, _)| other != worker).map(|(_, state)| state)
    }
}

/// Whether `checker` gives the same bits as `renderer`, and can render its pieces in good time.
fn can_check(checker: &WorkerState, renderer: &WorkerState) -> bool {
    let speed = |worker: &WorkerState| worker.pace.within(LAUNCH_SECONDS);
    checker.is_available() && checker.class == renderer.class && 4 * speed(checker) >= speed(renderer)
}
