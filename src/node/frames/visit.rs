//! Going through a job's frames, for `render` and `merge`: passing over those that are finished, and coming back to
//! those that another run holds.

use std::collections::BTreeMap;

use super::ledger::OVERTAKEN;
use super::plan::{self, Need, checkpoint_spec};
use super::scope::JobScope;
use super::source::Source;
use crate::checkpoint::{self, Key, OtherRelease};
use crate::job::{Frames, Job};
use crate::node::{Failure, Status};
use crate::output::{self, Depth};
use crate::storage::Holder;

pub trait Visitor {
    /// Deals with a frame, or gives the run that holds it.
    fn visit(&mut self, frame: i64) -> Result<Option<Holder>, Failure>;

    /// Returns when it is time for another try at the frames that were held.
    fn wait_to_revisit(&mut self) -> Result<(), Failure> {
        Ok(())
    }
}

/// Visits each frame, and then those that were held, for as long as each round finds one of them free.
pub fn visit_all(frames: impl Iterator<Item = i64>, visitor: &mut impl Visitor) -> Result<(), Failure> {
    let mut held = round(frames, visitor)?;
    while let Some((frame, holder)) = held.first() {
        visitor.wait_to_revisit()?;
        let still_held = round(held.iter().map(|(frame, _)| *frame), visitor)?;
        if still_held.len() == held.len() {
            let others = if held.len() > 1 { format!(" and {} more", held.len() - 1) } else { String::new() };
            let message = format!("{holder} holds frame {frame}{others}; run this again once it has ended");
            return Err(Failure::new(Status::Interrupted, message));
        }
        held = still_held;
    }
    Ok(())
}

/// Gives the frames that other runs hold.
fn round(frames: impl Iterator<Item = i64>, visitor: &mut impl Visitor) -> Result<Vec<(i64, Holder)>, Failure> {
    frames.filter_map(|frame| visitor.visit(frame).map(|holder| Some((frame, holder?))).transpose()).collect()
}

/// Finds the frames that need no work, and warns once if some are of another image version.
#[derive(Default)]
pub struct FinishedFrames {
    has_warned: bool,
}

impl FinishedFrames {
    /// Why the frame needs no work, if that is so. It then clears up after a run that died just after writing it.
    pub fn reason_to_skip(&mut self, scope: JobScope, source: &Source, key: Key) -> Option<String> {
        let Need::Nothing { reason, other_release } = plan::need(scope.job, scope.options, key) else {
            return scope.ledger.is_overtaken(scope.job, key).then(|| {
                scope.ledger.note_overtaken(key.frame);
                OVERTAKEN.into()
            });
        };
        if other_release && !std::mem::replace(&mut self.has_warned, true) {
            image_version_warning(scope.job, source).into_iter().for_each(|warning| scope.warn(warning));
        }
        checkpoint::tidy(&checkpoint_spec(scope.job, key), || {
            output::samples_finished(scope.job, key, Depth::Thorough)
        });
        scope.ledger.note_done(key);
        Some(reason)
    }
}

/// Names all the job's finished frames that are of another image version, and the cure.
fn image_version_warning(job: &Job, source: &Source) -> Option<String> {
    let mut by_versions: BTreeMap<_, Vec<i64>> = BTreeMap::new();
    // A frame that the scene cannot give is reported when it is visited.
    for key in job.frames.iter().flat_map(|frame| source.key(frame, None)) {
        let outputs = output::inspect(job, key.frame, key.fingerprint, Depth::Quick);
        if let Some(OtherRelease::ImageVersion { found, ours }) = outputs.other_release(key.image_version) {
            by_versions.entry((found, ours)).or_default().push(key.frame);
        }
    }
    let all = Frames::of(by_versions.values().flatten().copied())?;
    let groups = by_versions.into_iter().filter_map(|((found, ours), frames)| {
        let (noun, verb) = if frames.len() == 1 { ("frame", "is") } else { ("frames", "are") };
        Some(format!("finished {noun} {} {verb} {}", Frames::of(frames)?, OtherRelease::ImageVersion { found, ours }))
    });
    Some(format!(
        "{}. Such frames are kept, but may not match what this release renders. For a shot that is all alike, render the \
         rest with that release, or run this one with --restart --frames {all}",
        groups.collect::<Vec<_>>().join("; ")
    ))
}
