//! A device's two threads. One drives its worker, and the other merges its results, so a launch never waits for a merge.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::health;
use crate::device::{Device, Drills, Fault, FaultClass, FaultKind, LaunchOptions};
use crate::film::{Contributor, Rect, Region, SampleRange, Unit};
use crate::node::frames::shared_film::SharedFilm;
use crate::node::schedule::{Command, Launch, Report, WorkerId};
use crate::node::{Options, threads};
use crate::pack::Pack;
use crate::storage::Lock;
use crate::worker::{Rendered, Reply, Worker};

/// How long a killed worker gets to leave its card: before a successor starts, and before the node ends.
const KILL_PATIENCE: Duration = Duration::from_secs(2);
pub const EXIT_GRACE: Duration = Duration::from_millis(40);
/// Enough for a card that renders small frames with many passes.
const MERGE_THREADS: usize = 4;

/// The pack that a launch reads, and the film that its sums go into.
#[derive(Clone)]
pub struct RenderTarget {
    pub pack: Arc<Pack>,
    pub film: Arc<SharedFilm>,
    /// The part of the frame that the film covers.
    pub region: Region,
}

/// A command, with its frame if it has one.
pub type Message = (Command, Option<RenderTarget>);

/// What all the drivers of a node share.
#[derive(Clone)]
pub struct DriverShared {
    pub options: Arc<Options>,
    pub drills: Arc<Mutex<Drills>>,
    pub reports: Sender<(WorkerId, Report)>,
}

struct Submitted {
    launch: Arc<Launch>,
    target: Option<RenderTarget>,
}

impl Submitted {
    /// In the frame's coordinates, which are those of the kernels.
    fn units(&self) -> Vec<Unit> {
        let (x, y) = self.target.as_ref().map_or((0, 0), |target| (target.region.x, target.region.y));
        let moved = |Unit { rect, samples }| Unit { rect: Rect { x: rect.x + x, y: rect.y + y, ..rect }, samples };
        self.launch.units().into_iter().map(moved).collect()
    }
}

struct WorkerDriver {
    id: WorkerId,
    device: Device,
    shared: DriverShared,
    worker: Option<Worker>,
    contributor: Contributor,
    /// It is opening its device or loading, and the scheduler waits to hear that it is ready.
    opening: bool,
    /// The class of the fault that the scheduler has not answered yet. Launches that were sent before that are void.
    failed: Option<FaultClass>,
    queued: VecDeque<Submitted>,
    running: VecDeque<Submitted>,
    /// The latest unit that this device rendered.
    known_good: Option<(Arc<Pack>, Unit)>,
    /// Tells `auto:N` in other processes that the card is in use.
    claim: Option<Lock>,
    merges: Sender<(Submitted, Rendered, Contributor)>,
}

/// Starts a device's threads. They end, and the worker with them, when the sender is dropped.
pub fn spawn(id: WorkerId, device: Device, shared: DriverShared) -> Sender<Message> {
    let (sender, messages) = crossbeam_channel::unbounded();
    let (merges, results) = crossbeam_channel::unbounded::<(Submitted, Rendered, Contributor)>();
    let reports = shared.reports.clone();
    threads::spawn("merger", move || {
        let pool = threads::pool("merger", MERGE_THREADS);
        for (Submitted { launch, target }, rendered, by) in results {
            let merge = |target: RenderTarget| pool.install(|| target.film.merge(&launch, &rendered, &by));
            let findings = target.map(merge).unwrap_or_default();
            drop(rendered);
            reports.send((id, Report::Merged(findings))).ok();
        }
    });
    let name = device.gpu.as_ref().map_or("cpu", |gpu| &gpu.uuid).into();
    let driver = WorkerDriver {
        id,
        device,
        shared,
        worker: None,
        contributor: Contributor { device: name, class: "".into() },
        opening: false,
        failed: None,
        queued: VecDeque::new(),
        running: VecDeque::new(),
        known_good: None,
        claim: None,
        merges,
    };
    threads::spawn("device", move || driver.serve(&messages));
    sender
}

impl WorkerDriver {
    fn serve(mut self, messages: &Receiver<Message>) {
        loop {
            let message = if self.opening || !self.running.is_empty() {
                messages.try_recv()
            } else {
                messages.recv().map_err(|_| TryRecvError::Disconnected)
            };
            let done = match message {
                Ok(message) => self.obey(message),
                Err(TryRecvError::Empty) => self.listen(),
                Err(TryRecvError::Disconnected) => break,
            };
            if let Err(fault) = done.and_then(|()| self.submit()) {
                self.forget_launches();
                self.failed = Some(fault.class);
                self.report(Report::Failed(fault));
            }
        }
        self.worker.take().map(|worker| worker.kill(EXIT_GRACE));
        self.claim = None;
    }

    fn obey(&mut self, (command, target): Message) -> Result<(), Fault> {
        match command {
            Command::Launch(_) if self.failed.is_some() => {}
            Command::Launch(launch) => self.queued.push_back(Submitted { launch, target }),
            Command::Load(_) => {
                self.opening = true;
                self.worker.iter_mut().zip(target).for_each(|(worker, target)| worker.load(&target.pack));
            }
            Command::Retry => self.failed = None,
            Command::NewContext => {
                (self.failed, self.opening) = (None, true);
                self.worker.iter_mut().for_each(Worker::recreate_context);
            }
            Command::Start => {
                self.failed = None;
                self.claim_card()?;
                let drill = self.draw(|drills, entry| drills.for_start(entry));
                let Options { threads, hang_timeout, .. } = *self.shared.options;
                self.worker = Some(Worker::spawn(&self.device, threads, hang_timeout, drill)?);
                self.opening = true;
            }
            Command::Halt => {
                self.forget_launches();
                self.worker.take().map(|worker| worker.kill(KILL_PATIENCE));
                self.claim.take_if(|_| !matches!(self.failed, Some(FaultClass::Sticky | FaultClass::Starved)));
                self.report(Report::Halted);
            }
        }
        Ok(())
    }

    fn claim_card(&mut self) -> Result<(), Fault> {
        let Some(gpu) = self.device.gpu.as_ref().filter(|_| self.claim.is_none()) else { return Ok(()) };
        // If the card's lock file cannot be made, the card counts as free.
        let Some(Ok(claim)) = health::claim_path(&gpu.uuid).map(|path| Lock::try_acquire(&path)) else { return Ok(()) };
        self.claim = claim;
        if self.claim.is_none() && self.device.pooled {
            return Err(Fault::new(FaultKind::Busy, FaultClass::Busy, "another tilefarm is using it"));
        }
        Ok(())
    }

    fn listen(&mut self) -> Result<(), Fault> {
        let Some(worker) = &mut self.worker else { return Ok(()) };
        // While there is room, a launch may come at any moment.
        let timeout = Duration::from_millis(if worker.has_room() && !self.opening { 1 } else { 20 });
        match worker.wait(timeout)? {
            Some(Reply::Ready { class }) => {
                (self.opening, self.contributor.class) = (false, class.as_str().into());
                self.report(Report::Ready { class });
            }
            Some(Reply::Loaded) => {
                self.opening = false;
                self.report(Report::Ready { class: self.contributor.class.to_string() });
            }
            Some(Reply::Rendered(rendered)) => {
                let Some(ended) = self.running.pop_front() else { return Ok(()) };
                self.report(Report::Ended { seconds: rendered.busy.as_secs_f64() });
                if let Some((target, &unit)) = ended.target.as_ref().zip(ended.units().first()) {
                    let samples = SampleRange { end: unit.samples.start + 1, ..unit.samples };
                    self.known_good = Some((Arc::clone(&target.pack), Unit { samples, ..unit }));
                }
                self.merges.send((ended, rendered, self.contributor.clone())).ok();
            }
            None => {}
        }
        Ok(())
    }

    fn submit(&mut self) -> Result<(), Fault> {
        while self.worker.as_ref().is_some_and(Worker::has_room)
            && let Some(next) = self.queued.pop_front()
        {
            let units = next.units();
            let drill = self.draw(|drills, entry| drills.for_launch(entry, &units));
            // A launch whose every sample is skipped has no units either.
            let (pack, units) = match &next.target {
                Some(target) if !units.is_empty() => (Arc::clone(&target.pack), units),
                _ => self.control().map(|(pack, unit)| (pack, vec![unit]))?,
            };
            let options = LaunchOptions { drill, audits_guide: next.launch.audits_guide };
            self.worker.iter_mut().for_each(|worker| worker.submit(&pack, &units, options));
            self.running.push_back(next);
        }
        Ok(())
    }

    /// Work that no sound device fails: a unit that it has rendered, or else a patch of empty sky.
    fn control(&mut self) -> Result<(Arc<Pack>, Unit), Fault> {
        if let Some(known) = &self.known_good {
            return Ok(known.clone());
        }
        let pack = crate::node::frames::source::empty_pack().map_err(|failure| Fault::unusable(failure.message))?;
        let unit = Unit { rect: Rect { x: 0, y: 0, width: 16, height: 16 }, samples: SampleRange { start: 0, end: 1 } };
        Ok(self.known_good.insert((Arc::new(pack), unit)).clone())
    }

    fn draw<T>(&self, draw: impl FnOnce(&mut Drills, usize) -> T) -> T {
        draw(&mut self.shared.drills.lock().unwrap_or_else(PoisonError::into_inner), self.device.entry)
    }

    fn forget_launches(&mut self) {
        self.opening = false;
        self.queued.clear();
        self.running.clear();
    }

    fn report(&self, report: Report) {
        self.shared.reports.send((self.id, report)).ok();
    }
}
