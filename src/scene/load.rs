//! From a job to its scene: reads the files, stages them, and settles everything that does not move.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use super::bounds::Bounds;
use super::error::{Context, Result, ensure, no_such};
use super::hash::ContentHash;
use super::import::{self, Library};
use super::lens::{self, Optics};
use super::limits::{MAX_COORDINATE, MAX_MATERIALS};
use super::mesh::is_in_reach;
use super::pose::Prop;
use super::repaint::repaint;
use super::{Camera, Environment, EnvironmentMap, Notice, Projection, Scene, roles, stage};
use crate::job::{self, Frames, Job, LightUnits, MAX_FRAMES, MotionBlur};

/// Reads and checks everything that the job's frames are made from.
pub fn load(job: &Job) -> Result<Scene> {
    let (imported, environment) = rayon::join(|| import_files(job), || read_environment(job));
    let (mut library, mut props) = imported?;
    let (environment, environment_hash) = environment?;
    let in_manifest = || &job.name;
    repaint(&job.shot.materials, &mut props, &mut library).at(in_manifest)?;
    let viewpoint = choose_viewpoint(&job.camera, &props).at(in_manifest)?;
    props.push(stage::lights(&job.shot.lights, &mut library));
    let materials = library.materials.len();
    ensure!(
        materials <= MAX_MATERIALS,
        "{}: {materials} materials are over the limit of {MAX_MATERIALS}; share them",
        job.name
    );
    import::images::settle_missing(&mut library)?;
    let images = import::images::decode_used(&mut library)?;

    library.hash.file(environment_hash);
    if let Some(job::Environment::Map { file, .. }) = &job.environment {
        library.files.insert(file.clone());
    }
    hash_keys(job, &mut library.hash);
    let mut scene = Scene::unstaged(library, images, environment);
    scene.motion.viewpoint = viewpoint;
    for prop in props {
        scene.add(prop).at(in_manifest)?;
    }
    scene.settle();
    if job.environment.is_none() && !scene.has_light() {
        scene.environment = adjusted(EnvironmentMap::neutral(), 1.0, 0.0);
        let notice =
            "the scene has no light, so it gets a neutral studio; set `environment` or `lights` to change that";
        scene.notices.push(Notice::Info(notice.into()));
    } else if job.environment.is_none() && scene.is_bare_model(job) {
        let notice = "only the scene's glowing materials light it; if it is too dark, set `environment: neutral`";
        scene.notices.push(Notice::Info(notice.into()));
    }

    let mut subject = stage::subject_bounds(&scene);
    if let Some(frames) = job.shot.turntable {
        subject = stage::add_turntable(&mut scene, subject, frames, job);
    }
    if let Some(ground) = &job.shot.ground {
        stage::add_ground(&mut scene, ground, subject).at(in_manifest)?;
    }
    if viewpoint.is_none() {
        scene.motion.rest.camera = fixed_camera(job, subject).at(in_manifest)?;
    }
    if let Some(settings) = &job.depth_of_field {
        scene.motion.optics = Some(Optics::new(settings, job, &scene, subject).at(in_manifest)?);
    }
    if let Some(blur) = job.motion_blur {
        scene.open_shutter(blur, job.fps);
    }
    roles::assign(&mut scene, &job.compositing).at(in_manifest)?;
    Ok(scene)
}

/// Works out the frames of a job that says `frames: all`, which takes reading its scene. Any other job is left alone.
pub fn settle_frames(job: Job) -> Result<Job> {
    if !job.wants_all_frames {
        return Ok(job);
    }
    // A key that was set on a frame is a rounding error away from it.
    const SLACK: f64 = 0.01;
    let (_, props) = import_files(&job)?;
    let in_frames = |[start, end]: [f32; 2]| [f64::from(start) * job.fps + SLACK, f64::from(end) * job.fps - SLACK];
    let spans = props.iter().filter_map(|prop| prop.graph.span).map(in_frames);
    let spans = spans.chain(job.shot.turntable.map(|frames| [1.0, frames.into()]));
    let [start, end] = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([1.0; 2]);
    let first = start.floor().max(1.0);
    let last = end.ceil().max(first);
    ensure!(
        last - first < MAX_FRAMES as f64 && last <= u32::MAX.into(),
        "{}: `frames: all` would be {first}-{last}, and a job may have at most {MAX_FRAMES}; give a range",
        job.name
    );
    let frames = Frames::of(first as u32..=last as u32).expect("the last frame is not before the first");
    Ok(Job { frames, wants_all_frames: false, ..job })
}

fn import_files(job: &Job) -> Result<(Library, Vec<Prop>)> {
    let (mut library, mut props) = (Library::new(job.shot.skips_missing_textures), Vec::<Prop>::new());
    let mut first_use: HashMap<_, usize> = HashMap::new();
    for (index, file) in job.shot.files.iter().enumerate() {
        let graph = match *first_use.entry((&file.path, &file.selection)).or_insert(index) {
            first if first == index => Arc::new(import::read(file, job.light_units, &mut library)?),
            first => {
                library.hash.text("again", &first.to_string());
                props[first].graph.clone()
            }
        };
        if graph.parts.is_empty() && graph.fixtures.is_empty() && graph.viewpoints.is_empty() {
            library.warn(&file.path, "it has nothing to draw");
        }
        props.push(Prop { graph, transform: stage::placement(file, &mut library.hash), is_subject: true });
    }
    Ok((library, props))
}

/// The job's environment or else darkness, and its hash.
fn read_environment(job: &Job) -> Result<(Environment, blake3::Hash)> {
    let mut hash = ContentHash::default();
    let environment = match &job.environment {
        None => Environment::uniform(Vec3::ZERO),
        Some(job::Environment::Color(color)) => {
            hash.numbers("color", color);
            Environment::uniform(Vec3::from(*color))
        }
        Some(job::Environment::Neutral { intensity, rotation }) => {
            hash.numbers("neutral", &[*intensity, *rotation]);
            adjusted(EnvironmentMap::neutral(), *intensity, *rotation)
        }
        Some(job::Environment::Map { file, intensity, rotation }) => {
            let (map, content) = import::environment::read(file)?;
            hash.file(content);
            hash.numbers_unless("intensity", [*intensity], [1.0]);
            hash.numbers_unless("rotation", [*rotation], [0.0]);
            adjusted(map, *intensity, *rotation)
        }
    };
    Ok((environment, hash.finish()))
}

fn adjusted(map: EnvironmentMap, intensity: f32, degrees: f32) -> Environment {
    Environment { color: Vec3::splat(intensity), map: Some(map), rotation: (degrees % 360.0).to_radians() }
}

/// The keys that are not hashed where they are used.
fn hash_keys(job: &Job, hash: &mut ContentHash) {
    match &job.camera {
        job::Camera::Auto => {}
        job::Camera::Named(name) => hash.text("camera", name),
        job::Camera::LookAt { position, look_at, up, fov } => {
            hash.numbers("look_at", &[&position[..], look_at, up, &[*fov]].concat());
        }
    }
    if let Some(settings) = &job.depth_of_field {
        lens::hash_settings(settings, hash);
    }
    if let Some(MotionBlur { shutter, opens, steps }) = job.motion_blur {
        hash.numbers("motion_blur", &[shutter, opens, steps as f32]);
        hash.text("motion_blur.fps", &job.fps.to_string());
    }
    match job.light_units {
        LightUnits::Auto => {}
        LightUnits::Photometric => hash.text("light_units", "photometric"),
        LightUnits::Unitless => hash.text("light_units", "unitless"),
    }
    if let Some(frames) = job.shot.turntable {
        hash.text("turntable", &format!("{frames} at {}", job.fps));
    }
    if let Some(ground) = &job.shot.ground {
        hash.numbers("ground", &[&ground.color[..], &[ground.roughness]].concat());
        hash.numbers("ground.height", ground.height.as_slice());
        hash.numbers("ground.size", ground.size.as_slice());
    }
}

/// A prop and one of its viewpoints, unless the job gives a camera or the files have none.
fn choose_viewpoint(camera: &job::Camera, props: &[Prop]) -> Result<Option<(usize, usize)>> {
    let mut all = props.iter().enumerate().flat_map(|(prop, Prop { graph, .. })| {
        graph.viewpoints.iter().enumerate().map(move |(index, viewpoint)| ((prop, index), &viewpoint.names))
    });
    match camera {
        job::Camera::Auto => Ok(all.next().map(|(place, _)| place)),
        job::Camera::LookAt { .. } => Ok(None),
        job::Camera::Named(name) => {
            ensure!(all.clone().next().is_some(), "there is no camera called `{name}`, nor any other; remove `camera`");
            let by_name = |which: usize| all.clone().find(|(_, names)| names[which] == *name);
            let found = by_name(0).or_else(|| by_name(1)).or_else(|| all.clone().nth(name.parse().ok()?));
            let unknown = || no_such("camera", name, all.flat_map(|(_, names)| names).map(String::as_str));
            found.map(|(place, _)| Some(place)).ok_or_else(unknown)
        }
    }
}

fn fixed_camera(job: &Job, subject: Bounds) -> Result<Camera> {
    let job::Camera::LookAt { position, look_at, up, fov } = job.camera else {
        let aspect = job.resolution.width as f32 / job.resolution.height as f32;
        return Ok(Camera::framing(subject, aspect, job.shot.ground.is_some()));
    };
    let position = Vec3::from(position);
    ensure!(is_in_reach(position), "the camera's `position` is beyond the limit of {MAX_COORDINATE:e}");
    Ok(Camera::aimed(position, Vec3::from(look_at) - position, up.into(), Projection::perspective(fov.to_radians())))
}
