//! The real scheduler among simulated devices, in virtual time.
//!
//! The films here hold no pixels, only which samples they have and whether any was wrong. A sample that is merged
//! twice, a frame that ends without one, and a run that stalls are all panics.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::device::{Fault, FaultKind, GuideChecksum, split_mix};
use crate::film::{Grid, Patches, Rect, SampleRange, SampleSet, TileId};
use crate::node::PixelSample;
use crate::node::run::window;
use crate::node::schedule::{
    Backlog, Command, Digest, FIRST_VERDICT, Findings, FrameKey, Handling, Launch, Order, Policy,
};
use crate::node::schedule::{Report, Scheduler, Verdict, WorkerId};

/// Measured on an H100, where there is a measurement: see docs/scaling.md.
pub const H100_RATE: f64 = 300e6;
const START: Duration = Duration::from_millis(300);
const LAUNCH_OVERHEAD_SECONDS: f64 = 1e-3;
const MESSAGE: Duration = Duration::from_micros(200);
const MERGE_SECONDS_PER_PIXEL: f64 = 10e-9;
/// Until its first launches have ended, nobody knows that a device is slow.
const RATES_KNOWN: Duration = Duration::from_millis(100);
const PREPARE: Duration = Duration::from_millis(2);
const WRITE: Duration = Duration::from_millis(40);

/// Chooses the fault, if any, of a launch, or without one of a worker's start. It is given a random number from 0 to 1.
pub type FaultModel<'a> = Box<dyn FnMut(Duration, WorkerId, Option<&Launch>, f64) -> Option<Fault> + 'a>;

pub struct Setup<'a> {
    /// Each device's pixel samples a second.
    pub rates: Vec<f64>,
    pub cpu: Option<WorkerId>,
    /// A device whose every result is wrong, in the same way each time.
    pub always_wrong: Option<WorkerId>,
    /// The chance that a training on the first device goes wrong.
    pub mistraining: f64,
    pub pool_limit: Option<usize>,
    pub policy: Policy,
    pub frames: u64,
    pub grid: Grid,
    pub samples: u32,
    /// For adaptive sampling: the samples at which each patch is clean enough.
    pub clean_at: Option<fn(Rect) -> u32>,
    pub seed: u64,
    pub fault_model: FaultModel<'a>,
}

#[derive(Debug, Default)]
pub struct Results {
    /// When each frame's last sum was merged, counted from when the devices were first ready.
    pub ends: BTreeMap<u64, f64>,
    /// The fewest and the most samples of a pixel, in any frame.
    pub sample_counts: Option<(u32, u32)>,
    pub failed: BTreeMap<u64, Option<PixelSample>>,
    pub skipped: Vec<PixelSample>,
    /// Frames that ended with a wrong result in them.
    pub tainted: usize,
    pub faults: Vec<(WorkerId, FaultKind)>,
    pub quarantined: Vec<WorkerId>,
    pub stranded: bool,
    /// Each worker's pixel samples that were merged.
    pub shares: BTreeMap<WorkerId, u64>,
    /// The frames whose last merge was by each worker.
    pub last_merges: BTreeMap<WorkerId, usize>,
    pub longest_launch: f64,
    /// Real time spent in the scheduler.
    pub scheduling: Duration,
}

impl Results {
    pub fn seconds(&self) -> f64 {
        self.ends.values().copied().fold(0.0, f64::max)
    }
}

enum SimEvent {
    /// Ignored if the worker's process, counted by `life`, has been replaced since.
    Opened {
        life: u64,
    },
    LaunchEnds {
        life: u64,
        seconds: f64,
    },
    Merge {
        launch: Arc<Launch>,
        flaw: Option<Fault>,
        guide: Option<GuideChecksum>,
    },
    Report(Report),
    Prepared,
    Written,
}

#[derive(Default)]
struct Card {
    life: u64,
    failed: bool,
    queue: VecDeque<Arc<Launch>>,
    merger_free: Duration,
    /// A right guide's checksum is 0.
    guides: BTreeMap<FrameKey, GuideChecksum>,
}

#[derive(Clone, Default)]
struct Tile {
    samples: SampleSet,
    epoch: u32,
    wrong: bool,
    stopped: Patches,
}

struct Simulation<'a> {
    setup: Setup<'a>,
    scheduler: Scheduler,
    now: Duration,
    agenda: BTreeMap<(Duration, u64), (WorkerId, SimEvent)>,
    counter: u64,
    cards: Vec<Card>,
    films: BTreeMap<FrameKey, (Vec<Tile>, WorkerId)>,
    opened: u64,
    unwritten: usize,
    preparing: bool,
    results: Results,
}

impl<'a> Setup<'a> {
    /// Sound H100s with the default options.
    pub fn new(devices: usize, frames: u64, [width, height]: [u32; 2], samples: u32) -> Self {
        let policy = Policy {
            audit: 0.01,
            device_wait: Duration::from_secs(120),
            time_limit: None,
            skip_bad_samples: false,
            launch_samples: None,
        };
        let (rates, grid) = (vec![H100_RATE; devices], Grid { width, height, tile_size: 64 });
        Self {
            rates,
            cpu: None,
            always_wrong: None,
            mistraining: 0.0,
            pool_limit: None,
            policy,
            frames,
            grid,
            samples,
            clean_at: None,
            seed: 1,
            fault_model: Box::new(|_, _, _, _| None),
        }
    }

    pub fn with_faults(
        self,
        fault_model: impl FnMut(Duration, WorkerId, Option<&Launch>, f64) -> Option<Fault> + 'a,
    ) -> Self {
        Self { fault_model: Box::new(fault_model), ..self }
    }

    /// The samples that a patch is to end with.
    fn goal_of(&self, patch: Rect) -> u32 {
        self.clean_at.map_or(self.samples, |clean_at| clean_at(patch).min(self.samples))
    }

    /// Unlike the real one, it does not estimate where patches will stop.
    fn verdict(&self, tile: TileId, epoch: u32, samples: u32) -> Option<Verdict> {
        let (clean_at, patches) = (self.clean_at?, || Patches::cutting(self.grid.rect(tile)));
        let stopped: Patches = patches().filter(|&patch| clean_at(patch) <= samples).collect();
        let end = |patch| if stopped.has(patch) { clean_at(patch) } else { self.samples };
        let most = patches().map(|patch| patch.pixels() as u64 * u64::from(end(patch))).sum();
        Some(Verdict { tile, epoch, samples, stopped, most, likely: most })
    }

    pub fn run(self) -> Results {
        let mut scheduler = Scheduler::new(self.policy, self.seed << 40);
        (0..self.rates.len())
            .for_each(|worker| scheduler.add_worker(self.cpu == Some(worker), self.pool_limit.is_some(), None));
        scheduler.limit_pool(self.pool_limit.unwrap_or(usize::MAX));
        let cards = self.rates.iter().map(|_| Card::default()).collect();
        let (now, agenda, films, opened, unwritten, preparing, results) = Default::default();
        let counter = self.seed << 32;
        Simulation { setup: self, scheduler, now, agenda, counter, cards, films, opened, unwritten, preparing, results }
            .run()
    }
}

impl Simulation<'_> {
    fn run(mut self) -> Results {
        while self.results.ends.len() + self.results.failed.len() < self.setup.frames as usize {
            assert!(self.now < Duration::from_secs(1_000_000), "the run does not end");
            let started = Instant::now();
            self.scheduler.set_ending(self.opened == self.setup.frames);
            let orders = self.scheduler.plan(self.now);
            let wanted = !self.preparing && self.scheduler.wants_frame(self.now, window::lead(PREPARE));
            self.results.scheduling += started.elapsed();
            orders.into_iter().for_each(|order| self.carry_out(order));
            if self.scheduler.is_stranded(self.now) {
                self.results.stranded = true;
                break;
            }
            let room =
                self.unwritten < window::most_open_frames(self.setup.grid.pixels(), self.cards.len(), 1, u64::MAX);
            if wanted && room && self.opened < self.setup.frames {
                self.preparing = true;
                self.after(PREPARE, 0, SimEvent::Prepared);
            }
            self.step();
        }
        self.results
    }

    fn step(&mut self) {
        let (wake, next) = (self.scheduler.next_wake(self.now), self.agenda.first_key_value().map(|(key, _)| key.0));
        let ended = self.results.ends.len() + self.results.failed.len() == self.setup.frames as usize;
        match (wake, next) {
            (Some(wake), _) if next.is_none_or(|next| wake < next) => self.now = wake,
            (_, None) => assert!(ended, "the run has stalled: {:#?}", self.scheduler),
            _ => {
                let ((time, _), (worker, event)) = self.agenda.pop_first().unwrap();
                self.now = time;
                self.handle(worker, event);
            }
        }
    }

    fn after(&mut self, delay: Duration, worker: WorkerId, event: SimEvent) {
        self.counter += 1;
        self.agenda.insert((self.now + delay, self.counter), (worker, event));
    }

    fn fault_model(&mut self, worker: WorkerId, launch: Option<&Launch>) -> Option<Fault> {
        self.counter += 1;
        (self.setup.fault_model)(self.now, worker, launch, split_mix(self.counter) as f64 / u64::MAX as f64)
    }

    fn report(&mut self, worker: WorkerId, report: Report) {
        self.after(MESSAGE, worker, SimEvent::Report(report));
    }

    fn handle(&mut self, worker: WorkerId, event: SimEvent) {
        match event {
            SimEvent::Opened { life } | SimEvent::LaunchEnds { life, .. } if life != self.cards[worker].life => {}
            SimEvent::Opened { .. } => match self.fault_model(worker, None) {
                Some(fault) => self.fail(worker, fault),
                None => self.report(worker, Report::Ready { class: "simulated".into() }),
            },
            SimEvent::LaunchEnds { seconds, .. } => self.end_launch(worker, seconds),
            SimEvent::Merge { launch, flaw, guide } => {
                let findings = self.merge(worker, &launch, flaw, guide);
                self.report(worker, Report::Merged(findings));
            }
            SimEvent::Report(report) => {
                let started = Instant::now();
                self.scheduler.report(self.now, worker, report);
                self.results.scheduling += started.elapsed();
            }
            SimEvent::Prepared => {
                let (key, Setup { grid, samples, policy, .. }) = (FrameKey(self.opened), &self.setup);
                let (goal, started) = (SampleRange { start: 0, end: *samples }, Instant::now());
                let backlog = Backlog::new(*grid, goal, |_| SampleSet::default(), policy.time_limit.is_some());
                let verdicts: Option<Vec<_>> = grid.tiles().map(|tile| self.setup.verdict(tile, 0, 0)).collect();
                self.scheduler.open(key, verdicts.into_iter().fold(backlog, Backlog::adaptive));
                self.results.scheduling += started.elapsed();
                self.films.insert(key, (vec![Tile::default(); grid.tile_count() as usize], 0));
                (self.opened, self.unwritten, self.preparing) = (self.opened + 1, self.unwritten + 1, false);
            }
            SimEvent::Written => self.unwritten -= 1,
        }
    }

    fn begin_launch(&mut self, worker: WorkerId) {
        let Card { life, ref queue, .. } = self.cards[worker];
        let Some(launch) = queue.front() else { return };
        let seconds = LAUNCH_OVERHEAD_SECONDS + launch.paths() as f64 / self.setup.rates[worker];
        self.results.longest_launch = self.results.longest_launch.max(seconds);
        self.after(Duration::from_secs_f64(seconds), worker, SimEvent::LaunchEnds { life, seconds });
    }

    fn end_launch(&mut self, worker: WorkerId, seconds: f64) {
        let launch = self.cards[worker].queue.pop_front().unwrap();
        let fault = self.fault_model(worker, Some(&launch));
        let flaw = match fault {
            Some(fault) if fault.kind != FaultKind::Corrupt => return self.fail(worker, fault),
            flaw => flaw,
        };
        let guide = launch.frame.map(|frame| self.guide(worker, frame, launch.audits_guide));
        if guide.is_some_and(|guide| guide.is_confirmed && guide.value != 0) {
            return self.fail(worker, Fault::wrong_guide());
        }
        self.report(worker, Report::Ended { seconds });
        let pixels: usize = launch.tasks.iter().map(|task| task.piece.unit.rect.pixels() * task.copies()).sum();
        let card = &mut self.cards[worker];
        card.merger_free =
            card.merger_free.max(self.now) + Duration::from_secs_f64(pixels as f64 * MERGE_SECONDS_PER_PIXEL);
        let delay = card.merger_free - self.now;
        self.after(delay, worker, SimEvent::Merge { launch, flaw, guide });
        self.begin_launch(worker);
    }

    fn guide(&mut self, worker: WorkerId, frame: FrameKey, is_confirmed: bool) -> GuideChecksum {
        let random = split_mix(!self.counter);
        let is_wrong = worker == 0 && (random as f64) < self.setup.mistraining * u64::MAX as f64;
        let value = if is_wrong { random } else { 0 };
        *self.cards[worker].guides.entry(frame).or_insert(GuideChecksum { value, is_confirmed })
    }

    fn fail(&mut self, worker: WorkerId, fault: Fault) {
        self.cards[worker].queue.clear();
        self.cards[worker].failed = true;
        self.report(worker, Report::Failed(fault));
    }

    /// A right result's digest is 0. A launch with a flaw has one result that is wrong or damaged.
    fn merge(
        &mut self,
        worker: WorkerId,
        launch: &Launch,
        flaw: Option<Fault>,
        guide: Option<GuideChecksum>,
    ) -> Findings {
        let (corrupt, is_damaged) = (flaw.is_some(), flaw == Some(Fault::damaged()));
        let results: u64 = launch.tasks.iter().map(|task| task.copies() as u64).sum();
        let usual =
            Digest::from(self.setup.always_wrong == Some(worker)) + Digest::from(guide.map_or(0, |it| it.value));
        self.counter += 1;
        let (flaw, mut place, mut findings) =
            (split_mix(self.counter), 0..results, Findings { guide, ..Findings::default() });
        for (index, task) in launch.tasks.iter().enumerate() {
            let digest = |at| if corrupt && at == flaw % results { Digest::from(flaw) + 2 } else { usual };
            let digests: Vec<_> = place.by_ref().take(task.copies()).map(digest).collect();
            if is_damaged && digests.iter().any(|&digest| digest != usual) {
                findings.damaged.push(index);
                continue;
            }
            if let Some(((film, last), copy)) =
                launch.frame.and_then(|key| self.films.get_mut(&key)).zip(task.accepted(&digests))
                && film[task.piece.tile.index()].epoch == task.piece.epoch
            {
                let (tile, unit) = (&mut film[task.piece.tile.index()], task.piece.unit);
                assert_eq!(unit.rect, self.setup.grid.rect(task.piece.tile), "a part of a tile is merged");
                assert!(!tile.samples.overlaps(unit.samples), "{unit:?} is merged twice");
                assert_eq!(
                    task.parts().iter().chain(&task.skipped).map(|part| part.paths()).sum::<u64>(),
                    task.piece.paths()
                );
                assert_eq!(task.piece.stopped, tile.stopped, "the piece was cut before its tile's verdict");
                tile.samples.insert(unit.samples);
                tile.wrong |= digests[copy] != 0;
                *last = worker;
                if let [SampleRange { start: 0, end }] = *tile.samples.ranges()
                    && end >= FIRST_VERDICT
                    && end.is_power_of_two()
                    && let Some(verdict) = self.setup.verdict(task.piece.tile, tile.epoch, end)
                {
                    tile.stopped = verdict.stopped;
                    findings.verdicts.push(verdict);
                }
            }
            findings.digests.extend(digests.into_iter().filter(|_| matches!(task.handling, Handling::Audit { .. })));
        }
        findings
    }

    fn command(&mut self, worker: WorkerId, command: Command) {
        let card = &mut self.cards[worker];
        match command {
            Command::Launch(_) if card.failed => {}
            Command::Launch(launch) => {
                card.queue.push_back(launch);
                assert!(card.queue.len() <= crate::worker::MAX_IN_FLIGHT);
                if card.queue.len() == 1 {
                    self.begin_launch(worker);
                }
            }
            Command::Load(_) => self.report(worker, Report::Ready { class: "simulated".into() }),
            Command::Retry => card.failed = false,
            Command::Start | Command::NewContext => {
                card.failed = false;
                let life = card.life;
                self.after(START, worker, SimEvent::Opened { life });
            }
            Command::Halt => {
                card.life += 1;
                card.guides.clear();
                card.queue.clear();
                self.report(worker, Report::Halted);
            }
        }
    }

    fn carry_out(&mut self, order: Order) {
        match order {
            Order::Device(worker, command) => self.command(worker, command),
            Order::Clear(key, tiles) => tiles.iter().for_each(|tile| {
                let tile = &mut self.films.get_mut(&key).unwrap().0[tile.index()];
                *tile = Tile { epoch: tile.epoch + 1, ..Tile::default() };
            }),
            Order::Rendered(key, summary) => {
                let (film, last) = self.films.remove(&key).unwrap();
                let (setup, mut held, mut is_complete) = (&self.setup, 0, true);
                for (id, tile) in setup.grid.tiles().zip(&film) {
                    let rect = setup.grid.rect(id);
                    let patches: Vec<_> =
                        if setup.clean_at.is_some() { Patches::cutting(rect).collect() } else { vec![rect] };
                    for patch in patches {
                        let goal = SampleRange { start: 0, end: setup.goal_of(patch) };
                        let samples = if tile.stopped.has(patch) { goal.end } else { tile.samples.count() };
                        held += patch.pixels() as u64 * u64::from(samples);
                        is_complete &= samples == goal.end && tile.samples.covers(goal);
                    }
                }
                assert_eq!(is_complete, summary.complete);
                assert!(summary.complete || self.setup.policy.time_limit.is_some());
                assert_eq!(held, summary.shares.iter().map(|(_, samples)| samples).sum::<u64>());
                for count in film.iter().map(|tile| tile.samples.count()) {
                    let (fewest, most) = self.results.sample_counts.unwrap_or((count, count));
                    self.results.sample_counts = Some((fewest.min(count), most.max(count)));
                }
                summary
                    .shares
                    .iter()
                    .for_each(|&(worker, samples)| *self.results.shares.entry(worker).or_default() += samples);
                if self.now > START + RATES_KNOWN {
                    *self.results.last_merges.entry(last).or_default() += 1;
                }
                self.results.tainted += usize::from(film.iter().any(|tile| tile.wrong));
                self.results.ends.insert(key.0, self.now.saturating_sub(START).as_secs_f64());
                self.after(WRITE, 0, SimEvent::Written);
            }
            Order::Failed { frame, sample, .. } => {
                self.films.remove(&frame);
                self.results.failed.insert(frame.0, sample);
                self.after(WRITE, 0, SimEvent::Written);
            }
            Order::Skipped { sample, .. } => self.results.skipped.push(sample),
            Order::Faulted { worker, fault, .. } => self.results.faults.push((worker, fault.kind)),
            Order::Quarantined { worker, .. } => self.results.quarantined.push(worker),
            Order::Recovered { .. } => {}
        }
    }
}
