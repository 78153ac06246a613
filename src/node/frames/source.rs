//! A job's scene, as the source of its frames' fingerprints and packs.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::HumanBytes;

use crate::checkpoint::Key;
use crate::film::{Block, ImageVersion, Shard};
use crate::identity::{self, Fingerprinter};
use crate::job::{self, BounceLimits, Job, Overrides};
use crate::node::events::review::Review;
use crate::node::{EventKind, Failure, Status};
use crate::pack::{Pack, PackError, Packer, share_lost_in_glass};
use crate::scene::{self, FrameMetadata, Notice, StagedScene};

pub struct Source {
    job: Arc<Job>,
    scene: Arc<StagedScene>,
    fingerprinter: Arc<Fingerprinter>,
    image_version: ImageVersion,
    /// Made for the first frame that needs rendering, so a finished job builds no BVH.
    packer: Option<Packer>,
    has_checked_glass: bool,
}

impl Source {
    pub fn load(job: Arc<Job>) -> Result<Self, Failure> {
        let scene = Arc::new(job.load_scene().map_err(bad_scene)?);
        let fingerprinter = Arc::new(Fingerprinter::new(Arc::clone(&job), Arc::clone(&scene)));
        Ok(Self {
            image_version: identity::image_version(&job, &scene),
            fingerprinter,
            job,
            scene,
            packer: None,
            has_checked_glass: false,
        })
    }

    pub fn notices(&self) -> Vec<EventKind> {
        let event = |notice: &Notice| match notice {
            Notice::Info(message) => EventKind::Note { message: message.clone() },
            other => EventKind::Warning { message: other.message().into() },
        };
        self.scene.summary().notices.iter().map(event).collect()
    }

    /// With `keeps_stale`, whole frames of another scene count too, as they do for `--keep-finished`.
    pub fn review(&self, keeps_stale: bool) -> Review {
        Review::new(Arc::clone(&self.job), Arc::clone(&self.fingerprinter), &self.scene.summary().notices, keeps_stale)
    }

    /// Whether it does without a texture or a material that it names.
    pub fn lacks_files(&self) -> bool {
        self.scene.summary().notices.iter().any(|notice| matches!(notice, Notice::Missing(_)))
    }

    pub fn dependencies(&self) -> &[PathBuf] {
        &self.scene.summary().dependencies
    }

    pub fn metadata(&self, frame: i64) -> Result<FrameMetadata, Failure> {
        self.scene.metadata_at(self.job.seconds(frame)).map_err(bad_scene)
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
        let packer = self.packer.get_or_insert_with(|| Packer::new(Arc::clone(&self.scene), &self.job));
        packer.pack(frame).map_err(failure)
    }
}

/// Reads a job, and its scene too if only that can tell which frames it has.
pub fn load_job(path: &Path, overrides: &Overrides) -> Result<Job, Failure> {
    let job = job::load(path, overrides).map_err(|error| Failure::new(Status::BadInput, error))?;
    check_film_size(&job)?;
    job.resolve_frames().map_err(bad_scene)
}

fn check_film_size(job: &Job) -> Result<(), Failure> {
    const MOST_BYTES: u64 = 64 << 30;
    let bytes = job.region().pixels() * (job.channels().blocks() * size_of::<Block>()) as u64;
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    let (name, needs, most) = (&job.name, HumanBytes(bytes), HumanBytes(MOST_BYTES));
    let cure = "ask for fewer `passes`, or render it in parts with `crop`";
    Err(Failure::new(
        Status::BadInput,
        format!("{name}: a frame's sums would take {needs}, and may take {most}; {cure}"),
    ))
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
