//! Turns a checked tree into a job, and checks what depends on several keys at once.

use std::path::Path;

use super::{compositing, crop, external, files, optics, outputs, rays, shot, stage, table, views};
use crate::film::Resolution;
use crate::job::model::{Filter, Job, Model, Order};
use crate::job::paths::Folders;
use crate::job::syntax::{Node, Problem};
use crate::scene::settings::LightUnits;

/// With a `model`, the tree has that as its first file.
pub fn build(root: &Node, source: &Path, model: Option<&Model>, folders: &Folders) -> Result<Job, Problem> {
    let shot = shot::read(root, model, folders)?;
    let default = Job::with_defaults(source, &folders.job, &shot.files[0].path);
    let light_units = [LightUnits::Auto, LightUnits::Photometric, LightUnits::Unitless];
    let up = shot.up_axis();
    let mut job = Job {
        model: model.cloned(),
        shot,
        refuses_unsupported: root.text(external::UNSUPPORTED.name) == Some("error"),
        camera: root.get("camera").map(|node| stage::camera(node, up)).transpose()?.unwrap_or(default.camera),
        depth_of_field: optics::depth_of_field(root),
        motion_blur: optics::motion_blur(root),
        environment: root.get("environment").map(|node| stage::environment(node, folders)).transpose()?,
        frames: root.frames("frames").unwrap_or(default.frames),
        wants_all_frames: root.text("frames") == Some("all"),
        order: root.choice("order", Order::WORDS, Order::ALL).unwrap_or(default.order),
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
    views::read(root, folders, &mut job)?;
    outputs::read(root, folders, &mut job)?;
    job.files = files::read(root, &job)?;
    job.compositing = compositing::read(root, &job)?;
    if let Some(node) = root.get("checkpoint") {
        let checkpoint = &mut job.checkpoint;
        checkpoint.every = node.duration("every").unwrap_or(checkpoint.every);
        checkpoint.keep = node.flag("keep").unwrap_or(checkpoint.keep);
        if let Some(dir) = node.get("dir") {
            checkpoint.dir = folders.own_path(dir);
        }
    }
    Ok(job)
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
