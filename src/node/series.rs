//! Many jobs in a row, as the models of a data set are. The next few load while one renders, and one that is broken
//! costs only itself.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::frames::ledger::{Ledger, check_still_there};
use super::frames::plan;
use super::run::context::Preloaded;
use super::{Event, EventKind, Failure, FlaggedFrames, Options, Outcome, Pending, Status, Stop};
use crate::job::{Frames, Job};

/// Each holds a scene and its pack in memory.
const MOST_AHEAD: usize = 3;
const MOST_NAMED: usize = 10;
const STOP_POLL: Duration = Duration::from_millis(20);

type Loaded = Result<(Job, Option<Preloaded>), Failure>;
type OnEvent<'a> = &'a mut dyn FnMut(&Event);

/// `run` renders one job. `name` is what the closing event calls them all.
pub fn run_each(
    name: &str,
    jobs: Vec<Pending>,
    options: &Arc<Options>,
    stop: &Stop,
    on_event: OnEvent,
    mut run: impl FnMut(&Job, Option<Preloaded>, OnEvent) -> Outcome,
) -> Outcome {
    let most_ahead = (rayon::current_num_threads() / 4).clamp(1, MOST_AHEAD);
    let (mut tally, mut jobs, mut ahead) = (Tally::new(jobs.len()), jobs.into_iter(), VecDeque::new());
    // The first has the cores to itself.
    ahead.extend(jobs.next().map(|job| start_loading(job, options)));
    while let Some((own_name, loading)) = ahead.pop_front() {
        let Some(loaded) = wait_for(&loading, &own_name, stop) else {
            tally.note(Status::Interrupted);
            break;
        };
        ahead.extend(jobs.by_ref().take(most_ahead - ahead.len()).map(|job| start_loading(job, options)));
        let outcome = match loaded {
            Ok((job, preloaded)) => {
                let outcome = run(&job, preloaded, on_event);
                // Only the names of its files are wanted from here on.
                tally.done.extend((outcome.status == Status::Done).then_some(Job {
                    views: None,
                    external: None,
                    ..job
                }));
                outcome
            }
            Err(failure) => {
                on_event(&Event::refusal(&own_name, &failure));
                Outcome::of(&failure)
            }
        };
        // These are the node's, and every later job would meet them too.
        let is_hopeless = matches!(outcome.status, Status::NoDevice | Status::CannotWrite);
        tally.add(own_name, outcome);
        if is_hopeless {
            break;
        }
    }
    if options.writes_frames() {
        for (name, loss) in
            std::mem::take(&mut tally.done).iter().filter_map(|it| Some((&it.name, check_still_there(it).err()?)))
        {
            on_event(&Event::now(name, EventKind::Warning { message: loss.message.clone() }));
            tally.note(loss.status);
            tally.unfinished.push(name.clone());
        }
    }
    let message = tally.summary();
    let closing = match tally.status {
        Status::Done => EventKind::Note { message: message.clone() },
        _ => EventKind::Warning { message: message.clone() },
    };
    on_event(&Event::now(name, closing));
    tally.outcome(message)
}

/// The thread is never waited for, so that a stop does not wait for a large file.
fn start_loading(Pending { name, load }: Pending, options: &Arc<Options>) -> (String, Receiver<Loaded>) {
    let ((sender, loaded), options) = (crossbeam_channel::bounded(1), Arc::clone(options));
    std::thread::spawn(move || sender.send(load().and_then(|job| preload(job, &options))).ok());
    (name, loaded)
}

fn preload(job: Job, options: &Options) -> Loaded {
    // An exporter is supervised by the run that it serves.
    if job.external.is_some() {
        return Ok((job, None));
    }
    let ledger = Arc::<Ledger>::default();
    let mut source = ledger.open(&job, || plan::source_for(Arc::new(job.clone()), options))?;
    let is_open = |&frame: &i64| source.key(frame, options.shard).is_ok_and(|key| plan::is_open(&job, options, key));
    let first_open = job.order.of(&job.frames, None).find(is_open);
    // The packer keeps what it has built, and the run meets any fault again.
    first_open.into_iter().for_each(|frame| drop(source.pack(frame)));
    Ok((job, Some(Preloaded { ledger, source })))
}

/// `None` after a stop.
fn wait_for(loading: &Receiver<Loaded>, name: &str, stop: &Stop) -> Option<Loaded> {
    while !stop.requested() {
        match loading.recv_timeout(STOP_POLL) {
            Ok(loaded) => return Some(loaded),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                let message = format!("{name}: reading it met a bug in tilefarm; please report it, with the file");
                return Some(Err(Failure::new(Status::FrameFailed, message)));
            }
        }
    }
    None
}

struct Tally {
    total: usize,
    ended: usize,
    status: Status,
    done: Vec<Job>,
    unfinished: Vec<String>,
    /// Frames that were finished, skipped, failed and flagged.
    frames: [u64; 4],
    /// For each flag, the frames that have it in any job.
    flagged: BTreeMap<String, Frames>,
}

impl Tally {
    fn new(total: usize) -> Tally {
        let (done, unfinished, frames, flagged) = Default::default();
        Tally { total, ended: 0, status: Status::Done, done, unfinished, frames, flagged }
    }

    /// A broken model says not to retry, and that must not call off the models that another try would finish.
    fn note(&mut self, status: Status) {
        let calls_for_retry = |it| matches!(it, Status::NoDevice | Status::Interrupted | Status::CannotWrite);
        self.status = std::cmp::max_by_key(self.status, status, |&it| (calls_for_retry(it), it));
    }

    fn add(&mut self, name: String, outcome: Outcome) {
        self.ended += 1;
        self.note(outcome.status);
        self.unfinished.extend((outcome.status != Status::Done).then_some(name));
        let own = [outcome.frames_finished, outcome.frames_skipped, outcome.frames_failed, outcome.frames_flagged];
        self.frames.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        for FlaggedFrames { flag, frames } in outcome.flagged {
            let both = [frames.parse().ok(), self.flagged.remove(&flag)];
            self.flagged.extend(Frames::of(both.iter().flatten().flat_map(Frames::iter)).map(|all| (flag, all)));
        }
    }

    fn summary(&self) -> String {
        let Tally { total, ended, unfinished, .. } = self;
        let mut text = format!("{} of {total} models are done", ended - unfinished.len());
        if self.frames[3] > 0 {
            text += &format!(", with {} of their frames flagged", self.frames[3]);
        }
        if !unfinished.is_empty() {
            let more = unfinished.len().checked_sub(MOST_NAMED + 1).map(|more| format!(" and {} more", more + 1));
            let named = unfinished[..unfinished.len().min(MOST_NAMED)].join(", ");
            text += &format!("; not done: {named}{}", more.unwrap_or_default());
        }
        if ended < total {
            text += &format!("; {} were not begun, and running it again goes on with those", total - ended);
        }
        text
    }

    fn outcome(self, message: String) -> Outcome {
        let [frames_finished, frames_skipped, frames_failed, frames_flagged] = self.frames;
        let flagged = self.flagged.into_iter().map(|(flag, frames)| FlaggedFrames { flag, frames: frames.to_string() });
        Outcome {
            status: self.status,
            message: (self.status != Status::Done).then_some(message),
            frames_finished,
            frames_skipped,
            frames_failed,
            frames_flagged,
            flagged: flagged.collect(),
        }
    }
}
