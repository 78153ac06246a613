//! A job's scene, as the source of its frames' fingerprints and packs.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::exports::Exports;
use crate::checkpoint::{self, Key};
use crate::external::Watch;
use crate::film::{Fingerprint, ImageVersion, Shard};
use crate::identity::{self, Fingerprinter};
use crate::job::{BounceLimits, Job};
use crate::node::events::review::Review;
use crate::node::{EventKind, Failure, Status};
use crate::pack::{Pack, PackError, Packer, share_lost_in_glass};
use crate::scene::{self, FrameMetadata, Notice, StagedScene};

pub struct Source {
    job: Arc<Job>,
    /// That of a source is loaded only when it is needed, since that may take the exporter.
    scene: Option<Arc<StagedScene>>,
    exports: Option<Exports>,
    fingerprinter: Arc<Fingerprinter>,
    image_version: ImageVersion,
    dependencies: Vec<PathBuf>,
    /// Those that are known so far, of which the first `told` have been passed on.
    notices: Vec<Notice>,
    told: usize,
    /// Made for the first frame that needs rendering, so a finished job builds no BVH.
    packer: Option<Packer>,
    has_checked_glass: bool,
}

impl Source {
    pub fn load(job: Arc<Job>) -> Result<Self, Failure> {
        let exports = job.external.as_ref().map(|external| Exports::new(Arc::clone(&job), external)).transpose()?;
        let (scene, fingerprinter, image_version, dependencies) = match &exports {
            Some(it) => {
                (None, Arc::clone(&it.fingerprinter), identity::EXTERNAL_IMAGE_VERSION, it.dependencies.clone())
            }
            None => {
                let scene = Arc::new(job.load_scene()?);
                let fingerprinter = Arc::new(Fingerprinter::new(Arc::clone(&job), Arc::clone(&scene)));
                let (version, files) = (identity::image_version(&job, &scene), scene.summary().dependencies.clone());
                (Some(scene), fingerprinter, version, files)
            }
        };
        let own = scene.as_ref().map(|scene| scene.summary().notices.clone());
        let notices = own.or_else(|| exports.as_ref()?.recorded_notices()).unwrap_or_default();
        let (told, packer, has_checked_glass) = (0, None, false);
        let mut source = Self {
            job,
            scene,
            exports,
            fingerprinter,
            image_version,
            dependencies,
            notices,
            told,
            packer,
            has_checked_glass,
        };
        if source.exports.as_ref().is_some_and(|exports| !exports.is_lazy()) {
            source.scene(Watch::default())?;
        }
        Ok(source)
    }

    /// Finds all that a run would be refused for before its first frame.
    pub fn check(&mut self, watch: Watch) -> Result<(), Failure> {
        let Some(exports) = &self.exports else { return Ok(()) };
        self.job.check_exported_frames()?;
        if exports.recorded_notices().is_none() {
            self.scene(watch)?;
        }
        self.job.admit(&self.notices).map_err(bad_scene)
    }

    fn scene(&mut self, watch: Watch) -> Result<Arc<StagedScene>, Failure> {
        if let Some(scene) = &self.scene {
            return Ok(Arc::clone(scene));
        }
        let saved = checkpoint::saved_frames(&self.job.checkpoint.dir).unwrap_or_default();
        let keys: Vec<_> = saved.into_iter().flat_map(|frame| self.key(frame, None)).collect();
        let exports = self.exports.as_mut().expect("any other scene is loaded from the start");
        let kept = keys.into_iter().map(|key| exports.kept_folder(key)).collect();
        let scene = Arc::new(exports.load_scene(kept, watch)?);
        self.learn(&scene.summary().notices);
        Ok(Arc::clone(self.scene.insert(scene)))
    }

    fn learn(&mut self, notices: &[Notice]) {
        let known: HashSet<_> = self.notices.iter().cloned().collect();
        self.notices.extend(notices.iter().filter(|notice| !known.contains(notice)).cloned());
        self.exports.iter_mut().for_each(|exports| exports.record_notices(&self.notices));
    }

    /// Makes the frame's scene ready for `metadata` and `pack`, and gives the hash of its export if it has one.
    ///
    /// With `is_claimed`, this run holds the frame, and a new export is kept beside its checkpoint.
    pub fn fetch(&mut self, key: Key, is_claimed: bool, watch: Watch) -> Result<Option<Fingerprint>, Failure> {
        let scene = self.scene(watch)?;
        let Some(exports) = &mut self.exports else { return Ok(None) };
        exports.fetch(key, is_claimed, watch)?;
        identity::export_hash(&self.job, &scene, key.frame).map(Some).map_err(bad_scene)
    }

    /// Whether `fetch` would have to ask the exporter for the frame.
    pub fn needs_exporter(&self, key: Key) -> bool {
        self.exports.as_ref().is_some_and(|exports| exports.is_lazy() && !exports.kept_folder(key).exists())
    }

    /// Lets the exporters go on to the first later frames that `is_wanted`, while this one is packed and rendered.
    pub fn look_ahead(&mut self, after: Key, is_wanted: impl Fn(Key) -> bool) {
        if self.exports.as_ref().is_some_and(Exports::is_lazy) {
            // Views all show the frame that has been exported already.
            let later = self.job.order.of(&self.job.frames, Some(after.frame)).take_while(|_| self.job.views.is_none());
            let wanted = later.flat_map(|frame| self.key(frame, after.shard)).filter(|&key| is_wanted(key));
            let next: Vec<_> = wanted.take(crate::external::MOST_EXPORTERS).collect();
            self.exports.iter_mut().for_each(|exports| exports.look_ahead(&next));
        }
    }

    /// Those that it has not given before.
    pub fn take_notices(&mut self) -> Vec<EventKind> {
        let event = |notice: &Notice| match notice {
            Notice::Info(message) => EventKind::Note { message: message.clone() },
            other => EventKind::Warning { message: other.message().into() },
        };
        self.notices[std::mem::replace(&mut self.told, self.notices.len())..].iter().map(event).collect()
    }

    /// With `keeps_stale`, whole frames of another scene count too, as they do for `--keep-finished`.
    pub fn review(&self, keeps_stale: bool) -> Review {
        Review::new(Arc::clone(&self.job), Arc::clone(&self.fingerprinter), &self.notices, keeps_stale)
    }

    /// Whether it does without a texture or a material that it names.
    pub fn lacks_files(&self) -> bool {
        self.notices.iter().any(|notice| matches!(notice, Notice::Missing(_)))
    }

    pub fn dependencies(&self) -> &[PathBuf] {
        &self.dependencies
    }

    fn fetched(&self) -> Arc<StagedScene> {
        Arc::clone(self.scene.as_ref().expect("a frame is fetched first"))
    }

    pub fn metadata(&self, frame: i64) -> Result<FrameMetadata, Failure> {
        self.fetched().for_frame(frame).and_then(|it| it.metadata_at(self.job.seconds(frame))).map_err(bad_scene)
    }

    pub fn key(&self, frame: i64, shard: Option<Shard>) -> Result<Key, Failure> {
        let fingerprint = self.fingerprinter.of_frame(frame).map_err(bad_scene)?;
        Ok(Key { frame, fingerprint, image_version: self.image_version, shard })
    }

    /// A warning, for the first pack alone, if limits on bounces leave its glass dark.
    pub fn check_glass(&mut self, frame: i64, pack: &Pack) -> Option<String> {
        const NOTICEABLE: f32 = 0.02;
        let is_first = !std::mem::replace(&mut self.has_checked_glass, true);
        // With direct light alone, black glass is what was asked for.
        let lost = if is_first && self.job.max_bounces > 1 { share_lost_in_glass(pack) } else { 0.0 };
        let (percent, most) = (100.0 * lost, self.job.max_bounces);
        let others = if self.job.bounces == BounceLimits::default() { "" } else { " or `bounces`" };
        (lost >= NOTICEABLE).then(|| {
            format!(
                "frame {frame}: {percent:.0}% of the paths run out of bounces in glass, which is then too dark; \
                 each face of a solid takes one, so raise `max_bounces` (it is {most}){others}"
            )
        })
    }

    pub fn pack(&mut self, frame: i64) -> Result<Pack, Failure> {
        let scene = self.fetched();
        // A damaged map costs only the views that draw it.
        scene.check_view_map(frame).map_err(|error| Failure::new(Status::FrameFailed, error))?;
        if self.exports.is_some() || self.job.views.is_some() {
            // What appears only later in a shot is not in its summary.
            let notices =
                scene.for_frame(frame).and_then(|it| it.notices_at(self.job.seconds(frame))).map_err(bad_scene)?;
            if notices.iter().any(|notice| !self.notices.contains(notice)) {
                self.learn(&notices);
            }
            self.job.admit(&notices).map_err(bad_scene)?;
        }
        let packer = self.packer.get_or_insert_with(|| Packer::new(scene, &self.job));
        packer.pack(frame).map_err(failure)
    }
}

/// For a look at the scene. Of a source it has the exporter evaluate one frame.
pub fn load_scene(job: &Job) -> Result<StagedScene, Failure> {
    match &job.external {
        Some(external) => Ok(job.load_exported(external.supply(None)?)?),
        None => Ok(job.load_scene()?),
    }
}

/// A scene with nothing in it but sky.
pub fn empty_pack() -> Result<Pack, Failure> {
    Source::load(Arc::new(Job::of_white_sky()))?.pack(1)
}

fn bad_scene(error: scene::Error) -> Failure {
    Failure::new(Status::BadInput, error)
}

fn failure(error: PackError) -> Failure {
    match error {
        PackError::Scene(error) => bad_scene(error),
        PackError::Memory(error) if error.kind() == io::ErrorKind::FileTooLarge => Failure::new(
            Status::CannotWrite,
            "the scene does not fit under the file-size limit, which binds shared memory too; raise it (`ulimit -f`)",
        ),
        PackError::Memory(error) => Failure::new(Status::FrameFailed, format!("cannot pack the scene: {error}")),
    }
}
