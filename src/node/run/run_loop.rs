//! One job's run: the loop that passes messages to the scheduler, and carries out its orders.
//!
//! It touches no file and waits for no process, so nothing can keep it from refilling a device or from stopping.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, select};

use super::context::{Preloaded, PreparedFrame, Request, RunContext, RunMessage, interrupted};
use super::feeder;
use super::stats::RunStats;
use super::window;
use super::writer::{self, WriterCommand};
use crate::device::{Fault, FaultKind};
use crate::identity::CLASS;
use crate::job::Job;
use crate::node::events::frame::unsigned;
use crate::node::events::review::Review;
use crate::node::events::wording;
use crate::node::frames::finish::Rendering;
use crate::node::schedule::{Command, FrameKey, FrameSummary, Order, Report, WorkerId};
use crate::node::workers::driver::RenderTarget;
use crate::node::workers::health;
use crate::node::workers::pool::WorkerPool;
use crate::node::{DeviceShare, Event, EventKind, Failure, Options, Outcome, PixelSample, Status, Stop, threads};

/// The stop flag and time limits are looked at this often.
const TICK: Duration = Duration::from_millis(20);
const PROGRESS_EVERY: Duration = Duration::from_millis(250);
/// After a stop: when the last segment must be written, and when the run ends whatever is still being written.
const SAVE_WITHIN: Duration = Duration::from_millis(2800);
const LEAVE_WITHIN: Duration = Duration::from_millis(3400);
/// How long the end of a job waits for an `--on-quarantine` command.
const HOOK_PATIENCE: Duration = Duration::from_secs(30);

struct OpenFrame {
    number: i64,
    /// `None` once it needs no more rendering, which frees its pack.
    target: Option<RenderTarget>,
    writer: Option<Sender<WriterCommand>>,
    /// It needs no more rendering.
    closing: bool,
}

pub struct Run<'a> {
    pool: &'a mut WorkerPool,
    overrides: &'a [String],
    events: Sender<Event>,
    context: RunContext,
    messages: Receiver<RunMessage>,
    stats: RunStats,
    /// The workers that have been reported for having a class of their own.
    deviating: BTreeSet<WorkerId>,
    frames: BTreeMap<FrameKey, OpenFrame>,
    /// `None` once the feeder has ended, or is no longer wanted.
    permits: Option<Sender<()>>,
    request: Option<Request>,
    /// Each thread that may lock a frame keeps a clone, so that the next run can tell when they have all ended.
    alive: Arc<()>,
    /// How long the last frame took to prepare.
    preparation: Duration,
    /// Quarantines that are still being announced, and when the latest began.
    announcements: (usize, Instant),
}

impl<'a> Run<'a> {
    pub fn begin(
        pool: &'a mut WorkerPool,
        (job, preloaded): (&Job, Option<Preloaded>),
        options: &Arc<Options>,
        overrides: &'a [String],
        stop: &Stop,
        events: Sender<Event>,
        review: Sender<Review>,
    ) -> Self {
        let alive = pool.begin_job();
        let ((sender, messages), (permits, permitted)) =
            (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        let (ledger, source) = preloaded.map(|it| (it.ledger, it.source)).unzip();
        let context = RunContext {
            job: Arc::new(job.clone()),
            options: Arc::clone(options),
            stop: stop.clone(),
            winding_up: Stop::default(),
            messages: sender,
            ledger: ledger.unwrap_or_default(),
            denoiser: Arc::default(),
        };
        let samples = options.shard.map_or(job.samples, |shard| shard.samples(job.samples).count());
        let frames = job.frames.count() as u64;
        let stats = RunStats::new(pool.now(), frames, job.region().pixels() * u64::from(samples), options.time_limit);
        let (for_feeder, feeder_alive) = (context.clone(), Arc::clone(&alive));
        threads::spawn("feeder", move || {
            feeder::feed(for_feeder, source, permitted, &review);
            drop(feeder_alive);
        });
        let mut run = Self {
            pool,
            overrides,
            events,
            context,
            messages,
            stats,
            deviating: BTreeSet::new(),
            frames: BTreeMap::new(),
            permits: Some(permits),
            request: None,
            alive,
            preparation: Duration::ZERO,
            announcements: (0, Instant::now()),
        };
        let resolution = [job.region().size.width, job.region().size.height];
        run.emit(EventKind::JobStarted {
            frames,
            resolution,
            samples: job.samples,
            host: health::host(),
            pid: std::process::id(),
        });
        run
    }

    pub fn finish(mut self) -> Outcome {
        let (mut stopped, mut reported) = (None, Instant::now());
        while self.has_work() || (self.announcements.0 > 0 && self.announcements.1.elapsed() < HOOK_PATIENCE) {
            if self.context.stop.requested() && stopped.is_none() {
                stopped = Some(Instant::now());
                // Frames that are being written may still be the last.
                let unfinished = self.permits.is_some() || self.frames.values().any(|frame| !frame.closing);
                self.wind_up(
                    unfinished.then(|| interrupted(&self.context.options)),
                    Some(Instant::now() + SAVE_WITHIN),
                );
            }
            if stopped.is_some_and(|since| since.elapsed() > LEAVE_WITHIN) {
                self.has_work().then(|| self.stats.note_failure(interrupted(&self.context.options)));
                break;
            }
            self.advance();
            if reported.elapsed() >= PROGRESS_EVERY {
                reported = Instant::now();
                self.report_progress();
            }
            self.listen();
        }
        self.report_progress();
        self.pool.scheduler.reset_job();
        let (event, outcome) = self.stats.close(self.pool);
        self.events.send(Event::now(&self.context.job.name, event)).ok();
        outcome
    }

    fn has_work(&self) -> bool {
        self.permits.is_some() || !self.frames.is_empty()
    }

    /// Whether no frame will be opened until those that are open have been written.
    fn is_ending(&self) -> bool {
        self.permits.is_none() || self.request.is_some_and(|it| it != Request::Prepare)
    }

    /// Waits for one message, or a tick.
    fn listen(&mut self) {
        if !self.has_work() && self.announcements.0 == 0 {
            return;
        }
        let now = self.pool.now();
        let timeout = self.pool.scheduler.next_wake(now).map_or(TICK, |wake| TICK.min(wake - now));
        select! {
            recv(self.pool.reports) -> report => report.into_iter().for_each(|(worker, report)| self.on_report(worker, report)),
            recv(self.messages) -> message => message.into_iter().for_each(|it| self.on_message(it)),
            recv(self.pool.found) -> found => {
                let events = found.map(|found| self.pool.add_devices(found)).unwrap_or_default();
                events.into_iter().for_each(|event| self.emit(event));
            }
            default(timeout) => {}
        }
    }

    fn advance(&mut self) {
        if self.context.winding_up.requested() {
            return;
        }
        self.pool.scheduler.set_ending(self.is_ending());
        for order in self.pool.scheduler.plan(self.pool.now()) {
            self.carry_out(order);
        }
        if let Some(why) = self.pool.stranded() {
            return self.wind_up(Some(Failure::new(Status::NoDevice, why)), None);
        }
        let granted = match self.request {
            None => false,
            // The holder may be a thread of a cancelled run, which is about to let go.
            Some(Request::Revisit) => self.frames.is_empty() && self.pool.earlier_runs_have_ended(),
            Some(Request::Recheck) => self.frames.is_empty(),
            Some(Request::Prepare) => {
                let (pixels, workers) = (self.context.job.region().pixels(), self.pool.devices.len());
                (!self.context.job.denoise || self.offer_cards_to_denoiser())
                    && self.frames.len()
                        < window::most_open_frames(
                            pixels * self.context.job.channels().blocks() as u64,
                            workers,
                            rayon::current_num_threads(),
                            window::descriptor_limit(),
                        )
                    && self.pool.scheduler.wants_frame(self.pool.now(), window::lead(self.preparation))
            }
        };
        if granted {
            self.request = None;
            self.permits.iter().for_each(|permits| _ = permits.send(()));
        }
    }

    /// False until they are known. A resumed frame may need only denoising, and must get what its neighbours got.
    fn offer_cards_to_denoiser(&self) -> bool {
        for (worker, device) in self.pool.devices.iter().enumerate() {
            // One of `auto:N` is not the job's until it has rendered.
            if !device.pooled && !matches!(self.pool.scheduler.state_of(worker), "quarantined" | "unusable") {
                device.gpu.iter().for_each(|gpu| self.context.denoiser.offer(&gpu.uuid));
            }
        }
        !self.pool.devices.is_empty() || self.pool.missing.is_some()
    }

    /// Opens no more frames, and has those that are open saved.
    fn wind_up(&mut self, failure: Option<Failure>, deadline: Option<Instant>) {
        failure.into_iter().for_each(|failure| self.stats.note_failure(failure));
        self.context.winding_up.request();
        self.permits = None;
        let open: Vec<_> = self.frames.iter().filter(|(_, frame)| !frame.closing).map(|(&key, _)| key).collect();
        open.into_iter().for_each(|key| self.close(key, WriterCommand::Leave(deadline)));
    }

    fn on_report(&mut self, worker: WorkerId, report: Report) {
        if let Report::Ended { seconds } = report {
            self.stats.note_busy(worker, seconds);
            self.pool.devices[worker].gpu.iter().for_each(|gpu| self.context.denoiser.offer(&gpu.uuid));
        }
        if matches!(&report, Report::Ready { class } if class != CLASS) && self.deviating.insert(worker) {
            let device = &self.pool.devices[worker].label;
            let message = format!(
                "{device} does not give the CPU's sums of a known scene, so its pixels may differ from other devices'; \
                 test it with `tilefarm devices --self-check`"
            );
            self.emit(EventKind::Warning { message });
        }
        self.pool.scheduler.report(self.pool.now(), worker, report);
    }

    fn on_message(&mut self, message: RunMessage) {
        match message {
            RunMessage::Event(event) => self.emit(event),
            RunMessage::WriterEnded(key, ended) => {
                self.frames.remove(&key);
                ended.err().into_iter().for_each(|failure| self.wind_up(Some(failure), None));
            }
            RunMessage::Unwritten(failure) => self.stats.note_failure(failure),
            RunMessage::Lost(frames) => self.stats.note_lost(frames.iter()),
            RunMessage::Announced => self.announcements.0 -= 1,
            _ if self.permits.is_none() => {}
            RunMessage::Request(request) => self.request = Some(request),
            RunMessage::Prepared(prepared) => self.open(*prepared),
            RunMessage::FeederEnded(Ok(())) => self.permits = None,
            RunMessage::FeederEnded(Err(failure)) => self.wind_up(Some(failure), None),
        }
    }

    fn open(&mut self, PreparedFrame { key, checkpoint, film, metadata, backlog, pack, took }: PreparedFrame) {
        let id = self.pool.next_key();
        self.preparation = took;
        self.emit(EventKind::FrameStarted {
            frame: unsigned(key.frame),
            signed_frame: key.frame,
            samples: backlog.total(),
            samples_resumed: backlog.done(),
        });
        self.pool.scheduler.open(id, backlog);
        let region = self.context.job.region();
        if let Some(PixelSample { x, y, sample }) = self.context.options.only_sample {
            self.pool.scheduler.try_sample(id, PixelSample { x: x - region.x, y: y - region.y, sample });
        }
        let writer = checkpoint.map(|it| {
            writer::spawn(self.context.clone(), id, it, Arc::clone(&film), metadata, Arc::clone(&self.alive))
        });
        let target = pack.map(|pack| RenderTarget { pack: Arc::new(pack), film, region });
        self.frames.insert(id, OpenFrame { number: key.frame, target, writer, closing: false });
    }

    /// Gives a frame's writer its last command.
    fn close(&mut self, key: FrameKey, command: WriterCommand) {
        let Some(frame) = self.frames.get_mut(&key) else { return };
        (frame.target, frame.closing) = (None, true);
        match &frame.writer {
            Some(writer) => _ = writer.send(command),
            None => _ = self.frames.remove(&key),
        }
    }

    fn carry_out(&mut self, order: Order) {
        match order {
            Order::Device(worker, command) => {
                let frame = match &command {
                    Command::Launch(launch) => {
                        self.stats.note_launch(self.pool.now(), worker, launch.paths());
                        launch.frame
                    }
                    Command::Load(key) => Some(*key),
                    _ => None,
                };
                self.pool.send(worker, command, frame.and_then(|key| self.frames[&key].target.clone()));
            }
            Order::Clear(key, tiles) => {
                let frame = &self.frames[&key];
                frame.target.iter().for_each(|target| target.film.clear(&tiles));
                frame.writer.iter().for_each(|writer| _ = writer.send(WriterCommand::Save));
            }
            Order::Rendered(key, tally) => self.on_rendered(key, tally),
            Order::Failed { frame: key, sample, fault } => {
                let frame = self.frames[&key].number;
                let message = sample.map(|it| self.in_frame(it)).map_or(wording::inconclusive(frame, &fault), |sample| {
                    let command = wording::repeat_command(
                        &self.context.job,
                        &self.context.options,
                        self.overrides,
                        frame,
                        sample,
                    );
                    let culprit = wording::culprit(frame, sample, &fault);
                    format!(
                        "{culprit}; --skip-bad-samples finishes the frame without it. To repeat the fault: {command}"
                    )
                });
                self.emit(EventKind::failed(frame, message));
                self.close(key, WriterCommand::Leave(None));
            }
            Order::Skipped { frame, sample, whole_pixel, fault } => {
                let what = if whole_pixel { "that pixel's remaining samples are" } else { "it is" };
                let culprit = wording::culprit(self.frames[&frame].number, self.in_frame(sample), &fault);
                let message = format!("{culprit}; {what} left out");
                self.emit(EventKind::Warning { message });
            }
            Order::Faulted { worker, frame, fault, step } => {
                if matches!(fault.kind, FaultKind::OutOfMemory | FaultKind::Busy) {
                    self.pool.devices[worker].gpu.iter().for_each(|gpu| self.context.denoiser.vacate(&gpu.uuid));
                }
                let frame = frame.and_then(|key| self.frames.get(&key)).map(|frame| frame.number);
                self.emit(wording::fault(&self.pool.devices[worker], worker, frame, &fault, step));
            }
            Order::Recovered { worker, by, after } => {
                self.emit(wording::recovered(&self.pool.devices[worker], worker, by, after))
            }
            Order::Quarantined { worker, fault } => self.announce_quarantine(worker, &fault),
        }
    }

    /// The scheduler counts pixels from the corner of the job's region.
    fn in_frame(&self, PixelSample { x, y, sample }: PixelSample) -> PixelSample {
        let region = self.context.job.region();
        PixelSample { x: x + region.x, y: y + region.y, sample }
    }

    fn on_rendered(&mut self, key: FrameKey, FrameSummary { complete, shares, took }: FrameSummary) {
        if let Some(sample) = self.context.options.only_sample {
            let reason = format!("sample {sample} rendered without a fault, and nothing was written");
            self.emit(EventKind::Warning { message: format!("frame {}: {reason}", self.frames[&key].number) });
            self.emit(EventKind::skipped(self.frames[&key].number, reason));
        }
        let share = |(worker, samples): (WorkerId, u64)| DeviceShare {
            device: self.pool.devices[worker].label.clone(),
            worker,
            samples,
        };
        let devices = shares.into_iter().map(share).collect();
        let others = self.frames.iter().filter(|&(&other, frame)| other != key && !frame.closing);
        let (rendering, frames_left) =
            (Rendering { complete, devices, time: took }, self.is_ending().then(|| others.count()));
        self.close(key, WriterCommand::Finish { rendering, frames_left });
    }

    fn announce_quarantine(&mut self, worker: WorkerId, fault: &Fault) {
        let (device, context, reason) = (self.pool.devices[worker].clone(), self.context.clone(), fault.to_string());
        self.emit(wording::quarantined(&device, worker, fault));
        device.gpu.iter().for_each(|gpu| context.denoiser.withdraw(&gpu.uuid));
        self.announcements = (self.announcements.0 + 1, Instant::now());
        threads::spawn("quarantine", move || {
            let Options { inject, on_quarantine, .. } = &*context.options;
            if let Some(Err(error)) =
                device.gpu.as_ref().map(|gpu| health::remember(&gpu.uuid, &reason, !inject.is_empty()))
            {
                context.scope().warn(format!("later runs will not know of this quarantine: {error}"));
            }
            if let Some(Err(why)) =
                on_quarantine.as_ref().map(|hook| health::run_hook(hook, &device, &context.job.name, &reason))
            {
                context.scope().warn(why);
            }
            context.tell(RunMessage::Announced);
        });
    }

    fn report_progress(&mut self) {
        let winding_up = self.context.winding_up.requested();
        let writing = self.frames.values().filter(|frame| frame.closing && !winding_up).count() as u64;
        let progress = self.stats.progress(self.pool, |key| Some(self.frames.get(&key)?.number), writing);
        self.emit(EventKind::Progress(progress));
    }

    fn emit(&mut self, event: EventKind) {
        self.stats.note(&event);
        self.events.send(Event::now(&self.context.job.name, event)).ok();
    }
}
