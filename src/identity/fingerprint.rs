//! A frame's fingerprint: the hash of all that decides its sums. Nothing outside this module feeds it.
//!
//! Finished frames and checkpoints are recognised by it, so the bytes that are fed for an existing job never change,
//! and a new key feeds nothing at its default. Paths, file times and the number of samples are left out.

use std::sync::{Arc, Mutex, PoisonError};

use blake3::{Hash, Hasher};

use super::external;
use super::fields::Fields;
use super::keys::{add_light_override, add_lost_digits, add_passes, add_sampling, shot_fields, view_hash};
use crate::film::Fingerprint;
use crate::job::{Job, Pass};
use crate::scene::source::Inputs;
use crate::scene::{self, FrameMetadata, Names, RayKinds, StagedScene, ViewMaps};

/// Gives the fingerprints of a job's frames.
pub struct Fingerprinter {
    job: Arc<Job>,
    subject: Subject,
    view_maps: ViewMaps,
}

enum Subject {
    Scene(SceneHasher),
    /// What the exporter is given for each frame, and the hash of the job's keys.
    External(Box<dyn Fn(i64) -> Result<Hash, scene::Error> + Send + Sync>, Hash),
}

struct SceneHasher {
    job: Arc<Job>,
    scene: Arc<StagedScene>,
    /// The latest scene's hash, with what it was made from. It can cover a million names, and most frames share it.
    latest: Mutex<Option<(SceneKey, Hash)>>,
}

type SceneKey = (Arc<Inputs>, Arc<Names>);

impl Fingerprinter {
    pub fn new(job: Arc<Job>, scene: Arc<StagedScene>) -> Self {
        let view_maps = scene.view_maps().clone();
        let subject = Subject::Scene(SceneHasher { job: Arc::clone(&job), scene, latest: Mutex::default() });
        Self { job, subject, view_maps }
    }

    /// For a `.blend`, a stage or an export, whose scene need not be loaded.
    pub fn of_external(
        job: Arc<Job>,
        looks: Vec<Hash>,
        content: impl Fn(i64) -> Result<Hash, scene::Error> + Send + Sync + 'static,
    ) -> Result<Self, scene::Error> {
        let inputs = Inputs { textures: looks, ..Inputs::default() };
        let mut fields = shot_fields(&job, &inputs, external::environment_content(&job)?, None);
        add_lost_digits(&job, &mut fields);
        external::add_patterns(&job, &mut fields);
        for change in &job.shot.file_lights {
            fields.text("file_light", &change.name);
            add_light_override(change, &mut fields);
        }
        let view_maps = ViewMaps::of(job.views.as_deref())?;
        Ok(Self { job, subject: Subject::External(Box::new(content), fields.finish()), view_maps })
    }

    pub fn of_frame(&self, frame: i64) -> Result<Fingerprint, scene::Error> {
        let (first, last) = match &self.subject {
            Subject::External(content, keys) => (*keys, Some(content(self.job.shown_frame(frame))?)),
            Subject::Scene(hasher) => {
                let metadata = hasher.scene.metadata_at(self.job.seconds(frame))?;
                (
                    hasher.scene_hash(&metadata),
                    metadata.inputs.evaluated.map(|_| hasher.evaluated_hash(frame)).transpose()?,
                )
            }
        };
        let mut hasher = Hasher::new_derive_key("tilefarm frame fingerprint 1");
        hasher.update(first.as_bytes());
        add_sampling(&self.job, frame, &mut hasher);
        add_passes(&self.job, &mut hasher);
        last.iter().for_each(|last| _ = hasher.update(last.as_bytes()));
        if let Some(view) = self.job.views.as_ref().and_then(|views| views.get(frame)) {
            hasher.update(view_hash(frame, &view, view.map().map(|file| self.view_maps.content(file))).as_bytes());
            if self.job.shot.surrounds_model {
                hasher.update(b"of the model");
            }
        }
        Ok(hasher.finalize().into())
    }
}

impl SceneHasher {
    fn scene_hash(&self, FrameMetadata { inputs, names, .. }: &FrameMetadata) -> Hash {
        let key = (Arc::clone(inputs), Arc::clone(names));
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let known = latest.take().filter(|(known, _)| *known == key).map(|(_, hash)| hash);
        let hash =
            known.unwrap_or_else(|| self.with_overrides(self.with_names(self.staged_hash(inputs), names), names));
        *latest = Some((key, hash));
        hash
    }

    fn staged_hash(&self, inputs: &Inputs) -> Hash {
        let steps = self.scene.steps().filter(|_| self.scene.has_extra_steps());
        let steps = steps.map(|steps| [steps.of_transforms, steps.of_shapes]);
        let mut fields = shot_fields(&self.job, inputs, self.scene.environment_content(), steps);
        if self.scene.summary().is_far {
            add_lost_digits(&self.job, &mut fields);
        }
        fields.finish()
    }

    /// Adds what depends on names: holdouts, light groups and Cryptomatte's ids. Some formats name an object after its
    /// file, which nothing else covers.
    fn with_names(&self, staged: Hash, names: &Names) -> Hash {
        let settings = &self.job.compositing;
        let matted = [(Pass::CryptomatteObject, &names.objects), (Pass::CryptomatteMaterial, &names.materials)];
        let matted = matted.into_iter().filter(|(pass, _)| settings.passes.contains(pass));
        let mut matted = matted.flat_map(|(_, names)| names).peekable();
        if settings.holdouts.is_empty() && settings.light_groups.is_empty() && matted.peek().is_none() {
            return staged;
        }
        let (tags, mut fields) = (self.scene.tags(names), Fields::default());
        fields.file(staged);
        fields.bytes("holdouts", bytemuck::cast_slice(&tags.holdouts));
        fields.bytes("groups", &[tags.object_groups, tags.material_groups, tags.light_groups].concat());
        matted.for_each(|name| fields.text("name", name));
        fields.finish()
    }

    /// Adds what becomes of each object and light that an override names.
    fn with_overrides(&self, named: Hash, names: &Arc<Names>) -> Hash {
        let (changes, overrides) = (&self.job.shot.file_lights, self.scene.overrides(names));
        if overrides.objects.is_empty() && overrides.lights.is_empty() {
            return named;
        }
        let mut fields = Fields::default();
        fields.file(named);
        let hidden: Vec<_> = overrides.objects.iter().map(|kinds| kinds.map_or(u8::MAX, RayKinds::bits)).collect();
        fields.bytes("objects", &hidden);
        for applied in &overrides.lights {
            fields.text("file_light", "");
            applied.iter().for_each(|&change| add_light_override(&changes[change], &mut fields));
        }
        fields.finish()
    }

    /// For a source that hashes each time apart: every time that the frame reads, and what staging takes from the whole.
    fn evaluated_hash(&self, frame: i64) -> Result<Hash, scene::Error> {
        let (job, summary, mut fields) = (&*self.job, self.scene.summary(), Fields::default());
        let blur = job.motion_blur.zip(self.scene.steps());
        let keys = blur.into_iter().flat_map(|(blur, steps)| blur.key_offsets(steps.of_transforms, job.fps));
        let exposure = [0.0].into_iter().chain(keys).map(|offset| job.seconds(frame) + offset);
        for seconds in exposure.chain(job.motion_vector_times(frame).into_iter().flatten()) {
            self.scene.metadata_at(seconds)?.inputs.evaluated.iter().for_each(|&content| fields.file(content));
        }
        if job.shot.ground.is_some() || job.shot.turntable.is_some() || summary.cameras.is_empty() {
            fields.numbers("bounds", &[summary.bounds.min.to_array(), summary.bounds.max.to_array()].concat());
        }
        if job.motion_blur.is_some() && summary.deforms {
            fields.text("motion_blur", "deforms");
        }
        if summary.is_far {
            let origins = [summary.origin, self.scene.metadata_at(job.seconds(frame))?.origin];
            fields.bytes("origins", bytemuck::cast_slice(&origins));
        }
        fields.numbers("summary", &[summary.has_light, summary.has_fixed_materials].map(f32::from));
        Ok(fields.finish())
    }
}
