//! What `check --json` says of a job. docs/commands.md lists the fields.

use glam::Vec3;
use serde_json::{Value, json};

use crate::export::Application;
use crate::job::{BounceLimits, External, Job};
use crate::scene::{Notice, StagedScene};

/// An object.
pub fn describe(job: &Job, scene: &StagedScene) -> Value {
    let summary = scene.summary();
    let corner = |corner: Vec3| (corner.as_dvec3() + summary.origin).to_array();
    let messages = |is_it: fn(&Notice) -> bool| -> Vec<_> {
        summary.notices.iter().filter(|notice| is_it(notice)).map(Notice::message).collect()
    };
    let needs = job.external.as_ref().and_then(External::needs);
    let mut looks = job.shot.materials.iter().flat_map(|change| &change.materialx);
    json!({
        "settings": settings(job),
        "bounds": {"min": corner(summary.bounds.min), "max": corner(summary.bounds.max)},
        "cameras": summary.cameras,
        "files": summary.dependencies.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "needs_blender": needs == Some(Application::Blender),
        "needs_usd": needs == Some(Application::Usd) || looks.any(|it| Application::of(&it.file).is_some()),
        "unsupported": messages(|notice| matches!(notice, Notice::Unsupported(_))),
        "missing": messages(|notice| matches!(notice, Notice::Missing(_))),
        "warnings": messages(|notice| matches!(notice, Notice::Warning(_))),
        "notes": messages(|notice| matches!(notice, Notice::Info(_))),
    })
}

/// Under the names of the manifest's keys.
fn settings(job: &Job) -> Value {
    let (compositing, paths) = (&job.compositing, job.paths);
    let BounceLimits { diffuse, glossy, transmission, transparent, volume } = job.bounces;
    let crop = job.crop.map(|it| json!({"x": it.x, "y": it.y, "width": it.size.width, "height": it.size.height}));
    json!({
        "frames": job.frames.to_string(),
        "order": job.order.word(),
        "views": job.views.as_ref().map(|views| views.count()),
        "movie": job.movie.as_ref().map(|movie| movie.path.to_string_lossy()),
        "fps": job.fps,
        "resolution": [job.resolution.width, job.resolution.height],
        "crop": crop,
        "samples": job.samples,
        "time_limit": job.time_limit.map(|limit| limit.as_secs_f64()),
        "noise_threshold": job.noise_threshold.map(decimal),
        "denoise": job.denoise,
        "max_bounces": job.max_bounces,
        "bounces": {"diffuse": diffuse, "glossy": glossy, "transmission": transmission, "transparent": transparent, "volume": volume},
        "clamp": compositing.clamp.map(decimal),
        "clamp_direct": paths.clamp_direct.map(decimal),
        "filter_glossy": decimal(paths.filter_glossy),
        "caustics": {"reflective": paths.reflective_caustics, "refractive": paths.refractive_caustics},
        "seed": job.seed,
        "filter": job.filter.word(),
        "filter_width": job.filter_width.map(decimal),
        "exposure": decimal(job.exposure),
        "motion_blur": job.motion_blur.map(|blur| json!({"shutter": decimal(blur.shutter)})),
        "transparent": compositing.transparent,
        "passes": compositing.passes.iter().map(|pass| pass.word()).collect::<Vec<_>>(),
        "light_groups": compositing.light_groups.iter().map(|group| &group.name).collect::<Vec<_>>(),
        "view": job.files.view.word(),
        "output": job.outputs.iter().map(|output| output.pattern().display().to_string()).collect::<Vec<_>>(),
        "checkpoint": {"dir": job.checkpoint.dir.to_string_lossy(), "every": job.checkpoint.every.as_secs_f64(), "keep": job.checkpoint.keep},
    })
}

/// So that 0.1 is not written as 0.10000000149011612.
fn decimal(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}
