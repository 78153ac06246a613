//! What a job's keys feed to its fingerprints. A new key feeds nothing at its default.

use blake3::{Hash, Hasher};

use super::fields::Fields;
use crate::film::Channel;
use crate::job::{BounceLimits, Filter, Job, PathSettings};
use crate::scene::settings::{
    CameraSetting, DepthOfField, EnvironmentSetting, Focus, LightKind, LightOverride, LightUnits, MaterialOverride,
    MotionBlur, SceneFile, ShotLight,
};
use crate::scene::source::{AssetInputs, Inputs};
use crate::scene::views::{Orbit, View, Viewpoint};

/// The content of the files, and the keys that shape the scene, its camera and its environment.
pub fn shot_fields(job: &Job, inputs: &Inputs, environment: Option<Hash>, extra_steps: Option<[u32; 2]>) -> Fields {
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
    job.shot.subdivision_level.iter().for_each(|level| fields.text("subdivision_level", &level.to_string()));
    if let Some(frames) = job.shot.turntable {
        fields.text("turntable", &format!("{frames} at {}", job.fps));
    }
    if let Some(ground) = &job.shot.ground {
        fields.numbers("ground", &[&ground.color[..], &[ground.roughness]].concat());
        fields.numbers("ground.height", ground.height.map(|height| height as f32).as_slice());
        fields.numbers("ground.size", ground.size.as_slice());
        if ground.catches_shadows {
            fields.text("ground.shadow_catcher", "true");
        }
    }
    fields
}

fn single(numbers: &[f64; 3]) -> [f32; 3] {
    numbers.map(|number| number as f32)
}

/// Places are fed in single precision, but a scene far from the origin depends on all their digits. Each `f32` stands
/// for its shortest decimal, such as 0.1, so only the numbers that differ from that are fed again.
pub fn add_lost_digits(job: &Job, fields: &mut Fields) {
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
    let SceneFile {
        path: _,
        selection,
        is_z_up,
        scale,
        rotation,
        position,
        is_normalized,
        keeps_lights,
        must_draw: _,
        naming: _,
        category: _,
    } = file;
    selection.scene.iter().for_each(|name| fields.text("gltf_scene", name));
    selection.clips.iter().flatten().for_each(|name| fields.text("clip", name));
    fields.numbers_unless("no_clip", [f32::from(selection.clips.as_ref().is_some_and(Vec::is_empty))], [0.0]);
    selection.variant.iter().for_each(|name| fields.text("variant", name));
    fields.numbers_unless("z_up", [f32::from(*is_z_up)], [0.0]);
    fields.numbers_unless("scale", single(scale), [1.0; 3]);
    fields.numbers_unless("rotation", single(rotation), [0.0; 3]);
    fields.numbers_unless("position", single(position), [0.0; 3]);
    fields.numbers_unless("normalize", [f32::from(*is_normalized)], [0.0]);
    fields.numbers_unless("own_lights", [f32::from(*keeps_lights)], [1.0]);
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
        ref materialx,
    } = *change;
    materialx.iter().for_each(|look| fields.text("materialx", look.material.as_deref().unwrap_or_default()));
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

pub fn add_light_override(change: &LightOverride, fields: &mut Fields) {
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

/// `number` picks the view's noise. `map` is the hash of its environment's file.
pub fn view_hash(number: i64, View { camera, fov, environment, rotation }: &View, map: Option<Hash>) -> Hash {
    let mut fields = Fields::default();
    let mut exact = |key, numbers: &[f64]| fields.bytes(key, bytemuck::cast_slice(numbers));
    exact("view", &[number as f64, (*fov).into(), (*rotation).into()]);
    match camera {
        Viewpoint::Orbit(Orbit { azimuth, elevation, distance, margin, offset }) => {
            exact("orbit", &[&[*azimuth, *elevation, distance.unwrap_or(0.0), *margin][..], offset].concat());
        }
        Viewpoint::Given(CameraSetting::LookAt { position, look_at, up, fov: _ }) => {
            exact("look_at", [*position, *look_at, up.map(f64::from)].as_flattened());
        }
        Viewpoint::Given(CameraSetting::Named(name)) => fields.text("camera", name),
        Viewpoint::Given(CameraSetting::Auto) => {}
    }
    environment.iter().for_each(|setting| fields.file(environment_hash(Some(setting), map)));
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
    // Only such a scene's cameras have a lens to switch off.
    if job.shot.is_pinhole && job.shot.is_external {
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

pub fn add_sampling(job: &Job, frame: i64, hasher: &mut Hasher) {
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
    let BounceLimits { diffuse, glossy, transmission, transparent, volume } = job.bounces;
    volume.iter().for_each(|limit| _ = hasher.update(format!("volume bounces {limit};").as_bytes()));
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

pub fn add_passes(job: &Job, hasher: &mut Hasher) {
    let (channels, settings) = (job.channels(), &job.compositing);
    if channels.blocks() > 1 {
        let (words, group) = (channels.word_names().join(" "), settings.environment_group());
        hasher.update(format!("channels {words}; sky {group} {};", u8::from(settings.transparent)).as_bytes());
    }
    if channels.has(Channel::Mist) {
        hasher.update(b"mist").update(bytemuck::bytes_of(&[
            settings.mist.start,
            settings.mist.depth,
            settings.mist.power,
        ]));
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
