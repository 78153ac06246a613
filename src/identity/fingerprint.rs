//! A frame's fingerprint: the hash of all that decides its sums. Nothing else feeds it.
//!
//! Finished frames and checkpoints are recognised by it, so the bytes that are fed for an existing job never change,
//! and a new key feeds nothing at its default. Paths, file times and the number of samples are left out.

use std::sync::{Arc, Mutex, PoisonError};

use blake3::{Hash, Hasher};

use super::blend;
use super::fields::Fields;
use crate::film::{Channel, Fingerprint};
use crate::job::{BounceLimits, Filter, Job, Pass, PathSettings};
use crate::scene::settings::{
    CameraSetting, DepthOfField, EnvironmentSetting, Focus, LightKind, LightOverride, LightUnits, MaterialOverride,
    MotionBlur, SceneFile, ShotLight,
};
use crate::scene::source::{AssetInputs, Inputs};
use crate::scene::{self, FrameMetadata, Names, RayKinds, StagedScene, UpAxis};

/// Gives the fingerprints of a job's frames.
pub struct Fingerprinter {
    job: Arc<Job>,
    subject: Subject,
}

enum Subject {
    Scene(SceneHasher),
    /// What Blender is given for each frame, and the hash of the job's keys.
    Blend(Box<dyn Fn(i64) -> Result<Hash, scene::Error> + Send + Sync>, Hash),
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
        let subject = Subject::Scene(SceneHasher { job: Arc::clone(&job), scene, latest: Mutex::default() });
        Self { job, subject }
    }

    /// For a `.blend` or an export, whose scene need not be loaded.
    pub fn of_blend(
        job: Arc<Job>,
        content: impl Fn(i64) -> Result<Hash, scene::Error> + Send + Sync + 'static,
    ) -> Result<Self, scene::Error> {
        let mut fields = shot_fields(&job, &Inputs::default(), blend::environment_content(&job)?, None);
        add_lost_digits(&job, &mut fields);
        blend::add_patterns(&job, &mut fields);
        for change in &job.shot.file_lights {
            fields.text("file_light", &change.name);
            add_light_override(change, &mut fields);
        }
        Ok(Self { job, subject: Subject::Blend(Box::new(content), fields.finish()) })
    }

    pub fn of_frame(&self, frame: i64) -> Result<Fingerprint, scene::Error> {
        let (first, last) = match &self.subject {
            Subject::Blend(content, keys) => (*keys, Some(content(frame)?)),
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

/// The content of the files, and the keys that shape the scene, its camera and its environment.
fn shot_fields(job: &Job, inputs: &Inputs, environment: Option<Hash>, extra_steps: Option<[u32; 2]>) -> Fields {
    let mut fields = Fields::default();
    for (index, file) in job.shot.files.iter().enumerate() {
        match inputs.assets.get(index) {
            Some(AssetInputs::Read(contents)) => contents.iter().for_each(|&content| fields.file(content)),
            Some(AssetInputs::CopyOf(first)) => fields.text("again", &first.to_string()),
            None => {}
        }
        add_placement(file, &mut fields);
    }
    for (index, change) in job.shot.materials.iter().enumerate() {
        fields.text("material", &change.name);
        (0..*inputs.overridden_materials.get(index).unwrap_or(&1)).for_each(|_| add_override(change, &mut fields));
    }
    job.shot.lights.iter().for_each(|light| add_light(light, &mut fields));
    inputs.missing_images.iter().for_each(|image| fields.text("missing", &image.to_string()));
    inputs.textures.iter().for_each(|&content| fields.file(content));
    fields.file(environment_hash(job.environment.as_ref(), environment));
    fields.numbers_unless("environment.hidden_from", [job.shot.environment_hidden_from.bits().into()], [0.0]);
    add_camera(job, &mut fields);
    if let Some(steps) = extra_steps {
        // Or else it would be taken for the job that asks for the usual steps.
        fields.numbers("motion_blur.steps", &steps.map(|steps| steps as f32));
    }
    match job.light_units {
        LightUnits::Auto => {}
        LightUnits::Photometric => fields.text("light_units", "photometric"),
        LightUnits::Unitless => fields.text("light_units", "unitless"),
    }
    if let Some(frames) = job.shot.turntable {
        fields.text("turntable", &format!("{frames} at {}", job.fps));
    }
    if let Some(ground) = &job.shot.ground {
        fields.numbers("ground", &[&ground.color[..], &[ground.roughness]].concat());
        fields.numbers("ground.height", ground.height.map(|height| height as f32).as_slice());
        fields.numbers("ground.size", ground.size.as_slice());
    }
    fields
}

fn single(numbers: &[f64; 3]) -> [f32; 3] {
    numbers.map(|number| number as f32)
}

/// Places are fed in single precision, but a scene far from the origin depends on all their digits. Each `f32` stands
/// for its shortest decimal, such as 0.1, so only the numbers that differ from that are fed again.
fn add_lost_digits(job: &Job, fields: &mut Fields) {
    let mut places: Vec<_> = job.shot.files.iter().flat_map(|it| [it.scale, it.rotation, it.position]).collect();
    places.extend(job.shot.lights.iter().map(|light| light.position));
    if let CameraSetting::LookAt { position, look_at, .. } = job.camera {
        places.extend([position, look_at]);
    }
    if let Some(DepthOfField { focus: Some(Focus::Point(point)), .. }) = job.depth_of_field {
        places.push(point);
    }
    let height = job.shot.ground.as_ref().and_then(|ground| ground.height);
    for (index, number) in places.into_iter().flatten().chain(height).enumerate() {
        if (number as f32).to_string().parse() != Ok(number) {
            fields.bytes(&format!("digits {index}"), &number.to_le_bytes());
        }
    }
}

fn add_placement(file: &SceneFile, fields: &mut Fields) {
    let SceneFile { path: _, selection, is_z_up, scale, rotation, position } = file;
    selection.scene.iter().for_each(|name| fields.text("gltf_scene", name));
    selection.clips.iter().flatten().for_each(|name| fields.text("clip", name));
    fields.numbers_unless("no_clip", [f32::from(selection.clips.as_ref().is_some_and(Vec::is_empty))], [0.0]);
    selection.variant.iter().for_each(|name| fields.text("variant", name));
    fields.numbers_unless("z_up", [f32::from(*is_z_up)], [0.0]);
    fields.numbers_unless("scale", single(scale), [1.0; 3]);
    fields.numbers_unless("rotation", single(rotation), [0.0; 3]);
    fields.numbers_unless("position", single(position), [0.0; 3]);
}

fn add_override(change: &MaterialOverride, fields: &mut Fields) {
    let MaterialOverride {
        name: _,
        color,
        emission,
        alpha,
        metallic,
        roughness,
        specular,
        ior,
        transmission,
        clearcoat,
        priority,
    } = *change;
    for (key, value) in [("color", color), ("emission", emission)] {
        value.iter().for_each(|value| fields.numbers(key, value));
    }
    for (key, value) in [
        ("alpha", alpha),
        ("ior", ior),
        ("metallic", metallic),
        ("roughness", roughness),
        ("specular", specular),
        ("transmission", transmission),
        ("clearcoat", clearcoat),
        ("priority", priority.map(f32::from)),
    ] {
        value.iter().for_each(|&value| fields.numbers(key, &[value]));
    }
}

fn add_light(
    ShotLight { name: _, kind, color, position, direction, radius, visibility }: &ShotLight,
    fields: &mut Fields,
) {
    let (kind, shape) = match *kind {
        LightKind::Sun => ("sun", [0.0; 2]),
        LightKind::Point => ("point", [0.0; 2]),
        LightKind::Spot { angle, blend } => ("spot", [angle, blend]),
        LightKind::Area { size } => ("area", size),
    };
    fields.numbers(kind, &[&color[..], &single(position), direction, &shape].concat());
    fields.numbers_unless("radius", [*radius], [0.0]);
    fields.numbers_unless("visibility", [visibility.is_shown.into(), visibility.hidden_from.bits().into()], [0.0; 2]);
}

fn add_light_override(change: &LightOverride, fields: &mut Fields) {
    let LightOverride { name: _, is_enabled, intensity, color, scale, radius, angular_radius, is_shown, hidden_from } =
        *change;
    fields.numbers("color", color.as_slice().as_flattened());
    let flags = [is_enabled.map(f32::from), is_shown.map(f32::from), hidden_from.map(|kinds| kinds.bits().into())];
    for value in [intensity, scale, radius, angular_radius].into_iter().chain(flags) {
        fields.numbers("value", value.as_slice());
    }
}

/// `content` is the hash of its file.
fn environment_hash(setting: Option<&EnvironmentSetting>, content: Option<Hash>) -> Hash {
    let mut fields = Fields::default();
    content.iter().for_each(|&content| fields.file(content));
    match setting {
        None => {}
        Some(EnvironmentSetting::Color(color)) => fields.numbers("color", color),
        Some(EnvironmentSetting::Neutral { intensity, rotation }) => {
            fields.numbers("neutral", &[*intensity, *rotation])
        }
        Some(EnvironmentSetting::Map { file: _, intensity, rotation }) => {
            fields.numbers_unless("intensity", [*intensity], [1.0]);
            fields.numbers_unless("rotation", [*rotation], [0.0]);
        }
    }
    fields.finish()
}

fn add_camera(job: &Job, fields: &mut Fields) {
    match &job.camera {
        CameraSetting::Auto => {}
        CameraSetting::Named(name) => fields.text("camera", name),
        CameraSetting::LookAt { position, look_at, up, fov } => {
            fields.numbers("look_at", &[&single(position)[..], &single(look_at), up, &[*fov]].concat());
        }
    }
    for (plane, distance) in ["near", "far"].into_iter().zip(job.shot.clipping) {
        distance.iter().for_each(|&distance| fields.numbers(plane, &[distance]));
    }
    // Only Blender's cameras have a lens to switch off.
    if job.shot.is_pinhole && job.shot.up_axis() == UpAxis::Z {
        fields.text("depth_of_field", "off");
    }
    if let Some(DepthOfField { f_stop, focus, sensor, blades }) = &job.depth_of_field {
        fields.numbers("depth_of_field", &[*f_stop, *sensor, blades.unwrap_or(0) as f32]);
        match focus {
            None => {}
            Some(Focus::Distance(distance)) => fields.numbers("focus", &[*distance]),
            Some(Focus::Point(point)) => fields.numbers("focus", &single(point)),
            Some(Focus::Named(name)) => fields.text("focus.name", name),
        }
    }
    if let Some(MotionBlur { shutter, opens, steps }) = job.motion_blur {
        fields.numbers("motion_blur", &[shutter, opens, steps.unwrap_or(MotionBlur::USUAL_STEPS) as f32]);
        fields.text("motion_blur.fps", &job.fps.to_string());
    }
}

fn add_sampling(job: &Job, frame: i64, hasher: &mut Hasher) {
    // These numbers are the fingerprint's own, so that the kernels may renumber their filters.
    let filter = match job.filter {
        Filter::Box => 0,
        Filter::Gaussian => 1,
        Filter::BlackmanHarris => 2,
    };
    hasher.update(&job.seconds(frame).to_le_bytes()).update(&job.seed.to_le_bytes());
    for number in [job.resolution.width, job.resolution.height, job.max_bounces, filter] {
        hasher.update(&number.to_le_bytes());
    }
    if job.filter_scale() != 1.0 {
        hasher.update(b"filter scale").update(&job.filter_scale().to_le_bytes());
    }
    let BounceLimits { diffuse, glossy, transmission, transparent } = job.bounces;
    for (kind, limit) in
        [("diffuse", diffuse), ("glossy", glossy), ("transmission", transmission), ("transparent", transparent)]
    {
        limit.iter().for_each(|limit| _ = hasher.update(format!("{kind} bounces {limit};").as_bytes()));
    }
    if job.paths != PathSettings::default() {
        let PathSettings { clamp_direct, filter_glossy, reflective_caustics, refractive_caustics, transparent_glass } =
            job.paths;
        hasher.update(b"paths").update(&[reflective_caustics.into(), refractive_caustics.into()]);
        for number in [clamp_direct.unwrap_or(0.0), filter_glossy, transparent_glass.unwrap_or(-1.0)] {
            hasher.update(&number.to_le_bytes());
        }
    }
    if !job.guiding {
        hasher.update(b"unguided");
    }
    if let Some(threshold) = job.noise_threshold {
        // Noise is judged as it is exposed.
        hasher.update(b"noise threshold").update(&threshold.to_le_bytes()).update(&job.exposure.to_le_bytes());
    }
    if job.crop.is_some() {
        hasher.update(format!("region {};", job.region()).as_bytes());
    }
}

fn add_passes(job: &Job, hasher: &mut Hasher) {
    let (channels, settings) = (job.channels(), &job.compositing);
    if channels.blocks() > 1 {
        let (words, group) = (channels.word_names().join(" "), settings.environment_group());
        hasher.update(format!("channels {words}; sky {group} {};", u8::from(settings.transparent)).as_bytes());
    }
    if channels.has(Channel::Motion) {
        hasher.update(b"fps").update(&job.fps.to_le_bytes());
    }
    if job.has_centre_passes() && settings.alpha_threshold != 0.5 {
        hasher.update(b"alpha threshold").update(&settings.alpha_threshold.to_le_bytes());
    }
    if let Some(clamp) = settings.clamp {
        hasher.update(b"clamp").update(&clamp.to_le_bytes());
    }
}
