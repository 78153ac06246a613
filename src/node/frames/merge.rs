//! Turning shards into frames. It needs no device.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::finish::{Ending, Finisher, Origin, Rendering};
use super::ledger::Ledger;
use super::movie;
use super::plan::{self, Action, FramePlan, Need, checkpoint_spec};
use super::scope::{Emit, JobScope};
use super::source::Source;
use super::visit::{self, FinishedFrames, Visitor};
use crate::checkpoint::{self, Checkpoint, Claim, Key, Merged, ShardError};
use crate::external::Watch;
use crate::job::Job;
use crate::node::events::flagger::Flagger;
use crate::node::events::log::Log;
use crate::node::events::review::Review;
use crate::node::workers::health;
use crate::node::{Event, EventKind, Failure, Options, Status, Stop};
use crate::output;
use crate::scene::FrameMetadata;
use crate::storage::Holder;

/// Each frame's checkpoint key. It loads the scene, since its content is in every fingerprint.
pub fn keys(job: &Job) -> Result<Vec<Key>, Failure> {
    let source = Source::load(Arc::new(job.clone()))?;
    job.frames.iter().map(|frame| source.key(frame, None)).collect()
}

/// With what tells those frames' flags.
pub fn keys_and_review(job: &Job) -> Result<(Vec<Key>, Review), Failure> {
    let source = Source::load(Arc::new(job.clone()))?;
    Ok((job.frames.iter().map(|frame| source.key(frame, None)).collect::<Result<_, _>>()?, source.review(false)))
}

type Fetched = Result<FrameMetadata, Failure>;

/// With a way to get what writing one of those frames needs of the scene.
pub fn keys_and_metadata(job: &Job) -> Result<(Vec<Key>, impl FnMut(Key) -> Fetched), Failure> {
    let mut source = Source::load(Arc::new(job.clone()))?;
    let keys = job.frames.iter().map(|frame| source.key(frame, None)).collect::<Result<_, _>>()?;
    Ok((keys, move |key| source.fetch(key, false, Watch::default()).and_then(|_| source.metadata(key.frame))))
}

/// Writes each frame that has a full set of shards, with the events of a run.
pub fn merge(job: &Job, options: &Options, stop: &Stop, on_event: &mut dyn FnMut(&Event)) -> Status {
    let started = Instant::now();
    let (flagger, review) = Flagger::new();
    let events =
        RefCell::new(Events { job, flagger, log: Log::new(job), on_event, finished: 0, skipped: 0, failed: 0 });
    let (ledger, denoiser) = (&Ledger::default(), &output::Denoiser::default());
    let scope = JobScope { job, options, stop, winding_up: stop, events: &events, ledger, denoiser };
    scope.emit(EventKind::JobStarted {
        frames: job.frames.count() as u64,
        resolution: [job.region().size.width, job.region().size.height],
        samples: job.samples,
        host: health::host(),
        pid: std::process::id(),
    });
    let visited = ledger.open(job, || Source::load(Arc::new(job.clone()))).and_then(|mut source| {
        scope.watching(|watch| source.check(watch))?;
        review.send(source.review(options.keep_finished)).ok();
        source.take_notices().into_iter().for_each(|notice| scope.emit(notice));
        output::sweep_folders(job, job.frames.iter());
        let mut merger = Merger { scope, source, finished: FinishedFrames::default() };
        visit::visit_all(job.frames.iter(), &mut merger)?;
        ledger.close(job, ledger.recheck(job, options))?;
        movie::finish(scope, &merger.source)
    });
    let Events { finished, skipped, failed, .. } = *events.borrow();
    let unmerged =
        || Failure::new(Status::FrameFailed, format!("{failed} of {} frames cannot be merged", job.frames.count()));
    let failure = visited.err().or_else(|| (failed > 0).then(unmerged));
    let status = failure.as_ref().map_or(Status::Done, |failure| failure.status);
    scope.emit(EventKind::JobFinished {
        status,
        frames_finished: finished,
        frames_skipped: skipped,
        frames_failed: failed,
        frames_flagged: 0,
        flagged: Vec::new(),
        seconds: started.elapsed().as_secs_f64(),
        message: failure.map(|failure| failure.message),
        devices: Vec::new(),
    });
    status
}

/// What [`merge`] would do to each frame. It writes nothing.
pub fn dry_merge(job: &Job, options: &Options) -> Result<Vec<FramePlan>, Failure> {
    let plan = |key: Key| {
        let (action, reason) = match plan::need(job, options, key) {
            Need::Nothing { reason, .. } => (Action::Skip, reason),
            Need::Work(_) => match checkpoint::merge_shards(&checkpoint_spec(job, key)) {
                Ok(_) => (Action::Write, "its shards have every sample".into()),
                Err(ShardError::Storage(error)) => return Err(error.into()),
                Err(incomplete) => (Action::Skip, incomplete.to_string()),
            },
        };
        Ok(FramePlan { frame: key.frame, action, reason })
    };
    keys(job)?.into_iter().map(plan).collect()
}

fn stopped() -> Failure {
    Failure::new(Status::Interrupted, "stopped; running it again merges the rest")
}

struct Merger<'a> {
    scope: JobScope<'a>,
    source: Source,
    finished: FinishedFrames,
}

impl Visitor for Merger<'_> {
    fn visit(&mut self, frame: i64) -> Result<Option<Holder>, Failure> {
        let (scope, key) = (self.scope, self.source.key(frame, None)?);
        if scope.stop.requested() {
            return Err(stopped());
        }
        if let Some(reason) = self.finished.reason_to_skip(scope, &self.source, key) {
            scope.emit(EventKind::skipped(frame, reason));
            return Ok(None);
        }
        match scope.ride_out(|| Checkpoint::claim(&checkpoint_spec(scope.job, key)))? {
            Claim::Ours(checkpoint) => self.merge_frame(*checkpoint).map(|()| None),
            Claim::Held(holder) => Ok(Some(holder)),
        }
    }
}

impl Merger<'_> {
    fn merge_frame(&mut self, mut checkpoint: Checkpoint) -> Result<(), Failure> {
        let (scope, key) = (self.scope, checkpoint.key());
        let frame = key.frame;
        let mut spec = checkpoint_spec(scope.job, key);
        // The exporter is not started for a frame that lacks shards in any case.
        let lack = self.source.needs_exporter(key).then(|| checkpoint::merge_shards(&spec).err()).flatten();
        if lack.is_none() {
            spec.export = scope.watching(|watch| self.source.fetch(key, true, watch))?;
            checkpoint.bind(spec.export);
        }
        let Merged { film, warnings } = match lack.map_or_else(|| checkpoint::merge_shards(&spec), Err) {
            Ok(merged) => merged,
            Err(ShardError::Storage(error)) => return Err(error.into()),
            Err(incomplete) => {
                // Another merge may have finished the frame, and removed its shards, before we claimed it.
                scope.emit(match self.finished.reason_to_skip(scope, &self.source, key) {
                    Some(reason) => EventKind::skipped(frame, reason),
                    None => EventKind::failed(frame, format!("frame {frame}: {incomplete}")),
                });
                return Ok(());
            }
        };
        warnings.into_iter().for_each(|warning| scope.warn(format!("frame {frame}: {warning}")));
        let metadata = self.source.metadata(frame)?;
        let finisher = Finisher { scope, checkpoint, metadata: &metadata, film: &film, origin: Origin::Merge };
        match finisher.finish(Rendering { complete: true, devices: Vec::new(), time: Duration::ZERO })? {
            Ending::Reported => Ok(()),
            Ending::Stopped => Err(stopped()),
            // Unlike a render, a merge has no samples to make while the outputs cannot be written.
            Ending::Unwritten(error) => Err(error.into()),
        }
    }
}

/// Logs a merge's events, hands them on, and counts its frames.
struct Events<'a> {
    job: &'a Job,
    flagger: Flagger,
    log: Log,
    on_event: &'a mut dyn FnMut(&Event),
    finished: u64,
    skipped: u64,
    failed: u64,
}

impl Emit for RefCell<Events<'_>> {
    fn emit(&self, kind: EventKind) {
        let events = &mut *self.borrow_mut();
        match kind {
            EventKind::FrameFinished { .. } => events.finished += 1,
            EventKind::FrameSkipped { .. } => events.skipped += 1,
            EventKind::FrameFailed { .. } => events.failed += 1,
            _ => {}
        }
        for event in events.flagger.flag(Event::now(&events.job.name, kind)) {
            events.log.pass_on(&event, events.on_event);
        }
    }
}
