//! Choosing each worker's next launch.
//!
//! Work is handed out on demand, oldest frame first: failed work again, then audits, then fresh work.

use std::sync::Arc;
use std::time::Duration;

use super::audit::Trial;
use super::work::{Command, FrameKey, Handling, Launch, Piece, Task, WorkerId, overlap};
use super::worker_state::{Flight, Lane, Phase};
use super::{Frame, Order, Scheduler};
use crate::device::split_mix;
use crate::film::{TileId, Unit};
use crate::worker::MAX_IN_FLIGHT;

/// A launch's result stays under 128 MB and its list of units short.
const LAUNCH_BLOCKS: usize = 1 << 22;
const LAUNCH_TASKS: usize = 4096;
/// A full launch has about this many pieces or more, so that one costly tile cannot make it long.
const LAUNCH_PIECES: u64 = 8;
/// A worker whose merges fall this far behind waits for them, which bounds their memory.
const MAX_MERGING: usize = 3;
/// Where audits are rarer than `COMMON_AUDIT`, another worker checks this share of the launches that end a frame.
const CROSS_CHECKED: f64 = 0.125;
const COMMON_AUDIT: f64 = 0.25;
/// A slow worker checks its own work in a frame that has only this long to go.
const LATE_SECONDS: f64 = 0.5;

/// A launch in the making.
struct Load {
    tasks: Vec<Task>,
    trials: Vec<Trial>,
    paths: u64,
    pixels: usize,
    pixel_blocks: usize,
    /// The chance that a new piece is audited, and how many copies of it this launch then holds.
    audit: f64,
    copies: usize,
    draws: u64,
}

impl Load {
    fn has_room(&self, paths: u64) -> bool {
        self.tasks.is_empty()
            || (self.paths < paths
                && self.pixels * self.pixel_blocks < LAUNCH_BLOCKS
                && self.tasks.len() < LAUNCH_TASKS)
    }

    /// At least 0 and under 1.
    fn draw(&mut self) -> f64 {
        self.draws = self.draws.wrapping_add(1);
        (split_mix(self.draws) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn add(&mut self, piece: Piece, skipped: &[Unit]) {
        if self.draw() < self.audit {
            self.add_trial(Trial::new(piece), self.copies, skipped);
        } else {
            self.push(piece, Handling::Merge, skipped);
        }
    }

    fn add_trial(&mut self, trial: Trial, copies: usize, skipped: &[Unit]) {
        self.push(trial.piece, trial.handling(copies), skipped);
        self.trials.push(trial);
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
        for (worker, lane) in self.lanes.iter_mut().enumerate() {
            if let Some(&key) = self.frames.keys().next()
                && lane.phase == Phase::Ready
                && lane.flights.is_empty()
                && !std::mem::replace(&mut lane.primed, true)
            {
                lane.phase = Phase::Starting;
                self.orders.push(Order::Device(worker, Command::Load(key)));
            }
        }
        // Every worker gets one launch before any gets a second.
        for depth in 0..MAX_IN_FLIGHT {
            for worker in 0..self.lanes.len() {
                let lane = &self.lanes[worker];
                if lane.phase == Phase::Ready
                    && lane.primed
                    && lane.flights.len() == depth
                    && lane.merging.len() < MAX_MERGING
                    && let Some(flight) = self.next_flight(now, worker)
                {
                    self.send(now, worker, flight);
                }
            }
        }
    }

    fn send(&mut self, now: Duration, worker: WorkerId, flight: Flight) {
        if let Some(frame) = flight.launch.frame.and_then(|key| self.frames.get_mut(&key)) {
            frame.launches += 1;
            frame.started.get_or_insert(now);
        }
        let lane = &mut self.lanes[worker];
        if lane.flights.is_empty() {
            lane.running_since = now;
        }
        self.orders.push(Order::Device(worker, Command::Launch(Arc::clone(&flight.launch))));
        lane.flights.push_back(flight);
    }

    fn next_flight(&mut self, now: Duration, worker: WorkerId) -> Option<Flight> {
        self.open_inquiry_into_lone_sample(worker);
        let lane = &self.lanes[worker];
        if self.frames.is_empty() || (!lane.is_available() && !lane.flights.is_empty()) {
            return None;
        }
        if lane.needs_control() {
            return Some(Flight { launch: Arc::default(), trials: Vec::new(), strikes: 0, probe: false });
        }
        let mut load = self.empty_load(worker);
        let (key, strikes) = match &self.lanes[worker].inquiry {
            Some(inquiry) => {
                let skipped = &self.frames[&inquiry.frame].skipped;
                for &piece in inquiry.suspect() {
                    if inquiry.probes_count() {
                        load.add(piece, skipped)
                    } else {
                        load.push(piece, Handling::Discard, skipped)
                    }
                }
                (inquiry.frame, 0)
            }
            None => self.fill(now, worker, &mut load)?,
        };
        self.draws = load.draws;
        let launch = Arc::new(Launch { frame: Some(key), tasks: load.tasks });
        Some(Flight { launch, trials: load.trials, strikes, probe: self.lanes[worker].inquiry.is_some() })
    }

    fn empty_load(&self, worker: WorkerId) -> Load {
        let lane = &self.lanes[worker];
        // With nobody else to check its work, both copies go into one launch, and no frame waits for a second.
        let alone = !self.others(worker).any(|other| can_check(other, lane));
        let audit = if lane.distrusted { 1.0 } else { self.policy.audit };
        let copies = if alone { 2 } else { 1 };
        Load {
            tasks: Vec::new(),
            trials: Vec::new(),
            paths: 0,
            pixels: 0,
            pixel_blocks: 1,
            audit,
            copies,
            draws: self.draws,
        }
    }

    /// Loads work of the oldest frame that has some for this worker. Gives that frame, and the work's strikes.
    fn fill(&mut self, now: Duration, worker: WorkerId, load: &mut Load) -> Option<(FrameKey, u32)> {
        let lane = &self.lanes[worker];
        let budget = (lane.pace.budget() as f64 / (1.0 + load.audit * (load.copies - 1) as f64)) as u64;
        let slow = self.others(worker).any(|other| other.is_available() && lane.pace.is_slow_beside(&other.pace));
        let keys: Vec<_> = self.frames.keys().copied().filter(|&key| !self.is_held(key)).collect();
        let all_pending = keys.iter().map(|key| self.frames[key].backlog.likely_pending()).sum();
        let mut ahead = 0;
        for key in keys {
            load.pixel_blocks = self.frames[&key].backlog.pixel_blocks;
            if !slow && let Some(strikes) = self.load_batch(worker, key, budget, load) {
                return Some((key, strikes));
            }
            self.load_trials(worker, key, budget, load);
            let pending = self.frames[&key].backlog.pending();
            ahead += pending;
            // Equal parts, so that no runt is left, and a short frame goes whole.
            let room = budget.saturating_sub(load.paths).max(1);
            let mut paths = pending.div_ceil((pending as f64 / room as f64).round().max(1.0) as u64);
            let late;
            if slow {
                // It never takes a frame's last work, so a faster device ends the frame, and later than it.
                let spare = self.fair_share(now, worker, ahead, true).min(pending / 2);
                let tile = self.frames[&key].backlog.grid().rect(TileId(0)).pixels() as u64;
                paths = if spare < tile.max(budget / LAUNCH_PIECES) { 0 } else { paths.min(spare) };
                late = paths > 0 && (pending as f64) < self.rate() * LATE_SECONDS;
            } else {
                if self.ending && self.others(worker).any(Lane::is_available) {
                    paths = paths.min(self.fair_share(now, worker, all_pending, false).max(budget / LAUNCH_PIECES));
                }
                late = paths > 0 && paths == pending && load.draw() >= CROSS_CHECKED;
            }
            // So late in a frame, another worker's check would be a small launch of its own that the frame waits for.
            if late && load.audit < COMMON_AUDIT {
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
        let lane = &self.lanes[worker];
        let team = || {
            self.lanes.iter().filter(|other| other.is_available() && (!slow || lane.pace.is_slow_beside(&other.pace)))
        };
        if slow && !team().all(|member| member.pace.is_settled()) {
            return 0;
        }
        let rate: f64 = team().map(|member| member.pace.rate()).sum();
        let queued: f64 = team().map(|member| member.queued_seconds(now) * member.pace.rate()).sum();
        let end = (queued + paths as f64) / rate.max(1.0) * if slow { 0.6 } else { 1.0 };
        ((end - lane.queued_seconds(now)) * lane.pace.rate()) as u64
    }

    /// Failed work goes to another worker if there is one, which tells a bad card from bad work soonest.
    fn load_batch(&mut self, worker: WorkerId, key: FrameKey, budget: u64, load: &mut Load) -> Option<u32> {
        let pace = self.lanes[worker].pace;
        let alone = !self.others(worker).any(|other| other.in_service() && !other.pace.is_slow_beside(&pace));
        let Frame { batches, skipped, .. } = self.frames.get_mut(&key)?;
        let at = batches.iter().position(|batch| alone || batch.failed_on != worker)?;
        let batch = &mut batches[at];
        // It may have been cut for a faster worker.
        let limit = 2 * budget;
        while load.has_room(limit)
            && let Some(mut piece) = batch.pieces.pop()
        {
            let fits = (limit.saturating_sub(load.paths) / piece.pixels()).clamp(1, u32::MAX.into());
            batch.pieces.extend(piece.cut(fits as u32));
            load.add(piece, skipped);
        }
        let strikes = batch.strikes;
        batches.retain(|batch| !batch.pieces.is_empty());
        Some(strikes)
    }

    /// A trial goes to the worker of its class that has rendered it least.
    fn load_trials(&mut self, worker: WorkerId, key: FrameKey, budget: u64, load: &mut Load) {
        let (lanes, Some(Frame { trials, backlog, skipped, .. })) = (&self.lanes, self.frames.get_mut(&key)) else {
            return;
        };
        for trial in std::mem::take(trials) {
            let witness = trial.first_witness().unwrap_or(worker);
            let able = |&judge: &WorkerId| {
                (judge == witness && lanes[judge].is_available()) || can_check(&lanes[judge], &lanes[witness])
            };
            let least = (0..lanes.len()).filter(able).map(|judge| trial.renderings_by(judge)).min();
            if least.is_none() && !lanes[witness].in_service() {
                backlog.give_back(trial.piece);
            } else if able(&worker)
                && (least == Some(trial.renderings_by(worker)) || trial.interruptions > 0)
                && load.has_room(budget)
            {
                load.add_trial(trial, 1, skipped);
            } else {
                trials.push_back(trial);
            }
        }
    }

    pub(super) fn others(&self, worker: WorkerId) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().enumerate().filter(move |&(other, _)| other != worker).map(|(_, lane)| lane)
    }
}

/// Whether `judge` gives the same bits as `witness`, and can render its pieces in good time.
fn can_check(judge: &Lane, witness: &Lane) -> bool {
    judge.is_available() && judge.class == witness.class && 4 * judge.pace.budget() >= witness.pace.budget()
}
