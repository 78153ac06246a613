//! The thread that loads a job's scene and prepares its frames, ahead of the devices.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::context::{PreparedFrame, Request, RunContext, RunMessage};
use crate::checkpoint::{Checkpoint, Claim, Key};
use crate::film::{Film, Grid, PATCH_SIDE, Patches, Rect, Region, Resolution, SampleRange};
use crate::job::{Frames, Job};
use crate::node::events::review::Review;
use crate::node::frames::adaptive::ConvergenceTest;
use crate::node::frames::shared_film::SharedFilm;
use crate::node::frames::source::Source;
use crate::node::frames::visit::{self, FinishedFrames, Visitor};
use crate::node::frames::{finish, ledger, movie, plan};
use crate::node::schedule::Backlog;
use crate::node::{EventKind, Failure, PixelSample, Status};
use crate::output;
use crate::storage::Holder;

/// A launch holds at least one sample of one tile, and must stay short even on one core.
const LARGEST_TILE: u32 = 256;

enum Visit {
    Skipped(String),
    Held(Holder),
    Prepared(Box<PreparedFrame>),
}

struct Feeder {
    context: RunContext,
    source: Source,
    review: Sender<Review>,
    permits: Receiver<()>,
    /// The run loop has allowed it to prepare a frame, and it has not yet prepared one.
    permitted: bool,
    folders_checked: bool,
    finished: FinishedFrames,
}

/// The body of the thread. It ends early if `permits` is dropped.
pub fn feed(context: RunContext, preloaded: Option<Source>, permits: Receiver<()>, review: &Sender<Review>) {
    let load = || plan::source_for(Arc::clone(&context.job), &context.options);
    let ended = preloaded.map_or_else(|| context.ledger.open(&context.job, load), Ok).and_then(|mut source| {
        context.scope().watching(|watch| source.check(watch))?;
        let (context, review, finished) = (context.clone(), review.clone(), FinishedFrames::default());
        Feeder { context, source, review, finished, permits, permitted: false, folders_checked: false }.run()
    });
    context.tell(RunMessage::FeederEnded(ended));
}

impl Visitor for Feeder {
    fn visit(&mut self, frame: i64) -> Result<Option<Holder>, Failure> {
        let message = match self.prepare(frame) {
            Ok(Visit::Held(holder)) => return Ok(Some(holder)),
            Ok(Visit::Skipped(reason)) => RunMessage::Event(EventKind::skipped(frame, reason)),
            Ok(Visit::Prepared(prepared)) => {
                self.permitted = false;
                RunMessage::Prepared(prepared)
            }
            Err(Failure { status: Status::FrameFailed, message }) => {
                RunMessage::Event(EventKind::failed(frame, format!("frame {frame}: {message}")))
            }
            Err(failure) => return Err(failure),
        };
        if self.context.tell(message) { Ok(None) } else { Err(abandoned()) }
    }

    fn wait_to_revisit(&mut self) -> Result<(), Failure> {
        self.ask(Request::Revisit)
    }
}

impl Feeder {
    fn run(&mut self) -> Result<(), Failure> {
        let job = Arc::clone(&self.context.job);
        self.tell_notices();
        for (x, y) in self.context.options.inject.poisons() {
            if let Some(bounds) = outside(&job, x, y) {
                self.context.scope().warn(format!("poison={x}:{y} lies outside {bounds}, so it stages no fault"));
            }
        }
        if self.context.options.only_sample.is_none() {
            output::sweep_folders(&job, job.frames.iter());
        }
        visit::visit_all(job.order.of(&job.frames, None), self)?;
        let mut lost = self.recheck()?;
        // Once only, or a run would race for ever with whatever takes its frames away.
        if let Some(frames) = lost {
            self.context.scope().warn(format!("{}; rendering that again", ledger::describe_loss(&frames)));
            visit::visit_all(frames.iter(), self)?;
            lost = self.recheck()?;
        }
        self.context.ledger.close(&job, lost)?;
        if self.context.options.writes_frames() { movie::finish(self.context.scope(), &self.source) } else { Ok(()) }
    }

    fn tell_notices(&mut self) {
        if self.context.options.only_sample.is_none() {
            self.review.send(self.source.review(self.context.options.keep_finished)).ok();
        }
        self.source.take_notices().into_iter().for_each(|notice| self.context.scope().emit(notice));
    }

    /// Waits until every frame is written, and gives those that are not there.
    fn recheck(&self) -> Result<Option<Frames>, Failure> {
        self.ask(Request::Recheck)?;
        let lost = self.context.ledger.recheck(&self.context.job, &self.context.options);
        lost.iter().for_each(|frames| _ = self.context.tell(RunMessage::Lost(frames.clone())));
        Ok(lost)
    }

    fn prepare(&mut self, frame: i64) -> Result<Visit, Failure> {
        let context = self.context.clone();
        let (job, options, scope) = (&*context.job, &*context.options, context.scope());
        let key = self.source.key(frame, options.shard)?;
        if let Some(sample) = options.only_sample {
            return self.prepare_lone_sample(key, sample);
        }
        if let Some(reason) = self.finished.reason_to_skip(scope, &self.source, key) {
            return Ok(Visit::Skipped(reason));
        }
        if !std::mem::replace(&mut self.folders_checked, true) {
            output::check_folders(job, frame)?;
            if key.shard.is_none() {
                plan::check_tools(job, options, &context.stop)?;
            }
        }
        self.get_permit()?;
        let (started, spec) = (Instant::now(), plan::checkpoint_spec(job, key));
        let mut checkpoint = match scope.ride_out(|| Checkpoint::claim(&spec))? {
            Claim::Ours(checkpoint) => *checkpoint,
            Claim::Held(holder) => return Ok(Visit::Held(holder)),
        };
        // Another run may have finished it in the meantime.
        if let Some(reason) = self.finished.reason_to_skip(scope, &self.source, key) {
            return Ok(Visit::Skipped(reason));
        }
        checkpoint.bind(scope.watching(|watch| self.source.fetch(key, true, watch))?);
        self.source.look_ahead(key, |next| plan::is_open(job, options, next));
        let mut film = if options.restart {
            scope.ride_out(|| checkpoint.restart(tile_size(job)))?
        } else {
            let resumed = scope.ride_out(|| checkpoint.resume(tile_size(job)))?;
            resumed.warnings.into_iter().for_each(|warning| scope.warn(format!("frame {frame}: {warning}")));
            resumed.film
        };
        let held = |tile| film.tile(tile).samples.clone();
        let mut backlog = Backlog::new(film.grid(), spec.wanted(), held, options.time_limit.is_some());
        backlog.pixel_blocks = film.channels().blocks();
        let convergence = ConvergenceTest::of(job);
        if let Some(convergence) = convergence {
            backlog = backlog.adaptive(film.grid().tiles().map(|tile| convergence.judge(&mut film, tile, 0)));
        }
        if backlog.pending() == 0 && key.shard.is_some() {
            // Its samples may have come from shards of another count, in which `merge` would not look for them.
            finish::save(scope, &mut checkpoint, &film, None)?;
            scope.ledger.note_done(key);
            return Ok(Visit::Skipped(plan::SHARD_IS_SAVED.into()));
        }
        let pack = (backlog.pending() > 0).then(|| self.source.pack(frame)).transpose()?;
        self.tell_notices();
        if let Some(message) = pack.as_ref().and_then(|pack| self.source.check_glass(frame, pack)) {
            self.context.tell(RunMessage::Event(EventKind::Warning { message }));
        }
        let (checkpoint, film) = (Some(checkpoint), Arc::new(SharedFilm::new(film, convergence)));
        Ok(Visit::Prepared(Box::new(PreparedFrame {
            key,
            checkpoint,
            film,
            metadata: Arc::new(self.source.metadata(key.frame)?),
            backlog,
            pack,
            took: started.elapsed(),
        })))
    }

    fn prepare_lone_sample(&mut self, key: Key, sample: PixelSample) -> Result<Visit, Failure> {
        let job = &self.context.job;
        let Resolution { width, height } = job.region().size;
        if let Some(bounds) = outside(job, sample.x, sample.y) {
            let message = format!("--only-sample {sample} lies outside {bounds}");
            return Err(Failure::new(Status::BadInput, message));
        }
        self.get_permit()?;
        self.context.scope().watching(|watch| self.source.fetch(key, false, watch))?;
        let grid = Grid { width, height, tile_size: LARGEST_TILE };
        let backlog = Backlog::new(grid, SampleRange { start: 0, end: 0 }, |_| Default::default(), false);
        let (film, pack) = (
            Arc::new(SharedFilm::new(Film::with_channels(grid, self.context.job.channels()), None)),
            Some(self.source.pack(key.frame)?),
        );
        Ok(Visit::Prepared(Box::new(PreparedFrame {
            key,
            checkpoint: None,
            film,
            metadata: Arc::new(self.source.metadata(key.frame)?),
            backlog,
            pack,
            took: Duration::ZERO,
        })))
    }

    fn get_permit(&mut self) -> Result<(), Failure> {
        if std::mem::replace(&mut self.permitted, true) { Ok(()) } else { self.ask(Request::Prepare) }
    }

    fn ask(&self, request: Request) -> Result<(), Failure> {
        self.context.tell(RunMessage::Request(request));
        self.permits.recv().map_err(|_| abandoned())
    }
}

/// The part that is rendered, in words, if this pixel is not in it.
fn outside(job: &Job, column: u32, row: u32) -> Option<String> {
    let Region { x, y, size: Resolution { width, height } } = job.region();
    let frame = || format!("the frame, which is {width}x{height}");
    let bounds = || job.crop.map_or_else(frame, |crop| format!("the crop, which is {crop}"));
    (!(Rect { x, y, width, height }).contains(column, row)).then(bounds)
}

fn abandoned() -> Failure {
    Failure::new(Status::Interrupted, "stopped")
}

/// Small frames get small tiles, so that there are enough to share out. So do those with many passes, so that a tile's
/// result stays in the processor's cache while it is checked and merged.
fn tile_size(job: &Job) -> u32 {
    let wants_small = job.region().pixels() < 512 * 512 || job.channels().blocks() > 8;
    let size = job.tile_size.unwrap_or(if wants_small { 32 } else { 64 });
    match job.noise_threshold {
        Some(_) => size.next_multiple_of(PATCH_SIDE).min(Patches::LARGEST_TILE),
        None => size.min(LARGEST_TILE),
    }
}
