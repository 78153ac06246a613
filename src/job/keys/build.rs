//! Turns a checked tree into a job, and checks what depends on several keys at once.

use std::path::Path;

use glam::Vec3;

use super::{compositing, crop, external, files, optics, rays, shot, table};
use crate::film::Resolution;
use crate::job::model::{Filter, Job, Output, clash};
use crate::job::paths::{self, Folders};
use crate::job::syntax::{Node, Problem};
use crate::scene::UpAxis;
use crate::scene::settings::{CameraSetting, EnvironmentSetting, LightUnits, aim};

pub fn build(root: &Node, source: &Path, folders: &Folders) -> Result<Job, Problem> {
    let shot = shot::read(root, folders)?;
    let default = Job::with_defaults(source, &shot.files[0].path);
    let light_units = [LightUnits::Auto, LightUnits::Photometric, LightUnits::Unitless];
    let up = shot.up_axis();
    let mut job = Job {
        shot,
        refuses_unsupported: root.text(external::UNSUPPORTED.name) == Some("error"),
        camera: root.get("camera").map(|node| camera(node, up)).transpose()?.unwrap_or(default.camera),
        depth_of_field: optics::depth_of_field(root),
        motion_blur: optics::motion_blur(root),
        environment: root.get("environment").map(|node| environment(node, folders)).transpose()?,
        frames: root.frames("frames").unwrap_or(default.frames),
        wants_all_frames: root.text("frames") == Some("all"),
        fps: root.get("fps").and_then(Node::as_number).unwrap_or(default.fps),
        resolution: root.get("resolution").map(resolution).transpose()?.unwrap_or(default.resolution),
        samples: root.integer("samples").unwrap_or(default.samples),
        max_bounces: root.integer("max_bounces").unwrap_or(default.max_bounces),
        bounces: rays::bounces(root),
        paths: rays::paths(root),
        guiding: root.flag("guiding").unwrap_or(default.guiding),
        noise_threshold: root.number("noise_threshold").filter(|&threshold| threshold > 0.0),
        time_limit: root.duration("time_limit").filter(|limit| !limit.is_zero()),
        denoise: root.flag("denoise").unwrap_or(default.denoise),
        seed: root.integer("seed").unwrap_or(default.seed),
        filter: root.choice("filter", Filter::WORDS, Filter::ALL).unwrap_or(default.filter),
        filter_width: root.number("filter_width"),
        exposure: root.number("exposure").unwrap_or(default.exposure),
        light_units: root.choice("light_units", table::LIGHT_UNITS, light_units).unwrap_or(default.light_units),
        tile_size: root.integer("tile_size"),
        ..default
    };
    if let Some(node) = root.get("crop") {
        job.crop = crop::read(node, job.resolution)?;
    }
    if let Some(node) = root.get("output") {
        outputs(node, folders, &mut job)?;
    }
    if let Some(node) = root.get("denoise").filter(|_| job.denoise) {
        add_raw_outputs(node, &mut job)?;
    }
    job.files = files::read(root, &job)?;
    job.compositing = compositing::read(root, &job)?;
    if let Some(node) = root.get("checkpoint") {
        let checkpoint = &mut job.checkpoint;
        checkpoint.every = node.duration("every").unwrap_or(checkpoint.every);
        checkpoint.keep = node.flag("keep").unwrap_or(checkpoint.keep);
        if let Some(dir) = node.get("dir") {
            checkpoint.dir = folders.path(dir);
        }
    }
    Ok(job)
}

fn camera(node: &Node, axis: UpAxis) -> Result<CameraSetting, Problem> {
    if let Some(name) = node.as_text() {
        return Ok(CameraSetting::Named(name.into()));
    }
    let missing = || node.problem("a camera of your own needs a `position`, such as `[0, 1, 4]`");
    let position = node.precise_vector("position").ok_or_else(missing)?;
    let look_at = node.precise_vector("look_at").unwrap_or([0.0; 3]);
    let up = node.vector("up").unwrap_or(axis.vector().into());
    let Some(forward) = aim(position, look_at).try_normalize() else {
        return Err(node.problem("the camera's `position` and `look_at` are one point; move one of them"));
    };
    if forward.cross(Vec3::from(up).normalize_or_zero()).length() < 1e-5 {
        let across = match (axis, forward[axis.index()].abs() > 0.5) {
            (UpAxis::Y, true) => "[0, 0, -1]",
            (UpAxis::Y, false) | (UpAxis::Z, true) => "[0, 1, 0]",
            (UpAxis::Z, false) => "[0, 0, 1]",
        };
        return Err(node.problem(format!("the camera's `up` must point across its line of sight; try `up: {across}`")));
    }
    Ok(CameraSetting::LookAt { position, look_at, up, fov: node.number("fov").unwrap_or(40.0) })
}

fn environment(node: &Node, folders: &Folders) -> Result<EnvironmentSetting, Problem> {
    let intensity = node.number("intensity").unwrap_or(1.0);
    let rotation = node.number("rotation").unwrap_or(0.0);
    let short = node.as_text().map(|text| (if text == table::NEUTRAL { table::NEUTRAL } else { "file" }, node));
    let given = ["file", "color", table::NEUTRAL].map(|key| Some((key, node.switched_on(key)?)));
    let mut sources: Vec<_> = given.into_iter().flatten().chain(short).collect();
    // The command line's choice replaces the manifest's.
    if sources.iter().any(|(_, source)| source.is_override()) {
        sources.retain(|(_, source)| source.is_override());
    }
    Ok(match sources[..] {
        [(first, _), (second, at), ..] => {
            return Err(at.problem(format!("an environment has `{first}` or `{second}`, not both; remove one")));
        }
        [("file", file)] => EnvironmentSetting::Map { file: folders.file(file)?, intensity, rotation },
        [(table::NEUTRAL, _)] => EnvironmentSetting::Neutral { intensity, rotation },
        _ => EnvironmentSetting::Color(node.vector("color").unwrap_or([1.0; 3]).map(|channel| channel * intensity)),
    })
}

fn resolution(node: &Node) -> Result<Resolution, Problem> {
    let [width, height] = [0, 1].map(|side| node.items()[side].as_integer().unwrap_or_default());
    let resolution = Resolution { width, height };
    if resolution.pixels() > table::MAX_PIXELS {
        let most = table::MAX_PIXELS;
        return Err(node.problem(format!("{width}x{height} is more than the {most} pixels that a frame may have")));
    }
    Ok(resolution)
}

fn add_raw_outputs(node: &Node, job: &mut Job) -> Result<(), Problem> {
    let copies: Vec<_> = job.outputs.iter().map(Output::raw_copy).collect();
    job.outputs.iter_mut().for_each(|output| output.is_denoised = true);
    job.outputs.extend(copies);
    match clash::shared_paths(&[job]).first() {
        Some((_, path)) => {
            Err(node.problem(format!("`denoise` keeps a raw image in {}; rename that output", path.display())))
        }
        None => Ok(()),
    }
}

fn outputs(node: &Node, folders: &Folders, job: &mut Job) -> Result<(), Problem> {
    job.outputs.clear();
    for item in node.items() {
        let output = folders.output(item)?;
        let pattern = output.pattern();
        if (job.frames.count() > 1 || job.wants_all_frames) && !output.is_numbered() {
            let name = pattern.file_name().map(Path::new).unwrap_or(&pattern);
            let numbered = name.with_extension(format!("####.{}", name.extension().unwrap_or_default().display()));
            let count = if job.wants_all_frames { "the".into() } else { job.frames.count().to_string() };
            let (name, numbered) = (name.display(), numbered.display());
            let message = format!("all {count} frames would go to `{name}`; did you mean `{numbered}`?");
            return Err(item.problem(message));
        }
        if let Some(EnvironmentSetting::Map { file, .. }) = &job.environment
            && paths::real(file) == paths::real(&pattern)
        {
            return Err(item.problem("this output is the job's own environment map; give it another name"));
        }
        job.outputs.push(output);
    }
    if let Some((_, path)) = clash::shared_paths(&[job]).first() {
        return Err(node.problem(format!("two outputs would both write {}; rename one", path.display())));
    }
    job.checkpoint.dir = job.outputs[0].folder().join(".checkpoints");
    Ok(())
}
