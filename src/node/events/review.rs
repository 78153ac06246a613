//! The flags of a job's frames, from its scene and the stamps of its outputs. They need no log, so every run and every
//! machine finds the same.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::identity::Fingerprinter;
use crate::job::Job;
use crate::output::{self, Depth, Findings, Flag};
use crate::scene::Notice;

pub struct Review {
    job: Arc<Job>,
    fingerprinter: Arc<Fingerprinter>,
    /// What the scene leaves out of every frame, with the message that names it.
    pub omissions: Vec<(Flag, String)>,
    keeps_stale: bool,
    found: HashMap<i64, Findings>,
    absent: HashSet<i64>,
}

impl Review {
    pub fn new(job: Arc<Job>, fingerprinter: Arc<Fingerprinter>, notices: &[Notice], keeps_stale: bool) -> Self {
        let omission = |notice: &Notice| match notice {
            Notice::Unsupported(message) => Some((Flag::Unsupported, message.clone())),
            Notice::Missing(message) => Some((Flag::MissingAsset, message.clone())),
            Notice::Info(_) | Notice::Warning(_) => None,
        };
        let omissions = notices.iter().filter_map(omission).collect();
        Self { job, fingerprinter, omissions, keeps_stale, found: HashMap::new(), absent: HashSet::new() }
    }

    /// Spares it reading a frame that the caller has inspected. `None` is a frame that is not on disk.
    pub fn learn(&mut self, frame: i64, findings: Option<Findings>) {
        match findings {
            Some(findings) => _ = self.found.insert(frame, findings),
            None => _ = self.absent.insert(frame),
        }
    }

    /// Looks again for the frames that were not there, and at one that may have been replaced.
    pub(super) fn refresh(&mut self, replaced: Option<i64>) {
        self.absent.clear();
        replaced.map(|frame| self.found.remove(&frame));
    }

    /// Those of a frame's files that are there.
    pub(super) fn outputs(&self, frame: i64) -> Vec<PathBuf> {
        self.job.outputs.iter().map(|output| output.path(frame)).filter(|path| path.exists()).collect()
    }

    /// None for a frame that is not on disk.
    pub fn flags(&mut self, frame: i64) -> Vec<Flag> {
        let jump = self.jump(frame).map(|_| Flag::BrightnessJump);
        self.own_flags(frame).into_iter().chain(jump).collect()
    }

    /// Those that do not depend on its neighbours.
    pub(super) fn own_flags(&mut self, frame: i64) -> Vec<Flag> {
        let Some(mut flags) = self.findings(frame).map(|it| it.flags().collect::<Vec<_>>()) else { return Vec::new() };
        flags.extend(Flag::ALL.into_iter().filter(|flag| self.omissions.iter().any(|(known, _)| known == flag)));
        flags
    }

    /// The neighbours against which its brightness jumps, if it does.
    ///
    /// They need not be of the job, which may be one task's share of a shot.
    pub(super) fn jump(&mut self, frame: i64) -> Option<[i64; 2]> {
        // Views have no order.
        let own = self.brightness(frame).filter(|_| self.job.views.is_none())?;
        let steps = [Some(1), self.even_step(frame)];
        let mut sides = |step: i64| {
            let mut side = |step: i64| Some((self.brightness(frame + step)?, self.brightness(frame + 2 * step)));
            Some((step, [side(-step)?, side(step)?]))
        };
        let (step, sides) = steps.into_iter().flatten().find_map(&mut sides)?;
        output::is_jump(own, sides).then(|| [frame - step, frame + step])
    }

    /// Whether every frame of the job that has a say in `jump` is on disk.
    pub(super) fn is_settled(&mut self, frame: i64) -> bool {
        self.nearby(frame).into_iter().all(|near| self.findings(near).is_some())
    }

    /// The job's frames up to two places from this one.
    pub(super) fn nearby(&self, frame: i64) -> Vec<i64> {
        let frames = self.job.frames.as_slice();
        let place = frames.partition_point(|&other| other < frame);
        frames[place.saturating_sub(2)..frames.len().min(place + 3)].to_vec()
    }

    /// How far the job's frames before and after this one are, if they are equally far.
    fn even_step(&self, frame: i64) -> Option<i64> {
        let frames = self.job.frames.as_slice();
        let place = frames.binary_search(&frame).ok()?;
        let step = frame - frames[place.checked_sub(1)?];
        (*frames.get(place + 1)? - frame == step).then_some(step)
    }

    fn brightness(&mut self, frame: i64) -> Option<f32> {
        self.job.outputs[0].is_numbered().then(|| self.findings(frame)?.brightness)?
    }

    fn findings(&mut self, frame: i64) -> Option<&Findings> {
        if !self.found.contains_key(&frame) && !self.absent.contains(&frame) {
            self.learn(frame, self.read(frame));
        }
        self.found.get(&frame)
    }

    fn read(&self, frame: i64) -> Option<Findings> {
        // A source may take long over a frame that nobody has rendered.
        let fingerprint = self.job.outputs[0].path(frame).exists().then(|| self.fingerprinter.of_frame(frame))?.ok()?;
        let outputs = output::inspect(&self.job, frame, fingerprint, Depth::Quick);
        (outputs.is_current() || (self.keeps_stale && outputs.is_whole())).then_some(outputs.findings)
    }
}
