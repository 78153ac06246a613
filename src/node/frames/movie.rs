//! A job's movie, which the run that finds all its frames there makes.

use rayon::prelude::*;

use super::plan;
use super::scope::JobScope;
use super::source::Source;
use crate::job::Frames;
use crate::node::{EventKind, Failure, Status};
use crate::output::movie::{self, Fault, Reel};
use crate::output::{self, Depth};

/// An encoder holds dozens of frames back, and says nothing while it works those off.
const PATIENCE_IN_HANG_TIMEOUTS: u32 = 10;

/// Does nothing if the job has no movie, or has it already.
pub fn finish(scope: JobScope, source: &Source) -> Result<(), Failure> {
    let JobScope { job, options, .. } = scope;
    let Some(movie) = &job.movie else { return Ok(()) };
    let (frames, name) = (movie.frames_in(job), movie.path.display());
    let keys: Vec<_> = frames.iter().map(|frame| (frame, source.key(frame, None).ok())).collect();
    let lacking = keys.into_par_iter().filter_map(|(frame, key)| {
        let found = key.map(|key| output::inspect(job, frame, key.fingerprint, Depth::Quick));
        (!found.is_some_and(|it| it.is_current() || (options.keep_finished && it.is_whole()))).then_some(frame)
    });
    if let Some(lacking) = Frames::of(lacking.collect::<Vec<_>>()) {
        let (lacking, all) = (lacking.count(), frames.count());
        let message = format!("{name} waits for {lacking} of its {all} frames; the run that finishes them makes it");
        scope.emit(EventKind::Note { message });
        return Ok(());
    }
    let failure = |fault| match fault {
        _ if scope.stop.requested() => {
            Failure::new(Status::Interrupted, format!("stopped; running it again makes {name}"))
        }
        Fault::Storage(error) => error.into(),
        Fault::Other(why) => Failure::new(Status::FrameFailed, format!("the frames are done, but not {name}: {why}")),
    };
    let reel = Reel::of(job, movie).map_err(failure)?;
    if reel.is_made() && !options.restart {
        return Ok(());
    }
    plan::check_encoder(job)?;
    let patience = options.hang_timeout.saturating_mul(PATIENCE_IN_HANG_TIMEOUTS);
    if let Some(aside) = movie::make(&reel, patience, &|| scope.stop.requested()).map_err(failure)? {
        scope.warn(format!("{name} was not written by tilefarm; moved it to {}", aside.display()));
    }
    scope.emit(EventKind::MovieFinished { path: movie.path.display().to_string(), frames: frames.count() as u64 });
    Ok(())
}
